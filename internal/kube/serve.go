package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Server is a long-running process of which one replica leads.
type Server struct {
	Config *rest.Config
	// Namespace and Lease name the leader's Lease.
	Namespace, Lease string
	LeaseDuration    time.Duration
	// HealthAddr serves /healthz and /readyz, MetricsAddr /metrics, and ProfileAddr /debug/pprof. Each may be empty.
	HealthAddr, MetricsAddr, ProfileAddr string
	Log                                  logr.Logger
}

// Run calls lead for each term as leader, until ctx ends. A process that loses its Lease, as it does when the API
// server is away, competes for it again and does not exit.
func (s Server) Run(ctx context.Context, lead func(ctx context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	healthMux, metricsMux, profileMux := http.NewServeMux(), http.NewServeMux(), http.NewServeMux()
	// A standby is as ready as the leader, and a restart would fix nothing that a new term does not.
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) }
	healthMux.HandleFunc("GET /healthz", ok)
	healthMux.HandleFunc("GET /readyz", ok)
	metricsMux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	profileMux.HandleFunc("GET /debug/pprof/", pprof.Index)
	profileMux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	if err := errors.Join(
		listen(ctx, group, s.HealthAddr, healthMux),
		listen(ctx, group, s.MetricsAddr, metricsMux),
		listen(ctx, group, s.ProfileAddr, profileMux),
	); err != nil {
		return err
	}
	group.Go(func() error {
		for ctx.Err() == nil {
			if err := s.term(ctx, lead); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func listen(ctx context.Context, group *errgroup.Group, addr string, handler http.Handler) error {
	if addr == "" {
		return nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return nil
}

// term waits for the Lease and leads until it is lost. It gives the Lease up only once lead has returned.
func (s Server) term(ctx context.Context, lead func(ctx context.Context) error) error {
	host, _ := os.Hostname()
	renew := s.LeaseDuration * 2 / 3
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, s.Namespace, s.Lease,
		resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}, s.Config, renew)
	if err != nil {
		return err
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:            lock,
		Name:            s.Lease,
		LeaseDuration:   s.LeaseDuration,
		RenewDeadline:   renew,
		RetryPeriod:     s.LeaseDuration / 6,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("--lease-duration: %w", err)
	}
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	over := make(chan struct{})
	go func() {
		defer close(over)
		elector.Run(campaign)
	}()
	defer func() {
		resign()
		<-over
	}()

	select {
	case <-ctx.Done():
	case term := <-elected:
		term, end := context.WithCancel(term)
		defer end()
		defer context.AfterFunc(ctx, end)()
		if err := lead(term); err != nil && term.Err() == nil {
			s.Log.Error(err, "Giving up the lead")
			select {
			case <-term.Done():
			case <-time.After(time.Second):
			}
		}
	}
	return nil
}
