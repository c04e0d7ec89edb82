package release_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

const (
	report   = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}}"
	account  = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}"
	euValues = "overrides: [{selector: {matchLabels: {region: eu}}, values: {a: b}}]\n"
)

// charted submits what a chart renders by default and, if given, with the first override's values. Of the members a, b
// and c, only b is in the region eu.
func charted(t *testing.T, spec string, outputs ...string) release.Submission {
	t.Helper()
	in := submit(t, outputs[0])
	if err := yaml.UnmarshalStrict([]byte(spec), &in.Release.Spec); err != nil {
		t.Fatal(err)
	}
	in.Fetched.Outputs = []render.Output{{Objects: in.Objects}}
	for _, output := range outputs[1:] {
		in.Fetched.Outputs = append(in.Fetched.Outputs,
			render.Output{Group: render.Group{Overrides: []int{0}}, Objects: submit(t, output).Objects})
	}
	in.Members = []*release.Member{{Name: "a"}, {Name: "b", Labels: labels.Set{"region": "eu"}}, {Name: "c"}}
	return in
}

func inputOf(t *testing.T, in release.Submission) plan.Input {
	t.Helper()
	catalog := release.NewCatalog("default.shop")
	state, err := release.Accept(release.State{Ledger: &ledger.Ledger{}}, catalog, in)
	if err != nil {
		t.Fatal(err)
	}
	input, err := state.Input(catalog, state.Kept(), in.Domains, in.Members)
	if err != nil {
		t.Fatal(err)
	}
	return input
}

func TestAWorkloadIsPlacedAsEachMembersChartHasIt(t *testing.T) {
	for want, eu := range map[string]string{
		"[a×2 b×2 c×2]": web,
		"[a×2 b×5 c×2]": strings.Replace(web, "replicas: 2", "replicas: 5", 1),
		"[a×2 c×2]":     account,
	} {
		in := inputOf(t, charted(t, euValues, web, eu))
		var got []string
		for _, c := range in.Components[0].Candidates {
			got = append(got, fmt.Sprintf("%s×%d", in.Members[c.Member].Name, c.Count))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestACronJobIsScheduledAmongTheMembersThatGetIt(t *testing.T) {
	const split = "components: [{name: report, placement: {mode: Split}}]\n"
	const deleted = `overrides: [{selector: {matchLabels: {region: eu}}, patches: [{target: {kind: CronJob}, patch: "$patch: delete"}]}]`
	for name, c := range map[string]struct {
		spec    string
		outputs []string
		want    string
	}{
		"split":              {split, []string{report}, "1 of a b c"},
		"copied":             {"components: [{name: report}]", []string{report}, "0 of a b c"},
		"copied to two":      {"components: [{name: report, placement: {maxMembers: 2}}]", []string{report}, "2 of a b c"},
		"with a selector":    {split + "placement: {selector: {matchLabels: {region: eu}}}", []string{report}, "1 of b"},
		"in one chart alone": {split + euValues, []string{account, report}, "1 of b"},
		"deleted by a patch": {split + deleted, []string{report}, "1 of a c"},
	} {
		in := inputOf(t, charted(t, c.spec, c.outputs...))
		got := fmt.Sprint(in.Schedules[0].MaxMembers, " of")
		for _, candidate := range in.Schedules[0].Candidates {
			got += " " + in.Members[candidate.Member].Name
		}
		if got != c.want || len(in.Components) > 0 {
			t.Errorf("%s: got %s and %d components, want %s", name, got, len(in.Components), c.want)
		}
	}
}

func TestAMemberWaitsUntilTheChartsAreRenderedForIt(t *testing.T) {
	for name, c := range map[string]struct {
		spec        string
		renderedFor []string
		want        string
	}{
		"all are":                   {"", nil, "[]"},
		"its values are not":        {euValues, nil, "[b]"},
		"it has not been looked at": {"", []string{"a", "b"}, "[c]"},
	} {
		submission := charted(t, c.spec, web)
		submission.RenderedFor = c.renderedFor
		var got []string
		for _, m := range inputOf(t, submission).Members {
			if m.Awaits != nil && m.Awaits.Reason == v1alpha1.ReasonFetching {
				got = append(got, m.Name)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: %v wait, want %s", name, got, c.want)
		}
	}
}

func TestASpecIsRefusedForAMemberThatLacksALabel(t *testing.T) {
	in := charted(t, "manifests: {substitute: true}", strings.Replace(web, "web:1", "web:${member.labels.region}", 1))
	_, err := release.Accept(release.State{Ledger: &ledger.Ledger{}}, release.NewCatalog("default.shop"), in)
	if err == nil || !strings.HasPrefix(err.Error(), "for member a: ") || !strings.Contains(err.Error(), "no label region") {
		t.Errorf("got %v", err)
	}
}
