package v1alpha1

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Fleet is the name that a cluster has given to one of the fleets that it is in. Empty is the fleet with no name.
// +kubebuilder:validation:MaxLength=30
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type Fleet string

const (
	maxFleetName = 30
	// No prefix of Slipway's namespaces starts another, so no fleet's name can give it another's namespace.
	fleetNamespacePrefix = "slipway-fleet-"
	termsNamespacePrefix = "slipway-terms-"
)

// Check refuses what cannot be the name of a fleet.
func (f Fleet) Check() error {
	if f != "" && (len(f) > maxFleetName || len(validation.IsDNS1123Label(string(f))) > 0) {
		return fmt.Errorf("a fleet's name has at most %d lower-case letters, digits and inner hyphens", maxFleetName)
	}
	return nil
}

// Namespace returns the namespace, in a member, of the fleet's agent and its records.
func (f Fleet) Namespace() string {
	if f == "" {
		return SystemNamespace
	}
	return fleetNamespacePrefix + string(f)
}

// TermsNamespace returns the namespace, in a partner's cluster, of its policy and verdicts for the fleet.
func (f Fleet) TermsNamespace() string {
	if f == "" {
		return PartnerNamespace
	}
	return termsNamespacePrefix + string(f)
}

// Qualify returns the fleet's own form of a name or a key that is not in one of its namespaces.
func (f Fleet) Qualify(name string) string {
	if f == "" {
		return name
	}
	return name + "." + string(f)
}

// Flag returns what a command needs to act for the fleet, after a space.
func (f Fleet) Flag() string {
	if f == "" {
		return ""
	}
	return " --fleet " + string(f)
}

// Describe names the fleet in a sentence.
func (f Fleet) Describe() string {
	if f == "" {
		return "the fleet with no name"
	}
	return "the fleet " + string(f)
}

// FleetOfNamespace is the inverse of Fleet.Namespace. It reports false for any other namespace.
func FleetOfNamespace(namespace string) (Fleet, bool) {
	if name, named := strings.CutPrefix(namespace, fleetNamespacePrefix); named {
		return Fleet(name), true
	}
	return "", namespace == SystemNamespace
}

// IsReservedNamespace reports whether a namespace is one of Kubernetes or of Slipway, which no Domain can have.
func IsReservedNamespace(name string) bool {
	for _, prefix := range []string{"kube-", MemberNamespacePrefix, fleetNamespacePrefix, termsNamespacePrefix} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == SystemNamespace || name == PartnerNamespace
}
