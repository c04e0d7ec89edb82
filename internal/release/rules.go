package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/render"
)

// Renderer makes and renders the revisions of one format. Once it is released, what it returns never changes.
type Renderer interface {
	// Snapshot is render.Surroundings.Snapshot.
	Snapshot(around render.Surroundings, r *v1alpha1.Release, objects []*unstructured.Unstructured) (
		*render.Revision, []render.Component, error)
	// Render is render.Revision.Render.
	Render(revision *render.Revision, variant string) (*render.Rendered, error)
}

// Rules holds the Renderer of each revision format, starting with format 1. New content gets the last. A stored
// revision keeps its own, since members' versions are rendered from it for as long as it is in use.
//
// So a fix that would change a revision's ID or a payload takes the next format, and leaves the earlier ones alone.
type Rules []Renderer

// BuiltInRules returns this build's rules.
func BuiltInRules() Rules { return Rules{builtIn(1), builtIn(2), builtIn(3), builtIn(4)} }

// Newest returns the Renderer for new content.
func (rules Rules) Newest() Renderer { return rules[len(rules)-1] }

func (rules Rules) of(revision *render.Revision) (Renderer, error) {
	if revision.Format < 1 || revision.Format > len(rules) {
		return nil, fmt.Errorf("revision %s has format %d, and this build renders 1 to %d",
			revision.ID, revision.Format, len(rules))
	}
	return rules[revision.Format-1], nil
}

// builtIn is the Renderer of the format with that number.
type builtIn int

func (f builtIn) Snapshot(around render.Surroundings, r *v1alpha1.Release, objects []*unstructured.Unstructured) (
	*render.Revision, []render.Component, error,
) {
	return around.SnapshotAs(int(f), r, objects)
}

func (builtIn) Render(revision *render.Revision, variant string) (*render.Rendered, error) {
	return revision.Render(variant)
}
