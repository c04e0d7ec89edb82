// Package render turns a Release and its manifests into a revision, and a revision into the plain objects of
// each member. It is pure: the same input always gives the same bytes.
package render

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// Revision is an immutable snapshot of what is to run. Its objects hold no replica counts.
type Revision struct {
	Format int `json:"format"`
	// ID covers what the user wrote. It tells one Release's revisions apart; two Releases may share one.
	ID               string `json:"id"`
	Release          string `json:"release"`
	ReleaseNamespace string `json:"releaseNamespace"`
	// Namespace is the default namespace.
	Namespace   string `json:"namespace"`
	RestartedAt string `json:"restartedAt,omitempty"`
	// Objects are the user's and the generated ones, before patches, in the order in which to apply them.
	Objects   []*unstructured.Unstructured `json:"objects"`
	Overrides []v1alpha1.Override          `json:"overrides,omitempty"`
	// Modes has an entry for each workload that its manifest does not describe in full, sorted by Ref.
	Modes []Modes `json:"modes,omitempty"`
	// Parties are sorted by Ref.
	Parties []generate.Party `json:"parties,omitempty"`
	// Defaults are those of the build that made the revision. They are no part of the ID.
	Defaults generate.PodDefaults `json:"defaults,omitzero"`
	// Charts is set if some of the objects are a chart's.
	Charts *Charts `json:"charts,omitempty"`
	// Substitution is set if each member's name and labels are put into the objects.
	Substitution *Substitution `json:"substitution,omitempty"`
	// Declared holds the counts that the manifests had when the revision was first made, for a Release that it is promoted
	// to. They are no part of the ID.
	Declared []DeclaredCount `json:"declared,omitempty"`

	// counts and values are set in the view that a variant is rendered from.
	counts []DeclaredCount
	values map[string]*string

	// selectors are those of Overrides, compiled: Variant runs for every member in every pass.
	selectors []labels.Selector

	// Only Snapshot sets these. leftOut holds the hooks that never run, which a patch may still name.
	leftOut []*unstructured.Unstructured
	// hasUntriedValues is set if an object that is written once is not among those of the stable revision.
	hasUntriedValues bool
}

// Modes is what a component's entry adds to its workload's manifest. Its JSON is hashed: keep the fields in order.
type Modes struct {
	Ref     payload.Ref          `json:"ref"`
	Update  v1alpha1.UpdateMode  `json:"update,omitempty"`
	Scaling v1alpha1.ScalingMode `json:"scaling,omitempty"`
	// Defaulted says where a generated component leaves the choice to Slipway.
	Defaulted generate.Defaulted `json:"defaulted,omitzero"`
	// DeleteClaim names a generated claim that goes with its component.
	DeleteClaim string `json:"deleteClaim,omitempty"`
	// Container names a generated component's main container, if the workload has another name.
	Container string `json:"container,omitempty"`
	// DeferTools keeps the image of a generated component's tools out of its intent hash.
	DeferTools bool `json:"deferTools,omitempty"`
}

// fillDefaults gives a workload's pod template the defaults that it asks for.
func (r *Revision) fillDefaults(ref payload.Ref, template map[string]any) {
	modes := r.modes(ref)
	r.Defaults.Fill(object.Map(template, "spec"), cmp.Or(modes.Container, ref.Name), modes.Defaulted)
}

// Encode returns a revision's stored form.
func Encode(r *Revision) ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding revision %s: %w", r.ID, err)
	}
	return data, nil
}

// Decode is the inverse of Encode.
func Decode(data []byte) (*Revision, error) {
	var head struct {
		Format int    `json:"format"`
		ID     string `json:"id"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("reading a revision: %w", err)
	}
	if head.Format < 1 || head.Format > Format {
		return nil, fmt.Errorf("revision %q has format %d, and this build reads 1 to %d", head.ID, head.Format, Format)
	}
	var r Revision
	if err := json.Unmarshal(data, &r); err != nil || slices.Contains(r.Objects, nil) || r.Charts.malformed() {
		// The decoder's own error quotes the object, which may be a Secret.
		return nil, fmt.Errorf("revision %q is malformed", head.ID)
	}
	if err := r.compileSelectors(); err != nil {
		return nil, fmt.Errorf("revision %q is malformed: %w", head.ID, err)
	}
	return &r, nil
}

func (r *Revision) modes(ref payload.Ref) Modes {
	i, ok := slices.BinarySearchFunc(r.Modes, ref, func(m Modes, ref payload.Ref) int {
		return m.Ref.Compare(ref)
	})
	if !ok {
		return Modes{Ref: ref}
	}
	return r.Modes[i]
}

// computeID hashes what the user wrote, less the values of some objects. Running fleets depend on its exact input:
// omit a new field when it is unset.
func (r *Revision) computeID(valueless map[*unstructured.Unstructured]bool) (string, error) {
	objects := make(map[string]map[string]any, len(r.Objects))
	for _, o := range r.Objects {
		content := o
		if valueless[o] {
			content = withoutValues(o)
		}
		objects[object.CanonicalID(o).Path()] = content.Object
	}
	var overrides []canonicalOverride
	for _, o := range r.Overrides {
		overrides = append(overrides, canonical(o))
	}
	var format int
	if r.rules().formatInID {
		format = r.Format
	}
	return digest(struct {
		Format      int                       `json:"format,omitempty"`
		Namespace   string                    `json:"namespace"`
		RestartedAt string                    `json:"restartedAt,omitempty"`
		Objects     map[string]map[string]any `json:"objects"`
		Overrides   []canonicalOverride       `json:"overrides,omitempty"`
		Modes       []Modes                   `json:"modes,omitempty"`
		Parties     []generate.Party          `json:"parties,omitempty"`
		Charts      *Charts                   `json:"charts,omitempty"`
		Substitute  bool                      `json:"substitute,omitempty"`
	}{format, r.Namespace, r.RestartedAt, objects, overrides, r.Modes, r.Parties, r.Charts.identity(), r.Substitution != nil})
}

// digest hashes a value's JSON, in which the keys of maps are sorted.
func digest[T any](v T) (string, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return "", fmt.Errorf("hashing: %w", err)
	}
	return payload.ShortDigest(data), nil
}
