package gather

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source/bundle"
)

// A revision can go only to members whose values it was rendered with. So a chart is also rendered ahead for members that
// the overrides provide for and the fleet lacks. One that joins then makes no new revision, and can follow a rollback.

// maxSpares bounds the renderings that are made for that.
const maxSpares = 8

// likelyLabels returns those of a member that the placement selects, and of one for each override of values besides.
func likelyLabels(r *v1alpha1.Release) []labels.Set {
	placed := satisfying(r.Spec.Placement.Selector)
	sets := []labels.Set{placed}
	for _, o := range r.Spec.Overrides {
		if o.HasValues() {
			sets = append(sets, labels.Merge(placed, satisfying(o.Selector)))
		}
	}
	return sets
}

func satisfying(selector *metav1.LabelSelector) labels.Set {
	set := labels.Set{}
	if selector == nil {
		return set
	}
	for _, e := range selector.MatchExpressions {
		if e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists {
			set[e.Key] = append(slices.Clip(e.Values), "")[0]
		}
	}
	maps.Copy(set, selector.MatchLabels)
	return set
}

func spareName(i int) string { return fmt.Sprint(bundle.SparePrefix, i) }

// addSpares follows the members' own assignments. A rendering that fails, or has a workload that no member gets, is left for
// the member that needs it.
func (r *renderer) addSpares(ctx context.Context) {
	if len(r.fleet.members) == 0 || len(r.fleet.spares) < 2 || r.onlyCopies {
		return
	}
	inUse, added := map[object.ID]bool{}, 0
	for _, a := range r.chart.Members {
		if !a.IsSpare() {
			maps.Copy(inUse, r.workloadsIn(a.Output))
		}
	}
	for _, spare := range r.fleet.spares {
		spare.capabilities = r.fleet.members[0].capabilities
		input, had := r.inputOf(spare), r.chart.AssignmentOf(spare.name)
		if had != nil && had.Values == input.Values {
			added++
			continue
		}
		r.drop(spare.name)
		covered := slices.ContainsFunc(r.chart.Members, func(a bundle.Assignment) bool { return slices.Equal(a.Overrides, spare.overrides) })
		if covered || added == maxSpares {
			continue
		}
		added++
		if r.assign(ctx, &answers{member: spare, found: map[query][]byte{}}) != nil {
			continue
		}
		for id := range r.workloadsIn(r.chart.AssignmentOf(spare.name).Output) {
			if !inUse[id] {
				r.drop(spare.name)
			}
		}
	}
}

func (r *renderer) workloadsIn(output int) map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, o := range objectsInFiles(r.chart.Outputs[output].Files, r.namespace) {
		if object.Map(o.Object, "spec", "template") != nil {
			ids[object.IDOf(o)] = true
		}
	}
	return ids
}
