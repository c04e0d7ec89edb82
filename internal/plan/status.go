package plan

import (
	"cmp"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// A status must fit in one object, whatever the size of the fleet. Its components share maxListed rows for members.
// Each gets minRows if that is more, as long as that makes no more than maxRows.
const (
	maxListed = 2000
	minRows   = 10
	maxRows   = 5000
)

// describe turns a decision into its result. It changes nothing in the ledger.
func describe(d decision) Result {
	s, n := d.snapshot, d.notes
	explainMembers(s, n)
	var components []v1alpha1.ComponentStatus
	for _, p := range d.plans {
		// Phase 7 may have forgotten some members.
		p.targets = slices.DeleteFunc(p.targets, func(t *target) bool { return t.member.state == nil })
		if p.wanted || len(p.targets) > 0 {
			components = append(components, describeComponent(s, p, n))
		}
	}
	for i := range s.in.Schedules {
		components = append(components, describeSchedule(s, &s.in.Schedules[i]))
	}
	slices.SortStableFunc(components, func(a, b v1alpha1.ComponentStatus) int { return cmp.Compare(a.Name, b.Name) })
	explainAttempt(s, n)

	waits, stall := n.topWaits()
	return Result{
		Ledger:           s.ledger,
		Wake:             n.wake,
		Requests:         d.queries,
		Ready:            s.ledger.Attempt.Phase == v1alpha1.AttemptComplete && len(waits) == 0,
		Stalled:          stall,
		Degraded:         n.degraded,
		Waits:            waits,
		PendingApprovals: n.pendingApprovals,
		Components:       components,
		Notices:          collectNotices(s),
	}
}

// explainAttempt adds the wait of an attempt that has failed for good, or that has no other wait.
func explainAttempt(s *snapshot, n *notes) {
	a := s.ledger.Attempt
	advice := func() string { return fmt.Sprintf("%s; apply a fix, or `slipway retry %s`", a.Message, s.in.Release) }
	switch {
	case a.Phase == v1alpha1.AttemptRolledBack:
		n.wait(stalled, v1alpha1.Wait{
			Reason:  v1alpha1.ReasonRolledBack,
			Message: fmt.Sprintf("revision %s was rolled back to %s: %s", a.Revision, s.ledger.Stable(), advice()),
		})
	case a.Halted:
		n.wait(stalled, v1alpha1.Wait{
			Reason:  a.Reason,
			Message: fmt.Sprintf("revision %s is halted with none to go back to: %s", a.Revision, advice()),
		})
	case a.Running() && len(n.waits) == 0:
		n.wait(transient, v1alpha1.Wait{
			Reason:  v1alpha1.ReasonWaitingForReport,
			Message: "waiting for the members to report",
		})
	}
}

// describeComponent shows a component over the fleet, and notes what it waits for.
func describeComponent(s *snapshot, p componentPlan, n *notes) v1alpha1.ComponentStatus {
	a := s.ledger.Attempt
	status := v1alpha1.ComponentStatus{
		Name:     p.Name,
		Workload: p.Workload,
		Wanted:   p.limits.total,
		Floor:    p.limits.floor,
		Ceiling:  p.limits.ceiling,
		Traffic:  canaryTraffic(p.targets),
	}
	for _, workload := range p.After {
		if d := s.in.component(workload); d != nil {
			status.After = append(status.After, d.Name)
		}
	}
	if progress := a.Progress[p.Workload]; a.Running() && !a.Back && progress.Started && !progress.Done {
		status.Step = int32(progress.Step + 1)
		status.Steps = int32(len(p.rules.Steps) + 1)
	}
	lagging := addMembers(&status, s, p)
	if p.autoscaled {
		describeAutoscaling(&status, p)
	}
	status.Evictions = describeEvictions(p)
	if len(lagging) > 0 {
		explainComponent(s, p, lagging, n)
	}
	status.Phase = componentPhase(s, p, lagging)
	return status
}

// addMembers adds each member's counts to a status, and lists as many members as fit, those with something to tell
// first. It returns the targets that are not reached.
func addMembers(status *v1alpha1.ComponentStatus, s *snapshot, p componentPlan) (lagging []*target) {
	n := len(s.in.Components)
	limit := max(maxListed/n, min(minRows, maxRows/n))
	var notable, quiet []v1alpha1.ComponentMember
	for _, t := range p.targets {
		// While a new hub asks its members, their last reports are too old to act on, but better to show than none.
		heard := t.member.trusted || (s.ledger.Syncing && !t.member.Silent)
		count := takeCensus(p.component, t.instance)
		if !heard {
			count.ready, count.updated = 0, 0
		}
		row := v1alpha1.ComponentMember{
			Name: t.member.Name, Share: count.wanted, Updated: count.updated, Reason: memberReason(t.instance),
			Bounds: currentBounds(t.instance),
		}
		if !t.FailedOver {
			status.Ready += count.ready
			status.Updated += count.updated
			status.Wanted += count.wanted - t.Share
		}

		lags := !t.FailedOver && !t.reached()
		if lags {
			lagging = append(lagging, t)
		}
		rows := &quiet
		if lags || row.Reason != "" {
			rows = &notable
		}
		if len(*rows) < limit {
			if heard {
				row.Ready = new(count.ready)
			}
			*rows = append(*rows, row)
		}
	}
	status.Members = append(notable, quiet[:min(len(quiet), limit-len(notable))]...)
	slices.SortFunc(status.Members, func(a, b v1alpha1.ComponentMember) int { return cmp.Compare(a.Name, b.Name) })
	status.OmittedMembers = int32(len(p.targets) - len(status.Members))
	return lagging
}

func memberReason(w instance) string {
	switch {
	case w.FailedOver:
		return v1alpha1.ReasonFailedOver
	case w.member.Silent:
		return v1alpha1.ReasonMemberSilent
	case w.member.suspended():
		return v1alpha1.ReasonMemberFrozen
	}
	return w.Reason()
}

func componentPhase(s *snapshot, p componentPlan, lagging []*target) v1alpha1.ComponentPhase {
	a := s.ledger.Attempt
	notOrderedYet := func(t *target) bool { return !t.FailedOver && t.goal.Hash != t.Ordered.Hash }
	switch {
	case p.phase != "" && a.Running() && !a.PastLastWave():
		return p.phase
	case slices.ContainsFunc(lagging, isMoving):
		return v1alpha1.ComponentProgressing
	case len(lagging) > 0:
		return v1alpha1.ComponentUnavailable
	case a.Running() && slices.ContainsFunc(p.targets, notOrderedYet):
		return v1alpha1.ComponentPending
	}
	return v1alpha1.ComponentReady
}

// isMoving is false for an instance that has all of its orders, and whose pods are failing.
func isMoving(t *target) bool {
	for i := range t.Cells {
		if c := &t.Cells[i]; c.Ordered != t.want[i] || !c.Answered || c.Reason == "" {
			return true
		}
	}
	return !t.Settled
}
