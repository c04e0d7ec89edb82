package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// position is how far the attempt has come in this pass, and what it asks of the later phases.
type position struct {
	// demands and phases are parallel to the components. A phase is empty if the attempt has nothing to say.
	demands []demand
	phases  []v1alpha1.ComponentPhase
	// queries and checkJobs are the measurements that checks wait for.
	queries   []Request
	checkJobs map[*member][]v1alpha1.CheckOrder
	// failing is set when the attempt has a failure that is not rolled back.
	failing bool
}

// demand is what the attempt asks of a component's instances in the current wave.
type demand struct {
	mode mode
	// count is the number of new replicas at a step, and extra says that they come on top of the old ones.
	count int32
	extra bool
	// pastStranded lets updates in place go on although members of other waves fail.
	pastStranded bool
}

type mode int

const (
	// idle instances run their baseline.
	idle mode = iota
	// stepping instances run the step's count of the goal between them, and their baseline for the rest.
	stepping
	// finishing instances run the goal.
	finishing
	// holding instances keep the mix that they have.
	holding
)

// rollout is what the waves, steps and gates of phase 4 share: its inputs, and the position that they fill in.
type rollout struct {
	*snapshot
	attempt    *ledger.Attempt
	components []*component
	placed     placementResult

	// carried holds the members that the current wave goes back without.
	carried []*member

	out   *position
	notes *notes
}

// advance moves the attempt through as many waves, components and steps as the reports allow. If the attempt turns
// back, it joins the components again in place, since their goals and their order change.
func advance(s *snapshot, components []*component, placed placementResult, n *notes) *position {
	a := s.ledger.Attempt
	out := &position{
		demands:   make([]demand, len(components)),
		phases:    make([]v1alpha1.ComponentPhase, len(components)),
		checkJobs: map[*member][]v1alpha1.CheckOrder{},
	}
	r := &rollout{snapshot: s, attempt: a, components: components, placed: placed, out: out, notes: n}
	assignWaves(s)
	keepWhatRunsInstead(components)
	keepFoundGoals(components)
	for a.Running() && !a.PastLastWave() {
		wasReverted, discardNotes := a.Reverted(), n.checkpoint()
		r.carried = nil
		passed := runWave(r)
		if a.Reverted() != wasReverted {
			// What the abandoned direction was waiting for no longer matters.
			discardNotes()
			copy(components, joinComponents(s, placed.wanted))
			continue
		}
		if !passed {
			break
		}
		a.Passed++
		a.Current = ledger.Progress{}
		a.Progress = nil
		for _, c := range components {
			c.rules = a.RulesNow(c.Workload)
		}
		r.carryOver()
		if a.PastLastWave() && !a.Reverted() {
			promote(s)
		}
	}
	if !a.Running() || a.PastLastWave() {
		clear(out.demands)
	}
	if a.Phase == v1alpha1.AttemptFailed && !a.Halted && !out.failing && !placed.blocked {
		// The cause of the failure is gone.
		clearFailure(s.ledger, a.Revision)
		a.Phase = v1alpha1.AttemptProgressing
		a.Reason, a.Message = "", ""
	}
	updateSharedVersions(s, placed.blocked)
	for _, c := range components {
		updateBaselines(s, c)
	}
	return out
}

// fail follows onFailure for a component, or with nil for the shared objects.
func (r *rollout) fail(c *component, reason, message string) {
	a := r.attempt
	policy := r.in.OnFailure
	if c != nil {
		policy = c.Rollout.OnFailure
		r.out.phases[c.index] = v1alpha1.ComponentFailed
	}
	w := v1alpha1.Wait{Reason: reason, Component: c.name(), Message: message}
	switch {
	case a.Reverted():
		w.Message = "the rollback is stuck: " + message + "; fix that, or apply a new revision"
	case policy == v1alpha1.FailureRollback && !a.Back && !r.installing():
		giveUp(r.snapshot, reason, message)
		return
	default:
		if !r.out.failing {
			recordFailure(r.ledger, a.Revision, reason, message)
			a.Phase = v1alpha1.AttemptFailed
			a.Reason, a.Message = reason, message
		}
		if reason != v1alpha1.ReasonCheckFailed {
			w.Message += "; it goes on once that is fixed"
		}
		w.Message += fmt.Sprintf("; otherwise apply a new revision, or `slipway retry %s`", r.in.Release)
	}
	r.out.failing = true
	r.notes.wait(stalled, w)
}

