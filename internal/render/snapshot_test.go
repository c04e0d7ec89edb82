package render

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/policy"
)

func TestSnapshotRefuses(t *testing.T) {
	web, steps := deployment("web"), "spec.rollout.steps[1]"
	scaled := web + hpa("web", "maxReplicas: 4")
	testRefusals(t, []refusal{
		{"nothing", "", "", "nothing to run"},
		{"twice", "", web + strings.Replace(web, "name: web", "name: web, namespace: team", 1),
			"Deployment team/web: is in the manifests twice"},
		{"no name", "", manifestOf("v1", "Service", `""`, ""), "this Service has no metadata.name"},
		{"typo", "components: [{name: wbe}]", web,
			`spec.components[0]: "wbe" names no workload in the manifests (did you mean "web"?)`},
		{"wrong kind", "components: [{name: web, workload: {kind: Job}}]", web,
			"spec.components[0].workload: the manifests have no Job web"},
		{"ambiguous", "components: [{name: web}]", web + workload("Job", "web", "", ""),
			"could be Deployment team/web or Job team/web"},
		{"two entries", "components: [{name: web}, {name: b, workload: {name: web}}]", web,
			"spec.components[1]: Deployment team/web already has an entry"},
		{"counts shrink", "rollout: {steps: [{replicas: 3}, {replicas: 2}]}", web, steps + ".replicas: 2 is less"},
		{"percentages shrink", "rollout: {steps: [{replicas: 50%}, {replicas: 10%}]}", web,
			steps + ".replicas: 10% is less"},
		{"count after all", "rollout: {steps: [{replicas: 100%}, {replicas: 2}]}", web, steps + ".replicas: 2 is less"},
		{"120%", "rollout: {steps: [{replicas: 1}, {replicas: 120%}]}", web, steps + ".replicas: must be"},
		{"no amount", "rollout: {steps: [{replicas: 1}, {soak: 1s}]}", web, steps + ".replicas: must be"},
		{"step names", "rollout: {steps: [{name: step-2, replicas: 1}, {replicas: 2}]}", web, steps + ".name"},
		{"wave names", "rollout: {waves: [{name: a}, {name: a}]}", web, "spec.rollout.waves[1].name"},
		{"selector", "placement: {selector: {matchExpressions: [{key: a, operator: In}]}}", web,
			"spec.placement.selector.matchExpressions[0].values"},
		{"budget", "components: [{name: web, budget: {maxSurge: lots}}]", web, "spec.components[0].budget.maxSurge"},
		{"after", "components: [{name: web, after: [db]}]", web,
			`spec.components[0].after[0]: no component is named "db"`},
		{"cycle", "components: [{name: a, after: [b]}, {name: b, after: [web]}, {name: web, after: [b]}]",
			web + deployment("a") + deployment("b"), "spec.components[2].after[0]: makes a cycle: b -> web -> b"},
		{"malformed", "",
			workload("Deployment", "web", "", "containers: [{name: a, image: b, env: [{name: A, value: 1}]}]"),
			"Deployment team/web: spec.template.spec.containers.env.value: found number"},
		{"no spec", "", manifestOf("batch/v1", "Job", "j", ""), "Job team/j: spec.template.spec.containers is empty"},
		{"mismatch", "", strings.Replace(web, "app: web", "app: other", 1), "does not match"},
		{"our label", "", strings.Replace(web, "labels: {", "labels: {slipway.dev/revision: x, ", 1),
			`labels["slipway.dev/revision"] is set by Slipway`},
		{"other's label", "", manifestOf("v1", "Service", "s, labels: {slipway.dev/release: other}", ""),
			"is set by Slipway"},
		{"reload", "", manifestOf("v1", "ConfigMap", `c, annotations: {slipway.dev/reload: "yes"}`, ""),
			`must be "true" or "false"`},
		{"shift a set", "components: [{name: db, update: Shift}]", workload("StatefulSet", "db", "", ""),
			"update: Shift needs a Deployment"},
		{"shift external", "components: [{name: web, update: Shift}]", scaled, "update: Shift needs to own the count"},
		{"managed", "components: [{name: web, scaling: Managed}]", scaled, "spec.components[0].scaling"},
		{"replicas under HPA", "components: [{name: web, replicas: 2}]", scaled, "spec.components[0].replicas"},
		{"bounds", "", web + hpa("web", "minReplicas: 3, maxReplicas: 2"), "at least minReplicas (3)"},
		{"two HPAs", "", scaled + strings.Replace(hpa("web", "maxReplicas: 2"), "name: web", "name: z", 1),
			"is already scaled by"},
		{"split daemons", "components: [{name: d, placement: {mode: Split}}]", workload("DaemonSet", "d", "", ""),
			"spec.components[0].placement.mode"},
		{"replicas of a Job", "components: [{name: j, replicas: 2}]", workload("Job", "j", "", ""),
			"Job team/j has no replicas"},
		{"negative", "", workload("Deployment", "web", "replicas: -1", ""), "spec.replicas must be a whole number"},
		{"not base64", "", manifestOf("v1", "Secret", "s", "data: {k: "+secretValue+"}"),
			`Secret team/s: data["k"] is not base64`},
		{"not text", "", manifestOf("v1", "Secret", "s", "stringData: {k: ["+secretValue+"]}"),
			`stringData["k"] must be a string`},
	})
}

