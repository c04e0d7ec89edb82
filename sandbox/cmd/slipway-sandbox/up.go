package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/sandbox/internal/kubebin"
	"slipway.dev/slipway/sandbox/internal/sandbox"
)

const (
	maxMembers   = 100
	defaultNodes = 10
	maxNodes     = 1000
)

func newUp() *cobra.Command {
	var (
		opts sandbox.Options
		bare bool
	)
	cmd := &cobra.Command{
		Use:     "up --dir D",
		Short:   "Start a hub and its members, install Slipway and join them",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return validate(opts) },
		RunE: action(func(cmd *cobra.Command, _ []string) (err error) {
			if !bare && !opts.APIOnly {
				opts.Slipway, err = findSlipway(opts.Slipway)
				if err != nil {
					return err
				}
			}
			opts.KubeBin, err = findKube(cmd, opts.KubeBin, false)
			if err != nil {
				return err
			}
			kubeconfig, err := filepath.Abs(filepath.Join(opts.Dir, "kubeconfig"))
			if err != nil {
				return err
			}
			opts.Progress = cmd.ErrOrStderr()
			if err := sandbox.Up(cmd.Context(), opts); err != nil {
				return err
			}
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG=%q\n", kubeconfig)
			return nil
		}),
	}
	dirFlag(cmd, &opts.Dir)
	kubeBinFlag(cmd, &opts.KubeBin)
	flags := cmd.Flags()
	flags.IntVar(&opts.Members, "members", 3, "member clusters to start and join")
	flags.IntVar(&opts.Unjoined, "unjoined", 0, "further member clusters to start without joining them")
	flags.BoolVar(&opts.Pull, "pull", false, "give each member an agent that dials the hub")
	flags.IntVar(&opts.Nodes, "nodes", defaultNodes, "simulated nodes in each member")
	flags.DurationVar(&opts.PodStart, "pod-start", time.Second, "time from a pod's scheduling to its readiness")
	flags.DurationVar(&opts.HPAPeriod, "hpa-period", time.Second,
		"time between an autoscaler's decisions; it scales down after five of them")
	flags.IntVar(&opts.GCPercent, "gc-percent", 100, "GOGC of Kubernetes' programs; a higher one spends memory to save CPU")
	flags.DurationVar(&opts.SilentAfter, "silent-after", 30*time.Second,
		"time without a heartbeat after which a member is silent")
	flags.DurationVar(&opts.LeaseDuration, "lease-duration", 4*time.Second,
		"time that a restarted controller or agent waits for the old leader Lease to expire")
	flags.BoolVar(&opts.Audit, "audit", false, "log every write to D/<cluster>.audit.log")
	flags.BoolVar(&opts.OwnNodes, "own-nodes", false, "simulate no nodes: you add kubelets, to the hub too")
	flags.BoolVar(&bare, "bare", false, "start the clusters only, without Slipway")
	flags.BoolVar(&opts.APIOnly, "api-only", false,
		"start only the hub's API server: no controllers, members or Slipway")
	flags.StringVar(&opts.Slipway, "slipway", "", "the slipway executable (default: the one beside this program)")
	cmd.MarkFlagsMutuallyExclusive("bare", "slipway")
	cmd.MarkFlagsMutuallyExclusive("nodes", "own-nodes")
	for _, other := range []string{"members", "unjoined", "pull", "nodes", "own-nodes", "slipway"} {
		cmd.MarkFlagsMutuallyExclusive("api-only", other)
	}
	return cmd
}

func validate(opts sandbox.Options) error {
	switch total := opts.Members + opts.Unjoined; {
	case opts.Members < 0 || opts.Unjoined < 0:
		return errors.New("--members and --unjoined cannot be negative")
	case total < 1 || total > maxMembers:
		return fmt.Errorf("--members and --unjoined must add up to between 1 and %d", maxMembers)
	case opts.Nodes < 1 || opts.Nodes > maxNodes:
		return fmt.Errorf("--nodes must be between 1 and %d", maxNodes)
	case opts.PodStart < 0:
		return errors.New("--pod-start cannot be negative")
	case opts.GCPercent < 1:
		return errors.New("--gc-percent must be at least 1")
	case opts.HPAPeriod < time.Second:
		return errors.New("--hpa-period must be at least 1s")
	case opts.SilentAfter <= 0:
		return errors.New("--silent-after must be positive")
	case opts.LeaseDuration < time.Second:
		return errors.New("--lease-duration must be at least 1s")
	}
	return nil
}

func newDown() *cobra.Command {
	var (
		dir        string
		afterStdin bool
	)
	cmd := &cobra.Command{
		Use:   "down --dir D",
		Short: "End every process of a sandbox and delete its data; the logs stay",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if afterStdin {
				closed := make(chan struct{})
				go func() {
					defer close(closed)
					_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				}()
				select {
				case <-closed:
				case <-cmd.Context().Done():
				}
			}
			return sandbox.Down(cmd.Context(), dir)
		}),
	}
	dirFlag(cmd, &dir)
	cmd.Flags().BoolVar(&afterStdin, "after-stdin", false,
		"first wait for standard input to close, as a pipe does when its writer dies")
	return cmd
}

func newFetch() *cobra.Command {
	var (
		named      string
		fromSource bool
	)
	cmd := &cobra.Command{
		Use:   "fetch",
		Short: "Prepare the Kubernetes programs beside this one, and print their folder",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			dir, err := findKube(cmd, named, fromSource)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), dir)
			return err
		}),
	}
	kubeBinFlag(cmd, &named)
	cmd.Flags().BoolVar(&fromSource, "from-source", false, "build them with Go even if prebuilt ones can be had")
	cmd.MarkFlagsMutuallyExclusive("kube-bin", "from-source")
	return cmd
}

func kubeBinFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "kube-bin", os.Getenv("SLIPWAY_KUBE_BIN"),
		"a folder with kube-apiserver, kube-controller-manager and kube-scheduler (or set SLIPWAY_KUBE_BIN)")
}

func findKube(cmd *cobra.Command, named string, fromSource bool) (string, error) {
	home, err := executableDir()
	if err != nil {
		return "", err
	}
	return kubebin.Resolve(cmd.Context(), kubebin.Request{
		Named:      named,
		Home:       home,
		FromSource: fromSource,
		Progress:   cmd.ErrOrStderr(),
	})
}

// findSlipway returns the absolute path of the named executable, or of the one beside this program.
func findSlipway(named string) (string, error) {
	if named == "" {
		home, err := executableDir()
		if err != nil {
			return "", err
		}
		named = filepath.Join(home, "slipway")
	}
	path, err := filepath.Abs(named)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(path); err != nil {
		return "", fmt.Errorf("no slipway executable at %s: run `make build`, or name one with --slipway", path)
	}
	return path, nil
}

func executableDir() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	self, err = filepath.EvalSymlinks(self)
	return filepath.Dir(self), err
}
