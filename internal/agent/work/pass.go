package work

import (
	"context"
	"errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/workload"
)

// pass is one look at one Work. It only puts the steps in order.
type pass struct {
	reconciler *Reconciler
	work       *v1alpha1.Work
	seen       *snapshot
	// recorded is the member with the rights in the record, for what needs no payload: the hand-over and the removal.
	recorded *scope

	// record is the record as this pass changes it.
	record   apply.Record
	decision workload.Decision
	// order is set once an order to run has been read, and refused is what the member will not take of it.
	order   workload.Order
	refused workload.Refusals
	// withheld is what the member's owner does not take of what the order leaves. It is no part of order.
	withheld workload.Withheld
	// refusedAnew is set if the decision was made without a refusal that is known now.
	refusedAnew bool
	notes       *notes
	// deleting is set while the order waits for a deletion to end.
	deleting bool
	// applied, done and checks are for the report.
	applied, done bool
	checks        []v1alpha1.CheckReport
}

func (p *pass) scope(rights apply.Rights) *scope {
	conn := p.reconciler.conn
	return &scope{
		work: p.work, holder: p.seen.holder, cache: conn.Cache, mapper: conn.Member.Mapper(), notes: p.notes,
		live: conn.Member.Reader(rights), writer: p.reconciler.release.Writer(rights),
	}
}

func (p *pass) inventory(in *scope) inventory {
	return inventory{in: in, record: &p.record, store: p.reconciler.release.Store}
}

func (p *pass) executor(in *scope) executor {
	return executor{in: in, seen: p.seen, inventory: p.inventory(in), barrier: p.reconciler.release.Barrier}
}

// interrupted reports whether this pass has written something or failed to read, so that its view is not to be trusted.
func (p *pass) interrupted() bool {
	return p.reconciler.release.Barrier.Raised() || p.notes.retry != nil
}

// act carries out the order. What stands in the way goes into the notes; an error means that there can be no report.
func (p *pass) act(ctx context.Context) error {
	spec, terms := &p.work.Spec, p.reconciler.conn.Terms
	if spec.Action != v1alpha1.ActionRemove {
		p.executor(p.recorded).continueHandOvers(ctx)
	}
	switch {
	case p.seen.Refuses(spec):
		p.decision = workload.Next(workload.Order{WorkSpec: spec}, p.seen.Observed)
		return nil
	case terms != nil && terms.Frozen && spec.Action != v1alpha1.ActionReport:
		p.notes.complain("its owner has frozen the member", false)
		return nil
	case spec.Action == v1alpha1.ActionRun:
		exemptRepairs(ctx, p.recorded, p.seen, p.record.Inventory, p.reconciler.unanswered)
		return p.run(ctx)
	case spec.Action == v1alpha1.ActionRemove:
		exemptRepairs(ctx, p.recorded, p.seen, p.record.Inventory, p.reconciler.unanswered)
	}

	decision := workload.Next(workload.Order{WorkSpec: spec}, p.seen.Observed)
	if spec.Action != v1alpha1.ActionReport && !p.seen.Recorded {
		// A Release that leaves gets no record that would have to be deleted again.
		p.decision, p.record.Record = decision, decision.Record
	} else if ok, err := p.commit(ctx, decision); !ok || spec.Action == v1alpha1.ActionReport {
		return err
	}
	return errors.Join(terms.Show(ctx, p.work.Name), p.leave(ctx))
}

// commit stores a decision's record, and reports whether the decision may be acted on. If the member does not take the
// record, the report says why.
func (p *pass) commit(ctx context.Context, decision workload.Decision) (bool, error) {
	p.record.Record = decision.Record
	err := p.reconciler.release.Store.Save(ctx, p.record)
	switch {
	case err == nil:
		p.decision = decision
		return true, nil
	case errors.Is(err, apply.ErrDeposed):
		return false, err
	}
	p.notes.fail(err)
	return false, nil
}

