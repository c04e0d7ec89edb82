package cli

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent"
	"slipway.dev/slipway/internal/hub"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kube"
)

// gcPercent is below Go's default, since a server's heap is mostly caches and it spends most of its time waiting.
const gcPercent = 50

// fleetCheckTimeout bounds each call that an agent makes before it answers its probes.
const fleetCheckTimeout = 3 * time.Second

// serverFlags adds the flags that the hub and the agent share, and returns a function that builds the server from them.
func serverFlags(cmd *cobra.Command, o *options, lease string) func() (kube.Server, error) {
	server := kube.Server{Namespace: v1alpha1.SystemNamespace, Lease: lease}
	flags := cmd.Flags()
	flags.StringVar(&server.HealthAddr, "health-addr", "", "address to serve /healthz and /readyz on (default: none)")
	flags.StringVar(&server.MetricsAddr, "metrics-addr", "", "address to serve /metrics on (default: none)")
	flags.StringVar(&server.ProfileAddr, "profile-addr", "",
		"address to serve Go's /debug/pprof on, without authentication (default: none)")
	flags.DurationVar(&server.LeaseDuration, "lease-duration", 15*time.Second,
		"how long a standby waits for a leader that has stopped")
	return func() (kube.Server, error) {
		server.Log = logr.FromSlogHandler(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
		ctrllog.SetLogger(server.Log)
		klog.SetLogger(server.Log)
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(gcPercent)
		}
		var err error
		server.Config, err = o.restConfig()
		if err != nil {
			return server, err
		}
		server.Config.QPS = -1
		return server, nil
	}
}

func newHubCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{Use: "hub", Short: "Run the controller", Args: cobra.NoArgs}
	newServer := serverFlags(cmd, o, v1alpha1.HubName)
	silentAfter := cmd.Flags().Duration("silent-after", 30*time.Second, "how long a member may go without a heartbeat")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *silentAfter < time.Second {
			return exitf(exitInvalid, "--silent-after must be at least 1s")
		}
		server, err := newServer()
		if err != nil {
			return err
		}
		options := hub.Options{
			Config:      server.Config,
			SilentAfter: *silentAfter,
			Metrics:     hub.NewMetrics(),
			Log:         server.Log,
		}
		if err := metrics.Registry.Register(options.Metrics); err != nil {
			return err
		}
		return server.Run(cmd.Context(), func(ctx context.Context) error { return hub.Run(ctx, options) })
	}
	return cmd
}

func newAgentCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{Use: "agent --member NAME", Short: "Run a pull member's agent", Args: cobra.NoArgs}
	newServer := serverFlags(cmd, o, v1alpha1.AgentName)
	member := cmd.Flags().String("member", "", "the name that this cluster joined under")
	var fleet v1alpha1.Fleet
	cmd.Flags().Var((*fleetFlag)(&fleet), "fleet",
		"the `NAME` that the cluster has given the hub's fleet, if any")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *member == "" {
			return exitf(exitInvalid, "--member is required")
		}
		server, err := newServer()
		if err != nil {
			return err
		}
		cluster, err := kube.NewClient(server.Config, fleetCheckTimeout)
		if err != nil {
			return err
		}
		if err := install.CheckAgent(cmd.Context(), cluster, fleet); err != nil {
			return err
		}
		server.Namespace = fleet.Namespace()
		return server.Run(cmd.Context(), func(ctx context.Context) error {
			agent.NewPull(*member, fleet, server.Config, server.Log).Run(ctx)
			return nil
		})
	}
	return cmd
}
