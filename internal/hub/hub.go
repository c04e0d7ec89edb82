// Package hub wires the controllers for Releases, their sources, plain objects, Members and Domains, and runs them for one term as leader.
package hub

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"slipway.dev/slipway/api/v1alpha1"
	domaincontroller "slipway.dev/slipway/internal/hub/domain"
	membercontroller "slipway.dev/slipway/internal/hub/member"
	objectscontroller "slipway.dev/slipway/internal/hub/objects"
	releasecontroller "slipway.dev/slipway/internal/hub/release"
	sourcecontroller "slipway.dev/slipway/internal/hub/source"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
)

const (
	epochLease      = "slipway-epoch"
	annotationEpoch = "slipway.dev/epoch"

	// sourceTimeout is short, since a Release is not planned while one of its sources is being read.
	sourceTimeout = 5 * time.Second
)

// Options are the hub's settings.
type Options struct {
	Config *rest.Config
	// SilentAfter is how long a member may go without a heartbeat.
	SilentAfter time.Duration
	Metrics     *Metrics
	Log         logr.Logger
	// Clock is the real one, unless set.
	Clock clock.WithTicker
}

// Run leads the fleet until ctx ends. The caller holds the leader's Lease. Each call is a new epoch with new caches.
func Run(ctx context.Context, o Options) error {
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	live, err := kube.NewClient(o.Config, store.CallTimeout)
	if err != nil {
		return err
	}
	epoch, err := takeEpoch(ctx, live, o.Clock.Now())
	if err != nil {
		return err
	}
	o.Log.Info("Leading", "epoch", epoch)

	mgr, err := newManager(ctx, o, live)
	if err != nil {
		return err
	}
	c := newControllers(o, store.Store{Cache: mgr.GetCache(), Live: live}, mgr.GetEventRecorder("slipway"), epoch)
	err = errors.Join(c.releases.SetUp(mgr), c.sources.SetUp(mgr), c.objects.SetUp(mgr), c.members.SetUp(ctx, mgr), c.domains.SetUp(mgr))
	if err != nil {
		return err
	}
	stopFollowing := o.Metrics.follow(mgr.GetCache())
	defer stopFollowing()
	return mgr.Start(ctx)
}

// controllers are those of one term.
type controllers struct {
	releases *releasecontroller.Reconciler
	sources  *sourcecontroller.Reconciler
	objects  *objectscontroller.Reconciler
	members  *membercontroller.Reconciler
	domains  *domaincontroller.Reconciler
}

func newControllers(o Options, s store.Store, recorder events.EventRecorder, epoch int64) controllers {
	monitor := membercontroller.NewMonitor(s.Cache, o.Clock, o.SilentAfter)
	objects := objectscontroller.NewFeed()
	sources := sourcecontroller.New(s, objects, epoch, o.Clock)
	return controllers{
		sources: sources,
		objects: &objectscontroller.Reconciler{Store: s, Feed: objects, Clock: o.Clock, Events: recorder},
		releases: &releasecontroller.Reconciler{
			Store:     s,
			Fleet:     monitor,
			Sources:   source.Cluster{Reader: s.Live, Timeout: sourceTimeout},
			Gathering: sources,
			Objects:   objects,
			Rules:     release.BuiltInRules(),
			Epoch:     epoch,
			Clock:     o.Clock,
			Events:    recorder,
			Metrics:   o.Metrics.releases,
		},
		members: &membercontroller.Reconciler{
			Store:   s,
			Monitor: monitor,
			Agents:  membercontroller.NewPushAgents(s, o.Config.UserAgent, o.Log),
			Clock:   o.Clock,
			Events:  recorder,
		},
		domains: &domaincontroller.Reconciler{Store: s, Epoch: epoch, Clock: o.Clock},
	}
}

func newManager(ctx context.Context, o Options, live client.Client) (manager.Manager, error) {
	heartbeats := fields.OneTermEqualSelector(metav1.ObjectNameField, v1alpha1.HeartbeatName)
	mgr, err := manager.New(o.Config, manager.Options{
		Scheme:  live.Scheme(),
		Logger:  o.Log,
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Each term registers the same controllers again.
		Controller: config.Controller{SkipNameValidation: new(true), UsePriorityQueue: new(true)},
		Cache: cache.Options{
			DefaultTransform: trim,
			SyncPeriod:       new(time.Duration(0)),
			ByObject:         map[client.Object]cache.ByObject{&coordinationv1.Lease{}: {Field: heartbeats}},
		},
	})
	if err != nil {
		return nil, err
	}
	for _, index := range store.Indexes() {
		if err := mgr.GetCache().IndexField(ctx, index.Object, index.Field, index.Keys); err != nil {
			return nil, err
		}
	}
	return mgr, nil
}

// trim keeps managed fields out of the cache, and the annotations of Secrets and ConfigMaps, in which kubectl repeats
// the data.
func trim(cached any) (any, error) {
	if obj, ok := cached.(client.Object); ok {
		obj.SetManagedFields(nil)
	}
	if obj, ok := cached.(*metav1.PartialObjectMetadata); ok {
		obj.Annotations = nil
	}
	return cached, nil
}

// takeEpoch returns an epoch higher than any before (rule 8). The stored epoch guards against a clock that has gone
// back, and the clock against a hub that has been restored or rebuilt.
func takeEpoch(ctx context.Context, live client.Client, now time.Time) (int64, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: epochLease}}
	if err := live.Get(ctx, client.ObjectKeyFromObject(lease), lease); client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("reading the last epoch: %w", err)
	}
	last, _ := strconv.ParseInt(lease.Annotations[annotationEpoch], 10, 64)
	epoch := max(last+1, now.UnixMilli())
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotationEpoch, strconv.FormatInt(epoch, 10))
	var err error
	if lease.ResourceVersion == "" {
		err = live.Create(ctx, lease)
	} else {
		err = live.Update(ctx, lease)
	}
	if err != nil {
		return 0, fmt.Errorf("taking an epoch: %w", err)
	}
	return epoch, nil
}
