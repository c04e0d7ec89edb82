package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/pods"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// unguarded starts the notice about a workload that has no guard although its order asks for one.
const unguarded = "it is not guarded against evictions: "

// noRightToNodes ends the notices of an agent that sees no cordon.
const noRightToNodes = "the agent may not list and watch nodes; " +
	"`slipway partner accept` or `slipway join`, run again, grants that"

// departures finds the pods that are on cordoned nodes and, under a guard, makes them the first that a lower count
// takes. What stands in its way holds up no order.
type departures struct {
	in        *scope
	seen      *snapshot
	inventory inventory
	now       time.Time

	// cordoned holds the nodes, unless blind says why they are not known.
	cordoned sets.Set[string]
	blind    error
}

// observe fills in Leaving, and returns the workloads that are to have a guard.
func (d *departures) observe(ctx context.Context) (guarded []guard.Workload, err error) {
	orders := drainOrders(d.in.work)
	d.watchNodes(ctx, orders)
	var priced []string
	for _, w := range d.seen.Workloads {
		order, watched := orders[w.ID]
		if len(w.Objects()) == 0 || (!watched && !slices.Contains(d.inventory.record.Priced, w.ID)) {
			continue
		}
		// Under an order to guard, the hub takes a leaving pod for one that a lower count would remove.
		borrows := len(order.Disruptions) > 0 && !order.Guard
		if borrows {
			d.noteBlindPart(w)
		}
		surges := order.Guard && w.Ref.Kind == payload.Deployment && d.canReplace(w)
		found, err := d.look(ctx, w, surges, borrows)
		if err != nil {
			return nil, err
		}
		if found.priced {
			priced = append(priced, w.ID)
		}
		if !surges {
			continue
		}
		if target, ok := d.seen.toGuard(w, order, d.in.notes); ok {
			target.Draining = found.draining
			guarded = append(guarded, target)
		}
	}
	return guarded, d.inventory.notePriced(ctx, priced)
}

// drainOrders returns, by workload, the orders for which cordons matter.
func drainOrders(work *v1alpha1.Work) map[string]v1alpha1.ComponentOrder {
	orders := map[string]v1alpha1.ComponentOrder{}
	for _, c := range work.Spec.Components {
		if work.Spec.Action == v1alpha1.ActionRun && !c.Remove && (c.Guard || len(c.Disruptions) > 0) {
			orders[c.Workload] = c
		}
	}
	return orders
}

func (d *departures) watchNodes(ctx context.Context, orders map[string]v1alpha1.ComponentOrder) {
	if len(orders) == 0 {
		d.in.cache.Nodes.Release(d.in.work.Name)
		return
	}
	hidesPods := slices.ContainsFunc(d.seen.Workloads, func(w *workload.Workload) bool {
		_, watched := orders[w.ID]
		return watched && slices.ContainsFunc(w.Objects(), d.seen.hidesPods)
	})
	d.cordoned, d.blind = d.in.cache.Nodes.Cordoned(ctx, d.in.work.Name, hidesPods)
	if d.blind != nil {
		d.in.notes.lookAgain(retryRejected)
	}
}

// canReplace reports whether a workload's pods can be got off a cordoned node, and else says why not. A guard would
// hold its drains for good.
func (d *departures) canReplace(w *workload.Workload) bool {
	item := apply.WorkloadItem(w.Ref)
	ignoresCordons := func(view *workload.Object) bool {
		return guard.IgnoresCordons(&d.seen.deployment(view).Spec.Template.Spec)
	}
	switch {
	case apierrors.IsForbidden(d.blind):
		d.in.notes.notice(item, unguarded+noRightToNodes)
		return false
	case slices.ContainsFunc(w.Objects(), ignoresCordons):
		d.in.notes.notice(item, unguarded+"its pods name a node or tolerate a cordon, so a replacement might not move")
		return false
	case d.blind != nil:
		d.in.notes.notice(item, "drains wait, because nodes cannot be watched: "+d.blind.Error())
	}
	return true
}

// noteBlindPart says what becomes of a workload's parts of budgets while no cordon can be seen.
func (d *departures) noteBlindPart(w *workload.Workload) {
	switch item := apply.WorkloadItem(w.Ref); {
	case apierrors.IsForbidden(d.blind):
		d.in.notes.notice(item, "its disruption budget lets a pod go here even if the fleet has none to spare: "+
			noRightToNodes)
	case d.blind != nil:
		d.in.notes.notice(item, "drains may wait, because nodes cannot be watched: "+d.blind.Error())
	}
}

// finding is the state in which a pass leaves a workload's pods.
type finding struct {
	// draining is true if one is on a cordoned node, and priced if one may have a cost to get back.
	draining, priced bool
}

