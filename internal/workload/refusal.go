package workload

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// ReasonWriteFailed is the trouble of replicas whose write has failed in a way that may pass.
const ReasonWriteFailed = "WriteFailed"

// Refusals is what a member will not take of an order. The rest of the order goes on around it, so that neither a
// fix, nor a rollback, nor a failover waits for something that it does not need.
type Refusals struct {
	// Payload says why the order's payload is refused as a whole, or is "". Then only what runs already is scaled.
	Payload string
	Writes  []Refusal
}

// Refusal is a write to a workload that the member has refused.
type Refusal struct {
	Workload, Hash string
	// Count is set if the write was of a count alone. Otherwise it was of the version with that hash.
	Count bool
	// Final is set if trying again will not help.
	Final   bool
	Message string
}

// RefusalOf describes an action as a Refusal, with no cause yet. It returns false for one that no order can go around.
func RefusalOf(w *Workload, action Action) (Refusal, bool) {
	switch a := action.(type) {
	case Create:
		return Refusal{Workload: w.ID, Hash: a.Manifest.Version.Hash}, true
	case Update:
		return Refusal{Workload: w.ID, Hash: a.Manifest.Version.Hash}, true
	case Scale:
		return Refusal{Workload: w.ID, Hash: a.Object.Hash, Count: true}, true
	}
	return Refusal{}, false
}

// Has reports whether a write like this one is refused.
func (r Refusals) Has(like Refusal) bool {
	return slices.ContainsFunc(r.Writes, func(known Refusal) bool {
		return known.Workload == like.Workload && known.Hash == like.Hash && known.Count == like.Count
	})
}

// Next is the package's Next, less what is refused.
func (r Refusals) Next(order Order, seen *Observed) Decision {
	switch {
	case order.Action != v1alpha1.ActionRun || seen.Blocked || seen.Refuses(order.WorkSpec):
		return Next(order, seen)
	case r.Payload != "":
		d := scaleOnly(order, seen)
		for i := range d.Steps {
			r.trim(&d.Steps[i], d.Steps[i].Order)
		}
		return d
	case len(r.Writes) == 0:
		return Next(order, seen)
	}
	rest := Order{WorkSpec: order.WorkSpec, Workloads: slices.Clone(order.Workloads)}
	for i, c := range rest.Workloads {
		rest.Workloads[i] = c.without(func(hash string) bool { return r.Has(Refusal{Workload: c.Workload, Hash: hash}) })
	}
	d := Next(rest, seen)
	for i := range d.Steps {
		r.trim(&d.Steps[i], order.Workloads[i])
	}
	return d
}

// trim takes the refused actions out of a step. A workload that has its target's pods, or is to have none, is
// settled although its manifest is refused.
func (r Refusals) trim(step *Step, c *Component) {
	step.Order = c
	if !slices.ContainsFunc(r.Writes, func(known Refusal) bool { return known.Workload == c.Workload }) {
		return
	}
	targetRefused := c.Target != nil && r.Has(Refusal{Workload: c.Workload, Hash: c.Target.Hash})
	step.Actions = slices.DeleteFunc(step.Actions, func(action Action) bool {
		if _, yields := action.(YieldReplicas); yields {
			return targetRefused
		}
		like, ok := RefusalOf(step.Workload, action)
		refused := ok && r.Has(like)
		step.Settled = step.Settled && !(refused && like.Count)
		return refused
	})
	wantsPods := slices.ContainsFunc(c.Cells, func(cell v1alpha1.CellOrder) bool { return cell.Replicas > 0 })
	if primary := step.Workload.Primary; targetRefused && wantsPods && (primary == nil || primary.Hash != c.Target.Hash) {
		step.Settled = false
	}
	// An autoscaler that has outlived its workload must not keep a part of the pool that other members wait for.
	if w := step.Workload; targetRefused && w.Primary == nil && len(w.Autoscalers) > 0 {
		step.Autoscale = true
	}
}

// without returns the order with some versions left undefined, as if their pods had only been found running: they are
// scaled where they are, and nothing is created or updated from them. A Job and a workload whose count is someone
// else's need their target to be treated as such, and keep it.
func (c *Component) without(refused func(hash string) bool) *Component {
	isRefused := func(version *payload.Workload) bool { return refused(version.Hash) }
	if !slices.ContainsFunc(c.Versions, isRefused) {
		return c
	}
	rest := *c
	rest.Versions = slices.DeleteFunc(slices.Clone(c.Versions), isRefused)
	if c.Target != nil && refused(c.Target.Hash) && !c.Target.External && c.Ref.Kind != payload.Job {
		rest.Target = nil
	}
	return &rest
}

// scaleOnly decides for a member that refuses the order's payload. What it runs is still scaled, so a drain and a
// failover go on, but no pod makes way for one that cannot start.
func scaleOnly(order Order, seen *Observed) Decision {
	blocked := *seen
	blocked.Blocked = true
	d := Next(order, &blocked)
	for _, c := range order.Workloads {
		w := seen.Of(c)
		_, routed := d.Record.Routing[c.Workload]
		routed = routed && slices.ContainsFunc(w.Objects(), (*Object).HasPods)
		share, listed := c.share()
		keepsJob := c.Ref.Kind == payload.Job && (share > 0 || !listed)
		if c.Fresh || c.Remove || routed || c.Traffic != nil || keepsJob || !w.Exists(d.Record) {
			continue
		}
		m := mover{Component: c.without(func(string) bool { return true }).keepingOldPods(w), seen: w, record: &d.Record}
		if w.Primary != nil {
			m.primaryShare = w.Primary.Share
		}
		m.move()
		actions := slices.DeleteFunc(m.actions, func(action Action) bool { return !onlyResizes(action, listed && share == 0) })
		d.Steps = append(d.Steps, Step{Order: c, Workload: m.reshared(), Actions: actions})
	}
	return d
}

// onlyResizes reports whether an action is one of those that scale a workload. One that is emptied loses its
// autoscaler, which might start it again.
func onlyResizes(action Action, emptied bool) bool {
	switch action.(type) {
	case Scale, Delete:
		return true
	case DeleteAutoscaler:
		return emptied
	}
	return false
}

// keepingOldPods returns the order with the replicas of cells that do not exist left in those that were to give them up.
func (c *Component) keepingOldPods(w *Workload) *Component {
	if !c.shifts(w) {
		return c
	}
	kept := *c
	kept.Cells = slices.Clone(c.Cells)
	var missing int32
	for _, cell := range c.Cells {
		if !cell.Canary && w.objectOf(cell) == nil {
			missing += cell.Replicas
		}
	}
	for i, cell := range c.Cells {
		if obj := w.objectOf(cell); obj != nil && !cell.Canary {
			spared := min(missing, max(0, obj.Replicas-cell.Replicas))
			kept.Cells[i].Replicas += spared
			missing -= spared
		}
	}
	return &kept
}

// objectOf returns the object that a cell lives in, or nil.
func (w *Workload) objectOf(cell v1alpha1.CellOrder) *Object {
	if w.Primary != nil && w.Primary.Hash == cell.Hash && !cell.Canary {
		return w.Primary
	}
	return w.secondary(cell.Hash, cell.Canary)
}
