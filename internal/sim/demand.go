package sim

import (
	"math"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// N is the sum of what the autoscalers want. At rest that is the true counts, as of the reports that the hub has read.
// In a move the counts are partly Slipway's doing, so N stays as it was, less what the autoscalers give up by
// themselves. What they add meanwhile may be the moved load arriving, so it raises the ceiling and not the floor.

// want is one site's part of N: the least that it can be, and the most.
type want struct{ least, most int32 }

// trueCounts returns the count of each workload in a member that someone else may scale, for the judge to keep with a
// report.
func (m *member) trueCounts() (counts map[string]int32) {
	for _, a := range m.apps {
		if a.primary == nil || !(a.primary.applied.shared || a.scaler() != nil) {
			continue
		}
		if counts == nil {
			counts = map[string]int32{}
		}
		counts[a.id] = a.wanted()
	}
	return counts
}

// wanted is the primary's count, less what its HPA is about to take back. The receiver may be nil.
func (a *app) wanted() int32 {
	switch {
	case a == nil || a.primary == nil:
		return 0
	case a.autoscaler != nil:
		return min(a.primary.replicas, a.autoscaler.high)
	}
	return a.primary.replicas
}

// knownCount returns the true count of a site at the report that the hub rests on, and false if that report is gone.
func (j *judge) knownCount(s site) (int32, bool) {
	stored, state := j.hub.works[s.m.name], j.hub.ledger.Member(s.m.name)
	if stored == nil || state == nil || string(stored.uid) != state.Report.Source {
		return 0, false
	}
	return stored.reports[state.Report.Number-1].counts[s.workload], true
}

// moving reports whether a ledger has a workload's replicas on their way, or holds them where they have arrived.
func (j *judge) moving(l *ledger.Ledger, id string) bool {
	return slices.ContainsFunc(j.members, func(m *member) bool {
		w := site{m, id}.in(l)
		return w != nil && (w.Carry != nil || (w.Share == 0 && w.Main() != nil && !w.FailedOver))
	})
}

// followDemand brings each site's part of N up to date, and returns their sums.
func (j *judge) followDemand(before *ledger.Ledger, id string, c *component) (n want) {
	moving := j.moving(before, id)
	// A member that leaves the fleet takes with it what has been moved there.
	stranded := moving && slices.ContainsFunc(j.members, func(m *member) bool { return m.absent && site{m, id}.in(before) != nil })
	for _, m := range j.members {
		s := site{m, id}
		part, was, is := j.wants[s], s.in(before), s.in(j.hub.ledger)
		known, heard := j.knownCount(s)
		now := m.app(id).wanted()
		switch {
		case moving:
			if was != nil && is != nil && ((was.FailedOver && !is.FailedOver) || (m.hasLeft && !was.Known && is.Known)) {
				// One that comes back keeps what it runs, although the others have taken its count.
				part.most += known
			}
			if was == nil || was.Share == 0 || !was.Known {
				part.most = max(part.most, known, now)
			}
			if was != nil && was.Carry != nil {
				part.most = max(part.most, was.Carry.Least)
			}
			if held := m.agent.record.Holds[id]; held.Count > now && was != nil {
				// Its owner has the last word on the pods that were to move there.
				part.least -= max(held.Count, was.Share) - now
			}
			if !c.split && heard {
				part.least = min(part.least, known)
			}
		case was == nil || was.Share == 0:
			part = want{most: max(known, now, m.app(id).count(anyPod))}
		case heard:
			part = want{least: min(known, now), most: max(known, now, was.Share)}
		default:
			// The report is gone. What a move has taken from the site since is on another's account by now.
			reported := max(was.Share, was.Sum(func(c *ledger.Cell) int32 { return c.Scale }))
			part = want{least: min(part.least, now, reported), most: max(part.most, now, was.Share)}
		}
		if m.absent || stranded || (!c.split && (is == nil || is.Share == 0)) {
			// Nobody takes over from a copy, or from a member that has left the fleet.
			part.least = min(part.least, 0)
		}
		if m.frozen && is != nil && is.Carry != nil && is.Share > 0 {
			// What it runs beyond its order is on neither side of the account.
			part.least = min(part.least, is.Share)
		}
		if !c.split {
			part.least = min(part.least, c.maximum())
		}
		j.wants[s] = part
		n.least, n.most = n.least+part.least, n.most+part.most
	}
	if excess := n.least - c.maximum(); c.split && excess > 0 {
		// The maximum has been lowered, and a higher one brings no pod back by itself.
		first := site{j.members[0], id}
		j.wants[first] = want{least: j.wants[first].least - excess, most: j.wants[first].most}
		n.least -= excess
	}
	return n
}

// maximum is the most replicas that a component's manifest allows.
func (c *component) maximum() int32 {
	switch {
	case c.kind.hasHPA():
		return c.bounds().high
	case c.replicas == 0:
		return 0
	}
	return math.MaxInt32 / 2
}

// onlyScaled reports whether a component's count is owned in the same way by every revision that is in use.
func (j *judge) onlyScaled(c *component) bool {
	l := j.hub.ledger
	if !c.kind.scaled() || l.Stable() == "" || j.hub.spec.component(c.name) == nil {
		return false
	}
	return !slices.ContainsFunc(append(l.InUse(), j.lastStable), func(revision string) bool {
		s := j.catalog.specs[revision]
		return s == nil || s.component(c.name) == nil || s.component(c.name).kind != c.kind
	})
}

// someoneScales reports whether anyone but Slipway may own a component's count somewhere, or the hub may think so.
func (j *judge) someoneScales(id string, c *component) bool {
	return c.kind.deployment() && (j.mayBeAutoscaled(c) || slices.ContainsFunc(j.members, func(m *member) bool {
		w, a := site{m, id}.in(j.hub.ledger), m.app(id)
		return (w != nil && (w.Foreign() || w.Carry != nil || w.Ordered.External || w.AnyCell(isScaled))) ||
			(a != nil && (a.scaler() != nil || (a.primary != nil && a.primary.applied.shared)))
	}))
}

func isScaled(c *ledger.Cell) bool { return c.Scale > 0 }

// applyDemand turns the limits that a component's shares give into those of its N.
func (j *judge) applyDemand(l *limit, before *ledger.Ledger, id string, c *component, shares []int32) {
	var total, kept, most int32
	for i, m := range j.members {
		s, a := site{m, id}, m.app(id)
		known, _ := j.knownCount(s)
		total += shares[i]
		if w := s.in(j.hub.ledger); w != nil && !w.FailedOver {
			most += max(shares[i], known, a.wanted(), w.Sum(func(c *ledger.Cell) int32 { return c.Scale }))
		}
		if a != nil && a.primary != nil && (a.primary.applied.shared || a.foreign != nil || a.upset) {
			// Its owner may want fewer than its share.
			shares[i] = min(shares[i], known, a.wanted())
		}
		kept += shares[i]
	}
	unavailable, surge := c.budget(most)
	l.floor, l.surge = kept-unavailable, max(1, surge)
	l.ceiling = math.MaxInt32
	if j.moving(j.hub.ledger, id) {
		l.ceiling = total + l.surge + l.extra + j.putBack(before, id)
	}
	l.setMemberFloors(shares, unavailable, surge)

	if !j.onlyScaled(c) {
		if j.amnesia != 0 {
			// A hub that has lost its state cannot tell that a count changes its owner.
			l.floor, l.memberFloors, l.ceiling = 0, nil, math.MaxInt32
		}
		j.forgetWants(id)
		return
	}
	if earlier := j.limits[id]; len(earlier) > 0 && earlier[len(earlier)-1].split != c.split && j.moving(before, id) {
		// What a move has passed on under one mode is on no member's account under the other.
		j.forgetWants(id)
	}
	n := j.followDemand(before, id, c)
	unavailable, _ = c.budget(n.least)
	l.floor = n.least - unavailable
	if c.split {
		j.checkCarried(before, id, c, n)
	}
	// An autoscaler may take over a higher count than its maximum.
	takesOver := slices.ContainsFunc(j.members, func(m *member) bool {
		was := site{m, id}.in(before)
		return was != nil && was.Main() != nil && !was.Ordered.External && !was.FailedOver &&
			(was.Ordered.Version != "" || was.Autoscaler == nil)
	})
	if c.split && c.kind.hasHPA() && !takesOver {
		l.pool = max(c.maximum(), j.placedMinimum(id))
		if j.moving(j.hub.ledger, id) {
			l.pool += l.surge
		}
	}
}

func (j *judge) forgetWants(id string) {
	for _, m := range j.members {
		j.wants[site{m, id}] = want{most: unknownCount}
	}
}

// putBack counts the pods that owners have put back in members that were coming down, and that this pass takes in hand.
// Orders that are under way did not allow for them.
func (j *judge) putBack(before *ledger.Ledger, id string) (n int32) {
	for _, m := range j.members {
		was, is := site{m, id}.in(before), site{m, id}.in(j.hub.ledger)
		if was != nil && is != nil && was.Hold == v1alpha1.HoldExactly && was.Main() != nil && is.Main() != nil {
			n += max(0, min(is.Main().Ordered, is.Main().Scale)-was.Main().Ordered)
		}
	}
	return n
}

// placedMinimum sums the minimums that placement last gave. While it is held up, those are of an earlier spec.
func (j *judge) placedMinimum(id string) (n int32) {
	for _, m := range j.members {
		switch w := (site{m, id}).in(j.hub.ledger); {
		case w == nil:
		case w.Carry != nil:
			n += w.Carry.Least
		default:
			n += w.Share
		}
	}
	return n
}

// unknownCount is more than any site wants.
const unknownCount = 1 << 20

// checkCarried holds the shares of a split component to N: a failover loses none of it, and no move adds to it.
func (j *judge) checkCarried(before *ledger.Ledger, id string, c *component, n want) {
	var total int32
	failsOver, frozen := false, false
	for _, m := range j.members {
		s := site{m, id}
		was, is := s.in(before), s.in(j.hub.ledger)
		if is == nil {
			continue
		}
		total += is.Share
		failsOver = failsOver || (is.FailedOver && was != nil && !was.FailedOver && was.Share > 0 && j.wants[s].least > 0)
		frozen = frozen || (m.frozen && !is.FailedOver)
	}
	if failsOver && !frozen && total < n.least {
		j.violate("carry", "a failover leaves %s with shares of %d, and its autoscalers want %d", c.name, total, n.least)
	}
	// Each member may be rounded up, and has its part of the minimum whatever it is carried.
	if total > n.most+c.replicas+int32(len(j.members)) {
		j.violate("carry", "%s has shares of %d, and its autoscalers want %d", c.name, total, n.most)
	}
}

// chose notes that the owner of a count changes it by its own choice, before it does.
func (j *judge) chose(m *member, a *app, replicas int32) {
	j.choseBy(m, a, replicas-a.primary.replicas)
}

func (j *judge) choseBy(m *member, a *app, change int32) {
	s, o := site{m, a.id}, a.primary
	part := j.wants[s]
	j.wants[s] = want{least: part.least + min(0, change), most: part.most + max(0, change)}
	o.due.sheds += max(0, -change)
	o.due.grows += max(0, change)
	for range change {
		j.surprises = append(j.surprises, &surprise{site: s, added: true, serial: math.MaxInt, known: math.MaxInt})
	}
	// A foreign HPA that meets a shift does what a person does who scales one of its Deployments.
	shifting := o.handOver != "" || slices.ContainsFunc(a.secondaries, func(d *object) bool { return !d.canary })
	a.upset = a.upset || (change != 0 && shifting)
}

// autoscaled notes an HPA's write of a count, before it is made. As far as the demand goes that is its own choice. The
// rest is forced by its bounds, and so is Slipway's doing if Slipway has set those.
func (j *judge) autoscaled(m *member, a *app, replicas int32) {
	o, chosen := a.primary, replicas
	if a.autoscaler != nil {
		chosen = min(max(m.load, min(o.replicas, replicas)), max(o.replicas, replicas))
	}
	j.choseBy(m, a, chosen-o.replicas)
	switch {
	case replicas < chosen:
		o.due.lower(chosen-replicas, a.boundBy)
	case replicas > chosen:
		o.due.raise(chosen, replicas, a.boundBy)
	}
}

// bounded judges a write of an HPA's bounds, before it is made.
func (j *judge) bounded(m *member, a *app, to bounds) {
	o := a.primary
	if o == nil {
		return
	}
	if a.autoscaler == nil || (a.autoscaler.low <= o.replicas && o.replicas <= a.autoscaler.high) {
		a.boundBy = cause{}
	}
	switch {
	case to.high < o.replicas:
		a.boundBy = j.causeOfCap(m, a).with(a.boundBy)
	case to.low > o.replicas:
		a.boundBy = j.causeOf(m, a, o, func(n int32) bool { return n > o.replicas }).with(a.boundBy)
	}
	if to.high > o.replicas && (a.autoscaler == nil || to.high > a.autoscaler.high) {
		j.checkPool(m, a, to.high)
	}
}

// orderedMost is the highest count that an order leaves a workload whose count is someone else's.
func orderedMost(w *ledger.WorkloadState) int32 {
	ordered := w.Sum(func(c *ledger.Cell) int32 { return c.Ordered })
	switch {
	case ordered == 0 || w.Hold == v1alpha1.HoldExactly || !w.Ordered.External:
		return ordered
	case w.MaxOrder == 0:
		return math.MaxInt32
	}
	return max(ordered, w.MaxOrder)
}

// causeOfCap finds when a workload whose count is someone else's was first ordered to have fewer replicas than it has.
func (j *judge) causeOfCap(m *member, a *app) (why cause) {
	why.pass = j.trace(m, func(state *ledger.MemberState) bool {
		w := state.Workload(a.id)
		if w == nil || orderedMost(w) >= a.primary.replicas {
			return false
		}
		why.failing = max(why.failing, w.Sum(func(c *ledger.Cell) int32 { return c.Failing }))
		return true
	})
	return why
}

// checkPool judges the rise of an HPA's maximum by what the fleet's HPAs can then run together.
func (j *judge) checkPool(m *member, a *app, high int32) {
	var reported int32
	pass := j.trace(m, func(state *ledger.MemberState) bool {
		w := state.Workload(a.id)
		if w == nil || orderedMost(w) < high {
			return false
		}
		reported = max(reported, w.Sum(func(c *ledger.Cell) int32 { return c.Scale }))
		return true
	})
	history := j.since(a.id, pass)
	// A maximum that only catches up with the reported count takes no room that the member did not have.
	if !j.counted(site{m, a.id}, pass) || len(history) == 0 || high <= reported {
		return
	}
	var pool int32
	for _, l := range history {
		pool = max(pool, l.pool)
	}
	allowed := high
	for _, other := range j.members {
		s, there := site{other, a.id}, other.app(a.id)
		// No order can set the bounds of a workload that the hub has only found running, as it was when the pass began.
		if other != m && there.mayGrow() && j.counted(s, pass-1) && j.found[s] < pass-1 {
			allowed += there.autoscaler.high
		}
	}
	if allowed > pool {
		j.violate("pool", "%s raises its maximum of %s to %d, which lets the fleet run %d with a limit of %d",
			m.name, a.ref.Name, high, allowed, pool)
	}
}

// mayGrow reports whether the Release's own HPA is at work on a workload that nobody has upset. The receiver may be nil.
func (a *app) mayGrow() bool {
	return a != nil && a.autoscaler != nil && !a.upset && a.primary != nil && (a.primary.replicas > 0 || a.autoscaler.low == 0)
}

// checkOverruled refuses a write of a count that is someone else's, unless it starts or empties the workload, or its
// order holds the count.
func (j *judge) checkOverruled(m *member, a *app, o *object, replicas int32) {
	c := m.agent.orderFor(a.id)
	if o != a.primary || c == nil || c.Target == nil || o.handOver != "" {
		return
	}
	alone := len(a.secondaries) == 0 && len(c.Cells) == 1 && c.Target.Hash == o.hash
	theirs := a.foreign != nil && alone
	if c.Target.External {
		theirs = c.InPlace
	}
	if theirs && (j.resting || (c.Hold == "" && o.replicas > 0 && replicas > 0)) {
		j.violate("autoscaler", "%s scales %s to %d, whose count is someone else's", m.name, o.name, replicas)
	}
}
