package ui

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/release"
)

// summary is where a Release stands.
type summary struct {
	Namespace, Name string
	State           badge
	Message         string
	Replicas        string
	Members         int32
	// Partial is set if Replicas leaves out a silent member.
	Partial bool
	// Marks say what holds whatever the state is: the spec is held, a source fails, there are notices, or pods are leaving.
	Marks []badge
	// From is set while the fleet is on its way from one revision to another.
	From, To revision
}

// releaseView is the page of one Release.
type releaseView struct {
	summary
	Buttons, Approvals []button
	Alerts             []alert
	Waits              []v1alpha1.Wait
	Notices            []string
	Remarks            []alert
	// History starts with the latest attempt.
	History []attemptRow
	Kept    []keptRevision
	Checks  []checkRow
	Parties []partyRow
	Sources []v1alpha1.ObservedSource

	Timeline timeline
	Grid     grid
	Charts   []chart
	Graph    graph
}

// Wide reports whether the grid and the charts each need the page's full width.
func (v *releaseView) Wide() bool { return v.Grid.Dense || len(v.Charts) > 4 }

type alert struct {
	badge
	Message string
}

type attemptRow struct {
	v1alpha1.Attempt
	State     badge
	Brings    revision
	Age, Took string
}

type keptRevision struct {
	revision
	Stable bool
	Button *button
}

type checkRow struct {
	v1alpha1.CheckResult
	State badge
}

type partyRow struct {
	v1alpha1.PartyStatus
	State badge
}

func newReleaseView(r *v1alpha1.Release, past recording, now time.Time) *releaseView {
	status := r.Status
	stored, err := release.Open(status.Ledger)
	if err != nil {
		stored = release.State{Ledger: &ledger.Ledger{}}
	}
	p := newPalette(status, stored.Ledger.InUse())
	v := &releaseView{
		summary:   summarize(r, p),
		Buttons:   steerButtons(r),
		Approvals: approveButtons(r),
		Notices:   release.NoticeTexts(status),
		Remarks:   remarksOf(status, now),
		Sources:   status.Sources,
		Timeline:  newTimeline(status, stored, now),
		Grid:      newGrid(status, stored.Ledger, p),
		Charts:    newCharts(status, stored.Ledger, past, now),
		Graph:     newGraph(status.Components, stored.Ledger, r.Spec.Rollout.Order),
	}
	v.addAlerts(status)
	if err != nil {
		v.Alerts = append(v.Alerts, alert{badge{toneHeld, "Waves and steps are not shown"}, err.Error()})
	}
	v.addHistory(r, p, now)
	for _, party := range status.Parties {
		v.Parties = append(v.Parties, partyRow{party, phaseBadge(party.Phase)})
	}
	return v
}

// addAlerts adds the alerts and the waits, without repeating a message.
func (v *releaseView) addAlerts(status v1alpha1.ReleaseStatus) {
	if c := trueCondition(status.Conditions, v1alpha1.ConditionStalled); c != nil {
		v.Alerts = append(v.Alerts, alert{badge{toneBad, c.Reason}, c.Message})
	} else if a := status.Attempt; a != nil && a.Message != "" {
		v.Alerts = append(v.Alerts, alert{badge{toneBad, a.Reason}, a.Message})
	}
	if c := trueCondition(status.Conditions, v1alpha1.ConditionDegraded); c != nil {
		v.Alerts = append(v.Alerts, alert{badge{toneHeld, c.Reason}, c.Message})
	}
	if c := trueCondition(status.Conditions, v1alpha1.ConditionSourceFailing); c != nil {
		v.Alerts = append(v.Alerts, alert{badge{toneHeld, "Source failing"}, c.Message})
	}
	if c := trueCondition(status.Conditions, v1alpha1.ConditionHeld); c != nil {
		v.Alerts = append(v.Alerts, alert{badge{toneHeld, "Rolled back"}, c.Message})
		v.Message = strings.TrimSuffix(v.Message, "; "+c.Message)
	}
	alerted := func(message string) bool {
		return slices.ContainsFunc(v.Alerts, func(a alert) bool { return a.Message == message })
	}
	if alerted(v.Message) {
		v.Message = ""
	}
	for _, wait := range status.Waits {
		if wait.Message != v.Message && !alerted(wait.Message) {
			v.Waits = append(v.Waits, wait)
		}
	}
}

