package gather

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/plain"
)

const web, worker = "Deployment.apps/web/", "Deployment.apps/worker/"

// see gathers with a view that has some files, and some deletions.
func (b *bench) see(names []string, deleted ...string) Result {
	view := plain.View{Files: map[string][]byte{}, Deleted: deleted}
	for _, name := range names {
		view.Files[name] = []byte("{}")
	}
	b.Objects = func(context.Context) (plain.View, error) { return view, nil }
	return b.poll()
}

func TestAnObjectGoesOnlyWhenItsDeletionIsSeen(t *testing.T) {
	b := newBench(t, "{objects: {selector: {}}}")
	has := func(result Result, want string) {
		t.Helper()
		if got := fmt.Sprint(plain.IDs(result.Bundle.Objects().Files), len(result.Bundle.Objects().Notices)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	has(b.see([]string{web, worker}), "[Deployment web Deployment worker] 0")
	has(b.see(nil), "[Deployment web Deployment worker] 2")
	b.Release.Spec.Manifests.From[0].Objects.Selector.MatchLabels = map[string]string{"mistyped": "yes"}
	has(b.see(nil, worker), "[Deployment web] 1")
	has(b.see(nil, web), "[] 0")
}

func TestAFirstViewThatMayLackWhatRunsIsNotTaken(t *testing.T) {
	b := newBench(t, "{objects: {selector: {}}}")
	refused := func(result Result, want string) {
		t.Helper()
		if result.Bundle != nil || !strings.Contains(fmt.Sprint(result.Err), want) {
			t.Fatalf("got %v, want an error with %q", result.Err, want)
		}
	}
	refused(b.see(nil), "no object on the hub matches")

	// The hub has been restored without the bundle, and with only some of the objects so far.
	b.Release.Status.Sources = []v1alpha1.ObservedSource{{Kind: v1alpha1.SourceObjects}}
	b.Release.Status.Components = []v1alpha1.ComponentStatus{{Name: "web", Workload: "Deployment/team/web"}, {Name: "worker", Workload: "Deployment/team/worker"}}
	refused(b.see([]string{web}), "Deployment worker runs in the members")

	b.Domain = &v1alpha1.Domain{}
	refused(b.see([]string{web, worker}), "spec.plainObjects")
	b.Domain.Spec.PlainObjects = true
	if result := b.see([]string{web, worker}); result.Err != nil {
		t.Fatal(result.Err)
	}
}
