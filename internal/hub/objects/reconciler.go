// Package objects is the controller for plain objects on the hub. In each namespace whose Domain asks for it, it takes objects
// for Releases, feeds them to the controller for sources, and stands in for the workload controllers that the hub lacks.
package objects

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/source/plain"
)

const (
	workers = 4
	// retryAfter is the pause after a write that has failed. One object's failure must not slow the others down.
	retryAfter = 2 * time.Second
)

// Reconciler reconciles namespaces for one term of the hub.
type Reconciler struct {
	Store  store.Store
	Feed   *Feed
	Clock  clock.PassiveClock
	Events events.EventRecorder

	metadata metadata.Interface
	queue    workqueue.TypedInterface[reconcile.Request]

	mu     sync.Mutex
	spaces map[string]*space
}

// space is what is remembered of one namespace. Only its own passes use it.
type space struct {
	watches   *watches
	inventory *inventory
	mirror    *mirror
}

// SetUp registers the controller.
func (r *Reconciler) SetUp(mgr manager.Manager) (err error) {
	if r.metadata, err = metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return err
	}
	r.spaces = map[string]*space{}
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{requestFor(o.GetNamespace())}
	})
	return builder.ControllerManagedBy(mgr).Named("objects").
		For(&corev1.Namespace{}).
		Watches(&v1alpha1.Domain{}, &handler.EnqueueRequestForObject{}).
		Watches(&v1alpha1.Release{}, inNamespace).
		WatchesRawSource(source.Channel(r.Feed.stores, inNamespace)).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = q
			return nil
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: store.Backoff()}).
		Complete(r)
}

func requestFor(namespace string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: namespace}}
}

// Reconcile makes one pass over a namespace.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	namespace, domain := &corev1.Namespace{}, &v1alpha1.Domain{}
	if err := errors.Join(
		client.IgnoreNotFound(r.Store.Cache.Get(ctx, req.NamespacedName, namespace)),
		client.IgnoreNotFound(r.Store.Cache.Get(ctx, req.NamespacedName, domain)),
	); err != nil {
		return reconcile.Result{}, err
	}
	if !domain.Spec.PlainObjects || namespace.Name == "" || namespace.DeletionTimestamp != nil {
		r.leave(req.Name)
		return reconcile.Result{}, plain.Close(ctx, r.Store.Live, namespace)
	}
	var releases v1alpha1.ReleaseList
	if err := r.Store.Cache.List(ctx, &releases, client.InNamespace(req.Name), client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	next, err := r.follow(ctx, r.enter(req.Name), namespace, releases.Items)
	if err != nil {
		next = min(next, retryAfter)
	}
	// After a conflict, the newer object is on its way to the cache.
	if err = utilerrors.FilterOut(err, apierrors.IsConflict, apierrors.IsNotFound); err != nil {
		log.FromContext(ctx).Error(err, "Following plain objects")
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// follow does the work of a pass, and returns how soon the next is due.
func (r *Reconciler) follow(
	ctx context.Context, s *space, namespace *corev1.Namespace, releases []v1alpha1.Release,
) (next time.Duration, err error) {
	// 1. Have the rights, and watch with them.
	takers := takersAmong(releases)
	r.Feed.retain(namespace.Name, takers)
	named := s.namedKinds(namespace, takers)
	errRights := r.takeRights(ctx, namespace, named, s.watches)
	next = s.watches.keep(ctx, plain.Kinds(named), r.Clock.Now())

	// 2. Take what is selected, and let go of what has no Release.
	objects := s.watches.objects()
	errs := []error{errRights, s.inventory.update(ctx, objects, takers)}

	for _, t := range takers {
		if t.DeletionTimestamp != nil {
			continue
		}
		// 3. Offer each Release's objects to the controller for sources.
		if look, known := s.look(t, objects, errRights); known {
			next = min(next, r.Feed.offer(ctx, t.Release, look, r.Clock.Now()))
		}
		// 4. Show on them what has come of that.
		errs = append(errs, s.mirror.reflect(ctx, t.Release, r.Feed.storedFor(t.Release), s.inventory.heldBy(t.Name)))
	}
	return next, utilerrors.Flatten(utilerrors.NewAggregate(errs))
}

// look returns what there is to see of a Release's objects. It is not known until all of their kinds have been listed.
func (s *space) look(t taker, objects []*partial, errRights error) (l look, known bool) {
	if t.invalid != nil {
		return look{err: t.invalid}, true
	}
	switch listed, err := s.watches.haveListed(t.Spec.Manifests.Objects().Kinds); {
	case err != nil && errRights != nil:
		return look{err: errRights}, true
	case err != nil || !listed:
		return look{err: err}, err != nil
	}
	return s.inventory.look(t, objects), true
}

// namedKinds returns the kinds that Releases name, and those that were named and may still have objects to let go of.
func (s *space) namedKinds(namespace *corev1.Namespace, takers []taker) []string {
	named, _ := plain.Opened(namespace)
	named = slices.DeleteFunc(named, s.watches.holdsNone)
	for _, t := range takers {
		named = append(named, t.Spec.Manifests.Objects().Kinds...)
	}
	return named
}

func (r *Reconciler) enter(namespace string) *space {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spaces[namespace] == nil {
		live := client.WithFieldOwner(r.Store.Live, plain.Manager)
		r.spaces[namespace] = &space{
			watches:   newWatches(r.metadata, live.RESTMapper(), namespace, func() { r.queue.Add(requestFor(namespace)) }),
			inventory: &inventory{live: live},
			mirror:    &mirror{live: live, clock: r.Clock, events: r.Events},
		}
	}
	return r.spaces[namespace]
}

func (r *Reconciler) leave(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.spaces[namespace]; s != nil {
		s.watches.stop()
		delete(r.spaces, namespace)
		r.Feed.retain(namespace, nil)
	}
}
