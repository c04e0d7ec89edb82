package work

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const (
	ownBudget = "minAvailable: 2, selector: {matchLabels: {app: web}}"
	// atRest and closed are a guard as budgetsOf shows it. It is closed in a drain and in an update.
	atRest = "maxUnavailable 0, AlwaysAllow"
	closed = "minAvailable 1000000, AlwaysAllow"
)

func withGuard(spec v1alpha1.WorkSpec) v1alpha1.WorkSpec {
	spec = *spec.DeepCopy()
	spec.Components[0].Guard = true
	return spec
}

func (h *harness) userBudget(name, spec string) *unstructured.Unstructured {
	return h.object("PodDisruptionBudget/"+name, "spec: {"+spec+"}")
}

func (h *harness) allBudgets() []policyv1.PodDisruptionBudget {
	h.t.Helper()
	var list policyv1.PodDisruptionBudgetList
	must(h.t, server.Client.List(h.t.Context(), &list, client.InNamespace(h.namespace)))
	return list.Items
}

// budgetsOf shows the budgets that the eviction API would find for the pods of a Deployment's running ReplicaSets.
func (h *harness) budgetsOf(deployment string) (found []string) {
	h.t.Helper()
	for _, set := range byController(h.replicaSets())[h.deployment(deployment).UID] {
		for _, b := range h.allBudgets() {
			if *set.Spec.Replicas == 0 || !guard.Selects(b.Spec.Selector, []labels.Set{set.Spec.Template.Labels}) {
				continue
			}
			text := fmt.Sprint(b.Name, ": minAvailable ", b.Spec.MinAvailable)
			if b.Spec.MaxUnavailable != nil {
				text = fmt.Sprint(b.Name, ": maxUnavailable ", b.Spec.MaxUnavailable)
			}
			if b.Spec.UnhealthyPodEvictionPolicy != nil {
				text += ", " + string(*b.Spec.UnhealthyPodEvictionPolicy)
			}
			found = append(found, text)
		}
	}
	return found
}

func (h *harness) expectBudget(deployment string, want ...string) {
	h.t.Helper()
	expect(h.t, "the budgets of "+deployment, h.budgetsOf(deployment), want)
}

func (h *harness) expectNoTraceOfAGuard() {
	h.t.Helper()
	for _, b := range h.allBudgets() {
		if b.Labels[guard.Label] != "" || guard.IsGuard(&b) || b.Annotations[guard.OwnBudget] != "" {
			h.t.Fatalf("%s has the labels %v and the annotations %v", b.Name, b.Labels, b.Annotations)
		}
	}
}

func (h *harness) budgetWrites() (methods []string) {
	for _, r := range h.log.takeWrites() {
		if _, name, found := strings.Cut(r.Path, "/poddisruptionbudgets/"); found {
			methods = append(methods, r.Method+" "+name)
		}
	}
	return methods
}

// awaitNotice makes passes until one has seen what only a watch that no barrier covers can show.
func (h *harness) awaitNotice(says string, present bool) {
	h.t.Helper()
	await(h.t, fmt.Sprintf("a notice that says %q is there: %t", says, present), func() bool {
		return present == slices.ContainsFunc(h.report().Notices, func(n string) bool { return strings.Contains(n, says) })
	})
}

// startPod gives a Deployment's running ReplicaSet a ready pod, on a node of the same name.
func (h *harness) startPod(deployment, name string, annotations map[string]string) {
	h.t.Helper()
	sets := byController(h.replicaSets())[h.deployment(deployment).UID]
	set := sets[slices.IndexFunc(sets, func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas > 0 })]
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.namespace + "-" + name}}
	must(h.t, server.Client.Create(h.t.Context(), node))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: h.namespace, Name: name, Labels: set.Spec.Template.Labels, Annotations: annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, kindNamed("ReplicaSet"))},
		},
		Spec: set.Spec.Template.Spec,
	}
	pod.Spec.NodeName = node.Name
	h.create(pod)
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	h.updateStatus(pod)
}

// setNode patches the spec of a pod's node, and returns once the agent has been told to look.
func (h *harness) setNode(pod, spec string) {
	h.t.Helper()
	h.settle()
	before := h.notified.Load()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.namespace + "-" + pod}}
	must(h.t, server.Client.Patch(h.t.Context(), node, h.patchOf("spec: {"+spec+"}")))
	await(h.t, "the Work is notified", func() bool { return h.notified.Load() > before })
}

