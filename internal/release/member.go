package release

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
)

// Member is one cluster of the fleet.
type Member struct {
	Name   string
	Labels labels.Set
	Owner  string
	// Weight is its capacity, for `weightBy: Capacity`.
	Weight int32

	// Since is when its silence, or its current run of heartbeats, began.
	Silent bool
	Since  time.Time

	Cordoned, Draining, Frozen bool
	// RequiresApproval is set if its owner must approve what runs there, or has not said yet.
	RequiresApproval bool
}

// MemberOf reads a Member. One that has never sent a heartbeat has been silent since it joined.
func MemberOf(m *v1alpha1.Member) *Member {
	neverConnected := m.Spec.ClusterID == "" && m.Status.ClusterID == ""
	out := &Member{
		Name:             m.Name,
		Labels:           labels.Merge(m.Labels, labels.Set{v1alpha1.LabelMember: m.Name}),
		Owner:            m.Spec.Owner,
		Weight:           m.Status.Weight,
		Silent:           m.Status.HealthySince == nil,
		Since:            m.CreationTimestamp.Time,
		Cordoned:         m.Spec.Cordoned,
		Draining:         m.Spec.Drain,
		Frozen:           m.Spec.Frozen || m.Status.FrozenByOwner,
		RequiresApproval: m.Status.RequiresApproval || (m.Spec.Owner != "" && neverConnected),
	}
	if since := cmp.Or(m.Status.HealthySince, m.Status.SilentSince); since != nil {
		out.Since = since.Time
	}
	return out
}

// Usable returns the test for whether a Domain may use a member: it owns it, or nobody does and its selector matches.
func Usable(domain *v1alpha1.Domain) func(*Member) bool {
	selector := selectorOf(domain.Spec.Members, labels.Nothing())
	return func(m *Member) bool { return m.Owner == domain.Name || (m.Owner == "" && selector.Matches(m.Labels)) }
}

// Confined reports whether a Domain's Releases are kept to its namespace.
func Confined(domain *v1alpha1.Domain) bool { return domain.Spec.Access != v1alpha1.AccessCluster }

// Selects reports whether a selector picks a member with these labels. One that is left out picks all.
func Selects(selector *metav1.LabelSelector, set labels.Set) bool {
	return selectorOf(selector, labels.Everything()).Matches(set)
}

// selectorOf parses a selector. One that is malformed matches nothing.
func selectorOf(selector *metav1.LabelSelector, absent labels.Selector) labels.Selector {
	if selector == nil {
		return absent
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
