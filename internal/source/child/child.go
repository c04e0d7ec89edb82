// Package child runs work on other people's input in a process of its own, so that its time and memory can be bounded:
// nothing stops a template that loops, or a decompression that swells, within a Go program. The process is this same
// executable.
package child

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Limits on one task.
const (
	MaxTime   = 20 * time.Second
	MaxMemory = 512 << 20
)

const (
	envTask = "SLIPWAY_CHILD_TASK"

	exitMemory = 90
	exitTime   = 91
	// checkMemory is how often a child looks at its memory.
	checkMemory = 5 * time.Millisecond
)

// Error is a task's own failure, or a limit that it has passed. The same input gives it again.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// Task is a function that runs in a child. Gob must be able to encode In and Out.
type Task[In, Out any] struct {
	// Name says what it does, as in "rendering the chart", and tells it from the other tasks.
	Name string
	Do   func(In) (Out, error)
}

type reply[Out any] struct {
	Out     Out
	Failure string
}

// Run returns what Do returns in a child, which gets none of this process's environment.
func (t Task[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	var result reply[Out]
	if _, isChild := os.LookupEnv(envTask); isChild {
		// A program that does not serve its tasks would start itself without end.
		return result.Out, fmt.Errorf("%s: a child starts no other; the program must call child.Serve first", t.Name)
	}
	var request, response bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(in); err != nil {
		return result.Out, fmt.Errorf("%s: %w", t.Name, err)
	}
	self, err := os.Executable()
	if err != nil {
		return result.Out, fmt.Errorf("%s: %w", t.Name, err)
	}
	bounded, cancel := context.WithTimeout(ctx, MaxTime)
	defer cancel()
	cmd := exec.CommandContext(bounded, self)
	// Its standard error is dropped: a crash may print what it was given.
	cmd.Env, cmd.Stdin, cmd.Stdout = []string{envTask + "=" + t.Name, "GOMAXPROCS=2"}, &request, &response
	err = cmd.Run()
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return result.Out, ctx.Err()
	case bounded.Err() != nil, ended && exit.ExitCode() == exitTime:
		return result.Out, &Error{fmt.Sprintf("%s takes more than the limit of %s", t.Name, MaxTime)}
	case ended && exit.ExitCode() == exitMemory:
		return result.Out, &Error{fmt.Sprintf("%s takes more than the limit of %d MiB of memory", t.Name, MaxMemory>>20)}
	case ended && exit.Exited():
		return result.Out, &Error{t.Name + " has crashed, as it does if it needs far too much memory"}
	case err != nil:
		return result.Out, fmt.Errorf("%s: %w", t.Name, err)
	}
	if err := gob.NewDecoder(&response).Decode(&result); err != nil {
		return result.Out, fmt.Errorf("%s: reading the result: %w", t.Name, err)
	}
	if result.Failure != "" {
		return result.Out, &Error{result.Failure}
	}
	return result.Out, nil
}

// Servable is a Task of any types.
type Servable interface {
	name() string
	serve(in io.Reader, out io.Writer) error
}

func (t Task[In, Out]) name() string { return t.Name }

func (t Task[In, Out]) serve(r io.Reader, w io.Writer) error {
	var in In
	if err := gob.NewDecoder(r).Decode(&in); err != nil {
		return err
	}
	out, err := t.Do(in)
	result := reply[Out]{Out: out}
	if err != nil {
		result.Failure = err.Error()
	}
	return gob.NewEncoder(w).Encode(result)
}

// Serve does its task and exits, if this process is a child. A program that runs tasks calls it before anything else.
func Serve(tasks ...Servable) {
	name, isChild := os.LookupEnv(envTask)
	if !isChild {
		return
	}
	// The collector works harder before the limit is reached.
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	go func() { os.Exit(watch()) }()
	for _, t := range tasks {
		if t.name() == name && t.serve(os.Stdin, os.Stdout) == nil {
			os.Exit(0)
		}
	}
	os.Exit(1)
}

// watch returns an exit code once the process is at either limit. The parent watches the time too, but may have died.
func watch() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for began := time.Now(); time.Since(began) < MaxTime; time.Sleep(checkMemory) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > MaxMemory {
			return exitMemory
		}
	}
	return exitTime
}
