package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
)

// releaseView shows one Release: where it stands, its components by members, and what it waits for.
type releaseView struct{ *v1alpha1.Release }

// Release returns the view of one Release.
func Release(release *v1alpha1.Release) View { return releaseView{release} }

func (v releaseView) draw(c canvas) []string {
	head := v.head(c)
	var notes []string
	for _, note := range v.notes(c) {
		notes = append(notes, c.wrap(note.text)...)
	}
	// The table and the notes share what the head and two blank lines leave. Each gets half, plus whatever the other
	// does not use.
	room := c.height - len(head) - 2
	notes = fit(c, notes, max(room/2, room-len(v.Status.Components)-1), "line")
	lines := head
	for _, part := range [][]string{componentTable(c, v.Status.Components, room-len(notes)), notes} {
		if len(part) > 0 {
			lines = append(lines, "")
			lines = append(lines, part...)
		}
	}
	return lines
}

func (v releaseView) head(c canvas) []string {
	totals := ""
	if v.Status.ReplicaSummary != "" {
		totals = humanize.Clean(fmt.Sprintf("%s ready in %s",
			v.Status.ReplicaSummary, humanize.Plural(int(v.Status.MemberCount), "member")))
	}
	lines := c.wrap(humanize.Join("  ", c.paint(toneStrong, v.Namespace+"/"+v.Name), c.paint(state(v.Release)), totals))
	if attempt := v.Status.Attempt; attempt != nil {
		timing := "for " + humanize.Span(attempt.StartedAt.Time, c.now)
		if attempt.EndedAt != nil {
			timing = humanize.Span(attempt.EndedAt.Time, c.now) + " ago"
		}
		lines = append(lines, c.wrap(v.attemptLine(c)+" "+c.paint(toneFaint, timing))...)
	}
	for _, s := range v.Status.Sources {
		if s.Revision != "" {
			lines = append(lines, c.wrap(humanize.Clean("from "+source.Describe(s)))...)
		}
	}
	for _, image := range v.Spec.Images {
		lines = append(lines, c.wrap(humanize.Clean("with the image "+render.Replacement(image)))...)
	}
	return lines
}

func (v releaseView) attemptLine(c canvas) string {
	attempt, stable := v.Status.Attempt, v.Status.StableRevision
	revision := attempt.Revision
	if stable != "" && stable != revision {
		revision = stable + " → " + revision
	}
	line := fmt.Sprintf("attempt %d (%s), revision %s", attempt.Number, attempt.Cause, revision)
	if attempt.Wave != "" {
		line += ", wave " + attempt.Wave
	}
	return humanize.Clean(line) + ": " + c.paint(attemptTone(attempt.Phase), string(attempt.Phase))
}

// notes lists the conditions, the failure, the waits and the members' problems, without repeating a message.
func (v releaseView) notes(c canvas) []fact {
	var notes []fact
	add := func(t tone, label, message string) {
		message = humanize.Clean(message)
		hasMessage := func(note fact) bool { return strings.Contains(note.text, message) }
		if message == "" || slices.ContainsFunc(notes, hasMessage) {
			return
		}
		notes = append(notes, fact{text: c.paint(t, label+":") + " " + message, routine: v.isRoutine(label)})
	}
	conditions := v.Status.Conditions
	for _, kind := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionDegraded, v1alpha1.ConditionSourceFailing} {
		if condition := meta.FindStatusCondition(conditions, kind); isTrue(condition) {
			add(toneBad, fmt.Sprintf("%s (%s)", kind, condition.Reason), condition.Message)
		}
	}
	add(toneHeld, v1alpha1.ConditionHeld, Hold(v.Release))
	if attempt := v.Status.Attempt; attempt != nil {
		add(toneBad, cmp.Or(attempt.Reason, "Failed"), attempt.Message)
	}
	for _, wait := range v.Status.Waits {
		add(toneHeld, wait.Reason, wait.Message)
	}
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); ready != nil && !isTrue(ready) {
		add(toneHeld, ready.Reason, ready.Message)
	}
	if gates := v.Status.PendingApprovals; len(gates) > 0 {
		add(toneHeld, "To approve", strings.Join(gates, ", "))
	}
	for _, notice := range Notices(v.Release) {
		add(toneHeld, v1alpha1.ReasonNotice, notice)
	}
	notes = append(notes, remarks(c, v.Status)...)
	problems := memberProblems(v.Status.Components)
	for _, reason := range slices.Sorted(maps.Keys(problems)) {
		notes = append(notes, fact{
			text: c.paint(toneBad, problemMark+" "+reason+":") + " " + humanize.Clean(plan.List(problems[reason])),
		})
	}
	return append(notes, v.parties(c)...)
}

// isRoutine reports whether waits of a reason are part of every healthy rollout.
func (v releaseView) isRoutine(reason string) bool {
	switch reason {
	case v1alpha1.ReasonWaitingForReport, v1alpha1.ReasonWaitingForBudget, v1alpha1.ReasonRemoving, v1alpha1.ReasonFetching:
		return true
	case v1alpha1.ReasonWaitingForPods:
		return len(memberProblems(v.Status.Components)) == 0
	}
	return false
}

