package sim

import (
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/agent/drift"
	"slipway.dev/slipway/internal/payload"
)

// cluster is the truth about one member: what its API server holds, and its pods.
type cluster struct {
	// apps are sorted by ID. One stays when its objects have gone.
	apps []*app
	// config stands for the objects that are not workloads.
	config  string
	network network
	// room is the most pods of one workload that can be scheduled. 0 means no limit.
	room int
	// scheduled counts the pods that have been bound to the nodes, which take turns.
	nodes     nodes
	scheduled int
	// load is the count that an autoscaler would pick if it had no bounds.
	load int32
	// annotates is set if something adds an annotation to the pod template of each of the user's Deployments.
	annotates bool
	webhook   webhook
	// rival is the ID of a workload in whose pod templates a controller insists on a value of its own, or "".
	rival string

	// everReady holds the hashes that have had a ready pod, and started counts the pods that were created.
	everReady map[string]bool
	started   int
	// version rises with every change, as a resource version does.
	version int
}

// app is the objects of one workload.
type app struct {
	id  string
	ref payload.Ref
	// primary is the user's own object, or nil. secondaries are sorted by hash.
	primary     *object
	secondaries []*object
	// sets are the ReplicaSets, or the one set of pods that another kind controls itself.
	sets []*podSet
	// autoscaler is the Release's HPA and foreign someone else's, or nil. limited is in the status of the one that acts.
	autoscaler, foreign *bounds
	limited             bool
	// boundBy is for the judge: the order behind bounds that leave the count outside them.
	boundBy cause
	// guarded is set while the eviction of a ready pod is refused.
	guarded bool
	// upset is set from when a person scales, resumes or deletes one of its objects until the agent has put that right.
	// Meanwhile no order accounts for the pods that start and stop.
	upset bool
	// unlisted is set while that lasts because no order has a count for the pods.
	unlisted bool
}

type bounds struct{ low, high int32 }

// object is a Deployment, StatefulSet, DaemonSet or Job.
type object struct {
	name string
	objectSpec
	// read is a spec that the Deployment controller has read and not yet acted on, or nil.
	read   *objectSpec
	status status

	// These stand for Slipway's annotations and managed fields.
	hash, handOver string
	canary         bool
	applied        applied
	ownsReplicas   bool
	attempt        int64
	// pinned is the hash of the pod template that Slipway has last applied.
	pinned   string
	pausedBy pauser
	// undone is set if its template is one that `kubectl rollout undo` has brought back from another revision, and
	// previous is the template that it had before this one.
	undone   bool
	previous template
	// repairs is what its agent remembers of putting its pod template back.
	repairs drift.Backoff

	terminating bool
	// disowned is set once it has lost the labels by which an agent sees it.
	disowned bool
	// currentRevision is the template of a StatefulSet when its last update ended.
	currentRevision string
	// due is for the judge.
	due due
}

// objectSpec is the part of an object that its controller acts on.
type objectSpec struct {
	generation int64
	kind       kind
	template   template
	replicas   int32
	paused     bool
	// surge is that of its last Update. While it is set, each new pod starts first.
	surge int32
}

// pauser is who owns a Deployment's pause.
type pauser int

const (
	byEdit pauser = iota
	// byApply is Slipway's own field manager, whose next apply lifts the pause.
	byApply
	byHand
)

// template is a pod template.
type template struct {
	hash string
	// annotated is set if someone else has added to it.
	annotated bool
	// added and mirrored are admission's doing, restarted is a person's, and edited is anyone's change to a field that
	// Slipway has applied.
	added, restarted int
	mirrored, edited bool
}

// revision names a template, as a StatefulSet does.
func (t template) revision() string {
	if t == (template{hash: t.hash}) {
		return t.hash
	}
	return fmt.Sprint(t)
}

// applied stands for the digest of a manifest.
type applied struct {
	hash   string
	kind   kind
	canary bool
	shared bool
	share  int32
}

// status is what a controller has last written.
type status struct {
	generation                       int64
	wanted, pods, available, updated int32
}

// due is what Slipway's writes to an object have asked for, and the controllers have not finished.
type due struct {
	// lowered and raised are the orders behind the changes of count.
	lowered, raised cause
	// shrinking is set until a decrease is carried out, and starts counts the pods that increases allow.
	shrinking bool
	starts    int32
	// raisedTo is the highest count that an increase has asked for. Its owner may have gone higher since.
	raisedTo int32
	// stops counts the pods that decreases take. In an update, any more are replaced and not removed.
	stops int32
	// sheds and grows count the pods that the owner of the count has chosen to stop and to start.
	sheds, grows int32
	// unscaling is set if a decrease takes pods that were an autoscaler's.
	unscaling bool
	// updating is set from an update in place until all pods are new and ready. restarting is set for as long after
	// someone else has changed the pod template, or Slipway has put it back.
	updating, restarting bool
}

// replacing reports whether an object's own controller may be replacing its pods.
func (d due) replacing() bool { return d.updating || d.restarting }

// podSet is pods and the count that a controller keeps them at.
type podSet struct {
	name     string
	owner    *object
	template template
	count
	// read is a count that its controller has read and not yet acted on, or nil.
	read   *count
	status status
	pods   []*pod
	// scaledFor is its Deployment's count when that last scaled it.
	scaledFor int32
	// moved is set from a change of owner until the Deployment controller's cache shows it.
	moved bool
	// under is the ReplicaSet that it is parked under, or nil.
	under *podSet
	// handOver is the mark that it has copied from its Deployment.
	handOver string
	// corrections is what its agent remembers of giving the primary its template.
	corrections drift.Backoff
}

