package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/plain"
)

// maxBytes bounds the manifests that are held for one namespace.
const maxBytes = manifest.MaxTotalBytes

// taker is a Release with the source `objects`.
type taker struct {
	*v1alpha1.Release
	plain.Selection
	invalid error
}

// takersAmong returns them oldest first, which is the order in which they get an object that several select.
func takersAmong(releases []v1alpha1.Release) (takers []taker) {
	for i := range releases {
		if from := releases[i].Spec.Manifests.Objects(); from != nil {
			selection, err := plain.Select(*from, releases)
			takers = append(takers, taker{&releases[i], selection, err})
		}
	}
	slices.SortFunc(takers, func(a, b taker) int {
		if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	return takers
}

// item is an object that a Release holds or selects.
type item struct {
	*partial
	// version is that of the watched metadata for which the rest was read.
	version  string
	manifest plain.Manifest
	// shown is nil unless the hub writes the status of this kind.
	shown *shown
	// deleted is set once its deletion is known to be an order, and orphaned if that is to leave its pods running.
	deleted, orphaned bool
	// failure says why it could not be read or taken.
	failure error
}

// inventory holds the items of one namespace, and puts the finalizers on them.
type inventory struct {
	live  client.Client
	items []*item
}

// update takes the objects that are selected, lets go of those whose Release is gone, and reads what has changed.
func (inv *inventory) update(ctx context.Context, objects []*partial, takers []taker) error {
	known := map[types.UID]*item{}
	for _, it := range inv.items {
		known[it.UID] = it
	}
	inv.items = nil
	var errs []error
	room := maxBytes
	for _, o := range objects {
		holder := plain.Holder(o)
		i := slices.IndexFunc(takers, func(t taker) bool {
			return t.Name == holder || (holder == "" && o.DeletionTimestamp == nil && t.DeletionTimestamp == nil && t.Matches(o))
		})
		if i < 0 {
			if holder != "" {
				errs = append(errs, plain.LetGo(ctx, inv.live, o.DeepCopy()))
			}
			continue
		}
		it := known[o.UID]
		if it == nil {
			it = &item{}
		}
		it.partial = o
		if it.failure = inv.refresh(ctx, it, takers[i], room); it.failure != nil {
			errs = append(errs, it.failure)
		}
		inv.items, room = append(inv.items, it), room-len(it.manifest.Data)
	}
	return utilerrors.NewAggregate(errs)
}

func (inv *inventory) refresh(ctx context.Context, it *item, t taker, room int) error {
	if it.DeletionTimestamp != nil {
		if err := inv.judgeDeletion(ctx, it); err != nil || it.orphaned {
			return err
		}
	}
	if it.version != it.ResourceVersion {
		if room <= 0 && !it.deleted {
			return source.Invalidf("the objects that are selected in this namespace take more than the limit of %d MiB", maxBytes>>20)
		}
		if err := inv.read(ctx, it); err != nil {
			return fmt.Errorf("reading %s: %w", plain.IDOf(it.partial), err)
		}
	}
	if plain.Holder(it) != "" || !t.Takes(it.manifest) {
		return nil
	}
	claimed := it.partial.DeepCopy()
	if err := plain.Claim(ctx, inv.live, claimed, t.Name); err != nil {
		return fmt.Errorf("putting a finalizer on %s: %w", plain.IDOf(it.partial), err)
	}
	return nil
}

func (inv *inventory) read(ctx context.Context, it *item) (err error) {
	live := object.Empty(it.GroupVersionKind())
	if err := inv.live.Get(ctx, client.ObjectKeyFromObject(it), live); err != nil {
		return err
	}
	if it.manifest, err = plain.ManifestOf(live); err != nil {
		return err
	}
	if it.shown, err = showOf(live, it.shown); err != nil {
		return err
	}
	it.version = it.ResourceVersion
	return nil
}

// judgeDeletion finds out what a deletion means. One that comes from the namespace's is no order. One with
// `--cascade=orphan` is to leave the pods running, so the object is let go of, and counts as merely absent.
func (inv *inventory) judgeDeletion(ctx context.Context, it *item) (err error) {
	if it.deleted {
		return nil
	}
	if plain.HistoryKind(it.GroupVersionKind().GroupKind()) != nil && !it.orphaned {
		// The garbage collector takes its finalizer off only after it has orphaned the history.
		it.orphaned = slices.Contains(it.Finalizers, metav1.FinalizerOrphanDependents)
		if !it.orphaned {
			it.orphaned, err = hasOrphanedHistory(ctx, inv.live, it.partial)
		}
	}
	switch {
	case err != nil:
		return err
	case it.orphaned:
		return plain.LetGo(ctx, inv.live, it.partial.DeepCopy())
	}
	err = checkOpen(ctx, inv.live, it.Namespace)
	it.deleted = err == nil
	return err
}

// heldBy returns the items that a Release has taken, and that have been read.
func (inv *inventory) heldBy(release string) (held []*item) {
	for _, it := range inv.items {
		if plain.Holder(it) == release && it.version != "" && !it.orphaned {
			held = append(held, it)
		}
	}
	return held
}

// look returns a Release's objects. With one that is selected and cannot be taken, it has an error in their place, so that no
// revision gets only a part of what was applied.
func (inv *inventory) look(t taker, objects []*partial) look {
	var manifests []plain.Manifest
	var deleted, notices, runHere []string
	for _, it := range inv.items {
		holder, id := plain.Holder(it), plain.IDOf(it.partial)
		switch {
		case holder != t.Name && (holder != "" || !t.Matches(it.partial)), it.orphaned:
		case it.deleted:
			deleted = append(deleted, plain.FileName(id))
		case it.failure != nil:
			return look{err: it.failure}
		case holder == t.Name:
			manifests = append(manifests, it.manifest)
			if it.shown != nil && it.shown.runsHere {
				runHere = append(runHere, id.String())
			}
		}
	}
	if len(runHere) > 0 {
		notices = append(notices, fmt.Sprintf("the hub starts pods itself, as for %s, whose status there is therefore not the "+
			"fleet's: turn the hub's workload controllers off", runHere[0]))
	}
	for _, o := range objects {
		if remark := t.Remark(o, t.Name); remark != "" {
			notices = append(notices, remark)
		}
	}
	view := plain.ViewOf(manifests)
	view.Deleted, view.Notices = deleted, notices
	return look{View: view}
}
