package install

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/partner"
	"slipway.dev/slipway/internal/payload"
)

func TestAHubThatIsRemovedLeavesAnothersAgentInItsNamespace(t *testing.T) {
	chunk := func(name, label string) *corev1.Secret {
		return payload.Secrets(v1alpha1.SystemNamespace, name, map[string]string{label: "shop"}, []byte("x"))[0]
	}
	revision := chunk("revision", v1alpha1.LabelRelease)
	theirs := append(PartnerObjects(partner.Policy{Member: "bob-1", Namespaces: []string{"bob"}}),
		hubSecret("", nil), chunk("proposal", "slipway.dev/shelf"))
	own := []client.Object{hubAccount(), hubRole(), revision}
	cluster := fake.NewClientBuilder().WithObjects(slices.Concat(theirs, own)...).Build()
	if exposed, err := ExposesHub(t.Context(), cluster); err != nil || !exposed {
		t.Errorf("the hub is not said to be exposed: %v", err)
	}

	if err := removeHub(t.Context(), cluster, nil); err != nil {
		t.Fatal(err)
	}
	for _, object := range slices.Concat(theirs, own) {
		if found, err := exists(t.Context(), cluster, object); err != nil || found != slices.Contains(theirs, object) {
			t.Errorf("%s is there: %t, %v", describe(cluster, object), found, err)
		}
	}
}
