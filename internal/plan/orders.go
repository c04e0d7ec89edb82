package plan

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// setActions decides what each member's order tells it to do besides its counts: run, report or remove, prune, and
// run the Jobs of checks. It forgets the members that have removed the Release.
func setActions(s *snapshot, placed placementResult, checkJobs map[*member][]v1alpha1.CheckOrder, n *notes) {
	for m := range s.tracked {
		state := m.state
		if state.Action == v1alpha1.ActionRemove && state.Answered() && state.Report.Done {
			m.state = nil
			// The member may be wanted again, and only the next pass can add it.
			n.wakeAt(s.in.Now.Add(time.Nanosecond))
			continue
		}
		for _, w := range state.Workloads {
			// move has done this already, except for workloads that no revision in use has.
			if w.AnyCell((*ledger.Cell).Gone) {
				w.Cells = slices.DeleteFunc(w.Cells, func(c ledger.Cell) bool { return c.Gone() })
			}
		}
		switch {
		case m.failedOver && state.Action == v1alpha1.ActionRun:
			m.askForReport()
		case m.active && state.Version != "":
			orderRun(s, m, checkJobs[m])
			removeUnwanted(s, m, placed)
		}
	}
}

func orderRun(s *snapshot, m *member, checkJobs []v1alpha1.CheckOrder) {
	a, state := s.ledger.Attempt, m.state
	state.Action = v1alpha1.ActionRun
	state.Checks = checkJobs
	atGoal := state.Version == a.Goal(state)
	if atGoal {
		state.Attempt = a.Number
	}
	// A first install has nothing to prune, so ordering that at once saves it an order.
	mayPrune := a.PastLastWave() || (s.installing() && a.Number == 1)
	state.Prune = (atGoal && mayPrune) || (state.Prune && state.Version == m.previous.Version)
}

// removeUnwanted removes the workloads that placement has emptied and, last of all, those that the goal does not have.
// Removal is always an explicit order (rule 7).
func removeUnwanted(s *snapshot, m *member, placed placementResult) {
	a, state := s.ledger.Attempt, m.state
	version := a.Goal(state)
	goal := s.in.Versions[version]
	// Without the goal's definitions, absence is no order.
	mayDrop := a.PastLastWave() && goal != nil && goal.Workloads != nil
	dropped := func(w *ledger.WorkloadState) bool {
		stays := w.Adopted || state.Hooks.IsDue(w.Workload)
		return mayDrop && !stays && w.Ordered.Version != version && goal.Workloads[w.Workload].Hash == ""
	}
	mayGo := func(w *ledger.WorkloadState) bool { return !w.Placed || dropped(w) }
	state.Leaving = false
	if state.SharedObjects.Placed && !slices.ContainsFunc(state.Workloads, mayGo) {
		return
	}

	// Until its first report, a member may run what a hub before this one has put there.
	heard := state.Report.Order > 0 || state.Order == 0
	// One that is passed over keeps its order, with every workload in it, to be tried again.
	othersUpdated, empty := true, true
	leaving := heard && !state.SharedObjects.Placed && !m.passedOver && !placed.unplaced
	for _, w := range state.Workloads {
		if dropped(w) {
			continue
		}
		hasOldPods := w.AnyCell(func(c *ledger.Cell) bool { return c.Hash != w.Ordered.Hash })
		othersUpdated = othersUpdated && (w.Remove || !hasOldPods)
		leaving = leaving && !w.Placed
		empty = empty && len(w.Cells) == 0 && (w.Known || w.Since == 0)
	}
	if leaving && empty {
		orderRemoval(m)
		return
	}
	state.Leaving = leaving

	kept := state.Workloads[:0]
	for _, w := range state.Workloads {
		emptied := placed.wanted[w.Workload] && !w.Placed && len(w.Cells) == 0 && !m.passedOver
		switch unwanted := emptied || (othersUpdated && dropped(w)); {
		case unwanted && w.Known:
			w.Remove = true
			w.Allocation = ledger.Allocation{}
			w.Cells = nil
		case unwanted && w.Since == 0:
			// The member has never heard of it.
			continue
		}
		kept = append(kept, w)
	}
	state.Workloads = kept
}

// orderRemoval takes the Release out of a member.
func orderRemoval(m *member) {
	m.state.Action = v1alpha1.ActionRemove
	for _, w := range m.state.Workloads {
		// Should a later attempt want one of these workloads again, it must not count on its pods.
		w.Allocation = ledger.Allocation{}
		for i := range w.Cells {
			m.orderCount(&w.Cells[i], 0)
		}
	}
}

// numberOrders gives a new number to each order that has changed, and reports whether one has. It also brings the
// ledger's list of members up to date.
func numberOrders(s *snapshot, blocked bool) (ordered bool) {
	l := s.ledger
	adoptChanged := l.Adopt != s.in.Adopt && !blocked
	if adoptChanged {
		l.Adopt = s.in.Adopt
	}
	l.Members = make([]*ledger.MemberState, 0, len(l.Members))
	for m := range s.tracked {
		state, previous := m.state, m.previous
		if previous == nil {
			if state.Version == "" && state.Action != v1alpha1.ActionReport {
				// A first install that has not begun has nothing to say to the member yet.
				m.state = nil
				continue
			}
			previous = &ledger.MemberState{}
		}
		changed := m.needsOrder || state.Action != previous.Action
		if state.Action == v1alpha1.ActionRun {
			changed = markChanges(state, previous) || changed || adoptChanged
			if adoptChanged {
				state.VersionSince = state.Order + 1
			}
		}
		if changed {
			state.Order++
			ordered = true
		}
		l.Members = append(l.Members, state)
	}
	return ordered
}

// markChanges records the next order's number in the parts of an order to run that differ from the previous order. It
// reports whether any does.
func markChanges(state, previous *ledger.MemberState) bool {
	next := state.Order + 1
	resumed := previous.Action != v1alpha1.ActionRun
	changed := state.Prune != previous.Prune || !slices.Equal(state.Checks, previous.Checks) ||
		state.Back != previous.Back || state.Leaving != previous.Leaving || !slices.Equal(state.Omit, previous.Omit)
	if resumed || state.Version != previous.Version || state.Attempt != previous.Attempt {
		state.VersionSince = next
		changed = true
	}
	for i, w := range state.Workloads {
		if !w.InOrder() {
			continue
		}
		rescaled := w.AnyCell(func(c *ledger.Cell) bool { return c.Since == next })
		if resumed || rescaled || w.Since == 0 || orderDiffers(w, previous.WorkloadAt(i, w.Workload)) {
			w.Since = next
			w.Settled = false
			changed = true
		}
	}
	return changed
}

// orderDiffers compares what is ordered of a workload, apart from the counts.
func orderDiffers(w, was *ledger.WorkloadState) bool {
	if was == nil || w.Ordered != was.Ordered || w.InPlace != was.InPlace {
		return true
	}
	if w.MaxOrder != was.MaxOrder || w.AtRest != was.AtRest || w.PartOrder != was.PartOrder || w.Remove != was.Remove {
		return true
	}
	if w.Hold != was.Hold || !ptr.Equal(w.Seen, was.Seen) || w.Surge != was.Surge || w.Guard != was.Guard {
		return true
	}
	if w.Traffic != was.Traffic && !reflect.DeepEqual(w.Traffic, was.Traffic) {
		return true
	}
	return w.AnyCell(func(c *ledger.Cell) bool {
		before := was.Cell(c.Hash, c.Canary)
		return before == nil || before.WorkloadVersion != c.WorkloadVersion
	})
}
