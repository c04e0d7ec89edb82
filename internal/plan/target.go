package plan

import (
	"slices"

	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/place"
)

// target is what an instance should have now, were there no budget.
type target struct {
	instance
	// want holds a count for each cell. It is parallel to Cells.
	want []int32
	// switchTo is the version that the main cell should be updated to in place, or nil.
	switchTo *ledger.WorkloadVersion
	// withheld counts the wanted replicas of the main cell that the pool has no room for yet.
	withheld int32
}

// newTarget returns a target that wants no pods.
func newTarget(w instance) *target {
	return &target{instance: w, want: make([]int32, len(w.Cells))}
}

// setTargets returns a target for each of a component's instances.
func setTargets(s *snapshot, c *component, d demand) []*target {
	a := s.ledger.Attempt
	wave, step := a.CurrentWave(), a.Progress[c.Workload].Step
	rollingOut := a.Running() && !a.PastLastWave()
	// A pause also keeps what an earlier attempt has left behind.
	paused := rollingOut && (s.paused() || c.Paused)
	routed := rollingOut && routesTrafficInAnyWave(a, c)
	newCounts := spreadStep(c, d, wave)

	targets := make([]*target, len(c.instances))
	for i, w := range c.instances {
		t := newTarget(w)
		targets[i] = t
		mode := d.mode
		if w.member.state.Wave != wave || w.goal.Hash == "" {
			mode = idle
		}
		if w.takesOrders() && mode != holding {
			w.Traffic = nil
			if routed && w.goal.SideBySide {
				w.Traffic = trafficOrder(c, w, mode, step)
			}
		}
		switch {
		case !w.takesOrders() || w.Remove:
			t.keepOrdered()
		case !a.Halted && t.followHooks(s, c, mode):
		case a.Halted || mode == holding || (mode == idle && (w.Baseline.Hash == "" || paused)):
			t.keepMix()
		case mode == finishing || (mode == stepping && !w.hasOldVersion()):
			t.aim(c, d, *w.goal, 0)
		case mode == stepping:
			t.aim(c, d, w.Baseline, newCounts[i])
		case w.Behind && w.Ordered.Hash != w.Baseline.Hash && (c.Paused || waitsForDependency(c, w)):
			t.keepMix()
		default:
			t.aim(c, d, w.Baseline, 0)
		}
	}
	return targets
}

// asOrdered returns targets that want nothing but what is ordered.
func asOrdered(instances []instance) []*target {
	targets := make([]*target, len(instances))
	for i, w := range instances {
		targets[i] = newTarget(w)
		targets[i].keepOrdered()
	}
	return targets
}

// waitsForDependency keeps the dependency order in a member that catches up on its own.
func waitsForDependency(c *component, w instance) bool {
	return slices.ContainsFunc(c.dependencies, func(d *component) bool {
		other := w.member.state.Workload(d.Workload)
		return other != nil && other.Behind && (w.Ordered.Hash != "" || c.Job || d.Job)
	})
}

// spreadStep divides a step's new replicas over the wave's members, in proportion to their shares. New replicas stay
// where they have started, so a change of weights restarts as few as it can. The result is parallel to c.instances.
func spreadStep(c *component, d demand, wave int) []int32 {
	if d.mode != stepping {
		return nil
	}
	claims := make([]place.Claim, len(c.instances))
	var started int32
	wholeMembers := false
	for i, w := range c.instances {
		if w.member.state.Wave != wave || w.goal.Hash == "" || w.FailedOver || !w.hasOldVersion() {
			continue
		}
		// New pods from before a change of treatment are part of the step for as long as they have to stay.
		stays := !w.takesOrders() || (w.usesCanary() && !inOneWorkload(w.WorkloadState))
		if earlier := w.Cell(w.goal.Hash, !w.usesCanary()); earlier != nil && stays {
			d.count = max(0, d.count-earlier.Steady())
			continue
		}
		replicas := w.replicas()
		claims[i] = place.Claim{Weight: int64(replicas), Max: replicas}
		wholeMembers = wholeMembers || (c.inPlace && !w.usesCanary() && replicas > 0)
		if cell := w.Cell(w.goal.Hash, w.usesCanary()); cell != nil {
			claims[i].Min = min(cell.Steady(), replicas)
			started += claims[i].Min
		}
	}
	if wholeMembers {
		return pickMembers(c.instances, claims, d.count)
	}
	if started > d.count {
		for i, claim := range claims {
			claims[i] = place.Claim{Weight: claim.Weight, Max: claim.Min}
		}
	}
	return place.Divide(d.count, claims)
}

