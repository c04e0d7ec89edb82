package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// chooseAttempt starts an attempt when what a member is to run has changed, and carries out people's requests.
func chooseAttempt(s *snapshot) {
	l, a := s.ledger, s.ledger.Attempt
	revision, asked, handled := s.in.Revision, s.in.Requests, &s.ledger.Requests
	if a == nil {
		startAttempt(s, revision, v1alpha1.CauseInstall)
		// Requests that are older than the ledger were meant for attempts that it does not know.
		*handled = asked
		return
	}

	// take reports whether a request is new, and records it as handled.
	take := func(request string, last *string) bool {
		if request == "" || request == *last {
			return false
		}
		*last = request
		handled.Refused = ""
		return true
	}
	retry := take(asked.Retry, &handled.Retry)
	if failure, _ := failureOf(l, revision); failure.Reason == v1alpha1.ReasonRejected && s.in.Adopt && !l.Adopt {
		// What was rejected as someone else's may now be taken over.
		retry = true
	}
	complete := a.Source == revision && a.Phase == v1alpha1.AttemptComplete && a.Revision == a.Source
	switch {
	case retry && (!complete || hasFailedHook(s)):
		clearFailure(l, revision)
		startAttempt(s, revision, v1alpha1.CauseRetry)
	case a.Source != revision:
		startAttempt(s, revision, v1alpha1.CauseUpdate)
	case retry:
		handled.Refused = fmt.Sprintf("revision %s is complete: there is nothing to retry", a.Revision)
	case overridesChanged(s):
		startAttempt(s, a.Revision, v1alpha1.CauseUpdate)
	}
	if take(asked.Abort, &handled.Abort) {
		handled.Refused = abort(s)
	}
	if take(asked.Rollback, &handled.Rollback) {
		to, _, _ := strings.Cut(asked.Rollback, "@")
		handled.Refused = rollBack(s, to)
	}
}

// overridesChanged reports whether a member's labels now select other overrides than the attempt brought it.
func overridesChanged(s *snapshot) bool {
	for m := range s.tracked {
		if v := m.Versions[s.ledger.Attempt.Revision]; v != "" && v != m.state.Target {
			return true
		}
	}
	return false
}

func startAttempt(s *snapshot, revision string, cause v1alpha1.AttemptCause) {
	l := s.ledger
	a := &ledger.Attempt{
		Attempt: v1alpha1.Attempt{
			Number:     1,
			Revision:   revision,
			Generation: s.in.Generation,
			Cause:      cause,
			Phase:      v1alpha1.AttemptProgressing,
			StartedAt:  metav1.NewTime(s.in.Now).Rfc3339Copy(),
		},
		Source: s.in.Revision,
		Rules:  rolloutRules(s.in, s.installing()),
	}
	if !s.installing() {
		a.Waves = slices.Clone(s.in.Waves)
	}
	// The last wave takes the members that no other matches.
	a.Waves = append(a.Waves, v1alpha1.Wave{})
	if l.Attempt != nil {
		a.Number = l.Attempt.Number + 1
		archiveAttempt(l, s.in.Now)
	}
	l.Attempt = a

	toStable := revision == l.Stable()
	for m := range s.tracked {
		if v := m.Versions[revision]; v != "" {
			m.state.Target = v
		}
		m.state.Wave = -1
		// The stable revision under other overrides is as new as any other revision.
		toStable = toStable && m.state.Target == m.state.Stable
	}
	a.Back = toStable || cause == v1alpha1.CauseRollback

	if failure, failed := failureOf(l, revision); failed {
		giveUp(s, failure.Reason, failure.Message)
	}
}

