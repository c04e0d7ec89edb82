package gather

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/sourcetest"
)

type files = sourcetest.Files

func TestMain(m *testing.M) {
	ServeChild()
	os.Exit(m.Run())
}

// bench gathers for one Release, each time from the bundle before.
type bench struct {
	*testing.T
	Request
	gatherer *Gatherer
	clock    *clocktesting.FakeClock
}

func newBench(t *testing.T, entry string, args ...any) *bench {
	t.Parallel()
	b := &bench{T: t, clock: clocktesting.NewFakeClock(time.Now())}
	b.gatherer, b.Release = New(b.clock.Now), releaseOf(t, "team", fmt.Sprintf(entry, args...))
	return b
}

func releaseOf(t *testing.T, namespace, entry string) *v1alpha1.Release {
	t.Helper()
	r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
	if err := yaml.UnmarshalStrict([]byte("["+entry+"]"), &r.Spec.Manifests.From); err != nil {
		t.Fatal(err)
	}
	return r
}

func (b *bench) join(name, version string) {
	m := v1alpha1.Member{ObjectMeta: metav1.ObjectMeta{Name: name}}
	m.Status.KubernetesVersion, m.Status.HealthySince = version, new(metav1.NowMicro())
	b.Members = append(b.Members, m)
}

func (b *bench) poll() Result {
	b.clock.Step(DefaultInterval)
	result := b.gatherer.Gather(b.Context(), b.Request)
	if result.Bundle != nil {
		b.Previous = result.Bundle
	}
	return result
}

// values polls, and returns the value of the ConfigMap `c` that each member gets.
func (b *bench) values() map[string]string {
	b.Helper()
	if err := b.poll().Err; err != nil {
		b.Fatal(err)
	}
	values, c := map[string]string{}, b.Previous.Charts()[0]
	for _, a := range c.Members {
		for _, o := range objectsInFiles(c.Outputs[a.Output].Files, "") {
			values[a.Member] = fmt.Sprint(o.Object["data"].(map[string]any)["v"])
		}
	}
	return values
}

