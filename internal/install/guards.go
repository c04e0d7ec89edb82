package install

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
)

const podsPerPage = 500

// LiftGuards undoes `budget.evictions: Surge` for a fleet that no agent serves any more, where a guard would hold
// drains for good. The user's budgets and the pods' own deletion costs come back.
func LiftGuards(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := cluster.List(ctx, &budgets, client.HasLabels{v1alpha1.LabelRelease}); err != nil {
		return fmt.Errorf("list PodDisruptionBudgets: %w", err)
	}
	var guards []client.Object
	for i := range budgets.Items {
		budget := &budgets.Items[i]
		if !isOf(fleet, budget) {
			continue
		}
		restored, err := restoreBudget(ctx, cluster, budget)
		if err != nil {
			return fmt.Errorf("restore %s: %w", describe(cluster, budget), err)
		}
		if !restored && guard.IsGuard(budget) {
			guards = append(guards, budget)
		}
	}
	// These go last, so that no pod is without the user's budget in between.
	if err := remove(ctx, cluster, guards...); err != nil {
		return err
	}
	return restoreCosts(ctx, cluster, fleet)
}

// restoreBudget reports whether a budget is a rewritten one of the user's. It writes as the agent's field manager, and
// so drops the fields that the agent has added.
func restoreBudget(ctx context.Context, cluster client.Client, budget *policyv1.PodDisruptionBudget) (bool, error) {
	own, err := guard.Own(budget)
	if own == nil {
		return false, err
	}
	holder := mark.HolderOf(budget)
	own.SetLabels(labels.Merge(own.GetLabels(), holder.Labels()))
	holder.Sign(own)
	return true, cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(own),
		client.FieldOwner(mark.Manager), client.ForceOwnership)
}

// restoreCosts reads the metadata of all pods, since those of an adopted workload have no label to find them by.
func restoreCosts(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
		if err := cluster.List(ctx, page, client.Limit(podsPerPage), client.Continue(next)); err != nil {
			return fmt.Errorf("list pods: %w", err)
		}
		for _, item := range page.Items {
			pod := &corev1.Pod{ObjectMeta: item.ObjectMeta}
			if err := restoreCost(ctx, cluster, fleet, pod); err != nil {
				return fmt.Errorf("restore the deletion cost of %s: %w", describe(cluster, pod), err)
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

// restoreCost tells a pod's fleet by its ReplicaSet, which has the Release's labels even if it was adopted.
func restoreCost(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet, pod *corev1.Pod) error {
	if !guard.IsMarked(pod) {
		return nil
	}
	set := &appsv1.ReplicaSet{}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "ReplicaSet" {
		set.Namespace, set.Name = pod.Namespace, owner.Name
		if _, err := exists(ctx, cluster, set); err != nil {
			return err
		}
	}
	if cmp.Or(mark.HolderOf(set), mark.HolderOf(pod)).Fleet() != fleet {
		return nil
	}
	patch := client.MergeFrom(pod.DeepCopy())
	for key, value := range guard.RestoreCost(pod) {
		mark.Set(pod, key, value)
	}
	return client.IgnoreNotFound(cluster.Patch(ctx, pod, patch))
}
