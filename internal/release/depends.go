package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/plan"
)

// DependsOn returns the Releases that one depends on, with their namespaces filled in.
func DependsOn(r *v1alpha1.Release) (references []v1alpha1.ReleaseReference) {
	for _, d := range r.Spec.DependsOn {
		references = append(references, v1alpha1.ReleaseReference{Namespace: cmp.Or(d.Namespace, r.Namespace), Name: d.Name})
	}
	return references
}

// Follows returns the Releases whose content one takes.
func Follows(r *v1alpha1.Release) (references []v1alpha1.ReleaseReference) {
	for _, from := range r.Spec.Manifests.From {
		if from.Release != nil {
			references = append(references, v1alpha1.ReleaseReference{Namespace: r.Namespace, Name: from.Release.Name})
		}
	}
	return references
}

// CheckCycles refuses a Release that depends on itself, or follows itself, by way of others. get returns nil for a
// Release that does not exist.
func CheckCycles(r *v1alpha1.Release, get func(types.NamespacedName) *v1alpha1.Release) error {
	var errs object.Errors
	if cycle := findCycle(r, DependsOn, get); cycle != "" {
		errs.AddField("spec.dependsOn", "makes a cycle: %s", cycle)
	}
	if cycle := findCycle(r, Follows, get); cycle != "" {
		errs.AddField("spec.manifests.from", "makes a cycle: %s", cycle)
	}
	return errs.Err()
}

func findCycle(
	start *v1alpha1.Release, next func(*v1alpha1.Release) []v1alpha1.ReleaseReference,
	get func(types.NamespacedName) *v1alpha1.Release,
) string {
	visited := map[types.NamespacedName]bool{}
	var visit func(r *v1alpha1.Release, chain []string) string
	visit = func(r *v1alpha1.Release, chain []string) string {
		for _, reference := range next(r) {
			key := types.NamespacedName{Namespace: reference.Namespace, Name: reference.Name}
			longer := append(slices.Clip(chain), key.String())
			if key.String() == chain[0] {
				return strings.Join(longer, " -> ")
			}
			if visited[key] {
				continue
			}
			visited[key] = true
			if other := get(key); other != nil {
				if cycle := visit(other, longer); cycle != "" {
					return cycle
				}
			}
		}
		return ""
	}
	return visit(start, []string{start.Namespace + "/" + start.Name})
}

// AwaitDependencies keeps the Release out of each member in which one that it depends on is not ready. ledgerOf returns
// nil for a Release that does not exist, and is called only while there is a member to enter.
func (s State) AwaitDependencies(in *plan.Input, ledgerOf func(v1alpha1.ReleaseReference) *ledger.Ledger) {
	for i := range in.Members {
		m := &in.Members[i]
		if state := s.Ledger.Member(m.Name); m.Awaits != nil || (state != nil && state.Version != "") {
			continue
		}
		for _, d := range s.Spec.DependsOn {
			if lack := lackIn(ledgerOf(d), m.Name); lack != "" {
				m.Awaits = &v1alpha1.Wait{
					Reason: v1alpha1.ReasonWaitingForDependency, Member: m.Name,
					Message: fmt.Sprintf("%s waits for the Release %s/%s, which %s", m.Name, d.Namespace, d.Name, lack),
				}
				break
			}
		}
	}
}

// lackIn says why a Release is not ready in a member, or returns "".
func lackIn(l *ledger.Ledger, member string) string {
	if l == nil {
		return "does not exist"
	}
	state := l.Member(member)
	if state == nil || state.Action != v1alpha1.ActionRun || state.Leaving {
		return "is not placed there"
	}
	unready := func(w *ledger.WorkloadState) bool {
		return w.Sum((*ledger.Cell).Safe) < w.Share || (w.Share == 0 && state.Hooks.IsDue(w.Workload) && state.Stable == "")
	}
	if state.Joining != nil || !state.Report.Applied || slices.ContainsFunc(state.Workloads, unready) {
		return "is not ready there"
	}
	return ""
}
