package access

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/payload"
)

func TestCheck(t *testing.T) {
	const hostPod = "{spec: {hostNetwork: true, containers: [{name: c, image: i}]}}"
	for _, tt := range []struct{ name, party, confined, object, want string }{
		{"its own namespace", "", "a", "{apiVersion: v1, kind: Secret, metadata: {name: x, namespace: a}}", ""},
		{"access to the cluster", "", "", "{apiVersion: v1, kind: Namespace, metadata: {name: x}}", ""},
		{"a party in its namespace", "b", "a", "{apiVersion: v1, kind: Secret, metadata: {name: x, namespace: b}}", ""},
		{"a party is always confined", "b", "", "{apiVersion: v1, kind: Secret, metadata: {name: x, namespace: a}}",
			"Secret a/x: it is in another namespace"},
		{"limits", "", "a", "{apiVersion: v1, kind: LimitRange, metadata: {name: x, namespace: a}}", "own quota"},
		{"a CronJob's pod", "", "a",
			"{apiVersion: batch/v1, kind: CronJob, metadata: {name: x, namespace: a}, " +
				"spec: {jobTemplate: {spec: {template: " + hostPod + "}}}}", "hostNetwork"},
		{"a bare pod", "", "a", "{apiVersion: v1, kind: Pod, metadata: {name: x, namespace: a}, " + hostPod[1:],
			"hostNetwork"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			manifest := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(tt.object), &manifest.Object); err != nil {
				t.Fatal(err)
			}
			err := Check(&payload.Payload{
				Objects: []payload.Object{{Manifest: manifest, Domain: tt.party}},
			}, tt.confined)
			if (err == nil) != (tt.want == "") || (err != nil && !strings.Contains(err.Error(), tt.want)) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestSetBaselineKeepsWhatOthersChose(t *testing.T) {
	const label = "pod-security.kubernetes.io/enforce"
	for had, want := range map[string][2]string{
		"":           {"baseline", ""},
		"restricted": {"restricted", "restricted"},
		"baseline":   {"baseline", "baseline"},
	} {
		namespace := &corev1.Namespace{}
		namespace.Labels = map[string]string{label: had}
		var got [2]string
		for i, on := range []bool{true, false} {
			SetBaseline("", namespace, on)
			got[i] = namespace.Labels[label]
		}
		if got != want {
			t.Errorf("from %q: got %q, want %q", had, got, want)
		}
	}
}
