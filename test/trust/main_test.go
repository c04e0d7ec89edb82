// Package trust tests what Domains and partners can and cannot do to each other.
package trust

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/fleet"
)

const patience = 2 * time.Minute

// sandbox has two members of the hub's own, and a third cluster for a partner.
var sandbox *fleet.Fleet

func TestMain(m *testing.M) {
	var err error
	sandbox, err = fleet.Up(fleet.Options{Members: 2, Unjoined: 1, PodStart: 200 * time.Millisecond})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(sandbox.Run(m))
}

func admin(t *testing.T, cluster *fleet.Cluster) client.Client {
	t.Helper()
	c, err := kube.NewClient(cluster.Config, time.Minute)
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onMember(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelMember: name}}
}

// newDomain returns once the Domain has its namespace on the hub.
func newDomain(t *testing.T, name string, spec v1alpha1.DomainSpec) *v1alpha1.Domain {
	t.Helper()
	hub, domain := admin(t, sandbox.Hub), &v1alpha1.Domain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	must(t, hub.Create(t.Context(), domain))
	fleet.Eventually(t, patience, func() error {
		_, err := sandbox.Hub.Client.CoreV1().Namespaces().Get(t.Context(), name, metav1.GetOptions{})
		return err
	})
	return domain
}

// change edits an object without regard to what the hub writes to its status meanwhile.
func change(ctx context.Context, c client.Client, obj client.Object, edit func()) error {
	before, _ := obj.DeepCopyObject().(client.Object)
	edit()
	return c.Patch(ctx, obj, client.MergeFrom(before))
}

// run runs the command line, and fails unless it ends with that code and says all of those things.
func run(t *testing.T, code int, stdin string, args []string, says ...string) fleet.Result {
	t.Helper()
	return sandbox.Expect(t, code, stdin, args, says...)
}

func applyIn(namespace string) []string {
	return []string{"apply", "-n", namespace, "-f", "-", "--wait", "--timeout", "2m"}
}

// release returns a Release named app, whose spec is a YAML flow mapping, followed by its manifests.
func release(spec string, manifests ...string) string {
	return strings.Join(append([]string{
		"apiVersion: slipway.dev/v1alpha1\nkind: Release\nmetadata: {name: app}\nspec: " + spec + "\n",
	}, manifests...), "\n---\n")
}
