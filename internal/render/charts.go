package render

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
)

// A chart may give each member other objects. A revision's Objects hold every object that any member gets, and a
// rendering says how one group of members differs from those.

// ErrNotRendered means that a revision's charts were not rendered for the values that a member's labels select.
var ErrNotRendered = errors.New("its charts are not rendered for the values that the member's labels select")

// Charts is what a revision keeps of its charts.
type Charts struct {
	Renderings []Rendering `json:"renderings"`
	// Overrides lists the overrides that have values, and Objects the paths of the objects that come from charts.
	Overrides []int    `json:"overrides,omitempty"`
	Objects   []string `json:"objects,omitempty"`
	// Packed holds the charts and their values, for a Release that the revision is promoted to. Digest identifies them, and
	// Images are to be applied to what they render.
	Packed []byte           `json:"packed,omitempty"`
	Digest string           `json:"digest"`
	Images []v1alpha1.Image `json:"images,omitempty"`
	// Hidden holds the values that came from Secrets.
	Hidden []string `json:"hidden,omitempty"`
}

// Group is the members that share a rendering.
type Group struct {
	// Overrides lists the overrides with values that match them.
	Overrides []int `json:"overrides,omitempty"`
	// Members names them. It is empty for the group that takes all others whom those overrides match.
	Members []string `json:"members,omitempty"`
}

// Rendering is how a group's objects differ from the revision's.
type Rendering struct {
	Group
	// Objects replace those of the same name, and Omits holds the paths of those that it lacks.
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
	Omits   []string                     `json:"omits,omitempty"`
	Counts  []DeclaredCount              `json:"counts,omitempty"`
}

// identity returns the part that counts toward a revision's ID. The receiver may be nil, as in the next three methods.
func (c *Charts) identity() *Charts {
	if c == nil {
		return nil
	}
	return &Charts{Renderings: c.Renderings, Overrides: c.Overrides, Digest: c.Digest, Images: c.Images}
}

func (c *Charts) ownObjects() (objects []*unstructured.Unstructured) {
	if c != nil {
		for _, rendering := range c.Renderings {
			objects = append(objects, rendering.Objects...)
		}
	}
	return objects
}

func (c *Charts) malformed() bool { return slices.Contains(c.ownObjects(), nil) }

// find returns the index of the rendering for a member, or -1.
func (c *Charts) find(overrides []int, member string) int {
	found := -1
	for i := 0; c != nil && i < len(c.Renderings); i++ {
		switch group := c.Renderings[i].Group; {
		case !slices.Equal(group.Overrides, overrides):
		case slices.Contains(group.Members, member):
			return i
		case len(group.Members) == 0:
			found = i
		}
	}
	return found
}

// Hidden returns the values from Secrets that no message or diff may show. The receiver may be nil.
func (r *Revision) Hidden() []string {
	if r == nil || r.Charts == nil {
		return nil
	}
	return r.Charts.Hidden
}

func (r *Revision) renderingSuffix(m Member) string {
	if r.Charts == nil {
		return ""
	}
	var matching []int
	for _, i := range r.Charts.Overrides {
		if r.selectors[i].Matches(labels.Set(m.Labels)) {
			matching = append(matching, i)
		}
	}
	return "+" + strconv.Itoa(r.Charts.find(matching, m.Name))
}

// withRendering returns a copy of the revision that has one rendering's objects and counts.
func (r *Revision) withRendering(rendering *Rendering) *Revision {
	view, own := new(*r), object.NewSet(rendering.Objects)
	view.Objects, view.counts = nil, rendering.Counts
	for _, o := range r.Objects {
		switch id := object.CanonicalID(o); {
		case own[id] != nil:
			view.Objects = append(view.Objects, own[id])
		case !slices.Contains(rendering.Omits, id.Path()):
			view.Objects = append(view.Objects, o)
		}
	}
	return view
}

// tryRenderings returns the outline of each rendering that differs from the revision's objects, up to one with a problem.
func (r *Revision) tryRenderings(errs *object.Errors) (outlines []*Rendered) {
	for i := 0; r.Charts != nil && i < len(r.Charts.Renderings); i++ {
		rendering := &r.Charts.Renderings[i]
		if len(rendering.Objects)+len(rendering.Omits)+len(rendering.Counts) == 0 {
			continue
		}
		view, before := r.withRendering(rendering), len(*errs)
		objects, _ := view.patched(nil, errs)
		rendered := view.assemble(objects, errs)
		if len(*errs) > before {
			break
		}
		outlines = append(outlines, rendered.outline())
	}
	return outlines
}

// checkRenderings refuses values that would take replicas of a split component from the fleet, or add some.
func checkRenderings(c Component, e generate.Entry, outlines []*Rendered, errs *object.Errors) {
	for _, rendered := range outlines {
		if !checkPatchedCount("spec.overrides", c, rendered, errs) {
			return
		}
		if rendered.Payload.Workload(c.Ref) == nil && c.Placement.Mode == v1alpha1.PlacementSplit && e.Placement.Selector == nil {
			errs.AddField("spec.overrides", "only some members' charts have %s, which is Split over the fleet: "+
				"give its component a placement.selector for those", c.Ref.ID())
			return
		}
	}
}

// differences returns how some objects of charts differ from the revision's own.
func (r *Revision) differences(objects []*unstructured.Unstructured) (own []*unstructured.Unstructured, omits []string) {
	set := object.NewSet(objects)
	for _, o := range r.Objects {
		id := object.CanonicalID(o)
		if _, fromChart := slices.BinarySearch(r.Charts.Objects, id.Path()); !fromChart {
			continue
		}
		if set[id] == nil {
			omits = append(omits, id.Path())
		} else if !reflect.DeepEqual(set[id].Object, o.Object) {
			own = append(own, set[id])
		}
	}
	return own, omits
}
