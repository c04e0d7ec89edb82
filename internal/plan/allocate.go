package plan

import (
	"cmp"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/place"
)

// allocator places one subject.
type allocator struct {
	*snapshot
	subject *subject
	notes   *notes
	// current holds each member's allocation or nil, and lost whether the subject must do without that member.
	// Both are parallel to members.
	current []*ledger.Allocation
	lost    []bool
}

// allocate places one subject, and reports whether it could. If not, no share changes (rule 7).
func allocate(s *snapshot, sub *subject, n *notes) bool {
	a := allocator{
		snapshot: s,
		subject:  sub,
		notes:    n,
		current:  make([]*ledger.Allocation, len(s.members)),
		lost:     make([]bool, len(s.members)),
	}
	a.reviewMembers()
	eligible := make([]Candidate, 0, len(sub.Candidates))
	for _, c := range sub.Candidates {
		if !a.lost[c.Member] && a.checkEligible(s.members[c.Member], a.current[c.Member]) {
			eligible = append(eligible, c)
		}
	}

	if rest := a.withoutRefusing(eligible); len(rest) < len(eligible) && a.place(rest) {
		return true
	}
	if !a.place(eligible) {
		a.noteUnplaceable()
		return false
	}
	return true
}

// withoutRefusing returns the candidates of a workload less the members that refuse to join.
func (a *allocator) withoutRefusing(candidates []Candidate) []Candidate {
	refuses := func(c Candidate) bool { return a.members[c.Member].refusesToJoin() }
	if !a.subject.isWorkload() || !slices.ContainsFunc(candidates, refuses) {
		return candidates
	}
	for _, c := range candidates {
		if refuses(c) {
			a.members[c.Member].passedOver = true
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), refuses)
}

// place divides the subject among some candidates, and reports whether they can have it all.
func (a *allocator) place(eligible []Candidate) bool {
	s, sub := a.snapshot, a.subject
	count := sub.Count
	if sub.runsOnce() && len(eligible) > 0 {
		eligible, count = hostsOfJob(s, sub, eligible)
	}
	// Capacity limits are a preference: if the count does not fit within them, it is placed without.
	shares, maxes, ok := a.divide(count, eligible, true)
	if !ok {
		shares, maxes, ok = a.divide(count, eligible, false)
	}
	if !ok {
		return false
	}
	parts := a.divideParts(eligible, shares)
	a.release()
	a.assign(eligible, shares, maxes, parts)
	if sub.runsOnce() {
		forgetPastRuns(s, sub)
	}
	return true
}

// reviewMembers finds the members that are failed over, and updates the capacity limits.
func (a *allocator) reviewMembers() {
	for i, m := range a.members {
		current := a.subject.allocationIn(m)
		if current == nil {
			continue
		}
		lost, changesAt := failover(a.in, a.subject, m, current.FailedOver)
		a.notes.wakeAt(changesAt)
		a.current[i], a.lost[i] = current, lost
		// A member that is back counts again whether or not anything can be placed.
		current.FailedOver = current.FailedOver && lost
		stuck := unschedulableCell(a.snapshot, a.subject, m)
		updateCapacityLimit(a.subject, current, stuck, a.in.Now, a.notes)
	}
}

// checkEligible reports whether a candidate can have a share, and notes what the user should know about that.
func (a *allocator) checkEligible(m *member, current *ledger.Allocation) bool {
	sub := a.subject
	failedOver := m.state != nil && m.state.SharedObjects.FailedOver
	// A failover takes nothing for good from a member that is cordoned, nor a single writer from its data.
	returning := current != nil && current.Reserved != nil && (m.Cordoned || sub.Pinned) && !m.Silent && !failedOver
	if returning || (current != nil && current.Placed) {
		if m.Draining && sub.Pinned {
			a.notes.wait(urgent, v1alpha1.Wait{
				Reason:    v1alpha1.ReasonSingleWriter,
				Component: sub.name,
				Member:    m.Name,
				Message: fmt.Sprintf("%s is a single writer and stays in %s: move its data, "+
					"then change its placement or set its failover.policy to Auto", sub.name, m.Name),
			})
		}
		return !m.Draining || sub.Pinned || (sub.runsOnce() && isRunning(sub.workloadIn(m)))
	}

	if m.isAwaiting() {
		if !sub.isWorkload() && !m.Silent && !m.Draining && !m.Cordoned {
			a.notes.wait(transient, *m.Awaits)
		}
		return false
	}
	if m.Silent && !m.Draining && !m.Cordoned {
		a.notes.degrade(m, v1alpha1.ReasonMemberSilent, "is silent")
	}
	leaving := m.state != nil && m.state.Action == v1alpha1.ActionRemove
	// A cordon keeps new Releases out. A new, copied component of a Release that is there already may join it.
	joins := sub.isWorkload() && !sub.Split && m.state != nil && m.state.SharedObjects.Placed
	return !m.Silent && !m.Draining && !m.suspended() && !leaving && !failedOver && (!m.Cordoned || joins)
}

