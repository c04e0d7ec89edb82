package work

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/uplink"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/payload"
)

const (
	// maxPasses is more than any order here takes.
	maxPasses = 40
	// longestHold is the longest that a report is held back.
	longestHold = 5 * time.Second
)

// harness is one Release in one member. The test plays the hub, and makes the agent's passes one by one.
type harness struct {
	*cluster
	fleet v1alpha1.Fleet
	// work names the Work on the hub.
	work       client.ObjectKey
	lastOrder  int64
	clock      *clocktesting.FakeClock
	log        *requestLog
	conn       Connection
	reconciler *Reconciler
	// notified counts how often the cache has asked for a pass over the Work.
	notified atomic.Int64
}

// newHarness gives a parallel test a member, a Domain and a namespace of one name, and the Release "shop" there.
func newHarness(t *testing.T) *harness {
	t.Parallel()
	name := server.Namespace(t)
	return harnessFor(t, "", name, name, v1alpha1.WorkName(name, "shop"))
}

func harnessFor(t *testing.T, fleet v1alpha1.Fleet, member, namespace, work string) *harness {
	h := &harness{
		fleet: fleet,
		work:  client.ObjectKey{Namespace: v1alpha1.MemberNamespace(member), Name: work},
		clock: clocktesting.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)),
		log:   &requestLog{},
	}
	onHub := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: h.work.Namespace}}
	must(t, server.Client.Create(t.Context(), onHub))
	forRecords := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fleet.Namespace()}}
	must(t, client.IgnoreAlreadyExists(server.Client.Create(t.Context(), forRecords)))

	config := rest.CopyConfig(server.Config)
	config.WarningHandler = rest.NoWarnings{}
	config.Wrap(h.log.wrap)
	own, err := client.New(config, client.Options{Mapper: server.Client.RESTMapper()})
	must(t, err)
	group, ctx := errgroup.WithContext(t.Context())
	cache, err := watch.Start(ctx, group, watch.Options{
		Fleet: fleet, Config: config, Mapper: own.RESTMapper(), Live: own, Namespaces: []string{namespace},
		Notify: func(changed string) {
			if changed == work {
				h.notified.Add(1)
			}
		},
	})
	must(t, err)
	h.cluster = &cluster{t: t, namespace: namespace, shown: cache.Barrier(h.clock)}
	h.conn = Connection{
		Link:   uplink.New(member, server.Client, server.Client, nil, h.clock),
		Member: apply.NewMember(h.fleet, own, config), Cache: cache, Clock: h.clock,
	}
	h.restart()
	return h
}

func (h *harness) holder() mark.Holder { return mark.HolderFor(h.fleet, h.work.Name) }

// restart replaces the reconciler by one that remembers nothing.
func (h *harness) restart() { h.reconciler = NewReconciler(h.conn, h.work.Name) }

// publish stores a payload on the hub, and returns its name.
func (h *harness) publish(content *payload.Payload) string {
	h.t.Helper()
	name, data, err := payload.Encode(h.work.Name, content)
	must(h.t, err)
	for _, chunk := range payload.Secrets(h.work.Namespace, name, nil, payload.Compress(data)) {
		must(h.t, client.IgnoreAlreadyExists(server.Client.Create(h.t.Context(), chunk)))
	}
	return name
}

// order gives an order the next number, and delivers it.
func (h *harness) order(spec v1alpha1.WorkSpec) {
	h.t.Helper()
	h.lastOrder++
	spec.Epoch, spec.Order, spec.First = 1, h.lastOrder, h.lastOrder == 1
	h.deliver(spec)
}

// deliver writes the Work's spec as it is given.
func (h *harness) deliver(spec v1alpha1.WorkSpec) {
	h.t.Helper()
	work := &v1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: h.work.Namespace, Name: h.work.Name}}
	_, err := controllerutil.CreateOrUpdate(h.t.Context(), server.Client, work, func() error {
		work.Spec = spec
		return nil
	})
	must(h.t, err)
}

