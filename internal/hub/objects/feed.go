package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/plain"
)

const (
	defaultQuietPeriod = 2 * time.Second
	// maxQuietPeriods keeps an object that never stops changing from holding up the others for good.
	maxQuietPeriods  = 15
	firstLookTimeout = time.Minute
)

// look is a view of a Release's objects, or why there is none.
type look struct {
	plain.View
	err error
}

func (l look) equal(other look) bool {
	return l.Equal(other.View) && fmt.Sprint(l.err) == fmt.Sprint(other.err)
}

// stored is what a Release's bundle has of its objects.
type stored struct {
	revision string
	files    map[string][]byte
	deleted  []string
}

// isIn reports whether these versions of a Release's sources are those of the bundle. The receiver may be nil.
func (s *stored) isIn(pins []v1alpha1.ObservedSource) bool {
	return s != nil && slices.ContainsFunc(pins, func(pin v1alpha1.ObservedSource) bool {
		return pin.Kind == v1alpha1.SourceObjects && pin.Revision == s.revision
	})
}

// flow is one Release's objects on their way: seen, then published once they are quiet, and then stored.
type flow struct {
	namespace string
	// generation is that of the Release, for whose selector latest was seen.
	generation int64
	latest     look
	// changedAt is when latest last changed, and pendingSince when it first differed from published. That is zero if it does not.
	changedAt, pendingSince time.Time
	published               look
	// version counts the publications, and first is closed at the first.
	version int64
	first   chan struct{}
	stored  *stored
}

// Feed passes plain objects between the controllers.
type Feed struct {
	publications, changes, stores chan event.GenericEvent

	mu    sync.Mutex
	flows map[types.UID]*flow
}

// NewFeed returns a Feed that has seen nothing.
func NewFeed() *Feed {
	events := func() chan event.GenericEvent { return make(chan event.GenericEvent) }
	return &Feed{publications: events(), changes: events(), stores: events(), flows: map[types.UID]*flow{}}
}

// Published delivers a Release whose View has changed.
func (f *Feed) Published() <-chan event.GenericEvent { return f.publications }

// Changed delivers a Release for which Settling may have changed.
func (f *Feed) Changed() <-chan event.GenericEvent { return f.changes }

// with runs a function on a Release's flow, which it starts if need be.
func (f *Feed) with(r *v1alpha1.Release, use func(*flow)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.flows[r.UID] == nil {
		f.flows[r.UID] = &flow{namespace: r.Namespace, first: make(chan struct{})}
	}
	use(f.flows[r.UID])
}

// Version changes with a Release's View.
func (f *Feed) Version(of *v1alpha1.Release) (version int64) {
	f.peek(of, func(fl *flow) { version = fl.version })
	return version
}

// peek is with for a flow that is there already.
func (f *Feed) peek(r *v1alpha1.Release, use func(*flow)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fl := f.flows[r.UID]; fl != nil {
		use(fl)
	}
}

// View returns the last look that has been published. It waits for the first.
func (f *Feed) View(ctx context.Context, of *v1alpha1.Release) (plain.View, error) {
	ctx, cancel := context.WithTimeout(ctx, firstLookTimeout+quietPeriodOf(of))
	defer cancel()
	var own *flow
	f.with(of, func(fl *flow) { own = fl })
	select {
	case <-own.first:
	case <-ctx.Done():
		return plain.View{}, errors.New("the hub has not finished listing the objects")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return own.published.View, own.published.err
}

// Stored records what a Release's bundle now has.
func (f *Feed) Stored(ctx context.Context, of *v1alpha1.Release, entry bundle.Entry, deleted []string) {
	f.peek(of, func(fl *flow) {
		fl.stored = &stored{revision: entry.Source.Revision, files: entry.Files, deleted: deleted}
	})
	tell(ctx, f.changes, of)
	tell(ctx, f.stores, of)
}

func (f *Feed) storedFor(r *v1alpha1.Release) (s *stored) {
	f.peek(r, func(fl *flow) { s = fl.stored })
	return s
}

// Settling reports whether a Release's objects have a change that these versions of its sources lack.
func (f *Feed) Settling(of *v1alpha1.Release, pins []v1alpha1.ObservedSource) (settling bool) {
	f.peek(of, func(fl *flow) {
		if fl.stored != nil && of.Spec.Manifests.Objects() != nil && fl.latest.err == nil {
			settling = fl.generation < of.Generation || !fl.stored.isIn(pins) || fl.latest.Changes(fl.stored.files)
		}
	})
	return settling
}

// offer takes the latest look at a Release's objects, and publishes it if it has been quiet. It returns how soon to offer again.
func (f *Feed) offer(ctx context.Context, r *v1alpha1.Release, l look, now time.Time) time.Duration {
	quiet := quietPeriodOf(r)
	var changed, published bool
	next := idlePause
	f.with(r, func(fl *flow) {
		changed = fl.generation != r.Generation
		if fl.changedAt.IsZero() || !l.equal(fl.latest) {
			changed, fl.changedAt = true, now
			if fl.pendingSince.IsZero() {
				fl.pendingSince = now
			}
		}
		fl.generation, fl.latest = r.Generation, l
		if fl.pendingSince.IsZero() {
			return
		}
		if left := min(fl.changedAt.Add(quiet).Sub(now), fl.pendingSince.Add(maxQuietPeriods*quiet).Sub(now)); left > 0 {
			next = left
			return
		}
		fl.publish(l)
		published = true
	})
	if changed {
		tell(ctx, f.changes, r)
	}
	if published {
		tell(ctx, f.publications, r)
	}
	return next
}

func quietPeriodOf(r *v1alpha1.Release) time.Duration {
	if own := r.Spec.Manifests.Objects().QuietPeriod; own != nil {
		return own.Duration
	}
	return defaultQuietPeriod
}

func (fl *flow) publish(l look) {
	if fl.version == 0 {
		close(fl.first)
	}
	fl.published, fl.pendingSince = l, time.Time{}
	fl.version++
}

// retain forgets the other Releases of a namespace.
func (f *Feed) retain(namespace string, takers []taker) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for uid, fl := range f.flows {
		if fl.namespace == namespace && !slices.ContainsFunc(takers, func(t taker) bool { return t.UID == uid }) {
			// Nobody is left waiting for a first look.
			fl.publish(look{err: fmt.Errorf("the hub has stopped reading the objects in %s", namespace)})
			delete(f.flows, uid)
		}
	}
}

func tell(ctx context.Context, to chan<- event.GenericEvent, r *v1alpha1.Release) {
	select {
	case to <- event.GenericEvent{Object: &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}}:
	case <-ctx.Done():
	}
}
