package preview

import (
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/lint"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
)

// splitsAcrossWaves warns of each count that a drain or a failover would move from one wave's members to another's. Waves
// that are chosen by labels look like environments, which do not share a count.
func (s *scene) splitsAcrossWaves(end *ledger.Ledger) (warnings []lint.Warning) {
	waves := s.after.Spec.Waves
	if !slices.ContainsFunc(waves, func(w v1alpha1.Wave) bool { return w.Selector != nil }) {
		return nil
	}
	for _, p := range s.after.Spec.Policies {
		if p.Placement.Mode != v1alpha1.PlacementSplit || (p.Ref.Kind != payload.Deployment && p.Ref.Kind != payload.StatefulSet) {
			continue
		}
		var members, spanned []string
		for _, m := range s.fleetMembers {
			state := end.Member(m.Name)
			if state == nil || !slices.ContainsFunc(state.Workloads, func(w *ledger.WorkloadState) bool {
				return w.Workload == p.Ref.String() && w.Placed
			}) {
				continue
			}
			members = append(members, m.Name)
			if name := waveOf(m, waves); !slices.Contains(spanned, name) {
				spanned = append(spanned, name)
			}
		}
		if len(spanned) > 1 {
			slices.Sort(spanned)
			warnings = append(warnings, lint.Warning{
				Reason: lint.ReasonSplitSpansWaves, Object: p.Ref.ID(), Members: members,
				Message: fmt.Sprintf("is split over %s, so a drain or a failover moves replicas between them; "+
					"if those are environments, give each a Release of its own", strings.Join(spanned, " and ")),
			})
		}
	}
	return warnings
}

func waveOf(m *release.Member, waves []v1alpha1.Wave) string {
	for _, wave := range waves {
		if release.Selects(wave.Selector, m.Labels) {
			return "the wave " + wave.Name
		}
	}
	return "the members of no wave"
}
