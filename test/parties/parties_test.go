package parties

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/fleet"
)

func TestParties(t *testing.T) {
	w := newWorld(t)
	t.Run("together", func(t *testing.T) {
		scenarios := map[string]func(*testing.T, *world){
			"Example": theExample, "Import": imported, "ImportRollout": importedRollout,
			"ComeAndGo": comeAndGo, "Move": move, "Refusals": refusals,
		}
		for name, run := range withCorpus(scenarios) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(t, w)
			})
		}
	})
	// This changes bob's terms, and silences his cluster.
	t.Run("PartnerStatus", func(t *testing.T) { partnerStatus(t, w) })
}

func template(namespace, name, image, ports string) string {
	return fmt.Sprintf("---\n{apiVersion: slipway.dev/v1alpha1, kind: Template, metadata: {namespace: %s, name: %s}, "+
		"spec: {image: %q, pods: [{name: all, ports: [%s]}]}}\n", namespace, name, image, ports)
}

// release has a party for each "name domain [more settings]", all of the Template that has the Release's name.
func release(namespace, name string, parties ...string) string {
	for i, p := range parties {
		words := append(strings.SplitN(p, " ", 3), "")
		parties[i] = fmt.Sprintf("{name: %s, domain: %s, template: {name: %s}, %s}", words[0], words[1], name, words[2])
	}
	return fmt.Sprintf("---\n{apiVersion: slipway.dev/v1alpha1, kind: Release, metadata: {namespace: %s, name: %s}, "+
		"spec: {components: [%s]}}\n",
		namespace, name, strings.Join(parties, ", "))
}

