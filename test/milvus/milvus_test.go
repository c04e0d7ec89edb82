// Package milvus imports Milvus resources, and runs the results in a sandbox.
package milvus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/test/fleet"
)

const (
	patience = 2 * time.Minute
	password = "hunter2"
)

func TestMilvus(t *testing.T) {
	f := fleet.New(t, fleet.Options{Members: 2, PodStart: 200 * time.Millisecond, SilentAfter: 10 * time.Minute})
	scenarios := samples(t)
	scenarios["side-by-side"] = oneUpgradesInOrderBesideAnother
	scenarios["restarts"] = toolsAndConfigRestartNothing
	scenarios["prefix"] = aNewPrefixKeepsAPodReady
	scenarios["autoscaled"] = anAutoscalerOwnsItsCount
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(namespace{T: t, fleet: f, name: name, pods: f.WatchPods(t, name, "")})
		})
	}
}

// namespace is where one scenario runs, in the members.
type namespace struct {
	*testing.T
	fleet *fleet.Fleet
	name  string
	pods  *fleet.PodWatch
}

func secret(name string) string {
	return "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {accesskey: a, secretkey: " +
		password + "}}\n"
}

// release imports a Milvus with its storage Secret, applies the result, and returns what that did to the pods.
func (n namespace) release(name, spec string, others ...string) fleet.History {
	n.Helper()
	imported := n.fleet.MustSlipway(n, fmt.Sprintf(
		"{apiVersion: milvus.io/v1beta1, kind: Milvus, metadata: {name: %s, namespace: %s}, spec: {%s}}", name, n.name, spec)+
		secret(name+"-minio")+strings.Join(others, ""), "import", "-f", "-")
	if strings.Contains(imported.Stderr, password) {
		n.Errorf("the notes have a password: %s", imported.Stderr)
	}
	return n.apply(imported.Stdout)
}

// apply does without the half minute that each new pod must be ready for.
func (n namespace) apply(imported string) fleet.History {
	n.Helper()
	n.pods.Mark()
	n.fleet.MustSlipway(n, strings.ReplaceAll(imported, "minReadySeconds: 30", "minReadySeconds: 0"),
		"apply", "-f", "-", "--wait", "--timeout", patience.String())
	return n.pods.History()
}

func (n namespace) expect(what string, got, want any) {
	n.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		n.Errorf("%s (-want +got):\n%s\n%s", what, diff, n.pods.History().Transcript())
	}
}

func (n namespace) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

// served returns the pods that a Service selects, as <instance>/<component>.
func (n namespace) served(service string) []string {
	n.Helper()
	api := n.fleet.Members[0].Client.CoreV1()
	s, err := api.Services(n.name).Get(n.Context(), service, metav1.GetOptions{})
	n.must(err)
	return names(slices.DeleteFunc(n.pods.History().Live(), func(p fleet.Pod) bool {
		for key, value := range s.Spec.Selector {
			if p.Labels[key] != value {
				return true
			}
		}
		return false
	}))
}

func nameOf(p fleet.Pod) string {
	return p.Labels["app.kubernetes.io/instance"] + "/" + p.Labels["app.kubernetes.io/component"]
}

func names(pods []fleet.Pod) (all []string) {
	for _, p := range pods {
		all = append(all, nameOf(p))
	}
	return all
}

func oneUpgradesInOrderBesideAnother(n namespace) {
	cluster := func(version, mode string) string {
		return fmt.Sprintf("mode: cluster, components: {image: 'example.com/milvus:%s', imageUpdateMode: %s}", version, mode)
	}
	n.release("blue", cluster("v2.5.1", "rollingUpgrade"))
	h := n.release("green", cluster("v2.5.1", "rollingUpgrade"))
	n.expect("ready pods in all members, and in the first", []int{h.Ready(), h.In("member-1").Ready()}, []int{10, 10})
	n.expect("blue's Service", n.served("blue-milvus"), []string{"blue/proxy"})
	n.expect("green's Service", n.served("green-milvus"), []string{"green/proxy"})

	order := []string{"blue/indexnode", "blue/mixcoord", "blue/querynode", "blue/datanode", "blue/proxy"}
	for _, change := range [][2]string{{"v2.5.2", "rollingUpgrade"}, {"v2.5.1", "rollingDowngrade"}} {
		h := n.release("blue", cluster(change[0], change[1]))
		started, deleted := h.Started(), h.Deleted()
		n.expect("pods started", names(started), order)
		n.expect("pods stopped", names(deleted), order)
		if n.Failed() {
			return
		}
		for i, p := range started {
			n.expect("the image of "+order[i], p.Image, "example.com/milvus:"+change[0])
			n.expect("the new "+order[i]+" is ready before the old stops", p.BecameReady.Before(deleted[i].Deleted), true)
			n.expect(order[i]+" waits for the one before it", i == 0 || deleted[i-1].Deleted.Before(p.Created), true)
		}
		n.expect("fewest ready", h.LowestReady(), 10)
		slices.Reverse(order)
	}
}

