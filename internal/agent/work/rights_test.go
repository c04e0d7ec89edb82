package work

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/domain"
)

// setUpDomain gives the Release's Domain its rights, and tells the hub.
func (h *harness) setUpDomain() {
	h.t.Helper()
	ctx, order := h.t.Context(), &v1alpha1.DomainOrder{Name: h.namespace, Baseline: true}
	// All Domains share the role, and parallel tests would race to create it.
	must(h.t, client.IgnoreAlreadyExists(server.Client.Create(ctx, access.Role(h.fleet))))
	must(h.t, domain.SetUp(ctx, server.Client, h.fleet, order))
	work := &v1alpha1.Work{
		ObjectMeta: metav1.ObjectMeta{Namespace: h.work.Namespace, Name: v1alpha1.DomainWorkName(h.namespace)},
		Spec:       v1alpha1.WorkSpec{Action: v1alpha1.ActionSetUp, Order: 1, Domain: order},
	}
	must(h.t, server.Client.Create(ctx, work))
	must(h.t, h.conn.Link.Answer(ctx, work, nil))
	await(h.t, "the Domain has its rights", h.domainHasRights)
}

func (h *harness) domainHasRights() bool {
	key := client.ObjectKey{Namespace: h.namespace, Name: "any"}
	err := h.conn.Member.Reader(apply.Rights{Confined: h.namespace}).Get(h.t.Context(), key, &corev1.ConfigMap{})
	return !apierrors.IsForbidden(err)
}

// expectWritesAsDomain fails unless the Release's objects have been written, and only as its Domain.
func (h *harness) expectWritesAsDomain() {
	h.t.Helper()
	users := map[string]bool{}
	for _, r := range h.log.take() {
		if !r.isRecord() {
			users[r.As] = true
		}
	}
	account := accountUser(h.fleet.Namespace(), "slipway-domain-"+h.namespace)
	expect(h.t, "the users that wrote", users, map[string]bool{account: true})
}

func confined(spec v1alpha1.WorkSpec) v1alpha1.WorkSpec {
	spec.Confined = true
	return spec
}

func TestAConfinedOrderWaitsForItsDomainAndHasOnlyItsRights(t *testing.T) {
	h := newHarness(t)
	h.order(confined(h.runObjects(h.settings("a"))))
	h.pass()
	h.clock.Step(longestHold)
	expect(t, "the pass is tried again", h.pass().err != nil, true)
	h.expectProblem(h.readWork().Status, false, "the Domain "+h.namespace+" is not set up yet")
	expect(t, "the requests", h.log.take(), nil)

	h.setUpDomain()
	expect(t, "done", h.report().Done, true)
	h.expectWritesAsDomain()

	h.order(confined(h.runObjects(h.settings("b"), h.object("LimitRange/mine", ""))))
	h.expectProblem(h.report(), true, "LimitRange", "forbidden", "slipway-domain-"+h.namespace)
	h.expectOnlyRecordWritten()
}

func TestAHandOverIsMadeAsTheDomainUnderAnyOrder(t *testing.T) {
	h := newHarness(t)
	h.setUpDomain()
	running := h.beginHandOver(true, "")
	h.expectWritesAsDomain()

	h.order(v1alpha1.WorkSpec{Action: v1alpha1.ActionReport})
	h.restart()
	h.converge()
	h.expectHandedOver(running)
	h.expectWritesAsDomain()
}

func TestAReleaseLeavesAsItsDomainThoughTheOrderDoesNotSaySo(t *testing.T) {
	t.Parallel()
	for action, left := range map[v1alpha1.WorkAction][]string{
		v1alpha1.ActionRemove: nil,
		v1alpha1.ActionKeep:   {"Deployment/web", "ConfigMap/settings"},
	} {
		t.Run(string(action), func(t *testing.T) {
			h := newHarness(t)
			h.setUpDomain()
			h.run(confined(h.runAll(h.web("v1"), 1, h.settings("a"))))
			h.log.take()

			h.restart()
			h.run(v1alpha1.WorkSpec{Action: action})
			h.expectWritesAsDomain()
			expect(t, "what is left", h.names("Deployment", "ConfigMap"), left)
		})
	}
}

func TestWideningADomainEndsARemovalThatItsRightsHoldUp(t *testing.T) {
	h := newHarness(t)
	h.run(h.runObjects(h.settings("a"), h.object("LimitRange/mine", "")))
	h.setUpDomain()
	h.order(confined(h.runObjects(h.settings("a"))))
	h.report()
	h.order(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	h.expectProblem(h.report(), true, "LimitRange", "forbidden")

	setUp, err := h.conn.Link.Work(t.Context(), v1alpha1.DomainWorkName(h.namespace))
	must(t, err)
	setUp.Spec.Domain.Baseline = false
	must(t, server.Client.Update(t.Context(), setUp))
	expect(t, "done", h.report().Done, true)
	expect(t, "what is left", h.names("LimitRange", "ConfigMap"), nil)
}

func TestARemovalEndsWhenTheDomainsNamespaceIsGone(t *testing.T) {
	h := newHarness(t)
	h.setUpDomain()
	h.run(confined(h.runAll(h.web("v1"), 1, h.settings("a"))))

	// This is what the namespace controller does.
	ctx, namespace := t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: h.namespace}}
	must(t, server.Client.Delete(ctx, namespace))
	for _, id := range h.names("Deployment", "ReplicaSet", "ConfigMap") {
		h.remove(id)
	}
	must(t, server.Client.Delete(ctx, access.Binding(h.fleet, h.namespace)))
	must(t, server.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace))
	namespace.Spec.Finalizers = nil
	must(t, server.Client.SubResource("finalize").Update(ctx, namespace))
	await(t, "the Domain has lost its rights", func() bool { return !h.domainHasRights() })

	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	_, recorded := h.record()
	expect(t, "a record is left", recorded, false)
}
