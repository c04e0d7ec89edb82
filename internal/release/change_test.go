package release

import (
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
)

func TestOnlyAComponentWhosePodsDifferHasAChange(t *testing.T) {
	version := func(web string) *plan.Version {
		return &plan.Version{Workloads: map[string]ledger.WorkloadVersion{"web": {Hash: web}, "db": {Hash: "same"}}}
	}
	in := plan.Input{
		Members:    []plan.Member{{Versions: map[string]string{"old": "old.x", "new": "new.x"}}},
		Versions:   map[string]*plan.Version{"old.x": version("1"), "new.x": version("2")},
		Components: []plan.Component{{Workload: "db"}, {Workload: "web"}},
	}
	for name, c := range map[string]struct {
		stable, revision string
		phase            v1alpha1.AttemptPhase
		want             v1alpha1.ComponentChange
	}{
		"under way":                {"old", "new", v1alpha1.AttemptProgressing, v1alpha1.ChangeIncomplete},
		"complete":                 {"new", "new", v1alpha1.AttemptComplete, ""},
		"rolling back":             {"old", "new", v1alpha1.AttemptRollingBack, v1alpha1.ChangeWithdrawn},
		"going back by request":    {"new", "old", v1alpha1.AttemptProgressing, v1alpha1.ChangeWithdrawn},
		"gone back by request":     {"old", "old", v1alpha1.AttemptComplete, v1alpha1.ChangeWithdrawn},
		"a request that has ended": {"new", "old", v1alpha1.AttemptRolledBack, ""},
	} {
		attempt := &ledger.Attempt{Attempt: v1alpha1.Attempt{Revision: c.revision, Phase: c.phase}, Source: "new"}
		out := Outcome{Spec: &Spec{Revision: "new"}}
		out.Ledger = &ledger.Ledger{Attempt: attempt, Completed: []string{c.stable}}
		out.Components = []v1alpha1.ComponentStatus{{Workload: "db"}, {Workload: "web"}}
		MarkChanges(in, &out)
		if db, web := out.Components[0].Change, out.Components[1].Change; db != "" || web != c.want {
			t.Errorf("%s: db has %q and web %q; want none and %q", name, db, web, c.want)
		}
	}
}