func toolsAndConfigRestartNothing(n namespace) {
	api := n.fleet.Members[0].Client.CoreV1()
	release := func(level, components string) fleet.History {
		return n.release("solo", "config: {log: {level: "+level+"}, etcd: {auth: {password: "+password+"}}}, "+
			"dependencies: {msgStreamType: rocksmq, rocksmq: {persistence: {enabled: true}}}, components: {"+components+"}")
	}
	newest := func(h fleet.History) corev1.PodSpec {
		pods := h.Live()
		pod, err := api.Pods(n.name).Get(n.Context(), pods[len(pods)-1].Name, metav1.GetOptions{})
		n.must(err)
		return pod.Spec
	}
	tools := func(h fleet.History) []any { return []any{len(h.Started()), newest(h).InitContainers[0].Image} }
	release("info", "toolImage: 'tools:1'")

	h := release("debug", "toolImage: 'tools:2'")
	n.expect("pods started by new tools and config, and their tools", tools(h), []any{0, "tools:1"})
	volumes := newest(h).Volumes
	config, err := api.Secrets(n.name).Get(n.Context(), volumes[0].Secret.SecretName, metav1.GetOptions{})
	n.must(err)
	n.expect("the running pod has the new config", strings.Contains(string(config.Data["user.yaml"]), "level: debug"), true)
	n.expect("its claim", volumes[1].PersistentVolumeClaim.ClaimName, "solo-data")

	h = release("debug", "toolImage: 'tools:2', podLabels: {a: b}")
	n.expect("pods started by another change, and their tools", tools(h), []any{1, "tools:2"})
	n.expect("most pods on the claim", h.HighestLive(), 1)
	h = release("debug", "toolImage: 'tools:3', podLabels: {a: b}, updateToolImage: true")
	n.expect("pods started on request, and their tools", tools(h), []any{1, "tools:3"})

	configMaps, err := api.ConfigMaps("").List(n.Context(), metav1.ListOptions{})
	n.must(err)
	open := configMaps.String() + n.fleet.MustSlipway(n, "", "status", "solo", "-o", "json").Stdout
	n.expect("a ConfigMap or the Release has the password", strings.Contains(open, password), false)
}

func anAutoscalerOwnsItsCount(n namespace) {
	api := n.fleet.Members[0].Client
	release := func(version string) {
		n.release("auto", "mode: cluster, components: {image: 'example.com/milvus:"+version+"', proxy: {replicas: -1}}",
			"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: proxy, namespace: "+n.name+"}, "+
				"spec: {minReplicas: 2, maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: auto-milvus-proxy}}}")
	}
	release("v2.5.1")
	scaler, err := api.AutoscalingV2().HorizontalPodAutoscalers(n.name).Get(n.Context(), "proxy", metav1.GetOptions{})
	n.must(err)
	n.expect("proxies at first", len(n.served("auto-milvus")), 2)

	_, err = api.AppsV1().Deployments(n.name).Patch(n.Context(), scaler.Spec.ScaleTargetRef.Name, types.MergePatchType,
		[]byte(`{"spec":{"replicas":3}}`), metav1.PatchOptions{}, "scale")
	n.must(err)
	release("v2.5.2")
	fleet.Eventually(n, patience, func() error {
		if proxies := n.served("auto-milvus"); len(proxies) != 3 {
			return fmt.Errorf("want the autoscaler's 3 proxies after an upgrade, got %v", proxies)
		}
		return nil
	})
}

// The Deployments of both prefixes have the same selector while they overlap.
func aNewPrefixKeepsAPodReady(n namespace) {
	release := func(prefix string) fleet.History {
		return n.apply("{apiVersion: slipway.dev/v1alpha1, kind: Release, metadata: {name: prefix}, spec: {namespace: prefix, " +
			"namePrefix: " + prefix + ", placement: {maxMembers: 1}, components: [{name: api, image: example.com/api}]}}")
	}
	release("a-")
	release("b-")
	fleet.Eventually(n, patience, func() error {
		if live := n.pods.History().Live(); len(live) != 1 || !strings.HasPrefix(live[0].Name, "b-api-") {
			return fmt.Errorf("want one pod of b-api, got %v", live)
		}
		return nil
	})
	h := n.pods.History()
	n.expect("pods started, and fewest ready", []int{len(h.Started()), h.LowestReady()}, []int{1, 1})
}
