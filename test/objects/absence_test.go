package objects

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

const (
	labelledForShop = "selector: {matchLabels: {part: shop}}"
	split           = "placement: {mode: Split}"
)

func labelled(name, tag string, replicas int) string {
	return strings.Replace(app.Deployment(name, tag, replicas), "metadata: {name: "+name, "metadata: {labels: {part: shop}, name: "+name, 1)
}

// This stops the controller, so it runs alone.
func TestOnlyAnObservedDeletionRemovesAWorkload(t *testing.T) {
	tm := newTeam(t, "absence")
	tm.release(labelledForShop, split)
	tm.apply(labelled("lost", "1", 1), labelled("orphaned", "1", 1), labelled("relabelled", "1", 1), labelled("deleted", "1", 1),
		app.Deployment("other", "1", 1))
	expect(t, "slipway wait", tm.slipway("wait").Code, 0)
	expect(t, "ready pods", tm.pods.History().Ready(), 4)

	tm.pods.Mark()
	sandbox.Terminate(t, "controller")
	tm.kubectl(`patch deployment/lost --type=merge -p {"metadata":{"finalizers":null}}`)
	tm.kubectl("delete deployment/lost deployment/deleted --wait=false")
	tm.kubectl("delete deployment/orphaned --cascade=orphan --wait=false")
	tm.kubectl(`patch deployment/relabelled --type=merge -p {"metadata":{"labels":null}}`)
	await(t, "the garbage collector is done", 1, func() int {
		d := &appsv1.Deployment{}
		tm.get("orphaned", d)
		return len(d.Finalizers)
	})
	sandbox.Start(t, "controller")
	tm.kubectl("wait --for=delete deployment/deleted deployment/orphaned --timeout=1m")
	tm.awaitNotice("Deployment lost is gone from the hub")
	tm.awaitNotice("Deployment orphaned is gone from the hub")
	tm.awaitNotice("Deployment relabelled is no longer selected")
	expect(t, "slipway wait", tm.slipway("wait").Code, 0)
	deleted := tm.pods.History().Deleted()
	if len(deleted) != 1 || deleted[0].Labels["app"] != "deleted" {
		t.Fatalf("only the deleted Deployment was to go:\n%s", tm.pods.History().Transcript())
	}

	t.Log("What is applied again is taken back with no restart, and can then be deleted.")
	tm.pods.Mark()
	tm.apply(labelled("lost", "1", 1), labelled("orphaned", "1", 1))
	tm.kubectl("rollout status deployment/lost")
	tm.expectUntouched()
	tm.kubectl("delete deployment/lost")
	expect(t, "ready pods", tm.pods.History().Ready(), 2)
}

func TestDeletingTheNamespaceOnTheHubEndsAndLeavesThePods(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "closed")
	tm.release("selector: {}", split)
	tm.apply(settings, app.Deployment("web", "1", 3))
	tm.kubectl("rollout status deployment/web")

	tm.pods.Mark()
	namespace := &corev1.Namespace{}
	must(t, hub.Get(t.Context(), client.ObjectKey{Name: tm.name}, namespace))
	must(t, hub.Delete(t.Context(), namespace))
	// The Domain makes a new one.
	await(t, "the namespace is gone", true, func() bool {
		now := &corev1.Namespace{}
		must(t, client.IgnoreNotFound(hub.Get(t.Context(), client.ObjectKey{Name: tm.name}, now)))
		return now.UID != namespace.UID
	})
	tm.expectUntouched()
}

func TestTheHubHasRightsOnlyWhileADomainAsks(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "rights")
	tm.release("selector: {}", split)
	tm.apply(app.Deployment("web", "1", 1))
	tm.kubectl("rollout status deployment/web")
	expect(t, "the hub may patch Deployments here", hubMayPatchDeployments(t, tm.name), true)
	expect(t, "the hub may patch Deployments elsewhere", hubMayPatchDeployments(t, "default"), false)

	t.Log("A controller that answers for the Deployment on the hub is not fought.")
	web := &appsv1.Deployment{}
	tm.kubectl("scale deployment/web --replicas=2")
	tm.get("web", web)
	own := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"unavailableReplicas":7}}`, web.Generation)
	must(t, hub.Status().Patch(t.Context(), web, client.RawPatch(types.MergePatchType, own), client.FieldOwner("kube-controller-manager")))
	tm.awaitNotice("the hub starts pods itself")
	expect(t, "slipway wait", tm.slipway("wait").Code, 0)
	tm.get("web", web)
	expect(t, "the controller's count", web.Status.UnavailableReplicas, 7)

	tm.pods.Mark()
	tm.kubectl(`patch domain/rights --type=merge -p {"spec":{"plainObjects":false}}`)
	await(t, "the hub may patch Deployments", false, func() bool { return hubMayPatchDeployments(t, tm.name) })
	web = &appsv1.Deployment{}
	tm.get("web", web)
	expect(t, "finalizers", web.Finalizers, nil)
	expect(t, "the status", web.Status, appsv1.DeploymentStatus{})
	fleet.Eventually(t, patience, func() error {
		return contains(fmt.Sprint(meta.FindStatusCondition(tm.status().Conditions, v1alpha1.ConditionSourceFailing)), "spec.plainObjects")
	})
	tm.kubectl("delete deployment/web")
	tm.expectUntouched()
}

func hubMayPatchDeployments(t *testing.T, namespace string) bool {
	t.Helper()
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + v1alpha1.SystemNamespace + ":" + v1alpha1.HubName,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "patch", Group: "apps", Resource: "deployments"},
	}}
	review, err := sandbox.Hub.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{})
	must(t, err)
	return review.Status.Allowed
}
