package work

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/pods"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// The functions here describe a Release's workloads for package guard.

// toGuard describes a workload of Deployments. It reports false if that is to have no guard, or none yet.
func (s *snapshot) toGuard(w *workload.Workload, order v1alpha1.ComponentOrder, notes *notes) (guard.Workload, bool) {
	target := guard.Workload{
		Namespace: w.Ref.Namespace, Name: w.Ref.Name, Identity: s.identityOf(w, order), Pods: s.podLabels(w),
		Updating: isUpdating(w, order),
	}
	for _, view := range w.Objects() {
		d := s.deployment(view)
		if view == w.Primary && d.Annotations[guard.Unguarded] == "true" {
			notes.notice(apply.WorkloadItem(w.Ref), unguarded+"it has the annotation "+guard.Unguarded)
			return target, false
		}
		// A secondary's selector is the user's with its hash. The primary comes last.
		target.Selector = d.Spec.Selector.DeepCopy()
		delete(target.Selector.MatchLabels, v1alpha1.LabelRevision)
		for _, set := range view.ReplicaSets {
			target.Available += set.Available
		}
	}
	return target, len(target.Identity.Values) > 0
}

// isUpdating reports whether a workload has pods of several templates, or is ordered to start some of another one.
func isUpdating(w *workload.Workload, order v1alpha1.ComponentOrder) bool {
	running := 0
	for _, view := range w.Objects() {
		for _, set := range view.ReplicaSets {
			if set.Replicas+set.Pods == 0 {
				continue
			}
			if set.PodHash != view.PodHash {
				// The ReplicaSet of its new template may not show yet, and can have a ready pod before the next pass.
				return true
			}
			running++
		}
	}
	isNew := func(cell v1alpha1.CellOrder) bool {
		return cell.Replicas > 0 && w.Primary != nil && cell.Hash != w.Primary.Hash
	}
	return running > 1 || slices.ContainsFunc(order.Cells, isNew)
}

// identityOf goes by intent hashes, which are known before their first pod starts. Adopted pods have none, so while
// there may be such, it goes by the hashes that Kubernetes gives to ReplicaSets.
func (s *snapshot) identityOf(w *workload.Workload, order v1alpha1.ComponentOrder) guard.Identity {
	intents, templates, adopted := sets.New[string](), sets.New[string](), false
	for _, cell := range order.Cells {
		if cell.Payload != "" {
			intents.Insert(cell.Hash)
		}
	}
	for _, view := range w.Objects() {
		adopted = adopted || s.hidesPods(view)
		intents.Insert(view.PodHash)
		for _, set := range view.ReplicaSets {
			templates.Insert(set.TemplateHash)
			if set.Replicas+set.Pods > 0 {
				intents.Insert(set.PodHash)
			}
		}
	}
	if adopted {
		return guard.Identity{Key: appsv1.DefaultDeploymentUniqueLabelKey, Values: sets.List(templates.Delete(""))}
	}
	return guard.Identity{
		Key: v1alpha1.LabelRevision, Values: sets.List(intents.Delete("")), Labels: s.holder.Labels(),
	}
}

// podLabels returns the labels of a workload's templates, and of one pod of each ReplicaSet: admission may add some.
func (s *snapshot) podLabels(w *workload.Workload) (all []labels.Set) {
	for _, view := range w.Objects() {
		obj := s.objects[view]
		template, _ := podsSpec(obj)
		all = append(all, template.Labels)
		for _, set := range s.sets[obj.GetUID()] {
			if set.Status.Replicas == 0 {
				continue
			}
			if owned := pods.ControlledBy(s.pods, set.UID); len(owned) > 0 {
				all = append(all, owned[0].Labels)
			}
		}
	}
	return all
}

// podsBeside returns the labels of the pods that the Release keeps running in a workload's namespace, less its own.
func (s *snapshot) podsBeside(target guard.Workload) (all []labels.Set) {
	self := refOf(target)
	for _, w := range s.Workloads {
		if w.Ref.Namespace != self.Namespace || w.Ref == self || w.Ref.Kind == payload.Job {
			continue
		}
		for _, view := range w.Objects() {
			template, _ := podsSpec(s.objects[view])
			all = append(all, template.Labels)
		}
	}
	return all
}

func refOf(target guard.Workload) payload.Ref {
	return payload.Ref{Kind: payload.Deployment, Namespace: target.Namespace, Name: target.Name}
}
