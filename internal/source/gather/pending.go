package gather

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/source/bundle"
)

// asksAtOnce bounds the members that are asked side by side.
const asksAtOnce = 32

// pending keeps the assignments that still hold, and returns the other members with their first answers. Those that have
// something of their own come first, so that the rest can share their passwords.
func (r *renderer) pending(ctx context.Context) (pending []*answers, skipped, err error) {
	for _, m := range r.fleet.members {
		if !r.beginsAdoption(m) && r.keep(m) {
			continue
		}
		a, err := r.answersOf(ctx, m)
		switch {
		case err != nil:
			return nil, nil, err
		case a.ask == nil || !m.silent:
			pending = append(pending, a)
		case m.state != nil:
			return nil, nil, fmt.Errorf("%s is silent, and has to say what there is to adopt", m.name)
		default:
			r.drop(m.name)
		}
	}
	queries := r.likelyQueries(ctx, pending)
	failures := make([]error, len(pending))
	var group errgroup.Group
	group.SetLimit(asksAtOnce)
	for i, a := range pending {
		group.Go(func() error {
			failures[i] = a.complete(ctx, queries)
			return nil
		})
	}
	_ = group.Wait()
	var own, empty []*answers
	for i, a := range pending {
		switch {
		case failures[i] != nil && a.state != nil:
			// The order to adopt would reach it with a rendering that knows nothing of what it has.
			return nil, nil, failures[i]
		case failures[i] != nil:
			r.drop(a.name)
		case a.ask != nil && !a.hasForeign() && r.keep(a.member):
		case a.digest(queries) != "":
			own = append(own, a)
		default:
			empty = append(empty, a)
		}
	}
	return append(own, empty...), cmp.Or(failures...), nil
}

// keep gives a member the output that it had, if that still holds. An upgrade of its Kubernetes alone changes nothing.
func (r *renderer) keep(m *member) bool {
	input, had := r.inputOf(m), r.lastAssignment(m.name)
	if had == nil || r.last.Key != r.chart.Key || !r.suits(*had, input) {
		return false
	}
	kept := *had
	kept.Overrides, kept.Adopted = input.Overrides, input.Adopted
	r.set(kept)
	return true
}

func (r *renderer) wasAdopted(m *member) bool {
	had := r.lastAssignment(m.name)
	return had != nil && had.Adopted
}

// beginsAdoption also holds for a member that the Release has entered, as when that has refused it without `adopt`.
func (r *renderer) beginsAdoption(m *member) bool {
	return r.Release.Spec.Adopt && m.askable && !r.wasAdopted(m)
}

func (r *renderer) lastAssignment(member string) *bundle.Assignment {
	if r.last == nil {
		return nil
	}
	return r.last.AssignmentOf(member)
}

func (r *renderer) answersOf(ctx context.Context, m *member) (a *answers, err error) {
	a = &answers{member: m, found: map[query][]byte{}}
	adopts := r.Release.Spec.Adopt
	switch had := r.lastAssignment(m.name); {
	case m.state != nil && r.chart.LooksUp && !r.beginsAdoption(m):
		if had != nil {
			a.kept = r.last.Outputs[had.Output].Lookups
		}
		a.objects, err = r.objectsIn(ctx, r.fleet, m)
	case r.beginsAdoption(m), m.state == nil && m.askable && (adopts || r.chart.LooksUp):
		a.ask = func(ctx context.Context, order v1alpha1.LookupOrder) (lookup.Answer, error) {
			return r.Ask(ctx, m.name, order)
		}
		if adopts {
			a.helmRelease = &v1alpha1.ReleaseReference{Namespace: r.namespace, Name: r.chart.ReleaseName}
		}
	}
	return a, err
}

// likelyQueries returns the lookups of an earlier rendering, or of one that is made for the purpose, so that all members
// can be asked at once.
func (r *renderer) likelyQueries(ctx context.Context, pending []*answers) []query {
	switch {
	case len(pending) == 0 || !r.chart.LooksUp:
		return nil
	case r.last != nil && len(r.last.Outputs) > 0 && len(r.last.Outputs[0].Lookups) > 0:
		return queriesOf(r.last.Outputs[0])
	}
	// If it fails, so does the rendering that counts.
	output, _ := r.renderWith(ctx, pending[0], nil)
	return output.Asked
}
