package release

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/policy"
	"slipway.dev/slipway/internal/render"
)

// Input returns what the planner needs to know of the spec and the fleet, which is sorted by name. The catalog must
// have the revisions given. An Observation adds the time, the reports and people's requests. If a member's overrides
// cannot be rendered, the input leaves that member as it is, and the error says why.
func (s State) Input(catalog *Catalog, revisions []string, domains Domains, fleet []*Member) (plan.Input, error) {
	spec := s.Spec
	eligible := s.eligibility(catalog, revisions, domains, fleet)
	b := inputBuilder{catalog: catalog, eligible: eligible, in: plan.Input{
		Revision:   spec.Revision,
		Generation: spec.Generation,
		Waves:      spec.Waves,
		Order:      spec.Order,
		Adopt:      spec.Adopt,
		Deadline:   spec.Rollout.Deadline.Duration,
		OnFailure:  spec.Rollout.OnFailure,
		Versions:   map[string]*plan.Version{},
	}}
	b.renderedFor, b.running = spec.RenderedFor, s.running()
	for _, m := range fleet {
		b.addMember(m, revisions)
	}
	shared := b.placement(spec.Placement, eligible.takesSharedObjects)
	shared.Split = eligible.followsParties
	if eligible.followsParties {
		// The parties' own placements say where they go, and guard their withdrawal.
		shared.MaxMembers, shared.MinPerMember = 0, 0
	}
	b.in.SharedObjects = shared
	for _, scope := range eligible.components {
		if scope.Ref.Kind == payload.CronJob {
			b.addSchedule(scope)
		} else {
			b.addComponent(scope, fleet)
		}
	}
	return b.in, b.err
}

// running returns the revisions that members are to run now or next.
func (s State) running() (revisions []string) {
	a := s.Ledger.Attempt
	if stable := s.Ledger.Stable(); stable != "" {
		revisions = append(revisions, stable)
	}
	if a != nil && !a.Reverted() {
		revisions = append(revisions, a.Revision)
	}
	if a == nil || a.Source != s.Spec.Revision {
		revisions = append(revisions, s.Spec.Revision)
	}
	return revisions
}

// TeardownInput is Input for a teardown, which needs neither spec nor revisions.
func (s State) TeardownInput(fleet []*Member) plan.Input {
	var in plan.Input
	states := memberStates(s.Ledger)
	for _, m := range fleet {
		if states[m.Name] != nil {
			in.Members = append(in.Members, m.input())
		}
	}
	return in
}

func memberStates(l *ledger.Ledger) map[string]*ledger.MemberState {
	states := make(map[string]*ledger.MemberState, len(l.Members))
	for _, state := range l.Members {
		states[state.Member] = state
	}
	return states
}

func (m *Member) input() plan.Member {
	return plan.Member{
		Name: m.Name, Labels: m.Labels, Silent: m.Silent, Since: m.Since,
		Cordoned: m.Cordoned, Draining: m.Draining, Frozen: m.Frozen,
	}
}

type inputBuilder struct {
	catalog  *Catalog
	eligible *eligibility
	// renderedFor is the Spec's, and running the State's.
	renderedFor, running []string

	in plan.Input
	// candidates is parallel to in.Members, and nil for a member that is only there because it is in the ledger.
	candidates []*Member
	// err is the first member's failure to render the spec's revision.
	err error
}

