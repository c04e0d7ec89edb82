package await

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

// releaseWith returns the Release shop at generation 2, with a status that has observed it.
func releaseWith(t *testing.T, status string) *v1alpha1.Release {
	t.Helper()
	release := &v1alpha1.Release{}
	release.Namespace, release.Name, release.Generation, release.Status.ObservedGeneration = "default", "shop", 2, 2
	if err := yaml.UnmarshalStrict([]byte("{"+status+"}"), &release.Status); err != nil {
		t.Fatal(err)
	}
	return release
}

func attemptIn(phase string) string {
	return "specRevision: b, attempt: {number: 2, generation: 2, revision: b, " +
		"message: 'web-1: CrashLoopBackOff', phase: " + phase + "}, "
}

func stalledBy(reason string) string {
	return "conditions: [{type: Ready, status: 'False'}, {type: Stalled, status: 'True', message: stall, reason: " +
		reason + "}], "
}

const (
	isReady = "conditions: [{type: Ready, status: 'True'}], "
	isBusy  = "conditions: [{type: Ready, status: 'False', reason: WaitingForPods, message: 3 of 5}], "
	isGated = "conditions: [{type: Ready, status: 'False', reason: AwaitingApproval}], " +
		"pendingApprovals: [web/one], "
	nextAttempt = "specRevision: c, attempt: {number: 3, generation: 3, revision: c, phase: Complete}, "
)

func TestVerdict(t *testing.T) {
	running := attemptIn("Progressing") + isBusy
	tests := []struct {
		name    string
		applied bool
		states  []string
		outcome Outcome
		says    string
	}{
		{"a source has just changed", false, []string{attemptIn("RolledBack") + "waits: [{reason: Fetching, message: soon}]"}, Undecided, "its sources"},
		{"ready", true, []string{running, attemptIn("Complete") + isReady}, Succeeded, "is ready"},
		{"a stale success", true, []string{"observedGeneration: 1, " + attemptIn("Complete") + isReady}, Undecided,
			"latest change"},
		{"a stale failure", true, []string{"observedGeneration: 1, " + stalledBy("Invalid")}, Undecided,
			"latest change"},
		{"in progress", false, []string{running}, Undecided, "3 of 5"},
		{"at a gate", true, []string{attemptIn("Progressing") + isGated}, NeedsApproval, "web/one"},
		{"invalid, with no attempt", true, []string{stalledBy("Invalid")}, Failed, "Invalid: stall"},
		{"no domain", true, []string{stalledBy("NoDomain")}, Failed, "NoDomain"},
		{"no members, after a success", true, []string{attemptIn("Complete") + stalledBy("NoMembers")},
			Failed, "NoMembers"},
		{"rejected", true, []string{attemptIn("Progressing") + stalledBy("Rejected")}, Failed, "Rejected"},
		{"failed", true, []string{attemptIn("Failed") + stalledBy("DeadlineExceeded")}, Failed, "CrashLoopBackOff"},
		{"rolling back", true, []string{attemptIn("RollingBack") + isBusy}, Undecided, "rollback has not finished"},
		{"a stalled rollback", true, []string{attemptIn("RollingBack") + stalledBy("DeadlineExceeded")}, Failed,
			"rollback is stalled"},
		{"rolled back", true, []string{attemptIn("RollingBack"), attemptIn("RolledBack") + stalledBy("RolledBack")},
			Failed, "CrashLoopBackOff"},
		{"superseded", false, []string{running, nextAttempt + isReady + "history: [{number: 2, phase: Superseded}]"},
			Superseded, "attempt 3"},
		{"completed, then followed", false, []string{
			running, nextAttempt + isBusy + "history: [{number: 2, phase: Complete}]",
		}, Succeeded, "completed"},
		{"rolled back, then followed", false, []string{
			running, nextAttempt + isReady + "history: [{number: 2, phase: RolledBack}]",
		}, Failed, "rolled back"},
		{"an apply that never had an attempt", true, []string{
			nextAttempt + isReady + "history: [{number: 2, generation: 1, phase: Complete}]",
		}, Superseded, "superseded"},
		{"an apply that completed unseen", true, []string{
			nextAttempt + isBusy + "history: [{number: 2, generation: 2, phase: Complete}]",
		}, Succeeded, "completed"},
		{"a wait takes the first attempt that counts", false, []string{nextAttempt + isReady}, Succeeded, "is ready"},
		{"an apply of content that was rolled back by hand", true, []string{
			"specRevision: b, attempt: {number: 3, revision: a, phase: Complete}, " + isReady,
		}, Failed, "slipway retry shop"},
		{"a wait for a rollback by hand", false, []string{
			"specRevision: b, attempt: {number: 3, revision: a, phase: Complete}, " + isReady,
		}, Succeeded, "is ready"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			w := New(releaseWith(t, ""))
			w.Wrote, w.WantsSpec = test.applied, test.applied
			got := Verdict{}
			for _, status := range test.states {
				if got.Outcome != Undecided {
					t.Fatalf("decided too early: %+v", got)
				}
				got = w.Judge(releaseWith(t, status), nil)
			}
			if got.Outcome != test.outcome || !strings.Contains(got.Message, test.says) {
				t.Errorf("got %+v, want outcome %d and %q", got, test.outcome, test.says)
			}
		})
	}
}

