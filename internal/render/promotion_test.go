package render

import (
	"encoding/json"
	"testing"

	"slipway.dev/slipway/internal/generate"
)

func textOf(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func contentOf(t *testing.T, r *Revision, counts []DeclaredCount) (manifests string) {
	t.Helper()
	objects, err := r.Content(counts)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		manifests += "---\n" + textOf(t, o.Object) + "\n"
	}
	return manifests
}

func TestPromotedContentMakesTheSameRevision(t *testing.T) {
	keda := func(bounds string) string {
		return deployment("web") + manifestOf("keda.sh/v1alpha1", "ScaledObject", "web",
			"spec: {scaleTargetRef: {name: web}, "+bounds+"}")
	}
	const twice = "m, annotations: {helm.sh/hook: 'pre-upgrade,post-upgrade'}"
	const pod = "containers: [{name: main, image: 'app:1'}]"
	for name, c := range map[string]struct{ spec, manifests, chart string }{
		"replicas":    {"", replicas(3) + workload("StatefulSet", "db", "replicas: 2", "") + workload("Job", "j", "", ""), ""},
		"no replicas": {"", replicas(0), ""},
		"config": {
			"", settings(`{a: "010", b: "on", c: " x\n"}`) + manifestOf("v1", "Secret", "s", "stringData: {k: v}"), "",
		},
		"an HPA":                         {"", deployment("web") + hpa("web", "minReplicas: 2, maxReplicas: 9"), ""},
		"an HPA that scales to zero":     {"", deployment("web") + hpa("web", "minReplicas: 0, maxReplicas: 9"), ""},
		"a ScaledObject":                 {"", keda("idleReplicaCount: 0, minReplicaCount: 2, maxReplicaCount: 9"), ""},
		"a ScaledObject's defaults":      {"", keda(""), ""},
		"an HPA for a chart's workload":  {"", hpa("web", "minReplicas: 2, maxReplicas: 9"), deployment("web")},
		"a chart beside plain manifests": {"", deployment("api"), replicas(3)},
		"substitution":                   {substituting, settings(`{a: "${member.name}", b: "$${member.name}"}`), ""},
		"a hook that runs twice":         {"", manifestOf("batch/v1", "Job", twice, "spec: {template: {spec: {"+pod+"}}}"), ""},
		"a hook Pod":                     {"", manifestOf("v1", "Pod", twice, "spec: {"+pod+"}"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var fetched Fetched
			if c.chart != "" {
				fetched = outputs(t, c.chart)
			}
			staging := snapshotOf(t, c.spec, c.manifests, fetched)
			fetched.Substitute = c.spec == substituting
			production := snapshotOf(t, "", contentOf(t, staging.revision, nil), fetched)
			wantYAML(t, production.revision, textOf(t, staging.revision))
			wantYAML(t, production.components, textOf(t, staging.components))
			wantSamePayload(t, production.in(t, Member{Name: "m"}), staging.in(t, Member{Name: "m"}))
		})
	}
}

func TestPromotionCarriesImagesAndNeitherOverridesNorTheNamespace(t *testing.T) {
	manifests := replicas(3) + manifestOf("v1", "ServiceAccount", "a, namespace: other", "")
	staging := build(t, "namespace: staging\nimages: [{name: app, newTag: '2'}]\n"+
		override("{kind: Deployment}", "spec: {minReadySeconds: 5}"), manifests)
	production := build(t, "namespace: production", contentOf(t, staging.revision, nil))
	wantSamePayload(t, production, build(t, "namespace: production\nimages: [{name: app, newTag: '2'}]", manifests))
}

func TestAGeneratedComponentIsPromotedAsItRan(t *testing.T) {
	staging := build(t, "components: [{name: web, image: 'app:1'}]", "")
	production := build(t, "", contentOf(t, staging.revision, nil))
	wantYAML(t, production.first().Manifest, textOf(t, staging.first().Manifest))
}

func TestARevisionOfAnEarlierFormatIsPromotedWithTheCountsGiven(t *testing.T) {
	old := buildAs(t, 3, "", deployment("api")+deployment("web")+hpa("web", "maxReplicas: 2"))
	counts := []DeclaredCount{{old.components[0].Ref, Count{4, 0}}, {old.components[1].Ref, Count{3, 9}}}
	wantYAML(t, build(t, "", contentOf(t, old.revision, counts)).revision.Declared, textOf(t, counts))
}

func TestPartiesAreNotPromoted(t *testing.T) {
	if objects, err := (&Revision{Format: Format, Parties: []generate.Party{{}}}).Content(nil); err == nil {
		t.Errorf("got %v and no error", objects)
	}
}
