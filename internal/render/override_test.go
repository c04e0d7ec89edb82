package render

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/object"
)

func TestOverridesRefuse(t *testing.T) {
	const at, toWeb = "spec.overrides[0].patches[0]: ", "{kind: Deployment}"
	web, secret := deployment("web"), manifestOf("v1", "Secret", "s", "stringData: {k: "+secretValue+"}")
	scaled := web + hpa("web", "minReplicas: 2, maxReplicas: 4")
	var doubling []string
	for i := range 40 {
		doubling = append(doubling, fmt.Sprintf("{op: copy, from: /spec, path: /spec/c%d}", i))
	}
	testRefusals(t, []refusal{
		{"syntax", override(toWeb, "a: ["+secretValue), web, at + "not valid YAML"},
		{"scalar", override(toWeb, secretValue), web, at + "neither"},
		{"no target", override("", "[{op: remove, path: /a}]"), web, at + "a JSON patch needs a target"},
		{"no name", override("", "spec: {}"), web, at + "a patch with no target needs"},
		{"op", override(toWeb, "[{op: set, path: /a}]"), web, at + "operation 1: op must be"},
		{"no value", override(toWeb, "[{op: add, path: /a}]"), web, at + "operation 1 has no value"},
		{"regexp", override("{name: '('}", "spec: {}"), web, at + "target:"},
		{"nothing", override("{name: we}", "spec: {}"), web, at + "matches no object"},
		{"missing path", override(toWeb, "[{op: remove, path: /spec/a/b}]"), web, at + "Deployment team/web: "},
		{"rename", override(toWeb, "[{op: replace, path: /metadata/name, value: x}]"), web,
			"cannot change apiVersion, kind, name or namespace"},
		{"retarget", override("{kind: Horizontal.*}", "spec: {scaleTargetRef: {name: x}}"), scaled,
			"cannot change spec.scaleTargetRef"},
		{"delete a workload", override(toWeb, "$patch: delete"), web, "cannot delete a workload"},
		{"breaks the selector", override(toWeb, "spec: {template: {metadata: {labels: {app: x}}}}"), web,
			"spec.overrides[0]: once patched, Deployment team/web: spec.selector"},
		{"split replicas", override(toWeb, "spec: {replicas: 2}") + "placement: {mode: Split}", web,
			"spec.overrides[0]: changes the count"},
		{"split bounds", override("{kind: Horizontal.*}", "spec: {maxReplicas: 9}") + "placement: {mode: Split}",
			scaled, "changes the count"},
		{"crossed bounds", override("{kind: Horizontal.*}", "spec: {maxReplicas: 1}"), scaled,
			"minReplicas 2 above maxReplicas 1"},
		{"replicas under an HPA", override(toWeb, "spec: {replicas: 2}"), scaled, "spec.replicas belongs to"},
		{"secret", override("{kind: Secret}", "data: ["+secretValue+"]"), secret, at + "Secret team/s"},
		{"doubling", override(toWeb, "["+strings.Join(doubling, ",")+"]"),
			workload("Deployment", "web", "pad: "+strings.Repeat("x", 1<<20), ""), "is over 8 MiB"},
	})
}

func TestPatchesApply(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
	manifests := manifestOf("v1", "ConfigMap", "c, labels: {a: b}",
		`data: {a: x, day: "2026-01-01", flag: "on", num: "010", text: " a\n\tb\n"}`)
	const rest = `day: "2026-01-01", flag: "on", num: "010", text: " a\n\tb\n"}`
	for _, c := range []struct{ name, target, patch, want string }{
		{"by name", "", head + `data: {a: "true"}`, `{a: "true", ` + rest},
		{"two documents", "", head + "data: {a: null}\n---\n" + head + `data: {b: "no"}`, `{b: "no", ` + rest},
		{"by label", "{labelSelector: a=b}", `{metadata: {name: ignored}, data: {a: "1"}}`, `{a: "1", ` + rest},
		{"JSON", "{name: c|d, namespace: team}", `[{op: replace, path: /data/a, value: "yes"}]`, `{a: "yes", ` + rest},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantYAML(t, build(t, override(c.target, c.patch), manifests).object("ConfigMap",
				"c").Manifest.Object["data"], c.want)
		})
	}
	wantYAML(t, build(t, override("", head+"$patch: delete"), manifests+deployment("web")).Payload.Objects, "null")
}

