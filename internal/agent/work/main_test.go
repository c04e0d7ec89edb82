package work

import (
	"context"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/apitest"
)

// server is both the hub and the member of every test. It runs no controller.
var server apitest.Server

func TestMain(m *testing.M) { os.Exit(apitest.Main(m, &server)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// await waits for a watch or for the API server's own caches.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 2*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

// request is a write that the agent has sent to the member.
type request struct {
	Method, Path string
	// As is the user that it impersonated.
	As     string
	DryRun bool
}

func (r request) isRecord() bool {
	return strings.Contains(r.Path, "/namespaces/slipway-system/") ||
		strings.Contains(r.Path, "/namespaces/slipway-fleet-")
}

// requestLog notes the writes that go through a transport.
type requestLog struct {
	mu       sync.Mutex
	requests []request
	// answer, if set, may answer a write in place of the API server.
	answer func(request) *http.Response
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *requestLog) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodGet {
			return next.RoundTrip(r)
		}
		sent := request{r.Method, r.URL.Path, r.Header.Get("Impersonate-User"), r.URL.Query().Has("dryRun")}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.requests = append(l.requests, sent)
		if l.answer != nil {
			if response := l.answer(sent); response != nil {
				return response, nil
			}
		}
		return next.RoundTrip(r)
	})
}

// take returns the requests since the last call.
func (l *requestLog) take() []request {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.requests
	l.requests = nil
	return taken
}

// takeWrites is take without the dry runs.
func (l *requestLog) takeWrites() (writes []request) {
	for _, r := range l.take() {
		if !r.DryRun {
			writes = append(writes, r)
		}
	}
	return writes
}
