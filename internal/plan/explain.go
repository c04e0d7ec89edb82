package plan

import (
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// explainMembers notes what each member, apart from its workloads, keeps the Release waiting for.
func explainMembers(s *snapshot, n *notes) {
	noted := map[string]int{}
	for m := range s.tracked {
		if m.failedOver {
			n.degrade(m, v1alpha1.ReasonFailedOver, fmt.Sprintf("is failed over (%s)", health(m)))
			stays := func(w *ledger.WorkloadState) bool { return !w.FailedOver && w.Share > 0 }
			if m.state.SharedObjects.FailedOver && !slices.ContainsFunc(m.state.Workloads, stays) {
				continue
			}
		}
		if m.heldOut() && m.active {
			noteHeldOut(m, n)
			continue
		}
		if m.Frozen {
			n.degrade(m, v1alpha1.ReasonMemberFrozen, "is frozen")
		} else if m.Barred != "" && n.degraded == nil {
			n.degraded = new(m.barredWait())
		}
		if p, w := memberWait(s, m); w.Reason != "" && noted[w.Reason] < maxWaits {
			noted[w.Reason]++
			n.wait(p, w)
		}
	}
}

func health(m *member) string {
	if m.Silent {
		return "silent since " + m.Since.UTC().Format(time.RFC3339)
	}
	return "healthy again since " + m.Since.UTC().Format(time.RFC3339)
}

// memberWait returns a zero wait for a member that has nothing left to do.
func memberWait(s *snapshot, m *member) (priority, v1alpha1.Wait) {
	a, state, problem := s.ledger.Attempt, m.state, m.state.Report.Problem
	wait := func(reason, message string) v1alpha1.Wait {
		return v1alpha1.Wait{Reason: reason, Member: m.Name, Message: message}
	}
	switch {
	case m.Silent:
		return urgent, wait(v1alpha1.ReasonMemberSilent,
			fmt.Sprintf("%s is %s: fix its link, wait for a failover, or `slipway drain %[1]s`", m.Name, health(m)))
	case m.Frozen:
		return gated, wait(v1alpha1.ReasonMemberFrozen,
			fmt.Sprintf("%s is frozen: `slipway thaw %[1]s` goes on", m.Name))
	case m.Barred != "":
		return gated, m.barredWait()
	case m.failedOver:
		return transient, wait(v1alpha1.ReasonFailedOver,
			fmt.Sprintf("%s is %s, and gets no orders until failover.returnAfter has passed", m.Name, health(m)))
	case !state.Answered() || state.Action == v1alpha1.ActionReport:
		return routine, wait(v1alpha1.ReasonWaitingForReport,
			m.Name+" has not answered its latest order"+lastProblem(m))
	case a.Cause == v1alpha1.CauseRollback && m.Versions[a.Revision] == "" && !state.Leaving &&
		ledger.RevisionOf(state.Target) != a.Revision:
		return stalled, wait(v1alpha1.ReasonInvalid, fmt.Sprintf("%s stays at revision %s, since %s cannot be rendered for its labels: "+
			"apply that content again, or `slipway drain %[1]s`", m.Name, ledger.RevisionOf(state.Target), a.Revision))
	case problem.Rejected && !a.Reverted() && (!a.Running() || state.Version == a.Goal(state)):
		return stalled, wait(v1alpha1.ReasonRejected, m.Name+" rejects "+problem.Message)
	case problem.Message != "":
		return transient, wait(v1alpha1.ReasonWaitingForObject, "in "+m.Name+", "+problem.Message+remedy(s))
	case state.Action == v1alpha1.ActionRemove:
		return transient, wait(v1alpha1.ReasonRemoving, m.Name+" is cleaning up")
	case !a.Running() && (!state.Report.Done || !state.Report.Applied):
		return secondary, wait(v1alpha1.ReasonWaitingForReport, m.Name+" is still carrying out its latest order")
	}
	return 0, v1alpha1.Wait{}
}

// lastProblem gives the cause that a member has reported without getting as far as its order, if there is one.
func lastProblem(m *member) string {
	if m.Report == nil || m.Report.Problem == nil {
		return ""
	}
	return "; it last reported: " + m.Report.Problem.Message
}

// explainComponent notes the wait of a component that has not reached all of its targets.
func explainComponent(s *snapshot, p componentPlan, lagging []*target, n *notes) {
	t, cell := worst(lagging)
	reason, rank := v1alpha1.ReasonWaitingForPods, transient
	switch {
	case !t.member.active:
		// The member's own wait says why.
		reason, rank = v1alpha1.ReasonWaitingForReport, secondary
	case cell == nil && waitsForBudget(t):
		reason = v1alpha1.ReasonWaitingForBudget
	case cell == nil:
		reason = v1alpha1.ReasonWaitingForReport
	case cell.Reason != "" && p.phase == v1alpha1.ComponentGated:
		// Old pods that fail do not hold up a step that is reached.
		rank = secondary
	case cell.Reason != "":
		rank = urgent
	}
	message := p.Name + ": " + obstacle(p.component, lagging, p.targets)
	if rank == urgent {
		message += remedy(s)
	}
	n.wait(rank, v1alpha1.Wait{Reason: reason, Component: p.Name, Member: t.member.Name, Message: message})
}

func waitsForBudget(t *target) bool {
	for i := range t.Cells {
		if t.Cells[i].Answered && t.needsOrder(i) {
			return true
		}
	}
	return false
}

// remedy ends the message of a wait that may need a person with the command that ends the wait.
func remedy(s *snapshot) string {
	const fix = "; correct that, or `slipway apply` a fix"
	switch a := s.ledger.Attempt; {
	case a.Running() && !a.Back && !a.PastLastWave() && !s.installing():
		return fmt.Sprintf("; `slipway abort %s` rolls back now", s.in.Release)
	case a.Phase == v1alpha1.AttemptComplete && !a.Back && len(s.ledger.Completed) > 1:
		return fmt.Sprintf("%s; `slipway rollback %s` goes back to the revision before", fix, s.in.Release)
	}
	return fix
}

// worst picks the cell that best explains a wait: one with failing pods, of the goal if there is one, or else one
// whose pods are not ready yet. With neither, it returns no cell, and a target that has something left to do.
func worst(targets []*target) (at *target, cell *ledger.Cell) {
	at = targets[0]
	top := 0
	for _, t := range targets {
		if !t.member.active {
			continue
		}
		if top == 0 && (!at.member.active || at.reached()) {
			at = t
		}
		for i := range t.Cells {
			c := &t.Cells[i]
			if rank := severity(c, t.goal.Hash); rank > top {
				at, cell, top = t, c, rank
			}
		}
	}
	return at, cell
}

func severity(c *ledger.Cell, goal string) int {
	switch {
	case c.Ordered == 0:
		// What is on its way out needs no fix.
		return 0
	case c.Reason != "" && c.Hash == goal:
		return 3
	case c.Reason != "":
		return 2
	case c.Available < c.Ordered || (c.Switched && !c.Complete):
		return 1
	}
	return 0
}

// obstacle describes what holds a component up in its lagging instances, or else what holds those up among all.
func obstacle(c *component, lagging, all []*target) string {
	t, cell := worst(lagging)
	name := t.member.Name
	switch {
	case cell != nil:
		return describeCell(t.member, cell)
	case !t.member.active:
		return name + " takes no orders now"
	case !t.member.state.Answered() || t.AnyCell(func(c *ledger.Cell) bool { return !c.Answered }):
		return carryingOut(t.member)
	}

	other, cell := worst(all)
	overBudget := fmt.Sprintf("the next move in %s must stay within the fleet's budget", name)
	switch {
	case cell == nil && t.Settled:
		return overBudget
	case cell == nil:
		return carryingOut(t.member)
	case !c.inPlace:
		return overBudget + ", and " + describeCell(other.member, cell)
	}
	message := name + " is updated once the other members are whole, and " + describeCell(other.member, cell)
	if cell.Reason != "" {
		message += fmt.Sprintf("; `slipway drain %s` does without it", other.member.Name)
	}
	return message
}

// carryingOut says that a member has not finished its order, and what it has reported to stand in the way.
func carryingOut(m *member) string {
	if problem := m.state.Report.Problem.Message; problem != "" {
		return "in " + m.Name + ", " + problem
	}
	return m.Name + " is carrying out its order"
}

// describeCell says how far a cell is: "eu-1 has 3 of 5 ready (ImagePullBackOff: pod web-x: ...)".
func describeCell(m *member, c *ledger.Cell) string {
	switch {
	case c.Reason != "":
		return fmt.Sprintf("%s has %d of %d ready (%s: %s)", m.Name, c.Available, c.Ordered, c.Reason, c.Message)
	case c.Switched:
		return m.Name + " is replacing its pods in place"
	}
	return fmt.Sprintf("%s has %d of %d ready", m.Name, max(c.Available, min(c.Ready(), c.Ordered)), c.Ordered)
}
