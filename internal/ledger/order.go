package ledger

import "slipway.dev/slipway/api/v1alpha1"

// Order projects a member's latest order from the ledger (rule 5). payload names the payload of a version.
func (l *Ledger) Order(m *MemberState, payload func(version string) string) v1alpha1.WorkSpec {
	spec := v1alpha1.WorkSpec{Epoch: l.Epoch, Order: m.Order, Action: m.Action, First: m.Report.Order == 0}
	if m.Action != v1alpha1.ActionRun {
		return spec
	}
	payloadOf := func(version string) string {
		if version == "" {
			return ""
		}
		return payload(version)
	}
	spec.Attempt = m.Attempt
	spec.Payload = payloadOf(m.Version)
	spec.Prune = m.Prune
	spec.Back, spec.Leaving = m.Back, m.Leaving
	spec.Joins = m.Joining != nil
	spec.Adopt = l.Adopt
	spec.Checks, spec.Omit = m.Checks, m.Omit
	for _, w := range m.Workloads {
		if w.InOrder() {
			spec.Components = append(spec.Components, w.order(payloadOf))
		}
	}
	return spec
}

func (w *WorkloadState) order(payloadOf func(version string) string) v1alpha1.ComponentOrder {
	order := v1alpha1.ComponentOrder{Workload: w.Workload, Remove: w.Remove}
	if !w.Remove {
		order.Payload = payloadOf(w.Ordered.Version)
		order.InPlace = w.InPlace
		order.Fresh = !w.Known
		order.MaxReplicas, order.AtRest, order.Part = w.MaxOrder, w.AtRest, w.PartOrder
		order.Hold, order.Seen = w.Hold, w.Seen
		order.Surge, order.Guard = w.Surge, w.Guard
		order.Traffic = w.Traffic
		order.Disruptions = w.disruptionOrders()
	}
	for i := range w.Cells {
		c := &w.Cells[i]
		cell := v1alpha1.CellOrder{Hash: c.Hash, Canary: c.Canary, Replicas: c.Ordered}
		if c.Ordered > 0 {
			cell.Payload = payloadOf(c.Version)
		}
		order.Cells = append(order.Cells, cell)
	}
	return order
}
