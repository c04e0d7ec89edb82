package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Work holds the orders for one Release in one member, and the report on them. The hub writes the spec
// and the member's agent the status. Three other uses have names without a dot: `domain-<name>` sets up a Domain's
// namespace, `proposal-<payload>` asks the member's owner for consent, and `lookup-<id>` reads objects for a chart. It is the protocol between Slipway's own
// programs: users need not touch it, and deleting one removes nothing.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Order",type=integer,JSONPath=`.spec.order`
// +kubebuilder:printcolumn:name="Answered",type=integer,JSONPath=`.status.order`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Work struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WorkSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={}
	Status WorkStatus `json:"status,omitzero"`
}

// WorkList is a list of Works.
//
// +kubebuilder:object:root=true
type WorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Work `json:"items"`
}

// WorkSpec is one order.
type WorkSpec struct {
	// Epoch is that of the hub that gave the order. An agent refuses an epoch older than one it has seen.
	Epoch int64 `json:"epoch"`
	// Order numbers the orders to this member. Within an epoch, an agent refuses a lower number than the last.
	Order int64 `json:"order"`
	// Action is what to do.
	Action WorkAction `json:"action"`
	// First marks an order given before any report: the only kind that a member with no record of the Release accepts.
	First bool `json:"first,omitempty"`
	// Attempt is the attempt that the order belongs to. A failed Job runs again in a later one.
	Attempt int64 `json:"attempt,omitempty"`
	// Payload names the payload that holds the objects that are not workloads.
	Payload string `json:"payload,omitempty"`
	// Prune removes, once all else is done, the objects that the payload no longer has.
	Prune bool `json:"prune,omitempty"`
	// Back marks an order that returns to what has run before. Each workload then goes by itself, and an object that
	// the member refuses stays as it is and is named in a notice.
	Back bool `json:"back,omitempty"`
	// Joins marks an order to a member that is new to a Release which runs elsewhere. It tries the payload in a dry run.
	Joins bool `json:"joins,omitempty"`
	// Leaving marks an order to run that empties the member, and is followed by one to remove the Release.
	Leaving bool `json:"leaving,omitempty"`
	// Alone marks the last order of a hub that is being uninstalled. The member's objects are to need no hub from now on.
	Alone bool `json:"alone,omitempty"`
	// Adopt takes over objects that exist and belong to no Release.
	Adopt bool `json:"adopt,omitempty"`
	// Confined has the agent write with the rights of the Release's Domain alone. A party's objects always are
	// written with those of the party's Domain.
	Confined bool `json:"confined,omitempty"`
	// Omit names the CronJobs of the payload that other members schedule, as CronJob/<namespace>/<name>.
	// +listType=atomic
	Omit []string `json:"omit,omitempty"`
	// For is the Work that a proposed payload is meant for.
	For string `json:"for,omitempty"`
	// Lookup says which objects to read.
	Lookup *LookupOrder `json:"lookup,omitempty"`
	// Domain is the Domain to set up.
	Domain *DomainOrder `json:"domain,omitempty"`
	// Checks are the Jobs to run for checks. Any other such Job is deleted.
	// +listType=atomic
	Checks []CheckOrder `json:"checks,omitempty"`
	// Components holds the order for each workload. One that is not listed is left as it is.
	// +listType=atomic
	Components []ComponentOrder `json:"components,omitempty"`
}

// OrderLevel is the level that this build's agent reports. It rises when orders gain a field that an agent must not
// pass over.
const OrderLevel = 2

// WorkAction is what a Work asks of a member.
// +kubebuilder:validation:Enum=Run;Report;Remove;Keep;Propose;SetUp;LookUp
type WorkAction string

