package work

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/pods"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// pollEvery is how often what no watch sees is read while it may explain a wait: Events, and the pods of an adopted
// workload, which have no label of Slipway's.
const pollEvery = 5 * time.Second

// diagnosis finds out why pods are not ready. If something cannot be read, the counts stand without it.
type diagnosis struct {
	seen  *snapshot
	live  client.Reader
	notes *notes
	now   time.Time
}

// explain gives each incomplete object of the view its pods, and what Events say about them.
func (d diagnosis) explain(ctx context.Context, record workload.Record) {
	for _, w := range d.seen.Workloads {
		for _, view := range w.Incomplete(record) {
			owned := d.podsOf(ctx, d.seen.objects[view])
			explained := slices.ContainsFunc(view.ReplicaSets, workload.ReplicaSet.Refused)
			view.Pods = nil
			for _, pod := range owned {
				described := describePod(pod)
				if described.Trouble.Reason == "" && !described.Ready && pods.IsActive(pod) {
					described.Trouble = d.silentTrouble(ctx, pod, explained)
				}
				explained = explained || described.Fails(w.Ref.Kind)
				view.Pods = append(view.Pods, described)
			}
			// A Deployment's ReplicaSets have a condition for this.
			if !explained && w.Ref.Kind != payload.Deployment {
				view.CannotCreate = d.refusedPods(ctx, w.Ref.Kind, view, owned)
			}
		}
	}
}

// silentTrouble is for an unready pod that gives no reason. Events are read only while nothing else explains the wait.
func (d diagnosis) silentTrouble(ctx context.Context, pod *corev1.Pod, explained bool) workload.Trouble {
	trouble, left := pods.Overdue(pod, d.now)
	d.notes.lookAgain(left)
	if left > 0 || explained || pod.Status.Phase != corev1.PodPending {
		return trouble
	}
	warning := d.warning(ctx, pod, time.Time{}, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
	return cmp.Or(warning, trouble)
}

// refusedPods returns why a workload that lacks pods, and is waiting for none to start, cannot create them.
func (d diagnosis) refusedPods(
	ctx context.Context, kind string, view *workload.Object, owned []*corev1.Pod,
) workload.Trouble {
	wanted := view.Replicas
	if kind == payload.DaemonSet {
		wanted = view.Status.Desired
	}
	unready := func(pod *corev1.Pod) bool { return !pods.IsReady(pod) }
	if len(owned) >= int(wanted) || slices.ContainsFunc(owned, unready) {
		return workload.Trouble{}
	}
	var newest time.Time
	for _, pod := range owned {
		if pod.CreationTimestamp.After(newest) {
			newest = pod.CreationTimestamp.Time
		}
	}
	return d.warning(ctx, d.seen.objects[view], newest, "FailedCreate")
}

// warning returns the latest warning of some reasons about an object, unless it is older than a time. Kubernetes says
// only in Events why it cannot mount a pod's volume, or create the pods of anything but a Deployment.
func (d diagnosis) warning(
	ctx context.Context, about client.Object, since time.Time, reasons ...string,
) workload.Trouble {
	d.notes.lookAgain(pollEvery)
	var events corev1.EventList
	selector := client.MatchingFields{"involvedObject.uid": string(about.GetUID()), "type": corev1.EventTypeWarning}
	if err := d.live.List(ctx, &events, client.InNamespace(about.GetNamespace()), selector); err != nil {
		return workload.Trouble{}
	}
	var latest workload.Trouble
	for _, e := range events.Items {
		if slices.Contains(reasons, e.Reason) && !e.LastTimestamp.Time.Before(since) {
			latest = workload.Trouble{Reason: e.Reason, Message: e.Message}
			since = e.LastTimestamp.Time
		}
	}
	return latest
}

func (d diagnosis) podsOf(ctx context.Context, obj client.Object) []*corev1.Pod {
	owners := []types.UID{obj.GetUID()}
	for _, set := range d.seen.sets[obj.GetUID()] {
		owners = append(owners, set.UID)
	}
	template, selects := podsSpec(obj)
	selector, err := metav1.LabelSelectorAsSelector(selects)
	if err != nil || mark.HolderOf(template) == d.seen.holder {
		return pods.ControlledBy(d.seen.pods, owners...)
	}
	d.notes.lookAgain(pollEvery)
	var list corev1.PodList
	matching := client.MatchingLabelsSelector{Selector: selector}
	err = d.live.List(ctx, &list, client.InNamespace(obj.GetNamespace()), matching)
	if err != nil {
		return nil
	}
	return pods.ControlledBy(list.Items, owners...)
}

func podsSpec(obj client.Object) (*corev1.PodTemplateSpec, *metav1.LabelSelector) {
	switch w := obj.(type) {
	case *appsv1.Deployment:
		return &w.Spec.Template, w.Spec.Selector
	case *appsv1.StatefulSet:
		return &w.Spec.Template, w.Spec.Selector
	case *appsv1.DaemonSet:
		return &w.Spec.Template, w.Spec.Selector
	case *batchv1.Job:
		return &w.Spec.Template, w.Spec.Selector
	}
	return &corev1.PodTemplateSpec{}, nil
}
