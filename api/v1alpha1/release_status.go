package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReleaseStatus is what the hub knows of a Release.
type ReleaseStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling, Stalled, Degraded, Held and SourceFailing. All but Ready are present only while true.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// SpecRevision is the revision of the last spec that was accepted.
	SpecRevision string `json:"specRevision,omitempty"`

	// HeldRevision is the spec's revision while a rollback by request keeps it from running. A retry ends the hold,
	// and so does a spec with other content.
	HeldRevision string `json:"heldRevision,omitempty"`

	// ProposedRevision is the revision of a newer spec that waits for the consent of members' owners.
	ProposedRevision string `json:"proposedRevision,omitempty"`

	// StableRevision is the revision that completed last.
	StableRevision string `json:"stableRevision,omitempty"`

	// Revisions are the completed revisions that are kept for a rollback, newest first.
	// +listType=atomic
	Revisions []string `json:"revisions,omitempty"`

	// ReplicaSummary is the ready and the wanted total over all components, as "29/30". Components has the numbers.
	ReplicaSummary string `json:"replicaSummary,omitempty"`

	// MemberCount is the number of members that the Release is in.
	MemberCount int32 `json:"memberCount,omitempty"`

	// Attempt is the latest attempt, running or ended.
	Attempt *Attempt `json:"attempt,omitempty"`

	// History holds the attempts before it, newest first.
	// +listType=atomic
	History []Attempt `json:"history,omitempty"`

	// Components shows each workload over the fleet.
	// +listType=atomic
	Components []ComponentStatus `json:"components,omitempty"`

	// Parties shows each party, in the spec's order.
	// +listType=atomic
	Parties []PartyStatus `json:"parties,omitempty"`

	// AvailableParties counts the parties whose phase is Available.
	AvailableParties *int32 `json:"availableParties,omitempty"`

	// TotalParties counts all parties.
	TotalParties int32 `json:"totalParties,omitempty"`

	// Templates are those that the parties use.
	// +listType=atomic
	Templates []ObservedTemplate `json:"templates,omitempty"`

	// Sources are the entries of spec.manifests.from, and the Secrets and ConfigMaps of values, in the versions that
	// this status describes. A change of one does not change the Release's generation.
	// +listType=atomic
	Sources []ObservedSource `json:"sources,omitempty"`

	// Images are those of the accepted spec, before any patch, sorted. At most 100 are listed, and none if a name
	// comes from a Secret or the revision is older than this field.
	// +listType=atomic
	Images []string `json:"images,omitempty"`

	// Notices name the objects that are not as the manifests have them, and hold nothing up. At most 20 are listed.
	// +listType=atomic
	Notices []Notice `json:"notices,omitempty"`

	// OmittedNotices counts the notices that are not listed.
	OmittedNotices int32 `json:"omittedNotices,omitempty"`

	// Waits says what the Release is waiting for, the most pressing first. At most 20 are listed.
	// +listType=atomic
	Waits []Wait `json:"waits,omitempty"`

	// PendingApprovals names the gates of the latest attempt that wait for an Approval now.
	// +listType=atomic
	PendingApprovals []string `json:"pendingApprovals,omitempty"`

	// Requests echoes the request annotations that have been handled.
	// +optional
	Requests Requests `json:"requests,omitzero"`

	// Ledger is the hub's record of the orders that it has given. Its format is internal.
	Ledger []byte `json:"ledger,omitempty"`
}

// Notice is what some members say of one object: another manager keeps rewriting it, it could not go back in a
// rollback, or it is kept because it is in use.
type Notice struct {
	// Message names the object and the cause.
	Message string `json:"message"`
	// Members names up to five of the members that say so. It is empty for what the hub says of its own objects.
	// +listType=atomic
	Members []string `json:"members"`
	// OmittedMembers counts the others.
	OmittedMembers int32 `json:"omittedMembers,omitempty"`
}

// Requests holds the last handled value of each request annotation.
type Requests struct {
	// Abort echoes slipway.dev/abort.
	Abort string `json:"abort,omitempty"`
	// Retry echoes slipway.dev/retry.
	Retry string `json:"retry,omitempty"`
	// Rollback echoes slipway.dev/rollback.
	Rollback string `json:"rollback,omitempty"`
	// Refused says why the last request had no effect. It is empty if it had one.
	Refused string `json:"refused,omitempty"`
}

