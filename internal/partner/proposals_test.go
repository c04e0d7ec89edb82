package partner

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestStoreKeepsWhatIsProposedAndWhatRuns(t *testing.T) {
	cluster := fake.NewClientBuilder().Build()
	read := func(name string) ([]byte, error) { return []byte(name), nil }
	if err := Store(t.Context(), cluster, "", "alice.other", []string{"x"}, "", false, read); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		name, payloads, running string
		removed                 bool
		// want lists the stored proposals, with a star on the one that runs.
		want string
	}{
		{"a first proposal", "a", "", false, "a x"},
		{"it runs", "a", "a", false, "a* x"},
		{"the running one stays beside a new proposal", "b", "", false, "a* b x"},
		{"a replaced proposal goes", "c", "", false, "a* c x"},
		{"a rollout moves the mark", "a c", "c", false, "a c* x"},
		{"the old one goes after it", "c", "c", false, "c* x"},
		{"the Release is removed", "", "", true, "x"},
	} {
		err := Store(t.Context(), cluster, "", "alice.app", strings.Fields(step.payloads), step.running, step.removed, read)
		if err != nil {
			t.Fatal(err)
		}
		proposals, err := List(t.Context(), cluster, "")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range proposals {
			if p.Running {
				p.ID += "*"
			}
			got = append(got, p.ID)
		}
		slices.Sort(got)
		if strings.Join(got, " ") != step.want {
			t.Errorf("%s: got %q, want %q", step.name, got, step.want)
		}
	}
}
