package convert

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

// rollouts makes one Release of all of an input's Rollouts, since `slipway apply` takes one with its manifests.
type rollouts struct {
	*conversion
	release *v1alpha1.Release
	// space is the Rollouts' namespace, which their objects keep in the members. It may be empty.
	space string
	// manifests holds copies of the input's other objects, which may be changed or dropped, and then the new ones.
	manifests []*unstructured.Unstructured
	// originals has the object that a manifest is a copy of, or the Rollout that it was made from.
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
	sources[0].became("", r.release, "")
	if r.release.Name != sources[0].GetName() {
		r.advise("the Release of %s is named %s, since its name is a DNS label", sources[0].Object, r.release.Name)
	}
	r.place(sources)
	for _, s := range sources {
		switch {
		case !r.local(s.Unstructured):
			s.refuse("metadata.namespace", "an earlier Rollout is in %s: import each namespace by itself", r.space)
		case s.GroupVersionKind().Group == argoGroup:
			r.readArgo(s)
		default:
			r.readKruise(s)
		}
	}
	for _, m := range r.manifests {
		if s := r.original(m); s.Unstructured != nil {
			s.loseArgoHash("spec", m.Object["spec"])
		}
	}
	r.Objects = append(r.Objects, r.release)
	if len(sources) > 1 {
		r.advise("the Rollouts are components of one Release, %s: import them one by one to release them separately",
			r.release.Name)
	}
	r.advise(copiedReplicas)
	r.advise("to take over objects that already run in a member, set spec.adopt in the Release, " +
		"and retire the old Rollout")
}

// place sets the Release's two namespaces. A Rollout's is one in the members, and need not be a Domain's on the hub.
func (r *rollouts) place(sources []source) {
	for _, s := range sources {
		r.space = cmp.Or(r.space, s.GetNamespace())
	}
	r.space = cmp.Or(r.space, r.namespace)
	r.release.Namespace = r.namespace
	if r.space == r.namespace {
		return
	}
	r.release.Spec.Namespace = r.space
	if r.space != metav1.NamespaceDefault {
		r.advise("the objects go to the namespace %s in the members, so the Release's Domain needs access: Cluster, "+
			"or that name; -n picks the Domain", r.space)
	}
}

// local reports whether an object will be in the Rollouts' namespace.
func (r *rollouts) local(o *unstructured.Unstructured) bool {
	return o.GetNamespace() == "" || o.GetNamespace() == cmp.Or(r.space, metav1.NamespaceDefault)
}

// original returns the input's object that a manifest came from.
func (r *rollouts) original(m *unstructured.Unstructured) source {
	return source{r.originals[m], r.conversion}
}

// keepMeta puts a Rollout's labels and annotations on the Release.
func (r *rollouts) keepMeta(s source, meta metav1.ObjectMeta) {
	keep := func(field string, earlier, own map[string]string) map[string]string {
		for _, key := range slices.Sorted(maps.Keys(own)) {
			if value, ok := earlier[key]; ok && value != own[key] {
				s.lose("metadata."+field+"["+key+"]", "the Release has an earlier Rollout's value")
			}
		}
		return overlaid(own, earlier)
	}
	r.release.Labels = keep("labels", r.release.Labels, meta.Labels)
	r.release.Annotations = keep("annotations", r.release.Annotations, meta.Annotations)
}

// elsewhere finds an object that has a workload's kind and name in another namespace.
func (r *rollouts) elsewhere(kind, name string) *unstructured.Unstructured {
	for _, m := range r.manifests {
		if m.GetKind() == kind && m.GetName() == name && !r.local(m) {
			return m
		}
	}
	return nil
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
	case found == nil && r.elsewhere(ref.Kind, ref.Name) != nil:
		s.refuse(path, "the input's %s %s is in the namespace %s, and the Rollout is not",
			ref.Kind, ref.Name, r.elsewhere(ref.Kind, ref.Name).GetNamespace())
	case found == nil:
		r.advise("the input has no %s %s: give it to `slipway apply` with the Release, or import them together "+
			"to have its settings taken into account", ref.Kind, ref.Name)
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
	if c.Paused {
		r.advise("the component %s is paused, as its Rollout is: that also holds its first install", c.Name)
	}
	c.Workload = &v1alpha1.WorkloadReference{Kind: kind}
	if r.elsewhere(kind, c.Name) != nil {
		c.Workload.Namespace = cmp.Or(r.space, metav1.NamespaceDefault)
	}
	s.became("spec.strategy", r.release, index("spec.components", len(r.release.Spec.Components)))
	r.release.Spec.Components = append(r.release.Spec.Components, c)
}

// label makes a DNS label of any text.
func label(text string, limit int) string {
	text = strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(text[:min(len(text), limit)], "-"), "unnamed")
}