func (h *harness) awaitLeaving(want ...string) {
	h.t.Helper()
	await(h.t, fmt.Sprint("the leaving pods are ", want), func() bool {
		var pods []string
		p, err := h.reconciler.observe(h.t.Context(), h.readWork())
		must(h.t, err)
		awaitBarrier(h.t, h.reconciler.release.Barrier)
		for _, pod := range p.seen.Workloads[0].Primary.Leaving {
			pods = append(pods, pod.Pod)
			expect(h.t, "the node of "+pod.Pod, pod.Node, h.namespace+"-"+pod.Pod)
		}
		return slices.Equal(pods, want)
	})
	h.settle()
}

func (h *harness) annotationsOf(pod string) map[string]string {
	return read[corev1.Pod](h.cluster, pod).Annotations
}

func TestTheUsersBudgetBecomesTheGuardAndComesBackInOneWriteEach(t *testing.T) {
	h := newHarness(t)
	plain := h.runAll(h.web("v1"), 3, h.userBudget("mine", ownBudget))
	h.run(plain)
	h.log.take()

	h.run(withGuard(plain))
	h.expectBudget("web", "mine: "+atRest)
	expect(t, "the writes that put it up", h.budgetWrites(), []string{"PATCH mine"})
	h.restart()
	h.report()
	expect(t, "the requests at rest", h.log.take(), nil)

	h.run(plain)
	h.expectBudget("web", "mine: minAvailable 2")
	expect(t, "the writes that lift it", h.budgetWrites(), []string{"PATCH mine"})
	h.expectNoTraceOfAGuard()
}

func TestAGuardCoversAShiftAndOutlastsTheBudgetThatItReplaced(t *testing.T) {
	h := newHarness(t)
	first := withGuard(h.runAll(h.web("v1"), 2, h.userBudget("mine", ownBudget)))
	h.run(first)
	second := withGuard(h.runAll(h.web("v2"), 1))
	h.order(leaving(second, first, 2))
	h.converge()
	h.expectBudget("web", "mine: "+closed)
	h.expectBudget("web-v2", "mine: "+closed)

	h.run(leaving(second, first, 0))
	h.expectBudget("web", "mine: "+atRest)
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep})
	expect(t, "the budgets that are left", len(h.allBudgets()), 0)
}

func TestAGuardClosesBeforeAnUpdateInPlaceBegins(t *testing.T) {
	h := newHarness(t)
	inPlace := func(tag string) v1alpha1.WorkSpec {
		web := h.web(tag)
		web.InPlace = true
		return withGuard(h.runAll(web, 2))
	}
	h.run(inPlace("v1"))
	h.order(inPlace("v2"))
	h.pass()
	h.expectBudget("web", "web-guard: "+closed)

	h.converge()
	h.expectBudget("web", "web-guard: "+atRest)
}

func TestABudgetThatOthersShareLeavesOutTheGuardedPods(t *testing.T) {
	h := newHarness(t)
	// The selector of web takes in the pods of worker.
	worker := h.workload("Deployment/worker", "w1", "selector: {matchLabels: {app: web, role: worker}},", "")
	object.Map(worker.Manifest.Object, "spec", "template", "metadata", "labels")["role"] = "worker"
	object.Map(worker.Template, "metadata", "labels")["role"] = "worker"
	content := payloadOf(h.userBudget("all", "minAvailable: 4, selector: {matchLabels: {app: web}}"))
	content.Workloads = []payload.Workload{h.web("v1"), worker}
	plain := v1alpha1.WorkSpec{Action: v1alpha1.ActionRun, Prune: true, Payload: h.publish(content)}
	for _, w := range content.Workloads {
		plain.Components = append(plain.Components, v1alpha1.ComponentOrder{
			Workload: w.Ref.String(), Payload: plain.Payload,
			Cells: []v1alpha1.CellOrder{{Hash: w.Hash, Payload: plain.Payload, Replicas: 3}},
		})
	}
	h.run(plain)
	h.log.take()

	h.run(withGuard(plain))
	h.expectBudget("web", "web-guard: "+atRest)
	h.expectBudget("worker", "all: minAvailable 1")
	expect(t, "the writes, which leave no pod without a budget", h.budgetWrites(), []string{"PATCH web-guard", "PATCH all"})

	both := withGuard(plain)
	both.Components[1].Guard = true
	h.run(both)
	h.expectBudget("web", "web-guard: "+atRest)
	h.expectBudget("worker", "worker-guard: "+atRest)

	h.log.take()
	h.run(plain)
	h.expectBudget("web", "all: minAvailable 4")
	expect(t, "the writes on the way back", h.budgetWrites(),
		[]string{"PATCH all", "DELETE web-guard", "DELETE worker-guard"})
	h.expectNoTraceOfAGuard()
}

