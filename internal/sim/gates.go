package sim

import (
	"math"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// gateJudge keeps its own record of an attempt, by which it checks waves, steps, gates and order.
type gateJudge struct {
	*world
	number int64
	// spec is the Release at the start. It is nil for an attempt that has no gates, or whose start a restore has hidden.
	spec   *spec
	stable string
	// had holds the hashes that members had at the start. The gates do not guard those.
	had map[site][]string
	// unsteady sites have at some time been without a share. The attempt may have gone on without them.
	unsteady map[site]bool
	// firstReady is when a wave first had a ready pod of a workload's goal, and begun is set once it was ordered one.
	firstReady map[stage]time.Time
	begun      map[stage]bool
	// stepless stages have at some time had no replica to take a step with.
	stepless map[stage]bool
	// entered is when each wave was first sent the revision.
	entered map[int]time.Time
}

// stage is one workload in one wave.
type stage struct {
	wave     int
	workload string
}

func (g *gateJudge) wave(m *member) int {
	if i := slices.IndexFunc(g.spec.waves, func(w v1alpha1.Wave) bool { return w.Name == m.wave }); i >= 0 {
		return i
	}
	return len(g.spec.waves)
}

// follow keeps the record, and checks that no wave is sent the revision before the earlier ones have passed their
// gates.
func (g *gateJudge) follow(before *ledger.Ledger) {
	after, a := g.hub.ledger, g.hub.ledger.Attempt
	if a.Number != g.number {
		g.begin(before)
	}
	if a.Back {
		g.spec = nil
	}
	if g.spec == nil {
		return
	}
	for _, m := range g.members {
		is, was := after.Member(m.name), before.Member(m.name)
		if is == nil || ledger.RevisionOf(is.Version) != a.Revision {
			continue
		}
		if _, ok := g.entered[g.wave(m)]; !ok {
			g.entered[g.wave(m)] = g.now
		}
		if (was == nil || was.Version != is.Version) && a.Revision != g.stable {
			g.checkWaves(m, g.wave(m))
		}
	}
	if after.Stable() != g.stable {
		g.checkWaves(nil, len(g.spec.waves))
	}
}

func (g *gateJudge) begin(before *ledger.Ledger) {
	*g = gateJudge{
		world: g.world, number: g.hub.ledger.Attempt.Number, stable: before.Stable(),
		had: map[site][]string{}, unsteady: map[site]bool{}, entered: map[int]time.Time{},
		firstReady: map[stage]time.Time{}, begun: map[stage]bool{}, stepless: map[stage]bool{},
	}
	if before.Stable() != "" {
		g.spec = g.hub.spec
	}
	for _, state := range before.Members {
		for _, w := range state.Workloads {
			had := []string{w.Baseline.Hash, w.Ordered.Hash}
			for _, cell := range w.Cells {
				had = append(had, cell.Hash)
			}
			g.had[site{g.member(state.Member), w.Workload}] = had
		}
	}
}

// checkWaves checks the gates of the waves before one. m is the member that is sent the revision, or nil if it is
// promoted.
func (g *gateJudge) checkWaves(m *member, wave int) {
	a := g.hub.ledger.Attempt
	if g.catalog.specs[a.Revision].content() == g.catalog.specs[g.stable].content() {
		// The two revisions are the same to some member, whose wave then has nothing to judge.
		return
	}
	what := "revision " + a.Revision + " is promoted"
	if m != nil {
		what = m.name + " is sent " + a.Revision
	}
	for i, w := range g.spec.waves[:wave] {
		entered, ok := g.entered[i]
		if w.Soak != nil && (!ok || g.now.Sub(entered) < w.Soak.Duration) {
			g.violate("gate", "%s before wave %s has soaked", what, w.Name)
		}
		if w.Approval != nil && !g.approved("wave/"+w.Name) {
			g.violate("gate", "%s before wave %s is approved", what, w.Name)
		}
	}
}

func (g *gateJudge) approved(gate string) bool {
	return slices.ContainsFunc(g.hub.approvals, func(given v1alpha1.Approval) bool {
		return given.Spec.Attempt == g.hub.ledger.Attempt.Number && given.Spec.Gate == gate
	})
}

// tally is a stage as one pass leaves it.
type tally struct {
	// total sums the shares, largest is the greatest of them, and news counts the replicas ordered of a hash that is new.
	total, largest, news int32
	// stepping is set if some replica has an old version to step from.
	stepping, inPlace bool
	// raisedIn is a member that this pass orders more new replicas, or nil.
	raisedIn *member
}

// check holds a workload's new replicas to the waves, the order and the steps.
func (g *gateJudge) check(before *ledger.Ledger, id string) {
	if g.spec == nil || g.spec.component(id) == nil {
		return
	}
	for wave := range len(g.spec.waves) + 1 {
		at, t := stage{wave, id}, tally{}
		for _, m := range g.members {
			// One member that is updated in place makes the whole fleet go member by member.
			w := site{m, id}.in(g.hub.ledger)
			was := site{m, id}.in(before)
			t.inPlace = t.inPlace || (w != nil && (w.InPlace || w.Baseline.InPlace)) || (was != nil && was.Ordered.InPlace)
			if g.wave(m) == wave {
				g.count(&t, before, at, m)
			}
		}
		if !t.stepping {
			g.stepless[at] = true
		}
		if t.raisedIn == nil {
			continue
		}
		g.checkWaves(t.raisedIn, wave)
		if !g.begun[at] {
			g.checkOrder(at)
		}
		g.begun[at] = true
		if !g.stepless[at] && g.spec.component(id).kind != job {
			g.checkSteps(at, t)
		}
	}
}

// novel returns the hash that a site is heading for, if the gates guard it.
func (g *gateJudge) novel(s site) string {
	goal := g.catalog.hash(g.hub.ledger.Member(s.m.name).Target, s.workload)
	if goal == g.catalog.hash(g.stable+forAll, s.workload) || goal == g.catalog.hash(g.stable+forEU, s.workload) ||
		slices.Contains(g.had[s], goal) {
		return ""
	}
	return goal
}

// count adds one member to a stage's tally.
func (g *gateJudge) count(t *tally, before *ledger.Ledger, at stage, m *member) {
	s := site{m, at.workload}
	w := s.in(g.hub.ledger)
	if w == nil || w.Share == 0 {
		g.unsteady[s] = true
	}
	if w == nil {
		return
	}
	goal, earlier := g.novel(s), s.in(before)
	was := ordered(earlier, goal)
	a := m.app(at.workload)
	ran := a.mayIdleOn(goal) || a.runs(goal) || slices.Contains(m.agent.record.Jobs[at.workload].Done, goal)
	if goal != "" && ran && (was == 0 || w.Baseline == ledger.WorkloadVersion{Hash: goal}) {
		// The hub has found these pods running, or their member refuses to go back.
		g.had[s] = append(g.had[s], goal)
		goal = ""
	}
	if w.FailedOver {
		return
	}
	target := g.catalog.hash(g.hub.ledger.Member(m.name).Target, at.workload)
	if _, ok := g.firstReady[at]; !ok && (m.everReady[target] || a.passesFor(target)) {
		g.firstReady[at] = g.now
	}
	size := w.Share
	for _, cell := range w.Cells {
		size = max(size, cell.Scale)
	}
	t.total += size
	t.largest = max(t.largest, size)
	t.inPlace = t.inPlace || g.spec.component(at.workload).kind != shifted

	if goal == "" {
		return
	}
	// Scaling a member that is updated in place already takes no step, and nor does taking note of a report.
	scaled := earlier != nil && earlier.Ordered.Hash == goal && w.Ordered.Hash == goal &&
		(w.InPlace || (was > 0 && len(earlier.Cells) == 1))
	for _, c := range g.judge.usedReport(s).Cells {
		if c.Hash == goal && !w.InPlace {
			was = max(was, c.Replicas)
		}
	}
	if ordered(w, goal) > was && !scaled && g.hub.ledger.Member(m.name).Action == v1alpha1.ActionRun {
		t.raisedIn = m
	}
	if g.catalog.hash(g.stable+forAll, at.workload) != "" {
		t.stepping = t.stepping || w.Share > 0
		if a == nil || !a.upset {
			t.news += min(ordered(w, goal), w.Share)
		}
	}
}

// passesFor reports whether someone has given a workload of this hash other pods. They count as its own if the member
// refuses the repair. The receiver may be nil.
func (a *app) passesFor(hash string) bool {
	return a != nil && a.primary != nil && a.primary.hash == hash && a.primary.drifted()
}

// mayIdleOn reports whether a workload has this hash, and an autoscaler that may take it to zero. The receiver may be nil.
func (a *app) mayIdleOn(hash string) bool {
	return a != nil && a.primary != nil && a.primary.hash == hash && a.primary.kind == onDemand
}

// leftAtZeroOn reports whether a workload has this hash, and an owner who has not raised its count from zero.
func (a *app) leftAtZeroOn(hash string) bool {
	return a != nil && a.primary != nil && a.primary.hash == hash && a.primary.kind == external && a.primary.replicas == 0
}

func ordered(w *ledger.WorkloadState, hash string) (n int32) {
	if w == nil {
		return 0
	}
	for _, cell := range w.Cells {
		if cell.Hash == hash {
			n += cell.Steady()
		}
	}
	return n
}

// checkSteps refuses more new replicas than the first step whose gates cannot have been passed.
func (g *gateJudge) checkSteps(at stage, t tally) {
	c := g.spec.component(at.workload)
	prefix, steps := "step/"+c.name+"/", c.steps
	if at.wave < len(g.spec.waves) {
		wave := g.spec.waves[at.wave]
		prefix = "step/" + wave.Name + "/" + c.name + "/"
		if wave.Steps != nil {
			steps = wave.Steps
		}
	}
	var allowed int32
	end, anyReady := g.firstReady[at]
	for _, step := range steps {
		allowed = max(allowed, portion(*step.Replicas, t.total, math.Ceil))
		if step.Soak != nil {
			end = end.Add(step.Soak.Duration)
		}
		if anyReady && !g.now.Before(end) && (step.Approval == nil || g.approved(prefix+step.Name)) {
			continue
		}
		if t.inPlace {
			// A workload that is updated in place goes a whole member at a time.
			allowed += t.largest - 1
		}
		if t.news > allowed {
			g.violate("gate", "%s has %d new replicas before it has passed %s, which allows %d",
				c.name, t.news, step.Name, allowed)
		}
		return
	}
}

// checkOrder refuses the start of a change while one that it comes after has old pods in the wave, or is a Job that has
// not run.
func (g *gateJudge) checkOrder(at stage) {
	for _, earlier := range g.spec.components {
		if !g.spec.precedes(earlier.name, nameOf(at.workload)) {
			continue
		}
		for _, m := range g.members {
			s := site{m, earlier.ref().String()}
			if w := s.in(g.hub.ledger); w == nil || w.Share == 0 || g.wave(m) != at.wave || g.unsteady[s] {
				continue
			}
			goal := g.novel(s)
			a := m.app(earlier.name)
			old := a.count(func(p *pod) bool { return p.hash != goal })
			if a.passesFor(goal) {
				old = 0
			}
			// One that its autoscaler has taken to zero has no pod to prove itself with.
			proven := m.everReady[goal] || a.passesFor(goal) || a.mayIdleOn(goal) || a.leftAtZeroOn(goal)
			if goal != "" && (!proven || (old > 0 && !g.lacksPodsOutside(stage{at.wave, s.workload}))) {
				g.violate("order", "%s begins its change before %s has finished in %s",
					nameOf(at.workload), earlier.name, m.name)
			}
		}
	}
}

// lacksPodsOutside reports whether a workload's pods fail or are missing in another wave. The floor may then keep sound
// old ones in this wave past the deadline.
func (g *gateJudge) lacksPodsOutside(at stage) bool {
	return len(g.spoiled) > 0 || slices.ContainsFunc(g.members, func(m *member) bool {
		w := site{m, at.workload}.in(g.hub.ledger)
		return w != nil && g.wave(m) != at.wave && w.Sum(func(c *ledger.Cell) int32 { return c.Available }) < w.Share
	})
}

// precedes reports whether one component's change comes before another's, directly or not.
func (s *spec) precedes(earlier, later string) bool {
	switch s.order {
	case v1alpha1.OrderNone:
		return false
	case v1alpha1.OrderReverse:
		return s.after(earlier, later)
	}
	return s.after(later, earlier)
}

func (s *spec) after(later, earlier string) bool {
	c := s.component(later)
	return c != nil && slices.ContainsFunc(c.after, func(name string) bool {
		return name == earlier || s.after(name, earlier)
	})
}
