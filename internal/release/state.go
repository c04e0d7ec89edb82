// Package release holds the hub's decisions around the planner: whether a spec is accepted, the planner's input, the
// status that follows from its result, and what is stored between passes. It talks to no cluster, so `slipway plan`
// and the simulator run the same code.
package release

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
	"slipway.dev/slipway/internal/render"
)

// Format is the version of State's stored form.
const Format = 1

// State is what the hub keeps in a Release's status.ledger. Being part of the Release, it is written together with
// the status, under the same optimistic concurrency.
type State struct {
	Format int `json:"format"`
	// Spec is the last spec that was accepted. While a newer one is refused, the Release goes on with this.
	Spec   *Spec          `json:"spec,omitempty"`
	Ledger *ledger.Ledger `json:"ledger"`
}

// Spec is a Release's spec with its defaults filled in, and its manifests reduced to a revision.
type Spec struct {
	Revision   string `json:"revision"`
	Generation int64  `json:"generation"`

	Placement v1alpha1.Placement        `json:"placement"`
	Rollout   v1alpha1.ComponentRollout `json:"rollout"`
	Waves     []v1alpha1.Wave           `json:"waves,omitempty"`
	Order     v1alpha1.RolloutOrder     `json:"order,omitempty"`
	Adopt     bool                      `json:"adopt,omitempty"`
	// DependsOn has every namespace filled in.
	DependsOn []v1alpha1.ReleaseReference `json:"dependsOn,omitempty"`
	// RenderedFor, if set, lists the only members that the Release may enter. Its charts have yet to look at the others.
	RenderedFor []string `json:"renderedFor,omitzero"`
	// Images are for the status.
	Images []string `json:"images,omitempty"`

	// Policies are sorted by workload. One outlives its entry in the spec for as long as a kept revision has the
	// workload, since it must keep running until the update is over, and may come back in a rollback.
	Policies []Policy `json:"policies,omitempty"`
}

// Policy is the latest policy for a workload, and the revisions that have the workload.
type Policy struct {
	render.Component `json:",inline"`
	Revisions        []string `json:"revisions"`
	// Earlier holds the treatment of those that were last applied with another.
	Earlier map[string]Treatment `json:"earlier,omitempty"`
}

// WithSpec returns the state with a spec that Accept has rendered.
func (s State) WithSpec(release *v1alpha1.Release, revision string, components []render.Component) State {
	spec := &Spec{
		Revision: revision, Generation: release.Generation, Waves: policy.Waves(release),
		Order: release.Spec.Rollout.Order, Adopt: release.Spec.Adopt, DependsOn: DependsOn(release),
	}
	spec.Placement, spec.Rollout = policy.OfRelease(release)

	kept, policies := s.Kept(), map[payload.Ref]Policy{}
	if s.Spec != nil {
		for _, old := range s.Spec.Policies {
			old.Revisions = slices.DeleteFunc(slices.Clone(old.Revisions), func(r string) bool {
				return r == revision || !slices.Contains(kept, r)
			})
			policies[old.Ref] = old
		}
	}
	for _, c := range components {
		policies[c.Ref] = policies[c.Ref].followedBy(c, revision)
	}
	for _, p := range policies {
		if len(p.Revisions) > 0 {
			spec.Policies = append(spec.Policies, p)
		}
	}
	slices.SortFunc(spec.Policies, func(a, b Policy) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) })
	s.Spec = spec
	return s
}

// Needed returns the revisions that a planning pass reads. Those that are only kept are needed once a rollback is
// requested.
func (s State) Needed(requests v1alpha1.Requests) []string {
	if requests.Rollback != "" && requests.Rollback != s.Ledger.Requests.Rollback {
		return s.Kept()
	}
	return s.inUseAnd(nil)
}

// Kept returns the revisions that must not be collected.
func (s State) Kept() []string { return s.inUseAnd(s.Ledger.Completed) }

func (s State) inUseAnd(more []string) []string {
	revisions := append(s.Ledger.InUse(), more...)
	if s.Spec != nil {
		revisions = append(revisions, s.Spec.Revision)
	}
	slices.Sort(revisions)
	return slices.Compact(revisions)
}

// Marshal returns the state as JSON. Equal states give equal bytes. The stored form is those bytes, compressed.
func (s State) Marshal() ([]byte, error) {
	s.Format = Format
	return json.Marshal(s)
}

// Open reads a stored state. With nothing stored, it is that of a new Release.
func Open(stored []byte) (State, error) {
	s := State{Ledger: &ledger.Ledger{}}
	if len(stored) == 0 {
		return s, nil
	}
	data, err := payload.Decompress(stored)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && s.Ledger == nil {
		err = errors.New("it is empty")
	}
	switch {
	case err != nil:
		return State{}, fmt.Errorf("status.ledger is damaged (%w): "+
			"clear it, and the hub starts from what the members run", err)
	case s.Format > Format:
		return State{}, fmt.Errorf("status.ledger has format %d, and this hub reads up to %d: upgrade it",
			s.Format, Format)
	}
	return s, nil
}