func TestAGuardGivesWayToAForeignBudgetAndTakesNoOnesName(t *testing.T) {
	h := newHarness(t)
	h.create(h.userBudget("web-guard", "minAvailable: 1, selector: {matchLabels: {app: other}}"))
	h.run(withGuard(h.runAll(h.web("v1"), 3)))
	h.expectBudget("web", "web-guard-2: "+atRest)

	foreign := h.userBudget("platform", "maxUnavailable: 1, selector: {}")
	h.create(foreign)
	h.awaitNotice("PodDisruptionBudget platform selects its pods too, and is not in the Release's manifests", true)
	h.expectBudget("web", "platform: maxUnavailable 1")

	must(t, server.Client.Delete(t.Context(), foreign))
	h.awaitNotice(unguarded, false)
	h.expectBudget("web", "web-guard-2: "+atRest)
}

func TestNoGuardIsPutUpThatCouldNotBeLiftedOrIsNotWanted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pod     string
		prepare func(h *harness)
		says    string
	}{
		"no right to nodes": {prepare: (*harness).watchAsDomain, says: "may not list and watch nodes"},
		"a toleration":      {pod: "tolerations: [{operator: Exists}],", prepare: func(*harness) {}, says: "tolerate"},
		"lifted by hand": {says: guard.Unguarded, prepare: func(h *harness) {
			h.edit("Deployment/web", "metadata: {annotations: {"+guard.Unguarded+": 'true'}}")
		}},
		"refused": {says: "no budgets like that", prepare: func(h *harness) { h.refuse("/poddisruptionbudgets/") }},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			web := h.workload("Deployment/web", "v1", "selector: {matchLabels: {app: web}},", c.pod)
			plain := h.runAll(web, 3, h.userBudget("mine", ownBudget))
			h.run(plain)
			c.prepare(h)
			notices := strings.Join(h.run(withGuard(plain)).Notices, "\n")
			if !strings.Contains(notices, unguarded) || !strings.Contains(notices, c.says) {
				t.Errorf("the notices do not say %q: %s", c.says, notices)
			}
			h.expectBudget("web", "mine: minAvailable 2")
		})
	}
}

// watchAsDomain gives the agent's watches the rights in one namespace, which are all that a partner's may have.
func (h *harness) watchAsDomain() {
	h.setUpDomain()
	config := rest.CopyConfig(server.Config)
	config.Impersonate.UserName = "system:serviceaccount:slipway-system:slipway-domain-" + h.namespace
	h.watchWith(config)
}

func (h *harness) watchWith(config *rest.Config) {
	group, ctx := errgroup.WithContext(h.t.Context())
	cache, err := watch.Start(ctx, group, watch.Options{
		Fleet: h.fleet, Config: config, Mapper: server.Client.RESTMapper(), Live: server.Client, Namespaces: []string{h.namespace},
		Notify: func(string) {},
	})
	must(h.t, err)
	h.conn.Cache, h.shown = cache, cache.Barrier(h.clock)
	h.restart()
}

// refuse has admission deny the writes to some path.
func (h *harness) refuse(path string) {
	h.log.mu.Lock()
	defer h.log.mu.Unlock()
	h.log.answer = func(r request) *http.Response {
		if !strings.Contains(r.Path, path) {
			return nil
		}
		body := `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403,` +
			`"message":"no budgets like that"}`
		return &http.Response{
			StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {"application/json"}},
			Body: io.NopCloser(strings.NewReader(body)),
		}
	}
}

func TestALeavingPodGoesFirstUntilItsNodeIsUncordoned(t *testing.T) {
	t.Parallel()
	for name, adopted := range map[string]bool{"Slipway's own pods": false, "adopted pods": true} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			spec := withGuard(h.runAll(h.web("v1"), 3))
			if adopted {
				h.create(h.web("v1").Manifest)
				h.syncDeployments()
				spec.Adopt = true
			}
			h.run(spec)
			h.expectBudget("web", "web-guard: "+atRest)
			costly, plain := map[string]string{corev1.PodDeletionCost: "7"}, map[string]string{"team": "shop"}
			h.startPod("web", "a", costly)
			h.startPod("web", "b", plain)
			h.startPod("web", "c", nil)

			h.setNode("a", "unschedulable: true")
			h.setNode("b", "taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]")
			h.awaitLeaving("a", "b")
			h.expectBudget("web", "web-guard: "+closed)
			expect(t, "the cost of a", h.annotationsOf("a")[corev1.PodDeletionCost], "-2147483647")
			expect(t, "the annotations of c", h.annotationsOf("c"), nil)

			h.restart()
			h.setNode("a", "unschedulable: false")
			h.setNode("b", "taints: null")
			h.awaitLeaving()
			h.expectBudget("web", "web-guard: "+atRest)
			expect(t, "the annotations of a", h.annotationsOf("a"), costly)
			expect(t, "the annotations of b", h.annotationsOf("b"), plain)
		})
	}
}

