package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// waveRun works on the current wave.
type waveRun struct {
	*rollout
	wave v1alpha1.Wave
	// inWave holds the wave's members.
	inWave []*member
}

// runWave takes the current wave as far as it can go, and reports whether it is passed.
func runWave(r *rollout) bool {
	a := r.attempt
	run := waveRun{rollout: r, wave: a.Waves[a.CurrentWave()]}
	for m := range r.tracked {
		if m.state.Wave == a.CurrentWave() {
			run.inWave = append(run.inWave, m)
		}
	}
	a.Wave = run.wave.Name
	if r.paused() {
		r.notes.wait(gated, v1alpha1.Wait{
			Reason:  v1alpha1.ReasonPaused,
			Message: fmt.Sprintf("the Release is paused: `slipway resume %s` goes on", r.in.Release),
		})
	}
	// A rollout does not begin on a placement that is refused, but a rollback must not wait for one.
	unplaced := r.placed.unplaced && !a.Back && (!a.Current.Started || r.installing())
	held := r.placed.blocked || r.paused() || unplaced
	if !a.Current.Started {
		if held {
			clear(r.out.demands)
			return false
		}
		run.start()
	}

	done, wasReverted := true, a.Reverted()
	for _, c := range inDependencyOrder(r.components) {
		done = runComponent(r, c) && done
		if a.Reverted() != wasReverted {
			return false
		}
	}
	done = run.runHooks(done) && done
	if a.Reverted() != wasReverted {
		return false
	}
	if !run.checkSharedObjects(done) || !done || held {
		a.Current.Reached = time.Time{}
		return false
	}
	return a.Back || !run.wave.Any() || run.passGates()
}

// inDependencyOrder puts each component after its dependencies, which all have fewer dependencies than it has.
func inDependencyOrder(components []*component) []*component {
	return slices.SortedStableFunc(slices.Values(components), func(a, b *component) int {
		return cmp.Compare(len(a.dependencies), len(b.dependencies))
	})
}

// start records what the wave changes. Its gates apply if its members get anything that has not completed, even what
// an earlier attempt had already brought them.
func (r waveRun) start() {
	a := r.attempt
	changed := len(r.inWave) == 0 || slices.ContainsFunc(r.inWave, func(m *member) bool {
		goal, sent := r.digest(a.Goal(m.state)), m.state.Version
		return goal != r.digest(m.state.Stable) || (sent != "" && goal != r.digest(sent))
	})
	a.Current = ledger.Progress{Started: true, Changed: changed}
	a.Progress = map[string]ledger.Progress{}
	for _, c := range r.components {
		changed := slices.ContainsFunc(c.inWave(a.CurrentWave()), instance.needsNewPods)
		a.Progress[c.Workload] = ledger.Progress{Changed: changed}
	}
}

func (r waveRun) digest(version string) string {
	if v := r.in.Versions[version]; v != nil {
		return v.Digest
	}
	return version
}

// checkSharedObjects reports whether the wave's members have applied the shared objects, and fails the attempt if
// they cannot. Those objects may need the workloads, so their deadline runs only once the workloads are done.
func (r waveRun) checkSharedObjects(workloadsDone bool) bool {
	if r.attempt.Back {
		return r.sentBack()
	}
	applied, stuck := true, ""
	for _, m := range r.inWave {
		if !isAwaited(m) {
			continue
		}
		problem := m.state.Report.Problem
		switch {
		case !r.reportsOnGoal(m):
			applied = false
		case problem.Rejected:
			r.fail(nil, v1alpha1.ReasonRejected, fmt.Sprintf("%s rejects %s", m.Name, problem.Message))
			return false
		case !m.state.Report.Applied:
			applied = false
			if stuck == "" && problem.Message != "" {
				stuck = fmt.Sprintf("in %s, %s", m.Name, problem.Message)
			}
		}
	}

	if !workloadsDone || stuck == "" || r.paused() {
		stopDeadline(&r.attempt.Current, r.in.Now)
		return applied
	}
	if expiry := runDeadline(&r.attempt.Current, r.in.Now, r.in.Deadline); r.in.Now.Before(expiry) {
		r.notes.wakeAt(expiry)
	} else {
		r.fail(nil, v1alpha1.ReasonDeadlineExceeded, fmt.Sprintf("no progress for %s: %s", r.in.Deadline, stuck))
	}
	return false
}

// isAwaited is false for a member that the Release does without, or is leaving.
func isAwaited(m *member) bool {
	state := m.state
	if state.SharedObjects.FailedOver || state.Action == v1alpha1.ActionRemove || m.heldOut() {
		return false
	}
	counts := func(w *ledger.WorkloadState) bool { return !w.FailedOver }
	return !m.Silent || state.SharedObjects.Placed || slices.ContainsFunc(state.Workloads, counts)
}

// reportsOnGoal reports whether a member's last report is about this attempt's shared objects.
func (r waveRun) reportsOnGoal(m *member) bool {
	state := m.state
	sent := state.Version == r.attempt.Goal(state) && state.Attempt == r.attempt.Number
	return m.active && state.Action == v1alpha1.ActionRun && sent && state.Report.Order >= state.VersionSince
}

func (r waveRun) passGates() bool {
	progress, name := &r.attempt.Current, r.wave.Name
	if !progress.Changed {
		return true
	}
	if !r.hasReadyPod() {
		progress.Reached = time.Time{}
		r.notes.wait(stalled, v1alpha1.Wait{
			Reason: v1alpha1.ReasonNoMembers,
			Message: fmt.Sprintf("wave %s has no member with a ready pod, so its gates cannot pass: "+
				"give it one, or change rollout.waves and run `slipway retry %s`", name, r.in.Release),
		})
		return false
	}
	g := gate{Gates: r.wave.Gates, id: "wave/" + name, state: "wave " + name + " is complete"}
	return passGate(r.rollout, g, progress)
}

// hasReadyPod reports whether the wave has something for its gates to judge. Without workloads, a member will do.
func (r waveRun) hasReadyPod() bool {
	hasWorkloads := false
	for _, c := range r.components {
		dropped := len(c.instances) > 0 && !slices.ContainsFunc(c.instances, func(w instance) bool { return w.goal.Hash != "" })
		hasWorkloads = hasWorkloads || (c.wanted && !dropped)
		if slices.ContainsFunc(c.inWave(r.attempt.CurrentWave()), func(w instance) bool { return w.safe() > 0 }) {
			return true
		}
	}
	return !hasWorkloads && slices.ContainsFunc(r.inWave, func(m *member) bool { return m.active })
}
