package convert

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

// samples are two values for a field, by its name or else by its type. A type that has some is not looked into.
var samples = map[string][2]string{
	"string": {"one", "two"}, "bool": {"true", "false"}, "int": {"20", "40"}, "int32": {"2", "4"}, "int64": {"2", "4"},
	"[]string":                {"[one]", "[two]"},
	"map[string]string":       {"{conf: one}", "{conf: two}"},
	"intstr.IntOrString":      {"2", "3"},
	"v1.ResourceList":         {"{cpu: 1}", "{cpu: 2}"},
	"v1.EnvVar":               {"{name: A}", "{name: B}"},
	"v1.EnvFromSource":        {"{secretRef: {name: a}}", "{secretRef: {name: b}}"},
	"v1.Probe":                {"{tcpSocket: {port: 1}}", "{tcpSocket: {port: 2}}"},
	"v1.SecurityContext":      {"{runAsUser: 1}", "{runAsUser: 2}"},
	"v1.PullPolicy":           {"Always", "Never"},
	"v1.RestartPolicy":        {"Always", "Never"},
	"v1.Affinity":             {"{podAffinity: {}}", "{podAntiAffinity: {}}"},
	"v1.DeploymentStrategy":   {"{type: Recreate}", "{rollingUpdate: {maxSurge: 1}}"},
	"v1alpha1.PortProtocol":   {"HTTP", "GRPC"},
	"v1alpha1.PortScope":      {"Domain", "Cluster"},
	"v1alpha1.Match":          {"{headers: [{name: a, value: b}]}", "{queryParams: [{name: a, value: b}]}"},
	"json.RawMessage":         {"{name: one}", "null"},
	"map[string]interface {}": {"{matchLabels: {app: web}}", "null"},

	"traffic": {"10%", "20%"}, "interval": {"10s", "20s"}, "initialDelay": {"10s", "20s"},
	"successCondition": {"result > 1", "result > 2"}, "failureCondition": {"result > 8", "result > 9"},
	"podTemplateHashValue": {"Latest", "Stable"}, "fieldPath": {"metadata.name", "metadata.namespace"},
	"role": {"partner", `""`}, "apiVersion": {"apps/v1", "apps/v2"}, "kind": {"Deployment", "CloneSet"},
	"service": {"web", "other"}, "stableService": {"web", "other"}, "activeService": {"web", "other"},
	"subPath": {"conf", "other"}, "templateName": {"health", "other"}, "startingStep": {"0", "3"},
}

// meaningless are the fields that change nothing in their own tool either.
var meaningless = []string{
	"spec.strategy.canary.steps[0].setHeaderRoute.name", "spec.strategy.canary.trafficRouting.managedRoutes",
}

type fieldPath []string

func (p fieldPath) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[0]", "[0]") }

// eachField visits every field that a type declares, and in each struct one that it does not.
func eachField(t reflect.Type, path fieldPath, visit func(fieldPath, [2]string)) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	values, ok := samples[t.String()]
	if named, has := samples[path[len(path)-1]]; has && t.Kind() != reflect.Struct {
		values, ok = named, true
	}
	switch {
	case ok:
		visit(path, values)
	case t.Kind() == reflect.Slice:
		eachField(t.Elem(), slices.Concat(path, fieldPath{"[0]"}), visit)
	default:
		visit(slices.Concat(path, fieldPath{"addedLater"}), samples["string"])
		for _, f := range reflect.VisibleFields(t) {
			if !f.Anonymous {
				eachField(f.Type, slices.Concat(path, fieldPath{f.Tag.Get("json")}), visit)
			}
		}
	}
}

// with returns a value that has another at a path, and makes what leads there.
func with(in any, path fieldPath, value any) any {
	if len(path) == 0 {
		return value
	}
	if path[0] == "[0]" {
		list, _ := in.([]any)
		if len(list) == 0 {
			list = []any{nil}
		}
		list[0] = with(list[0], path[1:], value)
		return list
	}
	fields, ok := in.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	fields[path[0]] = with(fields[path[0]], path[1:], value)
	return fields
}

// outcome is all that the user sees of an import.
type outcome struct {
	text            string
	refused, listed bool
}

// sweeper converts inputs whose first object has one field changed.
type sweeper struct {
	// admitted holds the outputs that the API server has seen.
	admitted map[string]bool
}

func (s sweeper) try(t *testing.T, input string, path fieldPath, sample string) outcome {
	objects, err := manifest.Parse("in", []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := yaml.Unmarshal([]byte(sample), &value); err != nil {
		t.Fatal(err)
	}
	with(objects[0].Object, path, value)
	object.DropNulls(objects[0].Object)
	result, err := Convert(objects, "")
	if err != nil {
		return outcome{text: err.Error(), refused: true}
	}
	got := outcome{text: fmt.Sprint(result.Losses, result.Advice)}
	for _, o := range result.Objects {
		data, _ := json.Marshal(o)
		got.text += string(data)
		if !s.admitted[string(data)] {
			s.admitted[string(data)] = true
			admit(t, Result{Objects: append(result.Objects[:0:0], o)})
		}
	}
	got.listed = slices.ContainsFunc(result.Losses, func(l Loss) bool {
		beneath := strings.HasPrefix(path.String(), l.Field+".") || strings.HasPrefix(path.String(), l.Field+"[")
		return l.Object == objects[0] && (l.Field == path.String() || beneath)
	})
	return got
}

// test fails for a field whose value changes nothing in some input, or that no input gets to try.
func (s sweeper) test(t *testing.T, spec reflect.Type, inputs map[string]string) {
	eachField(spec, fieldPath{"spec"}, func(path fieldPath, values [2]string) {
		tried := false
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			a, b := s.try(t, inputs[name], path, values[0]), s.try(t, inputs[name], path, values[1])
			tried = tried || a.text != b.text || a.listed
			if a.text == b.text && !a.refused && !a.listed && !slices.Contains(meaningless, path.String()) {
				t.Errorf("%s: %s is dropped silently", name, path)
			}
		}
		if !tried && !slices.Contains(meaningless, path.String()) {
			t.Errorf("no input tells whether %s is carried over", path)
		}
	})
}

