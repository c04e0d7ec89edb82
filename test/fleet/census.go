package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

// annotationCellOf, on a second Deployment, names the workload that its pods belong to.
const annotationCellOf = "slipway.dev/cell-of"

// census is what a member runs of one workload, counted from its pods. A DaemonSet, a Job or a CronJob is one replica.
type census struct {
	// wanted is what the workload's objects ask for, and current how many of the ready replicas run their template.
	wanted, ready, current int32
	// byRevision counts the ready pods by their intent hash.
	byRevision map[string]int32
	// bounds are those of each HPA that scales it.
	bounds []v1alpha1.Bounds
	// unit is set for a DaemonSet or a Job. unknown is set for a Job that may have completed before and left no trace.
	unit, unknown bool
}

// holdings is what a member has in one namespace: a Release's workloads, and everyone's ReplicaSets and pods, since
// those of an adopted workload have no label. An HPA may be anyone's too.
type holdings struct {
	deployments  []appsv1.Deployment
	statefulSets []appsv1.StatefulSet
	daemonSets   []appsv1.DaemonSet
	jobs         []batchv1.Job
	cronJobs     []batchv1.CronJob
	replicaSets  []appsv1.ReplicaSet
	autoscalers  []autoscalingv2.HorizontalPodAutoscaler
	pods         map[types.UID][]corev1.Pod
}

func readHoldings(
	ctx context.Context, m *Member, fleet v1alpha1.Fleet, r *v1alpha1.Release, namespace string,
) (*holdings, error) {
	home := r.Namespace
	if fleet != "" {
		home = string(fleet) + "_" + home
	}
	owned := metav1.ListOptions{LabelSelector: labels.FormatLabels(map[string]string{
		v1alpha1.LabelRelease: r.Name, v1alpha1.LabelReleaseNamespace: home,
	})}
	apps := m.Client.AppsV1()
	deployments, errDeployments := apps.Deployments(namespace).List(ctx, owned)
	statefulSets, errStatefulSets := apps.StatefulSets(namespace).List(ctx, owned)
	daemonSets, errDaemonSets := apps.DaemonSets(namespace).List(ctx, owned)
	jobs, errJobs := m.Client.BatchV1().Jobs(namespace).List(ctx, owned)
	cronJobs, errCronJobs := m.Client.BatchV1().CronJobs(namespace).List(ctx, owned)
	replicaSets, errReplicaSets := apps.ReplicaSets(namespace).List(ctx, metav1.ListOptions{})
	pods, errPods := m.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	hpas, errHPAs := m.Client.AutoscalingV2().HorizontalPodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	err := errors.Join(errDeployments, errStatefulSets, errDaemonSets, errJobs, errCronJobs, errReplicaSets, errPods, errHPAs)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", m.Name, err)
	}
	h := &holdings{
		deployments: deployments.Items, statefulSets: statefulSets.Items, daemonSets: daemonSets.Items,
		jobs: jobs.Items, cronJobs: cronJobs.Items, replicaSets: replicaSets.Items, autoscalers: hpas.Items,
		pods: map[types.UID][]corev1.Pod{},
	}
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); owner != nil {
			h.pods[owner.UID] = append(h.pods[owner.UID], pod)
		}
	}
	return h, nil
}

// splitWorkload takes <kind>/<namespace>/<name> apart.
func splitWorkload(workload string) (kind, namespace, name string) {
	kind, rest, _ := strings.Cut(workload, "/")
	namespace, name, _ = strings.Cut(rest, "/")
	return kind, namespace, name
}

func (h *holdings) count(kind, name string) census {
	c := census{byRevision: map[string]int32{}}
	switch kind {
	case "Deployment":
		h.countDeployments(&c, name)
	case "StatefulSet":
		h.countStatefulSet(&c, name)
	case "DaemonSet":
		h.countDaemonSet(&c, name)
	case "CronJob":
		has := int32(count(slices.ContainsFunc(h.cronJobs, func(job batchv1.CronJob) bool { return job.Name == name })))
		c.unit, c.wanted, c.ready, c.current = true, has, has, has
	default:
		h.countJob(&c, name)
	}
	for _, hpa := range h.autoscalers {
		if spec := hpa.Spec; spec.ScaleTargetRef.Kind == kind && spec.ScaleTargetRef.Name == name {
			c.bounds = append(c.bounds,
				v1alpha1.Bounds{MinReplicas: ptr.Deref(spec.MinReplicas, 1), MaxReplicas: spec.MaxReplicas})
		}
	}
	return c
}

func (h *holdings) countDeployments(c *census, name string) {
	for _, d := range h.deployments {
		if d.Name != name && d.Annotations[annotationCellOf] != name {
			continue
		}
		c.wanted += ptr.Deref(d.Spec.Replicas, 1)
		for _, set := range h.replicaSets {
			if metav1.IsControlledBy(&set, &d) {
				c.add(h.pods[set.UID], set.Spec.MinReadySeconds, v1alpha1.LabelRevision,
					d.Spec.Template.Labels[v1alpha1.LabelRevision])
			}
		}
	}
}

func (h *holdings) countStatefulSet(c *census, name string) {
	for _, set := range h.statefulSets {
		if set.Name == name {
			c.wanted = ptr.Deref(set.Spec.Replicas, 1)
			c.add(h.pods[set.UID], set.Spec.MinReadySeconds, appsv1.StatefulSetRevisionLabel, set.Status.UpdateRevision)
		}
	}
}

// countDaemonSet counts nodes, each of which has two pods during a surge.
func (h *holdings) countDaemonSet(c *census, name string) {
	c.unit = true
	for _, set := range h.daemonSets {
		if set.Name != name {
			continue
		}
		served, outdated := map[string]bool{}, false
		for _, pod := range h.pods[set.UID] {
			if isAvailable(&pod, set.Spec.MinReadySeconds) {
				served[pod.Spec.NodeName] = true
				outdated = outdated ||
					pod.Labels[v1alpha1.LabelRevision] != set.Spec.Template.Labels[v1alpha1.LabelRevision]
			}
		}
		ready := len(served) >= int(set.Status.DesiredNumberScheduled)
		c.wanted, c.ready, c.current = 1, int32(count(ready)), int32(count(ready && !outdated))
	}
}

func (h *holdings) countJob(c *census, name string) {
	c.unit, c.unknown = true, true
	for _, job := range h.jobs {
		if job.Name == name {
			complete := int32(count(job.Status.CompletionTime != nil))
			c.unknown = false
			c.wanted, c.ready, c.current = 1, complete, complete
		}
	}
}

// add counts the available ones among some pods. The current ones have this value of a label.
func (c *census) add(pods []corev1.Pod, minReadySeconds int32, label, current string) {
	for _, pod := range pods {
		if isAvailable(&pod, minReadySeconds) {
			c.ready++
			c.current += int32(count(pod.Labels[label] == current))
			c.byRevision[pod.Labels[v1alpha1.LabelRevision]]++
		}
	}
}

func isAvailable(pod *corev1.Pod, minReadySeconds int32) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && stateOf(pod) == stateReady {
			return time.Since(condition.LastTransitionTime.Time) >= time.Duration(minReadySeconds)*time.Second
		}
	}
	return false
}
