package source

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/release"
)

// SetUp registers the controller.
func (r *Reconciler) SetUp(mgr manager.Manager) error {
	if err := mgr.Add(manager.RunnableFunc(r.withdrawEarlier)); err != nil {
		return err
	}
	fleetChanged := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		r.fleet.Add(1)
		return r.followed(ctx, obj)
	})
	return builder.ControllerManagedBy(mgr).Named("source").
		For(&v1alpha1.Release{}).
		Watches(&v1alpha1.Release{}, r.store.EnqueueDependents()).
		Watches(&v1alpha1.Member{}, fleetChanged, builder.WithPredicates(predicate.Funcs{UpdateFunc: mattersToCharts})).
		Watches(&v1alpha1.Domain{}, handler.EnqueueRequestsFromMapFunc(r.followed),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesMetadata(store.Metadata("Secret"), r.store.EnqueueReaders("Secret")).
		WatchesMetadata(store.Metadata("Secret"), store.EnqueueBundleOwner()).
		WatchesMetadata(store.Metadata("ConfigMap"), r.store.EnqueueReaders("ConfigMap")).
		WatchesRawSource(source.Channel(r.objects.Published(), &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{RateLimiter: store.Backoff()}).
		Complete(r)
}

// followed returns every Release that has a follower.
func (r *Reconciler) followed(context.Context, client.Object) (requests []reconcile.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.followers {
		requests = append(requests, reconcile.Request{NamespacedName: key})
	}
	return requests
}

func mattersToCharts(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(*v1alpha1.Member)
	after, _ := e.ObjectNew.(*v1alpha1.Member)
	was, is := release.MemberOf(before), release.MemberOf(after)
	return !maps.Equal(was.Labels, is.Labels) || was.Owner != is.Owner || was.Silent != is.Silent ||
		was.RequiresApproval != is.RequiresApproval || before.Status.KubernetesVersion != after.Status.KubernetesVersion ||
		!slices.Equal(before.Status.APIVersions, after.Status.APIVersions)
}
