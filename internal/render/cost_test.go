package render

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/payload"
)

// repeated returns the manifests that one returns for n names.
func repeated(n int, one func(name string) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(one(fmt.Sprint("app-", i)))
	}
	return all.String()
}

func emptyConfigMap(name string) string { return manifestOf("v1", "ConfigMap", name, "data: {}") }

func TestSharedConfigIsHeldAndStoredOnce(t *testing.T) {
	const size = 220 << 10
	manifests := manifestOf("v1", "ConfigMap", "settings", "data: {file: "+strings.Repeat("x", size)+"}") +
		repeated(100, func(name string) string {
			return workload("Deployment", name, "", "volumes: [{name: v, configMap: {name: settings}}]")
		})
	for format := 1; format <= Format; format++ {
		p := buildAs(t, format, "", manifests).Payload
		if p.Workloads[0].Copies[0] != p.Workloads[99].Copies[0] {
			t.Errorf("format %d: each workload holds a copy of its own", format)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := payload.Name("team.shop", p)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > 50*size {
			t.Errorf("format %d: naming the payload allocated %d KiB: %v", format, allocated>>10, err)
		}
		if _, data, _ := payload.Encode("team.shop", p); format > 1 && len(data) > 2*size {
			t.Errorf("format %d: the payload takes %d KiB", format, len(data)>>10)
		}
	}
}

func TestASmallSpecCannotAskForAnyAmount(t *testing.T) {
	const configMaps = "{kind: ConfigMap}"
	long := strings.Repeat("x", 1<<20)
	aliases := "{data: {a: &a " + long[:100<<10] + "}, b: [" + strings.Repeat("*a,", 100) + "]}"
	doubling := `[{op: add, path: /a, value: {}}` + repeated(30, func(name string) string {
		return ", {op: copy, from: /a, path: /a/" + name + "}"
	}) + "]"
	components := repeated(200, func(name string) string { return "{name: " + name + ", image: app}," })
	testRefusals(t, []refusal{
		{"a patch for many objects", override(configMaps, `[{op: add, path: /data/a, value: `+long+`}]`),
			repeated(100, emptyConfigMap),
			"spec.overrides[0].patches[0]: the patches add more than the limit of 64 MiB"},
		{"an object that doubles", override(configMaps, doubling), emptyConfigMap("a"),
			"the patched object is over 16 MiB"},
		{"aliases", override(configMaps, strings.Replace(aliases, "*a,", strings.Repeat("*a,", 100), 1)),
			emptyConfigMap("a"), "spec.overrides[0].patches[0]: aliases expand the patches to more than the limit"},
		{"aliases in two patches", fmt.Sprintf("overrides: [{patches: [{patch: %q, target: %s}, {patch: %[1]q}]}]",
			aliases, configMaps), emptyConfigMap("a"), "spec.overrides[0].patches[1]: aliases expand the patches"},
		{"an alias in itself", override(configMaps, "a: &a [*a]"), emptyConfigMap("a"), "aliases expand the patches"},
		{"defaults for many components", "defaults: {args: [" + long + "]}\ncomponents: [" + components + "]", "",
			"spec.components: each gets its own copy of the defaults"},
		{"workloads", "", repeated(3000, deployment), "there are 3000 workloads, and a member's order has room for 2"},
	})
}

func TestOverridesShareTheLimitOnWork(t *testing.T) {
	r := build(t, override("{kind: ConfigMap}", "{data: {a: b}}"), emptyConfigMap("a")).revision
	budget := patchBudget{work: maxPatchWork - 3000}
	if _, problems := r.try(&budget, true, []int{0}); len(problems) > 0 {
		t.Fatal(problems)
	}
	if _, problems := r.try(&budget, true, []int{0}); !strings.Contains(fmt.Sprint(problems), "1024 MiB of objects") {
		t.Errorf("got %v", problems)
	}
}

func TestCostlyPatches(t *testing.T) {
	const configMaps = "{kind: ConfigMap}"
	for name, c := range map[string]struct {
		spec    string
		objects int
		want    bool
	}{
		"no patches":        {"", 500, false},
		"a small patch":     {override(configMaps, "{data: {a: b}}"), 500, false},
		"a large patch":     {override(configMaps, "{data: {a: "+strings.Repeat("x", 100<<10)+"}}"), 1, true},
		"a copy":            {override(configMaps, `[{op: "c\x6fpy", from: /a, path: /a/a}]`), 1, true},
		"many, for so many": {override("", repeated(20, emptyConfigMap)), 500, true},
	} {
		release, objects := input(t, c.spec, repeated(c.objects, emptyConfigMap))
		if got := CostlyPatches(release.Spec.Overrides, objects); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
