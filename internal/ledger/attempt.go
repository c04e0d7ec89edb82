package ledger

import (
	"maps"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// Attempt is the latest attempt, with the rules that were fixed at its start and its position among them.
type Attempt struct {
	v1alpha1.Attempt `json:",inline"`
	// Source is the spec's revision at the start. It differs from Revision in a rollback that a person asked for.
	Source string `json:"source"`
	// Reconsidered is the generation of the latest spec that has come during the attempt, with the same revision.
	Reconsidered int64 `json:"reconsidered,omitempty"`

	// Waves, and each workload's Rules, never change after the start.
	Waves []v1alpha1.Wave         `json:"waves,omitempty"`
	Rules map[string]RolloutRules `json:"courses,omitempty"`
	// Back runs the waves and the dependency order in reverse, without steps or gates.
	Back bool `json:"back,omitempty"`
	// Halted is set after an abort with no revision to go back to.
	Halted bool `json:"halted,omitempty"`

	// Passed counts the waves that are finished. Once all are, only pruning is left.
	Passed int `json:"passed,omitempty"`
	// Current is the progress of the current wave, and Progress that of each workload in it.
	Current  Progress            `json:"current,omitzero"`
	Progress map[string]Progress `json:"progress,omitempty"`
}

// RolloutRules say how one workload goes through an attempt.
type RolloutRules struct {
	Steps []v1alpha1.Step `json:"steps,omitempty"`
	// Extra runs a step's new replicas on top of the old ones.
	Extra bool `json:"extra,omitempty"`
	// After lists the workloads that must finish first.
	After []string `json:"after,omitempty"`
	// FollowsWaves is set if a wave's own steps replace these.
	FollowsWaves bool `json:"followsWaves,omitempty"`
}

// RulesIn returns a workload's rules in one of the waves. Any other index gives its own.
func (a *Attempt) RulesIn(wave int, workload string) RolloutRules {
	rules := a.Rules[workload]
	if rules.FollowsWaves && wave >= 0 && wave < len(a.Waves) && a.Waves[wave].Steps != nil {
		rules.Steps = a.Waves[wave].Steps
	}
	return rules
}

// RulesNow returns a workload's rules in the current wave.
func (a *Attempt) RulesNow(workload string) RolloutRules { return a.RulesIn(a.CurrentWave(), workload) }

// Progress is a position within a wave.
type Progress struct {
	Started bool `json:"started,omitempty"`
	// Changed is set if the wave has something to change.
	Changed bool `json:"changed,omitempty"`
	Done    bool `json:"done,omitempty"`
	Step    int  `json:"step,omitempty"`
	// Reached is when the current soak began.
	Reached time.Time `json:"reached,omitzero"`
	// Met is the count at which an autoscaled workload has reached its step.
	Met int32 `json:"met,omitempty"`
	// Best is the most new replicas that were safe at once. Exceeding it counts as progress.
	Best int32 `json:"best,omitempty"`
	// Spent and Running make a stopwatch of the time without progress: the time counted so far, and the last start.
	Spent   time.Duration `json:"spent,omitempty"`
	Running time.Time     `json:"running,omitzero"`
}

// Running reports whether there is an attempt, and it still has something to do.
func (a *Attempt) Running() bool {
	return a != nil && !a.Halted && a.EndedAt == nil
}

// Reverted reports whether the attempt has turned back to the stable revision.
func (a *Attempt) Reverted() bool {
	return a.Phase == v1alpha1.AttemptRollingBack || a.Phase == v1alpha1.AttemptRolledBack
}

// PastLastWave reports whether every wave is finished.
func (a *Attempt) PastLastWave() bool { return a.Passed >= len(a.Waves) }

// CurrentWave returns the index of the wave in progress. Past the last wave, it is out of range.
func (a *Attempt) CurrentWave() int {
	if a.Back {
		return len(a.Waves) - 1 - a.Passed
	}
	return a.Passed
}

// HasPassed reports whether a wave is finished.
func (a *Attempt) HasPassed(wave int) bool {
	if a.Back {
		return wave > a.CurrentWave()
	}
	return wave < a.CurrentWave()
}

// Goal returns the version that the attempt is heading for in a member.
func (a *Attempt) Goal(m *MemberState) string {
	if a.Reverted() {
		return m.Stable
	}
	return m.Target
}

func (a *Attempt) clone() *Attempt {
	if a == nil {
		return nil
	}
	out := *a
	out.Checks = slices.Clone(a.Checks)
	out.Approvals = slices.Clone(a.Approvals)
	out.Progress = maps.Clone(a.Progress)
	return &out
}
