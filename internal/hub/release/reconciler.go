// Package release is the controller for Releases. It reads and writes; the decisions are those of the packages
// internal/release and internal/plan.
package release

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
)

// retryAfter is the pause after a conflict, and after a failure while a timer is about to run out.
const retryAfter = time.Second

// Fleet tells of the members.
type Fleet interface {
	// Fleet returns the members as they are now. It returns the same pointer for as long as nothing changes.
	Fleet(ctx context.Context) (*release.Fleet, error)
	// Changed delivers an event after each change.
	Changed() <-chan event.GenericEvent
}

// Metrics are what the controller counts.
type Metrics struct {
	Planned  prometheus.Histogram
	Orders   prometheus.Counter
	Attempts *prometheus.CounterVec
}

// Reconciler reconciles Releases for one term of the hub.
type Reconciler struct {
	Store store.Store
	Fleet Fleet
	// Sources reads Secrets and ConfigMaps. The others are in the bundles that Gathering writes.
	Sources   source.Fetcher
	Gathering Gathering
	Objects   Objects
	Rules     release.Rules
	Epoch     int64
	Clock     clock.PassiveClock
	Events    events.EventRecorder
	Metrics   Metrics

	memories memories
	lane     lane
	// answered wakes a Release whose query has a result. It is nil until SetUp.
	answered chan event.GenericEvent
}

// decision is an outcome, with what only the controller needs to know of it.
type decision struct {
	release.Outcome
	// finished is set when a Release that is being deleted can go.
	finished bool
	// namesFaults is set if the waits name writes that failed in the pass before.
	namesFaults bool
}

// wakeBy makes sure that the Release is reconciled again no later than t.
func (d *decision) wakeBy(t time.Time) {
	if d.Wake.IsZero() || t.Before(d.Wake) {
		d.Wake = t
	}
}

// Reconcile makes one pass over a Release.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if rest := r.memories.restLeft(req.NamespacedName, r.Clock.Now()); rest > 0 {
		return reconcile.Result{RequeueAfter: rest}, nil
	}

	defer r.lane.leave(req.NamespacedName)

	// 1. Observe.
	obs, mem, err := r.observe(ctx, req.NamespacedName)
	if obs == nil {
		return reconcile.Result{}, err
	}

	// 2. Decide, and commit the decision together with the status.
	before := obs.Release.Status
	d, err := r.decide(ctx, obs, mem)
	if err == nil {
		d.namesFaults = mem.faults.explain(&d, r.Clock.Now())
		d, err = r.commit(ctx, obs, mem, d)
	}
	if err != nil {
		// It may have been worked out for a ledger that was not stored.
		mem.reach = reach{}
		return r.requeue(ctx, time.Time{}, err)
	}

	// 3. Act, and only on what is stored (rule 5).
	err = r.act(ctx, obs, mem, d)
	if d.namesFaults && err == nil {
		d.wakeBy(r.Clock.Now())
	}

	// 4. Report.
	r.recordEvents(obs.Release, before)
	mem.pace.Rest(d.Ledger, r.Clock.Now())
	return r.requeue(ctx, d.Wake, err)
}

// act starts the queries and sends the orders of a stored decision, and deletes what it no longer needs.
func (r *Reconciler) act(ctx context.Context, obs *observation, mem *memory, d decision) error {
	works := r.worksOf(obs, mem)
	if d.finished {
		err := r.finishTeardown(ctx, obs, mem, works)
		if len(mem.faults) > 0 {
			// The Release stays after all. With its old ledger it would order the members whose Works are gone again.
			_, errCommit := r.commit(ctx, obs, mem, d)
			return errors.Join(err, errCommit)
		}
		return err
	}
	if d.Ledger != nil {
		r.measure(ctx, obs, &mem.measurements, d.Requests)
		works.deliver(ctx, d.Ledger, func(payload string) bool {
			return d.Consent.Proposes(payload) || (d.Unavailable != nil && obs.hasProposal(payload))
		})
	}
	if d.Unavailable == nil {
		works.propose(ctx, d.Consent)
	}
	mem.faults = works.batch.wait()
	err := mem.faults.err()
	if d.Ledger != nil && obs.Release.DeletionTimestamp == nil {
		err = errors.Join(err, r.collect(ctx, obs, mem.catalog, d.State()))
	}
	return err
}

// requeue says when to come back. wake is zero if no timer is running.
func (r *Reconciler) requeue(ctx context.Context, wake time.Time, err error) (reconcile.Result, error) {
	left := max(wake.Sub(r.Clock.Now()), time.Millisecond)
	switch {
	case apierrors.IsConflict(err):
		// The newer Release is on its way to the cache.
		return reconcile.Result{RequeueAfter: retryAfter}, nil
	case errors.Is(err, errLaneTaken):
		return reconcile.Result{RequeueAfter: retryAfter}, nil
	case wake.IsZero():
		return reconcile.Result{}, err
	case err == nil:
		return reconcile.Result{RequeueAfter: left}, nil
	case left > store.MaxBackoff:
		return reconcile.Result{}, err
	}
	// Backing off from one member's failure could make another's failover late.
	log.FromContext(ctx).Error(err, "Acting on the Release's ledger")
	return reconcile.Result{RequeueAfter: min(left, retryAfter)}, nil
}