func TestVerdictWaitsForTheAnswerToARequest(t *testing.T) {
	for echoed, want := range map[string]Outcome{"first": Undecided, "second": Failed} {
		release := releaseWith(t, attemptIn("RolledBack")+"requests: {retry: "+echoed+"}")
		release.Annotations = map[string]string{v1alpha1.AnnotationRetry: "second"}
		if got := New(release).Judge(release, nil); got.Outcome != want {
			t.Errorf("with %s echoed: got %+v, want %d", echoed, got, want)
		}
	}
}

func TestVerdictWaitsOnlyForAMatchingApproval(t *testing.T) {
	release := releaseWith(t, attemptIn("Progressing")+isGated)
	for spec, want := range map[v1alpha1.ApprovalSpec]Outcome{
		{Release: "shop", Attempt: 2, Revision: "b", Gate: "web/one"}:  Undecided,
		{Release: "other", Attempt: 2, Revision: "b", Gate: "web/one"}: NeedsApproval,
		{Release: "shop", Attempt: 1, Revision: "b", Gate: "web/one"}:  NeedsApproval,
		{Release: "shop", Attempt: 2, Revision: "a", Gate: "web/one"}:  NeedsApproval,
		{Release: "shop", Attempt: 2, Revision: "b", Gate: "web/two"}:  NeedsApproval,
	} {
		if got := New(release).Judge(release, []v1alpha1.Approval{{Spec: spec}}); got.Outcome != want {
			t.Errorf("%+v: got %+v, want %d", spec, got, want)
		}
	}
}

func TestAdviceNamesTheNamespace(t *testing.T) {
	for status, want := range map[string]string{
		attemptIn("Progressing") + isGated: "`slipway approve shop -n team`",
		attemptIn("RolledBack"):            "`slipway retry shop -n team`",
	} {
		release := releaseWith(t, status)
		release.Namespace = "team"
		if got := New(release).Judge(release, nil); !strings.Contains(got.Message, want) {
			t.Errorf("got %q, want %s", got.Message, want)
		}
	}
}

func TestVerdictWaitsForTheTemplatesItStartedWith(t *testing.T) {
	release := releaseWith(t, attemptIn("Complete")+isReady+"templates: [{name: psi, generation: 1}]")
	w := New(release)
	for _, step := range []struct {
		name             string
		stored, observed int64
		want             Outcome
	}{
		{"the status is behind", 2, 1, Undecided},
		{"it has caught up", 2, 2, Succeeded},
		{"a later edit is someone else's", 3, 2, Succeeded},
	} {
		template := &v1alpha1.Template{}
		template.Generation = step.stored
		release.Status.Templates[0].Generation = step.observed
		w.ObserveTemplates(release, map[string]*v1alpha1.Template{"psi": template})
		if got := w.Judge(release, nil); got.Outcome != step.want {
			t.Errorf("%s: got %+v, want outcome %d", step.name, got, step.want)
		}
	}
}

func TestAnEarlierAttemptsSuccessDoesNotAnswerForAChangeOfCounts(t *testing.T) {
	w := New(releaseWith(t, ""))
	w.Wrote = true
	w.Judge(releaseWith(t, "attempt: {number: 2, generation: 1, phase: Complete}, "+isBusy), nil)
	got := w.Judge(releaseWith(t, nextAttempt+isBusy+"history: [{number: 2, generation: 1, phase: Complete}]"), nil)
	if got.Outcome != Superseded {
		t.Errorf("got %+v, want the wait to be superseded", got)
	}
}
