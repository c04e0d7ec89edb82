package plan

import (
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// snapshot joins the input with the ledger that a pass is making. That ledger starts as a copy of the previous one.
type snapshot struct {
	in     *Input
	ledger *ledger.Ledger
	// members is parallel to in.Members. Until numberOrders, only this list has the members that the pass has added.
	members []*member
	// hooks is set by phase 3.
	hooks hookQueue
}

func newSnapshot(previous *ledger.Ledger, in *Input) *snapshot {
	l := previous.Clone()
	if l.Epoch == 0 {
		l.Epoch = in.Epoch
	}
	members := make([]*member, len(in.Members))
	// Both lists are sorted by name.
	next := 0
	for i := range in.Members {
		m := &member{Member: &in.Members[i]}
		for next < len(l.Members) && l.Members[next].Member < m.Name {
			next++
		}
		if next < len(l.Members) && l.Members[next].Member == m.Name {
			m.state = l.Members[next]
			m.previous = previous.Members[next]
		}
		members[i] = m
	}
	return &snapshot{in: in, ledger: l, members: members}
}

// tracked iterates over the members that have a state in the ledger.
func (s *snapshot) tracked(yield func(*member) bool) {
	for _, m := range s.members {
		if m.state != nil && !yield(m) {
			return
		}
	}
}

// definition returns a workload as a version defines it, or zero if the version does not have it.
func (s *snapshot) definition(version, workload string) ledger.WorkloadVersion {
	if v := s.in.Versions[version]; v != nil {
		return v.Workloads[workload]
	}
	return ledger.WorkloadVersion{}
}

// installing reports whether no revision has completed yet.
func (s *snapshot) installing() bool { return s.ledger.Stable() == "" }

// paused reports whether the Release's own pause holds the attempt. It does not hold a rollback.
func (s *snapshot) paused() bool { return s.in.Paused && !s.ledger.Attempt.Back }

// member is one cluster during a pass.
type member struct {
	*Member
	// state is nil where the Release is not placed. previous is the state in the previous ledger, and is only read.
	state, previous *ledger.MemberState

	// trusted members have reports that count toward the floor. Phase 1 sets it, and phase 3 for a member that it adds.
	trusted bool
	// active members take orders. failedOver is set if any part of the Release does without the member.
	// Phase 3 sets both.
	active, failedOver bool
	// passedOver is set by phase 3 if the member would have a share, did it not refuse to join.
	passedOver bool
	// needsOrder makes phase 7 give a new order, for a change that comparing state with previous would not show.
	needsOrder bool
}

// isAwaiting reports whether the Release has yet to enter the member, and may not now.
func (m *member) isAwaiting() bool {
	if m.Awaits == nil || m.state == nil {
		return m.Awaits != nil
	}
	return m.state.Version == "" && !m.state.SharedObjects.Placed && len(m.state.Workloads) == 0
}

// outnumberReported gives the member a new order, numbered above any that it has seen.
func (m *member) outnumberReported() {
	if m.Report != nil {
		m.state.Order = max(m.state.Order, m.Report.Order)
	}
	m.needsOrder = true
}

// askForReport withdraws the member's order, and asks what it runs.
func (m *member) askForReport() {
	m.state.Action = v1alpha1.ActionReport
	m.state.Since = m.state.Order + 1
	m.needsOrder = true
}

// reportsOnRun reports whether the member's last report is on an order to run. One that is only asked repairs nothing,
// so its pods may not be what their workload's hash says, as after `kubectl rollout undo`.
func (m *member) reportsOnRun() bool {
	return m.state.Action == v1alpha1.ActionRun && m.state.Report.Order >= m.state.VersionSince
}

// orderCount changes the count of one of the member's cells.
func (m *member) orderCount(c *ledger.Cell, n int32) {
	c.Ordered = n
	c.Low = min(c.Low, n)
	c.High = max(c.High, n)
	c.Answered = false
	c.Since = m.state.Order + 1
	m.needsOrder = true
}

// ensureWorkload returns the state of a workload, which it adds if need be. guess is its likely index.
func (m *member) ensureWorkload(guess int, name string) *ledger.WorkloadState {
	if w := m.state.WorkloadAt(guess, name); w != nil {
		return w
	}
	i, _ := slices.BinarySearchFunc(m.state.Workloads, name, func(w *ledger.WorkloadState, name string) int {
		return strings.Compare(w.Workload, name)
	})
	w := &ledger.WorkloadState{Workload: name}
	m.state.Workloads = slices.Insert(m.state.Workloads, i, w)
	return w
}
