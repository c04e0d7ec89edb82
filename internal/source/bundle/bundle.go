// Package bundle is the stored form of what a Release's remote sources and charts have given. With it, a spec is accepted
// again without a server, and without rendering anything anew.
package bundle

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/chart"
)

// Format is the version of the stored form.
const Format = 1

// Bundle answers one request.
type Bundle struct {
	Format  int     `json:"format"`
	Entries []Entry `json:"entries"`
	// Overrides is a digest of the overrides that have values, which the assignments refer to by index.
	Overrides string `json:"overrides,omitempty"`
}

// Entry is the content of one entry of spec.manifests.from.
type Entry struct {
	// Place is PlaceOf that entry, and Source the version that it had.
	Place  string                  `json:"place"`
	Source v1alpha1.ObservedSource `json:"source"`
	Files  map[string][]byte       `json:"files,omitempty"`
	Charts []Chart                 `json:"charts,omitempty"`
	// Images and Substitute are those of a Release that is followed.
	Images     []v1alpha1.Image `json:"images,omitempty"`
	Substitute bool             `json:"substitute,omitempty"`
	// Notices are about plain objects.
	Notices []string `json:"notices,omitempty"`
}

// Chart is a chart with its values, and what it has rendered with them.
type Chart struct {
	chart.Chart
	ReleaseName string         `json:"releaseName"`
	Values      []chart.Values `json:"values,omitempty"`

	// Key is a digest of all that, and of the namespace. A rendering lasts for as long as the key does.
	Key string `json:"key"`
	// Number counts the keys that it has had, and is its .Release.Revision.
	Number  int      `json:"number"`
	Outputs []Output `json:"outputs,omitempty"`
	// Members is sorted by name.
	Members []Assignment `json:"members,omitempty"`
}

// Output is one rendering.
type Output struct {
	Files   map[string][]byte `json:"files"`
	Lookups []Lookup          `json:"lookups,omitempty"`
	// Partial is set if a lookup has found an object that the output lacks. It then does not suit an empty member.
	Partial bool     `json:"partial,omitempty"`
	Hidden  []string `json:"hidden,omitempty"`
	Defines []string `json:"defines,omitempty"`
}

// Lookup is one that a rendering has made. Kept is what it found, if that asks never to be deleted.
type Lookup struct {
	v1alpha1.ObjectQuery
	Kept []byte `json:"kept,omitempty"`
}

// Assignment gives a member an output, and says what that was chosen by.
type Assignment struct {
	Member string `json:"member"`
	Output int    `json:"output"`
	// Overrides lists those with values that match the member, and Values is a digest of these values.
	Overrides []int  `json:"overrides,omitempty"`
	Values    string `json:"values,omitempty"`
	// KubeVersion and APIs hold as much of its capabilities as the chart may ask for.
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIs        []string `json:"apis,omitempty"`
	// Answers is a digest of what the output's lookups found of the member's own. It is empty if they found nothing.
	Answers string `json:"answers,omitempty"`
	// Adopted is set once the member has been asked what there is to adopt.
	Adopted bool `json:"adopted,omitempty"`
}

// SparePrefix starts the name of a member that a chart is rendered for in case it joins. No real one has it.
const SparePrefix = "~"

// IsSpare reports whether the assignment is for such a member.
func (a Assignment) IsSpare() bool { return strings.HasPrefix(a.Member, SparePrefix) }

// AssignmentOf returns a member's assignment, or nil.
func (c *Chart) AssignmentOf(member string) *Assignment {
	i, found := slices.BinarySearchFunc(c.Members, member, func(a Assignment, member string) int {
		return cmp.Compare(a.Member, member)
	})
	if !found {
		return nil
	}
	return &c.Members[i]
}

// Entry returns the entry of a place, or nil. The receiver may be nil.
func (b *Bundle) Entry(place string) *Entry {
	for i := 0; b != nil && i < len(b.Entries); i++ {
		if b.Entries[i].Place == place {
			return &b.Entries[i]
		}
	}
	return nil
}

