// Package sources tests charts, Git and registries from real servers on loopback, and promotion between environments.
package sources

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

const patience = 2 * time.Minute

// Exit codes.
const (
	done     = 0
	invalid  = 2
	failed   = 3
	approval = 4
)

const (
	inStaging    = "placement: {mode: Split, selector: {matchLabels: {env: staging}}}"
	inProduction = "placement: {mode: Split, selector: {matchLabels: {env: production}}}"
)

type files = sourcetest.Files

// The sandbox has member-1 in staging, and the others in production. The last is a pull member.
var (
	sandbox *fleet.Fleet
	hub     client.Client
	setUp   sync.Once
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	var err error
	sandbox, err = fleet.Up(fleet.Options{Members: 2, Unjoined: 1, PodStart: 200 * time.Millisecond, SilentAfter: 8 * time.Second})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(sandbox.Run(m))
}

// newApp starts a test that has the sandbox to itself, unless it has called Parallel.
func newApp(t *testing.T, name string) *app.App {
	t.Helper()
	setUp.Do(func() {
		var err error
		hub, err = kube.NewClient(sandbox.Hub.Config, time.Minute)
		must(t, err)
		sandbox.MustSlipway(t, "", sandbox.Members[2].JoinArgs(true)...)
		sandbox.Start(t, "agent-3")
		for i, labels := range []string{`"env":"staging","region":"eu"`, `"env":"production","region":"eu"`, `"env":"production","region":"us"`} {
			await(t, "the member is ready", true, func() bool {
				return meta.IsStatusConditionTrue(label(t, sandbox.Members[i].Name, labels).Status.Conditions, v1alpha1.ConditionReady)
			})
		}
	})
	return app.New(t, sandbox, name)
}

// label merges some labels, written as in JSON, into a member's.
func label(t *testing.T, name, labels string) *v1alpha1.Member {
	t.Helper()
	member := &v1alpha1.Member{ObjectMeta: metav1.ObjectMeta{Name: name}}
	must(t, hub.Patch(t.Context(), member, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{`+labels+`}}}`))))
	return member
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func await[T any](t *testing.T, what string, want T, get func() T) {
	t.Helper()
	fleet.Await(t, patience, what, want, get)
}

func lacking(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("want %q in: %s", word, text)
		}
	}
	return nil
}

func statusOf(t *testing.T, a *app.App) v1alpha1.ReleaseStatus {
	t.Helper()
	var r v1alpha1.Release
	must(t, hub.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: a.Name}, &r))
	return r.Status
}

// awaitCondition waits until a condition's message has some words.
func awaitCondition(t *testing.T, a *app.App, kind string, words ...string) {
	t.Helper()
	fleet.Eventually(t, patience, func() error {
		status := statusOf(t, a)
		if c := meta.FindStatusCondition(status.Conditions, kind); c != nil {
			return lacking(c.Message, words...)
		}
		return fmt.Errorf("no %s in %+v", kind, status.Conditions)
	})
}

// awaitPin waits until the hub has taken up a commit, a digest or a revision.
func awaitPin(t *testing.T, a *app.App, revision string) {
	t.Helper()
	await(t, "the first source", revision, func() string {
		return append(statusOf(t, a).Sources, v1alpha1.ObservedSource{})[0].Revision
	})
}

func wait(a *app.App, code int) fleet.Result { return a.Do(code, "wait", "--timeout", "4m") }

// running counts the ready pods as "<member> <image's name>:<tag>".
func running(a *app.App) map[string]int {
	counts := map[string]int{}
	for _, p := range a.Pods.History().Live() {
		if p.Ready() {
			counts[p.Member+" "+strings.TrimPrefix(p.Image, "example.com/")]++
		}
	}
	return counts
}

// started lists the images of the pods since the last mark, in order, and each once in a row.
func started(a *app.App) (images []string) {
	for _, p := range a.Pods.History().Started() {
		if image := strings.TrimPrefix(p.Image, "example.com/"); len(images) == 0 || images[len(images)-1] != image {
			images = append(images, image)
		}
	}
	return images
}

func putSecret(t *testing.T, name string, data map[string]string) {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, StringData: data}
	if hub.Create(t.Context(), secret) != nil {
		must(t, hub.Update(t.Context(), secret))
	}
}

func job(name, tag string) string {
	return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %[1]s}\nspec:\n  backoffLimit: 0\n  template:\n"+
		"    spec: {restartPolicy: Never, containers: [{name: c, image: 'example.com/%[1]s:%[2]s'}]}\n", name, tag)
}
