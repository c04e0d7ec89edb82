package release

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/release"
)

// decide plans on the newest spec that can be accepted. It writes only what must exist before a ledger may refer to
// it: a new revision, and the finalizer.
func (r *Reconciler) decide(ctx context.Context, obs *observation, mem *memory) (decision, error) {
	if obs.Release.DeletionTimestamp != nil {
		return r.decideTeardown(ctx, obs, mem.state, mem.catalog.Hidden())
	}
	d := decision{Outcome: release.Outcome{Sources: obs.sources, Parties: obs.parties}}
	switch {
	case obs.unreadable != nil:
		d.Refusal = release.WaitFor(v1alpha1.ReasonInvalid, obs.unreadable)
		return d, nil
	case obs.domains.Own == nil:
		d.Refusal = release.WaitFor(v1alpha1.ReasonNoDomain, release.NoDomainError(obs.Release))
		return d, nil
	}

	state, err := r.loadRevisions(ctx, obs, mem)
	if err != nil {
		return d, err
	}
	verdict := r.accept(ctx, obs, mem, state)
	d.Refusal, d.Unavailable = verdict.refusal, verdict.unavailable
	d.Sources, d.Failing = slices.Concat(verdict.pins, d.Sources), obs.gathered.failing(obs.Release)
	d.Settling, d.OnHub = d.Unavailable == nil && r.Objects.Settling(obs.Release, verdict.pins), verdict.notices
	if verdict.spec != nil {
		next := release.State{Spec: verdict.spec, Ledger: state.Ledger}
		d.Consent, err = consentTo(next, state, obs, mem.catalog)
		if err != nil {
			d.Refusal = release.WaitFor(v1alpha1.ReasonInvalid, err)
		} else if d.Consent == nil {
			state = next
		}
	}
	if state.Spec != nil || d.Consent != nil {
		// The finalizer comes before the first Work, so that a deletion finds everything.
		if err := r.addFinalizer(ctx, obs.Release, mem); err != nil {
			return d, err
		}
	}
	if state.Spec != nil {
		r.plan(ctx, obs, mem, state, &d)
	}
	if d.Unavailable != nil {
		d.wakeBy(verdict.retryAt)
	}
	return d, nil
}

// plan runs the planner on a state that has a spec, and adds the result to the decision.
func (r *Reconciler) plan(ctx context.Context, obs *observation, mem *memory, state release.State, d *decision) {
	revisions := state.Needed(release.Requests(obs.Release))
	in, err := state.Input(mem.catalog, revisions, obs.domains, mem.reachable(state, obs))
	if err != nil && d.Refusal == nil {
		d.Refusal = release.WaitFor(v1alpha1.ReasonInvalid, err)
	}
	obs.Now = r.Clock.Now()
	obs.AddTo(&in)
	state.AwaitDependencies(&in, r.ledgers(ctx))
	release.HideInReports(&in, mem.catalog.Hidden())
	d.Spec = state.Spec
	d.Result = plan.Next(state.Ledger, in)
	release.MarkChanges(in, &d.Outcome)
	r.Metrics.Planned.Observe(r.Clock.Since(obs.Now).Seconds())
}

func (r *Reconciler) addFinalizer(ctx context.Context, object *v1alpha1.Release, mem *memory) error {
	if controllerutil.ContainsFinalizer(object, v1alpha1.Finalizer) {
		return nil
	}
	replaced := object.ResourceVersion
	err := r.Store.PatchMetadata(ctx, object, func() bool {
		return controllerutil.AddFinalizer(object, v1alpha1.Finalizer)
	})
	if err == nil {
		mem.outdated = append(mem.outdated, replaced)
	}
	return err
}