// Attempt is one try at bringing a revision to the fleet.
type Attempt struct {
	// Number counts the Release's attempts from 1.
	Number int64 `json:"number"`
	// Revision is what the attempt set out to run.
	Revision string `json:"revision"`
	// Generation is the Release's generation when the attempt started.
	Generation int64 `json:"generation,omitempty"`
	// Cause is what started it.
	Cause AttemptCause `json:"cause"`
	// Phase is where it stands.
	Phase AttemptPhase `json:"phase"`
	// Wave names the wave in progress.
	Wave string `json:"wave,omitempty"`
	// Reason is why it failed, if it did.
	Reason string `json:"reason,omitempty"`
	// Message explains the failure, down to the pod's own reason.
	Message string `json:"message,omitempty"`
	// StartedAt is when it started.
	StartedAt metav1.Time `json:"startedAt"`
	// EndedAt is when it ended.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
	// Checks holds what each check has measured.
	// +listType=atomic
	Checks []CheckResult `json:"checks,omitempty"`
	// Approvals lists the gates that were approved, with who approved them.
	// +listType=atomic
	Approvals []GivenApproval `json:"approvals,omitempty"`
}

// GivenApproval records a gate that an Approval opened.
type GivenApproval struct {
	Gate     string `json:"gate"`
	Approver string `json:"approver"`
}

// AttemptCause is what started an attempt.
// +kubebuilder:validation:Enum=Install;Update;Retry;Rollback
type AttemptCause string

// Causes of an attempt.
const (
	CauseInstall  AttemptCause = "Install"
	CauseUpdate   AttemptCause = "Update"
	CauseRetry    AttemptCause = "Retry"
	CauseRollback AttemptCause = "Rollback"
)

// AttemptPhase is where an attempt stands.
// +kubebuilder:validation:Enum=Progressing;Complete;Failed;RollingBack;RolledBack;Superseded
type AttemptPhase string

// Phases of an attempt.
const (
	AttemptProgressing AttemptPhase = "Progressing"
	AttemptComplete    AttemptPhase = "Complete"
	// AttemptFailed is a failure that is not rolled back. Unless it was aborted, the attempt goes on once its cause is
	// fixed.
	AttemptFailed      AttemptPhase = "Failed"
	AttemptRollingBack AttemptPhase = "RollingBack"
	AttemptRolledBack  AttemptPhase = "RolledBack"
	AttemptSuperseded  AttemptPhase = "Superseded"
)

