package gather

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/child"
)

const (
	// A failure answers for this long: briefly if it may pass, and longer if trying again would only cost.
	keepUnavailable = 2 * time.Second
	keepInvalid     = 5 * time.Minute
	// keepIdle is how long a result is kept after its last use.
	keepIdle = time.Hour
)

// memo shares results, and calls that are under way, among the Releases that ask for the same thing.
type memo[T any] struct {
	now func() time.Time
	// size and capacity bound what is kept. The latest result always is.
	size     func(T) int
	capacity int

	mu      sync.Mutex
	results map[string]*result[T]
}

type result[T any] struct {
	started, used time.Time
	done          chan struct{}
	// These are set once done is closed.
	value T
	err   error
	ended time.Time
	size  int
}

// job is how a result is made.
type job[T any] struct {
	key string
	// since is how recently the result must have been begun. It is zero for one that cannot change.
	since time.Time
	// slot is taken before the job is shared, so that nobody waits for another Domain's turn.
	slot func(context.Context) (release func(), err error)
	// do gets the last result under the key, or the zero value.
	do func(ctx context.Context, last T) (T, error)
}

// get also returns when the result was begun.
func (m *memo[T]) get(ctx context.Context, j job[T]) (value T, started time.Time, err error) {
	r := m.find(j.key, j.since)
	if r == nil {
		release, err := j.slot(ctx)
		if err != nil {
			return value, started, err
		}
		// The job outlives its first caller, and has a time limit of its own.
		r = m.start(context.WithoutCancel(ctx), j, release)
	}
	return r.wait(ctx)
}

func (r *result[T]) wait(ctx context.Context) (value T, started time.Time, err error) {
	select {
	case <-r.done:
		return r.value, r.started, r.err
	case <-ctx.Done():
		return value, started, ctx.Err()
	}
}

// find returns the result under a key if it is recent enough, or nil. It may still be under way.
func (m *memo[T]) find(key string, since time.Time) *result[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, now := m.results[key], m.now()
	if r == nil || !r.answers(since, now) {
		return nil
	}
	r.used = now
	return r
}

// start begins a job, unless another has while this one waited for its slot.
func (m *memo[T]) start(ctx context.Context, j job[T], release func()) *result[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, last := m.now(), m.results[j.key]
	if last != nil && last.answers(j.since, now) {
		release()
		return last
	}
	var earlier T
	if last != nil {
		earlier = last.value
	}
	r := &result[T]{started: now, used: now, done: make(chan struct{})}
	if m.results == nil {
		m.results = map[string]*result[T]{}
	}
	m.results[j.key] = r
	go func() {
		defer release()
		value, err := j.do(ctx, earlier)
		m.finish(r, value, err)
	}()
	return r
}

func (r *result[T]) answers(since, now time.Time) bool {
	switch {
	case r.started.Before(since):
		return false
	case r.err == nil:
		return true
	case IsInvalid(r.err):
		return now.Sub(r.ended) < keepInvalid
	}
	return now.Sub(r.ended) < keepUnavailable
}

func (m *memo[T]) finish(r *result[T], value T, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	const overhead = 256
	r.value, r.err, r.ended, r.size = value, err, m.now(), overhead+m.size(value)
	close(r.done)
	maps.DeleteFunc(m.results, func(_ string, other *result[T]) bool { return r.ended.Sub(other.used) > keepIdle })
	for {
		total, oldest := 0, ""
		for key, other := range m.results {
			total += other.size
			if other != r && other.size > 0 && (oldest == "" || other.used.Before(m.results[oldest].used)) {
				oldest = key
			}
		}
		if total <= m.capacity || oldest == "" {
			return
		}
		delete(m.results, oldest)
	}
}

func (m *memo[T]) forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.results, key)
}

// IsInvalid reports whether an error is one that only a change to the source or the spec ends.
func IsInvalid(err error) bool {
	_, invalid := errors.AsType[*source.InvalidError](err)
	_, failed := errors.AsType[*child.Error](err)
	return invalid || failed
}
