package objects

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

func TestHelmInstallsUpgradesAndUninstallsAChart(t *testing.T) {
	t.Parallel()
	for major, c := range map[int]struct {
		mode   string
		spread []int
	}{3: {"Split", []int{1, 1, 0}}, 4: {"Copy", []int{2, 2, 2}}} {
		t.Run(fmt.Sprintf("Helm %d, %s", major, c.mode), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, fmt.Sprint("helm-", major))
			// During the first hook, and after the uninstall, the patch matches nothing.
			tm.release("selector: {}", "placement: {mode: "+c.mode+"}, "+
				"overrides: [{patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/minReadySeconds, value: 0}]'}]}]")
			isWeb := func(p fleet.Pod) bool { return p.Labels["app"] == "web" }

			tm.helm(major, "install shop testdata/shop --wait")
			expect(t, "ready pods once Helm has returned", tm.spread(), c.spread)
			history := tm.pods.History()
			if started := history.Started(); isWeb(started[0]) {
				t.Fatalf("the hook did not run first:\n%s", history.Transcript())
			}
			service, err := sandbox.Members[0].Client.CoreV1().Services(tm.name).Get(t.Context(), "web", metav1.GetOptions{})
			must(t, err)
			expect(t, "the member's Service is a node port", service.Spec.Type, corev1.ServiceTypeNodePort)

			tm.pods.Mark()
			tm.helm(major, "upgrade shop testdata/shop --set tag=2 --wait")
			history = tm.pods.History()
			total := c.spread[0] + c.spread[1] + c.spread[2]
			expect(t, "new pods once Helm has returned", history.Where(isWeb).Where(app.Tagged("2")).Ready(), total)
			if started := history.Started(); isWeb(started[0]) {
				t.Fatalf("the hook did not run again:\n%s", history.Transcript())
			}

			tm.helm(major, "uninstall shop --wait")
			expect(t, "pods once Helm has returned", len(tm.pods.History().Live()), 0)
		})
	}
}