func TestEveryFieldChangesTheOutputOrIsListed(t *testing.T) {
	s := sweeper{admitted: map[string]bool{}}
	routed := service("web") + route("{name: web, port: 80}")
	const container = "{name: main, configVolumeMounts: [{mountPath: /c, subPath: conf}], ports: [{name: one, scope: Cluster}]}"
	appImage := func(containers string) string {
		return kusciaObject("AppImage", "name: app", "image: {name: app, tag: v1}, configTemplates: {conf: text}, "+
			"deployTemplates: [{name: d, networkPolicy: {ingresses: [{from: {roles: [a]}, ports: [{port: one}]}]}, "+
			"spec: {containers: ["+containers+"]}}]")
	}
	deployment := func(container string) string {
		return kusciaObject("KusciaDeployment", "name: d", "initiator: a, parties: [{domainID: a, appImageRef: app, "+
			"template: {spec: {containers: [{name: "+container+", resources: {limits: {memory: 1}}}]}}}]")
	}
	s.test(t, reflect.TypeFor[kusciaImage](), map[string]string{"AppImage": appImage(container)})
	s.test(t, reflect.TypeFor[kusciaDeployment](), map[string]string{
		"main":    deployment("one") + appImage("{name: one}"),
		"sidecar": deployment("one") + appImage("{name: main}, {name: one}"),
	})
	s.test(t, reflect.TypeFor[kusciaDomain](), map[string]string{
		"own": kusciaObject("Domain", "name: a", ""), "partner": kusciaObject("Domain", "name: a", "role: partner"),
	})

	const steps = "{steps: [{replicas: 1}, {replicas: 50%}], trafficRoutings: [{service: web, gateway: {httpRouteName: web}}]}"
	kruiseInputs := func(version, ref, kind, strategy string) string {
		return kruise(version, strings.ReplaceAll(ref, "Deployment", kind)+", strategy: {"+strategy+": "+steps+"}") +
			workloadOf(kind, "")
	}
	s.test(t, reflect.TypeFor[kruiseRollout](), map[string]string{
		"routed":      kruiseInputs("v1beta1", webRef, "Deployment", "canary") + routed,
		"not routed":  kruiseInputs("v1beta1", webRef, "Deployment", "canary"),
		"blue-green":  kruiseInputs("v1beta1", webRef, "Deployment", "blueGreen") + routed,
		"StatefulSet": kruiseInputs("v1beta1", webRef, "StatefulSet", "canary") + routed,
		"DaemonSet":   kruiseInputs("v1beta1", webRef, "DaemonSet", "canary") + routed,
	})
	s.test(t, reflect.TypeFor[kruiseAlphaRollout](), map[string]string{
		"v1alpha1": kruiseInputs("v1alpha1", "objectRef: {"+webRef+"}", "Deployment", "canary") + routed,
	})

	health := argo("AnalysisTemplate", "health", `args: [{name: app, value: web}], metrics: [{name: up, interval: 5s,
		count: 9, successCondition: "result > 0", provider: {prometheus: {query: "{{args.app}}"}}}]`)
	const (
		analysis = "{templates: [{templateName: health}], args: [{name: app, value: a}]}"
		canary   = "strategy: {canary: {stableService: web, analysis: " + analysis +
			", trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: web}}}, steps: [{setWeight: 10, analysis: " +
			analysis + ", setCanaryScale: {weight: 10}, setHeaderRoute: {match: [{headerName: h, headerValue: {%s}}]}}, " +
			"{setWeight: 50}]}}"
		blueGreen = "strategy: {blueGreen: {activeService: web, prePromotionAnalysis: " + analysis +
			", postPromotionAnalysis: " + analysis + "}}"
	)
	exact := fmt.Sprintf(canary, "exact: v")
	s.test(t, reflect.TypeFor[argoRollout](), map[string]string{
		"routed":      argo("Rollout", "web", webPods+", "+exact) + health + routed,
		"no route":    argo("Rollout", "web", webPods+", strategy: {canary: {steps: [{setWeight: 50}]}}"),
		"blue-green":  argo("Rollout", "web", webPods+", "+blueGreen) + health + routed,
		"workloadRef": argo("Rollout", "web", webRef+", "+blueGreen) + health + webDeployment,
	})
	s.test(t, reflect.TypeFor[analysisSpec](), map[string]string{
		"AnalysisTemplate": health + argo("Rollout", "web", webPods+", strategy: {canary: {steps: [{setWeight: 10}, "+
			"{analysis: {templates: [{templateName: health}]}}]}}"),
	})
}