// divide returns the candidates' shares of a count and, under an HPA, of its upper bound.
func (a *allocator) divide(count int32, candidates []Candidate, limited bool) (shares, maxes []place.Share, ok bool) {
	sub := a.subject
	members := make([]place.Member, len(candidates))
	for k, c := range candidates {
		members[k] = a.describe(c, c.Count, (*ledger.Allocation).Held)
		members[k].Max = min(members[k].Max, a.room(c, limited))
	}
	shares, ok = place.Shares(a.policy(count), members)
	if !ok || sub.Max == 0 {
		return shares, nil, ok
	}

	for k, c := range candidates {
		members[k] = a.describe(c, c.Max, func(current *ledger.Allocation) int32 { return current.Max })
		members[k].Max = min(members[k].Max, a.room(c, limited))
	}
	maxes, ok = place.Shares(a.policy(sub.Max), members)
	for k, upper := range maxes {
		// An HPA needs a lower bound of at least 1.
		shares[k].Replicas = min(max(shares[k].Replicas, 1), upper.Replicas)
	}
	return shares, maxes, ok
}

// room is the most that a candidate can schedule. An autoscaler's bounds are limited only where nothing fits: it finds
// out the rest by itself.
func (a *allocator) room(c Candidate, limited bool) int32 {
	limit, active := capacityLimit(a.current[c.Member])
	if !active || !limited || !a.subject.Split || (a.subject.Max > 0 && limit > 0) {
		return place.Unbounded
	}
	return limit
}

// divideParts returns the fraction of each candidate that has a share, or nil unless running counts may have to move.
// While the owner of the count changes, a member's pods stay although the new count would leave it none.
func (a *allocator) divideParts(candidates []Candidate, shares []place.Share) []place.Share {
	if !a.subject.carries() {
		return nil
	}
	members := make([]place.Member, len(candidates))
	for k, c := range candidates {
		if shares[k].Replicas > 0 || (shares[k].Placed && a.subject.changing) {
			members[k] = a.describe(c, whole, func(current *ledger.Allocation) int32 { return cmp.Or(current.Part, whole) })
		}
	}
	parts, _ := place.Shares(place.Policy{Split: a.subject.Split, Count: whole, MinPerMember: 1}, members)
	return parts
}

func (a *allocator) policy(count int32) place.Policy {
	sub := a.subject
	if !sub.Split {
		// Each copy has its candidate's own count, which describe makes its maximum.
		count = place.Unbounded
	}
	return place.Policy{Split: sub.Split, Count: count, MinPerMember: sub.MinPerMember, MaxMembers: sub.MaxMembers}
}

// describe returns a candidate in the terms of package place. copyCount is what it gets unless the subject is split,
// and held what it has now.
func (a *allocator) describe(c Candidate, copyCount int32, held func(*ledger.Allocation) int32) place.Member {
	m, current := a.members[c.Member], a.current[c.Member]
	out := place.Member{
		Weight:    c.Weight,
		Group:     c.Group,
		Max:       place.Unbounded,
		Preferred: m.state != nil && m.state.SharedObjects.Placed,
	}
	if !a.subject.Split {
		out.Max = copyCount
	}
	if current == nil {
		return out
	}
	out.Used = current.Placed || hasData(a.snapshot, a.subject, m)
	if (m.Cordoned || m.suspended()) && (current.Placed || current.Reserved != nil) {
		out.Max = min(out.Max, held(current))
	}
	return out
}

// release takes back every share, and reserves those of members that are failed over for their return.
func (a *allocator) release() {
	for i, current := range a.current {
		if current == nil {
			continue
		}
		away := a.lost[i] || (a.subject.isWorkload() && a.members[i].state.SharedObjects.FailedOver)
		switch {
		case !away:
			current.Reserved = nil
		case current.Placed:
			current.Reserved = new(current.Share)
		}
		current.Placed = false
		current.Share = 0
		current.FailedOver = a.lost[i]
	}
}

func (a *allocator) assign(candidates []Candidate, shares, maxes, parts []place.Share) {
	for k, c := range candidates {
		if !shares[k].Placed {
			continue
		}
		allocation := admit(a.snapshot, a.subject, a.members[c.Member])
		allocation.Placed = true
		allocation.Share = shares[k].Replicas
		switch {
		case a.subject.Max > 0:
			allocation.Max = maxes[k].Replicas
		case a.ledger.Attempt.PastLastWave():
			allocation.Max = 0
		case allocation.Max > 0:
			// The member may still run the autoscaler that the attempt removes.
			a.subject.keepsMax = true
		}
		if parts != nil {
			allocation.Part = parts[k].Replicas
		}
	}
}

func (a *allocator) noteUnplaceable() {
	sub := a.subject
	awaiting := func(c Candidate) bool {
		m := a.members[c.Member]
		return m.isAwaiting() && !m.Silent && !m.Draining && !m.Cordoned
	}
	if sub.outgoing || slices.ContainsFunc(sub.Candidates, awaiting) {
		return
	}
	var w v1alpha1.Wait
	if sub.isWorkload() {
		w.Component = sub.name
	}
	if len(sub.Candidates) == 0 {
		w.Reason = v1alpha1.ReasonNoMembers
		w.Message = fmt.Sprintf("placement.selector of %s matches no member that its Domain may use, "+
			"so nothing is moved", sub.name)
		a.notes.wait(stalled, w)
		return
	}
	w.Reason = v1alpha1.ReasonNowhereToGo
	w.Message = fmt.Sprintf("%s has nowhere to go: its members are silent, cordoned, drained or of weight 0, "+
		"so nothing is moved; join or uncordon a member", sub.name)
	a.notes.wait(urgent, w)
}
