package convert

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

const (
	webPods = `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
		spec: {containers: [{name: web, image: "web:1"}]}}`
	webDeployment = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, " +
		webPods + "}}\n"
	webRef = "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}"
)

func service(name string) string {
	return "---\n{apiVersion: v1, kind: Service, metadata: {name: " + name +
		"}, spec: {selector: {app: web}, ports: [{port: 80}]}}\n"
}

func route(backends string) string {
	return "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, " +
		"spec: {rules: [{backendRefs: [" + backends + "]}]}}\n"
}

func kruise(version, spec string) string {
	return "---\n{apiVersion: rollouts.kruise.io/" + version +
		", kind: Rollout, metadata: {name: demo, namespace: shop}, spec: {" + spec + "}}\n"
}

func argo(kind, name, spec string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: " + kind + ", metadata: {name: " + name +
		"}, spec: {" + spec + "}}\n"
}

// split returns a result's one Release, and its manifests.
func split(result Result) (release *v1alpha1.Release, manifests []*unstructured.Unstructured) {
	for _, object := range result.Objects {
		switch o := object.(type) {
		case *v1alpha1.Release:
			release = o
		case *unstructured.Unstructured:
			manifests = append(manifests, o)
		}
	}
	return release, manifests
}

func sameYAML(t *testing.T, want string, got any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(want, "\t", " ")))
	if err != nil {
		t.Fatal(err)
	}
	wantText, _ := yaml.JSONToYAML(data)
	gotText, _ := yaml.Marshal(got)
	if diff := cmp.Diff(string(wantText), string(gotText)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

type rolloutCase struct {
	input, rollout string
	// budget is compared if it is set.
	budget string
	// lost is sorted, and leaves out "spec.strategy.".
	lost []string
	// manifests holds parts of the output's JSON, and gone what must not be in it.
	manifests, gone []string
}

func (c rolloutCase) test(t *testing.T) {
	result, err := run(t, c.input)
	if err != nil {
		t.Fatal(err)
	}
	release, manifests := split(result)
	sameYAML(t, c.rollout, release.Spec.Components[0].Rollout)
	if c.budget != "" {
		sameYAML(t, c.budget, release.Spec.Components[0].Budget)
	}
	var lost []string
	for _, l := range result.Losses {
		if l.Field == "" {
			l.Field = l.Object.String()
		}
		lost = append(lost, strings.TrimPrefix(l.Field, "spec.strategy."))
	}
	slices.Sort(lost)
	if !slices.Equal(c.lost, lost) {
		t.Errorf("lost %q\nwant %q", lost, c.lost)
	}
	var text string
	for _, m := range manifests {
		data, _ := m.MarshalJSON()
		text += string(data)
	}
	for _, part := range slices.Concat(c.manifests, c.gone) {
		if want := slices.Contains(c.manifests, part); strings.Contains(text, part) != want {
			t.Errorf("%s: want present = %t in\n%s", part, want, text)
		}
	}
}

func TestKruise(t *testing.T) {
	canary := kruise("v1beta1",
		webRef+`, strategy: {canary: {failureThreshold: 1, patchPodTemplateMetadata: {}, steps: [
		{replicas: 1, traffic: 5%, matches: [{headers: [{name: x, value: v}]}, {path: {type: RegularExpression,
			value: /a.*}}]},
		{replicas: 20%, traffic: 10%, pause: {duration: 60}}, {replicas: 100%}],
		trafficRoutings: [{service: web, gracePeriodSeconds: 9, ingress: {name: web}}]}}`) + webDeployment +
		service("web")
	steps := func(kind, steps string) string {
		return kruise("v1beta1", strings.Replace(webRef, "Deployment", kind, 1)+", strategy: {canary: {steps: ["+steps+"]}}")
	}
	const oneStep = "{onFailure: Pause, steps: [{replicas: 1, approval: {}}]}"
	for name, c := range map[string]rolloutCase{
		"with a route": {
			input: canary + route("{name: web, port: 80}"),
			rollout: `{onFailure: Pause, trafficDelay: 9s, steps: [{replicas: 1, traffic: 0%,
				matches: [{headers: [{name: x, value: v}]}], tolerate: 1, approval: {}},
				{replicas: 20%, traffic: 10%, tolerate: 1, soak: 1m0s}, {replicas: 100%, traffic: 100%, tolerate: 1}]}`,
			lost: []string{
				"canary.patchPodTemplateMetadata",
				"canary.steps[0].matches[1]",
				"canary.steps[0].traffic",
				"canary.trafficRoutings[0].gateway",
				"canary.trafficRoutings[0].ingress",
			},
		},
		"with an Ingress alone": {
			input: canary,
			rollout: `{onFailure: Pause, steps: [{replicas: 1, tolerate: 1, approval: {}},
				{replicas: 20%, tolerate: 1, soak: 1m0s}, {replicas: 100%, tolerate: 1}]}`,
			budget: "{maxSurge: 25%, maxUnavailable: 25%}",
			lost: []string{
				"canary.patchPodTemplateMetadata", "canary.steps[0].matches", "canary.steps[0].traffic",
				"canary.steps[1].traffic", "canary.trafficRoutings[0]",
			},
		},
		"v1alpha1": {
			input: kruise("v1alpha1",
				"objectRef: {"+webRef+
					"}, strategy: {canary: {steps: [{weight: 50, pause: {duration: 0}}, {weight: 20}]}}") +
				webDeployment,
			rollout: `{canary: Extra, onFailure: Pause, steps: [{replicas: 50%}, {replicas: 50%, approval: {}}]}`,
			lost:    []string{"canary.steps[1]"},
		},
		"a route that Kruise did not steer": {
			input: kruise("v1beta1",
				webRef+", strategy: {canary: {enableExtraWorkloadForCanary: true, steps: [{replicas: 1}, "+
					"{replicas: 50%}]}}") +
				webDeployment + service("web") + route("{name: web, port: 80}"),
			rollout: `{canary: Extra, onFailure: Pause, steps: [{replicas: 1, approval: {}}, {replicas: 50%, traffic: 33%,
				approval: {}}]}`,
			lost: []string{"canary.steps[0]"},
		},
		"blue-green": {
			input: kruise("v1beta1",
				webRef+`, strategy: {blueGreen: {steps: [{replicas: 100%, traffic: 0%}, {replicas: 100%,
					traffic: 100%}],
				trafficRoutings: [{service: web, gateway: {httpRouteName: web}}]}}`) + webDeployment + service("web") +
				route("{name: web, port: 80}"),
			rollout: `{canary: Extra, onFailure: Pause, trafficDelay: 3s, steps: [{replicas: 100%, traffic: 0%, approval: {}},
				{replicas: 100%, traffic: 100%, approval: {}}]}`,
		},
		"the Deployment's own settings": {
			input: steps("Deployment", "{replicas: 80%}, {replicas: 100%, pause: {}}") +
				workloadOf("Deployment", "progressDeadlineSeconds: 60, strategy: {rollingUpdate: {maxSurge: 1}}"),
			rollout: "{onFailure: Pause, deadline: 1m0s, steps: [{replicas: 80%, approval: {}}, {replicas: 100%}]}",
			budget:  "{maxSurge: 1, maxUnavailable: 25%}",
			lost:    []string{"canary.steps[0].replicas", "canary.steps[1].pause"},
		},
		"a StatefulSet": {
			input: steps("StatefulSet", "{replicas: 1}") +
				workloadOf("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 3}}"),
			rollout: oneStep, budget: "{}", manifests: []string{`"partition":0`},
			lost: []string{"canary.steps", "spec.updateStrategy.rollingUpdate.partition"},
		},
		"a DaemonSet": {
			input:   steps("DaemonSet", "{replicas: 1}") + workloadOf("DaemonSet", "updateStrategy: {type: OnDelete}"),
			rollout: oneStep, lost: []string{"canary.steps", "spec.updateStrategy.type"},
		},
		"a workload that the input lacks": {
			input: steps("StatefulSet", "{replicas: 1}"), rollout: oneStep, lost: []string{"canary.steps"},
		},
		"a single writer": {
			input:   steps("Deployment", "{replicas: 1}") + workloadOf("Deployment", "strategy: {type: Recreate}"),
			rollout: oneStep, budget: "{}", lost: []string{"canary.steps"},
		},
		"under an autoscaler": {
			input: steps("Deployment", "{replicas: 1}") + workloadOf("Deployment", "") +
				"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, " +
				"spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}",
			rollout: oneStep, lost: []string{"canary.steps"},
		},
		"disabled": {
			input: kruise("v1beta1", webRef+", disabled: true, strategy: {paused: true, canary: {steps: [{replicas: 1}]}}") +
				webDeployment,
			rollout: "onFailure: Pause", lost: []string{"spec.strategy"},
		},
	} {
		t.Run(name, c.test)
	}
}

func TestArgo(t *testing.T) {
	canary := argo("Rollout", "web",
		webPods+`, replicas: 4, progressDeadlineSeconds: 60, strategy: {canary: {stableService: web,
			canaryService: web-canary,
		trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: web}}}, steps: [
		{setHeaderRoute: {name: h, match: [{headerName: x, headerValue: {prefix: a.}}]}}, {pause: {}},
			{setHeaderRoute: {name: h}},
		{setWeight: 20}, {pause: {duration: 30}}, {pause: {}}, {pause: {duration: 1m}}]}}`) + service("web") +
		service("web-canary")
	analysis := argo("AnalysisTemplate", "health",
		`args: [{name: app}, {name: runs, value: "5"}, {name: token, valueFrom: {secretKeyRef: {name: s}}}], metrics: [
		{name: Success_Rate, interval: 10s, count: "{{args.runs}}", failureLimit: 2,
			successCondition: "result[0] >= 0.95",
			provider: {prometheus: {address: "http://{{args.token}}", query: 'up{app="{{ args.app }}"}'}}},
		{name: smoke, provider: {job: {spec: {backoffLimit: 1, template: {spec: {restartPolicy: Never,
			containers: [{name: c, image: c, args: ["{{args.app}}"]}]}}}}}}]`)
	const (
		health = "{templates: [{templateName: health}], args: [{name: app, " +
			"valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}"
		checks = `[{name: success-rate, interval: 10s, count: 3, failureLimit: 2, prometheus: {min: 0.95,
			query: 'up{app="web"}'}}, {name: smoke, job: {from: health-smoke}}]`
	)
	ofHealth := []string{
		"spec.args[2]", "spec.args[2].valueFrom.secretKeyRef", "spec.metrics[0].count",
		"spec.metrics[0].provider.prometheus.address", "spec.progressDeadlineAbort",
	}
	for name, c := range map[string]rolloutCase{
		"with a route": {
			input: canary + route(
				"{name: web, port: 80, weight: 3}, {name: web-canary, port: 80, weight: 2}, {name: other, port: 80}"),
			rollout: `{canary: Extra, onFailure: Pause, deadline: 1m0s, steps: [{traffic: 0%,
				matches: [{headers: [{type: RegularExpression, name: x, value: '^a\..*'}]}], approval: {}},
				{traffic: 0%}, {traffic: 20%, soak: 30s, approval: {}}, {traffic: 20%, soak: 1m0s},
				{replicas: 100%, traffic: 100%, soak: 30s}]}`,
			budget: "{}",
			lost: []string{"Service web-canary", "canary.steps[0].setHeaderRoute", "canary.steps[2].setHeaderRoute",
				"spec.rules[0].backendRefs[1]"},
			manifests: []string{`"replicas":4`, `{"name":"web","port":80,"weight":5}`},
			gone:      []string{"web-canary", "Rollout"},
		},
		"with no route": {
			input: canary,
			rollout: `{deadline: 1m0s, onFailure: Pause, steps: [{replicas: 1, approval: {}},
				{replicas: 20%, soak: 30s, approval: {}},
				{replicas: 20%, soak: 1m0s}]}`,
			lost: []string{"canary.canaryService", "canary.stableService", "canary.steps[0].setHeaderRoute",
				"canary.steps[1]",
				"canary.steps[2].setHeaderRoute", "canary.trafficRouting"},
		},
		"blue-green with analysis": {
			input: argo("Rollout", "web",
				webPods+", strategy: {blueGreen: {activeService: web, autoPromotionEnabled: false, "+
					"scaleDownDelaySeconds: 20, prePromotionAnalysis: "+health+"}}") +
				analysis + service("web") + route("{name: web, port: 80}"),
			rollout: `{canary: Extra, steps: [{name: preview, replicas: 100%, traffic: 0%, approval: {}, checks: ` +
				checks + `},
				{name: promoted, replicas: 100%, traffic: 100%, soak: 20s}]}`,
			lost:      ofHealth,
			manifests: []string{`"suspend":true`, `"args":["web"]`, `"backoffLimit":1`},
		},
		"background analysis": {
			input: argo("Rollout", "web", webPods+", strategy: {canary: {analysis: {startingStep: 2, "+health[1:]+
				", steps: [{setWeight: 10}, {pause: {}}, {setWeight: 50}, {setWeight: 80}]}}") + analysis,
			rollout: "steps: [{replicas: 10%, approval: {}}, {replicas: 50%, checks: " + checks +
				"}, {replicas: 80%, checks: " + checks + "}]",
			lost: append([]string{"canary.analysis"}, ofHealth...),
		},
		"what cannot be measured waits for a person": {
			input: argo("Rollout", "web",
				webPods+`, strategy: {canary: {steps: [{setWeight: 10},
					{analysis: {templates: [{templateName: absent}]}},
				{setWeight: 20}, {analysis: {templates: [{templateName: w, clusterScope: true}]}}, {setWeight: 30},
					{experiment: {}}]}}`) +
				argo("ClusterAnalysisTemplate", "w", "metrics: [{name: m, provider: {web: {url: u}}}]"),
			rollout: "{onFailure: Pause, steps: [{replicas: 10%, approval: {}}, {replicas: 20%, approval: {}}, " +
				"{replicas: 30%, approval: {}}]}",
			lost: []string{
				"canary.steps[1].analysis.templates[0]",
				"canary.steps[5].experiment",
				"spec.metrics[0]",
				"spec.metrics[0].provider.web",
			},
		},
		"workloadRef under an HPA": {
			input: argo("Rollout", "front", webRef+", replicas: 5, strategy: {canary: {}}") + webDeployment +
				"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, " +
				"spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, " +
				"name: front}}}",
			rollout:   "onFailure: Pause",
			budget:    "{maxSurge: 25%, maxUnavailable: 25%}",
			manifests: []string{`"replicas":5`, `{"apiVersion":"apps/v1","kind":"Deployment","name":"web"}`},
		},
		"workloadRef takes the pods alone": {
			input: argo("Rollout", "front", webRef+", progressDeadlineAbort: true, strategy: {canary: {}}") +
				workloadOf("Deployment", "paused: true, strategy: {type: Recreate}"),
			rollout: "{}", lost: []string{"spec.paused", "spec.replicas", "spec.strategy"},
			gone: []string{"Recreate", "paused", "replicas"},
		},
		"blue-green waits after its analysis, and switches at once": {
			input: argo("Rollout", "web", webPods+", strategy: {blueGreen: {activeService: web, previewReplicaCount: 1, "+
				"maxUnavailable: 1, autoPromotionSeconds: 5, prePromotionAnalysis: "+health+"}}") +
				analysis + service("web") + route("{name: web, port: 80}"),
			rollout: `{canary: Extra, steps: [{name: preview, replicas: 1, traffic: 0%, checks: ` + checks + `},
				{name: delay, replicas: 1, traffic: 0%, soak: 5s}, {name: scaled, replicas: 100%, traffic: 0%},
				{name: promoted, replicas: 100%, traffic: 100%, soak: 30s}]}`,
			budget: "{}", lost: append([]string{"blueGreen.maxUnavailable"}, ofHealth...),
		},
		"a dry run fails nothing, and a plugin is a gate": {
			input: argo("Rollout", "web", webPods+`, strategy: {canary: {steps: [{setWeight: 10},
				{analysis: {templates: [{templateName: t}], dryRun: [{metricName: ".*"}]}}, {plugin: {name: p}}]}}`) +
				argo("AnalysisTemplate", "t",
					`metrics: [{name: m, successCondition: "result > 1", provider: {prometheus: {query: up}}}]`),
			rollout: "{onFailure: Pause, steps: [{replicas: 10%, approval: {}}]}",
			lost:    []string{"canary.steps[1].analysis.dryRun[0]", "canary.steps[2].plugin", "spec.metrics[0]"},
		},
		"Argo's label": {
			input: argo("Rollout", "web", strings.Replace(webPods, "containers:", "topologySpreadConstraints: [{maxSkew: 1, "+
				"topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, "+
				"matchLabelKeys: [rollouts-pod-template-hash]}], containers:", 1)+", strategy: {canary: {}}"),
			rollout: "onFailure: Pause",
			lost:    []string{"spec.template.spec.topologySpreadConstraints[0].matchLabelKeys[0]"},
		},
	} {
		t.Run(name, c.test)
	}
}

func TestConditions(t *testing.T) {
	for conditions, want := range map[[2]string]*v1alpha1.PrometheusCheck{
		{"result[0] >= 1 && result[0] <= 2", ""}:   {Min: new(1.0), Max: new(2.0)},
		{"result < 1", ""}:                         {Max: new(math.Nextafter(1, 0))},
		{"isNaN(result[0]) || result[0] == 0", ""}: {Min: new(0.0), Max: new(0.0)},
		{"", "len(result) == 0 || result[0] > 5"}:  {Max: new(5.0)},
		{"result >= 1", "result > 5"}:              {Min: new(1.0), Max: new(5.0)},
		{"result >= 1", "odd(result)"}:             nil,
		{"result[0] < 1 || result[0] > 2", ""}:     nil,
		{"result[0] > 2 && result[0] < 1", ""}:     nil,
		{"", "result[0] == 1"}:                     nil,
		{"", ""}:                                   nil,
	} {
		got, err := source{c: &conversion{}}.bounds("m", conditions[0], conditions[1])
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (want != nil) {
			t.Errorf("%q: %v (-want +got)\n%s", conditions, err, diff)
		}
	}
}

func TestBadRolloutsAreRefusedWithTheirPlace(t *testing.T) {
	steps := func(steps string) string {
		return argo("Rollout", "web", webPods+", strategy: {canary: {steps: ["+steps+"]}}")
	}
	for input, want := range map[string]string{
		steps("{setWeight: 101}"):                          "steps[0].setWeight: must be from 0 to 100",
		steps("{setWeight: 1}, {pause: {duration: soon}}"): "steps[1].pause.duration: must be a duration",
		steps(strings.Repeat("{setWeight: 1},", 33)):       "makes 33 steps",
		steps("") + webDeployment:                          "the input has one of this name",
		argo("Rollout", "web",
			webPods): "needs either canary or blueGreen",
		kruise("v1beta1", strings.Replace(webRef, "Deployment", "StatefulSet", 1)+
			", strategy: {blueGreen: {}}"): "blueGreen: needs a Deployment",
		kruise("v1beta1", webRef+", strategy: {canary: {}}") + strings.Replace(webDeployment, "{name: web}",
			"{name: web, namespace: other}", 1): "Deployment web is in the namespace other",
		kruise("v1beta1", webRef+", strategy: {canary: {}}") + strings.Replace(webDeployment, "{name: web}",
			"{name: web, annotations: {rollouts.kruise.io/in-progressing: now}}", 1): "saved in a rollout",
		argo("AnalysisTemplate", "a", ""): "together with its Rollout",
		kruise("v1beta1",
			"workloadRef: {kind: CloneSet, name: c}"): "spec.workloadRef: must be a Deployment",
		kruise("v1beta1",
			webRef+", strategy: {canary: {steps: [{traffic: half}]}}"): "steps[0].traffic: must be a percentage",
	} {
		if _, err := run(t, input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// workloadOf is the workload web, with four replicas unless it is a DaemonSet, and more fields in its spec.
func workloadOf(kind, more string) string {
	if kind != "DaemonSet" {
		more = "replicas: 4, " + more
	}
	return "---\n{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: web}, spec: {" + webPods + ", " + more + "}}\n"
}

func TestARolloutsNamespaceIsOneInTheMembers(t *testing.T) {
	for _, c := range []struct{ rollout, flag, onHub, inMembers string }{
		{"kube-system", "", "", "kube-system"},
		{"shop", "team", "team", "shop"},
		{"shop", "shop", "shop", ""},
		{"", "team", "team", ""},
		{"", "", "", ""},
	} {
		objects, err := manifest.Parse("in",
			[]byte(argo("Rollout", `web, namespace: "`+c.rollout+`"`, webRef+", strategy: {canary: {}}")+webDeployment))
		if err != nil {
			t.Fatal(err)
		}
		result, err := Convert(objects, c.flag)
		if err != nil {
			t.Fatal(err)
		}
		admit(t, result)
		if r, _ := split(result); r.Namespace != c.onHub || r.Spec.Namespace != c.inMembers {
			t.Errorf("%+v: the Release is in %q, and its objects in %q", c, r.Namespace, r.Spec.Namespace)
		}
	}
}

func TestAPausedRolloutIsSaidToHoldItsFirstInstall(t *testing.T) {
	result, err := run(t, argo("Rollout", "web", webPods+", paused: true, strategy: {canary: {}}"))
	if err != nil || !strings.Contains(strings.Join(result.Advice, "\n"), "holds its first install") {
		t.Errorf("got %v and %q", err, result.Advice)
	}
}

func TestARolloutThatWasSavedUnfinishedIsRefused(t *testing.T) {
	for status, want := range map[string]string{
		"{abort: true, stableRS: a, currentPodHash: b}":  "in:2: Rollout web: status.abort: ",
		"{stableRS: a, currentPodHash: b}":               "in:2: Rollout web: status.currentPodHash: ",
		"{abort: false, stableRS: a, currentPodHash: a}": "",
		"{currentPodHash: a}":                            "",
	} {
		rollout := argo("Rollout", "web", webPods+", strategy: {canary: {}}")
		_, err := run(t, strings.Replace(rollout, "kind:", "status: "+status+", kind:", 1))
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", status, err, want)
		}
	}
}
