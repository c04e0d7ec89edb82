// Package tutorial_test types the commands of docs/tutorial.md at a sandbox, and checks the output that it shows.
package tutorial_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/test/fleet"
)

const (
	root     = "../.."
	replicas = 6
)

func TestTutorial(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(root, "docs/tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	steps, err := parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	r := newReader(t, steps)

	r.typeThrough("slipway install")
	// The sandbox's hub has no node to run the Deployment on.
	r.fleet.Start(t, "controller", "--slipway", filepath.Join(r.bin, "slipway"))
	r.typeThrough("production.yaml")

	pods := r.fleet.WatchPods(t, "default", "app=web")
	r.typeThrough("slipway set image")
	r.typeThrough("slipway promote")
	if started := pods.History().Started(); len(started) != 1 {
		t.Errorf("%d pods started before the approval, want the canary alone", len(started))
	}
	r.typeThrough("slipway leave")
	h := pods.History()
	if h.LowestReady() != replicas || h.HighestLive() != replicas+1 {
		t.Errorf("between %d ready and %d pods, want %d and %d", h.LowestReady(), h.HighestLive(), replicas, replicas+1)
	}
	broken := h.Where(func(p fleet.Pod) bool { return strings.HasSuffix(p.Image, "-broken") }).Started()
	if len(broken) > 0 {
		t.Errorf("the broken version reached %d pods of production", len(broken))
	}

	pods.Mark()
	r.typeThrough(steps[len(steps)-1].command)
	h = pods.History()
	if kept := h.In("member-1").Ready(); kept != replicas || len(h.Started())+len(h.Deleted()) > 0 {
		t.Errorf("letting go left %d pods in member-1, started %d and deleted %d",
			kept, len(h.Started()), len(h.Deleted()))
	}
}

// reader has a shell in a copy of the checkout's examples, and three clusters without Slipway.
type reader struct {
	t        *testing.T
	fleet    *fleet.Fleet
	bin, dir string
	left     []step
}

func newReader(t *testing.T, steps []step) *reader {
	bin, err := filepath.Abs(cmp.Or(os.Getenv("SLIPWAY_BIN"), filepath.Join(root, "bin")))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
		t.Fatal(err)
	}
	f := fleet.New(t, fleet.Options{
		Members:       2,
		Bare:          true,
		PodStart:      200 * time.Millisecond,
		LeaseDuration: 15 * time.Second,
	})
	return &reader{t: t, fleet: f, bin: bin, dir: dir, left: steps}
}

// typeThrough runs the steps up to the next one whose command has that text, and that one.
func (r *reader) typeThrough(text string) {
	r.t.Helper()
	last := slices.IndexFunc(r.left, func(s step) bool { return strings.Contains(s.command, text) })
	if last < 0 {
		r.t.Fatalf("the rest of the tutorial has no %q", text)
	}
	for _, s := range r.left[:last+1] {
		r.run(s)
	}
	r.left = r.left[last+1:]
}

func (r *reader) run(s step) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", s.command)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Second
	cmd.Env = append(os.Environ(), "KUBECONFIG="+r.fleet.Kubeconfig(),
		"PATH="+r.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	began := time.Now()
	output, err := cmd.CombinedOutput()
	r.t.Logf("$ %s  # %.1fs\n%s", s.command, time.Since(began).Seconds(), output)
	if code := cmd.ProcessState.ExitCode(); code != s.code {
		r.t.Fatalf("tutorial.md:%d: exit code %d (%v), want %d", s.line, code, err, s.code)
	}
	if line := missing(s.shown, string(output)); line != "" {
		r.t.Errorf("tutorial.md:%d: the output lacks %q", s.line, line)
	}
}