// Actions.
const (
	// ActionRun carries out the order, and keeps the member that way.
	ActionRun WorkAction = "Run"
	// ActionReport changes nothing, and reports what runs.
	ActionReport WorkAction = "Report"
	// ActionRemove deletes the Release's objects.
	ActionRemove WorkAction = "Remove"
	// ActionKeep lets go of the Release's objects and leaves them running.
	ActionKeep WorkAction = "Keep"
	// ActionPropose shows a payload to the member's owner. Done in the report means yes, and a rejection no.
	ActionPropose WorkAction = "Propose"
	// ActionSetUp keeps a Domain's namespace, rights and quota.
	ActionSetUp WorkAction = "SetUp"
	// ActionLookUp changes nothing, and answers a chart's `lookup`.
	ActionLookUp WorkAction = "LookUp"
)

// LookupOrder asks for objects that a Release has in the member or, with adopt, may take.
type LookupOrder struct {
	// Work is the name of the Release's own Work.
	Work string `json:"work"`
	// Key is the public key that the answer is sealed with.
	Key []byte `json:"key"`
	// Objects are those to read. One without a name stands for all of its kind.
	// +listType=atomic
	Objects []ObjectQuery `json:"objects,omitempty"`
	// HelmRelease names a Helm release whose record is read too.
	HelmRelease *ReleaseReference `json:"helmRelease,omitempty"`
}

// ObjectQuery holds the arguments of a chart's `lookup`.
type ObjectQuery struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// DomainOrder is a Domain as one member is to have it.
type DomainOrder struct {
	// Name is that of the Domain and of its namespace.
	Name string `json:"name"`
	// Labels go on the namespace.
	Labels map[string]string `json:"labels,omitempty"`
	// Baseline puts the namespace under the Pod Security level baseline, unless it has a stricter one.
	Baseline bool `json:"baseline,omitempty"`
	// Quota is the namespace's ResourceQuota.
	Quota corev1.ResourceList `json:"quota,omitempty"`
}

// ComponentOrder is the order for one workload.
type ComponentOrder struct {
	// Workload is <kind>/<namespace>/<name>.
	Workload string `json:"workload"`
	// Payload holds the version that the user's workload is given once it runs no other cell's pods.
	Payload string `json:"payload,omitempty"`
	// InPlace gives the workload that version at once, and leaves the update to its own controller.
	InPlace bool `json:"inPlace,omitempty"`
	// Fresh makes the order valid only if the member runs nothing of this workload.
	Fresh bool `json:"fresh,omitempty"`
	// Remove deletes the workload.
	Remove bool `json:"remove,omitempty"`
	// MaxReplicas is this member's part of an autoscaler's upper bound. The cell's count is the lower bound.
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
	// AtRest holds the bounds that its autoscaler has with no move and no loan. It gets them if it is let go of.
	// +optional
	AtRest Bounds `json:"atRest,omitzero"`
	// Part is this member's fraction of a split workload that has an autoscaler, in millionths.
	Part int32 `json:"part,omitempty"`
	// Hold is set while the cell's count is to be the real one, although someone else owns that.
	Hold CountHold `json:"hold,omitempty"`
	// Seen is the highest running count that the hub has allowed for. A member that runs more than that keeps the bounds
	// and the count that it has, rather than lose pods to this order.
	Seen *int32 `json:"seen,omitempty"`
	// Surge has an update in place start each new pod first, and run at most so many pods beyond its count.
	Surge int32 `json:"surge,omitempty"`
	// Guard has the member refuse the eviction of the workload's ready pods.
	Guard bool `json:"guard,omitempty"`
	// Disruptions holds this member's part of each of the user's PodDisruptionBudgets for the workload.
	// +listType=atomic
	Disruptions []DisruptionOrder `json:"disruptions,omitempty"`
	// Traffic is set while the workload's steps steer requests.
	Traffic *TrafficOrder `json:"traffic,omitempty"`
	// Cells are the counts. A cell that is not listed keeps its pods.
	// +listType=atomic
	Cells []CellOrder `json:"cells,omitempty"`
}

// CountHold says how an ordered count binds a workload whose count is someone else's.
// +kubebuilder:validation:Enum=AtLeast;Exactly
type CountHold string

