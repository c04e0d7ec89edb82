package plan

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// placementResult is what placement tells the later phases, besides the allocations that it writes.
type placementResult struct {
	// blocked is set when nothing may move in this pass.
	blocked bool
	// unplaced is set when something has no member to go to.
	unplaced bool
	// changesOwner is set while the attempt gives a count to an autoscaler, or takes it from one.
	changesOwner bool
	// wanted holds the workloads that are part of what the fleet is heading for, or must run until it is there.
	wanted map[string]bool
}

// subject is one thing to place: a component or, with no workload, the Release's shared objects.
type subject struct {
	Placement
	workload, name string
	// index is the component's place in Input.Components.
	index int
	job   bool
	// outgoing is set for a workload that the attempt drops, and that only has to run until the attempt is through.
	outgoing bool
	// allocated is set once this pass has placed it as the spec says.
	allocated bool
	// keepsMax is set if a member keeps the maximum of an autoscaler that the attempt removes.
	keepsMax bool
	scaling
}

func (sub *subject) isWorkload() bool { return sub.workload != "" }

// workloadIn returns the state of the subject's workload in a member, or nil.
func (sub *subject) workloadIn(m *member) *ledger.WorkloadState {
	return m.state.WorkloadAt(sub.index, sub.workload)
}

// allocationIn returns what a member has of the subject, or nil.
func (sub *subject) allocationIn(m *member) *ledger.Allocation {
	if m.state == nil {
		return nil
	}
	if !sub.isWorkload() {
		return &m.state.SharedObjects
	}
	if w := sub.workloadIn(m); w != nil {
		return &w.Allocation
	}
	return nil
}

// placeShares gives every member its shares, unless the pass is blocked, and decides which members take orders.
func placeShares(s *snapshot, blocked bool, n *notes) placementResult {
	wanted, lasting := wantedWorkloads(s)
	result := placementResult{wanted: wanted}
	// The shared objects come first: a workload follows them out of a member that is failed over.
	subjects := []*subject{{Placement: s.in.SharedObjects, name: "the Release"}}
	for i := range s.in.Components {
		if c := &s.in.Components[i]; result.wanted[c.Workload] {
			subjects = append(subjects, &subject{
				Placement: c.Placement, workload: c.Workload, name: c.Name, index: i, job: c.Job,
				outgoing: !lasting[c.Workload], scaling: surveyScaling(s, i),
			})
		}
	}

	result.blocked = blocked || lookForData(s, subjects)
	if !result.blocked {
		held := guardWithdrawals(s, subjects, n)
		for i, sub := range subjects {
			// The spec no longer has a placement to fix for an outgoing workload, so that stays where it is.
			sub.allocated = !held[i] && allocate(s, sub, n)
			if !held[i] && !sub.allocated && !sub.outgoing {
				result.unplaced = true
			}
		}
	}
	for m := range s.tracked {
		m.failedOver = followFailover(m.state, result.wanted)
		for _, w := range m.state.Workloads {
			if w.Carry != nil && !result.wanted[w.Workload] {
				// It stays where its move has got to.
				w.Carry, w.Share = nil, w.Sum((*ledger.Cell).Steady)
			}
		}
		leaving := m.state.Action == v1alpha1.ActionRemove
		m.active = m.trusted && !m.suspended() && !m.failedOver && !leaving && !result.blocked
	}
	for _, sub := range subjects {
		result.changesOwner = result.changesOwner || sub.keepsMax
		if !sub.carries() {
			continue
		}
		result.changesOwner = result.changesOwner || sub.changing
		c := joinComponent(s, sub.index)
		carry(s, sub, c, n)
		if sub.Split && sub.Max > 0 && !result.blocked {
			lendMax(c)
		}
	}
	return result
}

// wantedWorkloads returns the workloads that must run now, and those of them that the fleet is heading for.
func wantedWorkloads(s *snapshot) (wanted, lasting map[string]bool) {
	a, stable := s.ledger.Attempt, s.ledger.Stable()
	wanted = make(map[string]bool, len(s.in.Components))
	lasting = make(map[string]bool, len(s.in.Components))
	for id, v := range s.in.Versions {
		revision := ledger.RevisionOf(id)
		coming := revision == a.Revision && !a.Reverted()
		staying := revision == stable && (a.Reverted() || !a.PastLastWave())
		if !coming && !staying {
			continue
		}
		for i := range s.in.Components {
			workload := s.in.Components[i].Workload
			if _, ok := v.Workloads[workload]; ok {
				wanted[workload] = true
				lasting[workload] = lasting[workload] || coming || a.Reverted()
			}
		}
	}
	return wanted, lasting
}

// followFailover lets the workloads that are no longer placed follow their member back from a failover. It reports
// whether any part of the Release still does without the member.
func followFailover(state *ledger.MemberState, wanted map[string]bool) bool {
	failedOver := state.SharedObjects.FailedOver
	for _, w := range state.Workloads {
		w.FailedOver = w.FailedOver && (wanted[w.Workload] || state.SharedObjects.FailedOver)
		failedOver = failedOver || w.FailedOver
	}
	return failedOver
}

// admit returns a member's allocation of a subject, and adds the member or the workload to the ledger if it is new.
func admit(s *snapshot, sub *subject, m *member) *ledger.Allocation {
	if m.state == nil {
		// Numbering from the clock keeps the orders above any from an earlier time that the Release was in this member.
		first := s.in.Now.UnixMilli()
		m.state = &ledger.MemberState{
			Member: m.Name,
			Wave:   -1,
			Target: m.Versions[s.ledger.Attempt.Revision],
			Stable: m.Versions[s.ledger.Stable()],
			Order:  first,
			Since:  first + 1,
			Action: v1alpha1.ActionRun,
		}
		if !s.installing() || s.ledger.Attempt.Current.Started {
			m.state.Joining = &ledger.Joining{}
		}
		m.trusted = true
	}
	if !sub.isWorkload() {
		return &m.state.SharedObjects
	}
	w := m.ensureWorkload(sub.index, sub.workload)
	if w.Remove {
		// The removal may or may not have happened: start again from what the member reports.
		*w = ledger.WorkloadState{Workload: sub.workload}
	}
	if !w.HasVersion() {
		w.Baseline = s.definition(m.state.Stable, sub.workload)
		w.Behind = w.Baseline.Hash != ""
	}
	return &w.Allocation
}