// rolloutRules fixes each workload's steps and dependencies for an attempt.
func rolloutRules(in *Input, installing bool) map[string]ledger.RolloutRules {
	all := map[string]ledger.RolloutRules{}
	waveSteps := slices.ContainsFunc(in.Waves, func(w v1alpha1.Wave) bool { return w.Steps != nil })
	for i := range in.Components {
		c := &in.Components[i]
		if !installing && !c.Job && (len(c.Rollout.Steps) > 0 || waveSteps) {
			rules := all[c.Workload]
			rules.Steps, rules.FollowsWaves = c.Rollout.Steps, waveSteps
			rules.Extra = c.Rollout.Canary == v1alpha1.CanaryExtra
			all[c.Workload] = rules
		}
		for _, earlier := range c.After {
			if in.Order == v1alpha1.OrderNone || in.component(earlier) == nil {
				continue
			}
			later := c.Workload
			if in.Order == v1alpha1.OrderReverse && !installing {
				later, earlier = earlier, later
			}
			rules := all[later]
			rules.After = append(rules.After, earlier)
			all[later] = rules
		}
	}
	return all
}

// abort gives up the attempt, or returns why it cannot.
func abort(s *snapshot) (refusal string) {
	if a := s.ledger.Attempt; !a.Running() || a.Reverted() || a.PastLastWave() {
		return fmt.Sprintf("attempt %d is past aborting; `slipway rollback %s` goes back to an earlier revision",
			a.Number, s.in.Release)
	}
	giveUp(s, v1alpha1.ReasonAborted, "the attempt was aborted")
	return ""
}

// rollBack starts an attempt to go back to a completed revision, or returns why it cannot.
func rollBack(s *snapshot, revision string) (refusal string) {
	l := s.ledger
	if revision == "previous" {
		// While the latest attempt has not completed, what came before it is the stable revision itself.
		i := 0
		if l.Attempt.PastLastWave() && !l.Attempt.Reverted() {
			i = 1
		}
		if i >= len(l.Completed) {
			return "no earlier revision has completed"
		}
		revision = l.Completed[i]
	}
	if !slices.Contains(l.Completed, revision) {
		return fmt.Sprintf("%.64q is not a completed revision that is kept; `slipway history %s` lists those",
			revision, s.in.Release)
	}
	clearFailure(l, revision)
	if _, failed := failureOf(l, s.in.Revision); !failed && s.in.Revision != revision {
		recordFailure(l, s.in.Revision, v1alpha1.ReasonAborted, "it was rolled back by request")
	}
	startAttempt(s, revision, v1alpha1.CauseRollback)
	return ""
}

// giveUp fails the attempt for good, and turns it back to the stable revision if there is one.
func giveUp(s *snapshot, reason, message string) {
	a := s.ledger.Attempt
	recordFailure(s.ledger, a.Revision, reason, message)
	a.Reason, a.Message = reason, message
	if s.installing() {
		a.Phase = v1alpha1.AttemptFailed
		a.Halted = true
		endAttempt(a, s.in.Now)
		return
	}
	a.Phase = v1alpha1.AttemptRollingBack
	a.Back = true
	a.Passed = 0
	a.Current = ledger.Progress{}
	a.Progress = nil
}

// conclude ends an attempt whose members have all pruned. The order to prune stays in force, so a member that cannot
// get to it holds the attempt up no longer than the deadline.
func conclude(s *snapshot, n *notes) {
	a := s.ledger.Attempt
	if !a.Running() || !a.PastLastWave() {
		return
	}
	if slices.ContainsFunc(s.members, isPruning) {
		expiry := runDeadline(&a.Current, s.in.Now, s.in.Deadline)
		if s.in.Now.Before(expiry) {
			n.wakeAt(expiry)
			return
		}
	}
	a.Current = ledger.Progress{}
	if a.Reverted() {
		a.Phase = v1alpha1.AttemptRolledBack
	} else {
		a.Phase = v1alpha1.AttemptComplete
		a.Reason, a.Message = "", ""
	}
	endAttempt(a, s.in.Now)
}

func isPruning(m *member) bool {
	if m.state == nil || !m.active {
		return false
	}
	// What stands in its way keeps the Release from being Ready, and is named there.
	return !m.state.Answered() || (!m.state.Report.Done && m.state.Report.Problem.Message == "")
}

func endAttempt(a *ledger.Attempt, now time.Time) {
	if a.EndedAt == nil {
		a.EndedAt = new(metav1.NewTime(now).Rfc3339Copy())
		a.Wave = ""
	}
}
