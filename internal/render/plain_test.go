package render

import (
	"fmt"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/object"
)

func snapshotPlain(t *testing.T, spec, manifests string) (*Revision, []Component, error) {
	t.Helper()
	release, objects := input(t, "manifests: {from: [{objects: {selector: {}}}]}\n"+spec, manifests)
	var around Surroundings
	for _, o := range objects {
		around.Fetched.Plain = append(around.Fetched.Plain, object.IDOf(o))
	}
	return around.Snapshot(release, objects)
}

func TestPausingAPlainDeploymentPausesItsComponentAndKeepsTheRevision(t *testing.T) {
	running, _, err := snapshotPlain(t, "", deployment("web"))
	if err != nil {
		t.Fatal(err)
	}
	paused, components, err := snapshotPlain(t, "", workload("Deployment", "web", "paused: true", ""))
	if err != nil || paused.ID != running.ID || !components[0].Paused {
		t.Fatalf("got %v, the revision %s for %s, and %+v", err, paused.ID, running.ID, components)
	}
}

func TestSettingsMayWaitForPlainObjects(t *testing.T) {
	waiting := "components: [{name: web, budget: {maxSurge: 2}}]\n" + override("{kind: Deployment, name: web}", "{metadata: {labels: {a: b}}}") +
		"rollout: {steps: [{replicas: 1, traffic: 10%, checks: [{name: smoke, job: {from: smoke}}]}]}\n"
	for name, c := range map[string]struct{ spec, manifests, refusal string }{
		"nothing is left":            {waiting, "", ""},
		"an install's first hook":    {waiting, workload("Job", "migrate", "", ""), ""},
		"an entry without workload":  {"components: [{name: worker}]", deployment("web"), ""},
		"a patch beside a workload":  {override("{kind: Deployment, name: wbe}", "{metadata: {labels: {a: b}}}"), deployment("web"), "matches no object"},
		"a tag that hides kubectl":   {"images: [{name: app, newTag: '2'}]", deployment("web"), "spec.images[0]: would overrule"},
		"another registry":           {"images: [{name: app, newName: mirror/app}]", deployment("web"), ""},
		"a count that hides kubectl": {"components: [{name: web, replicas: 3}]", deployment("web"), "spec.components[0].replicas: would overrule"},
	} {
		_, _, err := snapshotPlain(t, c.spec, c.manifests)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}
