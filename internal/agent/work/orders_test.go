package work

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// workload returns a workload of the pods "web" as the hub renders it. Its image's tag is also its intent hash.
func (h *harness) workload(id, tag, spec, pod string) payload.Workload {
	manifest := h.object(id, fmt.Sprintf(`spec: {%s template: {metadata: {labels: {app: web}},
		spec: {%s containers: [{name: main, image: 'example.com/web:%s'}]}}}`, spec, pod, tag))
	template := object.Map(manifest.DeepCopy().Object, "spec", "template")
	labels := object.Map(template, "metadata", "labels")
	labels[v1alpha1.LabelRevision] = tag
	for key, value := range mark.HolderFor("", h.work.Name).Labels() {
		labels[key] = value
	}
	return payload.Workload{Ref: payload.RefOf(manifest), Hash: tag, Manifest: manifest, Template: template}
}

func (h *harness) web(tag string) payload.Workload {
	return h.workload("Deployment/web", tag, "selector: {matchLabels: {app: web}},", "")
}

func (h *harness) settings(value string) *unstructured.Unstructured {
	return h.object("ConfigMap/settings", "data: {key: "+value+"}")
}

func (h *harness) service() *unstructured.Unstructured {
	return h.object("Service/web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
}

func payloadOf(objects ...*unstructured.Unstructured) *payload.Payload {
	content := &payload.Payload{Format: payload.Format}
	for _, manifest := range objects {
		content.Objects = append(content.Objects, payload.Object{Manifest: manifest})
	}
	return content
}

// runObjects returns an order to run a payload that has no workload.
func (h *harness) runObjects(objects ...*unstructured.Unstructured) v1alpha1.WorkSpec {
	return v1alpha1.WorkSpec{Action: v1alpha1.ActionRun, Prune: true, Payload: h.publish(payloadOf(objects...))}
}

// runAll returns an order to run a workload with all of its pods in one cell.
func (h *harness) runAll(w payload.Workload, replicas int32, objects ...*unstructured.Unstructured) v1alpha1.WorkSpec {
	return h.runPayload(payloadOf(objects...), w, replicas)
}

// runPayload is runAll with the other objects given as a payload.
func (h *harness) runPayload(content *payload.Payload, w payload.Workload, replicas int32) v1alpha1.WorkSpec {
	content.Workloads = []payload.Workload{w}
	name := h.publish(content)
	return v1alpha1.WorkSpec{
		Action: v1alpha1.ActionRun, Attempt: 1, Prune: true, Payload: name,
		Components: []v1alpha1.ComponentOrder{{
			Workload: w.Ref.String(), Payload: name, InPlace: w.InPlace,
			Cells: []v1alpha1.CellOrder{{Hash: w.Hash, Payload: name, Replicas: replicas}},
		}},
	}
}

// leaving returns an order that also has the cell of an earlier one, with this count.
func leaving(spec, earlier v1alpha1.WorkSpec, replicas int32) v1alpha1.WorkSpec {
	spec = *spec.DeepCopy()
	cell := earlier.Components[0].Cells[0]
	cell.Replicas = replicas
	spec.Components[0].Cells = append(spec.Components[0].Cells, cell)
	return spec
}

// available is the report on a cell whose pods all are.
func available(hash string, n int32) v1alpha1.CellReport {
	return v1alpha1.CellReport{Hash: hash, Replicas: n, Pods: n, Ready: n, Available: n, Observed: true, Whole: true}
}

// cellsOf returns the cells of a report's only workload.
func (h *harness) cellsOf(status v1alpha1.WorkStatus) []v1alpha1.CellReport {
	h.t.Helper()
	if len(status.Components) != 1 {
		h.t.Fatalf("want a report on one workload, got %+v, with the problem %+v", status, status.Problem)
	}
	return status.Components[0].Cells
}

func (h *harness) expectCells(status v1alpha1.WorkStatus, want ...v1alpha1.CellReport) {
	h.t.Helper()
	expect(h.t, "the reported cells", h.cellsOf(status), want)
}
