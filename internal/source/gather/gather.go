// Package gather fetches a Release's remote sources and renders its charts, into a bundle. The hub's source controller and
// the command line both use it.
package gather

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/child"
	"slipway.dev/slipway/internal/source/plain"
	"slipway.dev/slipway/internal/source/remote"
	"slipway.dev/slipway/internal/source/tree"
)

const (
	// DefaultInterval is how often a source is polled, unless its entry says.
	DefaultInterval = time.Minute
	minInterval     = time.Second

	// Each Domain has connections of its own. It runs one child at a time, so there is always room for another Domain's.
	connectionsPerDomain = 8
	children             = 2
)

// ServeChild does a task and exits, if this process was started for one. Call it before anything else.
func ServeChild() {
	child.Serve(tree.Unpacking(), chart.Indexing(), chart.Preparing(), chart.Rendering(), kustomizing())
}

// Gatherer holds what the Releases share: downloads, and the turns at the network and at children.
type Gatherer struct {
	now func() time.Time

	refs      memo[remote.Refs]
	names     memo[[]string]
	files     memo[remote.File]
	indexes   memo[chart.Index]
	downloads memo[tree.Download]
	trees     memo[tree.Tree]
	prepared  memo[chart.Prepared]
	built     memo[map[string][]byte]
	rendered  memo[chart.Output]

	children *semaphore.Weighted
	mu       sync.Mutex
	domains  map[string]*turns
}

type turns struct{ connections, child *semaphore.Weighted }

// New returns a Gatherer that has downloaded nothing.
func New(now func() time.Time) *Gatherer {
	const small, large = 16 << 20, 64 << 20
	return &Gatherer{
		now: now, children: semaphore.NewWeighted(children), domains: map[string]*turns{},
		refs:      newMemo(now, small, func(r remote.Refs) int { return 128 * len(r.Commits) }),
		names:     newMemo(now, small, func(names []string) int { return 64 * len(names) }),
		files:     newMemo(now, large, func(f remote.File) int { return len(f.Data) }),
		indexes:   newMemo(now, small, sizeOfIndex),
		downloads: newMemo(now, small, tree.Download.Size),
		trees:     newMemo(now, large, tree.Tree.Size),
		prepared:  newMemo(now, small, func(p chart.Prepared) int { return len(p.Chart.Archive) }),
		built:     newMemo(now, small, func(files map[string][]byte) int { return tree.Tree{Files: files}.Size() }),
		// This keeps failures alone: a rendering is one Release's, which stores it.
		rendered: newMemo(now, 1<<20, func(chart.Output) int { return 0 }),
	}
}

func newMemo[T any](now func() time.Time, capacity int, size func(T) int) memo[T] {
	return memo[T]{now: now, capacity: capacity, size: size}
}

func sizeOfIndex(index chart.Index) (size int) {
	for _, listings := range index {
		size += 256 * len(listings)
	}
	return size
}

func (g *Gatherer) turnsOf(domain string) *turns {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.domains[domain] == nil {
		g.domains[domain] = &turns{semaphore.NewWeighted(connectionsPerDomain), semaphore.NewWeighted(1)}
	}
	return g.domains[domain]
}

// acquire takes each semaphore in turn.
func acquire(ctx context.Context, semaphores ...*semaphore.Weighted) (release func(), err error) {
	var held []*semaphore.Weighted
	release = func() {
		for _, s := range held {
			s.Release(1)
		}
	}
	for _, s := range semaphores {
		if err := s.Acquire(ctx, 1); err != nil {
			release()
			return nil, err
		}
		held = append(held, s)
	}
	return release, nil
}

