// Package await decides when a wait for a Release is over, and how it ended. It is a state machine over the Release's
// successive states, and calls no cluster.
package await

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/humanize"
)

// Outcome is how a wait ends.
type Outcome int

// Outcomes.
const (
	// Undecided means: keep waiting.
	Undecided Outcome = iota
	Succeeded
	// Failed includes a spec that is refused and an attempt that is rolled back.
	Failed
	// NeedsApproval is a wait at a gate, or for a partner's consent.
	NeedsApproval
	// Superseded means that a later attempt replaced the one waited for, or that the Release is being deleted.
	Superseded
)

// Verdict is an outcome with its reason. While it is Undecided, the message says what is still being waited for.
type Verdict struct {
	Outcome Outcome
	Message string
}

func verdictf(outcome Outcome, format string, args ...any) Verdict {
	return Verdict{outcome, humanize.Clean(fmt.Sprintf(format, args...))}
}

// verdictBecause has a message whose parts each explain the one before.
func verdictBecause(outcome Outcome, parts ...string) Verdict {
	return Verdict{outcome, humanize.Because(parts...)}
}

// Waiter follows one attempt of a Release. Set its fields before the first call of Judge.
type Waiter struct {
	// Start is the Release as it was when the wait began.
	Start *v1alpha1.Release
	// Wrote is true if the command itself wrote Start's generation. An attempt for a later one is then someone else's.
	Wrote bool
	// WantsSpec is true if only the spec's own revision counts as success, and not one that was rolled back to.
	WantsSpec bool
	// Given are the Approvals that the command created.
	Given []v1alpha1.Approval
	// Attempt is the number of the attempt to wait for. If it is 0, the first up-to-date status decides.
	Attempt int64

	// staleTemplate names a Template whose latest change the status does not reflect.
	staleTemplate     string
	templatesObserved bool
	// staleSource does the same for a source of manifests.
	staleSource     string
	sourcesObserved bool
	// outlasted is set if the attempt was complete while the wait went on, as it does for a change of counts.
	outlasted bool
}

// New returns a Waiter for a Release in its current state.
func New(release *v1alpha1.Release) *Waiter { return &Waiter{Start: release} }

// NeedsTemplates reports whether ObserveTemplates must be called before the next Judge.
func (w *Waiter) NeedsTemplates() bool { return !w.templatesObserved }

// ObserveTemplates holds the verdict back until the status reflects the hub's Templates: editing one does not change
// the Release's generation. Once the status has caught up, later edits are someone else's and are ignored.
func (w *Waiter) ObserveTemplates(release *v1alpha1.Release, templates map[string]*v1alpha1.Template) {
	if w.templatesObserved {
		return
	}
	w.staleTemplate = ""
	for name, t := range templates {
		if !slices.Contains(release.Status.Templates, v1alpha1.ObservedTemplate{Name: name, Generation: t.Generation}) {
			w.staleTemplate = max(w.staleTemplate, name)
		}
	}
	w.templatesObserved = w.staleTemplate == ""
}

// NeedsSources reports whether ObserveSources must be called before the next Judge. A status of an earlier generation
// may list other sources, and is not judged anyway.
func (w *Waiter) NeedsSources(release *v1alpha1.Release) bool {
	return !w.sourcesObserved && release.Status.ObservedGeneration >= w.Start.Generation
}

// ObserveSources is ObserveTemplates for the Secrets and ConfigMaps that hold the Release's manifests.
func (w *Waiter) ObserveSources(release *v1alpha1.Release, current []v1alpha1.ObservedSource) {
	w.staleSource = ""
	for _, source := range current {
		if !slices.Contains(release.Status.Sources, source) {
			w.staleSource = source.Kind + " " + source.Name
		}
	}
	w.sourcesObserved = w.staleSource == ""
}

// Judge returns the verdict on the Release's next state. Call it with the states in order, and with the Approvals in
// the Release's namespace.
func (w *Waiter) Judge(release *v1alpha1.Release, approvals []v1alpha1.Approval) Verdict {
	if release.DeletionTimestamp != nil {
		return verdictf(Superseded, "%s is being deleted", release.Name)
	}
	if lag := w.Lag(release, approvals); lag != "" {
		behind := "the hub has not yet taken up " + lag
		if i := slices.IndexFunc(release.Status.Waits, isForSource); i >= 0 {
			return verdictBecause(Undecided, behind, release.Status.Waits[i].Message)
		}
		return verdictf(Undecided, "%s", behind)
	}
	if release.Status.ProposedRevision != "" && w.Attempt == 0 {
		return judgeConsent(release)
	}
	if current := release.Status.Attempt; current != nil {
		if w.Attempt == 0 {
			w.Attempt = w.pickAttempt(release.Status)
		}
		if current.Number != w.Attempt || current.Phase == v1alpha1.AttemptSuperseded {
			return w.judgeHistory(release)
		}
		w.outlasted = current.Phase == v1alpha1.AttemptComplete
	}
	if failure, failed := judgeFailure(release); failed {
		return failure
	}
	return w.judgeProgress(release)
}

func isForSource(w v1alpha1.Wait) bool { return w.Reason == v1alpha1.ReasonSourceUnavailable }