// Holds.
const (
	// HoldAtLeast raises the count to the order's, also where its autoscaler may scale to zero or is not Slipway's to bound.
	HoldAtLeast CountHold = "AtLeast"
	// HoldExactly lowers the count to the order's too.
	HoldExactly CountHold = "Exactly"
)

// DisruptionOrder is one member's part of a PodDisruptionBudget. It has one of the two counts.
type DisruptionOrder struct {
	// Name is that of the PodDisruptionBudget, in the workload's namespace.
	Name           string `json:"name"`
	MinAvailable   *int32 `json:"minAvailable,omitempty"`
	MaxUnavailable *int32 `json:"maxUnavailable,omitempty"`
}

// CellOrder is the count for the pods of one intent hash.
type CellOrder struct {
	// Hash is the intent hash.
	Hash string `json:"hash"`
	// Canary marks extra pods beside a workload that is updated in place.
	Canary bool `json:"canary,omitempty"`
	// Payload defines the pods. It is empty for pods that the hub found running and can only count.
	Payload string `json:"payload,omitempty"`
	// Replicas is the count.
	Replicas int32 `json:"replicas"`
}

// WorkStatus is one report.
type WorkStatus struct {
	// ObservedGeneration is the generation that the agent has seen.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=3
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Report numbers the reports on this Work.
	// +kubebuilder:validation:Minimum=0
	Report int64 `json:"report,omitempty"`
	// Epoch is that of the latest order that the member accepted.
	// +kubebuilder:validation:Minimum=0
	Epoch int64 `json:"epoch,omitempty"`
	// Order is that order's number.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	Order int64 `json:"order,omitempty"`
	// Refused is the number of an order that was refused, as older than that or as meant for a member with a record.
	Refused int64 `json:"refused,omitempty"`
	// Level says which fields of an order the agent knows. It is 0 if that passes over hold, surge, guard and disruptions,
	// and 1 if it passes over omit.
	// +kubebuilder:validation:Minimum=0
	Level int32 `json:"level,omitempty"`
	// Applied is true when the objects that are not workloads are written and healthy, as far as their turn has come.
	Applied bool `json:"applied,omitempty"`
	// Done is true when no write is left of the order.
	Done bool `json:"done,omitempty"`
	// Problem is the first object that stands in the way.
	Problem *Problem `json:"problem,omitempty"`
	// Sealed answers a lookup. Only the process that asked can open it.
	Sealed []byte `json:"sealed,omitempty"`
	// Notices name the objects that are not as the payload has them, and hold nothing up.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=512
	Notices []string `json:"notices,omitempty"`
	// Checks reports the checks' Jobs that have ended.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Checks []CheckReport `json:"checks,omitempty"`
	// Components reports every workload of the Release that the member has.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2048
	Components []ComponentReport `json:"components,omitempty"`
}

