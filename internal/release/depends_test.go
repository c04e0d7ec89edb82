package release

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
)

func TestCyclesAreRefused(t *testing.T) {
	const depends = "spec.dependsOn: makes a cycle: "
	// In a link, > is dependsOn and < a release source. The Release x/a is judged.
	for links, want := range map[string]string{
		"x/a>b x/b>c":             "",
		"x/a>a":                   depends + "x/a -> x/a",
		"x/a>b x/b>c x/c>a":       depends + "x/a -> x/b -> x/c -> x/a",
		"x/a>b x/a>c x/b>d x/c>d": "",
		"x/a>b x/b>c x/c>b":       "",
		"x/a>y/b y/b>a":           "",
		"x/a>y/b y/b>x/a":         depends + "x/a -> y/b -> x/a",
		"x/a<b x/b<a":             "spec.manifests.from: makes a cycle: x/a -> x/b -> x/a",
		"x/a<b x/b>a":             "",
	} {
		releases := map[string]*v1alpha1.Release{}
		for link := range strings.FieldsSeq(links) {
			from, arrow, to := link[:3], link[3], link[4:]
			if releases[from] == nil {
				releases[from] = &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: from[:1], Name: from[2:]}}
			}
			spec := &releases[from].Spec
			if arrow == '<' {
				source := v1alpha1.ManifestSource{Release: &v1alpha1.ReleaseSource{Name: to}}
				spec.Manifests.From = append(spec.Manifests.From, source)
			} else if namespace, name, found := strings.Cut(to, "/"); found {
				spec.DependsOn = append(spec.DependsOn, v1alpha1.ReleaseReference{Namespace: namespace, Name: name})
			} else {
				spec.DependsOn = append(spec.DependsOn, v1alpha1.ReleaseReference{Name: to})
			}
		}
		var got string
		get := func(key types.NamespacedName) *v1alpha1.Release { return releases[key.String()] }
		if err := CheckCycles(releases["x/a"], get); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", links, got, want)
		}
	}
}

func readyIn(member string) *ledger.MemberState {
	cell := ledger.Cell{Ordered: 2, Low: 2, Answered: true, Observation: ledger.Observation{Pods: 2, Available: 2}}
	state := &ledger.MemberState{Member: member, Version: "r.", Action: v1alpha1.ActionRun, Workloads: []*ledger.WorkloadState{
		{Allocation: ledger.Allocation{Share: 2}, Cells: []ledger.Cell{cell}},
	}}
	state.Report.Applied = true
	return state
}

func TestADependencyIsJudgedMemberByMember(t *testing.T) {
	const unplaced, unready = "is not placed there", "is not ready there"
	for name, c := range map[string]struct {
		edit func(*ledger.MemberState)
		want string
	}{
		"ready":            {func(*ledger.MemberState) {}, ""},
		"elsewhere":        {func(m *ledger.MemberState) { m.Member = "c" }, unplaced},
		"being removed":    {func(m *ledger.MemberState) { m.Action = v1alpha1.ActionRemove }, unplaced},
		"leaving":          {func(m *ledger.MemberState) { m.Leaving = true }, unplaced},
		"not yet applied":  {func(m *ledger.MemberState) { m.Report.Applied = false }, unready},
		"a pod is missing": {func(m *ledger.MemberState) { m.Workloads[0].Cells[0].Available = 1 }, unready},
	} {
		s, catalog := blank()
		s = accepting(t, s, catalog, "dependsOn: [{name: base}]", "web")
		base := &ledger.Ledger{Members: []*ledger.MemberState{readyIn("a"), readyIn("b")}}
		c.edit(base.Members[1])
		in := plan.Input{Members: []plan.Member{{Name: "a"}, {Name: "b"}}}
		s.AwaitDependencies(&in, func(v1alpha1.ReleaseReference) *ledger.Ledger { return base })
		var got string
		if wait := in.Members[1].Awaits; wait != nil {
			got = strings.TrimPrefix(wait.Message, "b waits for the Release default/base, which ")
		}
		if got != c.want || in.Members[0].Awaits != nil {
			t.Errorf("%s: a awaits %v, and b %q, want %q", name, in.Members[0].Awaits, got, c.want)
		}
	}
}

func TestAMissingDependencyHoldsOnlyTheMembersYetToBeEntered(t *testing.T) {
	s, catalog := blank()
	s = accepting(t, s, catalog, "dependsOn: [{namespace: platform, name: base}]", "web")
	s.Ledger.Members = []*ledger.MemberState{readyIn("a")}
	in := plan.Input{Members: []plan.Member{{Name: "a"}, {Name: "b"}}}
	s.AwaitDependencies(&in, func(v1alpha1.ReleaseReference) *ledger.Ledger { return nil })
	const want = "b waits for the Release platform/base, which does not exist"
	if a, b := in.Members[0].Awaits, in.Members[1].Awaits; a != nil || !strings.Contains(fmt.Sprint(b), want) {
		t.Errorf("a awaits %v, and b %v", a, b)
	}
}
