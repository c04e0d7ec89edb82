package plan

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// component is a workload's policy, joined with its state in each member and with the attempt's rules for it.
type component struct {
	*Component
	// index is its place in Input.Components, and so most likely among a member's workloads too.
	index int
	// wanted is false for a workload that is only waiting to be removed.
	wanted bool
	// rules are those of the current wave.
	rules     ledger.RolloutRules
	instances []instance
	// inPlace is set if any version involved is updated in place.
	inPlace bool
	// autoscaled is set if someone else owns the count in any member, and inHand if the planner owns or carries one.
	autoscaled, inHand bool
	// dependencies holds the components that it comes after in this attempt, directly or not.
	dependencies []*component
}

// joinComponents returns a component for each of the input's, in the same order.
func joinComponents(s *snapshot, wanted map[string]bool) []*component {
	components := make([]*component, len(s.in.Components))
	for i := range components {
		components[i] = joinComponent(s, i)
		components[i].wanted = wanted[components[i].Workload]
	}
	linkDependencies(components, s.ledger.Attempt.Back)
	return components
}

// joinComponent returns one of the input's components with its instances, but not its dependencies.
func joinComponent(s *snapshot, index int) *component {
	policy := &s.in.Components[index]
	c := &component{Component: policy, index: index, rules: s.ledger.Attempt.RulesNow(policy.Workload)}
	c.autoscaled = policy.External
	c.findInstances(s)
	return c
}

// counted reports whether the ordered counts are real ones. Those of a DaemonSet are not, nor an autoscaler's minimums.
func (c *component) counted() bool { return !c.Unit && (!c.autoscaled || c.inHand) }

func (c *component) findInstances(s *snapshot) {
	c.instances = make([]instance, 0, len(s.members))
	// Most members are heading for the same version as the one before them.
	version, goal := "", &ledger.WorkloadVersion{}
	for m := range s.tracked {
		w := m.state.WorkloadAt(c.index, c.Workload)
		if w == nil {
			continue
		}
		if v := s.ledger.Attempt.Goal(m.state); v != version {
			version, goal = v, new(s.definition(v, c.Workload))
		}
		c.instances = append(c.instances, instance{WorkloadState: w, member: m, goal: goal})
		autoscaled := c.instances[len(c.instances)-1].autoscaled()
		c.autoscaled = c.autoscaled || autoscaled
		c.inHand = c.inHand || w.Carry != nil || (!autoscaled && w.Main() != nil)
	}
	c.inPlace = slices.ContainsFunc(c.instances, instance.needsInPlace)
	if slices.ContainsFunc(c.instances, instance.Foreign) {
		for i := range c.instances {
			c.instances[i].besideForeign = true
		}
	}
}

// linkDependencies gives each component the ones that it comes after, directly or through others: a dependency that
// does not change must not let its dependants overtake the ones behind it.
func linkDependencies(components []*component, reverse bool) {
	byWorkload := make(map[string]*component, len(components))
	for _, c := range components {
		byWorkload[c.Workload] = c
	}
	direct := map[*component][]*component{}
	for _, c := range components {
		for _, workload := range c.rules.After {
			later, earlier := c, byWorkload[workload]
			if earlier == nil {
				continue
			}
			if reverse {
				later, earlier = earlier, later
			}
			direct[later] = append(direct[later], earlier)
		}
	}
	for _, c := range components {
		all := slices.Clone(direct[c])
		for i := 0; i < len(all); i++ {
			for _, next := range direct[all[i]] {
				if !slices.Contains(all, next) {
					all = append(all, next)
				}
			}
		}
		// Policies kept from different revisions can form a cycle that no single spec has. Those edges are dropped.
		if !slices.Contains(all, c) {
			c.dependencies = all
		}
	}
}

// name is "" for nil, which stands for the Release as a whole.
func (c *component) name() string {
	if c == nil {
		return ""
	}
	return c.Name
}

