package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/payload"
)

const targetIndex = "target"

// HPA is the little that is kept of a HorizontalPodAutoscaler. All of them are watched, since one that scales a
// Release's workload need not carry its label.
type HPA struct {
	Name     string
	Target   payload.Ref
	Min, Max int32
	// Limited is true while it would run more replicas than Max.
	Limited bool
	// Holder is the one that its labels name. They are no proof: KEDA copies a ScaledObject's, and people copy objects.
	Holder mark.Holder
	// Applied is true if Slipway has written it. ScaledObject names the one that KEDA has made it for.
	Applied      bool
	ScaledObject string
}

// storedHPA has the metadata that an informer goes by.
type storedHPA struct {
	metav1.ObjectMeta
	hpa HPA
}

// HPAs returns those that scale a workload, by name. A barrier does not wait for them.
func (c *Cache) HPAs(target payload.Ref) (found []HPA) {
	for _, informer := range c.autoscalers {
		stored, _ := informer.GetIndexer().ByIndex(targetIndex, target.String()) // The index exists.
		for _, entry := range stored {
			found = append(found, hpaIn(entry))
		}
	}
	slices.SortFunc(found, func(a, b HPA) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// watchAutoscalers returns once the member's HPAs are known, so that no pass takes a count for Slipway's that is not.
func (c *Cache) watchAutoscalers(ctx context.Context, group *errgroup.Group, health Health) error {
	api, err := autoscalingclient.NewForConfig(c.options.Config)
	if err != nil {
		return fmt.Errorf("watching the member's HPAs: %w", err)
	}
	namespaces := c.options.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	var synced []toolscache.InformerSynced
	for _, namespace := range namespaces {
		informer, err := newHPAInformer(api.HorizontalPodAutoscalers(namespace), health)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(c.onHPAChange(ctx)); err != nil {
			return err
		}
		c.autoscalers, synced = append(c.autoscalers, informer), append(synced, informer.HasSynced)
		group.Go(func() error {
			informer.RunWithContext(ctx)
			return nil
		})
	}
	wait, cancel := context.WithTimeout(ctx, SyncTimeout)
	defer cancel()
	if !toolscache.WaitForCacheSync(wait.Done(), synced...) {
		return cmp.Or(context.Cause(ctx), errors.New("the member's HPAs could not be listed in time"))
	}
	return nil
}

// newHPAInformer shows no HPA where the agent may not read them, which a partner is free to decide. It asks again
// with the backoff of any watch that fails.
func newHPAInformer(
	api autoscalingclient.HorizontalPodAutoscalerInterface, health Health,
) (toolscache.SharedIndexInformer, error) {
	source := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := api.List(ctx, options)
			if apierrors.IsForbidden(err) {
				return &autoscalingv2.HorizontalPodAutoscalerList{}, nil
			}
			return list, err
		},
		WatchFuncWithContext: api.Watch,
	}
	byTarget := func(entry any) ([]string, error) { return []string{hpaIn(entry).Target.String()}, nil }
	informer := toolscache.NewSharedIndexInformer(source, &autoscalingv2.HorizontalPodAutoscaler{}, 0,
		toolscache.Indexers{targetIndex: byTarget})
	failed := func(ctx context.Context, r *toolscache.Reflector, err error) {
		if !apierrors.IsForbidden(err) {
			health.Failed(ctx, r, err)
		}
	}
	return informer, errors.Join(informer.SetTransform(summarize), informer.SetWatchErrorHandlerWithContext(failed))
}

// onHPAChange wakes the Work of an HPA's workload. One that is not cached yet wakes it when it is created or adopted.
func (c *Cache) onHPAChange(ctx context.Context) toolscache.ResourceEventHandler {
	wake := func(entry any) {
		target := hpaIn(entry).Target
		var scaled client.Object
		switch target.Kind {
		case payload.Deployment:
			scaled = &appsv1.Deployment{}
		case payload.StatefulSet:
			scaled = &appsv1.StatefulSet{}
		default:
			return
		}
		if c.cache.Get(ctx, client.ObjectKey{Namespace: target.Namespace, Name: target.Name}, scaled) == nil {
			c.notify(scaled)
		}
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(entry any, initial bool) {
			if !initial {
				wake(entry)
			}
		},
		UpdateFunc: func(old, entry any) {
			// Its controller writes the metrics into its status every few seconds.
			if hpaIn(old) != hpaIn(entry) {
				wake(old)
				wake(entry)
			}
		},
		DeleteFunc: wake,
	}
}

func hpaIn(entry any) HPA {
	if tombstone, ok := entry.(toolscache.DeletedFinalStateUnknown); ok {
		entry = tombstone.Obj
	}
	if stored, ok := entry.(*storedHPA); ok {
		return stored.hpa
	}
	return HPA{}
}

func summarize(entry any) (any, error) {
	whole, ok := entry.(*autoscalingv2.HorizontalPodAutoscaler)
	if !ok {
		return entry, nil
	}
	target := whole.Spec.ScaleTargetRef
	hpa := HPA{
		Name: whole.Name, Target: payload.TargetRef(target.APIVersion, target.Kind, whole.Namespace, target.Name),
		Min: ptr.Deref(whole.Spec.MinReplicas, 1), Max: whole.Spec.MaxReplicas,
		Limited: slices.ContainsFunc(whole.Status.Conditions, wantsMore),
		Holder:  mark.HolderOf(whole), Applied: slices.ContainsFunc(whole.ManagedFields, mark.IsOurs),
	}
	if owner := metav1.GetControllerOfNoCopy(whole); owner != nil && owner.Kind == payload.ScaledObject {
		hpa.ScaledObject = owner.Name
	}
	meta := metav1.ObjectMeta{Namespace: whole.Namespace, Name: whole.Name, ResourceVersion: whole.ResourceVersion}
	return &storedHPA{ObjectMeta: meta, hpa: hpa}, nil
}

func wantsMore(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
	return c.Type == autoscalingv2.ScalingLimited && c.Status == corev1.ConditionTrue && c.Reason == "TooManyReplicas"
}
