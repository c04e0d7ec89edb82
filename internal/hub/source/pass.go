package source

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/gather"
	"slipway.dev/slipway/internal/source/plain"
)

// pass gathers once, and stores the bundle if it is new. It returns the request that it was for.
func (f *follower) pass(ctx context.Context) (string, gather.Result) {
	in, sources, err := f.observe(ctx)
	if in.Domain == nil || err != nil {
		// Without a Domain, nothing says which addresses the Release may reach.
		return sources.Request, gather.Result{Err: client.IgnoreNotFound(err)}
	}
	last := sources.Latest
	if f.stored.Sequence > last.Sequence {
		last = f.stored
	}
	if sources.Request != last.Request || (f.credentials != "" && f.credentials != sources.Credentials) {
		in.Since = f.hub.clock.Now()
	}
	f.credentials = sources.Credentials

	inLane := false
	in.Previous, err = bundle.Load(ctx, f.hub.store.Live, f.key.Namespace, last, func() error {
		err := f.lane.Acquire(ctx, 1)
		inLane = err == nil
		return err
	})
	if inLane {
		defer f.lane.Release(1)
	}
	if err != nil && !apierrors.IsNotFound(err) && !errors.Is(err, bundle.ErrDamaged) {
		return sources.Request, gather.Result{Err: err}
	}
	var view plain.View
	in.Objects = func(ctx context.Context) (_ plain.View, err error) {
		view, err = f.hub.objects.View(ctx, in.Release)
		return view, err
	}
	result := f.hub.gatherer.Gather(ctx, in)
	if result.Bundle != nil && (sources.Request != last.Request || bundle.Digest(result.Bundle) != bundle.Digest(in.Previous)) {
		if last, err = f.hub.write(ctx, in.Release, result.Bundle, sources.Request, last.Sequence+1); err != nil {
			return sources.Request, gather.Result{Err: err, Next: result.Next}
		}
		f.stored = last
	}
	if entry := result.Bundle.Objects(); entry != nil {
		f.hub.objects.Stored(ctx, in.Release, *entry, view.Deleted)
	} else if entry := in.Previous.Objects(); entry != nil {
		f.hub.objects.Stored(ctx, in.Release, *entry, nil)
	}
	// The one before stays until the cache shows the new one, which wakes this follower again.
	if last == sources.Latest && last.Blob != "" {
		result.Err = errors.Join(result.Err, f.hub.prune(ctx, in.Release, last))
	}
	return sources.Request, result
}

func (f *follower) observe(ctx context.Context) (in gather.Request, sources store.Sources, err error) {
	hub, object, domain, members := f.hub, &v1alpha1.Release{}, &v1alpha1.Domain{}, &v1alpha1.MemberList{}
	if err := hub.store.Cache.Get(ctx, f.key, object, client.UnsafeDisableDeepCopy); err != nil || object.UID != f.uid {
		return in, sources, err
	}
	if sources, err = hub.store.Sources(ctx, object); err != nil {
		return in, sources, err
	}
	if err := hub.store.Cache.Get(ctx, client.ObjectKey{Name: object.Namespace}, domain); err != nil {
		return in, sources, err
	}
	err = hub.store.Cache.List(ctx, members, client.UnsafeDisableDeepCopy)
	return gather.Request{
		Release: object, Domain: domain, Members: members.Items, Hub: hub.store.Live, Revision: hub.revision,
		Ask: func(ctx context.Context, member string, order v1alpha1.LookupOrder) (lookup.Answer, error) {
			return hub.ask(ctx, object, release.Confined(domain), member, order)
		},
	}, sources, err
}

func (r *Reconciler) revision(ctx context.Context, of *v1alpha1.Release, id string) (*render.Revision, error) {
	get := kube.Secrets(r.store.Live, v1alpha1.SystemNamespace)
	return release.LoadRevision(ctx, v1alpha1.WorkName(of.Namespace, of.Name), id, get)
}

func (r *Reconciler) write(
	ctx context.Context, owner *v1alpha1.Release, b *bundle.Bundle, request string, sequence int64,
) (bundle.Stored, error) {
	stored, secrets, err := b.Secrets(owner, request, sequence)
	for _, secret := range secrets {
		if err := r.store.Live.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
			return stored, fmt.Errorf("storing what the sources have given: %w", err)
		}
	}
	return stored, err
}

// prune deletes the Secrets of a Release's other bundles.
func (r *Reconciler) prune(ctx context.Context, owner *v1alpha1.Release, keep bundle.Stored) error {
	secrets, err := r.store.Bundles(ctx, owner)
	for _, found := range secrets {
		if found.Labels[payload.LabelBlob] != keep.Blob {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: found.Namespace, Name: found.Name}}
			err = errors.Join(err, r.store.Delete(ctx, secret, found.UID))
		}
	}
	return err
}
