package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

// follow returns the content of a revision that another Release has completed.
func (g *gathering) follow(ctx context.Context, from v1alpha1.ReleaseSource, last *bundle.Entry) (bundle.Entry, error) {
	if last != nil && (from.Revision != "" || isBusyWith(g.Release, last.Source)) {
		return *last, nil
	}
	entry := bundle.Entry{Source: v1alpha1.ObservedSource{Kind: v1alpha1.SourceRelease, Name: from.Name}}
	other := &v1alpha1.Release{}
	if err := g.read(ctx, v1alpha1.SourceRelease, from.Name, other); err != nil {
		return entry, err
	}
	state, err := release.Open(other.Status.Ledger)
	if err != nil {
		return entry, err
	}
	entry.Source.Revision, err = Promotable(state.Ledger, from.Revision)
	switch {
	case err != nil:
		return entry, err
	case last != nil && last.Source == entry.Source:
		return *last, nil
	}
	revision, err := g.Revision(ctx, other, entry.Source.Revision)
	if err != nil {
		return entry, fmt.Errorf("reading revision %s: %w", entry.Source.Revision, err)
	}
	return entry, addContent(&entry, revision, state)
}

// isBusyWith reports whether a Release has yet to finish with the content that it has taken.
func isBusyWith(r *v1alpha1.Release, taken v1alpha1.ObservedSource) bool {
	status := r.Status
	stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	if !slices.Contains(status.Sources, taken) {
		// Newer content may be what ends a refusal.
		return stalled == nil || stalled.Reason != v1alpha1.ReasonInvalid
	}
	if a := status.Attempt; a != nil && stalled == nil {
		return a.Phase == v1alpha1.AttemptProgressing || a.Phase == v1alpha1.AttemptRollingBack
	}
	return false
}

// Promotable returns a revision that a ledger has completed and not given up since: the one named, or else the stable one.
func Promotable(l *ledger.Ledger, revision string) (string, error) {
	if revision == "" && l.Stable() == "" {
		return "", errors.New("it has completed no revision yet")
	} else if revision == "" {
		return l.Stable(), nil
	}
	if i := slices.IndexFunc(l.Failed, func(f ledger.Failure) bool { return f.Revision == revision }); i >= 0 && revision != l.Stable() {
		return "", source.Invalidf("revision %s has failed there: %s", revision, l.Failed[i].Message)
	}
	if !slices.Contains(l.Completed, revision) {
		return "", source.Invalidf("%.64q is not among the completed revisions that it keeps; `slipway history` lists those", revision)
	}
	return revision, nil
}

func addContent(entry *bundle.Entry, revision *render.Revision, state release.State) error {
	var counts []render.DeclaredCount
	for _, p := range state.Spec.Policies {
		if p.Ref.Kind == payload.Deployment || p.Ref.Kind == payload.StatefulSet {
			counts = append(counts, render.DeclaredCount{Ref: p.Ref, Count: p.Count})
		}
	}
	objects, err := revision.Content(counts)
	if err != nil {
		return &source.InvalidError{Err: err}
	}
	entry.Files = map[string][]byte{}
	for _, o := range objects {
		data, err := o.MarshalJSON()
		if err != nil {
			return err
		}
		entry.Files["manifests.json"] = append(entry.Files["manifests.json"], data...)
	}
	entry.Substitute = revision.Substitution != nil
	if revision.Charts != nil {
		entry.Images = revision.Charts.Images
	}
	entry.Charts, err = bundle.Unpack(revision)
	for i := range entry.Charts {
		// No member of this Release has been given any of those outputs yet.
		for k := range entry.Charts[i].Members {
			entry.Charts[i].Members[k].Member = ""
		}
	}
	return err
}
