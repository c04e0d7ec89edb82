package render

import (
	"fmt"
	"strings"
	"testing"
)

const (
	matchingStep = "rollout: {steps: [{matches: [{headers: [{name: x-canary, value: 'on'}]}]}]}"
	trafficStep  = "rollout: {steps: [{traffic: 20%}]}"
)

// routedTo returns Deployments of these names, each with its Service.
func routedTo(names ...string) (manifests string) {
	for _, name := range names {
		manifests += deployment(name) + manifestOf("v1", "Service", name, "spec: {selector: {app: "+name+"}}")
	}
	return manifests
}

func httpRoute(name, rules string) string {
	return manifestOf("gateway.networking.k8s.io/v1", "HTTPRoute", name,
		"spec: {parentRefs: [{name: public}], rules: ["+rules+"]}")
}

// times joins n copies of a text, each with its number in place of #.
func times(n int, text string) string {
	var copies []string
	for i := range n {
		copies = append(copies, strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return strings.Join(copies, ", ")
}

func rulesTo(service string, n int) string {
	return times(n, "{matches: [{path: {value: /"+service+"#}}], backendRefs: [{name: "+service+"}]}")
}

func TestStepsThatARouteCannotTakeAreRefused(t *testing.T) {
	const toWeb = "backendRefs: [{name: web}]"
	web := routedTo("web")
	manyBackends := web + httpRoute("web", "{backendRefs: [{name: web}, "+times(15, "{name: other#}")+"]}")
	testRefusals(t, []refusal{
		{"rules", matchingStep, web + httpRoute("web", rulesTo("web", 9)), "18 rules, and Gateway API allows 16"},
		{"rules of two components", matchingStep,
			routedTo("api", "web") + httpRoute("web", rulesTo("web", 5)+", "+rulesTo("api", 4)), "18 rules"},
		{"rules that an override adds",
			override("{kind: HTTPRoute}", "{spec: {rules: ["+rulesTo("web", 9)+"]}}") + matchingStep,
			web + httpRoute("web", rulesTo("web", 1)), "18 rules"},
		{"matches", matchingStep,
			web + httpRoute("web", times(2, "{matches: ["+strings.ReplaceAll(times(33, "{path: {value: /@/#}}"), "@", "#")+
				"], "+toWeb+"}")), "132 matches, and Gateway API allows 128"},
		{"headers", matchingStep,
			web + httpRoute("web", "{matches: [{headers: ["+times(16, "{name: h#, value: v}")+"]}], "+toWeb+"}"),
			"17 headers in one match"},
		{"backends", trafficStep, manyBackends, "17 backendRefs in one rule"},
		{"backends in blue-green", "rollout: {canary: Extra, steps: [{replicas: 100%}]}", manyBackends, "17 backendRefs"},
		{"a path that no route takes", "rollout: {steps: [{matches: [{path: {value: /a//b}}]}]}",
			web + httpRoute("web", "{"+toWeb+"}"), `"/a//b"`},
		{"a named rule", matchingStep, web + httpRoute("web", "{name: admin, "+toWeb+"}"), `the rule "admin"`},
		{"another route's requests", "rollout: {steps: [{matches: [{path: {value: /api/beta}}]}]}",
			web + httpRoute("web", "{"+toWeb+"}") + httpRoute("api", "{matches: [{path: {value: /api}}]}"),
			"HTTPRoute team/api"},
		{"a route that is written once", trafficStep,
			web + httpRoute(`web, annotations: {slipway.dev/create-only: "true"}`, "{"+toWeb+"}"), "create-only"},
		{"rules that are left to others", trafficStep,
			web + httpRoute("web, annotations: {slipway.dev/ignore: /spec/rules/0/backendRefs}", "{"+toWeb+"}"),
			"slipway.dev/ignore"},
	})
}

func TestStepsThatARouteCanTakeAreAccepted(t *testing.T) {
	web := routedTo("web")
	for name, given := range map[string][2]string{
		"eight rules":           {matchingStep, web + httpRoute("web", rulesTo("web", 8))},
		"sixteen by percentage": {trafficStep, web + httpRoute("web", rulesTo("web", 16))},
		"a name by percentage":  {trafficStep, web + httpRoute("web", "{name: admin, backendRefs: [{name: web}]}")},
	} {
		if _, _, err := Snapshot(input(t, given[0], given[1])); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	release, objects := input(t, matchingStep, web+httpRoute("web", rulesTo("web", 9)))
	if _, _, err := (Surroundings{}).SnapshotAs(1, release, objects); err != nil {
		t.Errorf("what format 1 has accepted: %v", err)
	}
}

func TestAWavesStepsAreCheckedLikeTheReleases(t *testing.T) {
	const at = "spec.rollout.waves[1].steps"
	wave := func(steps string) string { return "rollout: {waves: [{name: a}, {name: b, steps: [" + steps + "]}]}" }
	web := deployment("web")
	testRefusals(t, []refusal{
		{"shrinking", wave("{replicas: 3}, {replicas: 2}"), web, at + "[1].replicas: 2 is less than an earlier step"},
		{"too many", wave("{replicas: 101%}"), web, at + "[0].replicas: must be a count"},
		{"a name twice", wave("{name: x, replicas: 1}, {name: x, replicas: 2}"), web, at + "[1].name: an earlier step"},
		{"a check", wave("{replicas: 1, checks: [{name: c, job: {from: smoke}}]}"), web, at + "[0].checks[0].job.from"},
		{"no route", wave("{traffic: 20%}"), web, at + ": traffic and matches need"},
		{"a full route", wave("{matches: [{headers: [{name: x-canary, value: 'on'}]}]}"),
			routedTo("web") + httpRoute("web", rulesTo("web", 9)), "18 rules, and Gateway API allows 16"},
	})
}
