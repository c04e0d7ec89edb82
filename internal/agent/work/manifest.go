package work

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// build returns the object that a manifest describes, stamped and without a count. have is the member's, or nil.
func build(w *apply.Writer, m workload.Manifest, have client.Object) (*unstructured.Unstructured, error) {
	version := m.Version
	manifest, marks := version.Manifest, map[string]string{}
	switch {
	case m.Secondary:
		manifest = object.Fork(object.Fork(manifest, "metadata"), "spec", "selector", "matchLabels")
		manifest.SetName(payload.HashedName(version.Ref.Name, version.Hash))
		object.Map(manifest.Object, "spec", "selector", "matchLabels")[v1alpha1.LabelRevision] = version.Hash
		marks[mark.CellOf] = version.Ref.Name
		if m.Canary {
			marks[mark.Canary] = "true"
		}
	case m.Placeholder:
		marks[mark.Intent] = workload.VacantHash
	case m.Shared:
		marks[mark.Share] = strconv.Itoa(int(m.Share))
	case version.Ref.Kind == payload.Job:
		manifest = object.Fork(manifest, "spec")
		unstructured.RemoveNestedField(manifest.Object, "spec", workload.TTLField)
		marks[mark.Attempt] = strconv.FormatInt(m.Attempt, 10)
	}
	return withPods(w, manifest, version, have, marks)
}

// withPods stamps a workload's manifest, with the pod template of a version. If have already carries that hash,
// it keeps the template that it was given then, so that no pod restarts.
func withPods(
	w *apply.Writer, manifest *unstructured.Unstructured, version *payload.Workload, have client.Object,
	marks map[string]string,
) (*unstructured.Unstructured, error) {
	template := podTemplate(w.Holder(), version)
	if have != nil && mark.HashOf(have) == version.Hash {
		if pinned := mark.Pinned(have); pinned != nil {
			template = pinned
		}
	}
	text, err := mark.Pin(template)
	if err != nil {
		return nil, err
	}
	all := map[string]string{
		mark.Intent: version.Hash, mark.Template: text, mark.Self: client.ObjectKeyFromObject(manifest).String(),
	}
	maps.Copy(all, marks)
	return w.Stamp(object.WithSpec(manifest, "template", template), all)
}

// podTemplate returns the template for a version's new pods. The hub labels it as for the fleet with no name, since it
// need not know what a member calls its fleet.
func podTemplate(holder mark.Holder, version *payload.Workload) map[string]any {
	if holder.Fleet() == "" {
		return version.Template
	}
	template := object.Fork(&unstructured.Unstructured{Object: version.Template}, "metadata")
	template.SetLabels(labels.Merge(template.GetLabels(), holder.Labels()))
	return template.Object
}
