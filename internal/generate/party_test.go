package generate

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// The tests of package render cover the generated objects, as members receive them.

func templateOf(t *testing.T, spec string) *v1alpha1.Template {
	t.Helper()
	template := &v1alpha1.Template{}
	if err := yaml.UnmarshalStrict([]byte(`{image: "app:1", `+spec+"}"), &template.Spec); err != nil {
		t.Fatal(err)
	}
	return template
}

func TestPodTemplateIsChosenByRole(t *testing.T) {
	const roles = "{name: a, roles: [x, z]}, {name: b, roles: [z, w]}"
	for _, c := range []struct{ pods, role, want string }{
		{roles, "z", "a"}, {roles, "w", "b"}, {roles, "", "a"}, {roles, "v", ""},
		{roles + ", {name: c}", "v", "c"}, {roles + ", {name: c}", "", "c"}, {"{name: c}, " + roles, "w", "b"},
	} {
		got := ""
		if pod := ChoosePod(templateOf(t, "pods: ["+c.pods+"]"), c.role); pod != nil {
			got = pod.Name
		}
		if got != c.want {
			t.Errorf("the role %q among %s: got %q, want %q", c.role, c.pods, got, c.want)
		}
	}
}

func TestAllocatedPortsStay(t *testing.T) {
	ref := payload.Ref{Kind: payload.Deployment, Namespace: "team", Name: "a"}
	number := func(name string) int32 { return allocate(ref, []string{name}, map[int32]string{}, nil)[name] }
	// Running fleets have the numbers that the names give.
	const api = 31905
	if got := number("api"); got != api {
		t.Fatalf("api gets %d", got)
	}
	rival := ""
	for i := 0; rival == ""; i++ {
		if n := number(fmt.Sprint("a", i)); n < firstPort || n > lastPort {
			t.Fatalf("%d is out of range", n)
		} else if n == api {
			rival = fmt.Sprint("a", i)
		}
	}

	in := Input{Release: "shop", ReleaseNamespace: "team", Spec: &v1alpha1.ReleaseSpec{
		Components: []v1alpha1.Component{{Name: "a", Template: &v1alpha1.TemplateReference{Name: "app"}}},
	}}
	var around Surroundings
	for _, step := range []struct {
		ports string
		want  map[string]int32
	}{
		{"{name: api}", map[string]int32{"api": api}},
		{"{name: api}, {name: " + rival + "}", map[string]int32{"api": api, rival: api + 1}},
		{"{name: " + rival + "}", map[string]int32{rival: api + 1}},
		{fmt.Sprintf("{name: api}, {name: fixed, port: %d}", api), map[string]int32{"api": api + 1}},
	} {
		around.Templates = map[string]*v1alpha1.Template{"app": templateOf(t,
			"pods: [{name: p, ports: ["+step.ports+"]}]")}
		var errs object.Errors
		workloads := Parties(in, around, &errs)
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		party := *workloads[0].Party
		if diff := cmp.Diff(step.want, party.Allocated); diff != "" {
			t.Errorf("%s (-want +got):\n%s", step.ports, diff)
		}
		around.Previous = []Party{party}
	}
}

func TestAPartyReplacesOrMerges(t *testing.T) {
	template := templateOf(t, `pods: [{name: all, settings: {terminationMessagePolicy: FallbackToLogsOnError,
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}},
  resources: {requests: {memory: 1}, limits: {memory: 2}}, sidecars: [{name: s, resources: {limits: {memory: 1}}}]}}]`)
	for replace, want := range map[string]string{
		"":          "true [cpu memory] [memory] [cpu memory] FallbackToLogsOnError",
		"affinity":  "false [cpu memory] [memory] [cpu memory] FallbackToLogsOnError",
		"resources": "true [cpu] [memory] [cpu] FallbackToLogsOnError",
	} {
		in := Input{Release: "shop", ReleaseNamespace: "team", Spec: &v1alpha1.ReleaseSpec{}}
		if err := yaml.UnmarshalStrict([]byte(`components: [{name: a, template: {name: app, replace: [`+replace+`]},
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: node}]}},
  resources: {requests: {cpu: 1}}, sidecars: [{name: s, resources: {limits: {cpu: 1}}}]}]`), in.Spec); err != nil {
			t.Fatal(err)
		}
		var errs object.Errors
		parties := Parties(in, Surroundings{Templates: map[string]*v1alpha1.Template{"app": template}}, &errs)
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		objects := parties[0].Objects
		deployment, err := object.Convert[appsv1.Deployment](objects[slices.IndexFunc(objects, payload.IsWorkload)])
		if err != nil {
			t.Fatal(err)
		}
		pod := deployment.Spec.Template.Spec
		main, sidecar := pod.Containers[0], pod.Containers[1]
		got := fmt.Sprintf("%t %v %v %v %s", pod.Affinity.PodAffinity != nil,
			slices.Sorted(maps.Keys(main.Resources.Requests)), slices.Sorted(maps.Keys(main.Resources.Limits)),
			slices.Sorted(maps.Keys(sidecar.Resources.Limits)), main.TerminationMessagePolicy)
		if got != want {
			t.Errorf("replace: [%s]: got %s, want %s", replace, got, want)
		}
	}
}
