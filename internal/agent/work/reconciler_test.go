package work

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
)

func TestAnInstallIsReportedAndThenCostsNoWrite(t *testing.T) {
	h := newHarness(t)
	h.order(h.runAll(h.web("v1"), 3, h.settings("a"), h.service()))
	status := h.report()
	h.expectCells(status, v1alpha1.CellReport{Hash: "v1", Replicas: 3})
	expect(t, "Ready before any pod", meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady), false)

	status = h.converge()
	h.expectCells(status, available("v1", 3))
	expect(t, "Ready", meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady), true)
	expect(t, "applied, done and settled", status.Applied && status.Done && status.Components[0].Settled, true)
	expect(t, "the epoch and the order", []int64{status.Epoch, status.Order}, []int64{1, 1})
	for _, id := range []string{"Deployment/web", "ConfigMap/settings", "Service/web"} {
		expect(t, "the owner of "+id, mark.HolderOf(h.get(id)), h.holder())
	}
	record, _ := h.record()
	expect(t, "the inventory", fmt.Sprint(record.Inventory),
		fmt.Sprintf("[ConfigMap %[1]s/settings Service %[1]s/web]", h.namespace))

	h.log.take()
	h.restart()
	expect(t, "the report after a restart", h.report(), status)
	expect(t, "the requests after a restart", h.log.take(), nil)
}

func TestAnOrderThatIsOutOfDateIsRefused(t *testing.T) {
	h := newHarness(t)
	spec := h.runObjects(h.settings("current"))
	spec.Epoch, spec.Order = 2, 5
	h.deliver(spec)
	expect(t, "refused by a member that has no record", h.report().Refused, 5)
	expect(t, "its writes", h.log.take(), nil)

	spec.First = true
	h.deliver(spec)
	expect(t, "done as a first order", h.report().Done, true)
	h.log.take()

	older := h.runObjects(h.settings("older"))
	for _, action := range []v1alpha1.WorkAction{v1alpha1.ActionRun, v1alpha1.ActionRemove, v1alpha1.ActionKeep} {
		for _, number := range [][2]int64{{2, 4}, {1, 9}} {
			older.Action, older.Epoch, older.Order = action, number[0], number[1]
			h.deliver(older)
			h.restart()
			status := h.report()
			what := fmt.Sprint("after ", action, number)
			expect(t, "refused, epoch and order "+what,
				[]int64{status.Refused, status.Epoch, status.Order}, []int64{number[1], 2, 5})
			expect(t, "the requests "+what, h.log.take(), nil)
		}
	}
}

// setAvailable sets how many pods the only ReplicaSet has available.
func (h *harness) setAvailable(n int) {
	h.t.Helper()
	h.setStatus("ReplicaSet/"+h.replicaSets()[0].Name, fmt.Sprintf("availableReplicas: %d", n))
}

func TestProgressIsHeldBackAndALossIsNot(t *testing.T) {
	h := newHarness(t)
	reported := func() int32 { return h.cellsOf(h.readWork().Status)[0].Available }
	spec := h.runAll(h.web("v1"), 4)
	h.order(spec)
	expect(t, "the hold on a first order", h.settle(), 5*time.Second)
	expect(t, "reports so far", h.readWork().Status.Report, 0)
	h.converge()
	h.run(spec)

	h.setAvailable(1)
	expect(t, "the hold on a loss", h.settle(), 0)
	expect(t, "available after a loss", reported(), 1)

	h.setAvailable(2)
	expect(t, "the hold on progress", h.settle(), time.Second)
	h.clock.Step(600 * time.Millisecond)
	h.setAvailable(3)
	expect(t, "the hold after more progress", h.settle(), 400*time.Millisecond)
	expect(t, "available while held", reported(), 1)
	h.clock.Step(400 * time.Millisecond)
	h.settle()
	expect(t, "available after the hold", reported(), 3)

	h.setAvailable(4)
	expect(t, "the hold on the last pod", h.settle(), 0)
	expect(t, "available in the end", reported(), 4)
}

func TestAnUnreadyPodFailsAfterAMinute(t *testing.T) {
	h := newHarness(t)
	h.run(h.runAll(h.web("v1"), 1))
	set := &h.replicaSets()[0]
	h.create(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: h.namespace, Name: "slow", Labels: set.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, kindNamed("ReplicaSet"))},
		},
		Spec: set.Spec.Template.Spec,
	})
	h.setStatus("Pod/slow", fmt.Sprintf(
		"phase: Running, conditions: [{type: Ready, status: 'False', message: no answer, lastTransitionTime: '%s'}]",
		h.clock.Now().Format(time.RFC3339)))
	h.setAvailable(0)
	want := v1alpha1.CellReport{Hash: "v1", Replicas: 1, Pods: 1, Observed: true}

	expect(t, "the next look", h.settle(), time.Minute)
	h.clock.Step(59 * time.Second)
	expect(t, "the next look", h.settle(), time.Second)
	h.expectCells(h.readWork().Status, want)

	h.clock.Step(time.Second)
	h.settle()
	want.Failing, want.Reason, want.Message = 1, "NotReady", "pod slow: no answer"
	h.expectCells(h.readWork().Status, want)
}

func TestAJobRunsOnceThoughItDeletesItself(t *testing.T) {
	h := newHarness(t)
	h.order(h.runAll(h.workload("Job/migrate", "v1", "ttlSecondsAfterFinished: 0,", "restartPolicy: Never,"), 1))
	h.settle()
	expect(t, "the time to live while it runs", h.field("Job/migrate", "spec.ttlSecondsAfterFinished"), "null")

	job, now := read[batchv1.Job](h.cluster, "migrate"), metav1.Now()
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
	for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
		condition := batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue}
		job.Status.Conditions = append(job.Status.Conditions, condition)
	}
	h.updateStatus(job)
	h.settle()
	expect(t, "the time to live once it is done", h.field("Job/migrate", "spec.ttlSecondsAfterFinished"), "0")

	h.remove("Job/migrate")
	h.restart()
	h.expectCells(h.report(), available("v1", 1))
	expect(t, "Jobs", h.names("Job"), nil)
}

func TestAnAutoscalerTakesOverTheCountAndGivesItBack(t *testing.T) {
	h := newHarness(t)
	h.run(h.runAll(h.web("v1"), 3))

	scaled := h.web("v1")
	scaled.InPlace, scaled.External = true, true
	scaled.Autoscaler = h.object("HorizontalPodAutoscaler/web",
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
	spec := h.runAll(scaled, 2)
	spec.Components[0].MaxReplicas = 6
	status := h.run(spec)
	expect(t, "the count once Slipway has let go of it", *h.deployment("web").Spec.Replicas, 3)
	expect(t, "the lower bound", h.field("HorizontalPodAutoscaler/web", "spec.minReplicas"), "2")
	expect(t, "the upper bound", h.field("HorizontalPodAutoscaler/web", "spec.maxReplicas"), "6")
	want := available("v1", 2)
	want.Scale, want.Ready = 3, 3
	h.expectCells(status, want)

	h.edit("Deployment/web", "spec: {replicas: 5}")
	h.log.take()
	h.converge()
	expect(t, "writes after the autoscaler's", h.log.takeWrites(), nil)

	spec = h.runAll(h.web("v1"), 4)
	spec.Prune = false
	h.expectCells(h.run(spec), available("v1", 4))
	expect(t, "autoscalers", h.names("HorizontalPodAutoscaler"), nil)
}
