package render

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// intent is the input of an intent hash. Any change to its JSON restarts every pod of every fleet.
type intent struct {
	Workload    string             `json:"workload"`
	Spec        map[string]any     `json:"spec"`
	Config      map[string]string  `json:"config,omitempty"`
	RestartedAt string             `json:"restartedAt,omitempty"`
	Defaulted   generate.Defaulted `json:"defaulted,omitzero"`
	Templates   map[string]string  `json:"templates,omitempty"`
	Variables   map[string]string  `json:"variables,omitempty"`
}

// preparePods sets a workload's Hash, Template, Copies and Config.
func (r *Revision) preparePods(w *payload.Workload, configs *configs) error {
	spec := object.Map(w.Manifest.Object, "spec")
	party := generate.FindParty(r.Parties, w.Ref)
	in := intent{
		Workload:    w.Ref.String(),
		Spec:        object.Map(spec, "template"),
		RestartedAt: r.RestartedAt,
		Defaulted:   r.modes(w.Ref).Defaulted,
		Templates:   party.Templates,
		Variables:   party.Variables,
	}
	if r.modes(w.Ref).DeferTools {
		in.Spec = withoutToolsImage(in.Spec)
	}
	if w.Ref.Kind == payload.Job {
		// A Job runs again when its spec changes, but not for a restart or a new TTL.
		in.RestartedAt = ""
		in.Spec = maps.Clone(spec)
		delete(in.Spec, "ttlSecondsAfterFinished")
	}

	w.Template = runtime.DeepCopyJSON(object.Map(spec, "template"))
	var err error
	in.Config, err = configs.bind(w)
	if err != nil {
		return err
	}
	w.Hash, err = digest(in)
	if err != nil {
		return err
	}
	party.BindConfig(w)

	// Defaults are filled in after hashing, so that a build with other defaults restarts nothing.
	r.fillDefaults(w.Ref, object.Map(spec, "template"))
	r.fillDefaults(w.Ref, w.Template)

	// The API server copies serviceAccountName to the deprecated serviceAccount, and would restore it from there once
	// the user removes it. Applying both fields makes them go together.
	if pod := object.Map(w.Template, "spec"); object.String(pod, "serviceAccountName") != "" {
		pod["serviceAccount"] = pod["serviceAccountName"]
	}

	podLabels := object.EnsureMap(w.Template, "metadata", "labels")
	podLabels[v1alpha1.LabelRevision] = w.Hash
	podLabels[v1alpha1.LabelRelease] = r.Release
	podLabels[v1alpha1.LabelReleaseNamespace] = r.ReleaseNamespace
	return nil
}

// withoutToolsImage returns a copy of a pod template to hash. A member keeps a workload's template for as long as its
// hash stays, so a new image reaches the pods only with another change.
func withoutToolsImage(template map[string]any) map[string]any {
	template = runtime.DeepCopyJSON(template)
	for _, c := range object.Maps(template, "spec", "initContainers") {
		if c["name"] == generate.ToolsContainer {
			delete(c, "image")
		}
	}
	return template
}
