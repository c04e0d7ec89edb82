package sim

import (
	"slices"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
)

// migrating is a Release whose application comes after a split Job, with an approval after its first wave.
func migrating() *spec {
	migration, app := copied("m", job, 1), web(6)
	migration.split, app.after = true, []string{"m"}
	release := releaseOf(migration, app)
	release.waves = []v1alpha1.Wave{wave("second", approval())}
	return release
}

// runsOf returns the members in which a Job has completed.
func (s scenario) runsOf(image string) (members []string) {
	for _, m := range s.members {
		if m.everReady[image] {
			members = append(members, m.name)
		}
	}
	return members
}

func (s scenario) wantRuns(image string, want ...string) {
	s.t.Helper()
	if got := s.runsOf(image); !slices.Equal(got, want) {
		s.t.Fatalf("%s has run in %v, want %v", image, got, want)
	}
}

func TestASplitJobRunsOnceAndInTheFirstWave(t *testing.T) {
	s := install(t, 3, migrating())
	s.wantRuns("m1", "m2")
	for _, m := range s.members {
		s.do(func() { m.draining = true })
		s.do(func() { m.draining = false })
	}
	s.ship("m2", "v2")
	s.wantWait(v1alpha1.ReasonAwaitingApproval, "second")
	s.wantRuns("m2", "m2")
	s.pass()
	s.wantReady()
	s.wantRuns("m1", "m2")
	s.wantRuns("m2", "m2")
}

func TestARollbackDoesNotRunASplitJobInAnotherMember(t *testing.T) {
	s := install(t, 3, migrating())
	s.do(func() { s.members[1].draining = true })
	s.change(func(spec *spec) { spec.waves = nil })
	s.ship("m2", "v2")
	s.do(func() { s.rollBack("previous") })
	s.wantReady()
	s.wantRuns("m1", "m2")
}

func TestAWaveHasItsOwnSteps(t *testing.T) {
	release := releaseOf(web(12, step("1", approval())))
	release.waves = []v1alpha1.Wave{wave("first", v1alpha1.Gates{}), wave("second", v1alpha1.Gates{})}
	release.waves[0].Steps = []v1alpha1.Step{}
	release.waves[1].Steps = []v1alpha1.Step{step("50%", approval())}
	s := install(t, 3, release)
	s.ship("v2")
	s.wantLayout("web[v2 4/4]", "web[v1 2/2 v2 2/2]", "web[v1 4/4]")
	s.pass()
	s.wantLayout("web[v2 4/4]", "web[v2 4/4]", "web[v1 3/3 v2 1/1]")
	s.pass()
	s.wantReady()
}
