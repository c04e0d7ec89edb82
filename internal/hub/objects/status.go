package objects

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/object"
)

// The statuses here are written for kubectl and Helm, which know nothing of gates. They judge by counts and by these reasons.
const (
	reasonComplete = "NewReplicaSetAvailable"
	reasonGivenUp  = "ProgressDeadlineExceeded"
)

// describe gives a workload the status that it has over the fleet. template names the history entry of its pod template.
func describe(workload client.Object, s standing, template string, now time.Time) {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		describeDeployment(w, s.forInstaller(w, w.Spec.Replicas), now)
	case *appsv1.StatefulSet:
		describeStatefulSet(w, s.forInstaller(w, w.Spec.Replicas), template, now)
	case *appsv1.DaemonSet:
		describeDaemonSet(w, s, now)
	case *batchv1.Job:
		describeJob(w, s, metav1.NewTime(now))
	}
}

// forInstaller cuts the counts off at the workload's own, once it is done. Helm would take the copies in other members for pods
// that have yet to stop, and wait for ever.
func (s standing) forInstaller(workload client.Object, replicas *int32) standing {
	if own := ptr.Deref(replicas, 1); s.stage == done && s.pods > own && metav1.HasAnnotation(
		metav1.ObjectMeta{Annotations: workload.GetAnnotations()}, "meta.helm.sh/release-name",
	) {
		s.pods, s.ready, s.updated, s.wanted, s.floor = own, own, min(own, s.updated), own, min(own, s.floor)
	}
	return s
}

// observed returns a status's observedGeneration. It stays behind while the counts alone would end a wait too early, as at
// the last gate.
func (s standing) observed(workload client.Object, before int64, countsLookDone bool) int64 {
	switch generation := workload.GetGeneration(); {
	case s.stage == untaken:
		return before
	case s.stage != done && countsLookDone:
		return generation - 1
	default:
		return generation
	}
}

func describeDeployment(d *appsv1.Deployment, s standing, now time.Time) {
	looksDone := s.stage == moving && s.updated >= ptr.Deref(d.Spec.Replicas, 1) && s.pods <= s.updated
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: s.observed(d, d.Status.ObservedGeneration, looksDone),
		Replicas:           s.pods, UpdatedReplicas: s.updated, ReadyReplicas: s.ready, AvailableReplicas: s.ready,
		UnavailableReplicas: max(0, s.wanted-s.ready),
		Conditions:          conditions(d.Status.Conditions, s, now),
	}
}

func describeStatefulSet(set *appsv1.StatefulSet, s standing, template string, now time.Time) {
	toUpdate := ptr.Deref(set.Spec.Replicas, 1)
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		toUpdate -= ptr.Deref(rolling.Partition, 0)
	}
	current, currentReplicas := set.Status.CurrentRevision, s.ready-s.updated
	if current == "" || current == template || (s.stage == done && s.updated == s.ready) {
		current, currentReplicas = template, s.updated
	}
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: s.observed(set, set.Status.ObservedGeneration, s.updated >= toUpdate),
		Replicas:           s.pods, UpdatedReplicas: s.updated, ReadyReplicas: s.ready, AvailableReplicas: s.ready,
		CurrentRevision: current, CurrentReplicas: currentReplicas, UpdateRevision: template,
		Conditions: conditions(set.Status.Conditions, s, now),
	}
}

func describeDaemonSet(set *appsv1.DaemonSet, s standing, now time.Time) {
	// Until it is done, it is to run somewhere.
	if s.stage != done {
		s.wanted = max(s.wanted, 1)
	}
	set.Status = appsv1.DaemonSetStatus{
		ObservedGeneration:     s.observed(set, set.Status.ObservedGeneration, s.updated >= s.wanted),
		DesiredNumberScheduled: s.wanted, CurrentNumberScheduled: min(s.pods, s.wanted), UpdatedNumberScheduled: s.updated,
		NumberReady: s.ready, NumberAvailable: s.ready, NumberUnavailable: max(0, s.wanted-s.ready),
		Conditions: conditions(set.Status.Conditions, s, now),
	}
}

// describeJob ends a Job once, since the API server lets nobody take that back.
func describeJob(job *batchv1.Job, s standing, now metav1.Time) {
	status := &job.Status
	if len(status.Conditions) > 0 || s.stage == untaken {
		return
	}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	end := func(reason string, kinds ...batchv1.JobConditionType) {
		for _, kind := range kinds {
			status.Conditions = append(status.Conditions, batchv1.JobCondition{
				Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: s.why.Message, LastTransitionTime: now,
			})
		}
	}
	switch {
	case s.stage == done:
		status.Succeeded, status.CompletionTime = s.ready*ptr.Deref(job.Spec.Completions, 1), &now
		end(batchv1.JobReasonCompletionsReached, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	case s.stage == failed && !isRefusal(s.why.Reason):
		status.Failed = 1
		end(s.why.Reason, batchv1.JobFailureTarget, batchv1.JobFailed)
	}
}

// describeClaim marks a claim as bound, which is what installers wait for.
func describeClaim(claim *corev1.PersistentVolumeClaim) {
	claim.Status.Phase, claim.Status.AccessModes = corev1.ClaimBound, claim.Spec.AccessModes
}

// conditions returns a workload's next conditions: a Deployment's usual two, and Reconciling or Stalled with Slipway's own reason.
func conditions[T appsv1.DeploymentCondition | appsv1.StatefulSetCondition | appsv1.DaemonSetCondition](
	before []T, s standing, now time.Time,
) []T {
	all := generic(before)
	set := func(kind string, holds bool, reason, message string) {
		status := metav1.ConditionFalse
		if holds {
			status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&all, metav1.Condition{
			Type: kind, Status: status, Reason: reason, Message: condition.Clip(message, condition.MaxNote), LastTransitionTime: metav1.NewTime(now),
		})
	}
	available, progressing := string(appsv1.DeploymentAvailable), string(appsv1.DeploymentProgressing)
	if s.stage == done || s.ready >= max(s.floor, 1) {
		set(available, true, "MinimumReplicasAvailable", "The fleet has its floor of ready replicas.")
	} else {
		set(available, false, "MinimumReplicasUnavailable", "The fleet has fewer ready replicas than its floor.")
	}
	reason, abnormal := s.why.Reason, v1alpha1.ConditionReconciling
	switch s.stage {
	case done:
		reason, abnormal = reasonComplete, ""
	case failed:
		reason, abnormal = reasonGivenUp, v1alpha1.ConditionStalled
	}
	set(progressing, s.stage != failed, reason, s.why.Message)
	if abnormal != "" {
		set(abnormal, true, s.why.Reason, s.why.Message)
	}
	all = slices.DeleteFunc(all, func(c metav1.Condition) bool {
		return c.Type != available && c.Type != progressing && c.Type != abnormal
	})
	after, _ := object.Convert[[]T](all) // The types have the same JSON.
	return after
}

func generic[T appsv1.DeploymentCondition | appsv1.StatefulSetCondition | appsv1.DaemonSetCondition](own []T) []metav1.Condition {
	all, _ := object.Convert[[]metav1.Condition](own) // The types have the same JSON.
	return all
}

// recorded returns the generation that a workload's status is for, and its conditions.
func recorded(workload client.Object) (observed int64, all []metav1.Condition) {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		return w.Status.ObservedGeneration, generic(w.Status.Conditions)
	case *appsv1.StatefulSet:
		return w.Status.ObservedGeneration, generic(w.Status.Conditions)
	case *appsv1.DaemonSet:
		return w.Status.ObservedGeneration, generic(w.Status.Conditions)
	}
	return 0, nil
}
