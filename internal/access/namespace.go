package access

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	"slipway.dev/slipway/api/v1alpha1"
)

// Domains of one name in several fleets share a namespace. Each fleet keeps its own keys there.

const (
	// annotationBaseline records that a fleet asks for a Pod Security label that Slipway has set, so that the label can
	// go when none does.
	annotationBaseline = "slipway.dev/baseline"

	// fleetInfix follows a fleet's name at the start of its keys. After the key, the name would be taken for part of a
	// protocol's.
	fleetInfix = ".fleet."
)

// Key returns a fleet's form of a label or an annotation of a Domain's namespace.
func Key(fleet v1alpha1.Fleet, key string) string {
	if fleet == "" {
		return key
	}
	return string(fleet) + fleetInfix + key
}

// splitKey is the inverse of Key.
func splitKey(key string) (v1alpha1.Fleet, string) {
	if fleet, rest, named := strings.Cut(key, fleetInfix); named && !strings.ContainsAny(fleet, "./") {
		return v1alpha1.Fleet(fleet), rest
	}
	return "", key
}

// Labels returns the labels that a Domain keeps on its namespace.
func Labels(domain *v1alpha1.Domain) map[string]string {
	labels := map[string]string{v1alpha1.LabelDomain: domain.Name, v1alpha1.LabelDomainRole: string(domain.Spec.Role)}
	for _, protocol := range domain.Spec.Protocols {
		labels[v1alpha1.LabelProtocolPrefix+protocol] = "true"
	}
	return labels
}

// Relabel replaces a fleet's Domain labels on a namespace, and leaves all others.
func Relabel(fleet v1alpha1.Fleet, namespace *corev1.Namespace, labels map[string]string) {
	maps.DeleteFunc(namespace.Labels, func(key, _ string) bool {
		owner, key := splitKey(key)
		return owner == fleet && isDomainLabel(key)
	})
	for key, value := range labels {
		if isDomainLabel(key) {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, Key(fleet, key), value)
		}
	}
}

func isDomainLabel(key string) bool {
	return key == v1alpha1.LabelDomain || key == v1alpha1.LabelDomainRole || key == v1alpha1.LabelDomainDeleted ||
		strings.HasPrefix(key, v1alpha1.LabelProtocolPrefix)
}

// Fleets returns, sorted, the fleets that have made a namespace a Domain's.
func Fleets(namespace *corev1.Namespace) []v1alpha1.Fleet {
	return fleetsWith(namespace.Labels, v1alpha1.LabelDomain)
}

func fleetsWith(entries map[string]string, wanted string) (fleets []v1alpha1.Fleet) {
	for key := range entries {
		if fleet, key := splitKey(key); key == wanted {
			fleets = append(fleets, fleet)
		}
	}
	slices.Sort(fleets)
	return fleets
}

// SetBaseline puts a namespace under the Pod Security level baseline, or removes the label if Slipway set it and no
// other fleet asks for it. A stricter level is left alone.
func SetBaseline(fleet v1alpha1.Fleet, namespace *corev1.Namespace, on bool) {
	level := podsecurity.Level(namespace.Labels[podsecurity.EnforceLevelLabel])
	own, asking := Key(fleet, annotationBaseline), fleetsWith(namespace.Annotations, annotationBaseline)
	switch {
	case on && level != podsecurity.LevelRestricted && (level != podsecurity.LevelBaseline || len(asking) > 0):
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, podsecurity.EnforceLevelLabel, string(podsecurity.LevelBaseline))
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, own, "true")
	case !on && slices.Contains(asking, fleet):
		delete(namespace.Annotations, own)
		if level == podsecurity.LevelBaseline && len(asking) == 1 {
			delete(namespace.Labels, podsecurity.EnforceLevelLabel)
		}
	}
}
