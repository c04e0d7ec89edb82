package work

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
)

// beginHandOver shifts two pods from v1 to v2, and stops after the hand-over's first write. It returns the ReplicaSet
// of the new pods. edit, unless it is empty, is a patch that someone makes to the user's Deployment before.
func (h *harness) beginHandOver(confined bool, edit string) *appsv1.ReplicaSet {
	h.t.Helper()
	v1 := h.runAll(h.web("v1"), 2)
	v1.Confined = confined
	h.run(v1)
	if edit != "" {
		h.edit("Deployment/web", edit)
		h.converge()
	}
	v2 := leaving(h.runAll(h.web("v2"), 2), v1, 0)
	v2.Confined = confined
	h.order(v2)
	h.settle()
	h.syncDeployments()
	must(h.t, h.pass().err)
	expect(h.t, "the hand-over's mark", h.deployment("web").Annotations[mark.HandOver], "v2")
	return byController(h.replicaSets())[h.deployment("web-v2").UID][0]
}

// expectRunningOnly fails if any ReplicaSet but this one has pods, or if it has lost some.
func (h *harness) expectRunningOnly(running *appsv1.ReplicaSet) {
	h.t.Helper()
	counts := map[string]int32{}
	for _, set := range h.replicaSets() {
		if *set.Spec.Replicas > 0 {
			counts[string(set.UID)] = *set.Spec.Replicas
		}
	}
	expect(h.t, "pods by ReplicaSet", counts, map[string]int32{string(running.UID): 2})
}

func (h *harness) expectHandedOver(running *appsv1.ReplicaSet) {
	h.t.Helper()
	web := h.deployment("web")
	expect(h.t, "what is left", h.names("Deployment"), []string{"Deployment/web"})
	sets := h.replicaSets()
	expect(h.t, "the ReplicaSets that it controls", len(byController(sets)[web.UID]), len(sets))
	expect(h.t, "it has its history", len(sets) > 1, true)
	expect(h.t, "the pod template", &web.Spec.Template, templateOf(running))
	expect(h.t, "paused", web.Spec.Paused, false)
	expect(h.t, "the hand-over's mark", web.Annotations[mark.HandOver], "")
	h.expectRunningOnly(running)
}

func TestAHandOverSurvivesACrashAfterEachPass(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"untouched":         "",
		"restarted by hand": "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			running := h.beginHandOver(false, edit)
			uid := h.deployment("web").UID
			for passes, busy := 0, true; busy; passes++ {
				if passes > maxPasses {
					t.Fatalf("the hand-over does not end: %v", h.log.take())
				}
				h.restart()
				last := h.pass()
				must(t, last.err)
				// The controller is as slow as it can be: it acts only while the agent waits for it.
				busy = last.wrote || h.syncDeployments()
				h.expectRunningOnly(running)
				var reported int32
				for _, cell := range h.cellsOf(h.readWork().Status) {
					reported += cell.Available
				}
				expect(t, "the pods reported available", reported, 2)
			}
			h.expectHandedOver(running)
			expect(t, "the Deployment's UID", h.deployment("web").UID, uid)
			status := h.report()
			h.expectCells(status, available("v2", 2))
			expect(t, "done", status.Done, true)
		})
	}
}

func TestKeepWaitsForAHandOver(t *testing.T) {
	h := newHarness(t)
	running := h.beginHandOver(false, "")
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep})
	h.expectHandedOver(running)
	expect(t, "the owner", mark.HolderOf(h.deployment("web")), "")
}
