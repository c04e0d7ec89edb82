package objects

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}"

func TestADeploymentLivesAndDiesByKubectlAlone(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "kubectl")
	const policy = "placement: {mode: Split}, budget: {maxUnavailable: 1, maxSurge: 4}, "
	tm.release("selector: {}", policy+"components: [{name: web, rollout: {steps: [{replicas: 25%, approval: {}}]}}]")
	tm.apply(settings, app.Service("web"), app.Deployment("web", "1", 10))
	tm.kubectl("rollout status deployment/web")
	expect(t, "ready pods", tm.spread(), []int{4, 3, 3})
	expect(t, "the counts on the hub", tm.counts("web"), [3]int32{10, 10, 10})
	expect(t, "attempts", tm.status().Attempt.Number, 1)
	tm.kubectl("wait --for=condition=Available deployment/web --timeout=0")

	tm.kubectl("scale deployment/web --replicas=12")
	tm.kubectl("rollout status deployment/web")
	expect(t, "ready pods", tm.spread(), []int{4, 4, 4})

	t.Log("A canary waits at its gate, and is taken back.")
	tm.pods.Mark()
	tm.kubectl("set image deployment/web main=example.com/web:2")
	tm.awaitGate("web")
	expect(t, "new pods", tm.pods.History().Where(app.Tagged("2")).Ready(), 3)
	await(t, "the counts on the hub", [3]int32{12, 12, 3}, func() [3]int32 { return tm.counts("web") })
	tm.kubectlFails("rollout status deployment/web --timeout=1s", "3 out of 12 new replicas")
	tm.kubectl("rollout undo deployment/web")
	tm.kubectl("rollout status deployment/web")
	expect(t, "old pods", tm.pods.History().Where(app.Tagged("1")).Ready(), 12)

	t.Log("A restart goes through the gate.")
	before := tm.pods.History().Live()[0].Labels[v1alpha1.LabelRevision]
	tm.kubectl("rollout restart deployment/web")
	tm.awaitGate("web")
	tm.approve()
	tm.kubectl("rollout status deployment/web")
	for _, pod := range tm.pods.History().Live() {
		expect(t, pod.Name+" is from before the restart", pod.Labels[v1alpha1.LabelRevision] == before, false)
	}
	expect(t, "revisions in the history", strings.Fields(tm.kubectl("rollout history deployment/web"))[3:], []string{"2", "<none>", "3", "<none>", "4", "<none>"})

	t.Log("A broken version is rolled back, and the Deployment says so until it is undone.")
	tm.release("selector: {}", policy+"rollout: {deadline: 3s}")
	tm.kubectl("set image deployment/web main=example.com/web:3-broken")
	tm.kubectlFails("rollout status deployment/web", "exceeded its progress deadline")
	tm.awaitEvent("web", "RolledBack", "CrashLoopBackOff")
	await(t, "the counts on the hub", [3]int32{12, 12, 0}, func() [3]int32 { return tm.counts("web") })
	tm.kubectl("rollout undo deployment/web")
	tm.kubectl("rollout status deployment/web")
	if history := tm.pods.History(); history.LowestReady() < 11 || history.HighestLive() > 16 {
		t.Fatalf("the budget is 11 to 16 pods:\n%s", history.Transcript())
	}

	tm.kubectl("delete deployment/web service/web configmap/settings")
	expect(t, "pods once kubectl has returned", len(tm.pods.History().Live()), 0)
	expect(t, "slipway wait", tm.slipway("wait").Code, 0)
	services, err := sandbox.Members[0].Client.CoreV1().Services(tm.name).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	expect(t, "Services", len(services.Items), 0)
}

