package export

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/render"
)

const (
	webWithBudget = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1"}]}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
  spec: {minAvailable: 4, selector: {matchLabels: {app: web}}}}
---
`
	scaledObject = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web},
  spec: {scaleTargetRef: {name: web}, idleReplicaCount: 0, minReplicaCount: 6, maxReplicaCount: 60}}`
)

// exported returns the spec of each kind that a member with this state of web gets.
func exported(t *testing.T, manifests string, state ledger.WorkloadState) map[string]map[string]any {
	t.Helper()
	parsed, err := manifest.Parse("test.yaml", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"}}
	revision, components, err := render.Surroundings{}.Snapshot(r, manifest.Unstructured(parsed))
	if err != nil {
		t.Fatal(err)
	}
	state.Workload, state.Placed = components[0].Ref.String(), true
	l := &ledger.Ledger{Members: []*ledger.MemberState{{
		Member: "a", Version: revision.ID + "." + revision.Variant(render.Member{}),
		Workloads: []*ledger.WorkloadState{&state},
	}}}
	objects, _, err := Member(r, l, []*render.Revision{revision}, "a")
	if err != nil {
		t.Fatal(err)
	}
	specs := map[string]map[string]any{}
	for _, o := range objects {
		specs[o.GetKind()] = object.Map(o.Object, "spec")
	}
	return specs
}

func TestAnExportHasNoBoundsOfAMove(t *testing.T) {
	for name, c := range map[string]struct {
		allocation ledger.Allocation
		running    int32
		want       string
	}{
		"at rest":          {ledger.Allocation{Share: 2, Max: 20}, 12, "2-20"},
		"a raised minimum": {ledger.Allocation{Share: 18, Max: 20, Carry: &ledger.Carry{Least: 2, Count: 18}}, 18, "2-20"},
		"a lent maximum":   {ledger.Allocation{Share: 2, Max: 4}, 2, "2-20"},
		"coming down":      {ledger.Allocation{Share: 5, Max: 5, Carry: &ledger.Carry{Least: 2, Count: 5}}, 25, "2-25"},
	} {
		specs := exported(t, webWithBudget+scaledObject, ledger.WorkloadState{
			Allocation: c.allocation, AtRest: v1alpha1.Bounds{MinReplicas: 2, MaxReplicas: 20},
			Cells:       []ledger.Cell{{Observation: ledger.Observation{Scale: c.running}}},
			Disruptions: []ledger.Disruption{{Name: "web", Min: true, Count: 2}},
		})
		scaler := specs["ScaledObject"]
		if got := fmt.Sprint(scaler["minReplicaCount"], "-", scaler["maxReplicaCount"]); got != c.want {
			t.Errorf("%s: the bounds are %s, want %s", name, got, c.want)
		}
		if got := specs["PodDisruptionBudget"]["minAvailable"]; got != int64(1) {
			t.Errorf("%s: minAvailable is %v, over as few as two pods", name, got)
		}
	}
}

func TestEachMemberFallsBackToItsPartOfTheFleetsCount(t *testing.T) {
	for name, c := range map[string]struct {
		fallback, part, want int32
	}{
		"a third":             {30, 333_333, 10},
		"a third, rounded up": {30, 333_334, 10},
		"less than one":       {1, 333_333, 1},
		"none":                {0, 333_333, 0},
		"above its maximum":   {90, 333_333, 20},
		"not split":           {15, 0, 15},
	} {
		scaler := strings.Replace(scaledObject, "idleReplicaCount: 0",
			fmt.Sprintf("fallback: {failureThreshold: 3, replicas: %d}", c.fallback), 1)
		state := ledger.WorkloadState{Allocation: ledger.Allocation{Share: 2, Max: 20}, PartOrder: c.part}
		got := fmt.Sprint(exported(t, webWithBudget+scaler, state)["ScaledObject"]["fallback"])
		if want := fmt.Sprintf("map[failureThreshold:3 replicas:%d]", c.want); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAnExportHasTheMembersOwnRenderingAndCronJobs(t *testing.T) {
	r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"}}
	r.Spec.Manifests.Substitute = true
	r.Spec.Components = []v1alpha1.Component{{Name: "report"}}
	var fetched render.Fetched
	for _, group := range []render.Group{{}, {Members: []string{"b"}}} {
		parsed, err := manifest.Parse("chart.yaml", fmt.Appendf(nil, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: "${member.name}%d"}}`, len(group.Members)))
		if err != nil {
			t.Fatal(err)
		}
		fetched.Outputs = append(fetched.Outputs, render.Output{Group: group, Objects: manifest.Unstructured(parsed)})
	}
	revision, _, err := render.Surroundings{Fetched: fetched}.Snapshot(r, fetched.Outputs[0].Objects)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		omit []string
		want string
	}{
		"a": {nil, "[ConfigMap:a0 CronJob:]"},
		"b": {[]string{"CronJob/default/report"}, "[ConfigMap:b1]"},
	} {
		l := &ledger.Ledger{Members: []*ledger.MemberState{{
			Member: name, Version: revision.ID + "." + revision.Variant(render.Member{Name: name}), Omit: c.omit,
		}}}
		objects, _, err := Member(r, l, []*render.Revision{revision}, name)
		var got []string
		for _, o := range objects {
			got = append(got, o.GetKind()+":"+object.String(o.Object, "data", "k"))
		}
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s gets %v (%v), want %s", name, got, err, c.want)
		}
	}
}
