package work

import (
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/workload"
)

func TestAnUpdateInPlaceIsUnderWayBeforeItsReplicaSetShows(t *testing.T) {
	order := v1alpha1.ComponentOrder{Cells: []v1alpha1.CellOrder{{Hash: "v2", Replicas: 3}}}
	for running, want := range map[string]bool{"v1": true, "v2": false} {
		w := &workload.Workload{Primary: &workload.Object{
			Hash: "v2", PodHash: "v2", ReplicaSets: []workload.ReplicaSet{{PodHash: running, Replicas: 3, Pods: 3}},
		}}
		if got := isUpdating(w, order); got != want {
			t.Errorf("with the template v2 and only pods of %s: got %t", running, got)
		}
	}
}
