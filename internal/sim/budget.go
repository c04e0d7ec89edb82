package sim

import (
	"math"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
)

// The judge follows each write of an agent back to the order that asked for it, and forward to the pods that it starts
// or stops. Those are held to the floor and the ceiling. A pod that no order accounts for is a restart.

// cause is the pass that gave an order, and how many pods were then reported failing among those that it removes.
type cause struct {
	pass    int
	failing int32
	// running is the count that its autoscaler was then reported to want.
	running int32
}

func (c cause) with(d cause) cause {
	if d.pass == 0 {
		return c
	}
	return cause{pass: min(c.pass, d.pass), failing: c.failing + d.failing, running: max(c.running, d.running)}
}

// trace goes back from the order that a member is carrying out, for as long as the orders match, and returns the pass
// that gave the earliest.
func (j *judge) trace(m *member, match func(*ledger.MemberState) bool) int {
	given := j.orders[m]
	i := len(given) - 1
	for i >= 0 && given[i].stamp != m.agent.accepted {
		i--
	}
	if i < 0 {
		j.violate("ledger", "%s carries out an order that no ledger has held", m.name)
		return 0
	}
	for match(given[i].state) && i > 0 && match(given[i-1].state) {
		i--
	}
	return given[i].pass
}

// causeOf finds when an object's cell was first ordered to such a count.
func (j *judge) causeOf(m *member, a *app, o *object, match func(int32) bool) (why cause) {
	order := m.agent.orderFor(a.id)
	why.pass = j.trace(m, func(state *ledger.MemberState) bool {
		w := state.Workload(a.id)
		if w == nil {
			return false
		}
		// An update in place takes over the count of the one cell that was ordered before it.
		inPlace := w.InPlace || (order != nil && order.InPlace && w.CountMain() == 1)
		i := slices.IndexFunc(w.Cells, func(c ledger.Cell) bool {
			return c.Canary == o.canary && (c.Hash == o.hash || (inPlace && !c.Canary))
		})
		if i < 0 || !match(w.Cells[i].Ordered) {
			return false
		}
		why.failing, why.running = max(why.failing, w.Cells[i].Failing), max(why.running, w.Cells[i].Scale)
		return true
	})
	return why
}

// scaled notes a write of an object's count, before it is made.
func (j *judge) scaled(m *member, a *app, o *object, replicas int32) {
	j.checkOverruled(m, a, o, replicas)
	switch {
	case replicas > o.replicas:
		o.due.raise(o.replicas, replicas, j.causeOf(m, a, o, func(n int32) bool { return n > o.replicas }))
	case o.applied.shared:
		o.due.lower(o.replicas-replicas, j.causeOfCap(m, a))
		o.due.unscaling = true
	default:
		o.due.lower(o.replicas-replicas, j.causeOf(m, a, o, func(n int32) bool { return n < o.replicas }))
	}
}

func (d *due) lower(by int32, why cause) {
	d.lowered, d.shrinking = why.with(d.lowered), true
	d.stops += by
}

func (d *due) raise(from, to int32, why cause) {
	d.raised, d.raisedTo = why.with(d.raised), max(d.raisedTo, to)
	d.starts += to - from
}

// templateChanged judges a write of an object's pod template, before it is made. Only an order to update in place may
// replace pods so, and the repair of a template that someone has changed. Where the budget covers each pod, that repair
// must start each new one first.
func (j *judge) templateChanged(m *member, a *app, o *object, isRepair bool, surge int32) {
	inPlace := slices.ContainsFunc(m.agent.order.Components, func(c v1alpha1.ComponentOrder) bool {
		return c.Workload == a.id && c.InPlace
	})
	allowed := inPlace
	if isRepair {
		allowed = o.replicas == 0 || (o.drifted() && (inPlace || surge > 0))
		o.due.restarting = o.due.restarting || allowed || o.paused
	} else {
		o.due.updating = inPlace
		if c := m.agent.orderFor(a.id); inPlace && o.replicas > 0 && c.Surge > 0 && (surge == 0 || surge > c.Surge) {
			j.violate("surge", "%s updates %s with a surge of %d, and is granted %d", m.name, o.name, surge, c.Surge)
		}
	}
	if !allowed && !a.upset && !o.paused && o.replicas+a.countIn(o, anyPod) > 0 {
		j.violate("restart", "%s changes the template of %s, which has pods", m.name, o.name)
	}
}

// deleted notes the deletion of an object, before it is made. That takes pods only from a workload that is ordered out.
func (j *judge) deleted(m *member, a *app, o *object) {
	orderedOut := false
	pass := j.trace(m, func(state *ledger.MemberState) bool {
		w := state.Workload(a.id)
		out := state.Action == v1alpha1.ActionRemove || (w != nil && w.Remove)
		orderedOut = orderedOut || out
		return out
	})
	switch {
	case orderedOut:
		o.due = due{shrinking: true, lowered: cause{pass: pass}}
	case a.ref.Kind == payload.DaemonSet:
		o.due.updating = false
		j.scaled(m, a, o, 0)
	default:
		o.due = due{}
	}
}

