package apply

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/payload"
)

// Mutating admission runs after the API server has recorded who owns which field. So what it alters or strips stays
// Slipway's, and is no drift.

// errStripped ends the refusal of a workload that cannot keep its marks.
const errStripped = Refusal("without which Slipway cannot tell what the workload runs")

// checkMarks refuses a workload from which admission has taken a mark that decisions rest on.
func checkMarks(want *unstructured.Unstructured, result metav1.Object) error {
	if !payload.IsWorkload(want) {
		return nil
	}
	return strippedMark(want, result)
}

func strippedMark(sent, result metav1.Object) error {
	labels, annotations := result.GetLabels(), result.GetAnnotations()
	for _, key := range []string{v1alpha1.LabelRelease, v1alpha1.LabelReleaseNamespace} {
		if value := sent.GetLabels()[key]; value != "" && labels[key] != value {
			return &strippedError{"label " + key}
		}
	}
	marks := sent.GetAnnotations()
	for _, key := range []string{mark.Intent, mark.CellOf, mark.Canary, mark.Share, mark.Attempt, mark.Check} {
		if marks[key] != "" && annotations[key] != marks[key] {
			return &strippedError{"annotation " + key}
		}
	}
	return nil
}

type strippedError struct{ mark string }

func (e *strippedError) Error() string {
	return "an admission controller removes or alters its " + e.mark + ", " + errStripped.Error()
}

func (e *strippedError) Unwrap() error { return errStripped }

func isStripped(err error) bool { return errors.Is(err, errStripped) }

// LostOwnerToAdmission reports whether a fleet has applied an object, and admission has taken off the annotation that
// says for which Release.
func LostOwnerToAdmission(obj metav1.Object, fleet v1alpha1.Fleet) bool {
	applied := ownedFields(obj).Has(fieldpath.MakePathOrDie("metadata", "annotations", mark.Owner(fleet)))
	return applied && obj.GetAnnotations()[mark.Owner(fleet)] == ""
}
