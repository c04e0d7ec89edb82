package store

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
)

// EnqueueReaders reconciles the Releases that refer to an object of a kind.
func (s Store) EnqueueReaders(kind string) handler.EventHandler {
	return s.EnqueueListed(func(obj client.Object) []client.ListOption {
		return []client.ListOption{
			client.InNamespace(obj.GetNamespace()), client.MatchingFields{ByInput: InputKey(kind, obj.GetName())},
		}
	})
}

// EnqueueDependents reconciles the Releases that follow a Release, or depend on it.
func (s Store) EnqueueDependents() handler.EventHandler {
	return s.EnqueueListed(func(obj client.Object) []client.ListOption {
		return []client.ListOption{client.MatchingFields{ByInput: releaseKey(obj.GetNamespace(), obj.GetName())}}
	})
}

// EnqueueListed reconciles the Releases that a list finds.
func (s Store) EnqueueListed(options func(client.Object) []client.ListOption) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		var list v1alpha1.ReleaseList
		if err := s.Cache.List(ctx, &list, append(options(obj), client.UnsafeDisableDeepCopy)...); err != nil {
			log.FromContext(ctx).Error(err, "Listing Releases")
		}
		requests := make([]reconcile.Request, len(list.Items))
		for i := range list.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
		}
		return requests
	})
}

// EnqueueBundleOwner reconciles the Release whose bundle a Secret is part of.
func EnqueueBundleOwner() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if name := bundleOwner(obj); name != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}}
		}
		return nil
	})
}
