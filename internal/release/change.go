package release

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/plan"
)

// MarkChanges says of each component in an outcome whether the spec's pods for it are still on their way, or have been
// withdrawn. in is what the outcome was planned on.
func MarkChanges(in plan.Input, out *Outcome) {
	spec, attempt := out.Spec.Revision, out.Ledger.Attempt
	other, change := out.Ledger.Stable(), v1alpha1.ChangeIncomplete
	held := out.State().HeldRevision() != ""
	if held || (attempt.Reverted() && attempt.Revision == spec) {
		change = v1alpha1.ChangeWithdrawn
	}
	if held && !attempt.Reverted() {
		other = attempt.Revision
	}
	if other == spec {
		return
	}
	changed := changedWorkloads(in, spec, other)
	for i := range out.Components {
		if c := &out.Components[i]; changed[c.Workload] {
			c.Change = change
		}
	}
}

// changedWorkloads returns the workloads that have other pods, or none, in one of two revisions for some member.
func changedWorkloads(in plan.Input, one, other string) map[string]bool {
	changed, compared := map[string]bool{}, map[[2]string]bool{}
	for _, m := range in.Members {
		versions := [2]string{m.Versions[one], m.Versions[other]}
		if compared[versions] {
			continue
		}
		compared[versions] = true
		for _, c := range in.Components {
			if hashIn(in.Versions[versions[0]], c.Workload) != hashIn(in.Versions[versions[1]], c.Workload) {
				changed[c.Workload] = true
			}
		}
	}
	return changed
}

func hashIn(v *plan.Version, workload string) string {
	if v == nil {
		return ""
	}
	return v.Workloads[workload].Hash
}
