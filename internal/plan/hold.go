package plan

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// takeOver gives the budget the real count of a workload whose autoscaler has gone. Until then its share stood for more
// pods, or for fewer.
func (t *target) takeOver() {
	if t.autoscaled() {
		return
	}
	before := t.before()
	justNow := !before.Known || t.member.previous.Action != v1alpha1.ActionRun ||
		instance{WorkloadState: before}.autoscaled()
	for i := range t.Cells {
		c := &t.Cells[i]
		if c.Complete {
			c.Available = min(c.Available, c.Pods)
		}
		grown := t.Seen != nil && c.Scale > *t.Seen
		if (justNow || grown) && c.Ordered > 0 && c.Scale > c.Ordered && t.takesOrders() {
			t.member.orderCount(c, c.Scale)
		}
		if justNow && t.Autoscaler != nil && c.Scale+c.Pods == 0 && c.Ordered > t.want[i] && t.takesOrders() {
			// It was at zero.
			t.member.orderCount(c, t.want[i])
		}
	}
}

// takeInHand orders a carried instance's minimum up to the count that it runs. That starts no pod, so it needs no room.
// Once it is answered, the budget counts those pods.
func (t *target) takeInHand() {
	main := t.Main()
	if main == nil || !t.takesOrders() {
		return
	}
	t.dropNominal(main)
	if t.Carry == nil || t.Carry.Capped || t.CountMain() > 1 {
		return
	}
	carried := t.shareIsReal()
	if t.Hold != "" && main.Scale > 0 && carried {
		// It passes for having its share with the fewer pods that its owner has left it.
		main.Available = min(main.Available, main.Scale)
	}
	if t.holds() && t.emptying() {
		main.Available = 0
	}
	running := t.running()
	switch n := min(running, max(t.want[t.indexOf(main)]+main.Spare, t.Carry.From)); {
	case main.Scale > 0 && n > main.Ordered:
		t.member.orderCount(main, n)
	case (t.Hold == "" || (t.overruled() && carried)) && t.holds() && running < main.Ordered:
		// So far its order was only nominal, and it has counted as safe with fewer pods than that.
		t.member.orderCount(main, max(1, running))
		main.Low = min(main.Low, running)
	}
}

// emptying reports whether an instance's own autoscaler has taken it to zero, and its last pods have yet to go.
func (w instance) emptying() bool {
	main := w.Main()
	return w.InPlace && w.ownMax() > 0 && w.Autoscaler.Min == 0 && main.Complete && main.Scale == 0 && main.Pods > 0
}

// dropNominal takes back what is ordered beyond both the target and what the owner of the count wants. It stands for no pod.
func (t *target) dropNominal(main *ledger.Cell) {
	ownerHasSpoken := main.Answered && main.Scale > 0
	if !ownerHasSpoken && !(t.idle() && (main.Answered || !t.holds())) {
		return
	}
	n := t.want[t.indexOf(main)]
	if main.Available < main.Ordered {
		// Its spares are on their way.
		n += min(main.Spare, main.Leaving)
	}
	if n = max(n, main.Scale); n < main.Ordered {
		t.member.orderCount(main, n)
		t.noteLowered(main)
	}
}

// shareIsReal reports whether an instance's share stands for pods, and is not only the least that placement gives.
func (w instance) shareIsReal() bool {
	return w.Carry != nil && w.Carry.Count >= w.Share && (w.Share != w.least() || w.Main().Steady() != w.Share)
}

// holds reports whether an instance's ordered count is to be its real one, although someone else owns that.
func (w instance) holds() bool {
	return w.Carry != nil && w.stillAutoscaled() && (w.Carry.Count > 0 || w.Carry.From > 0 || w.spares() > 0)
}

// noteLowered caps a carried instance whose count is ordered down. Its autoscaler would keep the pods otherwise.
func (w instance) noteLowered(c *ledger.Cell) {
	if w.Carry == nil || !w.stillAutoscaled() {
		return
	}
	running := w.running()
	if c.Scale == 0 && c.Failing > 0 {
		// Its member refuses the workload, whose maximum has to come down all the same.
		running = c.High
	}
	if running > c.Ordered || c.Ordered == 0 {
		w.Carry.Capped = true
		w.Carry.From = max(w.Carry.From, running)
	}
}
