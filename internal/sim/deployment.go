package sim

import (
	"cmp"
	"slices"
	"strconv"
)

// revisionHistory is how many empty ReplicaSets a Deployment keeps.
const revisionHistory = 2

// manifestSurge is the most that a Deployment's own strategy lets it run beyond its count.
const manifestSurge = 2

func (c controllers) syncDeployments(a *app) {
	// One watch delivers all ReplicaSets, so a later move never shows before an earlier one.
	if slices.ContainsFunc(a.sets, func(s *podSet) bool { return s.moved }) && c.getsTurn() {
		for _, s := range a.sets {
			s.moved = false
		}
		c.version++
	}
	for _, d := range a.objects() {
		if c.getsTurn() {
			c.syncDeployment(a, d)
		} else if d.read == nil && d.status.generation < d.generation {
			d.read = new(d.objectSpec)
		}
	}
}

// syncDeployment is one sync of the Deployment controller. It writes ReplicaSets' counts, and never touches a pod.
func (c controllers) syncDeployment(a *app, d *object) {
	var buffer [4]*podSet
	r := rollout{objectSpec: d.objectSpec, sets: buffer[:0]}
	if d.read != nil {
		r.objectSpec, d.read = *d.read, nil
		c.version++
	}
	var before int64
	for _, s := range a.sets {
		if s.owner == d && !s.moved && !s.parked() {
			r.sets = append(r.sets, s)
			before += s.generation
		}
	}
	if r.paused || r.rescaled() {
		r.scale()
	} else {
		if r.newest() == nil {
			c.version++
			s := &podSet{name: d.name + "-" + strconv.Itoa(c.version), owner: d, template: r.template}
			s.generation = 1
			a.sets, r.sets = append(a.sets, s), append(r.sets, s)
		}
		r.roll()
	}

	next := status{generation: r.generation}
	for _, s := range r.sets {
		s.scaledFor = r.replicas
		before -= s.generation
		next.wanted += s.replicas
		next.pods += s.status.pods
		if s.template == r.template {
			next.updated += s.status.pods
			s.handOver = cmp.Or(d.handOver, s.handOver)
		}
	}
	if before != 0 || d.status != next {
		d.status = next
		c.version++
	}
	if oldest := r.expired(); oldest != nil {
		a.drop(func(s *podSet) bool { return s == oldest })
		c.version++
	}
}

// rollout is a Deployment with its ReplicaSets, oldest first, as its controller sees them.
type rollout struct {
	objectSpec
	sets []*podSet
}

// newest returns the ReplicaSet of the Deployment's template, or nil.
func (r rollout) newest() *podSet {
	return find(r.sets, func(s *podSet) bool { return s.template == r.template })
}

// strategy returns maxSurge and maxUnavailable. Slipway makes an autoscaled Deployment start each new pod first.
func (r rollout) strategy() (surge, unavailable int32) {
	switch {
	case r.surge > 0:
		return min(r.surge, manifestSurge), 0
	case r.kind.scaled():
		return manifestSurge, 0
	}
	return 0, 1
}

func (r rollout) total() (replicas, available int32, active int) {
	for _, s := range r.sets {
		replicas += s.replicas
		available += s.status.available
		if s.replicas > 0 {
			active++
		}
	}
	return replicas, available, active
}

// rescaled reports whether the count has changed since the last sync. Scaling then comes before any update.
func (r rollout) rescaled() bool {
	return slices.ContainsFunc(r.sets, func(s *podSet) bool { return s.replicas > 0 && s.scaledFor != r.replicas })
}

// scale is all that a paused Deployment does. It creates no ReplicaSet, but it does scale up one that is empty.
func (r rollout) scale() {
	total, _, active := r.total()
	switch newest := r.newest(); {
	case len(r.sets) == 0:
	case active == 0 && newest != nil:
		newest.resize(r.replicas)
	case active == 0:
		r.sets[len(r.sets)-1].resize(r.replicas)
	case active == 1:
		find(r.sets, func(s *podSet) bool { return s.replicas > 0 }).resize(r.replicas)
	default:
		surge, _ := r.strategy()
		r.spread(min(r.replicas+surge, 2*r.replicas) - total)
	}
}

// spread adds replicas to the active ReplicaSets, or takes them away, from the largest first.
func (r rollout) spread(change int32) {
	for change != 0 {
		largest := slices.MaxFunc(r.sets, func(a, b *podSet) int { return int(a.replicas - b.replicas) })
		step := max(-1, min(1, change))
		largest.resize(largest.replicas + step)
		change -= step
	}
}

// roll is one step of a rolling update: the new ReplicaSet grows if it can, and otherwise the old ones shrink.
func (r rollout) roll() {
	newest := r.newest()
	surge, unavailable := r.strategy()
	total, available, _ := r.total()
	if next := min(r.replicas, newest.replicas+max(0, r.replicas+surge-total)); next != newest.replicas {
		newest.resize(next)
		return
	}
	minAvailable := r.replicas - unavailable
	spare := total - minAvailable - (newest.replicas - newest.status.available)
	if spare <= 0 {
		return
	}
	r.shrinkOld(spare, func(s *podSet) int32 { return s.replicas - s.status.available })
	r.shrinkOld(available-minAvailable, func(s *podSet) int32 { return s.replicas })
}

// shrinkOld takes so many replicas from the old ReplicaSets, and from each no more than it can give. Of two that
// have its template, the later counts as old.
func (r rollout) shrinkOld(replicas int32, canGive func(*podSet) int32) {
	for _, s := range r.sets {
		if n := min(replicas, canGive(s)); n > 0 && s != r.newest() {
			s.resize(s.replicas - n)
			replicas -= n
		}
	}
}

// expired returns the oldest ReplicaSet if it is empty and beyond the history.
func (r rollout) expired() *podSet {
	if len(r.sets) <= revisionHistory+1 {
		return nil
	}
	return find(r.sets, func(s *podSet) bool {
		return s.template != r.template && s.replicas == 0 && s.status == status{generation: s.generation}
	})
}
