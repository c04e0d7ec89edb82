// Package fleet runs a sandbox for a test, drives the real command line against it, and judges availability by watching
// the members' pods. In every test it also holds each Release's status to those pods. It knows nothing of Slipway's
// insides.
//
// It runs the executables that `make build` leaves in bin/, or those in the folder that SLIPWAY_BIN names.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/fields"
)

const sandboxTimeout = 10 * time.Minute

// Options are the flags of `slipway-sandbox up`. A zero value leaves the flag at its default.
type Options struct {
	Members       int
	Unjoined      int
	Nodes         int
	Pull          bool
	OwnNodes      bool
	Bare          bool
	APIOnly       bool
	Audit         bool
	PodStart      time.Duration
	HPAPeriod     time.Duration
	SilentAfter   time.Duration
	LeaseDuration time.Duration
	// GCPercent is 400 if it is zero, which saves the tests about a third of Kubernetes' CPU time.
	GCPercent int
}

func (o Options) flags() []string {
	flags := []string{
		"--bare=" + strconv.FormatBool(o.Bare),
		"--audit=" + strconv.FormatBool(o.Audit),
		"--gc-percent=" + strconv.Itoa(cmp.Or(o.GCPercent, 400)),
	}
	if o.APIOnly {
		flags = append(flags, "--api-only")
	}
	if o.Pull {
		flags = append(flags, "--pull")
	}
	if o.Unjoined != 0 {
		flags = append(flags, "--unjoined="+strconv.Itoa(o.Unjoined))
	}
	if o.OwnNodes {
		flags = append(flags, "--own-nodes")
	}
	if o.Members != 0 {
		flags = append(flags, "--members="+strconv.Itoa(o.Members))
	}
	if o.Nodes != 0 {
		flags = append(flags, "--nodes="+strconv.Itoa(o.Nodes))
	}
	if o.PodStart != 0 {
		flags = append(flags, "--pod-start="+o.PodStart.String())
	}
	if o.HPAPeriod != 0 {
		flags = append(flags, "--hpa-period="+o.HPAPeriod.String())
	}
	if o.SilentAfter != 0 {
		flags = append(flags, "--silent-after="+o.SilentAfter.String())
	}
	if o.LeaseDuration != 0 {
		flags = append(flags, "--lease-duration="+o.LeaseDuration.String())
	}
	return flags
}

// Fleet is a running sandbox. Tests may share one from several goroutines.
type Fleet struct {
	// Dir holds the kubeconfig and every process's log.
	Dir string
	Hub *Cluster
	// Members lists member-1 and onward: the joined ones, then the unjoined.
	Members []*Member
	// Controller is where the hub's controller serves health and metrics.
	Controller Endpoints

	bin       string
	guard     *exec.Cmd
	guardPipe io.Closer
	keepLogs  atomic.Bool
	observer  observer
}

// Up starts a sandbox. It ends with Down, or else when the test binary dies.
func Up(opts Options) (*Fleet, error) {
	bin, err := findBin()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "slipway-fleet-")
	if err != nil {
		return nil, err
	}
	f := &Fleet{Dir: dir, bin: bin}
	if err := f.startGuard(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err = f.sandbox(append([]string{"up"}, opts.flags()...)...); err == nil {
		err = f.connect()
	}
	if err != nil {
		f.KeepLogs()
		return nil, errors.Join(err, f.Down())
	}
	return f, nil
}

// New starts a sandbox for one test, and ends it when the test does.
func New(t testing.TB, opts Options) *Fleet {
	t.Helper()
	f, err := Up(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if !t.Failed() {
			if err := f.awaitTrueStatus(fields.Everything()); err != nil {
				t.Errorf("at the end of the sandbox: %v", err)
			}
		}
		if t.Failed() {
			f.KeepLogs()
		}
		if err := f.Down(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// Run runs the tests, ends the sandbox and returns the exit code for TestMain. If a test failed, the logs are kept.
func (f *Fleet) Run(m *testing.M) int {
	code := m.Run()
	if code == 0 {
		if err := f.awaitTrueStatus(fields.Everything()); err != nil {
			fmt.Fprintln(os.Stderr, "FAIL: at the end of the sandbox:", err)
			code = 1
		}
	}
	if code != 0 {
		f.KeepLogs()
	}
	if err := f.Down(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return max(code, 1)
	}
	return code
}

// KeepLogs makes Down leave the sandbox's directory, and print where it is.
func (f *Fleet) KeepLogs() { f.keepLogs.Store(true) }

// Down ends the sandbox and deletes its directory.
func (f *Fleet) Down() error {
	err := f.sandbox("down")
	if f.guard != nil {
		err = errors.Join(err, f.guardPipe.Close(), f.guard.Wait())
		f.guard = nil
	}
	if err != nil || f.keepLogs.Load() {
		fmt.Fprintln(os.Stderr, "The sandbox's logs are in", f.Dir)
		return err
	}
	return os.RemoveAll(f.Dir)
}

// Kubeconfig is the path of the administrator's kubeconfig, with the contexts hub (current) and member-N.
func (f *Fleet) Kubeconfig() string { return filepath.Join(f.Dir, "kubeconfig") }

// startGuard starts a `down` that waits on a pipe from this process, since a panic or a timeout runs no clean-up.
func (f *Fleet) startGuard() (err error) {
	f.guard = exec.Command(filepath.Join(f.bin, "slipway-sandbox"), "down", "--dir", f.Dir, "--after-stdin")
	f.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	f.guardPipe, err = f.guard.StdinPipe()
	if err != nil {
		return err
	}
	return f.guard.Start()
}

func (f *Fleet) sandbox(args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), sandboxTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(f.bin, "slipway-sandbox"), append(args, "--dir", f.Dir)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("slipway-sandbox %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

func findBin() (string, error) {
	bin := os.Getenv("SLIPWAY_BIN")
	if bin == "" {
		root, err := ModuleRoot()
		if err != nil {
			return "", err
		}
		bin = filepath.Join(root, "bin")
	}
	if _, err := os.Stat(filepath.Join(bin, "slipway-sandbox")); err != nil {
		return "", fmt.Errorf("%w: run `make sandbox`, or set SLIPWAY_BIN", err)
	}
	return filepath.Abs(bin)
}

// ModuleRoot returns the folder of the go.mod that the working directory lies under.
func ModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not in a Go module: set SLIPWAY_BIN")
}
