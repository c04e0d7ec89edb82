package release

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/plan"
)

func TestHiddenValuesAreTakenOutOfACopyOfEachReport(t *testing.T) {
	quoting := func(value string) *v1alpha1.WorkStatus {
		message := "invalid value " + value
		return &v1alpha1.WorkStatus{
			Problem:    &v1alpha1.Problem{Message: message},
			Notices:    []string{message},
			Checks:     []v1alpha1.CheckReport{{Message: message}},
			Components: []v1alpha1.ComponentReport{{Cells: []v1alpha1.CellReport{{Message: message}}}},
		}
	}
	for _, quoted := range []string{`hun"ter2`, `hun\"ter2`, "aHVuInRlcjI="} {
		given := quoting(quoted)
		in := plan.Input{Members: []plan.Member{{Report: given}, {Report: &v1alpha1.WorkStatus{}}, {}}}
		HideInReports(&in, []string{`hun"ter2`})
		if diff := cmp.Diff(quoting("(hidden)"), in.Members[0].Report) + cmp.Diff(quoting(quoted), given); diff != "" {
			t.Errorf("%s (-want +got):\n%s", quoted, diff)
		}
	}
}
