package plain_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/apitest"
	"slipway.dev/slipway/internal/source/plain"
)

var server apitest.Server

func TestMain(m *testing.M) { os.Exit(apitest.Main(m, &server)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, namespace, text string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte("{"+text+"}"), o))
	o.SetNamespace(namespace)
	must(t, server.Client.Create(t.Context(), o))
	return o
}

const pods = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: 'i:1'}]}}"

func TestAManifestHasWhatTheUserWroteAndNothingThatTheHubGave(t *testing.T) {
	create(t, "", "apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/hub, "+
		"metadata: {name: of-the-hub, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}")
	const service, claim = "apiVersion: v1, kind: Service, metadata: {name: a}, spec: ", "apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: "
	const size = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	for name, c := range map[string]struct{ written, has, lacks string }{
		"allocated addresses": {service + "{type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}", `"port":80`, "clusterIP nodePort NodePort\" ipFamil"},
		"a chosen node port":  {service + "{type: NodePort, ports: [{name: a, port: 80, nodePort: 30123}, {name: b, port: 81}]}", `"nodePort":30123`, `"name":"b","nodePort"`},
		"a headless Service":  {service + "{clusterIP: None}", `"clusterIP":"None"`, "ipFamil"},
		"chosen IP families":  {service + "{ipFamilyPolicy: PreferDualStack, ports: [{port: 80}]}", "PreferDualStack", "ipFamilies"},
		"the default class":   {claim + "{" + size + "}", "1Gi", "storageClassName finalizers"},
		"a chosen class":      {claim + "{storageClassName: fast, " + size + "}", `"storageClassName":"fast"`, "finalizers"},
		"the default strategy": {
			"apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {" + pods + "}", `"replicas":1`, "strategy namespace status managedFields",
		},
		"a chosen strategy": {
			"apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {strategy: {rollingUpdate: {maxSurge: 0}}, " + pods + "}", `"maxSurge":0`, "uid",
		},
		"a hook": {
			"apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: {helm.sh/hook: pre-install, helm.sh/resource-policy: keep, " +
				"meta.helm.sh/release-name: a}}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: 'i:1'}]}}}",
			"resource-policy objects.slipway.dev/run", "helm.sh/hook meta.helm.sh controller-uid selector",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := plain.ManifestOf(create(t, server.Namespace(t), c.written))
			must(t, err)
			for part := range strings.FieldsSeq(c.has) {
				if !strings.Contains(string(m.Data), part) {
					t.Errorf("%s is not in %s", part, m.Data)
				}
			}
			for part := range strings.FieldsSeq(c.lacks) {
				if strings.Contains(string(m.Data), part) {
					t.Errorf("%s is in %s", part, m.Data)
				}
			}
		})
	}
}

func TestWhatASelectorTakes(t *testing.T) {
	namespace := server.Namespace(t)
	const picked = "labels: {part: shop}"
	binding := func(metadata, subject string) string {
		return "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {" + metadata + "}, " +
			"roleRef: {kind: Role, name: r, apiGroup: rbac.authorization.k8s.io}, subjects: [{" + subject + "}]"
	}
	for _, text := range []string{
		"apiVersion: v1, kind: ConfigMap, metadata: {name: app.gz, " + picked + "}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: unlabelled}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: of-another, finalizers: [release.slipway.dev/other], " + picked + "}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [release.slipway.dev/shop]}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: of-a-member, labels: {part: shop, slipway.dev/release: x}}",
		"apiVersion: v1, kind: ConfigMap, metadata: {name: derived, " + picked + ", " +
			"ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: d, uid: u, controller: true}]}",
		"apiVersion: v1, kind: Secret, type: helm.sh/release.v1, metadata: {name: helm-record, " + picked + "}",
		"apiVersion: v1, kind: Secret, type: slipway.dev/manifests, metadata: {name: packed, " + picked + "}",
		"apiVersion: v1, kind: Secret, metadata: {name: git-login, " + picked + "}",
		"apiVersion: slipway.dev/v1alpha1, kind: Release, metadata: {name: other}, " +
			"spec: {manifests: {from: [{git: {url: 'https://git.example/a', secret: {name: git-login}}}]}}",
		binding("name: people", "kind: Group, name: devs"),
		binding("name: labelled-people, "+picked, "kind: Group, name: devs"),
		binding("name: accounts", "kind: ServiceAccount, name: app"),
	} {
		create(t, namespace, text)
	}
	for _, c := range []struct {
		selector metav1.LabelSelector
		want     string
	}{
		{metav1.LabelSelector{}, "[ConfigMap app.gz ConfigMap held ConfigMap unlabelled RoleBinding accounts]"},
		{metav1.LabelSelector{MatchLabels: map[string]string{"part": "shop"}}, "[ConfigMap app.gz ConfigMap held RoleBinding labelled-people]"},
	} {
		r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
		r.Spec.Manifests.From = []v1alpha1.ManifestSource{{Objects: &v1alpha1.ObjectsSource{Selector: c.selector}}}
		view, err := plain.Foresee(t.Context(), server.Client, r)
		must(t, err)
		if diff := cmp.Diff(c.want, fmt.Sprint(plain.IDs(view.Files))); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c.selector.MatchLabels, diff)
		}
	}
}

func TestTheHubMayBindItsOwnRoleAndNoOther(t *testing.T) {
	namespace := &corev1.Namespace{}
	must(t, server.Client.Get(t.Context(), client.ObjectKey{Name: server.Namespace(t)}, namespace))
	hub, err := client.New(server.ConfigFor(t, v1alpha1.SystemNamespace, v1alpha1.HubName), client.Options{})
	must(t, err)

	renamed, stronger := plain.Binding(namespace.Name), plain.Binding(namespace.Name)
	renamed.Name, stronger.RoleRef.Name = "another", "cluster-admin"
	for _, binding := range []*rbacv1.RoleBinding{renamed, stronger} {
		if err := hub.Update(t.Context(), binding); !apierrors.IsForbidden(err) {
			t.Errorf("binding %s as %s: %v", binding.RoleRef.Name, binding.Name, err)
		}
	}
	must(t, hub.Update(t.Context(), plain.Binding(namespace.Name)))

	// An uninstall closes it with an administrator's rights.
	held := create(t, namespace.Name, "apiVersion: apps/v1, kind: Deployment, "+
		"metadata: {name: a, finalizers: [release.slipway.dev/shop, example.com/other]}, spec: {"+pods+"}")
	plain.Open(namespace, []string{"Widget.not.served"})
	must(t, server.Client.Update(t.Context(), namespace))
	must(t, plain.Close(t.Context(), server.Client, namespace))
	must(t, server.Client.Get(t.Context(), client.ObjectKeyFromObject(held), held))
	if diff := cmp.Diff([]string{"example.com/other"}, held.GetFinalizers()); diff != "" {
		t.Errorf("finalizers (-want +got):\n%s", diff)
	}
	if err := server.Client.Get(t.Context(), client.ObjectKeyFromObject(stronger), stronger); !apierrors.IsNotFound(err) {
		t.Errorf("the binding is still there: %v", err)
	}
}
