package render_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
)

// The golden files hold what the first release computed. A build that computes other values for the same input
// restarts the pods of running fleets, so a line changes only together with its input.

func TestExamplesKeepTheirHashes(t *testing.T) {
	var got strings.Builder
	for _, files := range [][]string{
		{"blue-green"},
		{"gitops/release.yaml", "gitops/app"},
		{"milvus"},
		{"parties/template.yaml", "parties/release.yaml"},
		{"shop"},
	} {
		name, _, _ := strings.Cut(files[0], "/")
		for i, file := range files {
			files[i] = filepath.Join("..", "..", "examples", file)
		}
		set := read(t, files...)
		around := render.Surroundings{Templates: map[string]*v1alpha1.Template{}}
		for _, template := range set.Templates {
			around.Templates[template.Name] = template.Template
		}
		got.WriteString(hashes(t, name, around, set.Release, set))

		if len(set.Templates) > 0 {
			// Parties in different members also get routes, and call each other through gateways.
			around.Members = map[string][]string{"guest": {"a"}, "host": {"b"}}
			around.Gateways = map[string]*v1alpha1.DomainGateway{
				"alice": {Namespace: "edge", Name: "parties", Host: "parties.alice.example", Port: 443},
				"bob":   {Namespace: "edge", Name: "parties", Host: "parties.bob.example", Port: 443},
			}
			got.WriteString(hashes(t, name+"+gateways", around, set.Release, set))
		}
	}
	set := read(t, filepath.Join("testdata", "tutorial.yaml"))
	got.WriteString(hashes(t, "tutorial", render.Surroundings{}, set.Release, set))
	wantGolden(t, "examples.golden", got.String())
}

func read(t *testing.T, paths ...string) *manifest.Set {
	t.Helper()
	set, err := source.ReadFiles(paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// hashes lists all that identifies a Release's content, for a member that hosts every component.
func hashes(
	t *testing.T, name string, around render.Surroundings, release *v1alpha1.Release, set *manifest.Set,
) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	revision, components, err := around.SnapshotAs(1, release, manifest.Unstructured(set.Objects))
	check(err)
	stored, err := render.Encode(revision)
	check(err)
	policies, err := json.Marshal(components)
	check(err)

	revision, err = render.Decode(stored)
	check(err)
	var member render.Member
	for _, party := range revision.Parties {
		member.Parties = append(member.Parties, party.Ref)
	}
	rendered, err := revision.Render(revision.Variant(member))
	check(err)
	digest, _, err := payload.Encode("team."+release.Name, rendered.Payload)
	check(err)

	var lines strings.Builder
	fmt.Fprintln(&lines, name, "revision", revision.ID)
	fmt.Fprintln(&lines, name, "stored", payload.Digest(stored))
	fmt.Fprintln(&lines, name, "policies", payload.Digest(policies))
	fmt.Fprintln(&lines, name, "payload", digest)
	for _, w := range rendered.Payload.Workloads {
		fmt.Fprintln(&lines, name, "intent", w.Ref, w.Hash)
	}

	newest, _, err := around.Snapshot(release, manifest.Unstructured(set.Objects))
	check(err)
	current, err := newest.Render(newest.Variant(member))
	check(err)
	for _, w := range current.Payload.Workloads {
		if first := rendered.Payload.Workload(w.Ref); first.Hash != w.Hash {
			t.Errorf("%s: format %d changes the intent hash of %s", name, render.Format, w.Ref)
		}
	}
	return lines.String()
}

func wantGolden(t *testing.T, file, got string) {
	t.Helper()
	want, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("testdata/%s (-want +got):\n%s", file, diff)
	}
}
