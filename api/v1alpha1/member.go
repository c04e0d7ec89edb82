package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Member is one workload cluster. `slipway join` creates it. Deleting it drains the cluster first.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=slipway
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 48 && !self.metadata.name.contains('.')",message="a Member's name has at most 48 characters, and no dot"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Cordoned",type=boolean,JSONPath=`.spec.cordoned`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Member struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MemberSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={}
	Status MemberStatus `json:"status,omitzero"`
}

// MemberList is a list of Members.
//
// +kubebuilder:object:root=true
type MemberList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Member `json:"items"`
}

// MemberSpec says how a cluster is reached and whether it takes work.
// +kubebuilder:validation:XValidation:rule="(self.mode == 'Push') == has(self.kubeconfigSecret)",message="a Push member needs kubeconfigSecret, and a Pull member has none"
// +kubebuilder:validation:XValidation:rule="has(self.owner) == has(oldSelf.owner) && (!has(self.owner) || self.owner == oldSelf.owner)",message="owner is immutable"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.clusterID) || (has(self.clusterID) && self.clusterID == oldSelf.clusterID)",message="clusterID is immutable"
// +kubebuilder:validation:XValidation:rule="has(self.fleet) == has(oldSelf.fleet) && (!has(self.fleet) || self.fleet == oldSelf.fleet)",message="fleet is immutable"
type MemberSpec struct {
	// Mode is Push (the hub runs the agent) or Pull (the agent runs in the member and dials out).
	Mode MemberMode `json:"mode"`

	// KubeconfigSecret names a Secret in slipway-system whose key `kubeconfig` reaches a Push member.
	// With `fleet`, the key is `kubeconfig.<fleet>`. It may hold inline credentials only.
	KubeconfigSecret *LocalReference `json:"kubeconfigSecret,omitempty"`

	// ClusterID is the UID of the cluster's kube-system namespace. Left out, the first heartbeat fixes it.
	// +kubebuilder:validation:MaxLength=64
	ClusterID string `json:"clusterID,omitempty"`

	// Fleet is the name that `slipway join --fleet` gave this fleet in the cluster, which may be in others too.
	// A partner keeps its own choice to itself.
	Fleet Fleet `json:"fleet,omitempty"`

	// Owner gives the member to one Domain. No other Domain can use it.
	// +kubebuilder:validation:MaxLength=63
	Owner string `json:"owner,omitempty"`

	// Cordoned keeps what runs here, and gives the member no new Release and no larger share.
	Cordoned bool `json:"cordoned,omitempty"`

	// Drain moves every Release out of the member, each within its budget.
	Drain bool `json:"drain,omitempty"`

	// Frozen stops all writes to the member, so that hand edits stay. Thawing repairs them.
	Frozen bool `json:"frozen,omitempty"`
}

// MemberMode is Push or Pull.
// +kubebuilder:validation:Enum=Push;Pull
type MemberMode string

// Member modes.
const (
	MemberPush MemberMode = "Push"
	MemberPull MemberMode = "Pull"
)

// MemberStatus is what the hub knows of a cluster.
type MemberStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling while Releases are leaving, and Stalled when the member cannot be
	// used or something blocks its drain.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// HealthySince is when the current run of heartbeats began. It is absent while the member is silent.
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`

	// SilentSince is when the member fell silent. It is absent while the member is healthy.
	SilentSince *metav1.MicroTime `json:"silentSince,omitempty"`

	// ClusterID is the identity that the member's agent reports.
	ClusterID string `json:"clusterID,omitempty"`

	// KubernetesVersion is the version of the member's API server.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	// APIVersions are the API groups and versions that the member serves, as in a manifest's apiVersion. They are
	// absent for a partner's member, and for one that serves more than 500.
	// +listType=atomic
	APIVersions []string `json:"apiVersions,omitempty"`

	// Capacity is the allocatable CPU, memory and pods of the member's nodes.
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// Weight is the allocatable CPU in cores. It follows the capacity only when that is a fifth or more away.
	Weight int32 `json:"weight,omitempty"`

	// RequiresApproval is true when the member's owner must approve whatever is to run there.
	RequiresApproval bool `json:"requiresApproval,omitempty"`

	// FrozenByOwner is true while the member's owner has frozen it from its own side.
	FrozenByOwner bool `json:"frozenByOwner,omitempty"`

	// Remaining lists Releases that are still in a member that is being drained or is leaving. At most 50 are listed.
	// +listType=atomic
	Remaining []RemainingRelease `json:"remaining,omitempty"`
}

// RemainingRelease is a Release that has not left a member yet.
type RemainingRelease struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Replicas is how many of its pods the member last reported.
	Replicas int32 `json:"replicas"`
	// Reason and Message repeat what the Release is waiting for.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}