// podRemoved judges the removal of a ready pod from a set.
func (j *judge) podRemoved(m *member, a *app, s *podSet) {
	o := s.owner
	switch left := a.countIn(o, isReady); {
	case o.canary:
	case a.upset:
		m.noteLoss(a, s)
	case o.due.replacing() && a.isDeployment() && (left < o.replicas || o.applied.shared):
		// Its own strategy takes it down, to replace it. Under an autoscaler, a report may have counted even a surplus pod.
		m.noteLoss(a, s)
	case o.due.sheds > 0:
		o.due.sheds--
		m.noteLoss(a, s)
	case o.due.shrinking && (!o.due.replacing() || o.due.stops > 0):
		o.due.stops--
		// An order that only follows a report down takes no pod that the hub could know of.
		if reported := o.due.lowered.running; reported == 0 || o.replicas < reported {
			j.checkFloors(m, a, &o.due.lowered)
		}
	case !o.due.replacing():
		j.violate("restart", "%s stops a ready pod of %s that no order has removed", m.name, o.name)
	}
}

// podCreated judges a pod that a controller has added to an object.
func (j *judge) podCreated(m *member, a *app, o *object) {
	switch {
	case a.upset:
	case o.due.grows > 0:
		o.due.grows--
	case o.due.starts > 0:
		o.due.starts--
		// A minimum that only catches up with a report may bring back pods that the autoscaler has shed since.
		// A workload at zero has had its first pod counted all along.
		if to := min(o.replicas, o.due.raisedTo); !o.canary && to > o.due.raised.running && (o.kind != onDemand || to > 1) {
			j.checkCeiling(m, a, o.due.raised)
		}
	case !o.due.replacing():
		j.violate("restart", "%s starts a pod of %s that no order has asked for", m.name, o.name)
	}
}

// since returns the limits that have been in force since a pass.
func (j *judge) since(workload string, pass int) []limit {
	history := j.limits[workload]
	i, _ := slices.BinarySearchFunc(history, pass, func(l limit, pass int) int { return l.pass - pass })
	return history[i:]
}

func (j *judge) checkFloors(m *member, a *app, why *cause) {
	if why.failing > 0 {
		// It was failing as of the report, and has recovered since.
		why.failing--
		return
	}
	history := j.since(a.id, why.pass)
	if len(history) == 0 {
		return
	}
	floor, memberFloor := int32(math.MaxInt32), int32(math.MaxInt32)
	for _, l := range history {
		floor = min(floor, l.floor)
		if l.memberFloors == nil {
			memberFloor = 0
		} else {
			memberFloor = min(memberFloor, l.memberFloors[m.index])
		}
	}
	fleet, here := int32(0), a.count(isReady)
	for _, other := range j.members {
		fleet += other.app(a.id).count(isReady)
	}
	for _, l := range j.surprises {
		if l.added || l.workload != a.id || l.known <= why.pass {
			continue
		}
		fleet++
		if l.m == m {
			here++
		}
	}
	if fleet < floor {
		j.violate("floor", "%s removes a ready pod of %s, which leaves the fleet %d with a floor of %d",
			m.name, a.ref.Name, fleet, floor)
	}
	if here < memberFloor {
		j.violate("member floor", "%s removes a ready pod of %s, which leaves it %d with a floor of %d",
			m.name, a.ref.Name, here, memberFloor)
	}
}

func (j *judge) checkCeiling(m *member, a *app, why cause) {
	counted := func(m *member) bool { return j.counted(site{m, a.id}, why.pass) }
	history := j.since(a.id, why.pass)
	if !counted(m) || len(history) == 0 {
		return
	}
	var ceiling, pods int32
	for _, l := range history {
		ceiling = max(ceiling, l.ceiling)
	}
	for _, other := range j.members {
		if there := other.app(a.id); counted(other) && there != nil && !there.upset {
			pods += there.count(anyPod) - other.ownSurge(there)
		}
	}
	for _, s := range j.surprises {
		if s.added && s.workload == a.id && s.known > why.pass {
			pods--
		}
	}
	if pods > ceiling {
		j.violate("ceiling", "%s starts a pod of %s, which gives the fleet %d with a ceiling of %d",
			m.name, a.ref.Name, pods, ceiling)
	}
}

// ownSurge counts the pods that Deployments have beyond their ordered counts while their own controller replaces them,
// or while an autoscaler owns the count. The ceiling does not cover those.
func (m *member) ownSurge(a *app) (n int32) {
	if !a.isDeployment() {
		return 0
	}
	for _, o := range a.objects() {
		switch {
		case o.canary:
		case o.applied.shared || (o == a.primary && a.foreign != nil):
			n += max(0, a.countIn(o, anyPod)-min(m.shareOf(a), o.replicas))
		case o.due.replacing() || (o.due.shrinking && o.due.unscaling):
			n += max(0, a.countIn(o, anyPod)-o.replicas)
		}
	}
	return n
}

// shareOf returns the count that a member has last been ordered for a primary whose real count is someone else's.
func (m *member) shareOf(a *app) int32 {
	if share, recorded := m.agent.record.Shares[a.id]; recorded {
		return share
	}
	return a.primary.applied.share
}
