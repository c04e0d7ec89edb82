package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
)

const cronJob = "CronJob/shop/report"

// scheduling is a fleet with a split CronJob. It fails the test if a member that is heard from may have the CronJob
// when another is ordered to take it.
type scheduling struct {
	*fleet
	// has marks the members whose last answered order had the CronJob, and stuck those that answer none.
	has, stuck map[string]bool
	// returning allows for a member that is back from a failover with the CronJob that it had.
	returning bool
}

func scheduled(t *testing.T) *scheduling {
	t.Helper()
	s := &scheduling{fleet: installed(t), has: map[string]bool{}, stuck: map[string]bool{}}
	for _, p := range []*plan.Placement{&s.in.SharedObjects, &s.in.Components[0].Placement} {
		p.Failover, p.FailAfter, p.ReturnAfter = true, time.Minute, time.Minute
	}
	s.in.Schedules = []plan.Schedule{{
		Workload: cronJob, Name: "report", Object: "CronJob shop/report",
		Candidates: s.in.SharedObjects.Candidates, MaxMembers: 1,
	}}
	s.result.Ledger = &ledger.Ledger{}
	for i := range s.in.Members {
		s.in.Members[i].Report = nil
	}
	s.run()
	s.want("a")
	return s
}

// willHave reports whether a member has the CronJob once it has carried out its latest order.
func (s *scheduling) willHave(member string) bool {
	l := s.result.Ledger
	state := l.Member(member)
	if state == nil || state.Action == v1alpha1.ActionRemove {
		return false
	}
	if order := l.Order(state, func(version string) string { return version }); order.Action == v1alpha1.ActionRun {
		return !slices.Contains(order.Omit, cronJob)
	}
	return s.has[member]
}

func (s *scheduling) run() {
	s.t.Helper()
	for range 20 {
		s.result = plan.Next(s.result.Ledger, s.in)
		before := s.in.Members
		s.report()
		var possible []string
		for i, m := range before {
			if !m.Silent && (s.has[m.Name] || s.willHave(m.Name)) {
				possible = append(possible, m.Name)
			}
			if m.Silent || s.stuck[m.Name] {
				s.in.Members[i] = m
			} else {
				s.has[m.Name] = s.willHave(m.Name)
			}
		}
		if len(possible) > 1 && !s.returning {
			s.t.Fatalf("%v may schedule it at once", possible)
		}
	}
}

func (s *scheduling) pass(d time.Duration) {
	s.t.Helper()
	s.in.Now = s.in.Now.Add(d)
	s.run()
}

// want names the members that are heard from and have the CronJob.
func (s *scheduling) want(want string) {
	s.t.Helper()
	var got []string
	for _, m := range s.in.Members {
		if s.has[m.Name] && !m.Silent {
			got = append(got, m.Name)
		}
	}
	if strings.Join(got, " ") != want {
		s.t.Fatalf("it is scheduled in %v, want %q: %+v", got, want, s.result.Waits)
	}
}

func TestASplitCronJobMovesOnlyWhenItMust(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*plan.Input)
		want   string
	}{
		"an update":          {func(in *plan.Input) { in.Revision = "r2" }, "a"},
		"a restarted hub":    {func(in *plan.Input) { in.Epoch++ }, "a"},
		"a cordon":           {func(in *plan.Input) { in.Members[0].Cordoned = true }, "a"},
		"a drain":            {func(in *plan.Input) { in.Members[0].Draining = true }, "b"},
		"a drain of another": {func(in *plan.Input) { in.Members[1].Draining = true }, "a"},
		"a drain of all": {func(in *plan.Input) {
			in.Members[0].Draining, in.Members[1].Draining = true, true
		}, "a"},
		"other weights": {func(in *plan.Input) {
			in.Schedules[0].Candidates = []plan.Candidate{{Member: 0, Weight: 1}, {Member: 1, Weight: 9}}
		}, "a"},
		"another selector": {func(in *plan.Input) { in.Schedules[0].Candidates = in.Schedules[0].Candidates[1:] }, "b"},
		"another selector, while frozen": {func(in *plan.Input) {
			in.Schedules[0].Candidates, in.Members[0].Frozen = in.Schedules[0].Candidates[1:], true
		}, "a"},
		"a selector that matches nothing": {func(in *plan.Input) { in.Schedules[0].Candidates = nil }, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scheduled(t)
			c.change(&s.in)
			s.run()
			s.want(c.want)
		})
	}
}

func TestACronJobLeavesADrainedMemberBeforeItComesToTheNext(t *testing.T) {
	s := scheduled(t)
	s.in.Members[0].Draining, s.stuck["a"] = true, true
	s.run()
	s.want("a")
	s.stuck["a"] = false
	s.run()
	s.want("b")
	s.in.Members[0].Draining = false
	s.run()
	s.want("b")
}

func TestACronJobFollowsAFailover(t *testing.T) {
	s := scheduled(t)
	s.in.Members[0].Silent, s.in.Members[0].Since = true, s.in.Now
	s.pass(59 * time.Second)
	s.want("")
	s.pass(time.Second)
	s.want("b")
	s.in.Members[0].Silent, s.in.Members[0].Since, s.returning = false, s.in.Now, true
	s.run()
	s.pass(time.Minute)
	if s.has["a"] == s.has["b"] {
		t.Errorf("once a has returned, it is scheduled in %v", s.has)
	}
}

func TestACronJobCountsAsOneReplica(t *testing.T) {
	s := scheduled(t)
	i := slices.IndexFunc(s.result.Components, func(c v1alpha1.ComponentStatus) bool { return c.Workload == cronJob })
	if i < 0 || !s.result.Ready {
		t.Fatalf("got %+v, and it waits for %+v", s.result.Components, s.result.Waits)
	}
	if c := s.result.Components[i]; c.Phase != v1alpha1.ComponentReady || c.Wanted != 1 || c.Ready != 1 ||
		len(c.Members) != 1 || c.Members[0].Name != "a" {
		t.Errorf("got %+v", c)
	}
}
