package release

import (
	"context"
	"errors"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

// maxSourceBackoff is the longest pause before a spec that could not be read is tried again.
const maxSourceBackoff = 30 * time.Second

// acceptance is the verdict on a spec. It stands until the spec's inputs change.
type acceptance struct {
	inputs string
	// One of these three is set.
	spec        *release.Spec
	refusal     *v1alpha1.Wait
	unavailable *v1alpha1.Wait
	origin
	// fleet is what a refusal was made on.
	fleet *release.Fleet
	// retryAt is when to try an unavailable spec again, after a pause of backoff. The passes before that go on without
	// it, so a source that hangs does not slow each of them.
	retryAt time.Time
	backoff time.Duration
}

func (a acceptance) stands(obs *observation, catalog *release.Catalog, now time.Time) bool {
	switch {
	case a.inputs != obs.inputs:
		return false
	case a.refusal != nil:
		return a.fleet == obs.Fleet
	case a.unavailable != nil:
		return now.Before(a.retryAt)
	}
	return catalog.Has(a.spec.Revision)
}

// unavailableError is a failure that is not the spec's fault.
type unavailableError struct{ error }

// accept returns the verdict on the Release's own spec. It never fails, so that the accepted spec is planned on
// whatever becomes of a newer one.
func (r *Reconciler) accept(ctx context.Context, obs *observation, mem *memory, state release.State) acceptance {
	last := mem.acceptance
	if last.stands(obs, mem.catalog, r.Clock.Now()) {
		return last
	}
	verdict := acceptance{inputs: obs.inputs}
	spec, from, err := r.acceptAndStore(ctx, obs, mem.catalog, state)
	if cause, unavailable := errors.AsType[unavailableError](err); unavailable {
		verdict.unavailable = release.WaitFor(v1alpha1.ReasonSourceUnavailable, err)
		verdict.backoff = min(max(2*last.backoff, retryAfter), maxSourceBackoff)
		if errors.Is(cause.error, errLaneTaken) {
			verdict.backoff = retryAfter
		}
		if errors.Is(cause.error, errFetching) {
			verdict.unavailable.Reason = v1alpha1.ReasonFetching
		}
		verdict.retryAt = r.Clock.Now().Add(verdict.backoff)
	} else if err != nil {
		verdict.refusal = release.WaitFor(v1alpha1.ReasonInvalid, err)
		verdict.fleet = obs.Fleet
	}
	if err != nil {
		// The catalog must hold no revision that is not stored.
		mem.catalog.Retain(state.Kept())
	}
	verdict.spec, verdict.origin = spec, from
	mem.acceptance = verdict
	return verdict
}

// acceptAndStore reads the sources, has the spec judged, and stores its revision if that is new.
func (r *Reconciler) acceptAndStore(
	ctx context.Context, obs *observation, catalog *release.Catalog, state release.State,
) (spec *release.Spec, from origin, err error) {
	if obs.cycle != nil {
		return nil, lastOrigin(obs.Release), obs.cycle
	}
	blobs := r.blobsOf(obs)
	var notStored []string
	submission := release.Submission{
		Release:   obs.Release,
		Pinned:    source.Pinned(obs.Release) && !obs.missingSource,
		Templates: obs.parties.Templates,
		Domains:   obs.domains,
		Members:   obs.Fleet.Members,
		Stored: func(id string) (revision *render.Revision, err error) {
			if blobs.hasRevision(ctx, id) {
				revision, err = blobs.loadRevision(ctx, id)
			}
			if err != nil {
				return nil, unavailableError{err}
			}
			if revision == nil {
				notStored = append(notStored, id)
			}
			return revision, nil
		},
	}
	if submission.NeedsObjects(state) {
		var content bundle.Content
		if content, from, err = r.readContent(ctx, obs, blobs.enterLane); err != nil {
			return nil, from, err
		}
		submission.Objects = manifest.Unstructured(content.Objects)
		submission.Fetched, submission.RenderedFor = content.Fetched, content.RenderedFor
	}
	next, err := release.Accept(state, catalog, submission)
	if err != nil {
		return nil, from, err
	}
	if id := next.Spec.Revision; slices.Contains(notStored, id) {
		if err := blobs.storeRevision(ctx, catalog.Revision(id)); err != nil {
			return nil, from, unavailableError{err}
		}
	}
	return next.Spec, from, nil
}

// consentTo returns what members' owners have yet to agree to before one state may follow another, or nil.
func consentTo(next, current release.State, obs *observation, catalog *release.Catalog) (*release.Consent, error) {
	revision, members := next.Spec.Revision, obs.Fleet.Members
	if current.Spec != nil && current.Spec.Revision == revision {
		return nil, nil
	}
	if !slices.ContainsFunc(members, func(m *release.Member) bool { return m.Owner != "" }) {
		return nil, nil
	}
	in, err := next.Input(catalog, []string{revision}, obs.domains, members)
	if err != nil {
		return nil, err
	}
	answer := func(ask release.Ask) v1alpha1.WorkStatus {
		if work := obs.proposalFor(ask); work != nil {
			return work.Status
		}
		return v1alpha1.WorkStatus{}
	}
	return release.JudgeConsent(revision, next.Asks(catalog, in, members), answer), nil
}
