package render

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// Fetched is what a Release's sources bring beside its objects.
type Fetched struct {
	// Outputs hold what the charts render for each group of members. The first one's objects are among the Release's.
	Outputs []Output
	// Packed, Digest and Hidden become those of the revision's Charts.
	Packed []byte
	Digest string
	Hidden []string
	// Images and Substitute are those of a Release that this one follows. Its images apply to the charts alone, since its
	// other objects have them already.
	Images     []v1alpha1.Image
	Substitute bool
	// Plain names, without their namespace, the objects that have been taken from the hub.
	Plain []object.ID
}

// Output is what the charts render for one group.
type Output struct {
	Group
	Objects []*unstructured.Unstructured
}

// without returns those of a Release's objects that come from no chart.
func (f Fetched) without(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	if len(f.Outputs) == 0 {
		return objects
	}
	first := map[*unstructured.Unstructured]bool{}
	for _, o := range f.Outputs[0].Objects {
		first[o] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return first[o] })
}

// addObjects gives the revision every object that any member gets. It returns each output's objects in the same form.
func (d *draft) addObjects(objects []*unstructured.Unstructured, fetched Fetched) (outputs []Output) {
	r := d.revision
	d.checkSettings(fetched)
	r.Objects = d.prepare(fetched.without(objects), d.spec.Images)
	if len(fetched.Outputs) == 0 {
		return nil
	}

	r.Charts = &Charts{Packed: fetched.Packed, Digest: fetched.Digest, Hidden: fetched.Hidden, Images: d.images}
	others, added := object.NewSet(r.Objects), map[object.ID]bool{}
	for _, output := range fetched.Outputs {
		output.Objects = d.prepare(output.Objects, d.images)
		outputs = append(outputs, output)
		for _, o := range output.Objects {
			id := object.CanonicalID(o)
			switch {
			case added[id]:
			case others[id] != nil:
				d.errs.AddObject(id, "is in the manifests twice: a chart has it too")
			default:
				r.Objects = append(r.Objects, o.DeepCopy())
				r.Charts.Objects = append(r.Charts.Objects, id.Path())
			}
			added[id] = true
		}
	}
	slices.Sort(r.Charts.Objects)
	return outputs
}

func (d *draft) prepare(objects []*unstructured.Unstructured, images []v1alpha1.Image) []*unstructured.Unstructured {
	objects = normalize(objects, d.revision.Namespace, &d.errs)
	replaceImages(objects, images)
	if d.revision.rules().hooks {
		objects = d.prepareHooks(objects)
	}
	return objects
}

// checkSettings refuses settings that would have no effect.
func (d *draft) checkSettings(fetched Fetched) {
	uses := len(d.images)+len(fetched.Outputs) > 0 || d.spec.Manifests.Substitute || fetched.Substitute
	if uses && !d.revision.rules().sources {
		d.errs.AddField("spec", "revision format %d has no images, substitution or charts", d.revision.Format)
	}
	for i, override := range d.spec.Overrides {
		if override.HasValues() && len(fetched.Outputs) == 0 {
			d.errs.AddField(overridePath(i)+".values", "values are for a chart, and the Release has none; use patches")
		}
	}
}

// addSources records the declared counts, how each output differs, and what is substituted.
func (d *draft) addSources(around Surroundings, outputs []Output) {
	r := d.revision
	if !r.rules().sources {
		return
	}
	r.Declared = sortedCounts(d.counts)
	for i, override := range r.Overrides {
		if override.HasValues() && r.Charts != nil {
			r.Charts.Overrides = append(r.Charts.Overrides, i)
		}
	}
	for _, output := range outputs {
		rendering := Rendering{Group: output.Group}
		counts := r.withOtherScalers(output.Objects).takeDeclaredCounts(&d.errs)
		for _, ref := range workloadRefs(output.Objects) {
			if counts[ref] != d.counts[ref] {
				rendering.Counts = append(rendering.Counts, DeclaredCount{ref, counts[ref]})
			}
		}
		rendering.Objects, rendering.Omits = r.differences(output.Objects)
		r.Charts.Renderings = append(r.Charts.Renderings, rendering)
	}
	if d.spec.Manifests.Substitute || around.Fetched.Substitute {
		r.Substitution = r.findVariables(&d.errs)
	}
}

// withOtherScalers returns a revision of one output's objects, and of copies of the autoscalers that other sources bring.
func (r *Revision) withOtherScalers(output []*unstructured.Unstructured) *Revision {
	objects := slices.Clone(output)
	for _, o := range r.Objects {
		i := slices.IndexFunc(r.Declared, func(c DeclaredCount) bool { return c.MaxReplicas > 0 && c.Ref == r.scaleTarget(o) })
		if _, fromChart := slices.BinarySearch(r.Charts.Objects, object.CanonicalID(o).Path()); i >= 0 && !fromChart {
			o = o.DeepCopy()
			setBounds(o, r.Declared[i].Count)
			objects = append(objects, o)
		}
	}
	return &Revision{Format: r.Format, Objects: objects}
}

// keepFirstValues does for each rendering what takeFirstValues has done for the revision's own objects.
func (d *draft) keepFirstValues(around Surroundings, outputs []Output) {
	r := d.revision
	for i, output := range outputs {
		own := &Revision{Format: r.Format, Objects: output.Objects}
		own.takeFirstValues(around.Stable.viewFor(output.Group), around.Previous.viewFor(output.Group))
		r.Charts.Renderings[i].Objects, _ = r.differences(own.Objects)
	}
}

// viewFor returns the revision as a group had it, or nil if it has nothing for that group. The receiver may be nil.
func (r *Revision) viewFor(group Group) *Revision {
	if r == nil || r.Charts == nil {
		return r
	}
	member := cmp.Or(group.Members...)
	i := r.Charts.find(group.Overrides, member)
	if i < 0 {
		// New values for some members must not give them new passwords.
		i = max(0, r.Charts.find(nil, member))
	}
	return r.withRendering(&r.Charts.Renderings[i])
}