// memberProblems explains the marks in the table: for each reason, the members that have it.
func memberProblems(components []v1alpha1.ComponentStatus) map[string][]string {
	problems := map[string][]string{}
	for _, component := range components {
		for _, member := range component.Members {
			if member.Reason != "" && !slices.Contains(problems[member.Reason], member.Name) {
				problems[member.Reason] = append(problems[member.Reason], member.Name)
			}
		}
	}
	return problems
}

func (v releaseView) facts() []fact {
	var plain canvas
	var facts []fact
	if a := v.Status.Attempt; a != nil {
		facts = append(facts, fact{
			text:      v.attemptLine(plain),
			milestone: fmt.Sprint(a.Number, " ", a.Wave, " ", a.Phase),
		})
	}
	for _, c := range v.Status.Components {
		limits := fmt.Sprintf("floor %d", c.Floor)
		if c.Autoscaling != nil {
			limits += ", bounds " + bounds(c.Autoscaling)
		}
		text := fmt.Sprintf("%s: %s, %d/%d ready (%s), %d updated", c.Name, c.Phase, c.Ready, c.Wanted, limits, c.Updated)
		if c.Steps > 1 {
			text += fmt.Sprintf(", step %d/%d", c.Step, c.Steps)
		}
		facts = append(facts, fact{
			text:      text,
			milestone: fmt.Sprint(c.Name, " ", c.Workload, " ", c.Phase, " ", max(c.Step, 1), c.Ready < c.Floor),
		})
	}
	facts = append(facts, v.notes(plain)...)
	if _, word := state(v.Release); strings.HasPrefix(word, "Ready") || len(facts) == 0 {
		facts = append(facts, fact{text: v.Name + ": " + word})
	}
	return facts
}

// state sums up a Release's conditions, and adds what holds whatever those are, such as a held spec or notices.
func state(r *v1alpha1.Release) (tone, string) {
	t, words := readiness(r)
	status := r.Status
	if status.HeldRevision != "" {
		words += ", spec held"
		if t == toneGood {
			t = toneHeld
		}
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionSourceFailing) {
		words += ", source failing"
		if t == toneGood {
			t = toneHeld
		}
	}
	if n := len(status.Notices) + int(status.OmittedNotices); n > 0 {
		words += ", " + humanize.Plural(n, "notice")
	}
	for _, mark := range release.Marks(status) {
		words += ", " + mark.Message
		if t == toneGood && mark.Kind != release.RemarkLeaving {
			t = toneHeld
		}
	}
	return t, words
}

func readiness(release *v1alpha1.Release) (tone, string) {
	find := func(kind string) *metav1.Condition { return meta.FindStatusCondition(release.Status.Conditions, kind) }
	ready := find(v1alpha1.ConditionReady)
	stalled := find(v1alpha1.ConditionStalled)
	switch {
	case release.DeletionTimestamp != nil:
		return toneHeld, "Deleting"
	case ready == nil || release.Status.ObservedGeneration < release.Generation:
		return toneBusy, "Waiting for the hub"
	case isTrue(stalled):
		return toneBad, "Stalled (" + stalled.Reason + ")"
	case isTrue(ready) && isTrue(find(v1alpha1.ConditionDegraded)):
		return toneHeld, "Ready (Degraded)"
	case isTrue(ready) && release.Spec.Paused:
		return toneGood, "Ready (Paused)"
	case isTrue(ready):
		return toneGood, "Ready"
	case isTrue(find(v1alpha1.ConditionReconciling)):
		return toneBusy, "Reconciling (" + ready.Reason + ")"
	}
	return toneHeld, "Not ready (" + ready.Reason + ")"
}

func attemptTone(phase v1alpha1.AttemptPhase) tone {
	switch phase {
	case v1alpha1.AttemptComplete:
		return toneGood
	case v1alpha1.AttemptProgressing:
		return toneBusy
	case v1alpha1.AttemptSuperseded:
		return toneFaint
	default:
		return toneBad
	}
}

func isTrue(condition *metav1.Condition) bool {
	return condition != nil && condition.Status == metav1.ConditionTrue
}

// parties gives the count of available parties, and a line for each party.
func (v releaseView) parties(c canvas) []fact {
	if v.Status.TotalParties == 0 {
		return nil
	}
	facts := []fact{
		{
			text: fmt.Sprintf("parties: %d of %d available",
				ptr.Deref(v.Status.AvailableParties, 0), v.Status.TotalParties),
		},
	}
	for _, p := range v.Status.Parties {
		t := toneHeld
		switch p.Phase {
		case v1alpha1.PartyAvailable:
			t = toneGood
		case v1alpha1.PartyFailed:
			t = toneBad
		}
		who := humanize.Clean(fmt.Sprintf("party %s (%s):", p.Name, humanize.Join(", ", p.Domain, p.Role)))
		state := humanize.Join(", ", c.paint(t, humanize.Clean(string(p.Phase))),
			fmt.Sprintf("%d/%d ready", p.Ready, p.Wanted), humanize.Clean(p.Reason))
		facts = append(facts, fact{text: who + " " + state, milestone: who + string(p.Phase)})
	}
	return facts
}
