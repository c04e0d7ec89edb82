package workload

import (
	"maps"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// Heed returns the order as it applies beside the member's autoscalers, which act sooner than the hub hears of it. A
// workload that a foreign HPA scales is treated as one whose count is someone else's, and one that has grown past what
// the hub has seen keeps its bounds.
func (o Order) Heed(seen *Observed) Order {
	heeded := Order{WorkSpec: o.WorkSpec, Workloads: slices.Clone(o.Workloads)}
	for i, c := range o.Workloads {
		if w := seen.Of(c); w.Primary != nil && !c.Remove {
			heeded.Workloads[i] = c.yielding(w).sparing(w)
		}
	}
	return heeded
}

// scaledByOthers reports whether a workload has an HPA that is not the Release's.
func (w *Workload) scaledByOthers() bool { return w.Autoscaler != nil && w.Autoscaler.Foreign != "" }

// autoscaled reports whether the member shows that someone else owns a workload's count.
func (w *Workload) autoscaled() bool {
	return w.Primary != nil && (w.Primary.Share != nil || w.Autoscaler != nil)
}

// yielding leaves the count to a foreign HPA. A shift that has begun goes on, since no HPA can scale two Deployments.
func (c *Component) yielding(w *Workload) *Component {
	if !w.scaledByOthers() || c.Target == nil || c.Target.External {
		return c
	}
	// The order that ends a shift still lists the cells that it has emptied.
	cells := slices.DeleteFunc(slices.Clone(c.Cells), func(cell v1alpha1.CellOrder) bool {
		return !c.InPlace && !cell.Canary && cell.Replicas == 0
	})
	count, _ := c.count(w.Primary.Hash, false)
	atRest := len(cells) == 1 && count > 0 && c.Target.Hash == w.Primary.Hash
	if (!c.InPlace && !atRest) || w.shifted() {
		return c
	}
	yielded, target := *c, *c.Target
	target.External, target.InPlace = true, true
	yielded.Target, yielded.InPlace, yielded.Cells = &target, true, cells
	yielded.yields = !c.Target.InPlace || !c.InPlace
	return &yielded
}

// sparing leaves a workload its bounds and its share if the order would take pods that the hub does not know of.
func (c *Component) sparing(w *Workload) *Component {
	running := w.Primary.Replicas
	if c.Seen == nil || running <= *c.Seen || c.Target == nil || c.shifts(w) {
		return c
	}
	if !c.Target.External {
		// Its count is not taken over yet.
		return c.without(func(string) bool { return w.Primary.Share != nil })
	}
	spared := *c
	if a := w.Autoscaler; a != nil && a.Foreign == "" {
		spared.MaxReplicas = max(c.MaxReplicas, a.Max)
	}
	if c.Hold != v1alpha1.HoldExactly || w.Primary.ordered() == 0 {
		return &spared
	}
	spared.Hold, spared.Cells = v1alpha1.HoldAtLeast, slices.Clone(c.Cells)
	for i := range spared.Cells {
		if !spared.Cells[i].Canary {
			spared.Cells[i].Replicas = min(running, w.Primary.ordered())
		}
	}
	return &spared
}

// Autoscaler returns this member's bounds for the target's autoscaler, and false if the member is to have none.
func (c *Component) Autoscaler() (low, high int32, wanted bool) {
	share, _ := c.share()
	if c.Target == nil || c.Target.Autoscaler == nil || share == 0 || !c.InPlace {
		return 0, 0, false
	}
	if c.Hold == "" && c.Target.ScalesToZero() {
		// Whether an autoscaler may scale to zero is for the member to say.
		return 0, max(share, c.MaxReplicas), true
	}
	return share, max(share, c.MaxReplicas), true
}

// scalesToZero reports whether an order, which may be nil, lets its autoscaler leave the workload with no pods.
func (c *Component) scalesToZero() bool {
	return c != nil && c.Target != nil && c.Hold == "" && (c.Target.ScalesToZero() || c.Target.Idles())
}

// hasMinimum reports whether the workload's own autoscaler never takes it to zero, as ordered and as it is now. Nor does
// an HPA bring it back from there.
func (m *mover) hasMinimum() bool {
	_, _, own := m.Autoscaler()
	return own && !m.scalesToZero() && (m.seen.Autoscaler == nil || m.seen.Autoscaler.Min > 0)
}

// keepExternal writes the count only to start a workload in a member, to empty it, or while the order holds it.
func (m *mover) keepExternal(share int32) {
	manifest := m.inPlaceManifest(m.seen)
	due := m.holdIsDue(share)
	switch primary := m.seen.Primary; {
	case primary == nil:
		m.do(Create{Manifest: manifest, Replicas: new(share)})
	case share == 0 && primary.Replicas > 0 && m.steering.busy:
		// The gateway may still send requests to its pods.
	case share == 0 && primary.Replicas > 0:
		// With its share still recorded, it would pass for one that its autoscaler has taken to zero, and never start again.
		m.recordShare(0)
		m.do(Scale{Object: primary, Replicas: 0})
	case share == 0 && primary.ordered() > 0 && !primary.Current:
		// It is at zero already, and has answered that even if its update is refused.
		m.recordShare(0)
		m.updateExternal(primary, manifest)
	case share > 0 && primary.Replicas == 0 && (primary.ordered() == 0 || m.hasMinimum() || due):
		// Rule 6: a controller that has yet to act on the count of zero would take pods that a report has counted.
		if primary.Synced && primary.Status.Pods == 0 && (m.Ref.Kind != payload.Deployment || primary.empty()) {
			m.scale(primary, share)
		}
	case share > max(primary.ordered(), primary.Replicas) && m.awaitsDecrease(primary):
		// Rule 6 again: its autoscaler has followed a lower share, and would follow this one before that shows.
	case due:
		m.scale(primary, share)
	default:
		m.updateExternal(primary, manifest)
	}
}

// awaitsDecrease reports whether a controller may yet remove pods for the count that a workload has now. A StatefulSet
// with a failing pod never does, so its update does not wait.
func (m *mover) awaitsDecrease(primary *Object) bool {
	if m.Ref.Kind != payload.Deployment {
		return primary.Hash == m.Target.Hash && (!primary.Synced || primary.Status.Pods > primary.Replicas)
	}
	t := tallyOf(primary)
	if t.active > 1 {
		// Its own update has a surge, and may never end.
		return !t.within(t.replicas)
	}
	return !t.within(primary.Replicas)
}

// Hold is a count that an order has asked of a workload whose count is someone else's.
type Hold struct {
	Kind  v1alpha1.CountHold `json:"kind"`
	Count int32              `json:"count"`
}

func (h Hold) metBy(replicas int32) bool {
	return h.Kind == "" || replicas == h.Count || (h.Kind == v1alpha1.HoldAtLeast && replicas > h.Count)
}

// holdIsDue reports whether the count is to be set to the share. Under the Release's own autoscaler that is only what
// its bounds ask for, sooner. Any other owner is overruled once for each order, and has its way after that.
func (m *mover) holdIsDue(share int32) bool {
	hold, primary := Hold{Kind: m.Hold, Count: share}, m.seen.Primary
	if primary == nil {
		return false
	}
	if low, high, own := m.Autoscaler(); own {
		m.recordHold(Hold{})
		a := m.seen.Autoscaler
		return !hold.metBy(primary.Replicas) && a != nil && a.Foreign == "" && a.Min == low && a.Max == high
	}
	return m.overrules(hold)
}

// overrules reports whether a hold has never been met, and records it once it is.
func (m *mover) overrules(hold Hold) bool {
	last := m.record.Holds[m.Workload]
	metBefore := last == hold || (last.Kind != "" && hold.Kind == v1alpha1.HoldAtLeast && last.Count >= hold.Count)
	if !hold.metBy(m.seen.Primary.Replicas) && !metBefore {
		return true
	}
	m.recordHold(hold)
	return false
}

// leavesCount reports whether the primary's count is left to an autoscaler whose bounds the order cannot set: a foreign
// one that has come in the middle of a shift, or that of a workload which the hub only found running.
func (m *mover) leavesCount(count int32) bool {
	hold := Hold{Kind: m.Hold, Count: count}
	switch {
	case m.Target == nil && m.seen.autoscaled():
	case m.seen.Primary != nil && m.seen.scaledByOthers():
		hold.Kind = v1alpha1.HoldExactly
		if count > 0 && count < m.seen.Primary.Replicas && !m.seen.shifted() {
			// It was there before the shift's first pod, so what it has added stays until a lower count is ordered.
			m.recordHold(hold)
		}
	default:
		m.recordHold(Hold{})
		return false
	}
	if count == 0 || m.seen.Primary.ordered() == 0 || m.overrules(hold) {
		return false
	}
	m.recordShare(count)
	return true
}

// recordHold remembers a hold that has been met. One of no kind is forgotten.
func (m *mover) recordHold(hold Hold) {
	switch known, recorded := m.record.Holds[m.Workload]; {
	case hold.Kind == "" && recorded:
		m.record.Holds = maps.Clone(m.record.Holds)
		delete(m.record.Holds, m.Workload)
	case hold.Kind != "" && known != hold:
		m.record.Holds = withEntry(m.record.Holds, m.Workload, hold)
	}
}

// updateExternal gives the primary a manifest that has no count.
func (m *mover) updateExternal(primary *Object, manifest Manifest) {
	update := Update{Object: primary, Manifest: manifest, Resume: m.resumes(primary)}
	isRepair := primary.Hash == manifest.Version.Hash
	switch {
	case !isRepair:
		update.Resume, update.Surge = primary.Paused, m.Surge
	case primary.Repair == RepairRolls && m.yields:
		// Its manifest was rendered for a shift, and its strategy may take pods down.
		update.Surge = 1
	}
	switch {
	case isRepair && !primary.Current && !m.repairIsDue(primary):
		m.recordShare(manifest.Share)
		m.yielded = true
	case primary.OwnsReplicas:
		m.do(YieldReplicas{primary})
		m.do(update)
	case !primary.Current:
		m.do(update)
	default:
		m.forgetShare(&manifest.Share)
		m.yielded = true
	}
	m.liftPause(primary)
}

// asShare counts a workload whose count is someone else's against its share. Pods beyond that are outside the budget.
// It is whole if it has that many available, or all that its owner wants. An autoscaler of ours has the share as its
// lower bound, so it wants no fewer, even while it has yet to scale, unless it may scale to zero. The order may be nil.
func (w *Workload) asShare(actual v1alpha1.CellReport, share int32, order *Component) v1alpha1.CellReport {
	c := actual
	c.Replicas, c.Scale = share, actual.Replicas
	c.Available = min(actual.Available, share)
	if share == 0 {
		return c
	}
	own := len(w.Autoscalers) > 0 && (order == nil || order.Target != nil)
	needed := share
	if !own || order.scalesToZero() {
		needed = min(share, actual.Replicas)
	}
	c.Whole = w.rolledOut() && c.Available >= needed
	switch {
	case order == nil || order.Hold == "":
		// Its owner's scaling comes and goes, and does not make it any less updated.
		c.Pods, c.Observed = min(actual.Pods, share), true
	case order.Hold == v1alpha1.HoldExactly && (own || actual.Replicas <= share):
		// Rule 6, as for a fixed count.
		c.Observed = actual.Observed && actual.Replicas <= share
	default:
		c.Pods = min(actual.Pods, share)
	}
	return c
}
