package work

import (
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
)

func TestARejectedObjectHoldsBackTheWholeOrder(t *testing.T) {
	h := newHarness(t)
	v1 := h.runAll(h.web("v1"), 2, h.settings("a"))
	h.run(v1)
	h.log.take()

	unserved := h.object("Widget/new", "")
	unserved.SetAPIVersion("example.com/v1")
	for says, spec := range map[string]v1alpha1.WorkSpec{
		"Service " + h.namespace + "/web": h.runAll(h.web("v2"), 2, h.settings("b"),
			h.object("Service/web", "spec: {ports: [{port: 70000}]}")),
		"does not serve Widget": h.runAll(h.web("v2"), 2, h.settings("b"), unserved),
		"noSuchField": h.runAll(
			h.workload("Deployment/web", "v2", "selector: {matchLabels: {app: web}}, noSuchField: 1,", ""), 2),
	} {
		h.order(leaving(spec, v1, 0))
		status := h.report()
		expect(t, "the next try", h.settle(), retryRejected)
		h.expectProblem(status, true, says)
		h.expectCells(status, available("v1", 2), refusedCell("v2", 2, status.Problem.Message))
		expect(t, "the order answered", status.Order, h.lastOrder)
		h.expectOnlyRecordWritten()
	}

	h.expectCells(h.run(leaving(h.runAll(h.web("v2"), 2, h.settings("b")), v1, 0)), available("v2", 2))
}

func refusedCell(hash string, replicas int32, message string) v1alpha1.CellReport {
	return v1alpha1.CellReport{
		Hash: hash, Replicas: replicas, Observed: true, Failing: replicas, Reason: v1alpha1.ReasonRejected, Message: message,
	}
}

// The API server's answer lists metadata.uid among the fields that are supported. It is not about a replaced object.
func TestAnUnsupportedFieldRefIsRejectedAtOnce(t *testing.T) {
	h := newHarness(t)
	v1 := h.runAll(h.web("v1"), 1)
	h.run(v1)
	h.log.take()

	bad := h.workload("Deployment/web", "v2", "selector: {matchLabels: {app: web}},", `initContainers: [{name: init,
		image: example.com/init, env: [{name: LABELS, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}]}],`)
	h.order(leaving(h.runAll(bad, 1), v1, 0))
	must(t, h.pass().err)
	h.expectProblem(h.readWork().Status, true, `"metadata.labels"`, `"metadata.uid"`)
	h.expectOnlyRecordWritten()
}

func TestWhatOthersOwnIsRefused(t *testing.T) {
	h := newHarness(t)
	h.create(h.settings("theirs"))
	h.order(h.runAll(h.web("v1"), 1, h.settings("ours")))
	h.expectProblem(h.report(), true, "ConfigMap "+h.namespace+"/settings", "--adopt")

	h.edit("ConfigMap/settings", "metadata: {labels: {slipway.dev/release: other, slipway.dev/release-namespace: a}}")
	spec := h.runAll(h.web("v1"), 1, h.settings("ours"))
	spec.Adopt = true
	h.order(spec)
	h.expectProblem(h.report(), true, "belongs to the Release a/other")

	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	h.expectOnlyRecordWritten()
}

// adopt installs web:v1 by hand, and gives the first order for a version of it.
func (h *harness) adopt(tag string) v1alpha1.WorkStatus {
	h.t.Helper()
	h.create(object.WithSpec(h.web("v1").Manifest, "replicas", int64(2)))
	h.create(h.object("ConfigMap/settings", "data: {key: a, dropped: b}"))
	h.syncDeployments()

	spec := h.runAll(h.web(tag), 3, h.settings("a"))
	spec.Adopt, spec.Components[0].Fresh = true, true
	h.order(spec)
	status := h.converge()
	expect(h.t, "held, and not done", len(status.Components) == 1 && status.Components[0].Held && !status.Done, true)
	expect(h.t, "the owner", mark.HolderOf(h.deployment("web")), h.holder())
	return status
}

func TestAdoptingTheSamePodsRestartsNone(t *testing.T) {
	h := newHarness(t)
	h.expectCells(h.adopt("v1"), available("v1", 2))
	running := h.names("ReplicaSet")

	h.expectCells(h.run(h.runAll(h.web("v1"), 3, h.settings("a"))), available("v1", 3))
	expect(t, "ReplicaSets", h.names("ReplicaSet"), running)
	expect(t, "the pods' labels", h.deployment("web").Spec.Template.Labels, map[string]string{"app": "web"})
	expect(t, "the ConfigMap", h.field("ConfigMap/settings", "data"), `{"key":"a"}`)
}

func TestAdoptingOtherPodsLeavesThemToTheHub(t *testing.T) {
	h := newHarness(t)
	found := h.cellsOf(h.adopt("v2"))[0]
	expect(t, "the hash is of what was found", strings.HasPrefix(found.Hash, "found-"), true)
	expect(t, "the cell", found, available(found.Hash, 2))
	expect(t, "the image", h.deployment("web").Spec.Template.Spec.Containers[0].Image, "example.com/web:v1")

	spec := h.runAll(h.web("v2"), 2, h.settings("a"))
	spec.Components[0].Cells = append(spec.Components[0].Cells, v1alpha1.CellOrder{Hash: found.Hash})
	h.expectCells(h.run(spec), available("v2", 2))
	expect(t, "Deployments", h.names("Deployment"), []string{"Deployment/web"})
}
