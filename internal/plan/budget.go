package plan

import (
	"cmp"
	"slices"
	"time"

	"slipway.dev/slipway/internal/ledger"
)

// move gives the orders that bring a component's cells nearer to their targets, unless the pass is blocked. It returns
// the limits that it kept to. In the targets it strikes off what it has ordered in place, evicted or forgotten.
func move(s *snapshot, c *component, targets []*target, d demand, blocked bool, n *notes) limits {
	for _, t := range targets {
		t.takeOver()
		t.takeInHand()
	}
	updateWaits := c.inPlace && !blocked && updateInPlace(s, c, targets, d)
	orderGuards(c, targets)
	counts := countPods(c)
	l := limitsFor(c, counts)
	l.ceiling += extraPods(targets)
	b := budget{limits: l, job: c.Job, targets: targets, safe: counts.safe, upper: counts.upper}
	b.evictsInPlace = d.pastStranded || d.mode == stepping || !c.inPlace
	if !c.Job && (d.mode == idle || d.mode == holding) {
		// Replicas that cannot start in their new member yet must not stop in their old one.
		b.floor += counts.deferred
	}

	evictions := findEvictions(&b)
	for _, e := range evictions {
		e.wantSpares(&b)
	}
	withdrawStuckSpares(&b, evictions, c.FailAfter, updateWaits, n)
	if !blocked {
		keepMinimumsInPool(c, targets, l)
		b.spend()
		orderBounds(c, targets)
	}
	for _, e := range evictions {
		e.countSpares()
	}
	for _, t := range targets {
		t.dropGoneCells()
	}
	if c.treatmentTurns() {
		n.wakeAt(n.now.Add(time.Nanosecond))
	}
	return l
}

// budget is one component's room to move in this pass.
type budget struct {
	limits
	job     bool
	targets []*target
	// safe and upper are the fleet's totals under rule 1. Each order updates them.
	safe, upper int32
	// evictsInPlace lets failing pods make room in a workload that is updated in place, too.
	evictsInPlace bool
	// moved is set once a count has changed.
	moved bool
}

// cellRef is one cell of a target.
type cellRef struct {
	target *target
	cell   *ledger.Cell
	index  int
}

func (c cellRef) want() int32 { return c.target.want[c.index] }

func (c cellRef) isGoal() bool { return c.cell.Hash == c.target.goal.Hash }

// cells iterates over the cells of every target.
func (b *budget) cells(yield func(cellRef) bool) {
	for _, t := range b.targets {
		for k := range t.Cells {
			if !yield(cellRef{target: t, cell: &t.Cells[k], index: k}) {
				return
			}
		}
	}
}

func (b *budget) spend() {
	b.giveWay()
	surplus, shortage := false, false
	for c := range b.cells {
		// Canary pods beside someone else's count are outside the budget.
		if c.cell.Canary && c.cell.Ordered != c.want() {
			c.target.member.orderCount(c.cell, c.want())
		}
		surplus = surplus || c.cell.Ordered > c.want()
		shortage = shortage || c.cell.Ordered < c.want()
	}
	if surplus {
		b.removeUnsafe()
		b.removeSafe()
	}
	if shortage {
		b.add(cellRef.isGoal)
		if !b.moved {
			b.evict()
		}
		b.add(func(c cellRef) bool { return !c.isGoal() })
	}
}

// memberFloor is rule 4: a member with a share keeps enough ready pods for its Services to answer.
func (b *budget) memberFloor(t *target) int32 {
	if t.Share == 0 || b.job || (t.Share == 1 && b.surge == 0) {
		return 0
	}
	return max(1, t.Share-b.unavailable)
}

// change orders a cell's count up or down, and updates the totals.
func (b *budget) change(c cellRef, by int32) {
	safe, upper := c.cell.Safe(), c.cell.Upper()
	c.target.member.orderCount(c.cell, c.cell.Ordered+by)
	if c.cell.Canary {
		return
	}
	if by < 0 {
		c.target.noteLowered(c.cell)
	}
	b.safe += c.cell.Safe() - safe
	b.upper += c.cell.Upper() - upper
	b.moved = true
}

// removeUnsafe is the second half of rule 2. A pod that is not counted safe may be ready all the same, so below a
// floor it goes only if it is known to be failing.
func (b *budget) removeUnsafe() {
	for c := range b.cells {
		t := c.target
		n := c.cell.Ordered - max(c.want(), c.cell.Safe())
		if c.cell.Canary || n <= 0 {
			continue
		}
		// A StatefulSet removes by ordinal, not the unready first.
		removesUnreadyFirst := !t.InPlace || c.cell.Safe() == 0
		if !removesUnreadyFirst || b.safe < b.floor || t.safe() < b.memberFloor(t) {
			n = min(n, c.cell.KnownFailing())
		}
		if n > 0 {
			b.change(c, -n)
		}
	}
}