func (h *harness) readWork() *v1alpha1.Work {
	h.t.Helper()
	work := &v1alpha1.Work{}
	must(h.t, server.Client.Get(h.t.Context(), h.work, work))
	return work
}

// outcome is what one pass has done.
type outcome struct {
	again time.Duration
	wrote bool
	err   error
}

// pass makes one pass, and waits until the cache shows its writes.
func (h *harness) pass() outcome {
	h.t.Helper()
	again, err := h.reconciler.Reconcile(h.t.Context(), h.readWork())
	barrier := h.reconciler.release.Barrier
	wrote := barrier.Raised()
	awaitBarrier(h.t, barrier)
	return outcome{again, wrote, err}
}

func awaitBarrier(t *testing.T, barrier *watch.Barrier) {
	t.Helper()
	await(t, "the cache shows the writes", func() bool {
		passed, err := barrier.Passed(t.Context())
		must(t, err)
		return passed
	})
}

// settle makes passes until one has nothing to do at once, and returns when that one wants to look again. No time
// passes meanwhile.
func (h *harness) settle() time.Duration {
	h.t.Helper()
	for range maxPasses {
		last := h.pass()
		must(h.t, last.err)
		if !last.wrote && last.again != atOnce {
			return last.again
		}
	}
	h.t.Fatalf("the agent does not come to rest: %v", h.log.take())
	return 0
}

// report settles, lets any report go that is being held back, and returns it.
func (h *harness) report() v1alpha1.WorkStatus {
	h.t.Helper()
	if h.settle() > 0 {
		h.clock.Step(longestHold)
		h.settle()
	}
	return h.readWork().Status
}

// converge lets the agent and the Deployment controller take turns until both rest, and returns the report.
func (h *harness) converge() v1alpha1.WorkStatus {
	h.t.Helper()
	for range maxPasses {
		h.settle()
		if !h.syncDeployments() {
			return h.report()
		}
	}
	h.t.Fatalf("the agent and the controller do not come to rest: %v", h.log.take())
	return v1alpha1.WorkStatus{}
}

// run gives an order, and fails unless it is carried out in full.
func (h *harness) run(spec v1alpha1.WorkSpec) v1alpha1.WorkStatus {
	h.t.Helper()
	h.order(spec)
	status := h.converge()
	if !status.Done || status.Order != h.lastOrder || status.Problem != nil {
		h.t.Fatalf("order %d is not done: %+v, with the problem %+v", h.lastOrder, status, status.Problem)
	}
	return status
}

// expectProblem fails unless a report has a problem of that kind that says all of these things.
func (h *harness) expectProblem(status v1alpha1.WorkStatus, rejected bool, says ...string) {
	h.t.Helper()
	if status.Problem == nil || status.Problem.Rejected != rejected || status.Done {
		h.t.Fatalf("want a problem with rejected=%t, got %+v in %+v", rejected, status.Problem, status)
	}
	for _, words := range says {
		if !strings.Contains(status.Problem.Message, words) {
			h.t.Fatalf("the problem does not say %q: %s", words, status.Problem.Message)
		}
	}
}

// expectOnlyRecordWritten fails if a Release's object has been written since the log was last taken.
func (h *harness) expectOnlyRecordWritten() {
	h.t.Helper()
	for _, r := range h.log.takeWrites() {
		if !r.isRecord() {
			h.t.Fatalf("the agent has written %+v", r)
		}
	}
}

// newRelease returns the memory of another agent, which has loaded the record.
func (h *harness) newRelease() (*apply.Release, apply.Record, bool) {
	h.t.Helper()
	release := h.conn.Member.Release(h.work.Name, h.conn.Cache.Barrier(h.clock), h.clock)
	record, recorded, err := release.Store.Load(h.t.Context())
	must(h.t, err)
	return release, record, recorded
}

// record reads the record from the member.
func (h *harness) record() (apply.Record, bool) {
	h.t.Helper()
	_, record, recorded := h.newRelease()
	return record, recorded
}

func (h *harness) recordKey() client.ObjectKey {
	return client.ObjectKey{Namespace: h.fleet.Namespace(), Name: "release." + h.work.Name}
}