// keepOrdered wants what is ordered, apart from spares.
func (t *target) keepOrdered() {
	for i := range t.Cells {
		t.want[i] = t.Cells[i].Steady()
	}
}

// keepMix wants the mix that is ordered, with any change of share going to the version that the instance came from.
func (t *target) keepMix() {
	filler := t.Baseline
	if t.Behind || filler.Hash == "" || t.InPlace {
		filler = t.Ordered
	}
	if filler.Hash != "" {
		filler = t.orWhatRuns(filler)
	}
	left := t.Share
	for i := range t.Cells {
		switch c := &t.Cells[i]; {
		case c.Canary:
			t.want[i] = c.Steady()
		case c.Hash != filler.Hash:
			t.want[i] = min(c.Steady(), left)
			left -= t.want[i]
		}
	}
	if t.Extra {
		left = t.Share
	}
	if filler.Hash != "" {
		t.wantCell(filler, false, left)
	}
}

// aim wants n replicas of the goal, and the rest of the share in another version.
func (t *target) aim(c *component, d demand, rest ledger.WorkloadVersion, n int32) {
	if c.inPlace {
		t.aimInPlace(d, rest, n)
		return
	}
	if rest = t.orWhatRuns(rest); rest.Hash == t.goal.Hash {
		n = 0
	}
	// A member whose new pods are to get only some of the requests needs old pods for the others.
	keepsOldPods := n >= t.Share && t.Traffic != nil && t.Traffic.Percent < 100
	t.Extra = n > 0 && (d.extra || keepsOldPods)
	t.Ordered = rest
	t.InPlace = false
	if t.Extra {
		t.wantCell(rest, false, t.Share)
	} else {
		// A step is of the running count, which may be above the share.
		t.wantCell(rest, false, max(0, t.Share-n))
	}
	if n > 0 {
		t.wantCell(*t.goal, false, n)
	}
}

// orWhatRuns returns a version, or the main cell's if that one was only found running and is gone. Nothing brings it back.
func (w instance) orWhatRuns(v ledger.WorkloadVersion) ledger.WorkloadVersion {
	if main := w.Main(); main != nil && v.Version == "" && w.Cell(v.Hash, false) == nil {
		return main.WorkloadVersion
	}
	return v
}

// wantCell wants n replicas of a version, in a cell that it adds if need be. It also records in the cell which
// version defines it.
func (t *target) wantCell(v ledger.WorkloadVersion, canary bool, n int32) {
	i := t.indexOf(t.Cell(v.Hash, canary))
	if i < 0 {
		// Pods that were only found running can be scaled where they are, but not created anew.
		if n == 0 || v.Version == "" {
			return
		}
		i = len(t.Cells)
		t.Cells = append(t.Cells, ledger.Cell{Canary: canary, Answered: true})
		t.want = append(t.want, 0)
	}
	if c := &t.Cells[i]; v.Version != "" || c.Version == "" {
		c.WorkloadVersion = v
	}
	t.want[i] = n
}

// indexOf returns the index of one of the target's cells, or -1 for nil.
func (t *target) indexOf(c *ledger.Cell) int {
	for i := range t.Cells {
		if &t.Cells[i] == c {
			return i
		}
	}
	return -1
}

// dropGoneCells forgets the cells that have no pods and no order for any.
func (t *target) dropGoneCells() {
	for i := len(t.Cells) - 1; i >= 0; i-- {
		if t.Cells[i].Gone() {
			t.Cells = slices.Delete(t.Cells, i, i+1)
			t.want = slices.Delete(t.want, i, i+1)
		}
	}
}

// needsOrder reports whether the cell at an index has yet to be ordered to its count or its version.
func (t *target) needsOrder(i int) bool {
	c := &t.Cells[i]
	return c.Ordered != t.want[i] || (t.switchTo != nil && c == t.Main())
}

// reached reports whether the instance has all that is wanted of it, ready.
func (t *target) reached() bool {
	unsettled := t.InOrder() && !t.Settled && t.member.active && !t.member.heldOut()
	short := t.Baseline.Hash != "" && t.Sum((*ledger.Cell).Safe) < t.Share
	if !t.member.trusted || t.Remove || unsettled || short {
		return false
	}
	for i := range t.Cells {
		c := &t.Cells[i]
		if !c.Answered || t.needsOrder(i) || c.Safe() < t.want[i]-c.Spare || (c.Switched && !c.Complete) {
			return false
		}
	}
	return true
}