// run carries out an order to run, and from then on repairs drift.
func (p *pass) run(ctx context.Context) error {
	r := p.reconciler
	if err := r.load(ctx, p.work); err != nil {
		p.notes.fail(err)
		return nil
	}
	objection, withheld, err := r.conn.Terms.ReviewOrder(ctx, p.work, r.payloads)
	if err != nil {
		p.notes.fail(err)
		return nil
	}
	p.withheld = withheld
	order, err := workload.Resolve(p.withheld.Strip(&p.work.Spec, p.seen.Observed), r.payloads)
	if err != nil {
		p.notes.fail(err)
		return nil
	}
	order = order.Heed(p.seen.Observed)
	if objection != nil {
		p.notes.complain(objection.Message, objection.Rejected)
	}
	p.record.Parties, p.record.Confined = partiesOf(r.payloads, p.record, p.seen.Observed), p.work.Spec.Confined
	if err := awaitDomains(ctx, r.conn, p.work, r.payloads, p.record.Parties); err != nil {
		p.notes.fail(err)
		return nil
	}

	in := p.scope(rightsOf(p.work, r.conn.Terms, p.record.Parties, p.record.Confined))
	// Another member waits for this, so it does not wait for the payload to be taken.
	err = p.inventory(in).discard(ctx, false, func(item apply.Item) bool { return omits(order.WorkSpec, item) })
	if err != nil {
		return err
	}
	from := r.payloads[order.Payload]
	p.notes.brought = append(definedKinds(from), aggregatedKinds(from)...)
	objects := wantedObjects(order, from)
	if err := fitToOrder(order, objects, p.seen.blindToCordons); err != nil {
		p.notes.fail(err)
		return nil
	}
	check := preflight{in: in, seen: p.seen, payloads: r.payloads, passed: r.passed}
	// An owner's no to the content does not keep it from leaving the member.
	p.notes.back, p.seen.Blocked = order.Back, objection != nil && !order.Leaving
	admitted := objection == nil && check.admits(ctx, order, objects, len(p.record.Inventory) > 0)
	if p.interrupted() {
		// A workload was adopted, or the member could not be read: what it runs is not known yet.
		return nil
	}
	p.order = order
	p.recallRefusals()
	if admitted {
		err = p.carryOut(ctx, in, order, objects)
	} else {
		err = p.holdBack(ctx, in)
	}
	if err == nil && !p.seen.Blocked && !p.interrupted() {
		p.standInForController(ctx, in)
	}
	p.refusedAnew = p.recallRefusals()
	return err
}

// recallRefusals joins the writes that were refused in this pass with those of the last ones, and reports whether one
// is new.
func (p *pass) recallRefusals() (anew bool) {
	memory, now := &p.reconciler.refused, p.reconciler.conn.Clock.Now()
	memory.expire(&p.work.Spec, now)
	anew = memory.add(p.notes.refusals, now)
	p.refused.Writes = memory.writes
	p.notes.lookAgain(memory.until.Sub(now))
	return anew
}

// holdBack records an order whose payload is not taken. Unless the member's owner objects, what runs is still scaled.
func (p *pass) holdBack(ctx context.Context, in *scope) error {
	if !p.seen.Blocked {
		p.refused.Payload = p.notes.problem.Message
	}
	if ok, err := p.commit(ctx, p.refused.Next(p.order, p.seen.Observed)); !ok {
		return err
	}
	return p.executor(in).perform(ctx, p.decision.Steps)
}

// carryOut decides on an order that the member takes, stores the decision, and makes its writes.
func (p *pass) carryOut(ctx context.Context, in *scope, order workload.Order, objects []wanted) error {
	r := p.reconciler
	routes := newRouter(in, order, r.payloads[order.Payload], p.record, r.routedAt)
	routes.observe(ctx, p.seen.Observed, objects, r.conn.Clock.Now())
	if err := p.seen.compare(ctx, in, order); err != nil {
		return err
	}

	decision := p.refused.Next(order, p.seen.Observed)
	routes.noteChanges(decision.Steps)
	objects = routes.complete(ctx, objects, decision.Record)
	objects = withCheckConfig(ctx, in, objects, order.Checks, r.payloads[order.Payload])
	p.record.Enter(itemsOf(objects))
	if ok, err := p.commit(ctx, decision); !ok {
		return err
	}

	routes.remains.release(ctx, objects)
	if err := p.writeInOrder(ctx, in, order, objects); err != nil {
		return err
	}
	// On the way back, an object that is refused has had its turn.
	p.applied = p.applied || (order.Back && p.notes.problem == nil && p.notes.retry == nil)
	p.done = p.decision.Done() && p.notes.retry == nil && !p.deleting
	return nil
}

// status is the report of a pass that has written nothing.
func (p *pass) status(ctx context.Context) v1alpha1.WorkStatus {
	conn := p.reconciler.conn
	d := diagnosis{seen: p.seen, live: conn.Member.Reader(apply.Rights{}), notes: p.notes, now: conn.Clock.Now()}
	d.explain(ctx, p.decision.Record)
	status := workload.Report(&p.decision, p.seen.Observed)
	status.Applied, status.Done, status.Checks, status.Problem = p.applied, p.done, p.checks, p.notes.problem
	status.Notices = p.notes.notices
	if p.order.WorkSpec != nil {
		p.refused.Explain(&status, p.order, p.seen.Observed)
		p.withheld.Explain(&status, &p.work.Spec, p.seen.Observed)
	}
	return status
}
