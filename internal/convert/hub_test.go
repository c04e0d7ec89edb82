package convert

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/apitest"
	"slipway.dev/slipway/internal/manifest"
)

var server apitest.Server

func TestMain(m *testing.M) { os.Exit(apitest.Main(m, &server)) }

// run converts an input. Convert has put what it returns through release.Accept, and run adds a real API server.
func run(t *testing.T, input string) (Result, error) {
	t.Helper()
	result, err := convertText(t, input)
	admit(t, result)
	return result, err
}

func convertText(t *testing.T, input string) (Result, error) {
	t.Helper()
	objects, err := manifest.Parse("in", []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	return Convert(objects, "")
}

// admit fails unless the API server takes every object whose kind it has: by schema, CEL and its own validation.
func admit(t *testing.T, result Result) {
	t.Helper()
	for _, o := range result.Objects {
		own := o.DeepCopyObject().(client.Object)
		if own.GetObjectKind().GroupVersionKind().Group == "gateway.networking.k8s.io" {
			continue
		}
		own.SetNamespace(metav1.NamespaceDefault)
		err := server.Client.Create(t.Context(), own, client.DryRunAll, client.FieldValidation("Strict"))
		if err != nil && !meta.IsNoMatchError(err) {
			t.Errorf("the API server refuses the result: %v", err)
		}
	}
}

func TestWhatAHubWouldRefuseIsRefused(t *testing.T) {
	appImage := func(container string) string {
		return kusciaObject("AppImage", "name: i",
			"image: {name: i, tag: v1}, deployTemplates: [{name: d, spec: {containers: [{name: c, "+container+"}]}}]")
	}
	deployment := func(name string) string {
		return kusciaObject("KusciaDeployment", "name: "+name,
			"initiator: a, parties: [{domainID: a, appImageRef: i, serviceNamePrefix: p}]")
	}
	for input, want := range map[string]string{
		appImage("ports: [{name: p, scope: World}]"):                    "spec.pods[0].ports[0].scope: should be one of",
		appImage("ports: [{name: p}, {name: p}]"):                       "spec.pods[0].ports[1]: Duplicate value",
		deployment("kube") + deployment("kube, namespace: mirror"):      "has become one of this name",
		kusciaObject("Domain", "name: slipway-fleet-a", ""):             "cannot name a Domain",
		deployment(strings.Repeat("d", 64)):                             "metadata.name: has more than 63 characters",
		deployment("d") + appImage("livenessProbe: {periodSeconds: 1}"): "spec.parties[0]: the Release d would be refused",
		argo("Rollout", "web", "selector: {matchLabels: {a: b}}, template: {spec: {containers: 1}}, "+
			"strategy: {canary: {}}"): "spec.template.spec.containers",
	} {
		result, err := run(t, input)
		if err == nil || !strings.HasPrefix(err.Error(), "in:") || !strings.Contains(err.Error(), want) ||
			len(result.Objects) > 0 {
			t.Errorf("got %v\nwant a place, and %s", err, want)
		}
	}
}
