package v1alpha1

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Release is one application: its manifests, where they go, and how changes roll out.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rel,categories=slipway
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a Release's name has at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Replicas",type=string,JSONPath=`.status.replicaSummary`
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.memberCount`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.stableRevision`
// +kubebuilder:printcolumn:name="Held",type=string,JSONPath=`.status.heldRevision`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Release struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ReleaseSpec `json:"spec,omitzero"`
	// +optional
	// +kubebuilder:default={}
	Status ReleaseStatus `json:"status,omitzero"`
}

// ReleaseList is a list of Releases.
//
// +kubebuilder:object:root=true
type ReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Release `json:"items"`
}

// ReleaseSpec says what to run, where, and how to change it.
type ReleaseSpec struct {
	// Manifests are the application's own objects.
	// +optional
	Manifests Manifests `json:"manifests,omitzero"`

	// Images replace images in the manifests, before any patch.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Images []Image `json:"images,omitempty"`

	// DependsOn names Releases that must be ready in a member before this one first goes there.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	DependsOn []ReleaseReference `json:"dependsOn,omitempty"`

	// Namespace is given to objects that name none. Default: the Release's own.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// Placement chooses the members and divides replicas among them.
	// +optional
	Placement Placement `json:"placement,omitzero"`

	// Budget bounds each component's replicas over the whole fleet.
	// +optional
	Budget Budget `json:"budget,omitzero"`

	// Defaults are the settings that all generated components share.
	// +optional
	Defaults PodSettings `json:"defaults,omitzero"`

	// NamePrefix, such as `blue-`, starts the name of each object of a generated component, so that two Releases can
	// have the same components in one namespace. It does not apply to manifests or parties.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	NamePrefix string `json:"namePrefix,omitempty"`

	// Components tune single workloads, or describe ones that have no manifest. Every workload in the
	// manifests is a component, listed here or not. A CronJob is one if it is listed.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Components []Component `json:"components,omitempty"`

	// Input is text for the parties, who get it as the variable INPUT_CONFIG.
	// +kubebuilder:validation:MaxLength=131000
	Input string `json:"input,omitempty"`

	// AppType is the value of the label slipway.dev/app-type on the parties. With `serving`, they get the variable
	// SERVING_ID.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?$`
	AppType string `json:"appType,omitempty"`

	// Overrides change the objects for some members. All that match apply, in order.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Overrides []Override `json:"overrides,omitempty"`

	// Rollout says how a new revision spreads.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// Adopt takes over objects that already exist in a member and belong to no Release.
	Adopt bool `json:"adopt,omitempty"`

	// DeletionPolicy says what becomes of the objects in the members when the Release is deleted. Default: Delete.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Paused holds a rollout where it is. Scaling, failover and rollbacks go on.
	Paused bool `json:"paused,omitempty"`

	// RestartedAt replaces every pod, through the usual steps and gates, each time it changes. Jobs do not run again.
	RestartedAt *metav1.MicroTime `json:"restartedAt,omitempty"`
}

// DeletionPolicy is Delete or Keep.
// +kubebuilder:validation:Enum=Delete;Keep
type DeletionPolicy string

// Deletion policies.
const (
	DeletionDelete DeletionPolicy = "Delete"
	DeletionKeep   DeletionPolicy = "Keep"
)

// LocalReference names an object in a namespace that the context fixes.
type LocalReference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Component tunes one workload. Placement, budget and rollout override the Release's, field by field.
type Component struct {
	// Name identifies the component. Without `workload`, it is the workload's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Workload picks the object where the name is not enough. For a party, its name is that of the objects to generate.
	Workload *WorkloadReference `json:"workload,omitempty"`

	// Template makes the component a party: it is generated from that Template, and told of the other parties.
	Template *TemplateReference `json:"template,omitempty"`

	// Domain is the Domain in whose members and namespace a party runs. It must list the Release's own Domain, which
	// is the default, among its initiators.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Domain string `json:"domain,omitempty"`

	// Replicas overrides the manifest's count: for each member with Copy, for the fleet with Split.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Replicas *int32 `json:"replicas,omitempty"`

	// Placement overrides the Release's.
	// +optional
	Placement Placement `json:"placement,omitzero"`

	// Budget overrides the Release's.
	// +optional
	Budget Budget `json:"budget,omitzero"`

	// Rollout overrides the Release's. Waves and order belong to the whole Release.
	// +optional
	Rollout ComponentRollout `json:"rollout,omitzero"`

	// After names the components that must finish their change in a wave before this one begins.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	After []string `json:"after,omitempty"`

	// Update is how pods are replaced. Default: Shift for a stateless Deployment, InPlace for anything else.
	Update UpdateMode `json:"update,omitempty"`

	// Scaling says who owns the replica count. Default: External under an HPA, otherwise Managed.
	Scaling ScalingMode `json:"scaling,omitempty"`

	// Paused holds this component's change where it is, in a rollback too.
	Paused bool `json:"paused,omitempty"`

	PodSettings `json:",inline"`
}

// DescribesPods reports whether the entry has a Template or settings to generate a workload from.
func (c Component) DescribesPods() bool {
	return c.Template != nil || !reflect.ValueOf(c.PodSettings).IsZero()
}

// WorkloadReference picks one workload among the manifests. A field left out matches anything.
type WorkloadReference struct {
	// Kind is the workload's kind.
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet;Job;CronJob
	Kind string `json:"kind,omitempty"`
	// Namespace is the workload's namespace.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// Name is the workload's name. Default: the component's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
}

// UpdateMode is Shift or InPlace.
// +kubebuilder:validation:Enum=Shift;InPlace
type UpdateMode string

// Update modes.
const (
	// UpdateShift moves replicas to a second Deployment, pod by pod, under the fleet's budget.
	UpdateShift UpdateMode = "Shift"
	// UpdateInPlace lets the workload's own controller update it, one member at a time.
	UpdateInPlace UpdateMode = "InPlace"
)

// ScalingMode is Managed or External.
// +kubebuilder:validation:Enum=Managed;External
type ScalingMode string

// Scaling modes.
const (
	ScalingManaged  ScalingMode = "Managed"
	ScalingExternal ScalingMode = "External"
)

// Override changes the objects that go to some members.
type Override struct {
	// Selector picks the members by their labels. Default: all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// ValuesFrom, and then Values, are merged over the values of the Release's charts.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`
	// Values are seen by all who may read the Release.
	Values *runtime.RawExtension `json:"values,omitempty"`

	// Patches are written as in a kustomization.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Patches []Patch `json:"patches,omitempty"`
}

// HasValues reports whether the override changes the values of charts.
func (o Override) HasValues() bool { return o.Values != nil || len(o.ValuesFrom) > 0 }

// Patch is a strategic merge patch, or a JSON patch with a target.
type Patch struct {
	// Patch is the text of the patch, in YAML or JSON.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`
	// Target picks the objects to patch. A strategic merge patch may name its object itself.
	Target *PatchTarget `json:"target,omitempty"`
}

// PatchTarget picks objects as a kustomization does. A field left out matches anything.
type PatchTarget struct {
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind,omitempty"`
	// Name is a regular expression that must match the whole name.
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}
