package consent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/partner"
	"slipway.dev/slipway/internal/payload"
)

// The methods here may be called on nil Terms, which object to nothing and show nothing.

// ReviewOrder returns why the partner does not take the payload that an order is heading for, or nil if it does.
// withheld has each of the order's payloads that the partner does not take, with the reason. The others among them are
// being left, so a verdict on them must not stand in the way.
func (t *Terms) ReviewOrder(
	ctx context.Context, work *v1alpha1.Work, payloads map[string]*payload.Payload,
) (objection *v1alpha1.Problem, withheld map[string]string, err error) {
	if t == nil {
		return nil, nil, nil
	}
	withheld = map[string]string{}
	for name, content := range payloads {
		problem, err := t.objection(ctx, name, content)
		if err != nil {
			return nil, nil, err
		}
		if problem != nil {
			withheld[name] = problem.Message
		}
		if name == work.Spec.Payload {
			objection = problem
		}
	}
	if objection != nil {
		return objection, withheld, t.Show(ctx, work.Name)
	}
	return nil, withheld, t.show(ctx, work.Name, work.Spec.Payload)
}

// ReviewProposal returns why the partner does not take a proposed payload, or nil if it does.
func (t *Terms) ReviewProposal(ctx context.Context, proposal *v1alpha1.WorkSpec) (*v1alpha1.Problem, error) {
	if t == nil {
		return nil, nil
	}
	content, err := t.link.Payload(ctx, proposal.For, proposal.Payload)
	if err != nil {
		return nil, err
	}
	problem, err := t.objection(ctx, proposal.Payload, content)
	return problem, errors.Join(err, t.Show(ctx, proposal.For))
}

// Show keeps in the partner's cluster, for review, the payloads that a Release's order and proposals name.
func (t *Terms) Show(ctx context.Context, work string) error { return t.show(ctx, work, "") }

// show also marks one of them as running, unless that is "".
func (t *Terms) show(ctx context.Context, work, running string) error {
	if t == nil || !t.RequireApproval {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	works, err := t.link.Works(ctx)
	if err != nil {
		return err
	}
	var names []string
	leaving := false
	for _, w := range works {
		if w.Name == work || w.Spec.For == work {
			names = append(names, payload.Named(w.Spec)...)
			leaving = leaving || w.Spec.Action == v1alpha1.ActionRemove || w.Spec.Action == v1alpha1.ActionKeep
		}
	}
	slices.Sort(names)
	state := fmt.Sprint(names, running, leaving)
	if t.shown[work] == state {
		return nil
	}
	download := func(name string) ([]byte, error) { return t.link.Download(ctx, name) }
	if err := partner.Store(ctx, t.member, t.Fleet, work, names, running, leaving, download); err != nil {
		return err
	}
	t.shown[work] = state
	if len(names) == 0 {
		delete(t.shown, work)
	}
	return nil
}
