package objects

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/plain"
)

const (
	// listPoll is how often a pass looks whether a first list has ended, and patience how long that may fail before it is
	// reported: new rights take a moment to come into force.
	listPoll = 100 * time.Millisecond
	patience = 5 * time.Second
	// A kind that the hub does not serve is looked for again in any pass after discoveryPause, and at the latest after idlePause.
	discoveryPause = time.Second
	idlePause      = time.Minute
)

type partial = metav1.PartialObjectMetadata

// watches holds the metadata of one namespace's objects. Their content is read only for those that a Release selects.
type watches struct {
	client    metadata.Interface
	mapper    meta.RESTMapper
	namespace string
	changed   func()

	kinds map[schema.GroupKind]*kindWatch
	// boundBy is the version of the hub's RoleBinding that was last found to be right.
	boundBy string
}

// kindWatch follows one kind. It has no informer while the hub does not serve that.
type kindWatch struct {
	informer cache.SharedInformer
	stop     context.CancelFunc
	since    time.Time
	failure  atomic.Pointer[error]
	// overdue is set once its first list has taken longer than patience.
	overdue bool
}

func newWatches(client metadata.Interface, mapper meta.RESTMapper, namespace string, changed func()) *watches {
	return &watches{client: client, mapper: mapper, namespace: namespace, changed: changed, kinds: map[schema.GroupKind]*kindWatch{}}
}

// keep watches these kinds and no others, for as long as ctx lasts. It returns how soon to call it again.
func (w *watches) keep(ctx context.Context, kinds []schema.GroupKind, now time.Time) time.Duration {
	for kind, k := range w.kinds {
		if !slices.Contains(kinds, kind) {
			k.stop()
			delete(w.kinds, kind)
		}
	}
	next := idlePause
	for _, kind := range kinds {
		k := w.kinds[kind]
		if k == nil || (k.informer == nil && now.Sub(k.since) >= discoveryPause) {
			k = w.start(ctx, kind, now)
			w.kinds[kind] = k
		}
		switch {
		case k.informer == nil && meta.IsNoMatchError(k.err()), k.hasListed():
		case k.informer == nil || now.Sub(k.since) >= patience:
			k.overdue, next = true, min(next, patience)
		default:
			next = listPoll
		}
	}
	return next
}

func (w *watches) stop() { w.keep(context.Background(), nil, time.Time{}) }

func (w *watches) start(ctx context.Context, kind schema.GroupKind, now time.Time) *kindWatch {
	k := &kindWatch{since: now, stop: func() {}}
	mapping, err := w.mapper.RESTMapping(kind)
	if err == nil && mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		err = errors.New("its objects are in no namespace")
	}
	if err != nil {
		k.failure.Store(&err)
		return k
	}
	resource, selected := w.client.Resource(mapping.Resource).Namespace(w.namespace), plain.Fields(kind).String()
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.FieldSelector = selected
			return resource.List(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.FieldSelector = selected
			return resource.Watch(ctx, o)
		},
	}, &partial{}, 0)
	_, errHandler := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { w.changed() }, UpdateFunc: func(_, _ any) { w.changed() }, DeleteFunc: func(any) { w.changed() },
	})
	err = errors.Join(errHandler,
		informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { k.failure.Store(&err) }),
		informer.SetTransform(func(cached any) (any, error) {
			if o, ok := cached.(*partial); ok {
				o.SetGroupVersionKind(mapping.GroupVersionKind)
				o.ManagedFields = nil
				maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return key != plain.AnnotationByHand })
			}
			return cached, nil
		}))
	if err != nil {
		k.failure.Store(&err)
		return k
	}
	k.informer = informer
	ctx, k.stop = context.WithCancel(ctx)
	go informer.RunWithContext(ctx)
	return k
}

func (k *kindWatch) hasListed() bool { return k.informer != nil && k.informer.HasSynced() }

func (k *kindWatch) err() error {
	if err := k.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// objects returns those of the kind, which must not be changed.
func (k *kindWatch) objects() (objects []*partial) {
	if !k.hasListed() {
		return nil
	}
	for _, cached := range k.informer.GetStore().List() {
		if o, ok := cached.(*partial); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

// objects returns those of all kinds, sorted.
func (w *watches) objects() (objects []*partial) {
	for _, k := range w.kinds {
		objects = append(objects, k.objects()...)
	}
	slices.SortFunc(objects, func(a, b *partial) int { return plain.IDOf(a).Compare(plain.IDOf(b)) })
	return objects
}

// haveListed reports whether the built-in kinds that the hub serves, and the named ones, are known in full.
func (w *watches) haveListed(named []string) (bool, error) {
	listed := true
	for _, kind := range plain.Kinds(named) {
		switch k := w.kinds[kind]; {
		case k.hasListed():
		case meta.IsNoMatchError(k.err()) && slices.Contains(named, kind.String()):
			return false, source.Invalidf("kinds: the hub does not serve %s; install its CRD there", kind)
		case meta.IsNoMatchError(k.err()):
		case k.overdue && k.err() != nil:
			return false, fmt.Errorf("the hub needs to get, list, watch and patch %s in %s: %w", kind, w.namespace, k.err())
		default:
			listed = false
		}
	}
	return listed, nil
}

// holdsNone reports whether a named kind has no object to let go of, or none that the hub could reach.
func (w *watches) holdsNone(named string) bool {
	k := w.kinds[schema.ParseGroupKind(named)]
	if k == nil || !k.hasListed() {
		return k != nil && (k.overdue || k.informer == nil)
	}
	return !slices.ContainsFunc(k.objects(), func(o *partial) bool { return plain.Holder(o) != "" })
}

// bindingVersion returns that of the hub's own RoleBinding, or "" if it is not in sight.
func (w *watches) bindingVersion() string {
	if k := w.kinds[schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}]; k != nil {
		for _, o := range k.objects() {
			if o.Name == plain.RoleName {
				return o.ResourceVersion
			}
		}
	}
	return ""
}
