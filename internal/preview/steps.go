package preview

import (
	"cmp"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
)

// Step is one stage of a rollout. Without a Component, it is a gate that holds the whole Release.
type Step struct {
	Kind StepKind `json:"kind"`
	// Wave is empty for the members that no wave matches.
	Wave      string `json:"wave,omitempty"`
	Component string `json:"component,omitempty"`
	// Workload tells apart two components of one name, while one replaces the other.
	Workload string `json:"workload,omitempty"`
	// Name is that of a step in the spec.
	Name string `json:"name,omitempty"`
	// Members are those in which pods start or stop, or whose owners are asked.
	Members []string `json:"members,omitempty"`
	// Updated counts the fleet's replicas of the new revision once the step is reached.
	Updated *int32 `json:"updated,omitempty"`
	// LowestReady is the fewest ready replicas in the fleet during the step, if no pod fails. A Job has none.
	LowestReady *int32 `json:"lowestReady,omitempty"`
	// Floor is absent for a Job, and for a component that is installed or removed.
	Floor *int32 `json:"floor,omitempty"`
	// AtOnce is the most members in which the workload's own controller replaces pods at the same time.
	AtOnce int32 `json:"atOnce,omitempty"`
	// Traffic is the share of requests that the step sets.
	Traffic string `json:"traffic,omitempty"`
	// Gates hold the rollout once the step is reached.
	v1alpha1.Gates `json:",inline"`
}

// StepKind says what a Step is.
type StepKind string

// Kinds of step.
const (
	// StepConsent waits for the owners of members.
	StepConsent StepKind = "Consent"
	// StepWithdrawal waits for the approval of a placement that leaves most members.
	StepWithdrawal StepKind = "Withdrawal"
	// StepCanary is a step in the spec.
	StepCanary StepKind = "Canary"
	// StepFinish brings all of a component's replicas in the wave to the revision.
	StepFinish StepKind = "Finish"
	// StepInstall starts a component that ran nowhere.
	StepInstall StepKind = "Install"
	// StepHook runs a hook.
	StepHook StepKind = "Hook"
	// StepRemove stops a component that has left the Release.
	StepRemove StepKind = "Remove"
	// StepResize starts, moves or removes replicas, and changes no version.
	StepResize StepKind = "Resize"
	// StepWaveGate is the gates of a wave that is complete.
	StepWaveGate StepKind = "WaveGate"
)

// journal holds the steps in the order in which they began.
type journal struct {
	steps []Step
	index map[position]int
}

type position struct {
	kind     StepKind
	workload string
	// waves counts the waves that have been passed.
	waves, step int
	back        bool
}

// at returns the step at a position. If there is none yet, it adds start.
func (j *journal) at(p position, start Step) *Step {
	if _, known := j.index[p]; !known {
		if j.index == nil {
			j.index = map[position]int{}
		}
		start.Kind = p.kind
		j.index[p] = len(j.steps)
		j.steps = append(j.steps, start)
	}
	return &j.steps[j.index[p]]
}

func (f *forecast) noteConsent() {
	if f.before.Spec != nil && f.before.Spec.Revision == f.after.Spec.Revision {
		return
	}
	for _, ask := range f.after.Asks(f.catalog, f.in, f.fleetMembers) {
		step := f.at(position{kind: StepConsent}, Step{})
		step.Members = append(step.Members, ask.Member.Name)
	}
}

// activity is where one workload's pods start or stop in one pass.
type activity struct {
	members []string
	// inPlace counts the members in which it is updated in place.
	inPlace int32
}

func (a activity) with(member string, made moves) activity {
	a.members = append(a.members, member)
	if made.inPlace {
		a.inPlace++
	}
	return a
}

