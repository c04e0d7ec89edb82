package install

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/alone"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/payload"
)

// LetGo changes all of a fleet's that would need a hub, once no agent serves it any more: it lifts the guards, lets
// each part of a disruption budget stand alone, and takes from autoscalers the bounds of a move or a loan.
func LetGo(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	// Guards go first, since the budget that comes back from one may be a part.
	return errors.Join(
		LiftGuards(ctx, cluster, fleet),
		standAlone(ctx, cluster, fleet, guard.Kind()),
		standAlone(ctx, cluster, fleet, schema.FromAPIVersionAndKind("autoscaling/v2", "HorizontalPodAutoscaler")),
		standAlone(ctx, cluster, fleet, schema.FromAPIVersionAndKind("keda.sh/v1alpha1", payload.ScaledObject)),
	)
}

// isOf takes an object without the labels of a Release for one of the fleet with no name.
func isOf(fleet v1alpha1.Fleet, obj metav1.Object) bool { return mark.HolderOf(obj).Fleet() == fleet }

func standAlone(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet, kind schema.GroupVersionKind) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := cluster.List(ctx, &list, client.HasLabels{v1alpha1.LabelRelease}); err != nil && !absent(err) {
		return fmt.Errorf("list %ss: %w", kind.Kind, err)
	}
	var errs []error
	for i := range list.Items {
		live := &list.Items[i]
		// KEDA copies a ScaledObject's labels and annotations to its HPA.
		owner := metav1.GetControllerOf(live)
		if !alone.IsMarked(live) || !isOf(fleet, live) || (owner != nil && owner.Kind == payload.ScaledObject) {
			continue
		}
		changed, err := alone.Stand(live)
		if err == nil {
			err = cluster.Patch(ctx, changed, client.MergeFrom(live), client.FieldOwner(mark.ScaleManager))
		}
		if client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("let %s stand alone: %w", describe(cluster, live), err))
		}
	}
	return errors.Join(errs...)
}
