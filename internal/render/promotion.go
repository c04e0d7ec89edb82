package render

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// Content returns copies of the objects that come from no chart, as manifests for another Release: with their images,
// without the default namespace, and before any override. counts stands in for Declared in a revision that lacks it.
func (r *Revision) Content(counts []DeclaredCount) ([]*unstructured.Unstructured, error) {
	if len(r.Parties) > 0 {
		return nil, errors.New("it has parties, which belong to their Domains' members and cannot be promoted")
	}
	derived := map[string]bool{}
	for _, o := range r.Objects {
		if second := secondRun(o); second != nil && r.rules().hooks {
			derived[object.CanonicalID(second).Path()] = true
		}
	}
	var objects []*unstructured.Unstructured
	for _, o := range r.Objects {
		objects = append(objects, o.DeepCopy())
	}
	if r.rules().sources {
		counts = r.Declared
	}
	// Counts come first, since an autoscaler may scale a chart's workload.
	r.setCounts(objects, counts)
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		path := object.CanonicalID(o).Path()
		return derived[path] || (r.Charts != nil && slices.Contains(r.Charts.Objects, path))
	})
	for _, o := range objects {
		if ref := payload.RefOf(o); payload.IsWorkload(o) {
			r.fillDefaults(ref, object.Map(o.Object, "spec", "template"))
		}
		if o.GetNamespace() == r.Namespace {
			o.SetNamespace("")
		}
	}
	return objects, nil
}
