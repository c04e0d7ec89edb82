package agent

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/domain"
	"slipway.dev/slipway/internal/agent/work"
)

// dispatcher hands each Work to the code for its action.
type dispatcher struct {
	conn work.Connection
	// own has the agent's own rights, and is for setting up Domains.
	own client.Client

	mu       sync.Mutex
	releases map[string]*work.Reconciler
	// proposedFor holds the Work that each proposal is for.
	proposedFor map[string]string
}

func newDispatcher(conn work.Connection, own client.Client) *dispatcher {
	return &dispatcher{conn: conn, own: own, releases: map[string]*work.Reconciler{}, proposedFor: map[string]string{}}
}

// reconcile makes one pass, and returns when to make the next even if nothing changes.
func (d *dispatcher) reconcile(ctx context.Context, name string) (again time.Duration, err error) {
	w, err := d.conn.Link.Work(ctx, name)
	switch {
	case apierrors.IsNotFound(err):
		// Absence is never an order.
		return 0, d.conn.Terms.Show(ctx, d.forget(name))
	case err != nil:
		return 0, err
	case w.Spec.Action == v1alpha1.ActionSetUp:
		return domain.Recheck, d.setUp(ctx, w)
	case w.Spec.Action == v1alpha1.ActionPropose:
		return 0, d.propose(ctx, w)
	case w.Spec.Action == v1alpha1.ActionLookUp:
		return 0, d.lookUp(ctx, w)
	}
	return d.reconciler(name).Reconcile(ctx, w)
}

func (d *dispatcher) setUp(ctx context.Context, w *v1alpha1.Work) error {
	// A partner sets up its own namespaces, and gives the agent no right to.
	if d.conn.Terms != nil || w.Spec.Domain == nil {
		return d.conn.Link.Answer(ctx, w, nil)
	}
	var problem *v1alpha1.Problem
	err := domain.SetUp(ctx, d.own, d.conn.Member.Fleet(), w.Spec.Domain)
	if err != nil {
		problem = &v1alpha1.Problem{Rejected: apply.Rejects(err), Message: err.Error()}
	}
	return errors.Join(err, d.conn.Link.Answer(ctx, w, problem))
}

func (d *dispatcher) propose(ctx context.Context, w *v1alpha1.Work) error {
	d.mu.Lock()
	d.proposedFor[w.Name] = w.Spec.For
	d.mu.Unlock()
	objection, err := d.conn.Terms.ReviewProposal(ctx, &w.Spec)
	if err != nil {
		return err
	}
	return d.conn.Link.Answer(ctx, w, objection)
}

// lookUp answers once. The hub asks anew after a problem.
func (d *dispatcher) lookUp(ctx context.Context, w *v1alpha1.Work) error {
	if w.Status.Report > 0 || w.Spec.Lookup == nil {
		return nil
	}
	answer, err := work.LookUp(ctx, d.conn, w)
	if err == nil {
		w.Status.Sealed, err = answer.Seal(w.Spec.Lookup.Key)
	}
	w.Status.Level = v1alpha1.OrderLevel
	if err != nil {
		return d.conn.Link.Answer(ctx, w, &v1alpha1.Problem{Message: err.Error()})
	}
	return d.conn.Link.Answer(ctx, w, nil)
}

func (d *dispatcher) reconciler(name string) *work.Reconciler {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.releases[name] == nil {
		d.releases[name] = work.NewReconciler(d.conn, name)
	}
	return d.releases[name]
}

// forget drops what is kept of a Work that is gone, and returns the name of its Release's Work.
func (d *dispatcher) forget(name string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	release := cmp.Or(d.proposedFor[name], name)
	d.conn.Cache.Nodes.Release(name)
	d.conn.Cache.Budgets.Release(name)
	delete(d.releases, name)
	delete(d.proposedFor, name)
	return release
}
