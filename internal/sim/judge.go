package sim

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// judge holds Slipway's actions to its promises. It counts true pods, and works out floors and ceilings by itself, from
// the spec as its author wrote it. Its clock is the number of passes that the hub has stored.
type judge struct {
	*world
	pass int
	// limits holds each workload's limits after every pass.
	limits    map[string][]limit
	orders    map[*member][]issued
	surprises []*surprise
	// uncounted is the last pass in which the hub could not know of a site's pods, or rightly left them out.
	uncounted map[site]int
	// found is the last pass in which the hub had no payload for a site's pods.
	found map[site]int
	// amnesia is the epoch of the last hub that lost its state.
	amnesia int64
	// lastStable is the stable revision that the latest pass began with.
	lastStable string
	gates      gateJudge
	jam        jam
	// wants holds each site's part of an autoscaled component's N. resting is set while only the demand changes.
	wants   map[site]want
	resting bool
}

// site is one workload, by its ID, in one member.
type site struct {
	m        *member
	workload string
}

// in returns what a ledger has of the site, or nil.
func (s site) in(l *ledger.Ledger) *ledger.WorkloadState {
	return l.Member(s.m.name).Workload(s.workload)
}

type limit struct {
	// extra is the part of the ceiling that is for a step's extra pods.
	extra          int32
	pass           int
	floor, ceiling int32
	// surge is the room for updates in place, and pool the most that the maxima of a component's HPAs may come to.
	surge, pool int32
	// split is the mode of placement.
	split bool
	// memberFloors is by the member's index. It is nil if no member has a floor.
	memberFloors []int32
}

// issued is an order, with the member's state in the ledger that gave it.
type issued struct {
	pass  int
	stamp stamp
	state *ledger.MemberState
}

// surprise is a ready pod that went through no order of Slipway's, or one that an autoscaler has added. For all orders
// given before the hub knew, it has not happened.
type surprise struct {
	site
	added bool
	// serial is that of the first report made after it, and known the pass that read such a report.
	serial, known int
}

func newJudge(w *world) judge {
	return judge{
		world: w, limits: map[string][]limit{}, orders: map[*member][]issued{}, uncounted: map[site]int{},
		gates: gateJudge{world: w}, wants: map[site]want{}, found: map[site]int{},
	}
}

func (j *judge) lost(m *member, workload string) {
	j.surprises = append(j.surprises, &surprise{site: site{m, workload}, serial: math.MaxInt, known: math.MaxInt})
}

func (j *judge) reported(m *member, serial int) {
	for _, l := range j.surprises {
		if l.m == m {
			l.serial = min(l.serial, max(serial, j.hub.serial))
		}
	}
}

// forget notes that the hub has lost its state.
func (j *judge) forget() {
	j.amnesia, j.gates = j.hub.epoch+1, gateJudge{world: j.world}
	if a := j.hub.ledger.Attempt; a != nil {
		j.gates.number = a.Number
	}
	for s := range j.wants {
		j.wants[s] = want{most: unknownCount}
	}
}

// committed judges a pass that was stored. planned lists its workloads, and read holds the serial of the report that it
// had from each member.
func (j *judge) committed(before *ledger.Ledger, planned []string, read []int) {
	j.pass++
	j.lastStable = before.Stable()
	for _, l := range j.surprises {
		if read[l.m.index] >= l.serial || l.m.absent || (l.m.silent() && !l.added) {
			l.known = min(l.known, j.pass)
		}
	}
	j.noteOrders()
	if j.hub.deletion != "" {
		for id, history := range j.limits {
			j.limits[id] = append(history, limit{pass: j.pass, pool: math.MaxInt32})
		}
		return
	}
	j.gates.follow(before)
	for id, history := range j.limits {
		if !slices.Contains(planned, id) {
			j.limits[id] = append(history, limit{pass: j.pass, ceiling: math.MaxInt32, pool: math.MaxInt32})
		}
	}
	for _, id := range planned {
		policy := j.hub.policies[nameOf(id)]
		c := policy.component(id)
		j.checkShares(before, id, policy)
		l := j.measure(before, id, c)
		j.limits[id] = append(j.limits[id], l)
		if c.kind != job {
			j.checkInPlace(before, id, l.surge)
		}
		j.gates.check(before, id)
		j.noteJam(before, id, c)
	}
}

func (j *judge) noteOrders() {
	for _, m := range j.members {
		state, given := j.hub.ledger.Member(m.name), j.orders[m]
		if state == nil {
			continue
		}
		if latest := (stamp{j.hub.ledger.Epoch, state.Order}); len(given) == 0 || given[len(given)-1].stamp != latest {
			j.orders[m] = append(given, issued{pass: j.pass, stamp: latest, state: state})
		}
	}
}

