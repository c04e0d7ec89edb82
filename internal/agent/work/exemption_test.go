package work

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
)

const replicaSetController = "system:serviceaccount:kube-system:replicaset-controller"

// writesAs returns a client for a user who has all rights, so that only admission can refuse it.
func writesAs(t *testing.T, user string, groups ...string) client.Client {
	config := rest.CopyConfig(server.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: append(groups, "system:masters")}
	c, err := client.New(config, client.Options{Mapper: server.Client.RESTMapper()})
	must(t, err)
	return c
}

func dryRunsAs(t *testing.T, user string, groups ...string) client.Client {
	return client.NewDryRunClient(writesAs(t, user, groups...))
}

// passes reports whether a write has got past the webhook.
func passes(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !strings.Contains(err.Error(), failedCall) {
		t.Fatal(err)
	}
	return err == nil
}

func TestAWebhookWhoseServerIsDownLetsOnlyItsRepairThrough(t *testing.T) {
	h := newHarness(t)
	webhook := h.webhook("", "pods, pods/binding, pods/status, configmaps", "/v1")
	object.Maps(object.Maps(webhook.Object, "webhooks")[0], "rules")[0]["operations"] = []any{"*"}
	web := h.workload("Deployment/web", "v1", "selector: {matchLabels: {app: web}},", "serviceAccountName: hook,")
	h.create(h.object("ServiceAccount/hook", ""))
	h.order(h.runAll(web, 1, h.headless(), webhook))
	h.converge()
	h.create(h.podOf("web", "pending"))
	h.startServer("one")
	h.converge()

	agent, alice := client.NewDryRunClient(server.Client), dryRunsAs(t, "alice")
	controller, kubelet := dryRunsAs(t, replicaSetController), dryRunsAs(t, "kubelet", "system:nodes")
	account := dryRunsAs(t, accountUser(h.namespace, "hook"))
	ours, theirs := h.holder().Labels(), mark.Holder("other.shop").Labels()
	serving, job := labels.Set{"app": "web"}, labels.Set{"batch.kubernetes.io/job-name": "migrate"}
	pod := func(c client.Client, set labels.Set) error {
		pod := h.podOf("web", "new")
		pod.Labels = set
		return c.Create(t.Context(), pod)
	}
	config := func(c client.Client, set labels.Set) error {
		config := h.object("ConfigMap/new", "")
		config.SetLabels(set)
		return c.Create(t.Context(), config)
	}
	pending := func() *corev1.Pod { return read[corev1.Pod](h.cluster, "pending") }
	bind := func(c client.Client) error {
		return c.SubResource("binding").Create(t.Context(), pending(), &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: "pending"}, Target: corev1.ObjectReference{Name: "node"},
		})
	}
	admitsServer := func() bool { return passes(t, pod(controller, labels.Merge(ours, serving))) }
	await(t, "the webhook refuses pods", func() bool { return !admitsServer() })

	// This webhook has no rule for evictions.
	evicted := read[corev1.Pod](h.cluster, "one")
	must(t, server.Client.SubResource("eviction").Create(t.Context(), evicted, &policyv1.Eviction{}))
	h.shown.Deleted(evicted)
	awaitBarrier(t, h.shown)
	h.expectNotice(h.report(), "ValidatingWebhookConfiguration", "lets through")
	await(t, "the server's pod is admitted", admitsServer)

	for what, err := range map[string]error{
		"the controller's pod of a Job":   pod(controller, labels.Merge(ours, job)),
		"the controller's deletion":       controller.Delete(t.Context(), pending()),
		"the scheduler's binding":         bind(dryRunsAs(t, "system:kube-scheduler")),
		"the kubelet's status":            kubelet.Status().Update(t.Context(), pending()),
		"the agent's config":              config(agent, ours),
		"the agent's config with no mark": config(agent, nil),
		"the server's config":             config(account, nil),
	} {
		if !passes(t, err) {
			t.Errorf("%s is refused", what)
		}
	}
	for what, err := range map[string]error{
		"another user's config":                   config(alice, nil),
		"another user's config with our labels":   config(alice, ours),
		"another user's pod with our labels":      pod(alice, labels.Merge(ours, serving)),
		"another user's update":                   alice.Update(t.Context(), pending()),
		"another user's deletion":                 alice.Delete(t.Context(), pending()),
		"another user's binding":                  bind(alice),
		"the controller's pod of another owner":   pod(controller, serving),
		"the controller's pod of another Job":     pod(controller, labels.Merge(theirs, job)),
		"the controller's pod that is no server":  pod(controller, ours),
		"the controller's write to another":       config(controller, nil),
		"the agent's config of another Release":   config(agent, theirs),
		"the pod that the server's account makes": pod(account, labels.Merge(ours, serving)),
	} {
		if passes(t, err) {
			t.Errorf("%s is let through", what)
		}
	}

	ready := pending()
	ready.Status.Phase = corev1.PodRunning
	ready.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	must(t, writesAs(t, "kubelet", "system:nodes").Status().Update(t.Context(), ready))
	h.awaitShown(ready)
	expect(t, "the notices once it serves", h.converge().Notices, nil)
	await(t, "the webhook is closed again", func() bool { return !admitsServer() })
}

// A rule for all resources covers the review by which the agent learns its own name, and its record.
func TestTheAgentGetsPastAWebhookThatRefusesToTellItsName(t *testing.T) {
	h := newHarness(t)
	const user = "behind-a-webhook"
	h.conn.Member = apply.NewMember(h.fleet, writesAs(t, user), server.Config)
	h.restart()
	webhook := h.ofKind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "NS", `webhooks: [{
		name: own.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 1,
		clientConfig: {service: {namespace: NS, name: web}},
		matchConditions: [{name: spare-other-tests, expression: 'request.userInfo.username == "`+user+`"'}],
		rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}]}]`)
	h.order(h.runAll(h.web("v1"), 1, h.headless(), webhook))
	h.converge()
	h.startServer("one")
	await(t, "the webhook is registered", func() bool {
		h.pass()
		return h.inMember(webhook) != nil
	})
	agent := dryRunsAs(t, user)
	await(t, "the webhook refuses the agent", func() bool {
		return !passes(t, agent.Create(t.Context(), h.settings("probe")))
	})

	h.remove("Pod/one")
	h.order(h.runAll(h.web("v1"), 1, h.settings("fixed"), h.headless(), webhook))
	await(t, "the repair is written", func() bool {
		h.pass()
		return h.get("ConfigMap/settings") != nil
	})
	elsewhere := h.settings("probe")
	elsewhere.SetNamespace(metav1.NamespaceDefault)
	expect(t, "its write in another namespace passes", passes(t, agent.Create(t.Context(), elsewhere)), false)
}