func TestSnapshotReportsAllProblems(t *testing.T) {
	_, _, err := Snapshot(input(t,
		"{components: [{name: x}, {name: web, after: [z]}], rollout: {waves: [{name: a}, {name: a}]}}",
		deployment("web")+deployment("web")))
	if err == nil || strings.Count(err.Error(), "\n") != 3 {
		t.Fatalf("want four problems, got %v", err)
	}
}

func TestSnapshotAndRenderChangeNoInput(t *testing.T) {
	release, objects := input(t, richSpec, richManifests())
	wantRelease, wantObjects := input(t, richSpec, richManifests())
	r, _, err := Snapshot(release, objects)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := Encode(r)
	if _, err := r.Render("1"); err != nil {
		t.Fatal(err)
	}
	after, _ := Encode(r)
	if diff := cmp.Diff(wantRelease, release) + cmp.Diff(wantObjects, objects) + cmp.Diff(before, after); diff != "" {
		t.Error(diff)
	}
}

func TestComponentDefaults(t *testing.T) {
	wantYAML(t, build(t, "", deployment("web")).components, `
- name: web
  ref: {kind: Deployment, namespace: team, name: web}
  replicas: 1
  placement: {mode: Copy, weightBy: Fixed, minPerMember: 0, maxMembers: 0, spreadBy: "",
    failover: {policy: Auto, after: 1m0s, returnAfter: 5m0s}}
  budget: {maxUnavailable: 0, maxSurge: 25%}
  rollout: {canary: Replace, deadline: 10m0s, onFailure: Rollback, trafficDelay: 5s}`)
}

func TestComponentOverridesFieldByField(t *testing.T) {
	got := build(t, `
placement: {mode: Split, minPerMember: 2, failover: {after: 5s}, weights: [{selector: {}, weight: 2}]}
budget: {maxUnavailable: 3, maxSurge: 4}
rollout: {steps: [{replicas: 1}], canary: Extra}
components:
  - {name: front, workload: {name: a}, replicas: 0, paused: true, after: [b], budget: {maxUnavailable: 0},
     placement: {minPerMember: 0, weights: [], failover: {policy: Never}}, rollout: {steps: []}}`,
		deployment("a")+workload("Deployment", "b", "replicas: 7", "")).components
	wantYAML(t, got[0], `
name: front
ref: {kind: Deployment, namespace: team, name: a}
replicas: 0
paused: true
after: [{kind: Deployment, namespace: team, name: b}]
placement: {mode: Split, weightBy: Fixed, minPerMember: 0, maxMembers: 0, spreadBy: "",
  failover: {policy: Never, after: 5s, returnAfter: 5m0s}}
budget: {maxUnavailable: 0, maxSurge: 4}
rollout: {canary: Extra, deadline: 10m0s, onFailure: Rollback, trafficDelay: 5s}`)
	wantYAML(t, got[1].Rollout.Steps, "[{name: step-1, replicas: 1}]")
	wantYAML(t, got[1].Count, "{replicas: 7}")
}

