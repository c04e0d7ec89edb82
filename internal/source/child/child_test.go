package child

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// obeying is a task that does what its input says.
func obeying() Task[string, []string] {
	return Task[string, []string]{Name: "the task", Do: func(order string) ([]string, error) {
		switch order {
		case "show the environment":
			return os.Environ(), nil
		case "fail":
			return []string{"so far"}, errors.New("it has failed")
		case "panic":
			panic("s3cret")
		case "wait":
			time.Sleep(time.Hour)
		case "run out of time":
			os.Exit(exitTime)
		case "eat memory":
			for kept := [][]byte{}; ; {
				kept = append(kept, bytes.Repeat([]byte{1}, 32<<20))
			}
		case "start a child":
			return obeying().Run(context.Background(), "echo")
		}
		return []string{order}, nil
	}}
}

func TestMain(m *testing.M) {
	Serve(Task[int, int]{Name: "another task"}, obeying())
	os.Exit(m.Run())
}

func TestRun(t *testing.T) {
	t.Setenv("TOKEN", "s3cret")
	for _, tt := range []struct{ order, want, err string }{
		{"echo", "echo", ""},
		{"show the environment", "SLIPWAY_CHILD_TASK=the task,GOMAXPROCS=2", ""},
		{"fail", "so far", "it has failed"},
		{"panic", "", "the task has crashed, as it does if it needs far too much memory"},
		{"run out of time", "", "the task takes more than the limit of 20s"},
		{"eat memory", "", "the task takes more than the limit of 512 MiB of memory"},
		{"start a child", "", "the task: a child starts no other; the program must call child.Serve first"},
	} {
		t.Run(tt.order, func(t *testing.T) {
			got, err := obeying().Run(t.Context(), tt.order)
			if strings.Join(got, ",") != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
			failure, own := errors.AsType[*Error](err)
			if (err == nil) != (tt.err == "") || (err != nil && (!own || failure.Message != tt.err)) {
				t.Errorf("got the error %#v, want %q", err, tt.err)
			}
		})
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	began := time.Now()
	if _, err := obeying().Run(ctx, "wait"); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) >= MaxTime {
		t.Errorf("got %v after %s, want the caller's own error at once", err, time.Since(began))
	}
}

func TestWatchEndsAtTheTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if code := watch(); code != exitTime || time.Since(began) != MaxTime {
			t.Errorf("got the exit code %d after %s", code, time.Since(began))
		}
	})
}
