// Package watch keeps a cache of what carries a Release's label in a member, and knows which writes it shows.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/pods"
	"slipway.dev/slipway/internal/object"
)

const (
	// SyncTimeout bounds the first list of the kinds that are always watched, and kindTimeout that of any other.
	SyncTimeout = time.Minute
	kindTimeout = 20 * time.Second

	workIndex = "work"
)

// Options says what to watch.
type Options struct {
	// Fleet is the one whose Works are listed and notified.
	Fleet v1alpha1.Fleet
	// Config has no timeout, which would end the watches.
	Config *rest.Config
	Mapper meta.RESTMapper
	// Live reads the API server.
	Live client.Reader
	// Namespaces, if set, are the only ones that the agent may read.
	Namespaces []string
	// Notify is told the Work of each object that changes.
	Notify func(work string)
}

// Cache holds the member's objects that carry a Release's label. They are shared, and must not be changed. Those
// of other fleets are among them, since no selector can match the start of a label.
type Cache struct {
	// Nodes and Budgets are beyond that, and are watched only for the Works that ask.
	Nodes   *Nodes
	Budgets *Budgets

	options Options
	cache   cache.Cache
	// autoscalers hold every HPA, whatever its labels.
	autoscalers []toolscache.SharedIndexInformer

	mu      sync.Mutex
	watched map[schema.GroupVersionKind]bool
	// seen is the newest resource version that each watch has delivered.
	seen map[stream]uint64
	// cut holds the names of the Works that their Holders are too short for.
	cut map[mark.Holder]string
}

// stream is the events of one watch in one namespace. Workloads, ReplicaSets and pods are watched as typed objects.
type stream struct {
	kind      schema.GroupKind
	typed     bool
	namespace string
}

// Start fills a cache of workloads and their pods. The group fails if they can no longer be watched.
func Start(ctx context.Context, group *errgroup.Group, options Options) (*Cache, error) {
	c := &Cache{
		options: options, watched: map[schema.GroupVersionKind]bool{}, seen: map[stream]uint64{},
		cut: map[mark.Holder]string{},
	}
	if err := c.prepareDrains(ctx); err != nil {
		return nil, fmt.Errorf("watching the member: %w", err)
	}
	health := NewHealth()
	group.Go(func() error { return health.Await(ctx, "the member") })
	synced, err := c.open(ctx, health)
	if err != nil {
		return nil, fmt.Errorf("watching the member: %w", err)
	}
	group.Go(func() error { return c.cache.Start(ctx) })
	wait, cancel := context.WithTimeout(ctx, SyncTimeout)
	defer cancel()
	if !toolscache.WaitForCacheSync(wait.Done(), synced...) {
		return nil, cmp.Or(context.Cause(ctx), errors.New("the member's workloads could not be listed in time"))
	}
	return c, c.watchAutoscalers(ctx, group, health)
}

