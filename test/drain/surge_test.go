package drain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
	"slipway.dev/slipway/test/fleet/nodes"
)

// surging returns the spec of a Release that is split, and loses no pod to a drain.
func surging(maxSurge int) string {
	return fmt.Sprintf("placement: {mode: Split, settle: 2s, failover: {after: 5s}}\n"+
		"budget: {maxUnavailable: 0, maxSurge: %d, evictions: Surge}", maxSurge)
}

func web(a *app.App, tag string, replicas int) string {
	return app.Deployment("web", tag, replicas) + nodes.InPool(a.Name)
}

const usersBudget = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: mine}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
`

// expectWithin fails if the pods have been under the floor or over the ceiling since the mark.
func expectWithin(t *testing.T, a *app.App, floor, ceiling int) {
	t.Helper()
	h := a.Pods.History()
	ready, pods := h.LowestReady(), h.HighestLiveInPlace()
	t.Logf("at least %d pods were ready, at most %d ran, and %d started", ready, pods, len(h.Started()))
	if ready < floor || pods > ceiling {
		t.Errorf("want a floor of %d and a ceiling of %d", floor, ceiling)
	}
}

// drainDuringUpdate applies v2, and drains every node that has a pod as soon as the first new one has started. The
// third node of each member gets room only then.
func drainDuringUpdate(t *testing.T, a *app.App, replicas int, manifests ...string) {
	t.Helper()
	a.Pods.Mark()
	a.Submit(surging(2), manifests...)
	fleet.Eventually(t, patience, func() error {
		if len(a.Pods.History().Started()) == 0 {
			return errors.New("the update has not begun")
		}
		return nil
	})
	began, all := time.Now(), map[*fleet.Member][]string{}
	for _, m := range a.Fleet.Members {
		all[m] = []string{a.Name + "-1", a.Name + "-2"}
	}
	wait := startDrains(t, all)
	for _, m := range a.Fleet.Members {
		nodes.SetRoom(t, m, 100, a.Name+"-3")
	}
	wait()
	t.Logf("the drains took %s", time.Since(began).Round(100*time.Millisecond))

	a.Do(0, "wait", "--timeout", patience.String())
	a.Pods.AwaitReady(patience, replicas)
	for _, pod := range a.Pods.History().Live() {
		if !app.Tagged("v2")(pod) || pod.Node != a.Name+"-3" {
			t.Errorf("%s in %s runs %s on %s", pod.Name, pod.Member, pod.Image, pod.Node)
		}
	}
	expectWithin(t, a, replicas, replicas+2)
}

// fill leaves a node of every member without room.
func fill(t *testing.T, node string) {
	t.Helper()
	for _, m := range sandbox.Members {
		nodes.SetRoom(t, m, 0, node)
	}
}

func TestEveryNodeIsDrainedDuringAnUpdate(t *testing.T) {
	a := newApp(t, "fixed", 3)
	fill(t, "fixed-3")
	a.Apply(0, surging(2), web(a, "v1", 9), usersBudget)
	drainDuringUpdate(t, a, 9, web(a, "v2", 9), usersBudget)
}

func TestEveryNodeIsDrainedDuringAnUpdateUnderAnAutoscaler(t *testing.T) {
	a := newApp(t, "scaled", 3)
	fill(t, "scaled-3")
	const autoscaler = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 3
  maxReplicas: 30
  metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 100m}}}]
`
	a.Apply(0, surging(2), web(a, "v1", 3), autoscaler)
	for _, m := range sandbox.Members {
		sandbox.SetLoad(t, m.Name, "scaled/web", "290m")
	}
	a.Pods.AwaitReady(patience, 9)
	a.Do(0, "wait", "--timeout", patience.String())
	// An HPA that has seen a spare without metrics may want it back later, and the ceiling does not bind what it adds.
	addsNone := autoscaler + "  behavior: {scaleUp: {selectPolicy: Disabled}}\n"
	drainDuringUpdate(t, a, 9, web(a, "v2", 3), addsNone)
}

func TestOneReplicaIsReplacedBeforeItGoes(t *testing.T) {
	a := newApp(t, "single", 2)
	a.Apply(0, "budget: {maxUnavailable: 0, maxSurge: 3, evictions: Surge}", web(a, "v1", 1))
	a.Pods.Mark()
	for _, pod := range a.Pods.History().Live() {
		if err := nodes.Evict(t.Context(), sandbox.Member(pod.Member), a.Name, pod.Name); !apierrors.IsTooManyRequests(err) {
			t.Errorf("an eviction without a cordon in %s gave %v", pod.Member, err)
		}
	}

	began := time.Now()
	startDrains(t, hosting(a))()
	t.Logf("the drains took %s", time.Since(began).Round(100*time.Millisecond))
	a.Pods.AwaitReady(patience, 3)
	expectWithin(t, a, 3, 6)
	for _, m := range sandbox.Members {
		if h := a.Pods.History().In(m.Name); h.LowestReady() != 1 || len(h.Started()) != 1 {
			t.Errorf("%s had %d ready pods at its lowest, and started %d", m.Name, h.LowestReady(), len(h.Started()))
		}
	}
}

func TestAReplacementThatFitsNowhereHereStartsInAnotherMember(t *testing.T) {
	a := newApp(t, "full", 1)
	a.Apply(0, surging(1), web(a, "v1", 3))
	a.Pods.Mark()
	startDrains(t, map[*fleet.Member][]string{sandbox.Member("member-3"): {"full-1"}})()
	a.Pods.AwaitReady(patience, 3)
	expectWithin(t, a, 3, 4)
}

func TestTheStatusNamesALeavingPodAndWhatItWaitsFor(t *testing.T) {
	a := newApp(t, "stuck", 1)
	a.Apply(0, "budget: {maxUnavailable: 0, maxSurge: 1, evictions: Surge}", web(a, "v1", 1))
	a.Pods.Mark()
	m, pod := sandbox.Member("member-1"), a.Pods.History().In("member-1").Live()[0]
	nodes.Cordon(t, m, pod.Node)
	fleet.Eventually(t, patience, func() error {
		evictions := a.Status().Components[0].Evictions
		if evictions == nil || evictions.Leaving != 1 || !slices.ContainsFunc(evictions.Pods, func(p v1alpha1.LeavingPod) bool {
			return p.Member == m.Name && p.Pod == pod.Name && p.Node == pod.Node && strings.Contains(p.Message, "Unschedulable")
		}) {
			return fmt.Errorf("the evictions are %+v", evictions)
		}
		return nil
	})
	if text := a.Do(0, "status").Stdout; !strings.Contains(text, pod.Name) {
		t.Errorf("the status does not name %s:\n%s", pod.Name, text)
	}

	nodes.Uncordon(t, m, pod.Node)
	a.Pods.AwaitReady(patience, 3)
	fleet.Eventually(t, patience, func() error {
		if evictions := a.Status().Components[0].Evictions; evictions != nil {
			return fmt.Errorf("the evictions are %+v", evictions)
		}
		return noCostLeft(t, a)
	})
	expectWithin(t, a, 3, 4)
}

func TestASingleWriterIsEvictedAndNeverDoubled(t *testing.T) {
	a := newApp(t, "writer", 2)
	recreate := strings.Replace(web(a, "v1", 1), "spec:\n", "spec:\n  strategy: {type: Recreate}\n", 1)
	a.Apply(0, surging(1), recreate)
	a.Pods.Mark()
	startDrains(t, hosting(a))()
	a.Pods.AwaitReady(patience, 1)
	expectWithin(t, a, 0, 1)
}
