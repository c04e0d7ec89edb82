package preview

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lint"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/render"
)

const report = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "@daily"}}`

func parseSpec(t *testing.T, spec, manifests string) Spec {
	t.Helper()
	r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "shop"}}
	if err := yaml.UnmarshalStrict([]byte(spec), &r.Spec); err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Parse("test.yaml", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Release: r, Objects: manifest.Unstructured(objects)}
}

// charted returns a chart's output, with a value from a Secret in place of VALUE.
func charted(t *testing.T, manifests, value string) Spec {
	t.Helper()
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	s := parseSpec(t, "", strings.NewReplacer("VALUE", value, "ENCODED", encoded).Replace(manifests))
	s.Fetched = render.Fetched{Outputs: []render.Output{{Objects: s.Objects}}, Digest: value, Hidden: []string{value}}
	return s
}

// previewOf previews the last of one or two specs, with m1 in staging and the other members in production.
func previewOf(t *testing.T, specs ...Spec) *Preview {
	t.Helper()
	fleet := threeMembers()
	for i, env := range []string{"staging", "production", "production"} {
		fleet.Members[i].Labels = map[string]string{"env": env}
	}
	var current Current
	var err error
	if len(specs) > 1 {
		if current, err = Settle(fleet, specs[0], noon); err != nil {
			t.Fatal(err)
		}
	}
	p, err := Make(fleet, current, specs[len(specs)-1], noon)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func changesOf(p *Preview) string {
	var changes []string
	for _, c := range p.Changes {
		if c.Object.Kind != "Release" {
			changes = append(changes, fmt.Sprint(c.Action, " ", c.Object.Kind, " ", c.Members))
		}
	}
	return strings.Join(changes, ", ")
}

func TestAPreviewShowsThatAHiddenValueChangesAndNeverTheValue(t *testing.T) {
	thing := func(kind, name, fields string) string {
		return "{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + "}, " + fields + "}\n---\n"
	}
	deployment := func(name, container string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, ` + container + `}]}}}}`
	}
	const old, next, all = "10203040", "50607080", " [m1 m2 m3]"
	for name, c := range map[string]struct{ manifests, want string }{
		"in a text":   {thing("ConfigMap", "c", `data: {k: "db://u:VALUE@host"}`), "Update ConfigMap" + all},
		"in base64":   {thing("ConfigMap", "c", "binaryData: {k: ENCODED}"), "Update ConfigMap" + all},
		"a key":       {thing("ConfigMap", "c", "data: {k-VALUE: v}"), "Update ConfigMap" + all},
		"a number":    {thing("Service", "s", "spec: {extra: VALUE}"), "Update Service" + all},
		"in a Secret": {thing("Secret", "s", `stringData: {k: "u:VALUE"}`), "Update Secret" + all},
		"in a warning": {
			deployment("web", "image: a, envFrom: [{secretRef: {name: s-VALUE}}]"), "Update Deployment" + all,
		},
		"a workload's name": {deployment("w-VALUE", "image: a"), "Delete Deployment" + all + ", Create Deployment" + all},
		"the name of config": {
			thing("ConfigMap", "c-VALUE", "data: {}") + deployment("web", "image: a, envFrom: [{configMapRef: {name: c-VALUE}}]"),
			"Delete ConfigMap" + all + ", Create ConfigMap" + all + ", Update Deployment" + all,
		},
		"a budget's name": {
			"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b-VALUE}, " +
				"spec: {maxUnavailable: 1, selector: {matchLabels: {a: b}}}}\n---\n" + deployment("web", "image: a"),
			"Delete PodDisruptionBudget" + all + ", Create PodDisruptionBudget" + all,
		},
		"the name of what is kept": {
			thing("PersistentVolumeClaim", "p-VALUE", "spec: {}"),
			"Keep PersistentVolumeClaim" + all + ", Create PersistentVolumeClaim" + all,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := previewOf(t, charted(t, c.manifests, old), charted(t, c.manifests, next))
			data, err := json.Marshal(p)
			if err != nil {
				t.Fatal(err)
			}
			for _, value := range []string{old, next} {
				if text := string(data); strings.Contains(text, value) ||
					strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
					t.Errorf("%s is in %s", value, text)
				}
			}
			if got := changesOf(p); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAHiddenValueThatNamesAFieldLeavesSecretsMasked(t *testing.T) {
	p := previewOf(t, charted(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: aHVudGVyMg==}}", "data"))
	if c := p.Changes[0]; c.Object.Name != "s" || strings.Contains(c.Diff, "aHVudGVyMg") {
		t.Errorf("got %+v", c)
	}
}

func TestAHiddenValueIsNotInARefusal(t *testing.T) {
	fleet := threeMembers()
	fleet.Members[0].Status.APIVersions = []string{"v1"}
	for _, manifests := range []string{
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: VALUE}}",
		"{apiVersion: example.com/v1, kind: Unserved, metadata: {name: VALUE}}",
	} {
		_, err := Make(fleet, Current{}, charted(t, manifests, "hunter2"), noon)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAPreviewShowsWhereACronJobGoes(t *testing.T) {
	const split = "components: [{name: report, placement: {mode: Split}}]"
	const inProduction = "components: [{name: report, placement: {mode: Split, selector: {matchLabels: {env: production}}}}]"
	for name, c := range map[string]struct {
		specs  []string
		want   string
		warned bool
	}{
		"in every member":      {[]string{""}, "Create CronJob [m1 m2 m3]", true},
		"split":                {[]string{split}, "Create CronJob [m1]", false},
		"split from now on":    {[]string{"", split}, "Delete CronJob [m2 m3]", false},
		"no longer split":      {[]string{split, ""}, "Create CronJob [m2 m3]", true},
		"with a new placement": {[]string{split, inProduction}, "Delete CronJob [m1], Create CronJob [m2]", false},
	} {
		t.Run(name, func(t *testing.T) {
			var specs []Spec
			for _, spec := range c.specs {
				specs = append(specs, parseSpec(t, spec, report))
			}
			p := previewOf(t, specs...)
			warned := slices.ContainsFunc(p.Warnings, func(w lint.Warning) bool { return w.Reason == lint.ReasonRunsPerMember })
			if got := changesOf(p); got != c.want || warned != c.warned || p.Blocked != nil {
				t.Errorf("got %s, want %s; it warns of %v, and is blocked by %v", got, c.want, p.Warnings, p.Blocked)
			}
		})
	}
}

func TestASplitThatSpansWavesIsWarnedOf(t *testing.T) {
	const staging, production = "{name: staging, selector: {matchLabels: {env: staging}}}", "{name: production}"
	for name, c := range map[string]struct{ placement, waves, want string }{
		"two waves":       {"mode: Split", staging + ", " + production, "the wave production and the wave staging"},
		"one, and a rest": {"mode: Split", staging, "the members of no wave and the wave staging"},
		"copied":          {"mode: Copy", staging + ", " + production, ""},
		"no waves":        {"mode: Split", "", ""},
		"within a wave":   {"mode: Split, selector: {matchLabels: {env: production}}", staging + ", " + production, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			for _, w := range previewOf(t, parseSpec(t, "{components: [{name: web, image: 'a:1', replicas: 6, placement: {"+
				c.placement+"}}], rollout: {waves: ["+c.waves+"]}}", "")).Warnings {
				if w.Reason == lint.ReasonSplitSpansWaves {
					got, _, _ = strings.Cut(strings.TrimPrefix(w.Message, "is split over "), ",")
				}
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAPreviewFollowsEachWavesSteps(t *testing.T) {
	for steps, want := range map[string]string{
		"":                                    "staging/common staging/Finish production/common production/Finish",
		"steps: []":                           "staging/Finish production/common production/Finish",
		"steps: [{name: own, replicas: 50%}]": "staging/own staging/Finish production/common production/Finish",
	} {
		spec := func(image string) Spec {
			return parseSpec(t, "{components: [{name: web, replicas: 4, image: "+image+"}], rollout: {"+
				"steps: [{name: common, replicas: 1, approval: {}}], waves: ["+
				"{name: staging, selector: {matchLabels: {env: staging}}, "+steps+"}, {name: production}]}}", "")
		}
		var got []string
		for _, step := range previewOf(t, spec("a"), spec("b")).Steps {
			if step.Kind != StepCanary {
				step.Name = string(step.Kind)
			}
			got = append(got, step.Wave+"/"+step.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", steps, got, want)
		}
	}
}

func TestAPreviewNotesAnImageThatNothingHas(t *testing.T) {
	p := previewOf(t, parseSpec(t, "{components: [{name: web, image: a}], images: [{name: a, newTag: x}, {name: b, newTag: x}]}", ""))
	if want := []string{"spec.images names b, which no container has"}; !slices.Equal(p.Notes, want) {
		t.Errorf("got %q, want %q", p.Notes, want)
	}
}
