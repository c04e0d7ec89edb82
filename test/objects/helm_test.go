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
	// With a copy in each member, the counts that Helm goes by are reached long before the fleet is done.
	for _, major := range []int{3, 4} {
		t.Run(fmt.Sprint("Helm ", major), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, fmt.Sprint("helm-", major))
			// During the first hook, and after the uninstall, the patch matches nothing.
			tm.release("selector: {}", "rollout: {steps: [{replicas: 50%, soak: 3s}]}, "+
				"overrides: [{patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/minReadySeconds, value: 0}]'}]}]")
			isWeb := func(p fleet.Pod) bool { return p.Labels["app"] == "web" }

			tm.helm(major, "install shop testdata/shop --wait")
			expect(t, "ready pods once Helm has returned", tm.spread(), []int{2, 2, 2})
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
			expect(t, "new pods once Helm has returned", history.Where(isWeb).Where(app.Tagged("2")).Ready(), 6)
			if started := history.Started(); isWeb(started[0]) {
				t.Fatalf("the hook did not run again:\n%s", history.Transcript())
			}

			tm.helm(major, "uninstall shop --wait")
			expect(t, "pods once Helm has returned", len(tm.pods.History().Live()), 0)
		})
	}
}
