package source

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/gather"
)

// The pause after a failure that may pass doubles from the first to the second.
const (
	minBackoff = time.Second
	maxBackoff = time.Minute
)

// follower makes the passes over one Release, one at a time.
type follower struct {
	hub  *Reconciler
	key  types.NamespacedName
	uid  types.UID
	lane *semaphore.Weighted
	stop context.CancelFunc
	wake chan struct{}

	// stored is the bundle that it wrote last, which the cache may not show yet, and credentials the versions of the
	// Secrets that it used last. Only its passes use these.
	stored      bundle.Stored
	credentials string

	mu sync.Mutex
	// wanted is the newest request, and seen all else that it has been woken for.
	wanted, seen string
	// interrupt ends the pass under way.
	interrupt context.CancelFunc
	// tried is the request of the last pass that ended, and failure what went wrong in it.
	tried   string
	failure error
}

// notify has a pass made if there is news. A new request does not wait for a server that the old one named.
func (f *follower) notify(request, all string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if request != f.wanted && f.interrupt != nil {
		f.interrupt()
	}
	if all != f.seen {
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
	f.wanted, f.seen = request, all
}

func (f *follower) outcome(request string) (known bool, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tried != request {
		return false, nil
	}
	return true, f.failure
}

func (f *follower) run(ctx context.Context) {
	var backoff time.Duration
	for next := (time.Time{}); f.sleep(ctx, next); {
		pass, interrupt := context.WithCancel(ctx)
		f.mu.Lock()
		f.interrupt = interrupt
		f.mu.Unlock()
		request, result := f.pass(pass)
		if next = result.Next; pass.Err() == nil {
			f.report(ctx, request, result.Err)
		}
		interrupt()
		if result.Err == nil || gather.IsInvalid(result.Err) {
			backoff = 0
			continue
		}
		backoff = min(max(2*backoff, minBackoff), maxBackoff)
		if retry := f.hub.clock.Now().Add(backoff); next.IsZero() || retry.Before(next) {
			next = retry
		}
	}
}

// sleep returns when there is news, or at a time that is not zero. It reports whether to go on.
func (f *follower) sleep(ctx context.Context, until time.Time) bool {
	var due <-chan time.Time
	if !until.IsZero() {
		timer := f.hub.clock.NewTimer(until.Sub(f.hub.clock.Now()))
		defer timer.Stop()
		due = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-f.wake:
	case <-due:
	}
	return ctx.Err() == nil
}

func (f *follower) report(ctx context.Context, request string, failure error) {
	f.mu.Lock()
	news := f.tried != request || fmt.Sprint(f.failure) != fmt.Sprint(failure)
	f.tried, f.failure = request, failure
	f.mu.Unlock()
	if !news {
		return
	}
	object := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, Name: f.key.Name}}
	select {
	case f.hub.changed <- event.GenericEvent{Object: object}:
	case <-ctx.Done():
	}
}