// Objects returns the entry of the plain objects, or nil. The receiver may be nil.
func (b *Bundle) Objects() *Entry {
	return b.Entry(PlaceOf(v1alpha1.ManifestSource{Objects: &v1alpha1.ObjectsSource{}}))
}

// Charts returns the charts of all entries. The receiver may be nil.
func (b *Bundle) Charts() (charts []*Chart) {
	for i := 0; b != nil && i < len(b.Entries); i++ {
		for k := range b.Entries[i].Charts {
			charts = append(charts, &b.Entries[i].Charts[k])
		}
	}
	return charts
}

// Pins returns the version of each entry. The receiver may be nil.
func (b *Bundle) Pins() (pins []v1alpha1.ObservedSource) {
	for i := 0; b != nil && i < len(b.Entries); i++ {
		pins = append(pins, b.Entries[i].Source)
	}
	return pins
}

// Needed reports whether a Release has a source that is gathered into a bundle.
func Needed(r *v1alpha1.Release) bool {
	return slices.ContainsFunc(r.Spec.Manifests.From, source.IsGathered)
}

// PlaceOf is a digest of where an entry leads, without how it is reached or rendered.
func PlaceOf(from v1alpha1.ManifestSource) string {
	from = *from.DeepCopy()
	switch {
	case from.Chart != nil:
		from.Chart.Connection, from.Chart.ChartSettings = v1alpha1.Connection{}, v1alpha1.ChartSettings{ReleaseName: from.Chart.ReleaseName}
	case from.Git != nil:
		from.Git.Connection, from.Git.ChartSettings = v1alpha1.Connection{}, v1alpha1.ChartSettings{ReleaseName: from.Git.ReleaseName}
	case from.OCI != nil:
		from.OCI.Connection, from.OCI.ChartSettings = v1alpha1.Connection{}, v1alpha1.ChartSettings{ReleaseName: from.OCI.ReleaseName}
	case from.Objects != nil:
		// What one selector has taken is kept under the next.
		from.Objects = &v1alpha1.ObjectsSource{}
	}
	return Digest(from)
}

// Request is a digest of all in a Release that its bundle depends on. inputs are the versions of source.Inputs.
func Request(r *v1alpha1.Release, inputs []v1alpha1.ObservedSource) string {
	spec := v1alpha1.ReleaseSpec{Namespace: r.Spec.Namespace, Adopt: r.Spec.Adopt, Overrides: ValueOverrides(r)}
	spec.Placement.Selector = r.Spec.Placement.Selector
	for _, c := range r.Spec.Components {
		if selector := c.Placement.Selector; selector != nil {
			spec.Components = append(spec.Components, v1alpha1.Component{Placement: v1alpha1.Placement{Selector: selector}})
		}
	}
	spec.Manifests.From = slices.DeleteFunc(slices.Clone(r.Spec.Manifests.From), func(from v1alpha1.ManifestSource) bool {
		return !source.IsGathered(from)
	})
	return Digest(struct {
		Spec   v1alpha1.ReleaseSpec
		Inputs []v1alpha1.ObservedSource
	}{spec, inputs})
}

// ValueOverrides returns a Release's overrides without their patches, up to the last that has values.
func ValueOverrides(r *v1alpha1.Release) (overrides []v1alpha1.Override) {
	for i, o := range r.Spec.Overrides {
		if o.HasValues() {
			overrides = append(overrides, make([]v1alpha1.Override, i-len(overrides))...)
			overrides = append(overrides, v1alpha1.Override{Selector: o.Selector, Values: o.Values, ValuesFrom: o.ValuesFrom})
		}
	}
	return overrides
}

// Digest is a short content address of a value, which JSON must be able to express.
func Digest[T any](value T) string {
	data, _ := json.Marshal(value)
	return payload.Digest(data)
}
