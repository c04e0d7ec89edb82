package objects

import (
	"fmt"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

func TestAFurtherKindIsTakenOnceTheHubServesItAndMayReadIt(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "kinds")
	awaitWait := func(text string) {
		t.Helper()
		fleet.Eventually(t, patience, func() error { return contains(fmt.Sprint(tm.status().Waits), text) })
	}
	tm.kubectl(`patch domain/kinds --type=merge -p {"spec":{"access":"Cluster"}}`)
	tm.release(labelledForShop+", kinds: [Widget.example.com]", "placement: {mode: Split, maxMembers: 1, selector: {matchLabels: {slipway.dev/member: member-1}}}")
	awaitWait("the hub does not serve Widget.example.com")

	tm.apply(widgets)
	_, err := tm.run(os.Args[0], widgets, "apply", "--context", "member-1", "-f", "-")
	must(t, err)
	tm.kubectl("wait --for=condition=Established customresourcedefinition/widgets.example.com")
	tm.apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: blue, labels: {part: shop}}}", labelled("web", "1", 1), app.Service("web"))
	awaitWait("the hub needs to get, list, watch and patch Widget.example.com")

	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: widgets}, "
	tm.apply("{"+rbac+"kind: Role, rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get, list, watch, patch]}]}",
		"{"+rbac+"kind: RoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: widgets}, "+
			"subjects: [{kind: ServiceAccount, namespace: slipway-system, name: slipway-hub}]}")
	tm.kubectl("rollout status deployment/web")
	member, err := kube.NewClient(sandbox.Members[0].Config, patience)
	must(t, err)
	widget := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "Widget"}}
	must(t, member.Get(t.Context(), client.ObjectKey{Namespace: tm.name, Name: "blue"}, widget))

	t.Log("Deleting the Release lets go of the objects on the hub.")
	tm.kubectl("delete release/kinds")
	tm.kubectl("delete widget/blue deployment/web")
}
