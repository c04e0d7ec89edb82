package plan

import "slipway.dev/slipway/internal/ledger"

// autoscaled reports whether someone else owns an instance's count. For pods that were only found running, no version
// says so, but the report does.
func (w instance) autoscaled() bool {
	if main := w.Main(); main != nil && w.Ordered.Version == "" {
		return w.Autoscaler != nil || main.Scale > 0
	}
	return w.Foreign() || w.Ordered.External
}

// stillAutoscaled is autoscaled, and stays true while a member has yet to take a count over, as when it refuses the payload.
func (w instance) stillAutoscaled() bool {
	return w.autoscaled() || (w.Main() != nil && w.Main().Scale > 0)
}

// bounded reports whether an instance has an autoscaler whose bounds are Slipway's to set.
func (w instance) bounded() bool { return w.Max > 0 && w.autoscaled() && !w.Foreign() }

// outOfReach reports whether an instance has an autoscaler whose bounds no order can set.
func (w instance) outOfReach() bool {
	return w.Main() != nil && w.autoscaled() && (w.Foreign() || w.Ordered.Version == "")
}

// running is the count that an instance's autoscaler wants now, with the spares. Without one, it is the ordered count.
func (w instance) running() int32 {
	main := w.Main()
	switch {
	case main == nil:
		return 0
	case main.Scale > 0 && w.ownMax() > 0:
		// Its autoscaler is about to take back any more than that.
		return min(main.Scale, max(w.ownMax(), main.Ordered))
	case main.Scale > 0:
		return main.Scale
	case w.idle():
		return 0
	}
	return w.Sum(func(c *ledger.Cell) int32 { return c.Ordered })
}

// idle reports whether an instance's autoscaler has taken it to zero. It then counts as having all that it is ordered.
func (w instance) idle() bool {
	main := w.Main()
	return main != nil && main.Complete && main.Ordered > 0 && main.Scale+main.Pods == 0 && w.autoscaled()
}

// overruled reports whether the owner of an instance's count has taken back pods that it was ordered to run.
func (w instance) overruled() bool {
	main := w.Main()
	hasLastWord := w.Autoscaler == nil || w.outOfReach()
	carriedOut := w.Hold != "" && w.Settled && main.Answered && main.Complete
	return hasLastWord && carriedOut && (main.Scale > 0 || w.idle()) && main.Scale < main.Ordered
}

// ownMax is the upper bound that the Release's own autoscaler was reported to have, or 0.
func (w instance) ownMax() int32 {
	if w.Autoscaler == nil || w.Foreign() {
		return 0
	}
	return w.Autoscaler.Max
}

// least is the share that placement gives, whatever count is carried.
func (w instance) least() int32 {
	if w.Carry != nil {
		return w.Carry.Least
	}
	return w.Share
}

// spares counts the replicas that run beside leaving pods.
func (w instance) spares() int32 { return w.Sum(func(c *ledger.Cell) int32 { return c.Spare }) }

// unordered counts the pods that belong to the budget although no order has counted them: those that an autoscaler has
// left behind or has yet to take back, and the carried ones.
func (w instance) unordered() int32 {
	switch main := w.Main(); {
	case main == nil:
	case !w.autoscaled():
		return max(0, main.Scale-main.Upper())
	case w.Carry != nil && w.Carry.Capped && w.takesOrders():
		// What its owner puts back between two steps would stop the move for good.
	case w.Carry != nil:
		overMax := max(0, main.Scale-w.running())
		return max(0, min(main.Scale, max(w.Share, w.Carry.From)+overMax)-main.Upper())
	}
	return 0
}

// givesUp reports whether an instance is to come down from its running count.
func (w instance) givesUp() bool { return w.Carry != nil && w.Carry.From > 0 }

// demand is the instance's part of N, which budgets are fractions of. An owner may want fewer than its share.
func (w instance) demand() int32 {
	main := w.Main()
	if w.idle() || (main != nil && main.Scale > 0 && w.autoscaled() && !w.bounded()) {
		if running := w.running() - w.spares(); running < w.Share && !w.holds() {
			return running
		}
	}
	return w.replicas()
}

// replicas is what steps are fractions of: the share, or the running count if an autoscaler runs more.
func (w instance) replicas() int32 {
	if main := w.Main(); main != nil && main.Scale > 0 && w.Share > 0 && !w.givesUp() {
		return max(w.Share, w.running()-w.spares())
	}
	return w.Share
}

// usesCanary reports whether steps are taken by a canary cell, as for a Deployment under an autoscaler.
func (w instance) usesCanary() bool {
	shifts := !w.Baseline.InPlace && !w.goal.InPlace
	return (w.Baseline.External || w.Foreign() || (shifts && w.besideForeign)) && w.Baseline.SideBySide && w.goal.SideBySide
}

// changesOwner reports whether the attempt gives an instance an autoscaler, or takes it away. That lasts until the
// revision has completed or the instance is back, so a rollback finds the count that it left.
func (w instance) changesOwner(stable ledger.WorkloadVersion) bool {
	if !w.Placed || w.Ordered.Hash == "" || w.goal.Hash == "" || w.Foreign() {
		return false
	}
	// An empty workload has no count to keep.
	hasPods := w.Sum(func(c *ledger.Cell) int32 { return c.Pods + c.Scale }) > 0
	return (hasPods && w.autoscaled() != w.goal.External) || (stable.Hash != "" && stable.External != w.goal.External)
}
