package release

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/render"
)

// Submission is a Release's spec with everything that it refers to.
type Submission struct {
	Release *v1alpha1.Release
	// Objects are what its sources hold. Pinned says that they cannot change unless the spec does.
	Objects []*unstructured.Unstructured
	Pinned  bool
	// Fetched is what they bring beside those, and RenderedFor becomes the Spec's.
	Fetched     render.Fetched
	RenderedFor []string
	// Templates holds by name those that its parties use.
	Templates map[string]*v1alpha1.Template
	Domains   Domains
	// Members is the fleet, sorted by name.
	Members []*Member
	// AssumeProviders is for a Domain whose providers are not known.
	AssumeProviders bool
	// Stored, if set, returns a stored revision that the catalog lacks, or nil if there is none.
	Stored func(id string) (*render.Revision, error)
}

// Accept judges a submission, and returns the state that has it as its spec. The hub, `slipway plan` and `slipway
// apply` all decide by it. The catalog must have the revisions that the state needs, and gets the spec's. An error
// that is not Stored's own is a refusal, with one problem to a line.
//
// A spec keeps its revision until its content changes, whatever rules a later build has.
func Accept(state State, catalog *Catalog, in Submission) (State, error) {
	next, err := accept(state, catalog, in)
	return next, object.Reword(err, mask.New(in.Fetched.Hidden).Replace)
}

func accept(state State, catalog *Catalog, in Submission) (State, error) {
	if in.Domains.Own == nil {
		return state, NoDomainError(in.Release)
	}
	if !in.AssumeProviders {
		if err := checkProviders(in.Release, in.Domains.Own); err != nil {
			return state, err
		}
	}
	next := state
	if in.NeedsObjects(state) {
		revision, components, err := in.snapshot(state, catalog)
		if err != nil {
			return state, err
		}
		// A revision that is stored already is used as stored, with the rules and defaults that it was made with.
		stored, err := in.find(catalog, revision.ID)
		if err != nil {
			return state, err
		}
		if stored == nil {
			catalog.Add(revision)
		}
		next = state.WithSpec(in.Release, revision.ID, components)
		images := revision.ListedImages()
		next.Spec.Images, next.Spec.RenderedFor = images[:min(len(images), MaxImages)], in.RenderedFor
	}
	if err := next.checkMembers(catalog, in.Domains, in.Members); err != nil {
		return state, err
	}
	return next, nil
}

// NoDomainError refuses a Release whose namespace belongs to no Domain.
func NoDomainError(r *v1alpha1.Release) error {
	return fmt.Errorf("the namespace %s belongs to no Domain: create a Domain of that name", r.Namespace)
}

// NeedsObjects reports whether Accept will read the submission's Objects. It does not if they cannot have changed since
// the state's spec was accepted: that spec then stands as it is stored, and nothing is rendered again.
func (in Submission) NeedsObjects(state State) bool {
	return !in.Pinned || !state.isCurrent(in.Release)
}

// isCurrent reports whether the state's spec was made from this very generation of a Release and its sources alone.
func (s State) isCurrent(r *v1alpha1.Release) bool {
	// Parties also depend on Templates, Domains and members.
	if s.Spec == nil || s.Ledger.Attempt == nil || r.UID == "" || len(r.Parties()) > 0 {
		return false
	}
	if s.Spec.Generation != r.Generation || r.Status.ObservedGeneration != r.Generation {
		return false
	}
	// A Release that is created again from a backup counts its generations from 1, so equal numbers prove nothing if
	// the ledger is older than the object, or if the status says that this generation was not accepted.
	if s.Ledger.Attempt.StartedAt.Before(&r.CreationTimestamp) || r.Status.ProposedRevision != "" {
		return false
	}
	stalled := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled)
	return stalled == nil || (stalled.Reason != v1alpha1.ReasonInvalid && stalled.Reason != v1alpha1.ReasonNoDomain)
}

