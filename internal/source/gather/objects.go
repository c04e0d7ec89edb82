package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/plain"
)

// takeObjects returns the Release's plain objects: those that the hub has, and those of last that were not seen deleted.
func (g *gathering) takeObjects(ctx context.Context, last *bundle.Entry) (bundle.Entry, error) {
	entry := bundle.Entry{Source: v1alpha1.ObservedSource{Kind: v1alpha1.SourceObjects, Name: g.Release.Namespace}}
	switch {
	case g.Objects == nil:
		return entry, source.Invalidf("only the hub has them; plan without --members")
	case g.Domain != nil && !g.Domain.Spec.PlainObjects:
		return entry, source.Invalidf("the Domain %s does not allow this source: set its spec.plainObjects", g.Domain.Name)
	}
	view, err := g.Objects(ctx)
	switch {
	case err != nil:
		return entry, err
	case last != nil:
		view = view.Over(last.Files)
	default:
		if err := checkFirstView(g.Release, view); err != nil {
			return entry, err
		}
	}
	entry.Files, entry.Notices, entry.Source.Revision = view.Files, view.Notices, bundle.Digest(view.Files)
	return entry, nil
}

// checkFirstView refuses a view that has no earlier one to complete it, if it may lack what the members run (rule 7). That is
// so after a restore. With other sources beside it, there is no telling which of them a workload came from.
func checkFirstView(r *v1alpha1.Release, view plain.View) error {
	if len(r.Spec.Manifests.From) > 1 || len(r.Spec.Manifests.Inline) > 0 {
		return nil
	}
	if len(view.Files)+len(view.Deleted) == 0 {
		return errors.New("no object on the hub matches the selector yet")
	}
	if !slices.ContainsFunc(r.Status.Sources, func(s v1alpha1.ObservedSource) bool { return s.Kind == v1alpha1.SourceObjects }) {
		return nil
	}
	for _, c := range r.Status.Components {
		ref, err := payload.ParseRef(c.Workload)
		generated := slices.ContainsFunc(r.Spec.Components, func(e v1alpha1.Component) bool { return e.Name == c.Name && e.DescribesPods() })
		if name := plain.FileName(ref.ID()); err == nil && !generated && view.Files[name] == nil && !slices.Contains(view.Deleted, name) {
			return fmt.Errorf("%s %s runs in the members, and the hub has neither it nor its stored copy: apply it again", ref.Kind, ref.Name)
		}
	}
	return nil
}
