// Package objects drives a fleet with kubectl and Helm alone, through plain objects on the hub.
package objects

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/apply"
	"k8s.io/kubectl/pkg/cmd/create"
	"k8s.io/kubectl/pkg/cmd/delete"
	"k8s.io/kubectl/pkg/cmd/patch"
	"k8s.io/kubectl/pkg/cmd/rollout"
	"k8s.io/kubectl/pkg/cmd/scale"
	"k8s.io/kubectl/pkg/cmd/set"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/cmd/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/fleet"
)

const (
	patience = 2 * time.Minute
	// asKubectl makes the test binary kubectl, built from kubectl's own packages.
	asKubectl = "SLIPWAY_TEST_KUBECTL"
)

var (
	sandbox *fleet.Fleet
	hub     client.Client
)

func TestMain(m *testing.M) {
	if os.Getenv(asKubectl) != "" {
		cmdutil.CheckErr(kubectlCommand().Execute())
		return
	}
	ctrllog.SetLogger(logr.Discard())
	var err error
	if sandbox, err = fleet.Up(fleet.Options{PodStart: 200 * time.Millisecond}); err == nil {
		hub, err = kube.NewClient(sandbox.Hub.Config, time.Minute)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(sandbox.Run(m))
}

func kubectlCommand() *cobra.Command {
	root, flags := &cobra.Command{Use: "kubectl"}, genericclioptions.NewConfigFlags(true).WithDiscoveryQPS(-1)
	flags.AddFlags(root.PersistentFlags())
	f, streams := cmdutil.NewFactory(cmdutil.NewMatchVersionFlags(flags)), genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	root.AddCommand(
		apply.NewCmdApply("kubectl", f, streams), create.NewCmdCreate(f, streams), delete.NewCmdDelete(f, streams),
		patch.NewCmdPatch(f, streams),
		rollout.NewCmdRollout("kubectl", f, streams), scale.NewCmdScale(f, streams), set.NewCmdSet(f, streams), wait.NewCmdWait(f, streams),
	)
	return root
}

// team is a confined Domain with plain objects, and a Release of the same name.
type team struct {
	*testing.T
	name, home string
	pods       *fleet.PodWatch
}

// newTeam makes the Domain.
func newTeam(t *testing.T, name string) *team {
	t.Helper()
	tm := &team{T: t, name: name, home: t.TempDir(), pods: sandbox.WatchPods(t, name, "")}
	tm.apply("{apiVersion: slipway.dev/v1alpha1, kind: Domain, metadata: {name: " + name + "}, spec: {members: {}, plainObjects: true}}")
	await(t, "the Domain has its namespace", true, func() bool { return hub.Get(t.Context(), client.ObjectKey{Name: name}, &corev1.Namespace{}) == nil })
	return tm
}

// release applies the Release. Its entry for objects and the rest of its spec are given in YAML's flow style, without braces.
func (tm *team) release(objects, spec string) {
	tm.Helper()
	tm.apply(fmt.Sprintf("apiVersion: slipway.dev/v1alpha1\nkind: Release\nmetadata: {name: %s}\n"+
		"spec: {manifests: {from: [{objects: {quietPeriod: 700ms, %s}}]}, %s}", tm.name, objects, spec))
}

func (tm *team) apply(documents ...string) {
	tm.Helper()
	if output, err := tm.run(os.Args[0], "---\n"+strings.Join(documents, "\n---\n"), "apply", "-f", "-"); err != nil {
		tm.Fatalf("kubectl apply: %v\n%s", err, output)
	}
}

// kubectl runs a command line that has to succeed.
func (tm *team) kubectl(line string) string {
	tm.Helper()
	output, err := tm.run(os.Args[0], "", strings.Fields(line)...)
	if err != nil {
		tm.Fatalf("kubectl %s: %v\n%s\n%s", line, err, output, tm.slipway("status").Stdout)
	}
	return output
}

// kubectlFails runs one that has to fail with some text.
func (tm *team) kubectlFails(line, text string) {
	tm.Helper()
	if output, err := tm.run(os.Args[0], "", strings.Fields(line)...); err == nil || !strings.Contains(output, text) {
		tm.Fatalf("kubectl %s: want a failure with %q, got %v\n%s", line, text, err, output)
	}
}

// helm runs a major version of Helm, which `make test-sandbox` has installed.
func (tm *team) helm(major int, line string) {
	tm.Helper()
	root, err := fleet.ModuleRoot()
	must(tm.T, err)
	if output, err := tm.run(filepath.Join(root, "bin", "tools", fmt.Sprint("helm", major)), "", strings.Fields(line)...); err != nil {
		tm.Fatalf("helm %s: %v\n%s\n%s", line, err, output, tm.slipway("status").Stdout)
	}
}

func (tm *team) run(program, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(tm.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append(args, "--namespace", tm.name)...)
	cmd.Env, cmd.Stdin = []string{asKubectl + "=1", "KUBECONFIG=" + sandbox.Kubeconfig(), "HOME=" + tm.home}, strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (tm *team) slipway(verb string, flags ...string) fleet.Result {
	tm.Helper()
	return sandbox.Slipway(tm.T, "", append([]string{verb, tm.name, "-n", tm.name}, flags...)...)
}

// get reads an object of the team's from the hub, and reports whether it is there.
func (tm *team) get(name string, into client.Object) bool {
	tm.Helper()
	err := hub.Get(tm.Context(), client.ObjectKey{Namespace: tm.name, Name: name}, into)
	must(tm.T, client.IgnoreNotFound(err))
	return err == nil
}

func (tm *team) status() v1alpha1.ReleaseStatus {
	tm.Helper()
	r := &v1alpha1.Release{}
	tm.get(tm.name, r)
	return r.Status
}

// counts gives a Deployment's status on the hub as pods, ready and updated.
func (tm *team) counts(name string) [3]int32 {
	tm.Helper()
	d := &appsv1.Deployment{}
	tm.get(name, d)
	return [3]int32{d.Status.Replicas, d.Status.ReadyReplicas, d.Status.UpdatedReplicas}
}

// spread gives the ready pods in each member.
func (tm *team) spread() (ready []int) {
	history := tm.pods.History()
	for _, member := range sandbox.Members {
		ready = append(ready, history.In(member.Name).Ready())
	}
	return ready
}

func (tm *team) awaitNotice(text string) {
	tm.Helper()
	fleet.Eventually(tm, patience, func() error { return contains(fmt.Sprint(tm.status().Notices), text) })
}

func (tm *team) expectUntouched() {
	tm.Helper()
	if history := tm.pods.History(); len(history.Started())+len(history.Deleted()) > 0 {
		tm.Fatalf("pods have come or gone:\n%s", history.Transcript())
	}
}

func contains(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("%q is not in %q", part, text)
	}
	return nil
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