func TestAWaitOutlastsTheLastGateAndAPauseHolds(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "gated")
	tm.release("selector: {}", "placement: {mode: Split}, rollout: {waves: [{name: all, approval: {}}]}")
	set := strings.NewReplacer("kind: Deployment", "kind: StatefulSet", "  replicas:", "  serviceName: db\n  replicas:")
	tm.apply(app.Deployment("web", "1", 2), set.Replace(app.Deployment("db", "1", 1)))
	expect(t, "slipway wait", tm.slipway("wait").Code, 0)

	tm.pods.Mark()
	tm.kubectl("rollout pause deployment/web")
	tm.kubectl("set image deployment/web main=example.com/web:2")
	tm.awaitEvent("web", "Paused", "kubectl rollout resume")
	tm.expectUntouched()
	tm.kubectl("rollout resume deployment/web")
	tm.awaitGate("web")
	await(t, "the counts on the hub", [3]int32{2, 2, 2}, func() [3]int32 { return tm.counts("web") })
	tm.kubectlFails("rollout status deployment/web --timeout=1s", "timed out")
	tm.kubectl("rollout status statefulset/db --timeout=5s")
	tm.approve()
	tm.kubectl("rollout status deployment/web")

	tm.kubectl("set image statefulset/db main=example.com/db:2")
	expect(t, "slipway wait", tm.slipway("wait").Code, 4)
	tm.kubectlFails("rollout status statefulset/db --timeout=1s", "timed out")
	tm.kubectl("rollout undo statefulset/db")
	tm.kubectl("rollout status statefulset/db")
	expect(t, "ready pods of db:1", tm.pods.History().Where(func(p fleet.Pod) bool { return p.Image == "example.com/db:1" }).Ready(), 1)

	t.Log("The last workloads, one of them paused in mid-change, are deleted through the gate.")
	tm.kubectl("rollout pause deployment/web")
	tm.kubectl("set image deployment/web main=example.com/web:3")
	tm.kubectl("wait --for=jsonpath={.status.conditions[?(@.type==\"Progressing\")].reason}=Paused deployment/web")
	tm.kubectl("delete deployment/web statefulset/db --wait=false")
	expect(t, "slipway wait", tm.slipway("wait").Code, 4)
	tm.approve()
	tm.kubectl("wait --for=delete deployment/web statefulset/db --timeout=1m")
}

func TestAJobThatIsMadeFromACronJobRuns(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "manual")
	tm.release("selector: {}", "placement: {mode: Split}")
	tm.kubectl("create cronjob report --image=example.com/report:1 --schedule=@yearly")
	tm.kubectl("create job now --from=cronjob/report")
	tm.kubectl("wait --for=condition=Complete job/now --timeout=1m")
	expect(t, "pods", len(tm.pods.History().Started()), 1)
}

func TestAWorkloadKeepsTheCountOfAnAutoscalerThatIsDeleted(t *testing.T) {
	t.Parallel()
	for mode, fleetWide := range map[string]int{"Split": 3, "Copy": 9} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			testDeletingAnAutoscaler(newTeam(t, "autoscaled-"+strings.ToLower(mode)), mode, fleetWide)
		})
	}
}

func testDeletingAnAutoscaler(tm *team, mode string, fleetWide int) {
	tm.release("selector: {}", "placement: {mode: "+mode+"}")
	tm.apply(app.Deployment("web", "1", 1), "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, "+
		"spec: {minReplicas: 3, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}")
	tm.kubectl("wait --for=jsonpath={.spec.replicas}=3 deployment/web --timeout=1m")
	tm.kubectl("rollout status deployment/web")

	tm.pods.Mark()
	tm.kubectl("delete horizontalpodautoscaler/web")
	expect(tm.T, "slipway wait", tm.slipway("wait").Code, 0)
	history := tm.pods.History()
	expect(tm.T, "the fewest ready pods, and those now", [2]int{history.LowestReady(), history.Ready()}, [2]int{fleetWide, fleetWide})
}

// awaitGate waits until a Deployment's conditions and events say that it needs an approval.
func (tm *team) awaitGate(name string) {
	tm.Helper()
	fleet.Eventually(tm, patience, func() error {
		d := &appsv1.Deployment{}
		tm.get(name, d)
		return contains(fmt.Sprint(d.Status.Conditions), "AwaitingApproval")
	})
	tm.awaitEvent(name, "AwaitingApproval", "slipway approve")
}

func (tm *team) awaitEvent(name, reason, text string) {
	tm.Helper()
	fleet.Eventually(tm, patience, func() error {
		var events corev1.EventList
		on := client.MatchingFields{"involvedObject.kind": "Deployment", "involvedObject.name": name, "reason": reason}
		must(tm.T, hub.List(tm.Context(), &events, client.InNamespace(tm.name), on))
		return contains(fmt.Sprint(events.Items), text)
	})
}

// approve opens the waiting gate with kubectl.
func (tm *team) approve() {
	tm.Helper()
	status := tm.status()
	tm.apply(fmt.Sprintf("{apiVersion: slipway.dev/v1alpha1, kind: Approval, metadata: {name: attempt-%[2]d}, "+
		"spec: {release: %[1]s, attempt: %[2]d, revision: %[3]q, gate: %[4]q, approver: %[5]q}}",
		tm.name, status.Attempt.Number, status.Attempt.Revision, status.PendingApprovals[0], tm.user()))
}

func (tm *team) user() string {
	tm.Helper()
	review, err := sandbox.Hub.Client.AuthenticationV1().SelfSubjectReviews().Create(tm.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	must(tm.T, err)
	return review.Status.UserInfo.Username
}
