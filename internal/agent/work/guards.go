package work

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
)

// guards puts up and lifts the PodDisruptionBudgets that refuse evictions, and keeps the user's own out of their way.
// Where a change takes two writes, a pod has two budgets in between, which refuses its eviction, and never none.
type guards struct {
	in        *scope
	seen      *snapshot
	inventory inventory
	barrier   *watch.Barrier
	// targets are the workloads to guard.
	targets []guard.Workload
	// objects are those of the order's payload. A pass that has none goes by what the budgets themselves remember.
	objects    []wanted
	hasPayload bool

	// added holds the guards that are none of the objects.
	added []wanted
	// unfinished is set if a write has failed, so that a budget is not as the order has it.
	unfinished bool
}

// budget is one that a namespace has or is to have.
type budget struct {
	guard.Budget
	item apply.Item
	// given is the order's object, and live the member's if that is the Release's. Either may be nil.
	given *wanted
	live  *unstructured.Unstructured
	// hosts is set once it is a guard that stays.
	hosts bool
}

func isBudget(item apply.Item) bool { return item.GVK().GroupKind() == guard.Kind().GroupKind() }

// keep brings the budgets of every namespace that has or had a guard up to date. Its only error is the record's.
func (g *guards) keep(ctx context.Context) error {
	needed := sets.New[string]()
	for _, target := range g.targets {
		needed.Insert(target.Namespace)
	}
	if needed.Len() == 0 {
		g.in.cache.Budgets.Release(g.in.work.Name)
	}
	namespaces := sets.List(needed.Clone().Insert(g.inventory.record.Guarded...))
	if err := g.inventory.noteGuarded(ctx, namespaces); err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if err := g.keepIn(ctx, namespace, needed.Has(namespace)); err != nil {
			return err
		}
	}
	if g.unfinished || g.barrier.Raised() {
		return nil
	}
	return g.inventory.noteGuarded(ctx, sets.List(needed))
}

func (g *guards) keepIn(ctx context.Context, namespace string, needed bool) error {
	budgets, err := g.ours(ctx, namespace)
	if err == nil && needed {
		budgets, err = g.withForeign(ctx, namespace, budgets)
	}
	if err != nil {
		g.stay(namespace, err)
		return nil
	}
	var standing []guard.Workload
	for _, target := range g.targets {
		if target.Namespace != namespace || slices.ContainsFunc(standing, covers(target)) {
			continue
		}
		host, stands, err := g.raise(ctx, target, budgets)
		if err != nil {
			return err
		}
		if stands {
			host.hosts = true
			standing = append(standing, target)
		}
		if host != nil && !slices.Contains(budgets, host) {
			budgets = append(budgets, host)
		}
	}
	budgets = slices.DeleteFunc(budgets, func(b *budget) bool { return b.hosts })
	if !g.writeOwn(ctx, budgets, standing) {
		g.spare(budgets)
		return nil
	}
	return g.deleteOutdated(ctx, budgets, standing)
}

// covers is for two Deployments that have the same pod template, and so cannot be told apart.
func covers(target guard.Workload) func(guard.Workload) bool {
	return func(other guard.Workload) bool {
		return guard.Selects(other.Selector, target.Pods) && guard.Selects(other.PodSelector(), target.Pods)
	}
}

// ours returns the budgets of a namespace that the order has, and those that earlier ones have left.
func (g *guards) ours(ctx context.Context, namespace string) (budgets []*budget, err error) {
	for _, item := range g.inventory.record.Inventory {
		if !isBudget(item) || item.Namespace != namespace {
			continue
		}
		b := &budget{Budget: guard.Budget{Name: item.Name}, item: item}
		if _, b.live, err = g.in.find(ctx, item.Object()); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(g.objects, func(o wanted) bool { return o.item.ID() == item.ID() }); i >= 0 {
			b.given = &g.objects[i]
		}
		if b.given != nil || b.live != nil {
			g.describe(b)
			budgets = append(budgets, b)
		}
	}
	return budgets, nil
}

func (g *guards) describe(b *budget) {
	var remembered *unstructured.Unstructured
	if b.live != nil {
		var err error
		b.Guards, b.Selector = b.live.GetAnnotations()[guard.Of], guard.SelectorOf(b.live)
		if remembered, err = guard.Own(b.live); err != nil {
			g.in.notes.notice(b.item, err.Error())
		}
	}
	switch {
	case b.given != nil:
		b.Manifest = b.given.manifest
		if apply.IsCreateOnly(b.Manifest) || b.Manifest.GetAnnotations()[v1alpha1.AnnotationIgnore] != "" {
			b.Fixed = "is left to others by its annotations"
		}
	case b.Guards != "" && remembered == nil:
	case !g.hasPayload && remembered == nil:
		b.Fixed = "stays as it is until the member takes the order"
	case !g.hasPayload:
		b.Manifest = remembered
	case isKept(b.item, b.live):
		b.Manifest, b.Fixed = remembered, "is kept, though it is no longer in the manifests"
	}
	if b.Manifest != nil {
		b.Selector = guard.SelectorOf(b.Manifest)
	}
}

