package release

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/release"
)

// recordEvents records each turning point between an earlier status and the Release's. Progress gets no event.
func (r *Reconciler) recordEvents(object *v1alpha1.Release, before v1alpha1.ReleaseStatus) {
	record := func(kind, reason, note string) {
		r.Events.Eventf(object, nil, kind, reason, "Release", "%s", condition.Clip(note, condition.MaxNote))
	}
	after := object.Status
	if a := after.Attempt; a != nil {
		started := before.Attempt == nil || before.Attempt.Number != a.Number
		what := fmt.Sprintf("Attempt %d, revision %s", a.Number, a.Revision)
		if started {
			record(corev1.EventTypeNormal, v1alpha1.ReasonStarted, fmt.Sprintf("%s: %s", what, a.Cause))
		}
		if (started || before.Attempt.Phase != a.Phase) && a.Phase != v1alpha1.AttemptProgressing {
			r.Metrics.Attempts.WithLabelValues(string(a.Phase)).Inc()
			if a.Phase == v1alpha1.AttemptComplete {
				record(corev1.EventTypeNormal, string(a.Phase), what)
			} else {
				record(corev1.EventTypeWarning, string(a.Phase), what+": "+a.Message)
			}
		}
	}
	for _, gate := range after.PendingApprovals {
		if !slices.Contains(before.PendingApprovals, gate) {
			record(corev1.EventTypeNormal, v1alpha1.ReasonAwaitingApproval, "Gate "+gate)
		}
	}
	for _, kind := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionDegraded, v1alpha1.ConditionSourceFailing} {
		was := meta.FindStatusCondition(before.Conditions, kind)
		is := meta.FindStatusCondition(after.Conditions, kind)
		// A rollback has the event of its attempt's phase.
		if is != nil && (was == nil || was.Reason != is.Reason) && is.Reason != v1alpha1.ReasonRolledBack {
			record(corev1.EventTypeWarning, is.Reason, is.Message)
		}
	}
	if after.HeldRevision != "" && after.HeldRevision != before.HeldRevision {
		record(corev1.EventTypeNormal, v1alpha1.ReasonSpecHeld, release.HoldMessage(object, after.HeldRevision))
	}
	for _, w := range slices.Concat(newWarnings(before, after), newlyBlockedDrains(before, after)) {
		record(corev1.EventTypeWarning, w.Reason, w.Message)
	}
}

// newWarnings returns the notices that are new, and the object that takes a Release at rest out of Ready. A notice
// that spreads to more members is no news.
func newWarnings(before, after v1alpha1.ReleaseStatus) (warnings []v1alpha1.Wait) {
	for _, notice := range after.Notices {
		if !slices.ContainsFunc(before.Notices, func(n v1alpha1.Notice) bool { return n.Message == notice.Message }) {
			text := release.NoticeText(notice)
			warnings = append(warnings, v1alpha1.Wait{Reason: v1alpha1.ReasonNotice, Message: text})
		}
	}
	atRest := meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionReady) &&
		before.ObservedGeneration == after.ObservedGeneration
	forObject := func(w v1alpha1.Wait) bool { return w.Reason == v1alpha1.ReasonWaitingForObject }
	i := slices.IndexFunc(after.Waits, forObject)
	if atRest && i >= 0 {
		warnings = append(warnings, after.Waits[i])
	}
	return warnings
}

// newlyBlockedDrains returns a warning for each component that has begun to block a node drain. More pods, nodes or
// members are no news while it does.
func newlyBlockedDrains(before, after v1alpha1.ReleaseStatus) (warnings []v1alpha1.Wait) {
	known := map[string]bool{}
	for _, c := range before.Components {
		known[c.Workload] = len(release.BlockedMembers(c)) > 0
	}
	blocks := func(r release.Remark) bool { return r.Kind == release.RemarkDrainBlocked }
	for _, c := range after.Components {
		remarks := release.RemarksOn(c, time.Time{})
		if i := slices.IndexFunc(remarks, blocks); i >= 0 && !known[c.Workload] {
			warnings = append(warnings, v1alpha1.Wait{Reason: v1alpha1.ReasonDrainBlocked, Message: remarks[i].Message})
		}
	}
	return warnings
}