func theExample(t *testing.T, w *world) {
	const ownManifest = "---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: plans}, data: {plan: for-alice-only}}\n"
	input := read(t, example+"template.yaml") + "---\n" + read(t, example+"release.yaml") + ownManifest
	setPrivate(t, w.alice, "alice", map[string]string{"DB_PASSWORD": "alice's-own"})
	w.apply(t, 3, input, "member-3 rejects Deployment bob/host", "bob/slipway-private", "no value for DB_PASSWORD")
	w.awaitParties(t, "alice", "scoring", "1/2: guest Available 2/2; host Failed 0/1 Rejected")
	equal(t, "bob's Deployments without the value", names(t, w.bob, "scoring", "apps/v1", "Deployment"), "")

	setPrivate(t, w.bob, "bob", map[string]string{"DB_PASSWORD": `bob's "own"`})
	w.awaitParties(t, "alice", "scoring", "2/2: guest Available 2/2; host Available 1/1")
	w.MustSlipway(t, "", "wait", "-n", "alice", "scoring")
	host := inspect(t, w.bob, "bob", "host")
	peer := host.env["KUSCIA_PORT_PEER_NUMBER"]
	config := func(password string) string {
		return fmt.Sprintf(
			"{\n  \"party\": \"bob\",\n  \"model\": \"credit-7\",\n  \"peerPort\": %s,\n  \"dbPassword\": %q\n}\n",
			peer, password)
	}
	equal(t, "bob's config", string(host.config.Data["scoring.json"]), config(`bob's "own"`))
	equal(t, "its immutability", *host.config.Immutable, true)
	equal(t, "SERVING_ID", host.env["SERVING_ID"], "scoring")
	equal(t, "CLUSTER_DEFINE", host.env["CLUSTER_DEFINE"], `{"parties":[`+
		`{"name":"alice","role":"guest","services":[`+
		`{"portName":"peer","endpoints":["guest-peer.parties.alice.example:443"]}]},`+
		`{"name":"bob","role":"host","services":[{"portName":"api","endpoints":["host-api.bob.svc:8080"]},`+
		`{"portName":"peer","endpoints":["host-peer.bob.svc:`+peer+`"]}]}],"selfPartyIdx":1,"selfEndpointIdx":0}`)
	equal(t, "bob's Services", names(t, w.bob, "scoring", "v1", "Service"), "bob/host-api bob/host-peer")
	equal(t, "bob's policies", names(t, w.bob, "scoring", "networking.k8s.io/v1", "NetworkPolicy"),
		"bob/host-api bob/host-peer")
	equal(t, "bob's routes", names(t, w.bob, "scoring", gatewayv1.GroupVersion.String(), "GRPCRoute"), "bob/host-peer")
	equal(t, "alice's Deployments", names(t, w.alice, "scoring", "apps/v1", "Deployment"), "alice/guest")
	equal(t, "alice's manifests", names(t, w.alice, "scoring", "v1", "ConfigMap"), "alice/plans")
	delivered := w.delivered(t, "member-3")
	for text, want := range map[string]bool{
		"host-api":       true,
		"guest-api":      false,
		"for-alice-only": false,
		"bob's":          false,
	} {
		equal(t, "whether the hub holds "+text+" for bob", strings.Contains(delivered, text), want)
	}

	// A new private value waits for new pods, which a change to the Template alone brings.
	setPrivate(t, w.bob, "bob", map[string]string{"DB_PASSWORD": "rotated"})
	w.apply(t, 0, input)
	equal(t, "the config of the old pods", string(inspect(t, w.bob, "bob", "host").config.Data["scoring.json"]),
		config(`bob's "own"`))
	pods := w.WatchPods(t, "bob", v1alpha1.LabelRelease+"=scoring")
	digest := "sha256:" + strings.Repeat("ab", 32)
	patch(t, w.hub, &v1alpha1.Template{ObjectMeta: named("alice", "scoring")}, `{"spec": {"digest": "`+digest+`"}}`)
	w.MustSlipway(t, "", "wait", "-n", "alice", "scoring")
	host = inspect(t, w.bob, "bob", "host")
	equal(t, "the image", host.Containers[0].Image, "registry.example/scoring:1.0@"+digest)
	equal(t, "the config of the new pods", string(host.config.Data["scoring.json"]), config("rotated"))
	equal(t, "bob's fewest ready pods", pods.History().LowestReady(), 1)

	for i, want := range []string{"guest PartialAvailable 1/2", "guest Progressing 0/2"} {
		var guests corev1.PodList
		must(t, w.alice.List(t.Context(), &guests, client.MatchingLabels{v1alpha1.LabelRelease: "scoring"}))
		w.Members[0].Steer(t, "alice", guests.Items[i].Name, fleet.Crash)
		w.awaitParties(t, "alice", "scoring", "1/2: "+want+" CrashLoopBackOff; host Available 1/1")
	}
	w.MustSlipway(t, "", "delete", "-n", "alice", "scoring")
	equal(t, "bob's Secrets after the deletion", names(t, w.bob, "scoring", "v1", "Secret"), "")
}

