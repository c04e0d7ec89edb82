package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/preview"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
)

func readFleet(ctx context.Context, hub client.Client) (preview.Fleet, error) {
	var members v1alpha1.MemberList
	var domains v1alpha1.DomainList
	err := hub.List(ctx, &members)
	if err == nil {
		err = hub.List(ctx, &domains)
	}
	return preview.Fleet{Members: members.Items, Domains: domains.Items}, err
}

// readCurrent reads the ledger and the revisions of a Release that the hub has.
func readCurrent(ctx context.Context, hub client.Client, r *v1alpha1.Release) (preview.Current, error) {
	return hubState{hub, release.BuiltInRules()}.read(ctx, r)
}

// checkSpec returns why the hub would refuse a spec in any fleet. hub is nil when there is none.
func checkSpec(ctx context.Context, hub client.Client, spec preview.Spec) error {
	return hubState{hub, release.BuiltInRules()}.check(ctx, spec)
}

// hubState reads what the hub has accepted, with the rights of the user.
type hubState struct {
	hub   client.Client
	rules release.Rules
}

func (s hubState) read(ctx context.Context, r *v1alpha1.Release) (preview.Current, error) {
	state, err := release.Open(r.Status.Ledger)
	if err != nil {
		return preview.Current{}, err
	}
	current := preview.Current{Release: r, State: state, Rules: s.rules}
	for _, id := range state.Needed(release.Requests(r)) {
		revision, err := s.revision(ctx, r, id)
		if apierrors.IsForbidden(err) {
			return current, fmt.Errorf("the members run revision %s, which is not that of the Release's manifests, "+
				"and it takes the right to get Secrets in %s to read it", id, v1alpha1.SystemNamespace)
		} else if err != nil {
			return current, fmt.Errorf("read revision %s: %w", id, err)
		}
		current.Revisions = append(current.Revisions, revision)
	}
	current.Stored = func(id string) (*render.Revision, error) {
		if id != r.Status.ProposedRevision && !slices.Contains(state.Kept(), id) {
			return nil, nil
		}
		revision, err := s.revision(ctx, r, id)
		if apierrors.IsForbidden(err) {
			return nil, nil
		}
		return revision, client.IgnoreNotFound(err)
	}
	return current, nil
}

// revision reads a stored revision or, for a user who may not, makes it again.
func (s hubState) revision(ctx context.Context, r *v1alpha1.Release, id string) (*render.Revision, error) {
	get := kube.Secrets(s.hub, v1alpha1.SystemNamespace)
	revision, err := release.LoadRevision(ctx, v1alpha1.WorkName(r.Namespace, r.Name), id, get)
	if apierrors.IsForbidden(err) {
		if remade := s.remake(ctx, r, id); remade != nil {
			return remade, nil
		}
	}
	return revision, err
}

// remake makes a revision from what the Release's authors may read, or returns nil. Its ID proves it to be the hub's.
func (s hubState) remake(ctx context.Context, r *v1alpha1.Release, id string) *render.Revision {
	fetched, _ := storedBundle(ctx, s.hub, r)
	content, errObjects := fetched.Read(ctx, source.Cluster{Reader: s.hub}, r, nil)
	templates, errTemplates := templatesFor(ctx, s.hub, r, nil)
	if errors.Join(errObjects, errTemplates) != nil {
		return nil
	}
	var around render.Surroundings
	if fleet, err := readFleet(ctx, s.hub); err == nil {
		around = fleet.Surroundings(r)
	}
	around.Templates, around.Fetched = templates, content.Fetched
	for _, renderer := range s.rules {
		revision, _, err := renderer.Snapshot(around, r, manifest.Unstructured(content.Objects))
		if err == nil && revision.ID == id {
			return revision
		}
	}
	return nil
}

// check judges a spec by the newest rules. It calls the hub only about one that they refuse and older ones take: the
// hub accepts that for as long as the content stays what it has.
func (s hubState) check(ctx context.Context, spec preview.Spec) error {
	refusalBy := func(renderer release.Renderer) error {
		_, _, err := renderer.Snapshot(render.Surroundings{Templates: spec.Templates, Fetched: spec.Fetched}, spec.Release, spec.Objects)
		return err
	}
	refusal := refusalBy(s.rules.Newest())
	if refusal == nil || s.hub == nil {
		return refusal
	}
	takesIt := func(renderer release.Renderer) bool { return refusalBy(renderer) == nil }
	if older := s.rules[:len(s.rules)-1]; slices.ContainsFunc(older, takesIt) && s.accepts(ctx, spec) {
		return nil
	}
	return refusal
}

// accepts reports whether the hub is known to accept a spec in place of the one that it has.
func (s hubState) accepts(ctx context.Context, spec preview.Spec) bool {
	before := &v1alpha1.Release{}
	if err := s.hub.Get(ctx, client.ObjectKeyFromObject(spec.Release), before); err != nil {
		return false
	}
	current, errCurrent := s.read(ctx, before)
	fleet, errFleet := readFleet(ctx, s.hub)
	return errors.Join(errCurrent, errFleet) == nil && preview.Accept(fleet, current, spec) == nil
}
