package objects

import (
	"bytes"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source/plain"
)

// shown is an object whose status the hub writes.
type shown struct {
	object client.Object
	// history is nil for a kind that has none, and written is a digest of what was last written of it.
	history *history
	written string
	number  int64
	// claimed is set if a controller on the hub has written the status, and runsHere if that is a workload's, and current.
	claimed, runsHere bool
}

// showOf returns nil for other kinds. earlier is what it returned for the object's last version, or nil.
func showOf(live *unstructured.Unstructured, earlier *shown) (*shown, error) {
	s, sign := &shown{}, "observedGeneration"
	switch object.KindOf(live) {
	case "Deployment.apps":
		s.object = &appsv1.Deployment{}
	case "StatefulSet.apps":
		s.object = &appsv1.StatefulSet{}
	case "DaemonSet.apps":
		s.object = &appsv1.DaemonSet{}
	case "Job.batch":
		s.object, sign = &batchv1.Job{}, "startTime"
	case object.KindClaim:
		s.object, sign = &corev1.PersistentVolumeClaim{}, "phase"
	default:
		return nil, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, s.object); err != nil {
		return nil, err
	}
	s.claimed = slices.ContainsFunc(s.object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status" && entry.Manager != plain.Manager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+sign+`"`))
	})
	s.object.SetManagedFields(nil)
	s.history = historyOf(s.object, live.GroupVersionKind())

	// Controllers that have been turned off leave their name behind, and observe no later generation.
	observed, _ := recorded(s.object)
	s.runsHere = s.claimed && object.KindOf(live) != object.KindClaim && (s.history == nil || observed == live.GetGeneration())
	if earlier != nil {
		s.written, s.number = earlier.written, earlier.number
	}
	return s, nil
}
