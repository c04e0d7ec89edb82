package sim

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// stepsPerRun is how many things happen in a run before the faults stop.
const stepsPerRun = 500

// Seeds from firstSingle on give dense runs of one component, and those from firstDense on dense runs of several.
const firstSingle, firstDense = 1_000_000_000, 2_000_000_000

// From firstWaveSteps on, every fourth seed gives waves steps of their own. The rare seeds below keep their runs.
const firstWaveSteps = 500_000

// Run simulates the life of one Release. A seed always gives the same run. It returns the first *Violation, if there
// is one, and describes all that happens on transcript, unless that is nil.
func Run(seed uint64, transcript io.Writer) (err error) {
	w := newWorld(seed, 2+int(seed%4))
	w.transcript = transcript
	w.dense, w.single = seed >= firstSingle, firstSingle <= seed && seed < firstDense
	defer func() {
		if cause := recover(); cause != nil {
			err = &Violation{Check: "panic", Message: fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	r := &run{author: author{world: w, waveSteps: seed >= firstWaveSteps && !w.dense && seed/4%4 == 0}}
	r.setUp()
	for range stepsPerRun {
		if w.violation == nil {
			r.step()
		}
	}
	r.calm()
	r.converge()
	r.tearDown()
	if w.violation != nil {
		return w.violation
	}
	return nil
}

// run is a world in the hands of chance.
type run struct {
	author
	// events are those that this run has. Leaving some out lets the others go deeper.
	events  []func()
	actors  []actor
	backups []store
	// lag is how often, in percent, a pass reads something stale.
	lag int
	// slow is a member whose agent and controllers seldom get a turn.
	slow *member
}

func (r *run) setUp() {
	for i, m := range r.members {
		m.wave, m.region = []string{"first", "second", "", "first", ""}[i], pick(r.world, "eu", "us")
		m.absent = i > 1 && r.chance(20)
		m.annotates = r.chance(20)
		m.load = r.rand.Int32N(6)
		r.logf("%s: wave=%q region=%s absent=%t demand=%d", m.name, m.wave, m.region, m.absent, m.load)
	}
	for range 4 {
		k := shifted
		if r.likely(50) {
			k = pick(r.world, rolling, autoscaled, autoscaled, onDemand, external, statefulSet, daemonSet, job)
		}
		if r.single && k.unit() {
			k = autoscaled
		}
		r.kinds = append(r.kinds, k)
	}
	release, tune := func() { r.edit(r.release) }, func() { r.edit(r.tune) }
	r.events = []func(){release, release}
	for _, event := range []func(){
		release, tune, tune, tune, r.ask, r.flap, r.flap, r.spoil, r.limitRoom, r.sever, r.sever, r.administer,
		r.loseHub, r.hub.restart, r.deleteWork, r.maintainNodes, r.maintainNodes,
	} {
		if r.likely(50) {
			r.events = append(r.events, event)
		}
	}
	if slices.ContainsFunc(r.kinds, kind.scaled) {
		r.events = append(r.events, r.shiftDemand, r.shiftDemand)
	}
	r.enlist()
	r.lag = pick(r.world, 0, 10, 40)
	r.apply(r.spec())
	if r.chance(80) {
		r.settle()
		release()
	}
}

func (r *run) step() {
	m := pick(r.world, r.members...)
	r.now = r.now.Add(time.Duration(r.rand.IntN(500)) * time.Millisecond)
	switch n := r.rand.IntN(200); {
	case n < 40:
		r.hub.plan(mishaps{staleReports: r.chance(r.lag), staleLedger: r.chance(r.lag / 2), crash: r.chance(r.lag / 10)})
	case n < 47 || (r.dense && n >= 194):
		pick(r.world, r.events...)()
	case n < 51:
		r.approve()
	case n < 54:
		r.now = r.now.Add(pick(r.world, 20*time.Second, 40*time.Second, 40*time.Second, 2*time.Minute, deadline))
	case n < 55:
		r.slow = m
	case n < 56:
		r.wait(pick(r.world, 0, time.Minute))
	case n < 58:
		r.backups = append(r.backups, r.hub.backup())
	case m != r.slow || r.chance(15):
		r.turn(m)
	}
}

// turn gives a member's agent and controllers a random part of a turn.
func (r *run) turn(m *member) {
	if r.chance(70) {
		m.agent.fetch()
	}
	// A hand-over takes many passes and syncs in a row, so a turn has several.
	for range 1 + r.rand.IntN(3) {
		if r.chance(80) {
			m.agent.act(true)
		}
		if r.chance(70) {
			m.control(true)
		}
	}
	if r.chance(70) {
		m.agent.report()
	}
}

func (r *run) ask() {
	toPrevious := func() { r.rollBack("previous") }
	toEarlier := func() { r.rollBack(pick(r.world, "r1", "r2", "r3")) }
	pick(r.world, r.abort, r.abort, r.retry, toPrevious, toEarlier)()
}

func (r *run) flap() {
	m := pick(r.world, r.members...)
	m.crashPods(func(*pod) bool { return r.chance(30) })
}

func (r *run) limitRoom() {
	m := pick(r.world, r.members...)
	m.room = pick(r.world, 0, 1, 3)
	r.logf("%s has room for %d pods of each workload", m.name, m.room)
}

// spoil breaks an image that may be running: some of its pods fail, and no new one starts.
func (r *run) spoil() {
	image := pick(r.world, r.hub.spec.components...).image
	r.logf("%s stops working", image)
	r.spoiled[image] = true
	for _, m := range r.members {
		share := pick(r.world, 0, 50, 100)
		m.crashPods(func(p *pod) bool { return r.broken(p.hash) && r.chance(share) })
	}
}

func (r *run) sever() {
	m := pick(r.world, r.members...)
	if i := slices.IndexFunc(r.members, func(m *member) bool { return !m.reachable() }); i >= 0 && r.chance(50) {
		m = r.members[i]
	}
	if m.dead && r.chance(30) {
		m.wipe()
	}
	dies := r.chance(40)
	m.connect(m.reachable() && !dies, m.reachable() && dies)
}

func (r *run) administer() {
	m := pick(r.world, r.members...)
	switch r.rand.IntN(8) {
	case 0:
		m.cordoned = true
	case 1, 2:
		m.draining = true
	case 3:
		m.frozen = true
	case 4:
		m.region = pick(r.world, "eu", "us")
	case 5:
		m.absent = !m.absent
		m.hasLeft = m.hasLeft || m.absent
	default:
		m.cordoned, m.draining, m.frozen, m.absent = false, false, false, false
	}
	r.logf("%s: cordoned=%t draining=%t frozen=%t absent=%t region=%s",
		m.name, m.cordoned, m.draining, m.frozen, m.absent, m.region)
}

func (r *run) loseHub() {
	if len(r.backups) == 0 || r.chance(20) {
		r.hub.rebuild()
		return
	}
	r.hub.restore(pick(r.world, r.backups...))
	// A restored hub is most dangerous when it has something to move before any member has refused it.
	for range r.rand.IntN(4) {
		r.edit(r.tune)
		r.hub.plan(faultless)
	}
}

func (r *run) deleteWork() {
	m := pick(r.world, r.members...)
	r.logf("the Work of %s is deleted", m.name)
	delete(r.hub.works, m.name)
}

// calm ends every fault, and fixes the spec. An image that has stopped working stays so: its fix must get past it.
func (r *run) calm() {
	r.logf("the faults stop")
	r.dismiss()
	for _, m := range r.members {
		m.cordoned, m.draining, m.frozen, m.absent = false, false, false, false
		m.room = 0
		m.leaveANodeOpen()
		m.connect(false, false)
	}
	r.edit(func(s *spec) {
		// Which members a cap keeps depends on the past, so a fresh install would pick others.
		s.maxMembers = 0
		s.paused, s.config = false, strings.TrimSuffix(s.config, "-rejected")
		first := r.members[0].name
		s.deselected[first], s.weights[first] = false, max(1, s.weights[first])
		for i := range s.components {
			c := &s.components[i]
			c.paused = false
			// Whether a split Job has still to run depends on the past too.
			if r.broken(c.image) || r.bannedAnywhere(c.image) || (c.kind == job && c.split) {
				c.image = r.image(c.name)
			}
		}
	})
}
