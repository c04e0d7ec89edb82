package work

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
)

func TestPruningComesLastAndNeedsTheLabel(t *testing.T) {
	h := newHarness(t)
	v1 := h.runAll(h.web("v1"), 1, h.object("ConfigMap/dropped", ""), h.object("ConfigMap/taken", ""))
	h.run(v1)

	v2 := leaving(h.runAll(h.web("v2"), 1), v1, 1)
	h.order(v2)
	h.converge()
	h.edit("ConfigMap/taken", "metadata: {labels: null}")
	both := []string{"ConfigMap/dropped", "ConfigMap/taken"}
	expect(t, "ConfigMaps in mid-rollout", h.names("ConfigMap"), both)

	v2 = leaving(h.runAll(h.web("v2"), 1), v1, 0)
	v2.Prune = false
	h.run(v2)
	expect(t, "ConfigMaps without an order to prune", h.names("ConfigMap"), both)

	h.run(h.runAll(h.web("v2"), 1))
	expect(t, "ConfigMaps in the end", h.names("ConfigMap"), []string{"ConfigMap/taken"})
	record, _ := h.record()
	expect(t, "the inventory", record.Inventory, nil)
}

func TestACopyOfConfigOutlastsThePodsAndTheHistoryThatReadIt(t *testing.T) {
	h := newHarness(t)
	at := func(tag string) v1alpha1.WorkSpec {
		w := h.mounting("Deployment/web", tag, "", "")
		w.InPlace = true
		return h.runAll(w, 1)
	}
	h.run(at("v1"))
	template := h.deployment("web").Spec.Template
	h.create(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: "old", Labels: template.Labels},
		Spec:       template.Spec,
	})

	h.run(at("v2"))
	both := []string{"ConfigMap/settings-v1", "ConfigMap/settings-v2"}
	expect(t, "ConfigMaps while the pod runs", h.names("ConfigMap"), both)
	h.remove("Pod/old")
	h.settle()
	expect(t, "ConfigMaps while the history has it", h.names("ConfigMap"), both)
	for _, set := range h.replicaSets() {
		if *set.Spec.Replicas == 0 {
			h.remove("ReplicaSet/" + set.Name)
		}
	}
	h.settle()
	expect(t, "ConfigMaps after both", h.names("ConfigMap"), both[1:])
}

// installWithData installs a Deployment, a ConfigMap, and a Secret that is marked to be kept.
func (h *harness) installWithData() v1alpha1.WorkSpec {
	h.t.Helper()
	content := payloadOf(h.settings("a"), h.object("Secret/data", ""))
	content.Objects[1].Keep = true
	spec := h.runPayload(content, h.web("v1"), 2)
	h.run(spec)
	return spec
}

func TestRemoveLeavesOnlyWhatIsMarkedToBeKept(t *testing.T) {
	h := newHarness(t)
	spec := h.installWithData()
	status := h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "the reported workloads", status.Components, nil)
	expect(t, "what is left", h.names("Deployment", "ConfigMap", "Secret"), []string{"Secret/data"})
	expect(t, "its owner", mark.HolderOf(h.get("Secret/data")), "")
	_, recorded := h.record()
	expect(t, "a record is left", recorded, false)

	h.log.take()
	h.restart()
	expect(t, "done after a restart", h.report().Done, true)
	expect(t, "the requests after a restart", h.log.take(), nil)

	// What the Release left needs no adoption.
	spec.Epoch, spec.Order, spec.First = 1, 3, true
	h.deliver(spec)
	expect(t, "the problem of a second install", h.report().Problem, nil)
	expect(t, "the Secret's owner", mark.HolderOf(h.get("Secret/data")), h.holder())
}

func TestKeepLeavesEverythingToKubectl(t *testing.T) {
	h := newHarness(t)
	h.installWithData()
	running := h.deployment("web").Spec
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep})

	expect(t, "the Deployment", h.deployment("web").Spec, running)
	for _, id := range []string{"Deployment/web", "ConfigMap/settings", "Secret/data"} {
		kept := h.get(id)
		expect(t, "the owner of "+id, mark.HolderOf(kept), "")
		for _, e := range kept.GetManagedFields() {
			expect(t, id+" is managed by Slipway", mark.IsOurs(e), false)
		}
	}
	_, recorded := h.record()
	expect(t, "a record is left", recorded, false)
}