// ComponentStatus shows one workload over the fleet. A DaemonSet or a Job counts as one replica in each member.
type ComponentStatus struct {
	// Name is the component's name.
	Name string `json:"name"`
	// Workload is its object, as <kind>/<namespace>/<name>.
	Workload string `json:"workload"`
	// Phase is where the component stands.
	Phase ComponentPhase `json:"phase"`
	// Change is set while the spec has other pods for it than the stable revision, or than the fleet is heading for.
	Change ComponentChange `json:"change,omitempty"`
	// Step is the step in progress, counted from 1. The implied last step is included.
	Step int32 `json:"step,omitempty"`
	// Steps is the number of steps, while one is in progress.
	Steps int32 `json:"steps,omitempty"`
	// After names the components that this one comes after.
	// +listType=atomic
	After []string `json:"after,omitempty"`
	// Wanted is the fleet's total. Where someone else owns the count, it is what they ask for now.
	Wanted int32 `json:"wanted"`
	// Ready counts the available replicas in members that are heard from.
	Ready int32 `json:"ready"`
	// Updated counts those of them that run the revision that the fleet is heading for. Pods that a partition or
	// OnDelete leaves as they are do not.
	Updated int32 `json:"updated"`
	// Traffic is the percentage of requests that the new pods get while routes steer them, taking each member to
	// receive requests in proportion to its share.
	Traffic *int32 `json:"traffic,omitempty"`
	// Floor is the ready count below which Slipway removes nothing.
	Floor int32 `json:"floor"`
	// Ceiling is the pod count above which Slipway adds nothing.
	Ceiling int32 `json:"ceiling"`
	// Autoscaling is set if autoscalers decide the wanted total.
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`
	// Evictions is set while ready pods are on cordoned nodes, and Slipway has a part in when they go.
	Evictions *Evictions `json:"evictions,omitempty"`
	// Members shows the component in each member. In a very large fleet, those that are not settled come
	// first and the rest are counted in omittedMembers.
	// +listType=atomic
	Members []ComponentMember `json:"members,omitempty"`
	// OmittedMembers counts the members that are not listed.
	OmittedMembers int32 `json:"omittedMembers,omitempty"`
}

// Autoscaling shows the bounds of a component's autoscalers over the fleet.
type Autoscaling struct {
	// Bounds are those of the manifests: as written under Split, and summed over the members under Copy.
	Bounds `json:",inline"`
	// Held is the sum of the members' minimums while a move or a node drain keeps them raised.
	Held int32 `json:"held,omitempty"`
	// HeldUntil is when they fall back. It is absent until the move has ended.
	HeldUntil *metav1.Time `json:"heldUntil,omitempty"`
	// Limited is true while an autoscaler would run more replicas than its maximum allows.
	Limited bool `json:"limited,omitempty"`
}

// Bounds are the least and the most replicas that autoscaling may run.
type Bounds struct {
	// MinReplicas is the lower bound.
	MinReplicas int32 `json:"minReplicas"`
	// MaxReplicas is the upper bound.
	MaxReplicas int32 `json:"maxReplicas"`
}

// Evictions shows a component's ready pods on cordoned nodes.
type Evictions struct {
	// Leaving counts them.
	Leaving int32 `json:"leaving"`
	// Pods names up to ten of them.
	// +listType=atomic
	Pods []LeavingPod `json:"pods,omitempty"`
}

// LeavingPod is a ready pod on a cordoned node.
type LeavingPod struct {
	// Member is the member's name.
	Member    string `json:"member"`
	PodOnNode `json:",inline"`
	// Message says what it waits for.
	Message string `json:"message"`
}

// ComponentChange says what has become of a change to a component's pods.
// +kubebuilder:validation:Enum=Incomplete;Withdrawn
type ComponentChange string

// States of a change.
const (
	// ChangeIncomplete has yet to pass every step, wave and gate, and so may still be rolled back.
	ChangeIncomplete ComponentChange = "Incomplete"
	// ChangeWithdrawn is in the spec, and has been rolled back or is being so.
	ChangeWithdrawn ComponentChange = "Withdrawn"
)

// ComponentPhase is where a component stands.
// +kubebuilder:validation:Enum=Ready;Pending;Progressing;Gated;Paused;Failed;Unavailable
type ComponentPhase string

// Phases of a component.
const (
	ComponentReady ComponentPhase = "Ready"
	// ComponentPending waits for its wave or for a dependency.
	ComponentPending     ComponentPhase = "Pending"
	ComponentProgressing ComponentPhase = "Progressing"
	// ComponentGated has reached a step and waits at its gates.
	ComponentGated  ComponentPhase = "Gated"
	ComponentPaused ComponentPhase = "Paused"
	ComponentFailed ComponentPhase = "Failed"
	// ComponentUnavailable has nothing to change, and fewer ready replicas than wanted.
	ComponentUnavailable ComponentPhase = "Unavailable"
)

// ComponentMember shows one component in one member.
type ComponentMember struct {
	// Name is the member's name.
	Name string `json:"name"`
	// Share is the member's part of the wanted total.
	Share int32 `json:"share"`
	// Ready counts the available replicas. It is absent while the member is silent.
	Ready *int32 `json:"ready,omitempty"`
	// Updated counts those of them that run the revision that the fleet is heading for.
	Updated int32 `json:"updated,omitempty"`
	// Bounds are those that its autoscaler has now.
	Bounds *Bounds `json:"bounds,omitempty"`
	// Reason is MemberSilent, FailedOver, MemberFrozen, or a pod's own reason.
	Reason string `json:"reason,omitempty"`
}

// Wait is one thing that a Release is waiting for.
type Wait struct {
	// Reason is stable, for programs.
	Reason string `json:"reason"`
	// Component is the component that waits, if it is one.
	Component string `json:"component,omitempty"`
	// Member is the member that it waits for, if it is one.
	Member string `json:"member,omitempty"`
	// Message names the cause and, where there is one, the command that ends the wait.
	Message string `json:"message"`
}
