package objects

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func standingIn(t *testing.T, status string, q question) (v1alpha1.ReleaseStatus, standing) {
	t.Helper()
	var parsed v1alpha1.ReleaseStatus
	must(t, yaml.UnmarshalStrict([]byte("{"+status+"}"), &parsed))
	q.workload = "web"
	return parsed, standingOf(parsed, &ledger.Ledger{}, q)
}

// workloads returns one of each kind, of three replicas, that Helm has just changed.
func workloads() []client.Object {
	changed := metav1.ObjectMeta{Generation: 2, Annotations: map[string]string{"meta.helm.sh/release-name": "shop"}}
	kind := func(name string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "apps/v1", Kind: name} }
	d := &appsv1.Deployment{TypeMeta: kind("Deployment"), ObjectMeta: changed, Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))}}
	d.Spec.ProgressDeadlineSeconds, d.Status.ObservedGeneration = new(int32(600)), 1
	set := &appsv1.StatefulSet{TypeMeta: kind("StatefulSet"), ObjectMeta: changed, Spec: appsv1.StatefulSetSpec{Replicas: d.Spec.Replicas}}
	set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))}}
	set.Status = appsv1.StatefulSetStatus{ObservedGeneration: 1, CurrentRevision: "old"}
	daemons := &appsv1.DaemonSet{TypeMeta: kind("DaemonSet"), ObjectMeta: changed, Status: appsv1.DaemonSetStatus{ObservedGeneration: 1}}
	daemons.Spec.UpdateStrategy.Type = "RollingUpdate"
	return []client.Object{d, set, daemons}
}

func component(fields string) string {
	return "components: [{name: web, workload: web, floor: 2, " + fields + "}], "
}

func stalled(reason string) string {
	return "conditions: [{type: Stalled, status: 'True', reason: " + reason + ", message: why}], "
}

// The judges are the code of `kubectl rollout status`, and kstatus, by which Helm 4 and Flux wait.
func TestOtherToolsReadTheFleetsVerdictFromAWorkload(t *testing.T) {
	const all = "wanted: 3, ready: 3, updated: 3, "
	taken := question{taken: true, fresh: true}
	for name, c := range map[string]struct {
		status string
		q      question
		want   kstatus.Status
	}{
		"complete":                   {component(all + "phase: Ready"), taken, kstatus.CurrentStatus},
		"copied to three members":    {component("wanted: 9, ready: 9, updated: 9, phase: Ready"), taken, kstatus.CurrentStatus},
		"the status is for the last": {component(all + "phase: Ready"), question{fresh: true}, kstatus.InProgressStatus},
		"at the last gate":           {component(all + "phase: Gated, change: Incomplete"), taken, kstatus.InProgressStatus},
		"ahead of another's gate":    {component(all + "phase: Ready, change: Incomplete"), taken, kstatus.InProgressStatus},
		"one of three copies is new": {component("wanted: 9, ready: 9, updated: 3, phase: Progressing, change: Incomplete"), taken, kstatus.InProgressStatus},
		"waiting for a partner":      {component(all+"phase: Ready") + "proposedRevision: b", taken, kstatus.InProgressStatus},
		"rolled back":                {component(all+"phase: Ready, change: Withdrawn") + stalled("RolledBack"), taken, kstatus.FailedStatus},
		"new, and rolled back":       {stalled("RolledBack"), taken, kstatus.FailedStatus},
		"another was rolled back":    {component(all+"phase: Ready") + stalled("RolledBack"), taken, kstatus.CurrentStatus},
		"refused":                    {component(all+"phase: Ready") + stalled("Invalid"), taken, kstatus.FailedStatus},
		"another was refused":        {component(all+"phase: Ready") + stalled("Invalid"), question{taken: true}, kstatus.CurrentStatus},
	} {
		for _, w := range workloads() {
			kind := w.GetObjectKind().GroupVersionKind()
			t.Run(name+"/"+kind.Kind, func(t *testing.T) {
				_, s := standingIn(t, c.status, c.q)
				describe(w, s, "new", time.Now())
				fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w)
				must(t, err)
				u := &unstructured.Unstructured{Object: fields}

				if got, err := kstatus.Compute(u); err != nil || got.Status != c.want {
					t.Errorf("kstatus: got %+v, %v; want %s", got, err, c.want)
				}
				viewer, err := polymorphichelpers.StatusViewerFor(kind.GroupKind())
				must(t, err)
				text, done, err := viewer.Status(u, 0)
				// kubectl knows no failure of the other kinds, and waits.
				fails := c.want == kstatus.FailedStatus && kind.Kind == "Deployment"
				if done != (c.want == kstatus.CurrentStatus) || (err != nil) != fails {
					t.Errorf("kubectl: got %q, %v, %v", text, done, err)
				}
			})
		}
	}
}

func TestAJobEndsOnTheHubWithItsRuns(t *testing.T) {
	for status, want := range map[string]string{
		component("wanted: 3, ready: 2, updated: 2, phase: Progressing, change: Incomplete"): "[]",
		component("wanted: 3, ready: 3, updated: 3, phase: Ready, change: Incomplete"):       "[SuccessCriteriaMet Complete]",
		stalled("RolledBack"): "[FailureTarget Failed]",
		// An edit of the Release can still end this one.
		stalled("Invalid"): "[]",
	} {
		job := &batchv1.Job{}
		parsed, s := standingIn(t, status, question{taken: true, fresh: true})
		describe(job, s.ofJob(parsed, "web"), "", time.Now())
		kinds := []batchv1.JobConditionType{}
		for _, c := range job.Status.Conditions {
			kinds = append(kinds, c.Type)
		}
		if fmt.Sprint(kinds) != want {
			t.Errorf("%s: got %v, want %s", status, kinds, want)
		}
	}
}

func TestConditionsCountLaterWavesAndNameASilentMember(t *testing.T) {
	_, s := standingIn(t, "conditions: [{type: Degraded, status: 'True', reason: MemberSilent, message: c is silent}], "+
		"components: [{name: web, workload: web, phase: Gated, change: Incomplete, wanted: 1, ready: 1, updated: 1, floor: 0, "+
		"members: [{name: a, share: 1}, {name: b, share: 1}, {name: c, share: 1}]}]", question{taken: true})
	d := &appsv1.Deployment{}
	describe(d, s, "", time.Now())
	if available := d.Status.Conditions[0]; available.Type != appsv1.DeploymentAvailable || available.Status != "False" {
		t.Errorf("with one of three replicas: %+v", available)
	}
	if progressing := d.Status.Conditions[1]; !strings.Contains(progressing.Message, "c is silent") {
		t.Errorf("got %+v", progressing)
	}
}
