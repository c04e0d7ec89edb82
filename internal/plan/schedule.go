package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// Schedule is a CronJob that is a component. It stays among the shared objects, and the members that are not to have it
// are ordered to omit it.
type Schedule struct {
	Workload, Name string
	// Object names it as a member's problem does.
	Object     string
	Candidates []Candidate
	// MaxMembers is 1 under Split, and 0 for no limit.
	MaxMembers int32
}

// placeSchedules decides which members have each CronJob. One that moves is gone from its member before it comes to
// the next, unless that member is failed over.
func placeSchedules(s *snapshot, n *notes) {
	omit := map[*member][]string{}
	for i := range s.in.Schedules {
		job := &s.in.Schedules[i]
		chosen := job.choose(s)
		leaving := slices.IndexFunc(s.members, func(m *member) bool { return !slices.Contains(chosen, m) && job.mayRunIn(m) })
		for m := range s.tracked {
			waits := leaving >= 0 && job.MaxMembers > 0 && !job.isOrderedIn(m)
			if !slices.Contains(chosen, m) || waits {
				omit[m] = append(omit[m], job.Workload)
			}
		}
		job.explain(s, chosen, leaving, n)
	}
	for m := range s.tracked {
		switch {
		case m.previous == nil || m.previous.Version == "":
			m.state.Omit = omit[m]
		case m.active && !slices.Equal(omit[m], m.state.Omit):
			m.state.Omit, m.state.OmitSince = omit[m], m.state.Order+1
		}
	}
}

// isOrderedIn reports whether a member's latest order has the CronJob.
func (job *Schedule) isOrderedIn(m *member) bool {
	return m.previous != nil && m.previous.Version != "" && !slices.Contains(m.previous.Omit, job.Workload)
}

// mayRunIn reports whether a member that the Release counts on may still have the CronJob.
func (job *Schedule) mayRunIn(m *member) bool {
	if m.state == nil || m.state.SharedObjects.FailedOver {
		return false
	}
	report := m.state.Report
	return job.isOrderedIn(m) || report.Order < m.state.OmitSince || strings.Contains(report.Problem.Message, job.Object)
}

// choose returns the members that are to have the CronJob: first those that do, then by weight.
func (job *Schedule) choose(s *snapshot) []*member {
	rank := func(c Candidate) int {
		switch m := s.members[c.Member]; {
		case m.state == nil || !m.state.SharedObjects.Placed || m.heldOut():
			return -1
		case job.isOrderedIn(m) && m.Draining:
			return 1
		case job.isOrderedIn(m):
			return 3
		case m.active && !m.Draining && (!m.Cordoned || job.MaxMembers == 0):
			return 2
		}
		return -1
	}
	candidates := slices.DeleteFunc(slices.Clone(job.Candidates), func(c Candidate) bool { return rank(c) < 0 })
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.Weight, a.Weight))
	})
	var chosen []*member
	for _, c := range candidates {
		if job.MaxMembers == 0 || len(chosen) < int(job.MaxMembers) {
			chosen = append(chosen, s.members[c.Member])
		}
	}
	if len(job.Candidates) == 0 {
		// Rule 7: a selector that matches nothing removes nothing.
		return slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return m.state == nil || !job.isOrderedIn(m) })
	}
	return chosen
}

// explain notes what a CronJob waits for. leaving is the index of a member that it has yet to leave, or -1.
func (job *Schedule) explain(s *snapshot, chosen []*member, leaving int, n *notes) {
	w := v1alpha1.Wait{Component: job.Name}
	switch {
	case len(job.Candidates) == 0:
		w.Reason = v1alpha1.ReasonNoMembers
		w.Message = fmt.Sprintf("placement.selector of %s matches no member that its Domain may use, so nothing is moved", job.Name)
		n.wait(stalled, w)
	case len(chosen) == 0 && slices.ContainsFunc(s.members, func(m *member) bool { return m.active }):
		w.Reason = v1alpha1.ReasonNowhereToGo
		w.Message = job.Name + " is scheduled nowhere: no member that it may go to has the Release; join or uncordon one"
		n.wait(urgent, w)
	case leaving >= 0:
		w.Reason, w.Member = v1alpha1.ReasonWaitingForReport, s.members[leaving].Name
		w.Message = fmt.Sprintf("%s has yet to leave %s", job.Name, w.Member)
		n.wait(routine, w)
	}
}

// describeSchedule counts a CronJob as one replica in each member that has it.
func describeSchedule(s *snapshot, job *Schedule) v1alpha1.ComponentStatus {
	status := v1alpha1.ComponentStatus{Name: job.Name, Workload: job.Workload, Phase: v1alpha1.ComponentReady}
	for m := range s.tracked {
		state := m.state
		if state.Version == "" || !state.SharedObjects.Placed || slices.Contains(state.Omit, job.Workload) {
			continue
		}
		row := v1alpha1.ComponentMember{Name: m.Name, Share: 1, Ready: new(int32)}
		switch {
		case m.Silent:
			row.Ready, row.Reason = nil, v1alpha1.ReasonMemberSilent
		case state.Report.Order >= state.OmitSince && state.Report.Applied:
			*row.Ready = 1
			status.Ready++
			if state.Version == s.ledger.Attempt.Goal(state) && state.Report.Order >= state.VersionSince {
				row.Updated = 1
				status.Updated++
			}
		}
		status.Wanted++
		if len(status.Members) < minRows {
			status.Members = append(status.Members, row)
		} else {
			status.OmittedMembers++
		}
	}
	status.Ceiling = status.Wanted
	if status.Updated < max(1, status.Wanted) {
		status.Phase = v1alpha1.ComponentProgressing
	}
	return status
}
