package render

import (
	"fmt"
	"strings"
	"testing"
)

func cronJob(name string) string {
	return manifestOf("batch/v1", "CronJob", name,
		"spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {containers: [{name: main, image: 'app:1'}]}}}}}")
}

func TestACronJobIsAComponentIfItIsListed(t *testing.T) {
	for name, c := range map[string]struct{ spec, manifests, want string }{
		"not listed": {"placement: {mode: Split}", cronJob("report"), ""},
		"by name":    {"components: [{name: report, placement: {mode: Split}}]", cronJob("report"), "report CronJob Split"},
		"with the Release's placement": {
			"{placement: {mode: Split}, components: [{name: report}]}", cronJob("report"), "report CronJob Split",
		},
		"a workload comes first": {"components: [{name: web}]", cronJob("web") + deployment("web"), "web Deployment Copy"},
		"so does an image":       {"components: [{name: web, image: a}]", cronJob("web"), "web Deployment Copy"},
		"by kind, beside a workload of its name": {
			"components: [{name: web, workload: {kind: CronJob, name: web}}]", cronJob("web") + deployment("web"),
			"web CronJob Copy, web.deployment Deployment Copy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, c := range build(t, c.spec, c.manifests).components {
				got = append(got, fmt.Sprint(c.Name, " ", c.Ref.Kind, " ", c.Placement.Mode))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}

func TestListingACronJobMakesNoRevision(t *testing.T) {
	for format := 1; format <= Format; format++ {
		plain := buildAs(t, format, "", cronJob("report"))
		listed := buildAs(t, format, "components: [{name: report, placement: {mode: Split}}]", cronJob("report"))
		wantYAML(t, listed.revision, textOf(t, plain.revision))
	}
}

func TestCronJobComponentsRefuse(t *testing.T) {
	report := cronJob("report")
	const onlyPlacement = "spec.components[0]: CronJob team/report takes only placement's"
	testRefusals(t, []refusal{
		{"missing", "components: [{name: a, workload: {kind: CronJob, name: a}}]", report, "no such CronJob"},
		{"in two namespaces", "components: [{name: report}]", report + cronJob("report, namespace: other"),
			"say which in workload.namespace"},
		{"twice", "components: [{name: report}, {name: again, workload: {name: report}}]", report, "already has an entry"},
		{"replicas", "components: [{name: report, replicas: 2}]", report, onlyPlacement},
		{"steps", "components: [{name: report, rollout: {steps: [{replicas: 1}]}}]", report, onlyPlacement},
		{"after it", "components: [{name: report}, {name: web, after: [report]}]", report + deployment("web"),
			"spec.components[1].after[0]: CronJob team/report never finishes"},
	})
}
