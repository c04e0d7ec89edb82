package work

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/domain"
	"slipway.dev/slipway/internal/install"
)

// eachPair runs a test with two fleets that have a Release of one name in one namespace.
func eachPair(t *testing.T, test func(t *testing.T, first, second *harness)) {
	t.Parallel()
	for _, pair := range [][2]v1alpha1.Fleet{{"", "acme"}, {"acme", ""}, {"acme", "zeta"}} {
		t.Run(string(pair[0]+" then "+pair[1]), func(t *testing.T) {
			t.Parallel()
			name := server.Namespace(t)
			work := v1alpha1.WorkName(name, "shop")
			test(t, harnessFor(t, pair[0], name, name, work), harnessFor(t, pair[1], name+"-2", name, work))
		})
	}
}

func adopting(spec v1alpha1.WorkSpec) v1alpha1.WorkSpec {
	spec.Adopt = true
	return spec
}

// versions returns the resource versions of some objects, which must exist.
func (h *harness) versions(ids ...string) (versions []string) {
	h.t.Helper()
	for _, id := range ids {
		versions = append(versions, h.field(id, "metadata.resourceVersion"))
	}
	return versions
}

func TestFleetsRunAndRemoveReleasesOfOneNameSideBySide(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second *harness) {
		first.run(first.runAll(first.web("v1"), 3, first.settings("a")))
		theirs := []string{"Deployment/web", "ConfigMap/settings"}
		before := first.versions(theirs...)

		api := second.workload("Deployment/api", "v1", "selector: {matchLabels: {app: web}},", "")
		second.expectCells(second.run(second.runAll(api, 2, second.service())), available("v1", 2))
		first.expectCells(first.report(), available("v1", 3))
		second.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})

		expect(t, "what is left", first.names("Deployment", "ConfigMap", "Service"), theirs)
		expect(t, "its versions", first.versions(theirs...), before)
		_, recorded := first.record()
		expect(t, "the first has its record", recorded, true)
	})
}

func TestASecondFleetNeitherTakesNorDeletesAnObject(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second *harness) {
		first.run(first.runAll(first.web("v1"), 3, first.settings("a")))
		theirs := []string{"Deployment/web", "ConfigMap/settings"}
		before := first.versions(theirs...)
		for about, spec := range map[string]v1alpha1.WorkSpec{
			"web":      second.runAll(second.web("v2"), 1),
			"settings": second.runObjects(second.settings("b")),
		} {
			for _, spec := range []v1alpha1.WorkSpec{spec, adopting(spec)} {
				second.order(spec)
				second.expectProblem(second.report(), true, about, "belongs to another fleet")
			}
		}
		second.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
		expect(t, "the versions", first.versions(theirs...), before)
	})
}

func TestAnObjectThatLosesItsMarksStaysItsFleets(t *testing.T) {
	t.Parallel()
	for name, strip := range map[string]func(*unstructured.Unstructured){
		"labels": func(u *unstructured.Unstructured) { u.SetLabels(nil) },
		"all": func(u *unstructured.Unstructured) {
			u.SetAnnotations(nil)
			u.SetLabels(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachPair(t, func(t *testing.T, first, second *harness) {
				first.rewriteMetadata("configmaps", strip)
				first.run(first.runObjects(first.settings("a")))
				second.order(adopting(second.runObjects(second.settings("b"))))
				second.expectProblem(second.report(), true, "belongs to another fleet")

				query := v1alpha1.ObjectQuery{APIVersion: "v1", Kind: "ConfigMap", Namespace: first.namespace, Name: "settings"}
				ask := &v1alpha1.Work{Spec: adopting(v1alpha1.WorkSpec{
					Lookup: &v1alpha1.LookupOrder{Work: first.work.Name, Objects: []v1alpha1.ObjectQuery{query}},
				})}
				for h, sees := range map[*harness]bool{first: true, second: false} {
					answer, err := LookUp(t.Context(), h.conn, ask)
					must(t, err)
					expect(t, "a chart of "+h.fleet.Describe()+" sees it", answer.Objects[0] != nil, sees)
				}
			})
		})
	}
}

