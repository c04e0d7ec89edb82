package sources

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/test/app"
)

const gated = "rollout: {steps: [{replicas: 1, approval: {}}]}"

func web(tag string) files { return files{"deploy/web.yaml": app.Deployment("web", tag, 2)} }

func from(entry string, args ...any) string {
	return "manifests: {from: [" + fmt.Sprintf(entry, args...) + "]}\n"
}

func TestAFailoverNeedsNoSource(t *testing.T) {
	a, git := newApp(t, "outage"), sourcetest.NewGit(t)
	commit := git.Commit(web("1"))
	spec := from("{git: {url: %s, path: deploy, interval: 1s}}", git.Address) +
		"placement: {mode: Split, selector: {matchLabels: {env: production}}, failover: {after: 1s, returnAfter: 1s}}\n"
	a.Apply(done, spec)

	git.Fail(sourcetest.Down)
	awaitCondition(t, a, v1alpha1.ConditionSourceFailing, git.Address)
	sandbox.Stop(t, "controller")
	sandbox.Start(t, "controller")
	sandbox.Cut(t, "member-2")
	await(t, "pods in the member that is left", 2, func() int { return running(a)["member-3 web:1"] })
	sandbox.Heal(t, "member-2")

	scaled := a.Apply(done, spec+"components: [{name: web, replicas: 4}]")
	must(t, lacking(scaled.Stderr, "warning", git.Address))
	await(t, "pods", map[string]int{"member-2 web:1": 2, "member-3 web:1": 2}, func() map[string]int { return running(a) })
	awaitPin(t, a, commit)

	git.Fail(nil)
	await(t, "failing", false, func() bool {
		return meta.IsStatusConditionTrue(statusOf(t, a).Conditions, v1alpha1.ConditionSourceFailing)
	})
}

func TestManyReleasesFetchARepositoryOnceForEachChange(t *testing.T) {
	const releases = 200
	newApp(t, "many")
	git, label := sourcetest.NewGit(t), map[string]string{"test": "many"}
	commit := func(value string) string {
		return git.Commit(files{"c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {v: '" + value + "'}}"})
	}
	awaitAll := func(revision string) {
		await(t, "Releases at the commit", releases, func() (n int) {
			var list v1alpha1.ReleaseList
			must(t, hub.List(t.Context(), &list, client.MatchingLabels(label)))
			for _, r := range list.Items {
				if len(r.Status.Sources) > 0 && r.Status.Sources[0].Revision == revision && r.Status.SpecRevision != "" {
					n++
				}
			}
			return n
		})
	}
	first := commit("1")
	for i := range releases {
		r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("many-", i), Labels: label}}
		r.Spec.Manifests.From = []v1alpha1.ManifestSource{{Git: &v1alpha1.GitSource{URL: git.Address}}}
		r.Spec.Manifests.From[0].Git.Interval = &metav1.Duration{Duration: 3 * time.Second}
		// What they would run is beside the point.
		r.Spec.Placement.Selector = &metav1.LabelSelector{MatchLabels: label}
		must(t, hub.Create(t.Context(), r))
	}
	awaitAll(first)
	expect(t, "fetches", git.Fetches(), 1)
	awaitAll(commit("2"))
	expect(t, "fetches", git.Fetches(), 2)
	must(t, hub.DeleteAllOf(t.Context(), &v1alpha1.Release{}, client.InNamespace("default"), client.MatchingLabels(label)))
}

