package preview

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/lint"
	"slipway.dev/slipway/internal/served"
)

// CheckServed works out what each member would receive of a spec, and returns a *served.Error if one of them lacks
// an API. It passes a spec that is invalid for any other reason, and leaves that to the hub.
func CheckServed(fleet Fleet, spec Spec) error {
	s, err := stage(fleet, Current{}, spec)
	if err != nil {
		return nil
	}
	return s.checkServed()
}

func (s *scene) checkServed() error {
	revision := s.after.Spec.Revision
	in, err := s.after.Input(s.catalog, []string{revision}, s.domains, s.fleetMembers)
	if err != nil {
		return err
	}
	versions := map[string]string{}
	for _, c := range append(in.SharedObjects.Candidates, candidatesOf(in)...) {
		if m := in.Members[c.Member]; !m.Draining && !m.Silent {
			versions[m.Name] = m.Versions[revision]
		}
	}
	var members []served.Member
	for _, m := range s.fleet.Members {
		if versions[m.Name] == "" || len(m.Status.APIVersions) == 0 {
			continue
		}
		p, err := s.payload(versions[m.Name])
		if err != nil {
			return err
		}
		members = append(members, served.Member{Name: m.Name, APIVersions: m.Status.APIVersions, Payload: p})
	}
	return served.Check(members)
}

// warnings lints the fleet as it would be once the rollout is over.
func (s *scene) warnings(end *ledger.Ledger) ([]lint.Warning, error) {
	var members []lint.Member
	for _, m := range end.Members {
		p, err := s.payload(m.Target)
		if err != nil {
			return nil, err
		}
		member := lint.Member{Name: m.Member, Payload: p, Shares: map[string]int32{}, Guarded: map[string]bool{}, Omit: m.Omit}
		for _, w := range m.Workloads {
			if !w.Placed {
				continue
			}
			member.Shares[w.Workload], member.Guarded[w.Workload] = w.Share, w.Guard
			if w.Carry != nil {
				// The load of the moment is no cause for a warning, nor for the lack of one.
				member.Shares[w.Workload] = w.Carry.Least
			}
		}
		members = append(members, member)
	}
	split := map[string]*lint.Split{}
	for _, p := range s.after.Spec.Policies {
		switch {
		case p.Placement.Mode != v1alpha1.PlacementSplit:
		case p.Undivided:
			split[p.Ref.String()] = &lint.Split{}
		default:
			split[p.Ref.String()] = &lint.Split{Min: p.Replicas, Max: p.MaxReplicas}
		}
	}
	return lint.Warnings(members, split), nil
}