// judgeConsent is for a spec that has no attempt yet, because members' owners must agree to it first.
func judgeConsent(release *v1alpha1.Release) Verdict {
	ready := cmp.Or(meta.FindStatusCondition(release.Status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
	switch ready.Reason {
	case v1alpha1.ReasonConsentRefused:
		return verdictBecause(Failed, release.Name+" is refused", ready.Reason, ready.Message)
	case v1alpha1.ReasonAwaitingConsent:
		return verdictBecause(NeedsApproval, release.Name+" is waiting for a partner", ready.Message)
	}
	return verdictBecause(Undecided, ready.Reason, ready.Message)
}

// Lag names a change that the status does not reflect yet. It is empty if the status is up to date.
func (w *Waiter) Lag(release *v1alpha1.Release, approvals []v1alpha1.Approval) string {
	if release.Status.ObservedGeneration < w.Start.Generation {
		return "the latest change"
	}
	if w.staleTemplate != "" {
		return "the Template " + w.staleTemplate
	}
	if w.staleSource != "" {
		return "the " + w.staleSource
	}
	if slices.ContainsFunc(release.Status.Waits, func(w v1alpha1.Wait) bool { return w.Reason == v1alpha1.ReasonFetching }) {
		return "a change of its sources"
	}
	if key := control.Unanswered(release); key != "" {
		return "the request " + key
	}
	for _, approval := range slices.Concat(w.Given, approvals) {
		if control.Opens(&approval, release) {
			return "the approval of " + approval.Spec.Gate
		}
	}
	return ""
}

// pickAttempt returns the attempt to wait for. It returns -1 if someone else's began before the command's own was seen.
func (w *Waiter) pickAttempt(status v1alpha1.ReleaseStatus) int64 {
	if !w.Wrote || status.Attempt.Generation <= w.Start.Generation {
		return status.Attempt.Number
	}
	for _, earlier := range status.History {
		if earlier.Generation == w.Start.Generation {
			return earlier.Number
		}
	}
	return -1
}

func (w *Waiter) judgeHistory(release *v1alpha1.Release) Verdict {
	for _, ours := range release.Status.History {
		switch {
		case ours.Number != w.Attempt:
		case ours.Phase == v1alpha1.AttemptComplete && !w.outlasted:
			return verdictf(Succeeded, "release %s completed revision %s", release.Name, ours.Revision)
		case ours.Phase == v1alpha1.AttemptRolledBack:
			return verdictBecause(Failed, release.Name+" was rolled back", ours.Reason, ours.Message)
		}
	}
	current := release.Status.Attempt
	return verdictf(Superseded, "%s was superseded: it is now at attempt %d, with revision %s",
		release.Name, current.Number, current.Revision)
}

func judgeFailure(release *v1alpha1.Release) (Verdict, bool) {
	attempt := cmp.Or(release.Status.Attempt, &v1alpha1.Attempt{})
	failure := humanize.Because(attempt.Reason, attempt.Message)
	stalled := meta.FindStatusCondition(release.Status.Conditions, v1alpha1.ConditionStalled)
	stall := ""
	if stalled != nil && stalled.Status == metav1.ConditionTrue {
		stall = humanize.Because(stalled.Reason, stalled.Message)
	}
	refusals := []string{
		v1alpha1.ReasonInvalid, v1alpha1.ReasonNoDomain, v1alpha1.ReasonNoMembers, v1alpha1.ReasonRejected,
	}
	switch {
	case attempt.Phase == v1alpha1.AttemptRollingBack && stall == "":
		return verdictBecause(Undecided, "the rollback has not finished", failure), true
	case attempt.Phase == v1alpha1.AttemptRollingBack:
		return verdictBecause(Failed, release.Name+" failed, and its rollback is stalled",
			withDetail(stall, attempt)), true
	case stall != "" && slices.Contains(refusals, stalled.Reason):
		return verdictBecause(Failed, release.Name+" is refused", stall), true
	case attempt.Phase == v1alpha1.AttemptFailed:
		return verdictBecause(Failed, release.Name+" failed", withDetail(cmp.Or(stall, failure), attempt)), true
	case attempt.Phase == v1alpha1.AttemptRolledBack:
		return verdictf(Failed, "%s; this content stays failed until `slipway retry %s`",
			humanize.Because(release.Name+" was rolled back", cmp.Or(failure, stall)), control.Argument(release)), true
	}
	return Verdict{}, false
}

// withDetail adds the attempt's own message to a cause that does not contain it already.
func withDetail(cause string, attempt *v1alpha1.Attempt) string {
	if strings.Contains(cause, humanize.Clean(attempt.Message)) {
		return cause
	}
	return cause + " (" + attempt.Message + ")"
}

func (w *Waiter) judgeProgress(release *v1alpha1.Release) Verdict {
	status := release.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil:
		return verdictf(Undecided, "the hub has not reported on it")
	case ready.Status == metav1.ConditionTrue && w.WantsSpec && status.Attempt != nil &&
		status.Attempt.Revision != status.SpecRevision:
		return verdictf(Failed,
			"%s was rolled back by hand from this content (revision %s), which is held until `slipway retry %s`",
			release.Name, status.SpecRevision, control.Argument(release))
	case ready.Status == metav1.ConditionTrue && status.HeldRevision != "":
		return verdictf(Succeeded, "release %s is ready at revision %s, and its spec (revision %s) is held until "+
			"`slipway retry %s`", release.Name, status.StableRevision, status.HeldRevision, control.Argument(release))
	case ready.Status == metav1.ConditionTrue:
		return verdictf(Succeeded, "release %s is ready at revision %s", release.Name, status.StableRevision)
	case ready.Reason == v1alpha1.ReasonAwaitingApproval:
		return verdictf(NeedsApproval, "%s is waiting for an approval at %s; `slipway approve %s` gives it",
			release.Name, cmp.Or(strings.Join(status.PendingApprovals, ", "), "a gate"), control.Argument(release))
	}
	return verdictBecause(Undecided, ready.Reason, ready.Message)
}
