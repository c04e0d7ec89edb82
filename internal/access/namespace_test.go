package access

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestEachFleetReplacesOnlyItsOwnLabels(t *testing.T) {
	namespace := &corev1.Namespace{}
	for _, fleet := range []v1alpha1.Fleet{"", "protocol", "acme"} {
		Relabel(fleet, namespace, map[string]string{v1alpha1.LabelDomain: "bob", "protocol.slipway.dev/a.fleet.b": "true"})
	}
	Relabel("", namespace, map[string]string{v1alpha1.LabelDomain: "bob"})
	Relabel("acme", namespace, nil)
	want := map[string]string{
		"slipway.dev/domain": "bob", "protocol.fleet.slipway.dev/domain": "bob",
		"protocol.fleet.protocol.slipway.dev/a.fleet.b": "true",
	}
	if diff := cmp.Diff(want, namespace.Labels); diff != "" {
		t.Error(diff)
	}
}

func TestBaselineStaysUntilNoFleetAsksForIt(t *testing.T) {
	for _, pair := range [][2]v1alpha1.Fleet{{"", "acme"}, {"acme", ""}, {"acme", "zeta"}} {
		namespace := &corev1.Namespace{}
		for i, step := range []struct {
			fleet v1alpha1.Fleet
			on    bool
			want  string
		}{
			{pair[0], true, "baseline"},
			{pair[1], false, "baseline"},
			{pair[1], true, "baseline"},
			{pair[0], false, "baseline"},
			{pair[1], false, ""},
		} {
			SetBaseline(step.fleet, namespace, step.on)
			if got := namespace.Labels[podsecurity.EnforceLevelLabel]; got != step.want {
				t.Errorf("%q, step %d: the level is %q, want %q", pair, i, got, step.want)
			}
		}
	}
}
