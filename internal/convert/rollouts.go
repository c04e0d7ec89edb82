package convert

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/traffic"
)

// rollouts makes one Release of all of an input's Rollouts, since `slipway apply` takes one with its manifests.
type rollouts struct {
	*conversion
	release *v1alpha1.Release
	// manifests holds copies of the input's other objects, which may be changed or dropped, and then the new ones.
	manifests []*unstructured.Unstructured
	originals map[*unstructured.Unstructured]manifest.Object
	analyses  []*analysisTemplate
}

type workloadRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func fromRollouts(c *conversion, objects []manifest.Object) (rest []manifest.Object) {
	r := &rollouts{conversion: c, originals: map[*unstructured.Unstructured]manifest.Object{}}
	var sources []source
	for _, o := range objects {
		switch gvk, s := o.GroupVersionKind(), (source{o, c}); {
		case gvk.Kind == "Rollout" && (gvk.Group == argoGroup || gvk.Group == kruiseGroup):
			sources = append(sources, s)
		case gvk.Group == argoGroup && (gvk.Kind == "AnalysisTemplate" || gvk.Kind == "ClusterAnalysisTemplate"):
			r.analyses = append(r.analyses, readAnalysisTemplate(s))
		case gvk.Group == kruiseGroup,
			gvk.Group == argoGroup && (gvk.Kind == "Experiment" || gvk.Kind == "AnalysisRun"):
			s.lose("", "this kind has no counterpart")
		default:
			own := o.DeepCopy()
			r.manifests = append(r.manifests, own)
			r.originals[own] = o
		}
	}
	if len(sources) > 0 {
		r.convert(sources)
	}
	for _, t := range r.analyses {
		if len(sources) == 0 && len(c.Objects) == 0 {
			t.refuse("spec", "its metrics become checks in a Release: import it together with its Rollout")
		} else if !t.used {
			t.lose("", "no converted step refers to it")
		}
	}
	for _, m := range r.manifests {
		if original, ok := r.originals[m]; ok && reflect.DeepEqual(original.Object, m.Object) {
			rest = append(rest, original)
		} else {
			c.Objects = append(c.Objects, m)
		}
	}
	return rest
}

func (r *rollouts) convert(sources []source) {
	r.release = &v1alpha1.Release{TypeMeta: typeMeta("Release")}
	r.release.Name = label(sources[0].GetName(), validation.DNS1123LabelMaxLength)
	for _, s := range sources {
		r.release.Namespace = cmp.Or(r.release.Namespace, s.GetNamespace())
	}
	r.release.Namespace = cmp.Or(r.release.Namespace, r.namespace)
	for _, s := range sources {
		switch {
		case !r.local(s.Unstructured):
			s.refuse("metadata.namespace", "an earlier Rollout is in %s: import each namespace by itself",
				r.release.Namespace)
		case s.GroupVersionKind().Group == argoGroup:
			r.readArgo(s)
		default:
			r.readKruise(s)
		}
	}
	r.Objects = append(r.Objects, r.release)
	if len(sources) > 1 {
		r.advise("the Rollouts are components of one Release, %s: import them one by one to release them separately",
			r.release.Name)
	}
	r.advise("to take over objects that already run in a member, set spec.adopt in the Release, " +
		"and retire the old Rollout")
}

// local reports whether an object will be in the Release's namespace.
func (r *rollouts) local(o *unstructured.Unstructured) bool {
	return o.GetNamespace() == "" || o.GetNamespace() == cmp.Or(r.release.Namespace, "default")
}

func (r *rollouts) find(apiVersion, kind, name string) *unstructured.Unstructured {
	for _, m := range r.manifests {
		if m.GetAPIVersion() == apiVersion && m.GetKind() == kind && m.GetName() == name && r.local(m) {
			return m
		}
	}
	return nil
}

// workload finds what a Rollout refers to. It is nil if the input lacks it.
func (r *rollouts) workload(s source, path string, ref workloadRef, kinds ...string) *unstructured.Unstructured {
	found := r.find("apps/v1", ref.Kind, ref.Name)
	switch {
	case ref.Name == "":
		s.refuse(path+".name", "is missing")
	case cmp.Or(ref.APIVersion, "apps/v1") != "apps/v1" || !slices.Contains(kinds, ref.Kind):
		s.refuse(path, "must be a %s of apps/v1", strings.Join(kinds, " or "))
	case found == nil:
		r.advise("the input has no %s %s: apply it together with the Release", ref.Kind, ref.Name)
		r.assume(standIn(ref))
	}
	return found
}

// standIn is the least workload that a Release takes.
func standIn(ref workloadRef) *unstructured.Unstructured {
	labels := map[string]any{"absent": "true"}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps/v1",
		"kind":       ref.Kind,
		"metadata":   map[string]any{"name": ref.Name},
		"spec": map[string]any{
			"selector": map[string]any{"matchLabels": labels},
			"template": map[string]any{
				"metadata": map[string]any{"labels": labels},
				"spec":     map[string]any{"containers": []any{map[string]any{"name": "absent", "image": "absent"}}},
			},
		},
	}}
}

func (r *rollouts) addComponent(s source, kind string, c v1alpha1.Component) {
	if slices.ContainsFunc(r.release.Spec.Components, func(e v1alpha1.Component) bool { return e.Name == c.Name }) {
		s.refuse("spec", "an earlier Rollout also has a workload named %s: import them one by one", c.Name)
	}
	if len(c.Rollout.Steps) > maxSteps {
		s.refuse("spec.strategy", "makes %d steps, and a Release takes %d", len(c.Rollout.Steps), maxSteps)
	}
	c.Workload = &v1alpha1.WorkloadReference{Kind: kind}
	r.release.Spec.Components = append(r.release.Spec.Components, c)
}

// routed reports whether steps can steer the requests that a Service, or with no name any Service, sends to a workload.
func (r *rollouts) routed(workload *unstructured.Unstructured, service string) bool {
	if workload == nil || workload.GetKind() != "Deployment" {
		return false
	}
	var placed []*unstructured.Unstructured
	for _, m := range r.manifests {
		own := m.DeepCopy()
		own.SetNamespace(cmp.Or(m.GetNamespace(), r.release.Namespace, "default"))
		placed = append(placed, own)
	}
	own := placed[slices.Index(r.manifests, workload)]
	// Invalid manifests give no components. `slipway apply` reports the error.
	_, components, _ := render.Snapshot(&v1alpha1.Release{ObjectMeta: r.release.ObjectMeta}, r.manifests)
	isPinned := func(c render.Component) bool {
		return c.Pinned && c.Ref.Name == own.GetName() && c.Ref.Namespace == own.GetNamespace()
	}
	if slices.ContainsFunc(components, isPinned) {
		return false
	}
	return slices.ContainsFunc(traffic.Services(own, placed), func(o *unstructured.Unstructured) bool {
		return service == "" || o.GetName() == service
	})
}

// label makes a DNS label of any text.
func label(text string, limit int) string {
	text = strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(text[:min(len(text), limit)], "-"), "unnamed")
}