// addMember adds a member that is a candidate or is in the ledger, with its version of each revision.
func (b *inputBuilder) addMember(m *Member, revisions []string) {
	state, candidate := b.eligible.states[m.Name], b.eligible.isCandidate(m)
	if state == nil && !candidate {
		return
	}
	member := m.input()
	member.Barred = b.eligible.barred(m)
	member.Versions = make(map[string]string, len(revisions))
	for _, revision := range revisions {
		id := b.catalog.VersionFor(revision, m, b.eligible.hostingFor(m, revision))
		err := b.addVersion(id)
		if err == nil && revision == b.in.Revision && candidate {
			err = b.catalog.checkAccess(id, b.eligible.initiator)
		}
		if err == nil {
			member.Versions[revision] = id
			continue
		}
		if errors.Is(err, render.ErrNotRendered) {
			member.Awaits = notRendered(m, revision)
			continue
		}
		if b.err == nil && revision == b.in.Revision {
			b.err = fmt.Errorf("for member %s: %w", m.Name, err)
		}
		candidate = candidate && state != nil
	}
	if b.renderedFor != nil && !slices.Contains(b.renderedFor, m.Name) && b.eligible.selected(m) {
		member.Awaits = notRendered(m, b.in.Revision)
	}
	if state != nil {
		for _, id := range []string{state.Target, state.Stable, state.Version} {
			if id != "" {
				// It rendered without error when the ledger recorded it.
				_ = b.addVersion(id)
			}
		}
	}
	if !candidate {
		m = nil
	}
	b.in.Members = append(b.in.Members, member)
	b.candidates = append(b.candidates, m)
}

func notRendered(m *Member, revision string) *v1alpha1.Wait {
	return &v1alpha1.Wait{
		Reason: v1alpha1.ReasonFetching, Member: m.Name,
		Message: fmt.Sprintf("the charts of revision %s are not rendered for %s, which waits for one that is to complete; "+
			"after a failure or a rollback, that takes `slipway retry` or other content", revision, m.Name),
	}
}

func (b *inputBuilder) addSchedule(scope componentScope) {
	p := b.placement(scope.Placement, scope.covers)
	if p.Split {
		p.MaxMembers = 1
	}
	p.Candidates = b.having(p.Candidates, func(v *version) bool { return slices.Contains(v.cronJobs, scope.Ref) })
	b.in.Schedules = append(b.in.Schedules, plan.Schedule{
		Workload: scope.Ref.String(), Name: scope.Name, Object: scope.Ref.ID().String(),
		Candidates: p.Candidates, MaxMembers: p.MaxMembers,
	})
}

func (b *inputBuilder) addVersion(id string) error {
	v := b.catalog.version(id)
	if v.err == nil {
		b.in.Versions[id] = &v.Version
	}
	return v.err
}

func (b *inputBuilder) addComponent(scope componentScope, fleet []*Member) {
	p := scope.Policy
	// Counts are no part of a revision, so those that overrides set come from the spec's revision or, if that has
	// dropped the workload, from one that has it.
	from, latest := b.in.Revision, treatmentOf(p.Component)
	if !slices.Contains(p.Revisions, from) {
		from, latest = p.lastTreated(b.catalog)
	}
	own := b.treat(scope, latest, from, fleet)
	c := plan.Component{
		Workload:  p.Ref.String(),
		Name:      p.Name,
		Placement: own.Placement,
		Budget:    p.Budget,
		Rollout:   p.Rollout,
		Job:       p.Ref.Kind == payload.Job,
		Unit:      p.Ref.Kind == payload.Job || p.Ref.Kind == payload.DaemonSet,
		// A component that the spec has dropped has no entry left in which to end a pause.
		Paused:       p.Paused && slices.Contains(p.Revisions, b.in.Revision),
		External:     own.External,
		SingleWriter: own.SingleWriter,
	}
	for _, ref := range p.After {
		c.After = append(c.After, ref.String())
	}
	for revision, was := range p.Earlier {
		// What a component's entry has changed takes effect at once. Only what its manifest has changed goes back.
		earlier := b.treat(scope, was, revision, fleet)
		if earlier.External == own.External && earlier.SingleWriter == own.SingleWriter {
			continue
		}
		if earlier.External == own.External {
			was.Count = latest.Count
		}
		if earlier.SingleWriter == own.SingleWriter {
			was.Undivided, was.Pinned, was.Failover = latest.Undivided, latest.Pinned, latest.Failover
		}
		if c.Earlier == nil {
			c.Earlier = map[string]plan.Treatment{}
		}
		c.Earlier[revision] = b.treat(scope, was, revision, fleet)
	}
	b.in.Components = append(b.in.Components, c)
}