func TestStrategicMergeKeepsTypesAndMergesByKey(t *testing.T) {
	r := build(t, override("{name: web}",
		`spec: {template: {spec: {containers: [{name: a, image: c, readinessProbe: {tcpSocket: {port: 81}}}]}}}`),
		workload("Deployment", "web", "",
			`containers: [{name: a, image: b, args: ["1"], readinessProbe: {tcpSocket: {port: "on"}}}], `+
				`volumes: [{name: v, emptyDir: {}}]`))
	wantYAML(t, r.first().Template["spec"],
		`{containers: [{name: a, image: c, args: ["1"], readinessProbe: {tcpSocket: {port: 81}}}], `+
			`volumes: [{name: v, emptyDir: {}}]}`)
}

func TestPatchedCounts(t *testing.T) {
	web := workload("Deployment", "web", "replicas: 3", "")
	scaled := web + hpa("web", "minReplicas: 2, maxReplicas: 4")
	for _, c := range []struct {
		name, spec, manifests, want string
		entries                     int
	}{
		{"untouched", override("{name: web}", "spec: {minReadySeconds: 1}"), web, "{replicas: 3}", 0},
		{"replace", override("{name: web}", "[{op: replace, path: /spec/replicas, value: 0}]"), web, "{replicas: 0}",
			1},
		{"to the declared count", override("{name: web}", "spec: {replicas: 3}"), web, "{replicas: 3}", 1},
		{"one bound", override("{kind: Horizontal.*}", "[{op: replace, path: /spec/maxReplicas, value: 9}]"), scaled,
			"{replicas: 2, maxReplicas: 9}", 1},
		{"HPA deleted", override("{kind: Horizontal.*}", "$patch: delete"), scaled, "{replicas: 2}", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := build(t, c.spec, c.manifests)
			wantYAML(t, r.CountPatch(r.components[0].Ref).Apply(r.components[0].Count), c.want)
			wantYAML(t, object.Value(r.first().Manifest.Object, "spec", "replicas"), "null")
			if len(r.Counts) != c.entries {
				t.Errorf("counts: %v", r.Counts)
			}
		})
	}
}

func TestOverridesMayBuildOnOrExcludeEachOther(t *testing.T) {
	r := build(t, `
overrides:
  - {selector: {matchLabels: {region: us}}, patches: [{target: {name: c}, patch: "[{op: remove, path: /data/a}]"}]}
  - {selector: {matchLabels: {region: eu}},
    patches: [{target: {name: c}, patch: "[{op: move, from: /data/a, path: /data/b}]"}]}
  - {selector: {matchLabels: {region: eu}},
    patches: [{target: {name: c}, patch: "[{op: move, from: /data/b, path: /data/c}]"}]}`,
		manifestOf("v1", "ConfigMap", "c", "data: {a: x}"))
	wantYAML(t, r.Payload.Objects[0].Manifest.Object["data"], "c: x")
	for _, variant := range []string{"8", "-1", "!", "3"} {
		if _, err := r.revision.Render(variant); err == nil {
			t.Errorf("variant %q rendered", variant)
		}
	}
}

func TestSelectsAsKubernetesDoes(t *testing.T) {
	for _, source := range []string{"{}", "matchLabels: {a: b}", `matchLabels: {a: ""}`, "matchLabels: {a: b, c: d}",
		"matchExpressions: [{key: a, operator: In, values: [b, c]}]",
		"matchExpressions: [{key: a, operator: NotIn, values: [b]}]",
		"matchExpressions: [{key: a, operator: Exists}]", "matchExpressions: [{key: a, operator: DoesNotExist}]"} {
		var s metav1.LabelSelector
		if err := yaml.Unmarshal([]byte(source), &s); err != nil {
			t.Fatal(err)
		}
		want, err := metav1.LabelSelectorAsSelector(&s)
		if err != nil {
			t.Fatal(err)
		}
		spec := "overrides:\n- patches: [{target: {}, patch: 'spec: {}'}]\n  selector:\n    " + source
		r := build(t, spec, deployment("web")).revision
		for _, set := range []labels.Set{nil, {"a": ""}, {"a": "b"}, {"a": "c"}, {"a": "b", "c": "d"}} {
			if (r.Variant(Member{Labels: set}) != "") != want.Matches(set) {
				t.Errorf("%s on %v", source, set)
			}
		}
	}
}