func imported(t *testing.T, w *world) {
	setPrivate(t, w.alice, "alice", map[string]string{"LICENCE": "a"})
	setPrivate(t, w.bob, "bob", map[string]string{"LICENCE": "b"})
	w.apply(t, 0, w.MustSlipway(t, "", "import", "-f", "testdata/psi.yaml").Stdout)
	w.awaitParties(t, "alice", "psi", "2/2: psi Available 1/1; psi-bob Available 2/2")
	for domain, c := range map[string]client.Client{"alice": w.alice, "bob": w.bob} {
		equal(t, "the Services", names(t, c, "psi", "v1", "Service"), domain+"/psi-link")
		equal(t, "the routes", names(t, c, "psi", gatewayv1.GroupVersion.String(), "HTTPRoute"), domain+"/psi-link")
		equal(t, "the config", string(inspect(t, c, domain, "psi").config.Data["psi.conf"]),
			fmt.Sprintf(`%s %c "{\"key\": \"id\"}" id`, domain, domain[0]))
		pod := inspect(t, c, domain, "psi")
		main := pod.Containers[0]
		equal(t, "the pull policy of a latest tag", main.ImagePullPolicy, corev1.PullIfNotPresent)
		equal(t, "the termination message", main.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
		term := pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm
		var avoided corev1.PodList
		must(t, c.List(t.Context(), &avoided, client.MatchingLabels(term.LabelSelector.MatchLabels)))
		equal(t, "what the pods of "+domain+" avoid", fmt.Sprint(len(avoided.Items), " by ", term.TopologyKey),
			map[string]string{"alice": "1 by kubernetes.io/hostname", "bob": "2 by rack"}[domain])
	}
}

// importedRollout has a Rollout whose namespace cannot be a Domain's, and one whose namespace no cluster has.
func importedRollout(t *testing.T, w *world) {
	for _, namespace := range []string{"kube-system", "storefront"} {
		input := strings.ReplaceAll(read(t, "testdata/rollout.yaml"), "kube-system", namespace)
		input = strings.ReplaceAll(input, "dns-cache-rollout", "in-"+namespace)
		w.apply(t, 0, w.MustSlipway(t, input, "import", "-f", "-").Stdout)
		equal(t, "the Deployments", names(t, w.spare, "in-"+namespace, "apps/v1", "Deployment"), namespace+"/dns-cache")
	}
}

// comeAndGo has an initiator with no member of its own, and parties that share one.
func comeAndGo(t *testing.T, w *world) {
	const inSpare = "{members: {matchLabels: {slipway.dev/member: member-2}}, initiators: [{domain: broker}]}"
	w.addDomain(t, "broker", "{}")
	w.addDomain(t, "carol", inSpare)
	w.addDomain(t, "dave", inSpare)
	const link = "{name: link, scope: Cluster}"
	const ownManifest = "---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: plans}, data: {plan: for-the-broker-only}}\n"
	w.apply(t, 0, template("broker", "pair", "app:1", link+", {name: old, scope: Domain}")+
		release("broker", "pair", "c carol")+ownManifest)
	equal(t, "whether the initiator's manifests went along",
		strings.Contains(w.delivered(t, "member-2"), "for-the-broker-only"), false)
	port := inspect(t, w.spare, "carol", "c").env["KUSCIA_PORT_LINK_NUMBER"]

	two := template("broker", "pair", "app:1", "{name: extra, scope: Domain}, "+link)
	w.apply(t, 0, two+release("broker", "pair", "d dave", "c carol"))
	equal(t, "the Services", names(t, w.spare, "pair", "v1", "Service"),
		"carol/c-extra carol/c-link dave/d-extra dave/d-link")
	define := inspect(t, w.spare, "dave", "d").env["CLUSTER_DEFINE"]
	if !strings.Contains(define, `"services":[{"portName":"link","endpoints":["c-link.carol.svc:`+port+`"]}]`) {
		t.Errorf("dave must see carol's Cluster port alone, at its old number %s: %s", port, define)
	}

	pods := w.WatchPods(t, "dave", v1alpha1.LabelRelease+"=pair")
	patch(t, w.hub, &v1alpha1.Domain{ObjectMeta: named("", "dave")}, `{"spec": {"initiators": null}}`)
	w.apply(t, 3, two+release("broker", "pair", "d dave replicas: 3", "c carol"),
		"the Domain dave does not list broker in spec.initiators")
	w.Slipway(t, "", "rollback", "-n", "broker", "pair")
	fleet.Consistently(t, 2*time.Second, func() error {
		if h := pods.History(); h.HighestLive() != 1 || h.LowestReady() != 1 {
			return fmt.Errorf("dave's pods changed after he withdrew:\n%s", h.Transcript())
		}
		return nil
	})

	w.apply(t, 0, two+release("broker", "pair", "c carol"))
	equal(t, "the Deployments once dave is out", names(t, w.spare, "pair", "apps/v1", "Deployment"), "carol/c")
	equal(t, "the Services once dave is out", names(t, w.spare, "pair", "v1", "Service"), "carol/c-extra carol/c-link")
	equal(t, "carol's port", inspect(t, w.spare, "carol", "c").env["KUSCIA_PORT_LINK_NUMBER"], port)
}

// move takes a party from one member of its Domain to another.
func move(t *testing.T, w *world) {
	w.addDomain(t, "erin", "{members: {}}")
	in := func(member string) string {
		return template("erin", "mover", "app:1", "{name: api, scope: Domain}") +
			release("erin", "mover",
				"e erin replicas: 3, placement: {mode: Split, selector: {matchLabels: {slipway.dev/member: "+member+
					"}}}")
	}
	w.apply(t, 0, in("member-1"))
	equal(t, "the members", get(t, w.hub, "erin", "mover", &v1alpha1.Release{}).Status.MemberCount, 1)
	pods := w.WatchPods(t, "erin", v1alpha1.LabelRelease+"=mover")
	w.apply(t, 0, in("member-2"))
	equal(t, "the fewest ready pods", pods.History().LowestReady(), 3)
	equal(t, "the ready pods in member-2", pods.History().In("member-2").Ready(), 3)
	equal(t, "the Services left in member-1", names(t, w.alice, "mover", "v1", "Service"), "")
}

func refusals(t *testing.T, w *world) {
	w.addDomain(t, "frank", "{members: {matchLabels: {slipway.dev/member: member-2}}, initiators: [{domain: alice}]}")
	w.addDomain(t, "grace", "{initiators: [{domain: alice}]}")
	w.apply(t, 2, release("alice", "refused", "a alice"), "there is no Template refused in the namespace alice")
	refused := template("alice", "refused", "app:1", "{name: link, scope: Cluster}")
	for domain, want := range map[string]string{
		"nobody":  "spec.components[1].domain: there is no Domain nobody",
		"default": "the Domain default does not list alice in spec.initiators",
		"grace":   "the Domain grace has no member",
		"frank":   "needs its port link: set spec.gateway in the Domain frank",
	} {
		w.apply(t, 3, refused+release("alice", "refused", "a alice", "b "+domain), want)
	}
	w.awaitParties(t, "alice", "refused", "0/2: a Failed 0/0 Invalid; b Failed 0/0 Invalid")
	equal(t, "what runs of a refused Release", names(t, w.alice, "refused", "apps/v1", "Deployment"), "")
}

func partnerStatus(t *testing.T, w *world) {
	w.accept(t, "--require-approval")
	fleet.Eventually(t, patience, func() error {
		if !get(t, w.hub, "", "member-3", &v1alpha1.Member{}).Status.RequiresApproval {
			return fmt.Errorf("the hub does not know of bob's terms")
		}
		return nil
	})
	w.MustSlipway(t,
		`{apiVersion: slipway.dev/v1alpha1, kind: Template, metadata: {namespace: alice, name: asked},
  spec: {image: "app:1",
  configTemplates: {conf: "text under review"}, pods: [{name: all, configMounts: [{name: conf, mountPath: /conf}]}]}}
`+release("alice", "asked", "a alice", "b bob"), "apply", "-f", "-")
	w.awaitParties(t, "alice", "asked", "0/2: a Progressing 0/0; b Progressing 0/0 AwaitingConsent")

	var works v1alpha1.WorkList
	must(t, w.hub.List(t.Context(), &works, client.InNamespace(v1alpha1.MemberNamespace("member-3")),
		client.MatchingLabels{v1alpha1.LabelRelease: "asked"}))
	id := works.Items[0].Spec.Payload
	review := w.MustSlipway(t, "", "partner", "review", id, "--context", "member-3")
	if !strings.Contains(review.Stdout, "text under review") {
		t.Errorf("bob is not shown the config template: %s", review)
	}
	w.MustSlipway(t, "", "partner", "reject", id, "--reason", "not today", "--context", "member-3")
	w.awaitParties(t, "alice", "asked", "0/2: a Progressing 0/0; b Failed 0/0 ConsentRefused")
	w.MustSlipway(t, "", "partner", "approve", id, "--context", "member-3")
	w.awaitParties(t, "alice", "asked", "2/2: a Available 1/1; b Available 1/1")

	w.Stop(t, "agent-3")
	status := w.awaitParties(t, "alice", "asked", "1/2: a Available 1/1; b Progressing 0/1 MemberSilent")
	if message := status.Parties[1].Message; !strings.Contains(message, "member-3 is silent since 2") {
		t.Errorf("the message is %q", message)
	}
	shown := w.MustSlipway(t, "", "status", "-n", "alice", "asked")
	if !strings.Contains(shown.Stdout, "party b (bob): Progressing, 0/1 ready, MemberSilent") {
		t.Errorf("status does not show the party: %s", shown)
	}
}