// withForeign adds the budgets that are not the Release's.
func (g *guards) withForeign(ctx context.Context, namespace string, budgets []*budget) ([]*budget, error) {
	all, err := g.in.cache.Budgets.In(ctx, namespace, g.in.work.Name)
	for _, found := range all {
		known := slices.ContainsFunc(budgets, func(b *budget) bool { return b.Name == found.Name })
		if !known && !g.in.owns(found) && !g.in.holder.Signed(found) {
			budgets = append(budgets, &budget{Budget: guard.Budget{
				Name: found.Name, Selector: found.Spec.Selector, Fixed: "is not in the Release's manifests",
			}})
		}
	}
	return budgets, err
}

// stay leaves a namespace's budgets as they are, because they cannot be read.
func (g *guards) stay(namespace string, err error) {
	g.unfinished = true
	g.in.notes.fail(fmt.Errorf("reading the PodDisruptionBudgets of %s: %w", namespace, err))
	var budgets []*budget
	for _, item := range g.inventory.record.Inventory {
		if isBudget(item) && item.Namespace == namespace {
			budgets = append(budgets, &budget{item: item})
		}
	}
	g.spare(budgets)
}

// spare keeps the rest of the pass from writing or pruning some of the Release's budgets.
func (g *guards) spare(budgets []*budget) {
	for _, b := range budgets {
		i := slices.IndexFunc(g.objects, func(o wanted) bool { return o.item.ID() == b.item.ID() })
		if i >= 0 {
			g.objects[i].handled = true
		} else if isBudget(b.item) {
			g.added = append(g.added, wanted{item: b.item, manifest: b.item.Object(), handled: true})
		}
	}
}

// raise writes a workload's guard, and reports whether that has one now. The host is nil if none was tried.
func (g *guards) raise(
	ctx context.Context, target guard.Workload, budgets []*budget,
) (host *budget, stands bool, err error) {
	about := apply.WorkloadItem(refOf(target))
	var views []guard.Budget
	for _, b := range budgets {
		views = append(views, b.Budget)
	}
	if b, found := guard.Obstacle(target, views); found {
		g.in.notes.notice(about, unguarded+"PodDisruptionBudget "+b.Name+" selects its pods too, and "+b.Fixed)
		return nil, false, nil
	}
	host = &budget{Budget: guard.Host(target, views, g.seen.podsBeside(target))}
	if i := slices.IndexFunc(budgets, func(b *budget) bool { return b.Name == host.Name }); i >= 0 {
		host = budgets[i]
	}
	manifest, err := guard.Manifest(target, host.Budget)
	if err != nil {
		return nil, false, err
	}
	if host.given == nil && host.live == nil {
		host.item = apply.ItemOf(manifest)
		if err := g.inventory.enter(ctx, host.item); err != nil {
			return nil, false, err
		}
	}
	err = g.write(ctx, manifest)
	stands = err == nil || host.Guards == target.Name
	if stands || host.given == nil {
		g.spare([]*budget{host})
	}
	switch {
	case apply.Rejects(err) && stands:
		g.in.notes.notice(about, "its guard cannot be brought up to date: "+named(host.item, err).Error())
	case apply.Rejects(err):
		g.in.notes.notice(about, unguarded+named(host.item, err).Error())
	case !g.in.notes.ok(host.item, err):
		g.unfinished = true
	}
	if err != nil {
		g.in.notes.lookAgain(retryRejected)
	}
	return host, stands, nil
}

func (g *guards) write(ctx context.Context, manifest *unstructured.Unstructured) error {
	o := want(manifest)
	_, err := applyObject(ctx, g.in, &o, func(wanted, bool) turn { return now })
	return err
}

// writeOwn writes the user's budgets, less the pods that have a guard. It reports false if that is worth another try
// before a guard goes.
func (g *guards) writeOwn(ctx context.Context, budgets []*budget, standing []guard.Workload) (settled bool) {
	settled = true
	for _, b := range budgets {
		if b.Manifest == nil {
			continue
		}
		manifest, err := guard.Without(b.Budget, standing)
		if err == nil {
			err = g.write(ctx, manifest)
		}
		if b.given != nil {
			b.given.handled = true
		}
		if !g.in.notes.ok(b.item, err) {
			g.unfinished, settled = true, settled && apply.Rejects(err)
		}
	}
	return settled
}

// deleteOutdated deletes the guards that are no longer wanted, and the dropped budgets that overlap one that is. Neither
// can wait for the pruning at the end of a rollout.
func (g *guards) deleteOutdated(ctx context.Context, budgets []*budget, standing []guard.Workload) error {
	gone := map[object.ID]bool{}
	for _, b := range budgets {
		if b.live == nil || b.Manifest != nil || b.Fixed != "" {
			continue
		}
		overlaps := func(w guard.Workload) bool { return guard.Selects(b.Selector, w.Pods) }
		rewritten := b.Guards != "" || b.live.GetAnnotations()[guard.OwnBudget] != ""
		if !rewritten && !slices.ContainsFunc(standing, overlaps) {
			continue
		}
		if !g.in.notes.ok(b.item, g.in.writer.Remove(ctx, b.live)) {
			g.unfinished = true
			continue
		}
		g.barrier.Deleted(b.live)
		gone[b.item.ID()] = true
	}
	return g.inventory.forget(ctx, gone)
}