// removeSafe is the first half of rule 2, with rule 4. Pods of abandoned revisions go first, then those whose
// replacements are ready in the same member, and only then those that dip into maxUnavailable.
func (b *budget) removeSafe() {
	abandoned := func(c cellRef) bool { return c.cell.Hash != c.target.Baseline.Hash && !c.isGoal() }
	anyCell := func(cellRef) bool { return true }
	b.removeDownTo(b.memberFloor, abandoned)
	b.removeDownTo(func(t *target) int32 { return t.Share }, anyCell)
	b.removeDownTo(b.memberFloor, anyCell)
}

// removeDownTo removes safe pods from the cells that match, down to the floor and to what each member must keep.
func (b *budget) removeDownTo(keep func(*target) int32, match func(cellRef) bool) {
	if b.safe <= b.floor {
		return
	}
	var claims []claim
	for c := range b.cells {
		if surplus := c.cell.Ordered - c.want(); surplus > 0 && !c.cell.Canary && match(c) {
			claims = append(claims, claim{cellRef: c, n: surplus, rank: c.target.safe() - c.target.Share})
		}
	}
	grant(claims, b.safe-b.floor, func(c cellRef, n int32) int32 {
		n = min(n, c.target.safe()-keep(c.target), c.cell.Safe())
		if n <= 0 {
			return 0
		}
		left := c.cell.Safe() - n
		b.change(c, -n)
		// Whichever pods the controller picks, each may have been ready.
		b.safe -= c.cell.Safe() - left
		c.cell.Low = left
		return n
	})
}

// add is rule 3, for the cells that match. Members that are furthest below their share go first, and among equals the
// cells that lack most.
func (b *budget) add(match func(cellRef) bool) {
	const lackRanks = 1024
	var claims []claim
	for c := range b.cells {
		if c.cell.Canary || c.want() <= c.cell.Ordered || !match(c) {
			continue
		}
		// Pods that an unanswered order counts for already cost nothing to order again.
		if free := min(c.want()-c.target.withheld, c.cell.High) - c.cell.Ordered; free > 0 && b.upper <= b.ceiling {
			b.change(c, free)
		}
		if lack := c.want() - c.target.withheld - c.cell.Ordered; lack > 0 {
			belowShare := c.target.Share - c.target.Sum(func(c *ledger.Cell) int32 { return c.Ordered })
			claims = append(claims, claim{cellRef: c, n: lack, rank: belowShare*lackRanks + min(lack, lackRanks-1)})
		}
	}
	grant(claims, b.ceiling-b.upper, func(c cellRef, n int32) int32 {
		b.change(c, n)
		return n
	})
}

// evict is the end of rule 3: when the ceiling blocks the goal and nothing else can move, failing pods of other
// revisions make room, even if they are wanted. So a broken stable version does not block its fix.
func (b *budget) evict() {
	needed := b.upper - b.ceiling
	goalWaits := false
	for c := range b.cells {
		if c.cell.Canary || c.target.FailedOver {
			continue
		}
		if c.target.member.active {
			// Room is on its way from decreases that are not answered yet.
			needed -= c.cell.Upper() - c.cell.Ordered
		}
		lack := c.want() - c.cell.Ordered
		if !c.target.Stuck.IsZero() {
			// Spares that fail get no room from others.
			lack -= c.cell.Leaving
		}
		if lack > 0 && c.isGoal() {
			needed += lack
			goalWaits = true
		}
	}
	if !goalWaits {
		return
	}
	for c := range b.cells {
		t := c.target
		// In place, its own update replaces them, unless that belongs to a later wave or step.
		if !t.takesOrders() || c.isGoal() || (t.InPlace && (!b.evictsInPlace || c.cell.Canary || t.switchTo != nil)) {
			continue
		}
		if t.outOfReach() && t.Autoscaler != nil {
			// Its autoscaler would put them back.
			continue
		}
		n := min(needed, c.cell.KnownFailing())
		if n > 0 {
			b.change(c, -n)
			needed -= n
		}
		// Nor are they ordered back while the member has yet to remove them.
		if n > 0 || (c.cell.Failing > 0 && c.cell.Ordered < c.cell.High) {
			t.want[c.index] = min(c.want(), c.cell.Ordered)
		}
	}
}

// claim is a cell that asks for up to n pods of a limited room.
type claim struct {
	cellRef
	n, rank int32
}

// grant shares out room: evenly among the claims, and what does not divide to those of the highest rank. give returns
// how much of an offer a cell has taken.
func grant(claims []claim, room int32, give func(c cellRef, n int32) int32) {
	if room <= 0 {
		return
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(b.rank, a.rank) })
	for room > 0 && len(claims) > 0 {
		each := max(1, room/int32(len(claims)))
		unmet := claims[:0]
		for _, c := range claims {
			if room == 0 {
				return
			}
			offered := min(each, c.n, room)
			taken := give(c.cellRef, offered)
			room -= taken
			c.n -= taken
			if taken == offered && c.n > 0 {
				unmet = append(unmet, c)
			}
		}
		claims = unmet
	}
}
