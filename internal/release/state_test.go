package release

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/render"
)

// accepting returns the state after a spec with a Deployment of each name, and adds its revision to the catalog.
func accepting(t *testing.T, s State, catalog *Catalog, spec string, deployments ...string) State {
	t.Helper()
	r := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"}}
	if err := yaml.UnmarshalStrict([]byte(spec), &r.Spec); err != nil {
		t.Fatal(err)
	}
	var objects []*unstructured.Unstructured
	for _, name := range deployments {
		object := &unstructured.Unstructured{}
		const text = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {replicas: 4,
  selector: {matchLabels: {app: NAME}},
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: main, image: NAME}]}}}}`
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "NAME", name)), object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	revision, components, err := render.Snapshot(r, objects)
	if err != nil {
		t.Fatal(err)
	}
	catalog.Add(revision)
	return s.WithSpec(r, revision.ID, components)
}

func blank() (State, *Catalog) { return State{Ledger: &ledger.Ledger{}}, NewCatalog("default.shop") }

func TestStateSurvivesStorage(t *testing.T) {
	s, catalog := blank()
	s = accepting(t, s, catalog, "rollout: {steps: [{replicas: 25%, soak: 1m, approval: {}}]}", "web")
	written, err := s.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	opened, err := Open(payload.Compress(written))
	if err != nil {
		t.Fatal(err)
	}
	// The hub writes when these bytes change, so a restart must not change them.
	if again, err := opened.Marshal(); err != nil || !bytes.Equal(again, written) {
		t.Errorf("got %s (%v), want %s", again, err, written)
	}
}

func TestOpenRefusesWhatItCannotTrust(t *testing.T) {
	for _, c := range []struct {
		stored []byte
		want   string
	}{
		{[]byte("not gzip"), "damaged"},
		{payload.Compress([]byte(`{"ledger":`)), "damaged"},
		{payload.Compress([]byte(`{"ledger":null}`)), "damaged"},
		{payload.Compress([]byte(`{"format":99,"ledger":{}}`)), "upgrade"},
	} {
		_, err := Open(c.stored)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "%!") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestPolicyLastsAsLongAsARevisionHasItsWorkload(t *testing.T) {
	workloads := func(s State) (names []string) {
		for _, p := range s.Spec.Policies {
			names = append(names, p.Name)
		}
		return names
	}
	s, catalog := blank()
	s = accepting(t, s, catalog, "", "cart", "web")
	s.Ledger.Completed = []string{s.Spec.Revision}
	s = accepting(t, s, catalog, "", "web")
	if !slices.Equal(workloads(s), []string{"cart", "web"}) {
		t.Errorf("while a rollback can bring cart back, there are policies for %v", workloads(s))
	}
	s.Ledger.Completed = nil
	s = accepting(t, s, catalog, "", "web")
	if !slices.Equal(workloads(s), []string{"web"}) {
		t.Errorf("once its revision is collected, there are policies for %v", workloads(s))
	}
}

func TestOldRevisionsAreNeededOnlyForARollback(t *testing.T) {
	s := State{
		Spec:   &Spec{Revision: "c"},
		Ledger: &ledger.Ledger{Completed: []string{"b", "a"}, Requests: v1alpha1.Requests{Rollback: "a@1"}},
	}
	for request, want := range map[string]bool{"": false, "a@1": false, "a@2": true} {
		got := s.Needed(v1alpha1.Requests{Rollback: request})
		if slices.Contains(got, "a") != want || !slices.Contains(got, "c") {
			t.Errorf("with the request %q, the pass needs %v", request, got)
		}
	}
	if got := s.Kept(); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("kept are %v", got)
	}
}

func TestStorageTellsAWaveWithNoStepsFromOneWithoutItsOwn(t *testing.T) {
	s, catalog := blank()
	written, err := accepting(t, s, catalog, "rollout: {waves: [{steps: []}, {}, {steps: [{replicas: 1}]}]}", "web").Marshal()
	if err != nil {
		t.Fatal(err)
	}
	if s, err = Open(payload.Compress(written)); err != nil {
		t.Fatal(err)
	}
	if waves := s.Spec.Waves; waves[0].Steps == nil || waves[1].Steps != nil || waves[2].Steps[0].Name == "" {
		t.Errorf("got %s", written)
	}
}
