package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/preview"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/gather"
	"slipway.dev/slipway/internal/source/plain"
)

// gathering fetches and renders a draft's sources on this machine, as the hub will.
type gathering struct {
	// hub is nil offline.
	hub   client.Client
	fleet preview.Fleet
	// before is the Release that is there, and previous its bundle. Either may be nil.
	before   *v1alpha1.Release
	previous *bundle.Bundle
	revision func(ctx context.Context, of *v1alpha1.Release, id string) (*render.Revision, error)
	// local are Secrets that the hub does not have.
	local []*corev1.Secret
}

// unreachableError is a source that this machine cannot read, though the hub may.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// gatheringOn starts from what a hub has. A user who may not list Members has the charts rendered for none.
func gatheringOn(ctx context.Context, hub client.Client, change *control.Change) (g gathering, err error) {
	g = gathering{hub: hub, before: change.Before, local: change.Stored, revision: hubState{hub, release.BuiltInRules()}.revision}
	if !bundle.Needed(change.Wanted) {
		return g, nil
	}
	if g.fleet, err = readFleet(ctx, hub); err != nil && !apierrors.IsForbidden(err) {
		return g, err
	}
	g.previous, err = storedBundle(ctx, hub, change.Before)
	return g, err
}

// storedBundle returns what the hub has fetched for a Release, or nil.
func storedBundle(ctx context.Context, hub client.Reader, r *v1alpha1.Release) (*bundle.Bundle, error) {
	var secrets metav1.PartialObjectMetadataList
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := hub.List(ctx, &secrets, client.InNamespace(r.Namespace), client.MatchingLabels{bundle.LabelOf: r.Name}); err != nil {
		return nil, fmt.Errorf("list what the hub has fetched: %w", err)
	}
	b, err := bundle.Load(ctx, hub, r.Namespace, bundle.Latest(r, secrets.Items), nil)
	if errors.Is(err, bundle.ErrDamaged) {
		return nil, nil
	}
	return b, client.IgnoreNotFound(err)
}

// read returns all that a Release's sources hold.
func (g gathering) read(ctx context.Context, wanted *v1alpha1.Release) (c content, err error) {
	if bundle.Needed(wanted) {
		r := wanted.DeepCopy()
		r.Status = cmp.Or(g.before, r).Status
		// The hub does not take what a followed Release has completed since while it is busy, but it will.
		r.Status.Attempt, r.Status.Sources = nil, g.previous.Pins()
		request := gather.Request{Release: r, Members: g.fleet.Members, Previous: g.previous, Hub: g, Revision: g.revision}
		if i := slices.IndexFunc(g.fleet.Domains, func(d v1alpha1.Domain) bool { return d.Name == r.Namespace }); i >= 0 {
			request.Domain = &g.fleet.Domains[i]
		}
		if g.hub != nil {
			request.Objects = func(ctx context.Context) (plain.View, error) { return plain.Foresee(ctx, g.hub, r) }
		}
		result := gather.New(time.Now).Gather(ctx, request)
		switch c.bundle, c.warning = result.Bundle, result.Err; {
		case c.bundle != nil:
			c.isNew = bundle.Digest(c.bundle) != bundle.Digest(g.previous)
		case gather.IsInvalid(result.Err) || ctx.Err() != nil:
			return c, result.Err
		default:
			return c, unreachableError{result.Err}
		}
	}
	c.Content, err = c.bundle.Read(ctx, source.Cluster{Reader: g}, wanted, nil)
	return c, err
}

// content is what a Release's sources hold.
type content struct {
	bundle.Content
	bundle *bundle.Bundle
	// isNew is set if that is not the hub's bundle, and warning if a source has its earlier content.
	isNew   bool
	warning error
}

// Get implements source.Getter.
func (g gathering) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	secret, wantsSecret := into.(*corev1.Secret)
	if i := slices.IndexFunc(g.local, func(s *corev1.Secret) bool { return s.Name == key.Name }); i >= 0 && wantsSecret {
		g.local[i].DeepCopyInto(secret)
		return nil
	}
	if _, wantsRelease := into.(*v1alpha1.Release); g.hub == nil && wantsRelease {
		return source.Invalidf("only the hub has it; plan without --members")
	} else if g.hub == nil {
		return source.Invalidf("only the hub has it; give it with -f")
	}
	return g.hub.Get(ctx, key, into, options...)
}

// pinVersion gives a chart from the command line that has no version the one that was found, so that it never moves by itself.
func pinVersion(r *v1alpha1.Release, given *control.Chart, found *bundle.Bundle) error {
	for _, from := range r.Spec.Manifests.From {
		if c := from.Chart; given != nil && c != nil && c.Repository != "" && c.Version == "" && c.Name == given.Source.Name {
			entry := found.Entry(bundle.PlaceOf(from))
			if entry == nil {
				return errors.New("give --version")
			}
			c.Version = entry.Source.Version
		}
	}
	return nil
}