// Problem is an object that a member cannot apply, or that is not healthy.
type Problem struct {
	// Rejected is true when trying again will not help.
	Rejected bool `json:"rejected,omitempty"`
	// Message names the object and the cause.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// ComponentReport is the state of one workload.
type ComponentReport struct {
	// Workload is <kind>/<namespace>/<name>.
	// +kubebuilder:validation:MaxLength=340
	Workload string `json:"workload"`
	// Held is true when a fresh order found the workload running, and left it as it is.
	Held bool `json:"held,omitempty"`
	// Settled is true when the workload has the ordered version, and no hand-over is left to do.
	Settled bool `json:"settled,omitempty"`
	// Steering is true while a change of routing has not taken effect.
	Steering bool `json:"steering,omitempty"`
	// Traffic is the percentage of requests that the routes give the canary, while they are steered.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Traffic *int32 `json:"traffic,omitempty"`
	// Autoscaler is set if one scales the workload in the member.
	Autoscaler *AutoscalerReport `json:"autoscaler,omitempty"`
	// Leaving names the first few of its available pods on cordoned nodes. The cells count them all.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Leaving []PodOnNode `json:"leaving,omitempty"`
	// Cells holds the user's workload first.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Cells []CellReport `json:"cells,omitempty"`
}

// AutoscalerReport is an autoscaler as the member has it.
type AutoscalerReport struct {
	// Foreign names an HPA that is not the Release's. Slipway leaves its bounds alone.
	// +kubebuilder:validation:MaxLength=253
	Foreign string `json:"foreign,omitempty"`
	// Min is its lower bound.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Min int32 `json:"min,omitempty"`
	// Max is its upper bound.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Max int32 `json:"max,omitempty"`
	// Limited is true while it would run more replicas than that.
	Limited bool `json:"limited,omitempty"`
}

// PodOnNode names a pod and its node.
type PodOnNode struct {
	// Pod is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod"`
	// Node is the node's name.
	// +kubebuilder:validation:MaxLength=253
	Node string `json:"node"`
}

// CellReport is the state of the pods of one intent hash.
type CellReport struct {
	// Hash is the intent hash.
	// +kubebuilder:validation:Pattern=`^[a-z0-9-]{1,32}$`
	Hash string `json:"hash"`
	// Canary marks extra pods beside a workload that is updated in place.
	Canary bool `json:"canary,omitempty"`
	// Replicas is the count that the member has written. Ordered replicas that it refuses are added, here and to Failing.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Replicas int32 `json:"replicas"`
	// Observed is true when the cell's controller has taken up that count and has no more pods than that.
	Observed bool `json:"observed,omitempty"`
	// Whole is true when the cell has all the available pods that it should, and its controller none left to replace.
	Whole bool `json:"whole,omitempty"`
	// Ready counts the available pods, however many were ordered, for the Release's status. A DaemonSet is one while
	// each of its nodes has one, and a Job once it has completed.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Ready int32 `json:"ready,omitempty"`
	// Outdated counts those of them that still run an earlier pod template.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Outdated int32 `json:"outdated,omitempty"`
	// Pods counts the pods that are not terminating.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Pods int32 `json:"pods,omitempty"`
	// Available counts the available ones that the budget can count on.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Available int32 `json:"available,omitempty"`
	// Failing counts replicas that cannot be created, scheduled or started, or have been unready for a minute.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Failing int32 `json:"failing,omitempty"`
	// Unschedulable counts those of them that no node has room for.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Unschedulable int32 `json:"unschedulable,omitempty"`
	// Leaving counts the available pods on cordoned nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Leaving int32 `json:"leaving,omitempty"`
	// Scale is the real pod count of a workload whose count is someone else's.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Scale int32 `json:"scale,omitempty"`
	// Updated counts the available pods of this hash while a workload's own controller replaces them.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Updated int32 `json:"updated,omitempty"`
	// Restarts counts the container restarts of its pods.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Restarts int32 `json:"restarts,omitempty"`
	// Reason is a failing pod's own reason, JobFailed, or Rejected.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason,omitempty"`
	// Message names that pod and says more.
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message,omitempty"`
}

// CheckOrder has a member run one Job for a check.
type CheckOrder struct {
	// Run identifies the measurement.
	Run string `json:"run"`
	// From names the CronJob.
	From string `json:"from"`
}

// CheckReport is the outcome of such a Job, once it has one.
type CheckReport struct {
	// Run identifies the measurement.
	// +kubebuilder:validation:MaxLength=32
	Run string `json:"run"`
	// Passed is true if the Job completed.
	Passed bool `json:"passed,omitempty"`
	// Message says why it failed.
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message,omitempty"`
}

// TrafficOrder has the agent steer a workload's requests while it has more than one cell.
type TrafficOrder struct {
	// Canary is the hash of a step's new pods. Outside a step it is empty, and requests follow the ordered counts.
	Canary string `json:"canary,omitempty"`
	// Percent of the requests, and all that match, go to the canary once it is ready.
	Percent int32 `json:"percent,omitempty"`
	// +listType=atomic
	Matches []Match `json:"matches,omitempty"`
	// DelayMillis is how long the gateway is given to catch up with each change.
	DelayMillis int64 `json:"delayMillis,omitempty"`
}
