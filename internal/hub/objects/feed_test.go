package objects

import (
	"strconv"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/event"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/plain"
)

// feeding offers views of one Release's objects to a Feed whose events nobody reads.
type feeding struct {
	*Feed
	t       *testing.T
	release *v1alpha1.Release
}

func newFeeding(t *testing.T) feeding {
	f := feeding{Feed: NewFeed(), t: t, release: &v1alpha1.Release{}}
	f.release.Spec.Manifests.From = []v1alpha1.ManifestSource{{Objects: &v1alpha1.ObjectsSource{}}}
	f.publications, f.changes, f.stores = make(chan event.GenericEvent, 100), make(chan event.GenericEvent, 100), make(chan event.GenericEvent, 100)
	return f
}

func viewWith(content string) plain.View {
	return plain.View{Files: map[string][]byte{"a": []byte(content)}}
}

// at offers a view at some second, and returns how many have been published.
func (f feeding) at(second int, content string) int64 {
	f.offer(f.t.Context(), f.release, look{View: viewWith(content)}, time.Unix(int64(1000+second), 0))
	return f.Version(f.release)
}

func TestChangesInARowArePublishedTogether(t *testing.T) {
	f := newFeeding(t)
	for second, c := range []struct {
		content   string
		published int64
	}{{"1", 0}, {"2", 0}, {"3", 0}, {"3", 0}, {"3", 1}, {"3", 1}, {"3", 1}, {"4", 1}, {"4", 1}, {"4", 2}} {
		if got := f.at(second, c.content); got != c.published {
			t.Fatalf("second %d: %d views are published, want %d", second, got, c.published)
		}
	}
}

func TestAnObjectThatNeverRestsHoldsUpTheOthersForHalfAMinute(t *testing.T) {
	f := newFeeding(t)
	second := 0
	for ; f.at(second, strconv.Itoa(second)) == 0 && second < 60; second++ {
	}
	if second != 30 {
		t.Fatalf("the first view is published after %d seconds", second)
	}
}

func TestAReleaseIsSettlingUntilItsStatusHasTheLatestObjects(t *testing.T) {
	f := newFeeding(t)
	pin := func(revision string) v1alpha1.ObservedSource {
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceObjects, Revision: revision}
	}
	store := func(content string) {
		f.Stored(t.Context(), f.release, bundle.Entry{Source: pin(content), Files: viewWith(content).Files}, nil)
	}
	expect := func(when, pinned string, want bool) {
		t.Helper()
		if got := f.Settling(f.release, []v1alpha1.ObservedSource{pin(pinned)}); got != want {
			t.Fatalf("%s: got %v", when, got)
		}
	}
	expect("a new term knows nothing", "1", false)
	f.at(0, "1")
	store("1")
	expect("at rest", "1", false)
	f.at(10, "2")
	expect("in the quiet period", "1", true)
	store("2")
	expect("stored, and not yet judged", "1", true)
	expect("judged", "2", false)
	f.release.Generation++
	expect("the selector may have changed", "2", true)
}