func TestEachKindOfSourceRollsOutThroughTheGates(t *testing.T) {
	chart := func(tag string) files { return files{"templates/web.yaml": app.Deployment("web", tag, 2)} }
	// Each returns its entry, and a function that publishes an image's tag and returns the pin.
	for name, serve := range map[string]func(*testing.T) (string, func(tag string) string){
		"git": func(t *testing.T) (string, func(string) string) {
			git := sourcetest.NewGit(t)
			return "git: {path: deploy, url: " + git.Address, func(tag string) string { return git.Commit(web(tag)) }
		},
		"repository": func(t *testing.T) (string, func(string) string) {
			charts := sourcetest.NewCharts(t)
			charts.Publish("web", "2.0.0", chart("out-of-range"))
			return "chart: {name: web, version: 1.x, repository: " + charts.URL,
				func(tag string) string { return charts.Publish("web", "1."+tag+".0", chart(tag)) }
		},
		"registry": func(t *testing.T) (string, func(string) string) {
			registry := sourcetest.NewRegistry(t)
			registry.PushChart("web", "2.0.0", chart("out-of-range"))
			return "chart: {name: web, version: 1.x, repository: " + registry.Address + "/charts",
				func(tag string) string { return registry.PushChart("web", "1."+tag+".0", chart(tag)) }
		},
		"artifact": func(t *testing.T) (string, func(string) string) {
			registry := sourcetest.NewRegistry(t)
			return "oci: {url: " + registry.Address + "/web", func(tag string) string { return registry.Push("web", "latest", web(tag)) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t, name)
			entry, publish := serve(t)
			first := publish("1")
			a.Apply(done, from("{%s, interval: 1s}}", entry)+inStaging+"\n"+gated)
			awaitPin(t, a, first)

			a.Pods.Mark()
			awaitPin(t, a, publish("2"))
			wait(a, approval)
			expect(t, "new pods at the gate", running(a)["member-1 web:2"], 1)
			a.Do(done, "approve", "--wait", "--timeout", "4m")
			expect(t, "pods", running(a), map[string]int{"member-1 web:2": 2})
			expect(t, "the fewest ready", a.Pods.History().LowestReady(), 2)
		})
	}
}

func TestTheLastGoodRevisionOutlastsBadInput(t *testing.T) {
	t.Parallel()
	a, git := newApp(t, "bad-input"), sourcetest.NewGit(t)
	chart := func(template string) files {
		return sourcetest.Chart("web", "1.0.0", files{"templates/web.yaml": template}).Under("chart")
	}
	good := git.Commit(chart(app.Deployment("web", "1", 1)))
	git.RequireLogin("ci", "right-password")
	putSecret(t, "bad-input-login", map[string]string{"username": "ci", "password": "right-password"})
	entry := func(more string) string {
		return from("{git: {url: %s, interval: 1s, secret: {name: bad-input-login}, %s}}", git.Address, more) + inStaging
	}
	a.Apply(done, entry("path: chart"))
	a.Pods.Mark()

	broken := git.Commit(chart(`{{ fail "no such flavour" }}`))
	awaitCondition(t, a, v1alpha1.ConditionSourceFailing, git.Address, broken[:12], "no such flavour")
	must(t, lacking(a.Do(done, "status").Stdout, "source failing", "no such flavour", good[:12]))
	putSecret(t, "bad-input-login", map[string]string{"username": "ci", "password": "wrong-password"})
	awaitCondition(t, a, v1alpha1.ConditionSourceFailing, git.Address, "credentials")
	putSecret(t, "bad-input-login", map[string]string{"username": "ci", "password": "right-password"})

	must(t, lacking(a.Apply(invalid, entry("path: ../elsewhere")).Stderr, git.Address, "../elsewhere"))
	must(t, lacking(a.Apply(invalid, entry("path: chart, ref: v9")).Stderr, git.Address, "v9"))
	var r v1alpha1.Release
	must(t, hub.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: a.Name}, &r))
	before := r.DeepCopy()
	r.Spec.Manifests.From[0].Git.Ref = "v9"
	must(t, hub.Patch(t.Context(), &r, client.MergeFrom(before)))
	must(t, lacking(wait(a, failed).Stderr, git.Address, "v9"))
	expect(t, "pods touched", len(a.Pods.History().Started())+len(a.Pods.History().Deleted()), 0)

	git.Run("tag", "v9", git.Commit(chart(app.Deployment("web", "2", 1))))
	await(t, "pods", map[string]int{"member-1 web:2": 1}, func() map[string]int { return running(a) })
}