func (v *releaseView) addHistory(r *v1alpha1.Release, p palette, now time.Time) {
	for _, a := range attemptsOf(r.Status) {
		row := attemptRow{
			Attempt: a,
			State:   phaseBadge(a.Phase),
			Brings:  p.of(a.Revision),
			Age:     humanize.Span(a.StartedAt.Time, now),
		}
		if a.EndedAt != nil {
			row.Took = humanize.Span(a.StartedAt.Time, a.EndedAt.Time)
		}
		v.History = append(v.History, row)
	}
	if a := r.Status.Attempt; a != nil {
		for _, check := range a.Checks {
			v.Checks = append(v.Checks, checkRow{check, phaseBadge(check.Phase)})
		}
	}
	for _, id := range r.Status.Revisions {
		kept := keptRevision{revision: p.of(id), Stable: id == r.Status.StableRevision}
		if id != targetRevision(r.Status) && r.DeletionTimestamp == nil {
			kept.Button = new(rollbackButton(r, id))
		}
		v.Kept = append(v.Kept, kept)
	}
}

func summarize(r *v1alpha1.Release, p palette) summary {
	status := r.Status
	s := summary{
		Namespace: r.Namespace,
		Name:      r.Name,
		State:     stateOf(r),
		Replicas:  status.ReplicaSummary,
		Members:   status.MemberCount,
		To:        p.of(targetRevision(status)),
	}
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		s.Message = ready.Message
	}
	s.Partial = slices.ContainsFunc(status.Components, isPartial)
	if status.HeldRevision != "" {
		s.Marks = append(s.Marks, badge{toneHeld, "Spec held"})
	}
	if trueCondition(status.Conditions, v1alpha1.ConditionSourceFailing) != nil {
		s.Marks = append(s.Marks, badge{toneHeld, "Source failing"})
	}
	if n := len(status.Notices) + int(status.OmittedNotices); n > 0 {
		s.Marks = append(s.Marks, badge{toneHeld, humanize.Plural(n, "notice")})
	}
	s.Marks = append(s.Marks, marksOf(status)...)
	if from := sourceRevision(status); from != s.To.ID {
		s.From = p.of(from)
	}
	return s
}

// sourceRevision returns the revision that an attempt in progress moves the fleet away from.
func sourceRevision(status v1alpha1.ReleaseStatus) string {
	if a := status.Attempt; a != nil && a.Phase == v1alpha1.AttemptRollingBack {
		return a.Revision
	}
	return status.StableRevision
}

func stateOf(r *v1alpha1.Release) badge {
	conditions, a := r.Status.Conditions, r.Status.Attempt
	ready := trueCondition(conditions, v1alpha1.ConditionReady) != nil
	switch {
	case r.DeletionTimestamp != nil:
		return badge{toneHeld, "Deleting"}
	case len(conditions) == 0 || r.Status.ObservedGeneration < r.Generation:
		return badge{toneBusy, "Waiting for the hub"}
	case trueCondition(conditions, v1alpha1.ConditionStalled) != nil:
		return badge{toneBad, "Stalled"}
	case a != nil && a.Phase == v1alpha1.AttemptRollingBack:
		return badge{toneBad, "Rolling back"}
	case r.Spec.Paused:
		return badge{toneHeld, "Paused"}
	case len(r.Status.PendingApprovals) > 0:
		return badge{toneHeld, "Awaiting approval"}
	case trueCondition(conditions, v1alpha1.ConditionDegraded) != nil:
		return badge{toneHeld, "Degraded"}
	case ready:
		return badge{toneGood, "Ready"}
	}
	return badge{toneBusy, "Reconciling"}
}

// componentBadge tells a component that waits for the next wave from one that has yet to begin this one. Both are
// Pending.
func componentBadge(c v1alpha1.ComponentStatus, l *ledger.Ledger) badge {
	if a := l.Attempt; a != nil && c.Phase == v1alpha1.ComponentPending && a.Progress[c.Workload].Done {
		return badge{toneGood, "Done in this wave"}
	}
	return phaseBadge(c.Phase)
}

// isPartial reports whether a component has a share in a member that is silent.
func isPartial(c v1alpha1.ComponentStatus) bool {
	return slices.ContainsFunc(c.Members, func(m v1alpha1.ComponentMember) bool {
		return m.Ready == nil && m.Share > 0 && m.Reason != v1alpha1.ReasonFailedOver
	})
}

// trueCondition returns a condition if it is true.
func trueCondition(conditions []metav1.Condition, kind string) *metav1.Condition {
	if c := meta.FindStatusCondition(conditions, kind); c != nil && c.Status == metav1.ConditionTrue {
		return c
	}
	return nil
}
