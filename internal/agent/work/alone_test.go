package work

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// eachEnd runs a test for every way in which a member is left without Slipway. end is given the last order.
func eachEnd(t *testing.T, test func(t *testing.T, h *harness, end func(v1alpha1.WorkSpec))) {
	t.Parallel()
	for name, end := range map[string]func(*harness, v1alpha1.WorkSpec){
		"kept": func(h *harness, _ v1alpha1.WorkSpec) {
			h.restart()
			h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep})
		},
		"the hub is uninstalled": func(h *harness, last v1alpha1.WorkSpec) {
			last = *last.DeepCopy()
			last.Alone, last.Components[0].Guard = true, false
			h.run(last)
		},
		"no agent": func(h *harness, _ v1alpha1.WorkSpec) {
			must(h.t, install.LetGo(h.t.Context(), client.NewNamespacedClient(server.Client, h.namespace), h.fleet))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			test(t, h, func(last v1alpha1.WorkSpec) { end(h, last) })
		})
	}
}

func TestNoPartOfABudgetOutlivesSlipway(t *testing.T) {
	t.Parallel()
	keepsBoth := v1alpha1.DisruptionOrder{Name: "web", MinAvailable: new(int32(2))}
	losesNone := v1alpha1.DisruptionOrder{Name: "web", MaxUnavailable: new(int32(0))}
	for name, c := range map[string]struct {
		limit   string
		part    v1alpha1.DisruptionOrder
		guarded bool
		want    string
	}{
		"a minimum":      {"minAvailable: 4", keepsBoth, false, "1 null"},
		"a maximum":      {"maxUnavailable: 1", losesNone, false, "null 1"},
		"a percentage":   {"minAvailable: 75%", losesNone, false, `null "25%"`},
		"behind a guard": {"minAvailable: 4", keepsBoth, true, "1 null"},
	} {
		t.Run(name, func(t *testing.T) {
			eachEnd(t, func(t *testing.T, h *harness, end func(v1alpha1.WorkSpec)) {
				order := h.runWithPart(c.limit, c.part)
				order.Components[0].Guard = c.guarded
				h.run(order)
				end(order)
				expect(t, "the limit", h.budgetLimit(), c.want)
				expect(t, "the mark", h.get(userBudget).GetAnnotations()[mark.Divided], "")
			})
		})
	}
}

func TestABudgetThatStoodAloneTakesItsPartAgain(t *testing.T) {
	h := newHarness(t)
	order := h.runWithPart("maxUnavailable: 1", v1alpha1.DisruptionOrder{Name: "web", MaxUnavailable: new(int32(0))})
	h.run(order)
	must(t, install.LetGo(t.Context(), client.NewNamespacedClient(server.Client, h.namespace), h.fleet))
	h.awaitShown(h.get(userBudget))
	h.restart()
	expect(t, "the notices", h.run(order).Notices, nil)
	expect(t, "the limit", h.budgetLimit(), "null 0")
}

func TestNoBoundsOfAMoveOutliveSlipway(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hold      v1alpha1.CountHold
		low, high int32
		want      string
	}{
		"a raised minimum":   {v1alpha1.HoldAtLeast, 12, 20, "2 20"},
		"a capped maximum":   {v1alpha1.HoldExactly, 3, 3, "2 20"},
		"a lent maximum":     {"", 2, 4, "2 20"},
		"a borrowed maximum": {v1alpha1.HoldAtLeast, 30, 40, "2 40"},
	} {
		t.Run(name, func(t *testing.T) {
			eachEnd(t, func(t *testing.T, h *harness, end func(v1alpha1.WorkSpec)) {
				order := h.runScaled(hpaID, "", c.low, c.high)
				order.Components[0].Hold = c.hold
				order.Components[0].AtRest = v1alpha1.Bounds{MinReplicas: 2, MaxReplicas: 20}
				h.run(order)
				end(order)
				expect(t, "the bounds", h.field(hpaID, "spec.minReplicas")+" "+h.field(hpaID, "spec.maxReplicas"), c.want)
				expect(t, "the count", *h.deployment("web").Spec.Replicas, c.low)
			})
		})
	}
}

func TestAScaledObjectThatStandsAloneIdlesAndFallsBackAsAtRest(t *testing.T) {
	c := &cluster{t: t, namespace: "shop"}
	written := c.object("ScaledObject/web", "spec: {idleReplicaCount: 0, fallback: {replicas: 30}}")
	held := &workload.Component{
		Target: &payload.Workload{Autoscaler: written},
		ComponentOrder: v1alpha1.ComponentOrder{
			Workload: "Deployment/shop/web", InPlace: true, Hold: v1alpha1.HoldExactly, MaxReplicas: 3, Part: 333_333,
			AtRest: v1alpha1.Bounds{MinReplicas: 2, MaxReplicas: 20}, Cells: []v1alpha1.CellOrder{{Replicas: 3}},
		},
	}
	order := workload.Order{WorkSpec: &v1alpha1.WorkSpec{Alone: true}, Workloads: []*workload.Component{held}}
	objects := wantedObjects(order, &payload.Payload{})
	expect(t, "the fallback in the move", object.Value(objects[0].manifest.Object, "spec", "fallback", "replicas"),
		any(int64(3)))
	must(t, fitToOrder(order, objects, false))
	want := c.object("ScaledObject/web",
		"spec: {idleReplicaCount: 0, minReplicaCount: 2, maxReplicaCount: 20, fallback: {replicas: 10}}")
	expect(t, "the spec", objects[0].manifest.Object["spec"], want.Object["spec"])
}

func TestAnAutoscalerThatAsksToBeKeptLosesTheBoundsOfAMove(t *testing.T) {
	h := newHarness(t)
	order := h.runScaled(hpaID, "", 12, 20)
	order.Components[0].AtRest = v1alpha1.Bounds{MinReplicas: 2, MaxReplicas: 20}
	h.run(order)
	h.edit(hpaID, "metadata: {annotations: {"+v1alpha1.AnnotationKeep+": 'true'}}")
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "the minimum", h.field(hpaID, "spec.minReplicas"), "2")
}