func (b *bench) fails(invalid bool, words ...string) Result {
	b.Helper()
	result := b.poll()
	for _, word := range words {
		if result.Err == nil || !strings.Contains(result.Err.Error(), word) || IsInvalid(result.Err) != invalid {
			b.Fatalf("got %v (invalid: %t), want %q", result.Err, IsInvalid(result.Err), word)
		}
	}
	return result
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func configMap(value string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {v: "` + value + `"} }`
}

func chartOf(value string) files { return files{"templates/c.yaml": configMap(value)} }

func TestAChartIsRenderedOnceForEachInput(t *testing.T) {
	charts := sourcetest.NewCharts(t)
	charts.Publish("c", "1.0.0", chartOf("{{ .Capabilities.KubeVersion.Minor }} {{ randAlpha 9 }}"))
	b := newBench(t, "{chart: {repository: %s, name: c}}", charts.URL)
	b.join("a", "v1.30.0")
	first := b.values()["a"]

	b.gatherer = New(b.clock.Now)
	b.join("b", "v1.30.0")
	b.join("c", "v1.34.0")
	got := b.values()
	expect(t, "members that are alike", []string{got["a"], got["b"]}, []string{first, first})
	expect(t, "the other's version", got["c"][:2], "34")

	before := bundle.Digest(b.Previous)
	b.Members[0].Status.KubernetesVersion, b.Members = "v1.31.0", b.Members[:2]
	b.values()
	expect(t, "the bundle after an upgrade and a departure", bundle.Digest(b.Previous), before)
	expect(t, "downloads", charts.Count(".tgz"), 1)
}

func TestAMemberThatDoesNotAnswerIsLeftOutForNow(t *testing.T) {
	charts := sourcetest.NewCharts(t)
	charts.Publish("c", "1.0.0", chartOf(`{{ lookup "v1" "ConfigMap" "team" "c" | dig "data" "v" "new" }}`))
	b := newBench(t, "{chart: {repository: %s, name: c}}", charts.URL)
	b.join("a", "v1.30.0")
	b.join("b", "v1.30.0")
	silent := "b"
	b.Ask = func(_ context.Context, member string, _ v1alpha1.LookupOrder) (lookup.Answer, error) {
		if member == silent {
			return lookup.Answer{}, errors.New("no answer")
		}
		found, err := yaml.YAMLToJSON([]byte(configMap("of " + member)))
		return lookup.Answer{Objects: [][]byte{found}}, err
	}
	expect(t, "members", len(b.fails(false, "b has not said what it runs").Bundle.Charts()[0].Members), 1)
	silent = ""
	expect(t, "values", b.values(), map[string]string{"a": "of a", "b": "of b"})
}

func TestAFolderOfARepository(t *testing.T) {
	git := sourcetest.NewGit(t)
	git.Commit(files{
		"base/c.yaml": configMap("1"), "base/kustomization.yaml": "resources: [c.yaml]",
		"apps/prod/kustomization.yaml": "{resources: [../../base], namePrefix: prod-}", "apps/plain.yaml": configMap("2"),
		"apps/.hidden/x.yaml": "not: a manifest", "apps/README.md": "words", "escapes/kustomization.yaml": "resources: [../../outside]",
		"remote/kustomization.yaml": "resources: ['" + git.URL + "/base.yaml']", "empty/README.md": "",
	}.With(sourcetest.Chart("c", "1.0.0", nil).Under("charts/c")))
	b := newBench(t, "{git: {url: %s, path: apps}}", git.Address)
	content, err := b.poll().Bundle.Read(t.Context(), nil, b.Release, nil)
	expect(t, "objects", fmt.Sprint(content.Objects, err), "[ConfigMap c ConfigMap prod-c] <nil>")

	for path, cause := range map[string]string{
		"../x": "../x", "missing": "has no missing", "empty": "no .yaml", "charts": "charts/c is a chart", "escapes": "leaves the repository", "remote": "remote",
	} {
		b.Release.Spec.Manifests.From[0].Git.Path = path
		b.fails(true, "spec.manifests.from[0]", git.Address, cause)
	}
	expect(t, "requests for a remote base", git.Count("base.yaml"), 0)
	expect(t, "fetches", git.Fetches(), 1)
}

func TestAConfinedDomainStaysWithinItsSources(t *testing.T) {
	allowed, outside := sourcetest.NewCharts(t), sourcetest.NewCharts(t)
	outside.Publish("library", "1.0.0", chartOf("from outside"))
	allowed.Publish("c", "1.0.0", nil, "dependencies: [{name: library, version: 1.x, repository: '"+outside.URL+"'}]")
	b := newBench(t, "{chart: {repository: %s, name: c}}", allowed.URL)
	b.join("a", "v1.30.0")
	open := b.values()
	expect(t, "without confinement", open["a"], "from outside")
	asked := outside.Count("")

	// What the other Domain has downloaded is no way around.
	b.Previous, b.Domain = nil, &v1alpha1.Domain{Spec: v1alpha1.DomainSpec{Members: &metav1.LabelSelector{}}}
	b.fails(true, allowed.URL, "spec.sources")
	b.Domain.Spec.Sources = []string{allowed.URL}
	b.fails(true, "the dependency library", outside.URL, "spec.sources")
	allowed.Fail(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, outside.URL+r.URL.Path, http.StatusFound)
	})
	b.fails(true, outside.URL, "spec.sources")
	expect(t, "requests outside", outside.Count(""), asked)

	allowed.Fail(nil)
	b.Domain.Spec.Sources = append(b.Domain.Spec.Sources, outside.URL)
	expect(t, "with both", b.values(), open)
}

func TestOneTenantsSourceStallsNoOther(t *testing.T) {
	slow, quick := sourcetest.NewCharts(t), sourcetest.NewCharts(t)
	arrived, release := make(chan struct{}, 2*connectionsPerDomain), make(chan struct{})
	slow.Fail(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	})
	quick.Publish("c", "1.0.0", chartOf("1"))
	b := newBench(t, "{chart: {repository: %s, name: c}}", quick.URL)
	b.join("a", "v1.30.0")
	var others sync.WaitGroup
	defer others.Wait()
	defer close(release)
	for i := range cap(arrived) {
		r := releaseOf(t, "other", fmt.Sprintf("{chart: {repository: '%s/%d', name: c}}", slow.URL, i))
		others.Go(func() { b.gatherer.Gather(t.Context(), Request{Release: r}) })
	}
	for range connectionsPerDomain {
		<-arrived
	}
	done, err := acquire(t.Context(), b.gatherer.turnsOf("other").child, b.gatherer.children)
	expect(t, "taking the other Domain's child", err, nil)
	defer done()

	expect(t, "values", b.values(), map[string]string{"a": "1"})
	expect(t, "further connections of the other Domain", len(arrived), 0)
}

func TestASourceThatFailsKeepsItsLastContent(t *testing.T) {
	registry := sourcetest.NewRegistry(t)
	digest := registry.Push("shop", "1.0.0", files{"c.yaml": configMap("1")})
	b := newBench(t, "{oci: {url: %s/shop, ref: 1.x}}", registry.Address)
	first := b.poll()
	expect(t, "the pin", first.Bundle.Pins()[0], v1alpha1.ObservedSource{Kind: "OCI", Name: registry.Address + "/shop", Version: "1.0.0", Revision: digest})
	expect(t, "the next poll", first.Next, b.clock.Now().Add(DefaultInterval))

	registry.Push("shop", "1.1.0", files{"README.md": "no manifests"})
	expect(t, "the bundle", b.fails(true, "no .yaml").Bundle, first.Bundle)
	registry.RequireLogin("ci", "password")
	expect(t, "the bundle", b.poll().Bundle, first.Bundle)
}