// measure works out a component's limits from its budget and from the shares, which checkShares holds to the spec.
func (j *judge) measure(before *ledger.Ledger, id string, c *component) limit {
	shares := make([]int32, len(j.members))
	var total, kept int32
	extra := false
	for i, m := range j.members {
		j.noteUncounted(site{m, id})
		w := site{m, id}.in(j.hub.ledger)
		if w == nil || w.FailedOver || (w.Baseline.Hash == "" && w.Ordered.Hash == "") {
			continue
		}
		shares[i] = w.Share
		total += w.Share
		extra = extra || w.Extra
		for _, cell := range w.Cells {
			if w.Extra && cell.Hash != w.Baseline.Hash {
				kept += max(cell.Low, ordered(site{m, id}.in(before), cell.Hash))
			}
		}
	}
	unavailable, surge := c.budget(total)
	l := limit{pass: j.pass, ceiling: math.MaxInt32, surge: max(1, surge), pool: math.MaxInt32, split: c.split}
	if earlier := j.limits[id]; extra && len(earlier) > 0 {
		// A pause keeps the extra pods of an earlier attempt.
		l.extra = earlier[len(earlier)-1].extra
	}
	if extra {
		l.extra = max(l.extra, kept, largestStep(j.hub.ledger.Attempt.Rules[id].Steps, total))
		for _, wave := range j.hub.ledger.Attempt.Waves {
			l.extra = max(l.extra, largestStep(wave.Steps, total))
		}
	}
	if !c.kind.unit() {
		l.ceiling = total + surge + l.extra
	}
	if j.someoneScales(id, c) {
		j.applyDemand(&l, before, id, c, shares)
	} else {
		l.floor = total - unavailable
		l.setMemberFloors(shares, unavailable, surge)
	}
	if c.kind == job || !j.needed(id) {
		l.floor, l.memberFloors = 0, nil
	}
	return l
}

// budget returns a component's maxUnavailable and maxSurge for a total.
func (c *component) budget(total int32) (unavailable, surge int32) {
	unavailable, surge = portion(c.unavailable, total, math.Floor), portion(c.surge, total, math.Ceil)
	if unavailable == 0 && surge == 0 {
		surge = 1
	}
	return unavailable, surge
}

func (l *limit) setMemberFloors(shares []int32, unavailable, surge int32) {
	l.memberFloors = make([]int32, len(shares))
	for i, share := range shares {
		if share > 1 || (share == 1 && surge > 0) {
			l.memberFloors[i] = max(1, share-unavailable)
		}
	}
}

// mayBeAutoscaled reports whether a component's count is an autoscaler's. One that the spec has dropped is treated as
// any one of its revisions says.
func (j *judge) mayBeAutoscaled(c *component) bool {
	if j.hub.spec.component(c.name) != nil {
		return c.kind.scaled() || j.hadAutoscaler(c.name)
	}
	for _, s := range j.catalog.specs {
		if earlier := s.component(c.name); earlier != nil && earlier.kind.scaled() {
			return true
		}
	}
	return false
}

// hadAutoscaler reports whether a component has an autoscaler in the stable revision, or in one that the fleet is going
// back to.
func (j *judge) hadAutoscaler(name string) bool {
	l := j.hub.ledger
	return slices.ContainsFunc([]string{l.Stable(), l.Attempt.Revision, j.lastStable}, func(revision string) bool {
		s := j.catalog.specs[revision]
		return s != nil && s.component(name) != nil && s.component(name).kind.scaled()
	})
}

func (j *judge) noteUncounted(s site) {
	l := j.hub.ledger
	state, w := l.Member(s.m.name), s.in(l)
	if w == nil || w.FailedOver || !w.Known || w.Remove || min(l.Epoch, s.m.agent.accepted.epoch) < j.amnesia ||
		(j.uncounted[s] >= j.pass-1 && (state.Report.Order < state.Since || j.mayHidePods(s))) {
		j.uncounted[s] = j.pass
	}
	if w != nil && w.Main() != nil && w.Ordered.Version == "" {
		j.found[s] = j.pass
	}
}

// counted reports whether the hub has had to count a site's pods since a pass.
func (j *judge) counted(s site, pass int) bool { return j.uncounted[s] < pass }

// mayHidePods reports whether a controller has yet to act on a count that a restored hub cannot know.
func (j *judge) mayHidePods(s site) bool {
	if j.amnesia == 0 {
		return false
	}
	return slices.ContainsFunc(j.usedReport(s).Cells, func(c v1alpha1.CellReport) bool {
		return !c.Observed && c.Replicas == 0
	})
}

// usedReport returns what the report that the hub rests on says of a workload.
func (j *judge) usedReport(s site) v1alpha1.ComponentReport {
	stored, used := j.hub.works[s.m.name], j.hub.ledger.Member(s.m.name).Report
	if stored == nil || string(stored.uid) != used.Source {
		return v1alpha1.ComponentReport{}
	}
	for _, c := range stored.reports[used.Number-1].Status.Components {
		if c.Workload == s.workload {
			return c
		}
	}
	return v1alpha1.ComponentReport{}
}

func largestStep(steps []v1alpha1.Step, total int32) (n int32) {
	for _, step := range steps {
		n = max(n, portion(*step.Replicas, total, math.Ceil))
	}
	return min(n, total)
}

// needed reports whether the fleet is heading for a workload, or has it and is not yet past the last wave.
func (j *judge) needed(workload string) bool {
	l := j.hub.ledger
	has := func(revision string) bool {
		return revision != "" && j.catalog.specs[revision].component(workload) != nil
	}
	if phase := l.Attempt.Phase; phase == v1alpha1.AttemptRollingBack || phase == v1alpha1.AttemptRolledBack {
		return has(l.Stable())
	}
	return has(l.Attempt.Revision) || has(l.Stable())
}

func portion(value intstr.IntOrString, total int32, round func(float64) float64) int32 {
	if value.Type == intstr.Int {
		return value.IntVal
	}
	percent, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	return int32(round(float64(percent) * float64(total) / 100))
}
