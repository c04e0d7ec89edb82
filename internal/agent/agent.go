// Package agent connects one member to the hub, and keeps that connection. It has two homes: the hub's process runs it
// for a push member, and it runs inside a pull member. Its subpackages do the work:
//
//	work     one Release's Work: observes, calls package workload, acts and reports
//	apply    the one writer of a Release's objects, and the record
//	watch    the cache of the member
//	uplink   Works and payloads from the hub, and reports to it
//	consent  a partner's terms
//	domain   a Domain's namespace, rights and quota
//	guard    the budgets and deletion costs that hold the floor through node drains
//	mark     Slipway's labels, annotations and field managers
//	pods     what a pod says about itself
package agent

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/payload"
)

const (
	// callTimeout bounds one request.
	callTimeout = 20 * time.Second
	// reconnectAfter is the first pause between two connections. It doubles up to maxReconnect.
	reconnectAfter = 250 * time.Millisecond
	maxReconnect   = 4 * time.Second
)

// Hub is an agent's access to its namespace on the hub.
type Hub struct {
	// Works reads from a cache that calls Notify.
	Works client.Reader
	// Client reads and writes the API server.
	Client client.Client
	// Payloads, if set, is shared with the other agents in this process.
	Payloads *payload.Pool
	// health is nil where the cache is the hub's own.
	health watch.Health
}

// Agent serves one member.
type Agent struct {
	// Member is the member's name, and Cluster reaches its API server.
	Member  string
	Cluster *rest.Config
	// Fleet is what the member calls the hub's fleet.
	Fleet v1alpha1.Fleet
	// Connect opens the hub for as long as ctx lasts.
	Connect func(ctx context.Context) (Hub, error)
	Log     logr.Logger
	// Clock is the real one if it is nil.
	Clock clock.Clock

	queue   atomic.Pointer[queue]
	failure atomic.Pointer[error]
}

func (a *Agent) clock() clock.Clock {
	if a.Clock == nil {
		return clock.RealClock{}
	}
	return a.Clock
}

// Run serves until ctx ends. When either side cannot be reached it drops its caches and starts over, so that
// nothing it reports after a gap rests on what it saw before.
func (a *Agent) Run(ctx context.Context) {
	for pause := reconnectAfter; ; pause = min(2*pause, maxReconnect) {
		began := a.clock().Now()
		err := a.serve(ctx)
		if ctx.Err() != nil {
			return
		}
		if last := a.failure.Swap(&err); last == nil || (*last).Error() != err.Error() {
			a.Log.Error(err, "Reconnecting")
		}
		if a.clock().Since(began) > time.Minute {
			pause = reconnectAfter
		}
		select {
		case <-ctx.Done():
			return
		case <-a.clock().After(pause):
		}
	}
}

// Notify says that a Work has changed.
func (a *Agent) Notify(work string) {
	if q := a.queue.Load(); q != nil {
		q.add(work)
	}
}

// Err returns why the agent is not connected, or nil.
func (a *Agent) Err() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}
