// Package plan decides. Rollout, rollback, rebalancing, drain and failover are one operation here: placement and
// the attempt's position give the table of cells that is wanted, and Next moves the current table toward it as far
// as the budget allows.
//
// The rules that comments cite by number are in docs/architecture.md.
package plan

import (
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// Next returns the ledger that follows from the input. A new Release has an empty ledger.
//
// Next is pure: it changes neither its arguments nor anything that it has returned before. The result shares memory
// with the arguments, so the caller must not edit them in place either.
func Next(previous *ledger.Ledger, in Input) Result {
	d := decide(previous, &in, false)
	// Rule 8: a hub that has restarted may have been restored, so it asks before it moves anything.
	restarted := d.ledger.Epoch != in.Epoch
	if d.refused || (restarted && (d.ordered || d.ledger.Attempt.Running())) {
		d = decide(previous, &in, true)
	}
	return describe(d)
}

// decision is what a pass has decided, with what is needed to describe it.
type decision struct {
	*snapshot
	notes   *notes
	plans   []componentPlan
	queries []Request
	// refused is set if a member has refused an order, and ordered if this pass gives one.
	refused, ordered bool
}

// decide makes one pass. Each phase writes its own part of the next ledger, and returns what later phases need
// besides. Any of them may add to the notes. With resync, the pass withdraws all orders and asks for reports.
func decide(previous *ledger.Ledger, in *Input, resync bool) decision {
	s := newSnapshot(previous, in)
	n := &notes{now: in.Now}

	// 1. Observe. Reads reports and heartbeats. Writes what each cell is observed to be, and which members are trusted
	// or held out.
	refused := absorbReports(s, n)
	if resync {
		startEpoch(s)
	}
	blocked := assessMembers(s, n)
	reviewJoiners(s, n)

	// 2. Choose the attempt. Reads the spec's revision and people's requests. Writes the attempt, the history, and
	// each member's target version, and picks each component's treatment.
	chooseAttempt(s)
	reconsider(s)
	s.in = in.treatFor(s.ledger)
	wasReverted := s.ledger.Attempt.Reverted()

	// 3. Place. Reads the placement policies and the attempt. Writes the allocations, and which members are active.
	placed := placeShares(s, blocked, n)
	scheduleHooks(s, placed)
	components := joinComponents(s, placed.wanted)

	// 4. Advance. Reads shares, observations, approvals and measurements. Writes the attempt's position and outcome,
	// each workload's baseline, and the version of each member's shared objects.
	reached := advance(s, components, placed, n)

	plans := make([]componentPlan, len(components))
	for i, c := range components {
		// 5. Set targets. Reads shares, baselines and the position. Writes each workload's ordered version and traffic,
		// and adds the cells that it lacks. Returns the count that each cell should have.
		targets := setTargets(s, c, reached.demands[i])

		// 6. Move. Reads targets, observations and the budget. Writes each cell's ordered count, each autoscaler's
		// bounds, and each member's guard or part of the user's disruption budgets.
		limits := move(s, c, targets, reached.demands[i], placed.blocked, n)
		divideDisruptions(s, c, n)
		plans[i] = componentPlan{component: c, targets: targets, limits: limits, phase: reached.phases[i]}
	}

	// 7. Issue orders. Reads all of the above. Writes each member's CronJobs, action and removals, and numbers what has changed.
	placeSchedules(s, n)
	setActions(s, placed, reached.checkJobs, n)
	ordered := numberOrders(s, placed.blocked)

	// 8. Conclude. Reads whether the members have answered their orders. Writes the attempt's end.
	turned := s.ledger.Stable() != previous.Stable() || s.ledger.Attempt.Reverted() != wasReverted
	switch {
	case turned && (in.hasEarlierTreatments() || placed.changesOwner):
		// The next pass places by other treatments.
		n.wakeAt(in.Now.Add(time.Nanosecond))
	case !placed.blocked:
		conclude(s, n)
	}
	return decision{snapshot: s, notes: n, plans: plans, queries: reached.queries, refused: refused, ordered: ordered}
}

// componentPlan is what phases 4 to 6 have decided for one component.
type componentPlan struct {
	*component
	targets []*target
	limits  limits
	phase   v1alpha1.ComponentPhase
}
