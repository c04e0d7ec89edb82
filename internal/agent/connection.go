package agent

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/consent"
	"slipway.dev/slipway/internal/agent/uplink"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/agent/work"
)

const workers = 4

// cluster is the member's API server, with the agent's own rights.
type cluster struct {
	client    client.Client
	discovery discovery.DiscoveryInterface
	// calls has a deadline, and watches none.
	calls, watches *rest.Config
}

func openCluster(config *rest.Config) (cluster, error) {
	watches := rest.CopyConfig(config)
	// The API server's own fairness is the limit. Its warnings are about the user's objects, and would repeat.
	watches.QPS, watches.WarningHandler = -1, rest.NoWarnings{}
	calls := rest.CopyConfig(watches)
	calls.Timeout = callTimeout

	own, err := client.New(calls, client.Options{})
	if err != nil {
		return cluster{}, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(calls)
	return cluster{client: own, discovery: served, calls: calls, watches: watches}, err
}

// serve is one unbroken connection to both sides. It returns why that has ended.
func (a *Agent) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	member, err := openCluster(a.Cluster)
	if err != nil {
		return fmt.Errorf("reaching the member: %w", err)
	}
	terms, err := consent.Read(ctx, member.client, a.Fleet)
	if err != nil {
		return err
	}
	hub, err := a.Connect(ctx)
	if err != nil {
		return fmt.Errorf("reaching the hub: %w", err)
	}
	heart := &heart{hub: hub.Client, member: member, terms: terms, clock: a.clock(), log: a.Log}
	if err := heart.identify(ctx, v1alpha1.MemberNamespace(a.Member)); err != nil {
		return err
	}

	q := newQueue(a.Log)
	defer q.shutDown()
	defer a.queue.Store(nil)
	group, ctx := errgroup.WithContext(ctx)
	conn, err := a.watch(ctx, group, q, hub, member, terms)
	if err != nil {
		return err
	}
	d := newDispatcher(conn, member.client)
	group.Go(func() error { return hub.health.Await(ctx, "the hub") })
	group.Go(func() error { return heart.run(ctx, func() { a.failure.Store(nil) }) })
	for range workers {
		group.Go(func() error { return q.work(ctx, d.reconcile) })
	}
	<-ctx.Done()
	q.shutDown()
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// watch starts all that feeds the queue, and puts every Work in it.
func (a *Agent) watch(
	ctx context.Context, group *errgroup.Group, q *queue, hub Hub, member cluster, terms *consent.Terms,
) (work.Connection, error) {
	options := watch.Options{
		Fleet: a.Fleet, Config: member.watches, Mapper: member.client.RESTMapper(), Live: member.client, Notify: q.add,
	}
	if terms != nil {
		options.Namespaces = terms.Namespaces
	}
	cache, err := watch.Start(ctx, group, options)
	if err != nil {
		return work.Connection{}, err
	}
	conn := work.Connection{
		Link:   uplink.New(a.Member, hub.Works, hub.Client, hub.Payloads, a.clock()),
		Member: apply.NewMember(a.Fleet, member.client, member.calls), Cache: cache, Terms: terms, Clock: a.clock(),
	}
	a.queue.Store(q)
	addAll := func() error { return q.addAll(ctx, conn.Link) }
	if terms != nil {
		if err := terms.Watch(ctx, group, member.watches, conn.Link, addAll); err != nil {
			return work.Connection{}, err
		}
	}
	return conn, addAll()
}
