package export

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// objectsOf returns a payload's objects that are not workloads, less the CronJobs that other members schedule. A
// PodDisruptionBudget that is divided among the members becomes one under which this member can drain its nodes by
// itself, and gets a note.
func objectsOf(p *payload.Payload, member *ledger.MemberState) (objects []*unstructured.Unstructured, notes []string) {
	alone := map[*unstructured.Unstructured]*unstructured.Unstructured{}
	for _, b := range p.Budgets() {
		if !b.Divisible() {
			continue
		}
		w := member.Workload(b.Workloads[0].String())
		if w == nil {
			continue
		}
		for _, part := range w.Disruptions {
			if part.Name == b.Manifest.GetName() {
				alone[b.Manifest] = payload.WithLimit(b.Manifest, b.Alone(part.Count, fewestPods(w)))
				notes = append(notes, fmt.Sprintf("%s is divided among the members; this one holds for %s alone",
					object.IDOf(b.Manifest), member.Member))
			}
		}
	}
	for _, o := range p.Objects {
		if object.KindOf(o.Manifest) == object.KindCronJob && slices.Contains(member.Omit, payload.RefOf(o.Manifest).String()) {
			continue
		}
		if budget, divided := alone[o.Manifest]; divided {
			objects = append(objects, budget)
		} else {
			objects = append(objects, o.Manifest)
		}
	}
	return objects, notes
}