// inWave returns the instances that a wave must bring to their goal.
func (c *component) inWave(wave int) []instance {
	outside := func(w instance) bool {
		leaving := w.Remove || w.member.state.Action == v1alpha1.ActionRemove
		return w.member.state.Wave != wave || w.goal.Hash == "" || w.FailedOver || leaving || w.member.heldOut()
	}
	if !slices.ContainsFunc(c.instances, outside) {
		return c.instances
	}
	return slices.DeleteFunc(slices.Clone(c.instances), outside)
}

// instance is one workload in one member.
type instance struct {
	*ledger.WorkloadState
	member *member
	// goal is the version that the attempt is heading for. It is zero if that revision lacks the workload.
	goal *ledger.WorkloadVersion
	// besideForeign is set if any member has a foreign HPA for the workload. All then update it in place.
	besideForeign bool
}

// needsInPlace reports whether an instance has its whole component updated in place.
func (w instance) needsInPlace() bool {
	return w.goal.InPlace || w.Baseline.InPlace || w.Ordered.InPlace || w.Switching() || w.Foreign()
}

// takesOrders reports whether a change of the instance would reach its member. Until a first install begins, a member
// has no version and can only be asked to report. And while the first order is unanswered, the member may turn out
// to run something already.
func (w instance) takesOrders() bool {
	return w.member.active && w.member.state.Version != "" && (w.Known || w.Since == 0)
}

// before returns the instance's state in the previous ledger, which is empty for a new one.
func (w instance) before() *ledger.WorkloadState {
	if before := w.member.previous.Workload(w.Workload); before != nil {
		return before
	}
	return &ledger.WorkloadState{}
}

// safe is the instance's part of the pods that count toward the floor.
func (w instance) safe() int32 {
	if !w.member.trusted || w.FailedOver {
		return 0
	}
	safe := w.Sum((*ledger.Cell).Safe)
	main := w.Main()
	if main == nil || main.Scale >= main.Safe() || (main.Scale == 0 && !w.idle()) {
		return safe
	}
	running := safe - main.Safe() + main.Scale
	if w.shareIsReal() {
		return running
	}
	// The pods that its owner does not want stand in for its own share, and for no other member's.
	return max(running, min(safe, w.Share))
}

// safeAtGoal counts the safe pods of the goal. An update in place has none until it is complete.
func (w instance) safeAtGoal() int32 {
	if !w.member.trusted {
		return 0
	}
	var n int32
	for i := range w.Cells {
		c := &w.Cells[i]
		switch {
		case c.Hash != w.goal.Hash || (w.MayMix(c) && !(c.Answered && c.Complete)):
		case w.MayMix(c) && w.autoscaled() && c.Steady() >= w.Share && c.Safe() >= c.Steady():
			// What its autoscaler runs beyond the order is of the goal too.
			n += w.replicas()
		default:
			n += min(c.Safe(), c.Steady())
		}
	}
	return n
}

// runs reports whether the instance has its full share of a version, ready, and nothing else.
func (w instance) runs(v ledger.WorkloadVersion) bool {
	if !w.member.trusted || !w.Known || !w.Settled || w.Ordered != v || w.safe() < w.Share {
		return false
	}
	return !w.AnyCell(func(c *ledger.Cell) bool {
		if c.Canary || c.Hash != v.Hash {
			return c.Upper() > 0
		}
		return !c.Answered || c.Steady() != w.Share || (w.MayMix(c) && c.Ordered > 0 && !c.Complete)
	})
}

// hasOldVersion reports whether the instance has an old version for steps to replace.
func (w instance) hasOldVersion() bool {
	return w.Baseline.Hash != "" && w.Baseline.Hash != w.goal.Hash
}

// needsNewPods reports whether pods must be started or replaced for the instance to reach its goal.
func (w instance) needsNewPods() bool {
	return w.Baseline.Hash != w.goal.Hash || w.AnyCell(func(c *ledger.Cell) bool {
		foundInMidUpdate := c.Version == "" && c.Switched
		return c.Canary || c.Hash != w.goal.Hash || foundInMidUpdate
	})
}
