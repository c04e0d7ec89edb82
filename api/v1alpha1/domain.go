package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Domain is a team or an organisation. It owns the namespace of its name, and says which members the
// Releases there may use.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=slipway
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",message="a Domain's name must be a namespace's name"
// +kubebuilder:validation:XValidation:rule="!self.metadata.name.startsWith('kube-') && !(self.metadata.name in ['slipway-system', 'slipway-partner']) && !self.metadata.name.matches('^slipway-(member|fleet|terms)-')",message="the namespaces of Kubernetes and of Slipway cannot be Domains"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.spec.role`
// +kubebuilder:printcolumn:name="Access",type=string,JSONPath=`.spec.access`
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.memberCount`
// +kubebuilder:printcolumn:name="Healthy",type=integer,JSONPath=`.status.healthyCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Domain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	// +kubebuilder:default={}
	Spec DomainSpec `json:"spec,omitzero"`
	// +optional
	// +kubebuilder:default={}
	Status DomainStatus `json:"status,omitzero"`
}

// DomainList is a list of Domains.
//
// +kubebuilder:object:root=true
type DomainList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Domain `json:"items"`
}

// DomainSpec says what a Domain's Releases may do.
// +kubebuilder:validation:XValidation:rule="self.role != 'Partner' || !has(self.quota)",message="a partner sets its own quota, in its own cluster"
type DomainSpec struct {
	// Role is Own, or Partner for another organisation, whose members do not count when the hub judges its own link.
	// +kubebuilder:default=Own
	Role DomainRole `json:"role,omitempty"`

	// Members picks the members that the Domain may use, beside those that it owns. Left out: none.
	// `{}`: all that have no owner.
	Members *metav1.LabelSelector `json:"members,omitempty"`

	// Access is Namespace (only namespaced objects, only in the Domain's namespace) or Cluster (anything).
	// +kubebuilder:default=Namespace
	Access Access `json:"access,omitempty"`

	// Initiators are the other Domains whose Releases may place a party here.
	// +listType=map
	// +listMapKey=domain
	// +kubebuilder:validation:MaxItems=256
	Initiators []Initiator `json:"initiators,omitempty"`

	// Protocols name what the Domain's applications speak. Each becomes the label protocol.slipway.dev/<name> on its
	// namespace.
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Protocols []string `json:"protocols,omitempty"`

	// Quota becomes a ResourceQuota in the Domain's namespace in each of its members.
	// +kubebuilder:validation:MaxProperties=64
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// Providers are the Prometheus servers that its Releases' checks may query.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Providers []Provider `json:"providers,omitempty"`

	// Sources are the URL prefixes that its Releases may fetch from under access Namespace, redirects and dependencies
	// included. Left out: none.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=2048
	// +kubebuilder:validation:items:Pattern=`^(https?|oci|ssh)://[^/?#]+(/[^?#]*)?$`
	Sources []string `json:"sources,omitempty"`

	// PlainObjects lets its Releases have the source `objects`. The hub then gives itself the right to read the ordinary
	// objects in this namespace, to put finalizers on them, and to write the status of workloads.
	PlainObjects bool `json:"plainObjects,omitempty"`

	// Gateway is how parties in other members reach this Domain's parties.
	Gateway *DomainGateway `json:"gateway,omitempty"`
}

// DomainRole is Own or Partner.
// +kubebuilder:validation:Enum=Own;Partner
type DomainRole string

// Roles of a Domain.
const (
	DomainOwn     DomainRole = "Own"
	DomainPartner DomainRole = "Partner"
)

// Initiator is a Domain that may place parties in another.
type Initiator struct {
	// Domain is its name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Domain string `json:"domain"`
}

// DomainGateway names a Gateway API Gateway in the Domain's members. It, not Slipway, authenticates callers.
type DomainGateway struct {
	// Namespace is the Gateway's namespace. Default: the Domain's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
	// Name is the Gateway's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// SectionName picks one of its listeners.
	// +kubebuilder:validation:MaxLength=253
	SectionName string `json:"sectionName,omitempty"`
	// Host is a DNS suffix whose names lead to the Gateway. A port's address is <service>.<host>:<port>.
	// +kubebuilder:validation:MaxLength=189
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Host string `json:"host"`
	// Port is the port that callers use.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// Access is Namespace or Cluster.
// +kubebuilder:validation:Enum=Namespace;Cluster
type Access string

// Levels of access.
const (
	AccessNamespace Access = "Namespace"
	AccessCluster   Access = "Cluster"
)

// DomainStatus shows a Domain's members.
type DomainStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, and Stalled when the Domain cannot be set up.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// MemberCount is the number of members that the Domain may use.
	// +optional
	MemberCount int32 `json:"memberCount"`

	// HealthyCount is how many of them are healthy.
	// +optional
	HealthyCount int32 `json:"healthyCount"`

	// Members lists them, the unhealthy first. At most 100 are listed.
	// +listType=atomic
	Members []DomainMember `json:"members,omitempty"`
}

// DomainMember is one member of a Domain.
type DomainMember struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
}
