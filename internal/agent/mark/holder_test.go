package mark

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestEveryReleaseOfEveryFleetHasLabelsOfItsOwn(t *testing.T) {
	long := strings.Repeat("n", 62)
	seen := map[Holder]bool{}
	for _, fleet := range []v1alpha1.Fleet{"", "a", "a-b", v1alpha1.Fleet(strings.Repeat("f", 30))} {
		for _, work := range []string{"a.shop", "b.shop", "a-b.shop", "a.b.shop", long + "1.shop", long + "2.shop"} {
			holder := HolderFor(fleet, work)
			back := HolderOf(&metav1.ObjectMeta{Labels: holder.Labels()})
			if seen[holder] || back != holder || holder.Fleet() != fleet {
				t.Errorf("%s in %q is %s, and its labels say %s", work, fleet, holder, back)
			}
			seen[holder] = true
			for _, value := range holder.Labels() {
				if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
					t.Errorf("%s: %s", holder, problems)
				}
			}
		}
	}
}

// The released agent owns, repairs or adopts an object unless all of this holds. It cannot be changed.
func TestAnAgentThatKnowsNoFleetsTakesANamedOnesObjectForAnotherReleases(t *testing.T) {
	holder := HolderFor("acme", "alice.shop")
	obj := &metav1.ObjectMeta{Labels: holder.Labels()}
	holder.Sign(obj)
	namespace := obj.Labels["slipway.dev/release-namespace"]
	if obj.Labels["slipway.dev/release"] == "" || namespace == "" || len(validation.IsDNS1123Label(namespace)) == 0 {
		t.Errorf("the labels %v could be nobody's, or those of one of its Releases", obj.Labels)
	}
	if _, signed := obj.Annotations["slipway.dev/owner"]; signed || Dropped("acme") == "dropped" {
		t.Errorf("it has the annotations %v, and is dropped as %q", obj.Annotations, Dropped("acme"))
	}
}