// snapshot makes the submission's revision. A revision's ID covers its content and nothing else. So the content is
// unchanged exactly if the rules of the accepted revision still give its ID, and those rules then go on applying. The
// same holds for a revision that is proposed, so that an upgrade asks no owner again, and for the stable one, so that
// applying its files again goes back without gates.
func (in Submission) snapshot(state State, catalog *Catalog) (*render.Revision, []render.Component, error) {
	around, err := in.Domains.Surroundings(in.Release, in.Members)
	if err != nil {
		return nil, nil, err
	}
	around.Templates, around.Fetched = in.Templates, in.Fetched
	around.Stable = catalog.Revision(state.Ledger.Stable())
	earlier := []string{in.Release.Status.ProposedRevision}
	if state.Spec != nil {
		around.Previous = catalog.Revision(state.Spec.Revision)
		earlier = append(earlier, state.Spec.Revision)
	}
	for _, id := range append(earlier, state.Ledger.Stable()) {
		stored, err := in.find(catalog, id)
		if err != nil {
			return nil, nil, err
		}
		if stored == nil || stored.Format == len(catalog.rules) {
			continue
		}
		renderer, err := catalog.rules.of(stored)
		if err != nil {
			return nil, nil, err
		}
		// What the old rules refuse is new content, for the newest rules to judge.
		revision, components, err := in.snapshotBy(renderer, around, state, catalog)
		if err != nil || revision.ID != id {
			continue
		}
		if slices.Contains(earlier, id) {
			return revision, components, nil
		}
		// The stable revision's content, unless the spec has that content already under the newest rules.
		newest, own, err := in.snapshotBy(catalog.rules.Newest(), around, state, catalog)
		if err == nil && slices.Contains(earlier, newest.ID) {
			return newest, own, nil
		}
		return revision, components, nil
	}
	return in.snapshotBy(catalog.rules.Newest(), around, state, catalog)
}

// snapshotBy makes the revision by one format's rules. Its ID leaves out the values of objects that are written once,
// unless it has failed with other values.
func (in Submission) snapshotBy(
	renderer Renderer, around render.Surroundings, state State, catalog *Catalog,
) (*render.Revision, []render.Component, error) {
	revision, components, err := renderer.Snapshot(around, in.Release, in.Objects)
	if err != nil || state.Spec == nil || (revision.ID == state.Spec.Revision && !state.hasFailed(revision.ID)) {
		return revision, components, err
	}
	stored, err := in.find(catalog, revision.ID)
	if err != nil {
		return nil, nil, err
	}
	corrected, differs, err := revision.Corrected(stored)
	if corrected != nil && (corrected.ID == state.Spec.Revision || (differs && state.hasFailed(revision.ID))) {
		revision = corrected
	}
	return revision, components, err
}

func (s State) hasFailed(revision string) bool {
	return slices.ContainsFunc(s.Ledger.Failed, func(f ledger.Failure) bool { return f.Revision == revision })
}

// find returns a revision that the catalog has or that is stored, and leaves it in the catalog. It may return nil.
func (in Submission) find(catalog *Catalog, id string) (*render.Revision, error) {
	if id == "" || catalog.Has(id) || in.Stored == nil {
		return catalog.Revision(id), nil
	}
	revision, err := in.Stored(id)
	if revision != nil {
		catalog.Add(revision)
	}
	return revision, err
}

// checkMembers refuses a spec that some member could not take: its overrides cannot be rendered, it reaches beyond its
// Domain, or it changes a field that Kubernetes does not let change.
func (s State) checkMembers(catalog *Catalog, domains Domains, fleet []*Member) error {
	in, err := s.Input(catalog, []string{s.Spec.Revision}, domains, fleet)
	if err != nil {
		return err
	}
	type update struct{ from, to string }
	checked := map[update]bool{}
	states := memberStates(s.Ledger)
	for _, m := range in.Members {
		state := states[m.Name]
		if state == nil || state.Stable == "" || !catalog.Has(ledger.RevisionOf(state.Stable)) {
			continue
		}
		u := update{from: state.Stable, to: m.Versions[s.Spec.Revision]}
		if checked[u] || u.from == u.to {
			continue
		}
		checked[u] = true
		from, errFrom := catalog.Render(u.from)
		to, errTo := catalog.Render(u.to)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		if err := render.CheckImmutable(from.Payload, to.Payload); err != nil {
			return fmt.Errorf("for member %s: %w", m.Name, err)
		}
	}
	return nil
}