// noteSteps records one pass of the planner. moved is keyed by workload.
func (f *forecast) noteSteps(moved map[string]activity) {
	a := f.state.Ledger.Attempt
	isWithdrawal := func(gate string) bool { return strings.HasPrefix(gate, "placement/") }
	if slices.ContainsFunc(f.result.PendingApprovals, isWithdrawal) {
		f.at(position{kind: StepWithdrawal}, Step{Gates: v1alpha1.Gates{Approval: &v1alpha1.ApprovalGate{}}})
	}
	atWaveGate := a.EndedAt == nil && a.Current.Started && a.Current.Changed && !a.Back
	for _, c := range f.in.Components {
		progress := a.Progress[c.Workload]
		changing := a.EndedAt == nil && progress.Started && progress.Changed && !progress.Done
		atWaveGate = atWaveGate && (progress.Done || !progress.Changed)
		at := position{kind: StepResize, workload: c.Workload}
		start := Step{Component: c.Name, Workload: c.Workload}
		switch steps := a.RulesNow(c.Workload).Steps; {
		case changing && !a.Back && progress.Step < len(steps):
			step := steps[progress.Step]
			at = position{kind: StepCanary, workload: c.Workload, waves: a.Passed, step: progress.Step}
			start.Wave = a.Wave
			start.Name = step.Name
			start.Traffic = step.Traffic
			start.Gates = step.Gates
		case len(moved[c.Workload].members) == 0:
			continue
		case f.leaving[c.Workload]:
			at.kind = StepRemove
		case f.isDue(c.Workload, moved[c.Workload].members):
			at = position{kind: StepHook, workload: c.Workload, waves: a.Passed}
			start.Wave = a.Wave
		case f.isHook(c.Workload):
			at.kind = StepRemove
		case changing && !f.running[c.Workload]:
			at = position{kind: StepInstall, workload: c.Workload, waves: a.Passed}
			start.Wave = a.Wave
		case changing:
			at = position{kind: StepFinish, workload: c.Workload, waves: a.Passed, back: a.Back}
			start.Wave = a.Wave
		}
		f.measure(f.at(at, start), c, moved[c.Workload])
	}
	if atWaveGate && a.Waves[a.Passed].Any() {
		f.at(position{kind: StepWaveGate, waves: a.Passed}, Step{Wave: a.Wave, Gates: a.Waves[a.Passed].Gates})
	}
}

// isDue reports whether a workload is a hook that any of some members runs.
func (f *forecast) isDue(workload string, members []string) bool {
	return slices.ContainsFunc(members, func(name string) bool {
		state := f.state.Ledger.Member(name)
		return state != nil && state.Hooks.IsDue(workload)
	})
}

// isHook reports whether the spec's revision has a workload as a hook.
func (f *forecast) isHook(workload string) bool {
	for id, v := range f.in.Versions {
		if _, ok := v.Hooks[workload]; ok && ledger.RevisionOf(id) == f.in.Revision {
			return true
		}
	}
	return false
}

// measure updates a step with the counts after one pass.
func (f *forecast) measure(step *Step, c plan.Component, moved activity) {
	step.AtOnce = max(step.AtOnce, moved.inPlace)
	for _, name := range moved.members {
		if i, known := slices.BinarySearch(step.Members, name); !known {
			step.Members = slices.Insert(step.Members, i, name)
		}
	}
	if step.Kind == StepHook {
		return
	}
	var ready, updated int32
	for _, m := range f.state.Ledger.Members {
		if a := f.members[m.Member].apps[c.Workload]; a != nil && !m.Silent {
			ready += a.count(readyPods)
			updated += a.countWithCanaries(podsOf(f.hash(m.Target, c.Workload)))
		}
	}
	step.Updated = &updated
	if c.Job {
		return
	}
	step.LowestReady = new(min(ready, *cmp.Or(step.LowestReady, &ready)))
	if step.Kind == StepInstall || step.Kind == StepRemove {
		return
	}
	floor := f.status(c.Workload).Floor
	step.Floor = new(min(floor, *cmp.Or(step.Floor, &floor)))
}

// status returns a workload's status in the latest pass. It is zero for one that is gone.
func (f *forecast) status(workload string) v1alpha1.ComponentStatus {
	for _, status := range f.result.Components {
		if status.Workload == workload {
			return status
		}
	}
	return v1alpha1.ComponentStatus{}
}
