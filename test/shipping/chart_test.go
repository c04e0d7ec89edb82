//go:build real

package shipping

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kube"
)

const image = "example.com/slipway:1"

func template(t *testing.T, flags string) (string, error) {
	args := []string{"template", "slipway", "charts/slipway", "--namespace", "default"}
	return tool(t, "helm", append(args, strings.Fields(flags)...)...)
}

// expectChart compares what the chart renders with some objects, apart from the annotations that speak to Helm.
func expectChart(t *testing.T, flags string, want ...client.Object) {
	t.Helper()
	text, err := template(t, "--set image="+image+" "+flags)
	if err != nil {
		t.Fatal(err)
	}
	scheme, err := kube.NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	var got []client.Object
	for _, document := range strings.Split("\n"+text, "\n---\n")[1:] {
		decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
		decoded, _, err := decoder.Decode([]byte(document), nil, nil)
		if err != nil {
			t.Fatalf("%v in:\n%.500s", err, document)
		}
		object := decoded.(client.Object)
		kind := object.GetObjectKind().GroupVersionKind().Kind
		if kind == "CustomResourceDefinition" || kind == "Namespace" {
			if object.GetAnnotations()["helm.sh/resource-policy"] != "keep" {
				t.Errorf("`helm uninstall` would delete the %s %s", kind, object.GetName())
			}
		}
		maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool { return strings.HasPrefix(key, "helm.sh/") })
		got = append(got, object)
	}
	diff := cmp.Diff(byName(want), byName(got), cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(metav1.TypeMeta{}))
	if diff != "" {
		t.Errorf("the chart differs; run `make generate` (-want +got):\n%s", diff)
	}
}

func byName(objects []client.Object) map[string]client.Object {
	named := map[string]client.Object{}
	for _, object := range objects {
		named[fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))] = object
	}
	return named
}

func TestHubChartIsWhatInstallWrites(t *testing.T) {
	crds, err := install.CRDs()
	if err != nil {
		t.Fatal(err)
	}
	want := append(install.HubObjects(), install.HubDeployment(image))
	for _, crd := range crds {
		want = append(want, crd)
	}
	expectChart(t, "", append(want, install.DefaultDomain())...)
	// The first object is the namespace.
	expectChart(t, "--namespace slipway-system --set defaultDomain=false", want[1:]...)
}

func TestAgentChartIsWhatAnExternalJoinLeavesOut(t *testing.T) {
	expectChart(t, "--set role=agent --set member=eu-1", install.AgentDeployment("", "eu-1", image))
	expectChart(t, "--set role=agent,member=eu-1,fleet=acme", install.AgentDeployment("acme", "eu-1", image))
}

func TestEveryValueTakesEffect(t *testing.T) {
	want := install.AgentDeployment("", "eu-1", image)
	pod := &want.Spec.Template.Spec
	want.Spec.Template.Annotations = map[string]string{"note": "a"}
	pod.NodeSelector, pod.PriorityClassName = map[string]string{"pool": "b"}, "high"
	pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "pull"}}
	pod.Tolerations = []corev1.Toleration{{Key: "infra"}}
	pod.Containers[0].Args = append(pod.Containers[0].Args, "--lease-duration=1m")
	pod.Containers[0].Resources.Limits[corev1.ResourceMemory] = resource.MustParse("3Gi")
	pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: "NO_PROXY", Value: ".svc"})
	expectChart(t, `--set role=agent,member=eu-1,podAnnotations.note=a,nodeSelector.pool=b,priorityClassName=high
		--set imagePullSecrets[0].name=pull,tolerations[0].key=infra,env[0].name=NO_PROXY,env[0].value=.svc
		--set extraArgs[0]=--lease-duration=1m,resources.limits.memory=3Gi`, want)
}

func TestChartRefusesBadValues(t *testing.T) {
	for values, want := range map[string]string{
		"role=hub":                            "set image",
		"image=i,role=agent":                  "set member",
		"image=i,member=eu":                   "set role=agent",
		"image=i,fleet=acme":                  "set role=agent",
		"image=i,role=agent,member=a,fleet=A": "fleet",
		"image=i,role=both":                   "role",
		"image=i,role=agent,member=EU.1":      "member",
		"image=i,env[0].value=a":              "name",
		"image=i,replicaCount=3":              "replicaCount",
	} {
		_, err := template(t, "--set "+values)
		if _, message, _ := strings.Cut(fmt.Sprint(err), "\n"); !strings.Contains(message, want) {
			t.Errorf("%s: got %v, want an error about %q", values, err, want)
		}
	}
}