// assignWaves puts each member in the first wave that matches it. One that the attempt has reached stays where it is.
func assignWaves(s *snapshot) {
	a := s.ledger.Attempt
	waveOf := waveFinder(a.Waves)
	for m := range s.tracked {
		assigned := m.state.Wave >= 0
		if assigned && (a.Back || m.state.Wave <= a.Passed) {
			continue
		}
		if wave := waveOf(m.Labels); !assigned || wave >= a.Passed {
			m.state.Wave = wave
		}
	}
}

// waveFinder returns a function that gives the index of the first wave to match some labels, or else the number of waves.
func waveFinder(waves []v1alpha1.Wave) func(labels.Set) int {
	selectors := make([]labels.Selector, len(waves), len(waves)+1)
	for i, w := range waves {
		selectors[i] = waveSelector(w)
	}
	selectors = append(selectors, labels.Everything())
	return func(set labels.Set) int {
		return slices.IndexFunc(selectors, func(s labels.Selector) bool { return s.Matches(set) })
	}
}

func waveSelector(w v1alpha1.Wave) labels.Selector {
	if w.Selector == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// keepFoundGoals lets an instance keep the goal if it was found running that alone, with no order to explain it. A
// hub that has been restored would otherwise bring the old version back, only to replace it again step by step.
func keepFoundGoals(components []*component) {
	for _, c := range components {
		for _, w := range c.instances {
			if !w.hasOldVersion() || len(w.Cells) != 1 {
				continue
			}
			found := ledger.WorkloadVersion{Hash: w.goal.Hash}
			if only := &w.Cells[0]; only.WorkloadVersion == found && only.First && !only.Canary {
				w.Baseline = *w.goal
			}
		}
	}
}

// updateSharedVersions gives the goal's shared objects to every member that the attempt has reached.
func updateSharedVersions(s *snapshot, blocked bool) {
	a := s.ledger.Attempt
	for m := range s.tracked {
		switch state := m.state; {
		case a.HasPassed(state.Wave) || (state.Wave == a.CurrentWave() && a.Current.Started):
			state.Version, state.Back = a.Goal(state), a.Back
		case state.Version == "":
			state.Version = state.Stable
		case state.Report.Problem.Rejected && state.Stable != "" && !blocked:
			// A member starts nothing of an order that it rejects, so it cannot keep one until its wave comes.
			state.Version, state.Back = state.Stable, true
		}
		// One that has never run the Release has nothing to go back to, and must take all of it.
		m.state.Back = m.state.Back && m.state.Joining == nil
	}
}

// updateBaselines makes the goal the baseline of every instance that the attempt has gone past. That includes those
// that joined since, and those that were failed over at the time.
func updateBaselines(s *snapshot, c *component) {
	a := s.ledger.Attempt
	done := a.Progress[c.Workload].Done
	for _, w := range c.instances {
		state := w.member.state
		if w.Baseline.Version == "" && w.Baseline.Hash != "" && w.Main() == nil {
			// Nothing is left of what was found running, and nothing defines it.
			w.Baseline = s.definition(state.Stable, c.Workload)
			w.Ordered = w.Baseline
		}
		passed := a.HasPassed(state.Wave) || (state.Wave == a.CurrentWave() && done)
		if passed && w.goal.Hash != "" && w.Baseline != *w.goal {
			w.Behind = w.Behind || w.Ordered.Hash != w.goal.Hash
			w.Baseline = *w.goal
		}
		w.Behind = w.Behind && !w.runs(w.Baseline)
	}
}