// Request is one Release with all that its sources depend on.
type Request struct {
	Release *v1alpha1.Release
	// Domain is nil if it is not known. Any address may then be reached.
	Domain *v1alpha1.Domain
	// Members is the fleet.
	Members []v1alpha1.Member
	// Previous is the Release's last bundle, or nil.
	Previous *bundle.Bundle
	// Since, if set, asks the servers anew unless they have been asked since then, whatever the intervals.
	Since time.Time

	// Hub reads Secrets, ConfigMaps and Releases.
	Hub source.Getter
	// Revision reads a stored revision of any Release.
	Revision func(ctx context.Context, of *v1alpha1.Release, id string) (*render.Revision, error)
	// Ask reads objects in a member. Without it, a member that the Release has not entered has none.
	Ask func(ctx context.Context, member string, order v1alpha1.LookupOrder) (lookup.Answer, error)
	// Objects reads the Release's plain objects. Without it, there is no hub to read them on.
	Objects func(ctx context.Context) (plain.View, error)
}

// Result is what a Request has given.
type Result struct {
	// Bundle is nil unless every entry has content.
	Bundle *bundle.Bundle
	// Err says what has failed, with the entry at fault. Beside a Bundle, that entry has its earlier content.
	Err error
	// Next is when a source is to be polled again. It is zero if none can change.
	Next time.Time
}

// gathering is the work on one Request.
type gathering struct {
	*Gatherer
	Request
	turns *turns
	next  time.Time
}

// Gather fetches and renders what has changed since the previous bundle.
func (g *Gatherer) Gather(ctx context.Context, request Request) Result {
	run := &gathering{Gatherer: g, Request: request, turns: g.turnsOf(request.Release.Namespace)}
	b := &bundle.Bundle{Format: bundle.Format}
	// indexes is parallel to the bundle's entries.
	var indexes []int
	var failed error
	for i, from := range request.Release.Spec.Manifests.From {
		if !source.IsGathered(from) {
			continue
		}
		last := request.Previous.Entry(bundle.PlaceOf(from))
		entry, err := run.fetch(ctx, from, last)
		if err != nil {
			err = locate(i, entry.Source, err)
			if last == nil {
				return Result{Err: err, Next: run.next}
			}
			entry, failed = *last, cmp.Or(failed, err)
		}
		entry.Place, entry.Charts = bundle.PlaceOf(from), slices.Clone(entry.Charts)
		if err := run.configure(ctx, from, &entry); err != nil {
			return Result{Err: locate(i, entry.Source, err), Next: run.next}
		}
		b.Entries, indexes = append(b.Entries, entry), append(indexes, i)
	}
	if len(b.Charts()) == 0 {
		return Result{Bundle: b, Err: failed, Next: run.next}
	}

	fleet, err := run.survey(ctx, b)
	if err != nil {
		return Result{Err: err, Next: run.next}
	}
	for i := range b.Entries {
		for k := range b.Entries[i].Charts {
			skipped, err := run.render(ctx, &b.Entries[i].Charts[k], fleet)
			if err != nil {
				return Result{Err: locate(indexes[i], b.Entries[i].Source, err), Next: run.next}
			}
			if skipped != nil {
				failed = cmp.Or(failed, locate(indexes[i], b.Entries[i].Source, skipped))
			}
		}
	}
	return Result{Bundle: b, Err: failed, Next: run.next}
}

// locate names the entry and the source that an error is about.
func locate(i int, s v1alpha1.ObservedSource, err error) error {
	named := fmt.Errorf("%s: %s", source.Describe(s), err.Error())
	if IsInvalid(err) {
		named = &source.InvalidError{Err: named}
	}
	return source.InEntry(i, named)
}

func (g *gathering) connection(ctx context.Context) (func(), error) {
	return acquire(ctx, g.turns.connections)
}

func (g *gathering) child(ctx context.Context) (func(), error) {
	return acquire(ctx, g.turns.child, g.children)
}

// inChild returns the result of a task whose input a key identifies. input is called only if the task has to run.
func inChild[In, Out any](
	ctx context.Context, g *gathering, m *memo[Out], key string, task child.Task[In, Out], input func() (In, error),
) (out Out, err error) {
	if known := m.find(key, time.Time{}); known != nil {
		out, _, err = known.wait(ctx)
		return out, err
	}
	in, err := input()
	if err != nil {
		return out, err
	}
	out, _, err = m.get(ctx, job[Out]{key: key, slot: g.child, do: func(ctx context.Context, _ Out) (Out, error) {
		return task.Run(ctx, in)
	}})
	return out, err
}