func (c *Cache) open(ctx context.Context, health Health) (synced []toolscache.InformerSynced, err error) {
	owned, err := labels.Parse(v1alpha1.LabelRelease)
	if err != nil {
		return nil, err
	}
	options := cache.Options{
		Mapper: c.options.Mapper, DefaultLabelSelector: owned, DefaultTransform: trim,
		DefaultUnsafeDisableDeepCopy: new(true), SyncPeriod: new(time.Duration(0)),
		DefaultWatchErrorHandler: health.Failed,
	}
	for _, namespace := range c.options.Namespaces {
		if options.DefaultNamespaces == nil {
			options.DefaultNamespaces = map[string]cache.Config{}
		}
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	c.cache, err = cache.New(c.options.Config, options)
	if err != nil {
		return nil, err
	}
	byWork := func(obj client.Object) []string { return []string{string(mark.HolderOf(obj))} }
	for _, kind := range []client.Object{
		&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{},
		&batchv1.Job{}, &corev1.Pod{},
	} {
		if err := c.cache.IndexField(ctx, kind, workIndex, byWork); err != nil {
			return nil, err
		}
		ready, err := c.subscribe(ctx, kind)
		if err != nil {
			return nil, err
		}
		synced = append(synced, ready)
	}
	return synced, nil
}

// List reads a Work's workloads, ReplicaSets or pods.
func (c *Cache) List(ctx context.Context, work string, list client.ObjectList) error {
	holder := mark.HolderFor(c.options.Fleet, work)
	if holder.Work() != work {
		c.mu.Lock()
		c.cut[holder] = work
		c.mu.Unlock()
	}
	return c.cache.List(ctx, list, client.MatchingFields{workIndex: string(holder)})
}

// notify tells an object's Work of a change, if that is one of the fleet's.
func (c *Cache) notify(obj client.Object) {
	holder := mark.HolderOf(obj)
	if holder.Fleet() != c.options.Fleet {
		return
	}
	c.mu.Lock()
	work := cmp.Or(c.cut[holder], holder.Work())
	c.mu.Unlock()
	c.options.Notify(work)
}

// Get reads an object of any other kind, which is watched from then on. A ConfigMap or Secret comes without its data.
func (c *Cache) Get(ctx context.Context, key client.ObjectKey, obj *unstructured.Unstructured) (found bool, err error) {
	if err := c.watch(ctx, obj.GroupVersionKind()); err != nil {
		return false, err
	}
	err = c.cache.Get(ctx, key, obj)
	return err == nil, client.IgnoreNotFound(err)
}

func (c *Cache) watch(ctx context.Context, gvk schema.GroupVersionKind) error {
	c.mu.Lock()
	known := c.watched[gvk]
	c.mu.Unlock()
	if known {
		return nil
	}
	// List once first: an informer would retry forever, and never return the error.
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(gvk)
	anyAllowed := client.InNamespace(cmp.Or(c.options.Namespaces...))
	if err := c.options.Live.List(ctx, list, client.Limit(1), anyAllowed); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	if _, err := c.subscribe(ctx, object.Empty(gvk)); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched[gvk] = true
	return nil
}

func (c *Cache) subscribe(ctx context.Context, kind client.Object) (toolscache.InformerSynced, error) {
	gvk, err := apiutil.GVKForObject(kind, scheme.Scheme)
	if err != nil {
		return nil, err
	}
	informer, err := c.cache.GetInformer(ctx, kind)
	if err != nil {
		return nil, err
	}
	_, generic := kind.(*unstructured.Unstructured)
	handle, err := informer.AddEventHandler(handler{cache: c, kind: gvk.GroupKind(), typed: !generic})
	if err != nil {
		return nil, err
	}
	return handle.HasSynced, nil
}

func (c *Cache) hasSeen(at stream, version uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[at] >= version
}

// handler takes the events of one watch.
type handler struct {
	cache *Cache
	kind  schema.GroupKind
	typed bool
}

func (h handler) OnAdd(event any, initial bool) {
	// No Work is looked at before the first list of its kinds is in the cache, so that list is news only to a partner:
	// it may hold proposals for a Work that is gone.
	obj := h.see(event)
	if obj != nil && (!initial || len(h.cache.options.Namespaces) > 0) && h.isNews(obj) {
		h.cache.notify(obj)
	}
}

func (h handler) OnUpdate(old, event any) {
	obj := h.see(event)
	if obj == nil {
		return
	}
	was, _ := old.(client.Object)
	if h.isNews(obj) || isMarkedPod(was) {
		h.cache.notify(obj)
	}
	// If its labels have changed, the Release that has lost it must hear too.
	if was != nil && mark.HolderOf(was) != mark.HolderOf(obj) {
		h.cache.notify(was)
	}
}

func (h handler) OnDelete(event any) {
	if tombstone, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
		event = tombstone.Obj
	}
	if obj := h.see(event); obj != nil {
		h.cache.notify(obj)
	}
}

// see notes how far the watch has come, and returns the event's object.
func (h handler) see(event any) client.Object {
	obj, ok := event.(client.Object)
	if !ok {
		return nil
	}
	at := stream{kind: h.kind, typed: h.typed, namespace: obj.GetNamespace()}
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	h.cache.seen[at] = max(h.cache.seen[at], versionOf(obj))
	return obj
}

// isNews is false for a healthy pod that no drain concerns, whose news comes through its controller's status.
func (h handler) isNews(obj client.Object) bool {
	pod, isPod := obj.(*corev1.Pod)
	return !isPod || pods.Trouble(pod).Reason != "" || guard.IsMarked(pod) || h.cache.Nodes.isCordoned(pod.Spec.NodeName)
}

func isMarkedPod(obj client.Object) bool {
	pod, isPod := obj.(*corev1.Pod)
	return isPod && guard.IsMarked(pod)
}

// versionOf returns 0 for an API server whose resource versions are not numbers, and nothing waits for those.
func versionOf(obj client.Object) uint64 {
	version, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return version
}

// trim drops what the agent never reads before an object is cached: most of a pod, all data, and others' field sets.
func trim(cached any) (any, error) {
	obj, ok := cached.(client.Object)
	if !ok {
		return cached, nil
	}
	switch o := obj.(type) {
	case *corev1.Pod:
		return pods.Trim(o), nil
	case *appsv1.ReplicaSet:
		o.ManagedFields, o.Annotations, o.Spec.Template = nil, nil, corev1.PodTemplateSpec{}
		return o, nil
	case *unstructured.Unstructured:
		if object.IsConfig(o) {
			delete(o.Object, "data")
			delete(o.Object, "binaryData")
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		}
	}
	ours := slices.DeleteFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return !mark.IsOurs(e) })
	obj.SetManagedFields(slices.Clone(ours))
	return obj, nil
}