func TestWavesAreNamed(t *testing.T) {
	release, _ := input(t, "rollout: {waves: [{name: staging}, {}]}", "")
	wantYAML(t, policy.Waves(release), "[{name: staging}, {name: wave-2}]")
	wantYAML(t, release.Spec.Rollout.Waves, "[{name: staging}, {}]")
}

func TestSharedNamesAreToldApart(t *testing.T) {
	elsewhere := strings.Replace(deployment("b"), "name: b", "name: b, namespace: other", 1)
	var names []string
	for _, c := range build(t, "", deployment("a")+workload("Job", "a", "", "")+deployment("b")+elsewhere).components {
		names = append(names, c.Name)
	}
	wantYAML(t, names, "[b.other, a.deployment, b.team, a.job]")
}

func TestObjectsAreOrderedPlacedAndKept(t *testing.T) {
	var got []string
	for _, o := range build(t, "namespace: shop",
		manifestOf("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "o", "")+
			manifestOf("apiregistration.k8s.io/v1", "APIService", "o", "")+
			manifestOf("example.com/v1", "Wide", "o", "")+manifestOf("example.com/v1", "Unknown", "o", "")+
			manifestOf("v1", "Service", "o, namespace: own", "")+manifestOf("v1", "PersistentVolumeClaim", "o", "")+
			manifestOf("v1", "ConfigMap", "o", "")+manifestOf("rbac.authorization.k8s.io/v1", "ClusterRole", "o", "")+
			manifestOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", "o",
				"spec: {group: example.com, scope: Cluster, names: {kind: Wide}}")+
			manifestOf("v1", "Namespace", "o", ""),
	).Payload.Objects {
		got = append(got, object.CanonicalID(o.Manifest).String()+map[bool]string{true: " kept"}[o.Keep])
	}
	wantYAML(t, got, `[Namespace o kept, CustomResourceDefinition o kept, ClusterRole o, ConfigMap shop/o,
		PersistentVolumeClaim shop/o kept,
  Service own/o, Unknown shop/o, Wide o, APIService o, ValidatingWebhookConfiguration o]`)
}

func TestDecodeRefuses(t *testing.T) {
	for _, data := range []string{"", "{}", `{"format":5}`, `{"format":1,"objects":[null]}`,
		`{"format":4,"charts":{"renderings":[{"objects":[null]}]}}`,
		`{"format":1,"objects":[{"data":"` + secretValue + `"}]}`} {
		if _, err := Decode([]byte(data)); err == nil || strings.Contains(err.Error(), secretValue) {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestErrorsCarryTheirPlace(t *testing.T) {
	_, _, err := Snapshot(input(t, "budget: {maxSurge: 200%}", workload("Deployment", "web", "replicas: -1", "")))
	errs, _ := errors.AsType[object.Errors](err)
	var places []any
	for _, e := range errs {
		places = append(places, []any{e.Object, e.Field})
	}
	wantYAML(t, places, `[[{group: apps, kind: Deployment, namespace: team, name: web}, ""],
		[{kind: "", name: ""}, spec.budget.maxSurge]]`)
}

func TestNamesThatNoClusterTakesAreRefused(t *testing.T) {
	const role = "rbac.authorization.k8s.io/v1"
	testRefusals(t, []refusal{
		{"slash in a workload", "", strings.Replace(deployment("web"), "name: web", "name: a/b", 1),
			"Deployment team/a/b: metadata.name: a lowercase RFC 1123"},
		{"capital", "", manifestOf("v1", "ConfigMap", "Flags", ""), "ConfigMap team/Flags: metadata.name: a lowercase"},
		{"slash in any kind", "", manifestOf(role, "Role", "a/b", ""),
			"Role team/a/b: metadata.name: may not contain '/'"},
		{"namespace", "", manifestOf("v1", "Secret", "s, namespace: a/b", ""),
			"Secret a/b/s: metadata.namespace: a lowercase"},
	})
	r := build(t, "", manifestOf(role, "ClusterRole", `"system:Reader", namespace: Ignored`, ""))
	wantYAML(t, len(r.Payload.Objects), "1")
}
