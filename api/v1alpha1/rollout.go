package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout says how a new revision spreads: wave by wave, within a wave in dependency order, and within a
// component step by step. An attempt keeps the waves, steps and gates that it started with.
type Rollout struct {
	// Waves group the members. A member is in the first wave that matches it; those that match none go last.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Waves []Wave `json:"waves,omitempty"`

	// Order says how the components' `after` applies: Forward (the default), Reverse for a downgrade, or None.
	Order RolloutOrder `json:"order,omitempty"`

	ComponentRollout `json:",inline"`
}

// ComponentRollout is the part of a rollout that a component can override.
type ComponentRollout struct {
	// Steps are cumulative. A last step of 100% is implied.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Steps []Step `json:"steps,omitzero"`

	// Canary is Replace (the default: old pods go as new ones come) or Extra (old pods stay until the last gate).
	Canary CanaryMode `json:"canary,omitempty"`

	// Deadline is how long a component may go without progress. Time at a gate does not count. Default: 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Deadline *metav1.Duration `json:"deadline,omitempty"`

	// TrafficDelay is how long a gateway is given to catch up with each change of routing. Default: 5s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	TrafficDelay *metav1.Duration `json:"trafficDelay,omitempty"`

	// OnFailure is Rollback (the default) or Pause, which holds the component until it is fixed.
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
}

// Wave is a group of members that takes a revision together.
type Wave struct {
	// Name identifies the wave in status and in Approvals. Default: wave-<position>.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// Selector picks the members by their labels. Default: all that no earlier wave has.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Steps replace every component's steps in this wave. An empty list means none.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Steps []Step `json:"steps,omitzero"`

	Gates `json:",inline"`
}

// Step is a stop on a component's way to the new revision.
// +kubebuilder:validation:XValidation:rule="has(self.replicas) || has(self.traffic) || has(self.matches)",message="a step needs replicas, traffic or matches"
type Step struct {
	// Name identifies the step in status and in Approvals. Default: step-<position>.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// Replicas is how many of the wave's replicas are new at this step: a count, or a percentage rounded up.
	// Default: the percentage of traffic, and at least 1.
	// ---
	// hack/crds sets the range of a count.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9][0-9]?)%$`
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`

	// Traffic is the percentage of requests that the new pods get, in each member that has some, through the routes in
	// the manifests. It stays as it is in later steps that do not set it.
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	Traffic string `json:"traffic,omitempty"`

	// Matches pick requests that go to the new pods during this step, whatever the percentage. Any one will do.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	Matches []Match `json:"matches,omitempty"`

	// Tolerate is how many of the step's new pods may be unready when it counts as reached. One must be ready.
	// +kubebuilder:validation:Minimum=0
	Tolerate int32 `json:"tolerate,omitempty"`

	Gates `json:",inline"`
}

// Gates hold a rollout after a step or a wave is reached.
type Gates struct {
	// Soak is how long the new pods must stay ready.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Soak *metav1.Duration `json:"soak,omitempty"`

	// Checks measure the new pods, during the soak. One that fails follows onFailure.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Checks []Check `json:"checks,omitempty"`

	// Approval, written as `{}`, waits for an Approval once the soak is over and the checks have passed.
	Approval *ApprovalGate `json:"approval,omitempty"`
}

// Any reports whether there is a gate at all.
func (g Gates) Any() bool { return g.Soak != nil || g.Approval != nil || len(g.Checks) > 0 }

// ApprovalGate asks for one person's yes.
type ApprovalGate struct{}

// RolloutOrder is Forward, Reverse or None.
// +kubebuilder:validation:Enum=Forward;Reverse;None
type RolloutOrder string

// Orders.
const (
	OrderForward RolloutOrder = "Forward"
	OrderReverse RolloutOrder = "Reverse"
	OrderNone    RolloutOrder = "None"
)

// CanaryMode is Replace or Extra.
// +kubebuilder:validation:Enum=Replace;Extra
type CanaryMode string

// Canary modes.
const (
	CanaryReplace CanaryMode = "Replace"
	CanaryExtra   CanaryMode = "Extra"
)

// FailurePolicy is Rollback or Pause.
// +kubebuilder:validation:Enum=Rollback;Pause
type FailurePolicy string

// Failure policies.
const (
	FailureRollback FailurePolicy = "Rollback"
	FailurePause    FailurePolicy = "Pause"
)