type count struct {
	generation int64
	replicas   int32
}

type podState int

// A ReplicaSet removes pods in this order.
const (
	unschedulable podState = iota
	failing
	starting
	ready
)

type pod struct {
	name string
	template
	state podState
	// node is the one that it is bound to, unless it is unschedulable. cheap is set if it has a low deletion cost.
	node  int
	cheap bool
}

func anyPod(*pod) bool    { return true }
func isReady(p *pod) bool { return p.state == ready }

func newCluster() cluster { return cluster{everReady: map[string]bool{}} }

// app returns a workload that has objects, by its ID or its name, or nil.
func (c *cluster) app(name string) *app {
	name = nameOf(name)
	for _, a := range c.apps {
		if a.ref.Name == name && a.exists() {
			return a
		}
	}
	return nil
}

func (c *cluster) ensureApp(id string, ref payload.Ref) *app {
	i, found := slices.BinarySearchFunc(c.apps, id, func(a *app, id string) int { return strings.Compare(a.id, id) })
	if !found {
		c.apps = slices.Insert(c.apps, i, &app{id: id, ref: ref})
	}
	return c.apps[i]
}

// full reports whether no further pod of a workload can be scheduled.
func (c *cluster) full(a *app) bool {
	return c.room > 0 && int(a.count(func(p *pod) bool { return p.state != unschedulable })) >= c.room
}

func (a *app) exists() bool       { return a.primary != nil || len(a.secondaries) > 0 }
func (a *app) isDeployment() bool { return a.ref.Kind == payload.Deployment }

// objects returns the primary first.
func (a *app) objects() []*object {
	if a.primary == nil {
		return a.secondaries
	}
	return append([]*object{a.primary}, a.secondaries...)
}

func (a *app) object(name string) *object {
	if a.primary != nil && a.primary.name == name {
		return a.primary
	}
	return find(a.secondaries, func(o *object) bool { return o.name == name })
}

func (a *app) set(name string) *podSet {
	return find(a.sets, func(s *podSet) bool { return s.name == name })
}

// parked reports whether a ReplicaSet is out of its Deployment's reach.
func (s *podSet) parked() bool { return s.under != nil }

// drop deletes the ReplicaSets that match and, as the garbage collector does, those that are parked under them.
func (a *app) drop(match func(*podSet) bool) {
	a.sets = slices.DeleteFunc(a.sets, func(s *podSet) bool {
		for ; s != nil; s = s.under {
			if match(s) {
				return true
			}
		}
		return false
	})
}

// setTemplate is a write of a whole object.
func (a *app) setTemplate(o *object, t template) {
	if t != o.template {
		o.previous, o.template = o.template, t
	}
	o.generation++
	if !a.isDeployment() {
		a.sets[0].template = t
		a.sets[0].generation++
	}
}

func (a *app) setReplicas(o *object, replicas int32) {
	o.replicas = replicas
	o.generation++
	if !a.isDeployment() {
		a.sets[0].resize(replicas)
	}
}

// runs reports whether the workload has, or is to have, a pod in an object of this hash.
func (a *app) runs(hash string) bool {
	return a != nil && slices.ContainsFunc(a.objects(), func(o *object) bool {
		return o.hash == hash && o.replicas+a.countIn(o, anyPod) > 0
	})
}

// count counts the pods that match, leaving out extra pods beside a workload that is updated in place.
func (a *app) count(match func(*pod) bool) (n int32) {
	if a == nil {
		return 0
	}
	for _, s := range a.sets {
		if !s.owner.canary {
			n += s.countPods(match)
		}
	}
	return n
}

func (a *app) countIn(o *object, match func(*pod) bool) (n int32) {
	for _, s := range a.sets {
		if s.owner == o {
			n += s.countPods(match)
		}
	}
	return n
}

// atCount reports whether the controllers have carried out an object's latest count, and have nothing older to act on.
func (a *app) atCount(o *object) bool {
	var wanted int32
	for _, s := range a.sets {
		if s.owner != o {
			continue
		}
		if s.status.generation < s.generation || len(s.pods) != int(s.replicas) {
			return false
		}
		wanted += s.replicas
	}
	return wanted == o.replicas && (!a.isDeployment() || o.status.generation == o.generation)
}

// complete reports whether all of an object's pods are of its template, and ready.
func (a *app) complete(o *object) bool {
	current := a.countIn(o, func(p *pod) bool { return isReady(p) && p.template == o.template })
	return a.atCount(o) && current == o.replicas
}

func (s *podSet) countPods(match func(*pod) bool) (n int32) {
	for _, p := range s.pods {
		if match(p) {
			n++
		}
	}
	return n
}

// resize writes a set's count.
func (s *podSet) resize(replicas int32) {
	if s.replicas != replicas {
		s.count = count{generation: s.generation + 1, replicas: replicas}
	}
}

// String shows each object as its hash, its ready pods and its count: "web[v1 3/3 v2 0/1]".
func (a *app) String() string {
	var objects []string
	for _, o := range a.objects() {
		text := fmt.Sprintf("%s %d/%d", cellName(o.hash, o.canary), a.countIn(o, isReady), o.replicas)
		objects = append(objects, text+mark(o.paused && o.pausedBy != byHand, "paused"))
	}
	return a.ref.Name + "[" + strings.Join(objects, " ") + "]"
}

func cellName(hash string, canary bool) string {
	if canary {
		return "+" + hash
	}
	return hash
}

// find returns the first element that matches, or nil.
func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}
