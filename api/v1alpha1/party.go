package v1alpha1

import (
	"cmp"
	"slices"
)

const (
	// PrivateValuesSecret, in a party's namespace in a member, holds the private values for its config templates.
	PrivateValuesSecret = "slipway-private"
	// LabelAppType is on a party's pods, and holds its Release's appType.
	LabelAppType = "slipway.dev/app-type"
	// AppTypeServing is the appType whose parties get the variable SERVING_ID.
	AppTypeServing = "serving"
)

// TemplateReference makes a component a party.
type TemplateReference struct {
	// Name names a Template in the Release's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Role chooses among its pod templates, and is shown to the other parties.
	// +kubebuilder:validation:MaxLength=63
	Role string `json:"role,omitempty"`
	// Replace names settings of the party that replace the pod template's, where they would merge with them: its
	// `affinity`, and under `resources` each container's `requests` and `limits`.
	// +listType=set
	// +kubebuilder:validation:MaxItems=2
	Replace []ReplacedSetting `json:"replace,omitempty"`
}

// ReplacedSetting is affinity or resources.
// +kubebuilder:validation:Enum=affinity;resources
type ReplacedSetting string

// The settings that a party can replace.
const (
	ReplaceAffinity  ReplacedSetting = "affinity"
	ReplaceResources ReplacedSetting = "resources"
)

// Parties returns the components that have a template, in the spec's order, each with its Domain filled in.
func (r *Release) Parties() []Component {
	var parties []Component
	for _, c := range r.Spec.Components {
		if c.Template != nil {
			c.Domain = cmp.Or(c.Domain, r.Namespace)
			parties = append(parties, c)
		}
	}
	return parties
}

// TemplateNames returns the names of the Templates that the Release's parties use, sorted.
func (r *Release) TemplateNames() []string {
	var names []string
	for _, c := range r.Parties() {
		names = append(names, c.Template.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PartyStatus shows one party.
type PartyStatus struct {
	// Name is its component's name.
	Name string `json:"name"`
	// Domain is the Domain that it runs in.
	Domain string `json:"domain"`
	// Role is its role.
	Role string `json:"role,omitempty"`
	// Phase follows its pods, down as well as up.
	Phase PartyPhase `json:"phase"`
	// Wanted is its number of replicas over all of its members.
	Wanted int32 `json:"wanted"`
	// Ready counts the available ones in members that are heard from.
	Ready int32 `json:"ready"`
	// Updated counts those of them that run the revision that the Release is heading for.
	Updated int32 `json:"updated"`
	// Reason is what holds the party up: MemberSilent, NotDelivered, AwaitingConsent, ConsentRefused, Rejected,
	// a pod's own reason, or that of another wait.
	Reason string `json:"reason,omitempty"`
	// Message says more.
	Message string `json:"message,omitempty"`
}

// PartyPhase is where a party stands.
// +kubebuilder:validation:Enum=Progressing;PartialAvailable;Available;Failed
type PartyPhase string

// Phases of a party.
const (
	// PartyProgressing has no ready replica.
	PartyProgressing PartyPhase = "Progressing"
	// PartyPartialAvailable has some of its replicas ready.
	PartyPartialAvailable PartyPhase = "PartialAvailable"
	// PartyAvailable has all of them ready.
	PartyAvailable PartyPhase = "Available"
	// PartyFailed lacks replicas, and will until a person acts.
	PartyFailed PartyPhase = "Failed"
)

// ObservedTemplate is a Template as the hub last read it.
type ObservedTemplate struct {
	// Name is the Template's name.
	Name string `json:"name"`
	// Generation is the generation that this status takes into account.
	Generation int64 `json:"generation"`
}
