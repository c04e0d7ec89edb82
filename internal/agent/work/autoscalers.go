package work

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// maxReportedBound is the highest bound that a report may hold. An HPA's own has no limit.
const maxReportedBound = 1000000

func autoscalerID(item apply.Item) string { return payload.AutoscalerID(item.Kind, item.Name) }

// addAutoscalers gives each workload the autoscalers that Slipway has applied for it, and the one that scales it now.
func (s *snapshot) addAutoscalers(ctx context.Context, cache *watch.Cache, inventory []apply.Item) error {
	for _, item := range inventory {
		ref, err := payload.ParseRef(item.Scales)
		if err != nil {
			continue
		}
		w := s.Ensure(item.Scales, ref)
		w.Autoscalers = append(w.Autoscalers, autoscalerID(item))
		if w.Autoscaler != nil {
			continue
		}
		if w.Autoscaler, err = ownAutoscaler(ctx, cache, s.holder, item, cache.HPAs(ref)); err != nil {
			return fmt.Errorf("reading %s: %w", item, err)
		}
	}
	for _, w := range s.Workloads {
		scalable := w.Ref.Kind == payload.Deployment || w.Ref.Kind == payload.StatefulSet
		if scalable && w.Autoscaler == nil {
			w.Autoscaler = otherAutoscaler(ctx, cache, s.holder, w)
		}
	}
	return nil
}

// ownAutoscaler describes an autoscaler of the inventory, or returns nil if the member does not have it. Its bounds
// come from the cache that shows the agent's own writes.
func ownAutoscaler(
	ctx context.Context, cache *watch.Cache, holder mark.Holder, item apply.Item, hpas []watch.HPA,
) (*v1alpha1.AutoscalerReport, error) {
	have := object.Empty(item.GVK())
	found, err := cache.Get(ctx, item.Key(), have)
	switch {
	case apply.Rejects(err), apierrors.IsNotFound(err):
		// The member has no such kind, or keeps it from the agent. The write of the object says so.
		return nil, nil
	case !found || mark.HolderOf(have) != holder || have.GetDeletionTimestamp() != nil:
		return nil, err
	}
	report := reportBounds(payload.Bounds(have))
	for _, hpa := range hpas {
		if idOf(hpa) == autoscalerID(item) {
			report = inForce(*report, hpa)
		}
	}
	return report, nil
}

// inForce returns what an autoscaler's bounds come to beside its HPA. Until KEDA has passed new ones on, the HPA acts on
// the last, and would take back a pod that was started for the new minimum.
func inForce(written v1alpha1.AutoscalerReport, hpa watch.HPA) *v1alpha1.AutoscalerReport {
	report := &written
	if hpa.ScaledObject != "" {
		report = reportBounds(min(written.Min, hpa.Min), max(written.Max, hpa.Max))
	}
	report.Limited = hpa.Limited && hpa.Max == written.Max
	return report
}

// otherAutoscaler describes the HPA of a workload for which the cache has no autoscaler of the Release's, or returns nil.
func otherAutoscaler(
	ctx context.Context, cache *watch.Cache, holder mark.Holder, w *workload.Workload,
) *v1alpha1.AutoscalerReport {
	for _, hpa := range cache.HPAs(w.Ref) {
		if hpa.Holder == holder && (hpa.Applied || isOrphan(ctx, cache, hpa)) {
			// It has just been deleted, or is about to be.
			continue
		}
		report := reportBounds(hpa.Min, hpa.Max)
		report.Limited = hpa.Limited
		// One that the inventory lists has yet to be adopted, to get its labels back, or to go.
		if !slices.Contains(w.Autoscalers, idOf(hpa)) {
			report.Foreign = hpa.Name
		}
		return report
	}
	return nil
}

// noteRivals names the HPAs that scale a workload beside the Release's own autoscaler.
func noteRivals(in *scope, w *workload.Workload) {
	if len(w.Autoscalers) == 0 {
		return
	}
	for _, hpa := range in.cache.HPAs(w.Ref) {
		if hpa.Holder != in.holder && !slices.Contains(w.Autoscalers, idOf(hpa)) {
			in.notes.notice(apply.WorkloadItem(w.Ref),
				"the HPA "+hpa.Name+" scales it too, and Kubernetes follows neither autoscaler until one is deleted")
		}
	}
}

// replacesAutoscaler reports whether an item is the autoscaler of a workload for which Slipway has applied another.
func (s *snapshot) replacesAutoscaler(item apply.Item) bool {
	isOther := func(id string) bool { return id != autoscalerID(item) }
	return slices.ContainsFunc(s.Workloads, func(w *workload.Workload) bool {
		return w.ID == item.Scales && slices.ContainsFunc(w.Autoscalers, isOther)
	})
}

// deleteAutoscaler waits for nothing. One with a finalizer stays in the inventory until it is gone, or the HPA that KEDA
// has made for it would pass for a foreign one.
func (e executor) deleteAutoscaler(ctx context.Context, w *workload.Workload, id string) error {
	matches := func(item apply.Item) bool { return item.Scales == w.ID && autoscalerID(item) == id }
	items := e.inventory.record.Inventory
	if i := slices.IndexFunc(items, matches); i >= 0 {
		_, have, _ := e.in.find(ctx, items[i].Object()) // What the cache cannot show is looked for in the member.
		switch {
		case have == nil || len(have.GetFinalizers()) == 0 || object.IsKept(have):
		case have.GetDeletionTimestamp() != nil:
			return nil
		default:
			return e.in.writer.Remove(ctx, have)
		}
	}
	return e.inventory.discard(ctx, false, matches)
}

// idOf returns the ID of the autoscaler that an HPA is, or that it acts for.
func idOf(hpa watch.HPA) string {
	if hpa.ScaledObject != "" {
		return payload.AutoscalerID(payload.ScaledObject, hpa.ScaledObject)
	}
	return hpa.Name
}

func reportBounds(low, high int32) *v1alpha1.AutoscalerReport {
	return &v1alpha1.AutoscalerReport{Min: min(max(low, 0), maxReportedBound), Max: min(max(high, 0), maxReportedBound)}
}