// look sees to the costs of a workload's pods, and fills in Leaving if it surges or borrows for its budgets.
func (d *departures) look(ctx context.Context, w *workload.Workload, surges, borrows bool) (finding, error) {
	var found finding
	wasPriced := slices.Contains(d.inventory.record.Priced, w.ID)
	if d.cordoned.Len() == 0 && !wasPriced {
		return found, nil
	}
	for _, view := range w.Objects() {
		owned, err := d.podsOf(ctx, view)
		if err != nil {
			d.trouble(w, "its pods cannot be listed", err)
			found.priced = found.priced || wasPriced
		}
		for _, pod := range owned {
			leaves := pods.IsActive(pod) && (d.cordoned.Has(pod.Spec.NodeName) || (d.blind != nil && guard.IsMarked(pod)))
			pod, err := d.price(ctx, w, pod, surges && leaves)
			if err != nil {
				return found, err
			}
			found.draining = found.draining || leaves
			found.priced = found.priced || guard.IsMarked(pod)
			reported := (surges && guard.GoesFirst(pod)) || borrows
			if leaves && reported && d.isAvailable(pod, view) {
				view.Leaving = append(view.Leaving, v1alpha1.PodOnNode{Pod: pod.Name, Node: pod.Spec.NodeName})
			}
		}
	}
	return found, nil
}

// price lowers or restores a pod's deletion cost, and returns the pod as it is then. Its only error is the record's.
func (d *departures) price(ctx context.Context, w *workload.Workload, pod *corev1.Pod, first bool) (*corev1.Pod, error) {
	changes, what := guard.RestoreCost(pod), "a pod cannot get its own deletion cost back"
	switch {
	case first && guard.GoesFirst(pod), !first && !guard.IsMarked(pod):
		return pod, nil
	case first:
		changes, what = guard.LowerCost(pod), "a drain waits, because a pod's deletion cost cannot be set"
		if err := d.inventory.notePriced(ctx, append(slices.Clip(d.inventory.record.Priced), w.ID)); err != nil {
			return nil, err
		}
	}
	changed, err := d.in.writer.Annotate(ctx, pod, changes)
	switch {
	case errors.Is(err, apply.ErrDeposed):
		return nil, err
	case apierrors.IsNotFound(err):
		return &corev1.Pod{}, nil
	case apply.Rejects(err) && d.in.work.Spec.Action != v1alpha1.ActionRun:
		// An annotation is no reason to keep a Release from leaving for good.
		return &corev1.Pod{}, nil
	case err != nil:
		d.trouble(w, what, fmt.Errorf("%s: %w", pod.Name, err))
		return pod, nil
	case first && !guard.GoesFirst(changed):
		d.trouble(w, what, errors.New("admission takes it off again"))
	}
	return changed, nil
}

// trouble names one pod at most for each kind of trouble, however many have it.
func (d *departures) trouble(w *workload.Workload, what string, err error) {
	item := apply.WorkloadItem(w.Ref)
	isSame := func(notice string) bool { return strings.HasPrefix(notice, item.String()+": "+what) }
	if !slices.ContainsFunc(d.in.notes.notices, isSame) {
		d.in.notes.notice(item, what+": "+err.Error())
	}
	d.in.notes.lookAgain(retryRejected)
}

func (d *departures) isAvailable(pod *corev1.Pod, view *workload.Object) bool {
	var seconds int32
	switch w := d.seen.objects[view].(type) {
	case *appsv1.Deployment:
		seconds = w.Spec.MinReadySeconds
	case *appsv1.StatefulSet:
		seconds = w.Spec.MinReadySeconds
	}
	since, ready := pods.ReadySince(pod)
	if !ready || seconds == 0 {
		return ready
	}
	left := since.Add(time.Duration(seconds) * time.Second).Sub(d.now)
	d.in.notes.lookAgain(left)
	return left <= 0
}

// podsOf returns an object's pods that are not terminating. Those of an adopted one are read from the API server.
func (d *departures) podsOf(ctx context.Context, view *workload.Object) ([]*corev1.Pod, error) {
	obj := d.seen.objects[view]
	owners := []types.UID{obj.GetUID()}
	for _, set := range d.seen.sets[obj.GetUID()] {
		owners = append(owners, set.UID)
	}
	if !d.seen.hidesPods(view) {
		return pods.ControlledBy(d.seen.pods, owners...), nil
	}
	_, selects := podsSpec(obj)
	selector, err := metav1.LabelSelectorAsSelector(selects)
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = d.in.live.List(ctx, &list, client.InNamespace(obj.GetNamespace()),
		client.MatchingLabelsSelector{Selector: selector})
	return pods.ControlledBy(list.Items, owners...), err
}

// hidesPods reports whether an object may have pods from before its adoption, which lack the Release's labels.
func (s *snapshot) hidesPods(view *workload.Object) bool {
	obj := s.objects[view]
	if template, _ := podsSpec(obj); mark.HolderOf(template) != s.holder {
		return true
	}
	if _, isStatefulSet := obj.(*appsv1.StatefulSet); isStatefulSet {
		return len(pods.ControlledBy(s.pods, obj.GetUID())) < int(view.Status.Pods)
	}
	return slices.ContainsFunc(view.ReplicaSets, func(set workload.ReplicaSet) bool {
		return set.PodHash == "" && set.Replicas+set.Pods > 0
	})
}
