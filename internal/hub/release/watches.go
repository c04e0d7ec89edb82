package release

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
)

const workers = 8

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// SetUp registers the controller.
func (r *Reconciler) SetUp(mgr manager.Manager) error {
	r.answered = make(chan event.GenericEvent)
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	inDomain := r.Store.EnqueueListed(func(domain client.Object) []client.ListOption {
		return []client.ListOption{client.InNamespace(domain.GetName())}
	})
	all := r.Store.EnqueueListed(func(client.Object) []client.ListOption { return nil })
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Release{}).
		Watches(&v1alpha1.Release{}, handler.Funcs{CreateFunc: prioritizeUnsettled}).
		Watches(&v1alpha1.Release{}, r.Store.EnqueueDependents()).
		Watches(&v1alpha1.Work{}, enqueueOwner(store.WorkOwner), builder.WithPredicates(newReport())).
		Watches(&v1alpha1.Work{}, r.noteLoss(store.WorkOwner)).
		Watches(&v1alpha1.Approval{}, enqueueOwner(store.ApprovalOwner)).
		Watches(&v1alpha1.Domain{}, inDomain, specChanged).
		Watches(&v1alpha1.Domain{}, r.Store.EnqueueReaders("Domain"), specChanged).
		Watches(&v1alpha1.Template{}, r.Store.EnqueueReaders("Template")).
		WatchesMetadata(store.Metadata("Secret"), r.Store.EnqueueReaders("Secret")).
		WatchesMetadata(store.Metadata("Secret"), r.noteLoss(store.BlobOwner)).
		WatchesMetadata(store.Metadata("Secret"), store.EnqueueBundleOwner()).
		WatchesMetadata(store.Metadata("ConfigMap"), r.Store.EnqueueReaders("ConfigMap")).
		WatchesRawSource(source.Channel(r.Fleet.Changed(), all)).
		WatchesRawSource(source.Channel(r.answered, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Channel(r.Gathering.Changed(), &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Channel(r.Objects.Changed(), &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: store.Backoff()}).
		Complete(r)
}

// prioritizeUnsettled keeps the first look at thousands of settled Releases from holding up one with work to do.
// Whatever a new term finds is queued at a low priority, behind every later change; this lifts those that changed
// before it began.
func prioritizeUnsettled(_ context.Context, e event.CreateEvent, q queue) {
	r, isRelease := e.Object.(*v1alpha1.Release)
	prioritized, hasPriorities := q.(priorityqueue.PriorityQueue[reconcile.Request])
	if isRelease && hasPriorities && e.IsInInitialList && !isSettled(r) {
		request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(r)}
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(0)}, request)
	}
}

func isSettled(r *v1alpha1.Release) bool {
	return r.Status.ObservedGeneration == r.Generation && release.Unanswered(r) == "" &&
		meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionReady)
}

// newReport passes the events of a Work that bring a report.
func newReport() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			work, ok := e.Object.(*v1alpha1.Work)
			return ok && work.Status.Report > 0
		},
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, _ := e.ObjectOld.(*v1alpha1.Work)
			after, _ := e.ObjectNew.(*v1alpha1.Work)
			return before == nil || after == nil || before.Status.Report != after.Status.Report ||
				before.UID != after.UID
		},
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	}
}

func enqueueOwner(owner func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if name := owner(obj); name != "" {
			return []reconcile.Request{{NamespacedName: store.ReleaseOf(name)}}
		}
		return nil
	})
}

// noteLoss has a Release check what it has delivered to a member, when some of that is deleted.
func (r *Reconciler) noteLoss(owner func(client.Object) string) handler.EventHandler {
	return handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
		key := store.ReleaseOf(owner(e.Object))
		if mem := r.memories.get(key); mem != nil {
			mem.lost.add(loss{member: store.MemberOf(e.Object), payload: e.Object.GetLabels()[payload.LabelBlob]})
			q.Add(reconcile.Request{NamespacedName: key})
		}
	}}
}