func TestOfTwoFleetsThatFindAnObjectMissingOnlyTheFirstGetsIt(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second *harness) {
		release, _, _ := second.newRelease()
		writer := release.Writer(apply.Rights{})
		stamped, err := writer.Stamp(second.settings("b"), nil)
		must(t, err)
		first.run(first.runObjects(first.settings("a")))

		if err := writer.Apply(t.Context(), stamped, nil); !errors.Is(err, apply.ErrOtherFleet) {
			t.Errorf("the second write gives %v", err)
		}
		expect(t, "the data", first.field("ConfigMap/settings", "data.key"), `"a"`)
	})
}

func TestAWorkloadThatOneFleetKeepsIsAdoptedByAnotherWithItsPods(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second *harness) {
		first.run(first.runAll(first.web("v1"), 2))
		first.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionKeep})
		running := first.names("ReplicaSet")

		spec := second.runAll(second.web("v1"), 2)
		second.order(spec)
		second.expectProblem(second.report(), true, "--adopt")
		second.expectCells(second.run(adopting(spec)), available("v1", 2))
		expect(t, "ReplicaSets", second.names("ReplicaSet"), running)
	})
}

func TestLettingGoOfOneFleetLeavesAnothersGuardAndCosts(t *testing.T) {
	eachPair(t, func(t *testing.T, h, other *harness) {
		h.run(withGuard(h.runAll(h.web("v1"), 3, h.userBudget("mine", ownBudget))))
		h.startPod("web", "a", nil)
		h.setNode("a", "unschedulable: true")
		h.awaitLeaving("a")
		// An adopted pod has none.
		h.edit("Pod/a", "metadata: {labels: {slipway.dev/release: null, slipway.dev/release-namespace: null}}")
		cluster, before := client.NewNamespacedClient(server.Client, h.namespace), h.versions("PodDisruptionBudget/mine", "Pod/a")

		must(t, install.LetGo(t.Context(), cluster, other.fleet))
		expect(t, "the versions", h.versions("PodDisruptionBudget/mine", "Pod/a"), before)
		must(t, install.LetGo(t.Context(), cluster, h.fleet))
		h.expectBudget("web", "mine: minAvailable 2")
		expect(t, "the pod's annotations", h.annotationsOf("a"), nil)
	})
}

func TestDomainsOfOneNameHaveTheirOwnAccountsAndQuotas(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second *harness) {
		first.setUpDomain()
		second.setUpDomain()
		for h, name := range map[*harness]string{first: "a", second: "b"} {
			h.run(confined(h.runObjects(h.object("ConfigMap/"+name, ""))))
			h.expectWritesAsDomain()
		}

		order := &v1alpha1.DomainOrder{Name: first.namespace, Baseline: true, Quota: corev1.ResourceList{"pods": {}}}
		must(t, domain.SetUp(t.Context(), server.Client, first.fleet, order))
		must(t, domain.SetUp(t.Context(), server.Client, second.fleet, &v1alpha1.DomainOrder{Name: first.namespace}))
		expect(t, "the quotas", first.names("ResourceQuota"), []string{first.fleet.Qualify("ResourceQuota/slipway")})
	})
}

func TestNoDomainIsGivenAFleetsNamespace(t *testing.T) {
	t.Parallel()
	err := domain.SetUp(t.Context(), server.Client, "", &v1alpha1.DomainOrder{Name: "slipway-terms-acme"})
	if !apply.Rejects(err) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestANamedFleetUpdatesAndHearsOfAReleaseWithALongNamespace(t *testing.T) {
	t.Parallel()
	name := server.Namespace(t)
	h := harnessFor(t, "acme", name, name, v1alpha1.WorkName(name+strings.Repeat("x", 63-len(name)), "shop"))
	running := h.beginHandOver(false, "")
	h.converge()
	h.expectHandedOver(running)

	before := h.notified.Load()
	h.edit("Deployment/web", "spec: {minReadySeconds: 1}")
	await(t, "the Work is notified", func() bool { return h.notified.Load() > before })
}
