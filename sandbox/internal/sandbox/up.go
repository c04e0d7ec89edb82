package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/sandbox/internal/dirlock"
	"slipway.dev/slipway/sandbox/internal/ports"
)

// Options describe the sandbox to start.
type Options struct {
	Dir string
	// Members are joined to the hub; Unjoined further ones only run.
	Members, Unjoined int
	Pull, Audit       bool
	OwnNodes          bool
	// Nodes is the number of simulated nodes in each member.
	Nodes int
	// APIOnly starts only the hub's API server and its etcd.
	APIOnly       bool
	PodStart      time.Duration
	HPAPeriod     time.Duration
	GCPercent     int
	SilentAfter   time.Duration
	LeaseDuration time.Duration
	// KubeBin is the absolute path of the folder with the Kubernetes programs.
	KubeBin string
	// Slipway is the absolute path of the product's executable. Without one, only the clusters start.
	Slipway  string
	Progress io.Writer
}

// Up starts a sandbox and returns when it can be used. If it fails, or ctx ends first, no process is left.
func Up(ctx context.Context, opts Options) error {
	s, err := at(opts.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.paths.dir, 0o755); err != nil {
		return err
	}
	release, err := dirlock.Acquire(ctx, s.paths.dir, dirlock.Exclusive)
	if err != nil {
		return err
	}
	defer release()
	if err := s.clearEarlier(); err != nil {
		return err
	}

	var allocator ports.Allocator
	defer allocator.Close()
	s.State, err = layOut(opts, allocator.Addr)
	if err != nil {
		return err
	}
	if err := s.save(); err != nil {
		return err
	}
	stopGuard, err := s.startGuard()
	if err != nil {
		return err
	}
	defer stopGuard()
	if err := s.bringUp(ctx, allocator.Claims(), opts.Progress); err != nil {
		return errors.Join(err, s.tearDown())
	}
	return nil
}

func (s *Sandbox) bringUp(ctx context.Context, portClaims []*os.File, progress io.Writer) error {
	began := time.Now()
	done := func(what string) {
		_, _ = fmt.Fprintf(progress, "%5.1fs  %s\n", time.Since(began).Seconds(), what)
	}
	if err := s.credentials.write(s.clusters()); err != nil {
		return err
	}
	if err := s.startEgress(ctx, portClaims); err != nil {
		return err
	}
	if len(s.Members) > 0 {
		if err := s.startEtcd(ctx, memberEtcdName, s.Members[0].EtcdAddr); err != nil {
			return err
		}
	}
	if err := s.startEtcd(ctx, hubEtcdName, s.Hub.EtcdAddr); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, cluster := range s.clusters() {
		group.Go(func() error { return s.startCluster(groupCtx, cluster) })
	}
	for _, member := range s.Members {
		group.Go(func() error { return s.startLink(groupCtx, member) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	done(fmt.Sprintf("%d clusters are up", len(s.clusters())))
	if s.Slipway == "" {
		return nil
	}
	if err := s.install(ctx); err != nil {
		return err
	}
	done("Slipway is installed")
	if err := s.joinMembers(ctx); err != nil {
		return err
	}
	done("all members are healthy")
	return nil
}

// layOut names the clusters and gives everything that may ever listen an address.
func layOut(opts Options, nextAddr func() (string, error)) (State, error) {
	var failure error
	addr := func() (addr string) {
		if failure == nil {
			addr, failure = nextAddr()
		}
		return addr
	}
	state := State{
		KubeBin:       opts.KubeBin,
		Slipway:       opts.Slipway,
		Pull:          opts.Pull,
		Audit:         opts.Audit,
		Nodes:         opts.Nodes,
		PodStart:      opts.PodStart,
		HPAPeriod:     opts.HPAPeriod,
		GCPercent:     opts.GCPercent,
		SilentAfter:   opts.SilentAfter,
		LeaseDuration: opts.LeaseDuration,
		EgressAddr:    addr(),
		Hub: Cluster{
			Name:     hubName,
			Addr:     addr(),
			EtcdAddr: addr(),
			OwnNodes: opts.OwnNodes,
			APIOnly:  opts.APIOnly,
		},
		Controller: Endpoints{HealthAddr: addr(), MetricsAddr: addr(), ProfileAddr: addr()},
	}
	if opts.APIOnly {
		return state, failure
	}
	// One etcd for all members puts their resourceVersions in one order, which lets a test replay the fleet exactly.
	sharedEtcd := addr()
	for n := 1; n <= opts.Members+opts.Unjoined; n++ {
		name := fmt.Sprintf("member-%d", n)
		state.Members = append(state.Members, Member{
			Cluster:        Cluster{Name: name, Addr: addr(), EtcdAddr: sharedEtcd, OwnNodes: opts.OwnNodes},
			Number:         n,
			Joined:         n <= opts.Members && opts.Slipway != "",
			LinkToMember:   addr(),
			LinkToHub:      addr(),
			LinkControl:    addr(),
			MetricsAPIAddr: addr(),
			Agent:          Endpoints{HealthAddr: addr(), MetricsAddr: addr(), ProfileAddr: addr()},
		})
	}
	return state, failure
}

// clearEarlier removes what a finished sandbox left in the directory, and nothing else.
func (s *Sandbox) clearEarlier() error {
	if err := s.load(); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(s.paths.kubeconfig()); err == nil {
			return fmt.Errorf("%s is not a sandbox's and would be overwritten: choose another --dir",
				s.paths.kubeconfig())
		}
		return nil
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(s.processNames(), s.processes.Running) {
		return fmt.Errorf("a sandbox is already up in %s: end it with `slipway-sandbox down --dir %[1]s`", s.paths.dir)
	}
	for _, name := range s.processNames() {
		for _, file := range []string{s.processes.LogPath(name), s.paths.auditLog(name)} {
			if err := os.RemoveAll(file); err != nil {
				return err
			}
		}
	}
	return s.tearDown()
}

// startGuard starts a `down` that waits for this process to die, which covers a SIGKILL in the middle of Up.
func (s *Sandbox) startGuard() (stopGuard func(), err error) {
	guard := exec.Command(s.self, "down", "--dir", s.paths.dir, "--after-stdin")
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, fmt.Errorf("start the clean-up guard: %w", err)
	}
	return func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}, nil
}
