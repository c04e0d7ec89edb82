// Package source is the controller that keeps each Release's bundle current. Every Release has a goroutine of its own, so a
// slow server holds up no other, and the controller for Releases never waits for one.
package source

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/gather"
	"slipway.dev/slipway/internal/source/plain"
)

// Objects tells of the plain objects on the hub.
type Objects interface {
	// View waits for the first look at a Release's objects, and returns the last that has stayed the same for its quiet period.
	View(ctx context.Context, of *v1alpha1.Release) (plain.View, error)
	// Version changes with that, and Published then delivers the Release.
	Version(of *v1alpha1.Release) int64
	Published() <-chan event.GenericEvent
	// Stored says that an entry is safely stored. deleted are the deletions in the view that it was made from.
	Stored(ctx context.Context, of *v1alpha1.Release, entry bundle.Entry, deleted []string)
}

// Reconciler follows the sources of Releases for one term of the hub.
type Reconciler struct {
	store    store.Store
	objects  Objects
	gatherer *gather.Gatherer
	epoch    int64
	clock    clock.WithTicker

	// fleet counts the changes to Members that a chart may depend on.
	fleet   atomic.Int64
	changed chan event.GenericEvent

	mu        sync.Mutex
	followers map[types.NamespacedName]*follower
	// lanes let each Domain have one large bundle in memory at a time.
	lanes map[string]*semaphore.Weighted
}

// New returns a Reconciler that follows nothing yet.
func New(s store.Store, objects Objects, epoch int64, c clock.WithTicker) *Reconciler {
	return &Reconciler{
		store: s, objects: objects, gatherer: gather.New(c.Now), epoch: epoch, clock: c, changed: make(chan event.GenericEvent),
		followers: map[types.NamespacedName]*follower{}, lanes: map[string]*semaphore.Weighted{},
	}
}

// Changed delivers a Release whose Outcome has changed.
func (r *Reconciler) Changed() <-chan event.GenericEvent { return r.changed }

// Outcome returns how the last try at a Release's request has ended. known is false until this term has made one.
func (r *Reconciler) Outcome(of *v1alpha1.Release, request string) (known bool, failure error) {
	r.mu.Lock()
	f := r.followers[client.ObjectKeyFromObject(of)]
	r.mu.Unlock()
	if f == nil || f.uid != of.UID {
		return false, nil
	}
	return f.outcome(request)
}

// Reconcile wakes a Release's follower if anything that its bundle depends on has changed. It reads only the cache.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	object := &v1alpha1.Release{}
	err := r.store.Cache.Get(ctx, req.NamespacedName, object, client.UnsafeDisableDeepCopy)
	switch {
	case apierrors.IsNotFound(err), err == nil && object.DeletionTimestamp != nil:
		r.stop(req.NamespacedName)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case !bundle.Needed(object):
		r.stop(req.NamespacedName)
		return reconcile.Result{}, r.prune(ctx, object, bundle.Stored{})
	}
	sources, err := r.store.Sources(ctx, object)
	if err != nil {
		return reconcile.Result{}, err
	}
	around, err := r.circumstances(ctx, object)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.followerOf(ctx, object).notify(sources.Request, fmt.Sprint(sources, around))
	return reconcile.Result{}, nil
}

// circumstances changes with all that a gathering reads beside the Release's own sources.
func (r *Reconciler) circumstances(ctx context.Context, object *v1alpha1.Release) (string, error) {
	domain := &v1alpha1.Domain{}
	if err := r.store.Cache.Get(ctx, client.ObjectKey{Name: object.Namespace}, domain); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	text := fmt.Append(nil, r.fleet.Load(), r.objects.Version(object), domain.UID, domain.Generation, progressOf(object))
	for _, followed := range release.Follows(object) {
		other := &v1alpha1.Release{}
		key := client.ObjectKey{Namespace: followed.Namespace, Name: followed.Name}
		if err := r.store.Cache.Get(ctx, key, other, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return "", err
		}
		text = fmt.Append(text, other.UID, other.Status.StableRevision, other.Status.Revisions, object.Status.Sources)
	}
	return string(text), nil
}

func progressOf(r *v1alpha1.Release) (progress string) {
	if a := r.Status.Attempt; a != nil {
		progress = fmt.Sprint(a.Number, a.Phase)
	}
	if stalled := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled); stalled != nil {
		progress += stalled.Reason
	}
	return progress
}

// followerOf starts one if the Release has none. It lasts until the Release or the term ends, as ctx does.
func (r *Reconciler) followerOf(ctx context.Context, object *v1alpha1.Release) *follower {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	if f := r.followers[key]; f != nil && f.uid == object.UID {
		return f
	} else if f != nil {
		f.stop()
	}
	if r.lanes[key.Namespace] == nil {
		r.lanes[key.Namespace] = semaphore.NewWeighted(1)
	}
	ctx, stop := context.WithCancel(ctx)
	f := &follower{hub: r, key: key, uid: object.UID, lane: r.lanes[key.Namespace], stop: stop, wake: make(chan struct{}, 1)}
	r.followers[key] = f
	go f.run(ctx)
	return f
}

func (r *Reconciler) stop(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.followers[key]; f != nil {
		f.stop()
		delete(r.followers, key)
	}
}
