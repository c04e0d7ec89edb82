// Package work carries out one Release's Work in a member. Package workload decides about the workloads; this package
// observes the member for it, performs its actions, and sees to all other objects. It reads through a cache and a
// reader, and writes through an apply.Writer alone.
package work

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/clock"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/consent"
	"slipway.dev/slipway/internal/agent/uplink"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/payload"
)

// awaitCache is when to look again if no event says that the cache has caught up.
const awaitCache = time.Second

// Connection is what the Reconcilers of one member share.
type Connection struct {
	Link   *uplink.Link
	Member *apply.Member
	Cache  *watch.Cache
	// Terms is nil unless the member is a partner's.
	Terms *consent.Terms
	Clock clock.PassiveClock
}

// Reconciler serves one Work, one pass at a time. It keeps only caches between passes, so a restart is safe.
type Reconciler struct {
	conn     Connection
	release  *apply.Release
	reporter *uplink.Reporter
	// payloads are those of the latest order to run.
	payloads map[string]*payload.Payload
	// passed holds what has passed its preflight.
	passed  map[trial]bool
	refused refusedWrites
	// routedAt holds when each workload's routing was first seen written.
	routedAt map[string]time.Time
	// patience and findings save a pass from starting its waits, and its search for what is in use, anew.
	patience patience
	findings findings
	// unscaled is the wait for the Deployment controller to scale ReplicaSets.
	unscaled patience
	// unanswered holds the webhooks whose calls have failed lately.
	unanswered unanswered
}

// NewReconciler returns the reconciler for the Work of this name.
func NewReconciler(conn Connection, name string) *Reconciler {
	return &Reconciler{
		conn: conn, reporter: conn.Link.Reporter(),
		release: conn.Member.Release(name, conn.Cache.Barrier(conn.Clock), conn.Clock),
		passed:  map[trial]bool{}, routedAt: map[string]time.Time{}, unanswered: unanswered{},
	}
}

// Reconcile observes the member, decides and acts, and reports. It returns when to look again even if nothing changes,
// or 0. It may change the Work that it is given.
func (r *Reconciler) Reconcile(ctx context.Context, work *v1alpha1.Work) (again time.Duration, err error) {
	barrier := r.release.Barrier
	if ok, err := barrier.Passed(ctx); !ok {
		return awaitCache, err
	}
	p, err := r.observe(ctx, work)
	if err != nil || barrier.Raised() {
		return awaitCache, err
	}

	if err = p.act(ctx); err == nil {
		err = p.guardWithoutPayload(ctx)
	}
	switch {
	case r.release.Store.Deposed():
		return 0, apply.ErrDeposed
	case err != nil:
		return 0, err
	case barrier.Raised():
		// What was observed is out of date. The pass that sees these writes will report.
		return awaitCache, nil
	case p.refusedAnew:
		// The pass that goes around the refusal will report.
		return atOnce, nil
	}

	status := p.status(ctx)
	p.notes.lookAgain(r.unanswered.learn(&status, r.conn.Clock.Now()))
	wait, err := r.reporter.Report(ctx, work, status)
	if err != nil {
		return 0, err
	}
	p.notes.lookAgain(wait)
	return p.notes.again, p.notes.retry
}

func (r *Reconciler) observe(ctx context.Context, work *v1alpha1.Work) (*pass, error) {
	if r.conn.Terms != nil {
		// The hub may not adopt a partner's own objects.
		work.Spec.Adopt = false
	}
	record, recorded, err := r.release.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	seen, err := takeSnapshot(ctx, r.conn.Cache, work, r.release.Holder(), record, recorded)
	if err != nil {
		return nil, err
	}
	p := &pass{reconciler: r, work: work, record: record, seen: seen, notes: &notes{}}
	p.decision.Record = record.Record
	confined := (work.Spec.Confined || record.Confined) && !isWidened(ctx, r.conn, work)
	p.recorded = p.scope(rightsOf(work, r.conn.Terms, record.Parties, confined))
	if err := seen.labelAdoptedReplicaSets(ctx, p.recorded); err != nil || r.release.Barrier.Raised() {
		return p, err
	}
	return p, p.observeDrains(ctx)
}

// load reads the payloads that an order names, and forgets all others.
func (r *Reconciler) load(ctx context.Context, work *v1alpha1.Work) error {
	if work.Spec.Payload == "" {
		return errors.New("the order names no payload")
	}
	payloads := map[string]*payload.Payload{}
	for _, name := range payload.Named(work.Spec) {
		payloads[name] = r.payloads[name]
		if payloads[name] != nil {
			continue
		}
		content, err := r.conn.Link.Payload(ctx, work.Name, name)
		if err != nil {
			return err
		}
		payloads[name] = content
	}
	r.payloads = payloads
	for key := range r.passed {
		if payloads[key.payload] == nil {
			delete(r.passed, key)
		}
	}
	return nil
}
