package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// CommandTimeout is how long Slipway, or Wait on a background command, waits for the command to end.
const CommandTimeout = 5 * time.Minute

// Result is what a command left behind. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// String shows all of the result, for a test's failure message.
func (r Result) String() string {
	return fmt.Sprintf("exit code %d\n--- stdout\n%s--- stderr\n%s", r.Code, r.Stdout, r.Stderr)
}

// Slipway runs the real command line against the hub. Any exit code is a result; only a timeout fails the test.
func (f *Fleet) Slipway(t testing.TB, stdin string, args ...string) Result {
	t.Helper()
	return f.Background(t, stdin, args...).Wait(t)
}

// MustSlipway is Slipway for a command that has to succeed.
func (f *Fleet) MustSlipway(t testing.TB, stdin string, args ...string) Result {
	t.Helper()
	result := f.Slipway(t, stdin, args...)
	if result.Code != 0 {
		t.Fatalf("slipway %s: %s", strings.Join(args, " "), result)
	}
	return result
}

// Expect is Slipway for a command that has to end with a code, and say all of some things.
func (f *Fleet) Expect(t testing.TB, code int, stdin string, args []string, says ...string) Result {
	t.Helper()
	result := f.Slipway(t, stdin, args...)
	if result.Code != code {
		t.Fatalf("slipway %v: want exit code %d, got %s", args, code, result)
	}
	for _, text := range says {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Errorf("slipway %v does not say %q: %s", args, text, result)
		}
	}
	return result
}

// Command is a `slipway` that runs beside the test.
type Command struct {
	fleet          *Fleet
	cmd            *exec.Cmd
	kill           context.CancelFunc
	stdout, stderr output
	ended          chan struct{}
}

// Background starts the real command line and returns at once. The command is killed when the test ends.
func (f *Fleet) Background(t testing.TB, stdin string, args ...string) *Command {
	t.Helper()
	// Not t.Context(), which has already ended when a clean-up function runs a command.
	ctx, kill := context.WithCancel(context.Background())
	c := &Command{
		fleet: f,
		cmd:   exec.CommandContext(ctx, filepath.Join(f.bin, "slipway"), args...),
		kill:  kill,
		ended: make(chan struct{}),
	}
	c.cmd.Env = append(os.Environ(), "KUBECONFIG="+f.Kubeconfig(), "NO_COLOR=1")
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = strings.NewReader(stdin), &c.stdout, &c.stderr
	c.cmd.WaitDelay = time.Second
	if err := c.cmd.Start(); err != nil {
		kill()
		t.Fatalf("%v: run `make build`", err)
	}
	go func() {
		defer close(c.ended)
		_ = c.cmd.Wait() // the outcome is in ProcessState
	}()
	t.Cleanup(func() { c.Kill() })
	return c
}

// Wait returns when the command has ended.
func (c *Command) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-c.ended:
	case <-time.After(CommandTimeout):
		t.Fatalf("slipway %s did not end within %s: %s", strings.Join(c.cmd.Args[1:], " "), CommandTimeout, c.Kill())
	}
	c.fleet.observe(t, c.cmd.Args[1:], c.result())
	return c.result()
}

// Kill ends the command with SIGKILL, if it still runs.
func (c *Command) Kill() Result {
	c.kill()
	<-c.ended
	return c.result()
}

// Signal sends the command a signal, if it still runs.
func (c *Command) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := c.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		t.Fatal(err)
	}
}

// Running reports whether the command has yet to end.
func (c *Command) Running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// Stdout returns the command's standard output so far.
func (c *Command) Stdout() string { return c.stdout.String() }

// Stderr returns the command's standard error so far.
func (c *Command) Stderr() string { return c.stderr.String() }

func (c *Command) result() Result {
	return Result{Stdout: c.Stdout(), Stderr: c.Stderr(), Code: c.cmd.ProcessState.ExitCode()}
}

// output can be read while the command writes to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
