package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// plainObjects is what a Release's source `objects` changes in a snapshot. Such a Release is written before its objects,
// and outlasts them, so its settings may name what is not there.
type plainObjects struct {
	used bool
	// idle is set if it has no workload but Jobs, as after an uninstall, or during the first hook of an install.
	idle bool
	// paused has an entry for each workload from the hub. It is true after `kubectl rollout pause`.
	paused map[payload.Ref]bool
}

// takePlain moves each pause out of its workload, so that pausing makes no new revision.
func (d *draft) takePlain(ids []object.ID) plainObjects {
	r := d.revision
	p := plainObjects{used: d.spec.Manifests.Objects() != nil, paused: map[payload.Ref]bool{}}
	if !p.used {
		return p
	}
	p.idle = !slices.ContainsFunc(r.Objects, func(o *unstructured.Unstructured) bool {
		return payload.IsWorkload(o) && o.GetKind() != payload.Job
	})
	set := object.NewSet(r.Objects)
	for _, id := range ids {
		id.Namespace = r.Namespace
		if o := set[id]; o != nil && payload.IsWorkload(o) {
			p.paused[payload.RefOf(o)] = object.Value(o.Object, "spec", "paused") == true
			delete(object.Map(o.Object, "spec"), "paused")
		}
	}
	return p
}

// checkPlainImages leaves the versions of images on the hub to kubectl. objects are as their sources have them.
func (d *draft) checkPlainImages(objects []*unstructured.Unstructured, ids []object.ID) {
	if len(d.spec.Images) == 0 {
		return
	}
	set := object.NewSet(objects)
	for _, id := range ids {
		if set[id] == nil {
			continue
		}
		for _, reference := range Images([]*unstructured.Unstructured{set[id]}) {
			name, _, _ := SplitImage(reference)
			if i := slices.IndexFunc(d.spec.Images, func(e v1alpha1.Image) bool { return e.Name == name && e.NewTag+e.Digest != "" }); i >= 0 {
				d.errs.AddField(object.Index("spec.images", i), "would overrule `kubectl set image`: %s is on the hub, so set its own image", id)
			}
		}
	}
}

// withoutAbsent drops the entries that wait for a workload, and keeps those that describe one to generate.
func (p plainObjects) withoutAbsent(unmatched []generate.Entry) []generate.Entry {
	return slices.DeleteFunc(unmatched, func(e generate.Entry) bool { return p.used && !e.DescribesPods() })
}

// adjust leaves the count and the pause of a workload from the hub to kubectl.
func (p plainObjects) adjust(c *Component, e generate.Entry, errs *object.Errors) {
	paused, isPlain := p.paused[c.Ref]
	c.Paused = c.Paused || paused
	if isPlain && e.Replicas != nil {
		errs.AddField(e.Path+".replicas", "would overrule `kubectl scale`: %s is on the hub, so set its own count", c.Ref.ID())
	}
}