func TestNodesAreWatchedOnlyWhileAnOrderNeedsThem(t *testing.T) {
	h := newHarness(t)
	var asked, open atomic.Int64
	config := rest.CopyConfig(server.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if err == nil && strings.HasSuffix(r.URL.Path, "/nodes") {
				asked.Add(1)
				open.Add(1)
				response.Body = closer{response.Body, sync.OnceFunc(func() { open.Add(-1) })}
			}
			return response, err
		})
	})
	h.watchWith(config)
	plain := h.runAll(h.web("v1"), 1)
	h.run(plain)
	expect(t, "the requests for nodes without a guard", asked.Load(), 0)
	h.run(withGuard(plain))
	await(t, "nodes are watched", func() bool { return open.Load() == 1 })
	h.run(plain)
	await(t, "that has ended", func() bool { return open.Load() == 0 })
}

// closer is a response's body that tells when it is closed.
type closer struct {
	io.ReadCloser
	closed func()
}

func (c closer) Close() error {
	c.closed()
	return c.ReadCloser.Close()
}

func TestAPodWhoseCostCannotBeSetIsNamedAndNotReportedAsLeaving(t *testing.T) {
	h := newHarness(t)
	h.run(withGuard(h.runAll(h.web("v1"), 1)))
	h.startPod("web", "a", nil)
	h.refuse("/pods/")
	h.setNode("a", "unschedulable: true")
	h.awaitNotice("deletion cost cannot be set: a", true)
	h.awaitLeaving()
}

func TestEveryEndOfAGuardInMidDrainLeavesTheUsersBudgetAndCosts(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(h *harness, plain v1alpha1.WorkSpec){
		"turned off": func(h *harness, plain v1alpha1.WorkSpec) { h.run(plain) },
		"turned off with a payload that is refused": func(h *harness, plain v1alpha1.WorkSpec) {
			h.order(h.runAll(h.web("v1"), 3, h.userBudget("mine", ownBudget), h.object("Service/bad", "spec: {type: Odd}")))
			h.expectProblem(h.report(), true, "Service")
		},
		"kept": func(h *harness, _ v1alpha1.WorkSpec) {
			h.run(confined(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep}))
		},
		"no agent": func(h *harness, _ v1alpha1.WorkSpec) {
			must(h.t, install.LiftGuards(h.t.Context(), client.NewNamespacedClient(server.Client, h.namespace), h.fleet))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			h.setUpDomain()
			plain := confined(h.runAll(h.web("v1"), 3, h.userBudget("mine", ownBudget)))
			h.run(withGuard(plain))
			h.startPod("web", "a", map[string]string{corev1.PodDeletionCost: "7"})
			h.setNode("a", "unschedulable: true")
			h.awaitLeaving("a")
			h.expectBudget("web", "mine: "+closed)
			h.expectWritesAsDomain()

			h.restart()
			end(h, plain)
			h.expectBudget("web", "mine: minAvailable 2")
			h.expectNoTraceOfAGuard()
			expect(t, "the pod's annotations", h.annotationsOf("a"), map[string]string{corev1.PodDeletionCost: "7"})
		})
	}
}

func TestAGuardGoesWithItsComponentOrItsRelease(t *testing.T) {
	h := newHarness(t)
	guarded := withGuard(h.runAll(h.web("v1"), 1))
	h.run(guarded)
	dropped := h.runObjects()
	dropped.Components = []v1alpha1.ComponentOrder{{Workload: guarded.Components[0].Workload, Remove: true, Guard: true}}
	h.run(dropped)
	expect(t, "the budgets without the component", len(h.allBudgets()), 0)

	// This is what the garbage collector does.
	h.remove(h.names("ReplicaSet")[0])
	h.run(guarded)
	expect(t, "the budgets with it", len(h.allBudgets()), 1)
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "the budgets without the Release", len(h.allBudgets()), 0)
}
