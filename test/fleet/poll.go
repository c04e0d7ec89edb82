package fleet

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const pollInterval = 100 * time.Millisecond

// Eventually returns once check does not object, and fails the test with its last objection if time runs out first.
func Eventually(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(pollInterval) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %s: %v", timeout, err)
		}
	}
}

// Consistently fails the test if check objects at any time in the period.
func Consistently(t testing.TB, period time.Duration, check func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(pollInterval) {
		elapsed := time.Since(began)
		if err := check(); err != nil {
			t.Fatalf("after %s of %s: %v", elapsed.Round(time.Millisecond), period, err)
		}
		if elapsed >= period {
			return
		}
	}
}

// Await waits until a value is the wanted one.
func Await[T any](t testing.TB, timeout time.Duration, what string, want T, get func() T) {
	t.Helper()
	Eventually(t, timeout, func() error {
		if diff := cmp.Diff(want, get()); diff != "" {
			return fmt.Errorf("%s (-want +got):\n%s", what, diff)
		}
		return nil
	})
}