// treat returns a component's placement under a treatment, with the counts that a revision's overrides set.
func (b *inputBuilder) treat(scope componentScope, t Treatment, revision string, fleet []*Member) plan.Treatment {
	ref, placement := scope.Ref, scope.Placement
	placement.Failover.Policy = t.Failover
	out := plan.Treatment{Placement: b.placement(placement, scope.covers)}
	out.Count, out.Max, out.Pinned = t.Replicas, t.MaxReplicas, t.Pinned
	// With no candidate, no version says so.
	out.External = t.MaxReplicas > 0
	out.Failover = out.Failover && !b.eligible.stranded(scope, fleet)
	if t.Undivided && out.Split {
		out.MaxMembers, out.MinPerMember = 1, 0
	}
	workload := ref.String()
	out.Candidates = b.withWorkload(out.Candidates, workload)
	for i := range out.Candidates {
		candidate := &out.Candidates[i]
		count := t.Count
		if id := b.in.Members[candidate.Member].Versions[revision]; id != "" {
			v := b.catalog.version(id)
			defined := v.Workloads[workload]
			out.External = out.External || defined.External
			out.SingleWriter = out.SingleWriter || (defined.Hash != "" && !defined.SideBySide)
			count = v.counts[ref].Apply(t.Count)
		}
		candidate.Count, candidate.Max = count.Replicas, count.MaxReplicas
	}
	return out
}

// withWorkload drops the candidates whose values leave a workload out of the charts.
func (b *inputBuilder) withWorkload(candidates []plan.Candidate, workload string) []plan.Candidate {
	hasCharts := func(id string) bool { return b.catalog.Has(id) && b.catalog.Revision(id).Charts != nil }
	if !slices.ContainsFunc(b.running, hasCharts) {
		return candidates
	}
	return b.having(candidates, func(v *version) bool {
		return v.Workloads[workload].Hash != "" || v.Hooks[workload].Definition.Hash != ""
	})
}

// having drops the candidates that lack something in every revision that they run now or next, unless that is all of them.
func (b *inputBuilder) having(candidates []plan.Candidate, has func(*version) bool) []plan.Candidate {
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c plan.Candidate) bool {
		return !slices.ContainsFunc(b.running, func(revision string) bool {
			id := b.in.Members[c.Member].Versions[revision]
			return id == "" || has(b.catalog.version(id))
		})
	})
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

func (b *inputBuilder) placement(p v1alpha1.Placement, covers func(*Member) bool) plan.Placement {
	out := plan.Placement{
		Split:        p.Mode == v1alpha1.PlacementSplit,
		MinPerMember: *p.MinPerMember,
		MaxMembers:   *p.MaxMembers,
		Failover:     p.Failover.Policy == v1alpha1.FailoverAuto,
		FailAfter:    p.Failover.After.Duration,
		ReturnAfter:  p.Failover.ReturnAfter.Duration,
		Settle:       policy.Settle(p),
	}
	weights := make([]labels.Selector, len(p.Weights))
	for i := range p.Weights {
		weights[i] = selectorOf(&p.Weights[i].Selector, nil)
	}
	for i, m := range b.candidates {
		if m == nil || !covers(m) {
			continue
		}
		c := plan.Candidate{Member: i, Weight: 1, Group: m.Labels[*p.SpreadBy]}
		if k := slices.IndexFunc(weights, func(s labels.Selector) bool { return s.Matches(m.Labels) }); k >= 0 {
			c.Weight = int64(p.Weights[k].Weight)
		}
		if p.WeightBy == v1alpha1.WeightCapacity {
			c.Weight *= int64(max(1, m.Weight))
		}
		out.Candidates = append(out.Candidates, c)
	}
	return out
}
