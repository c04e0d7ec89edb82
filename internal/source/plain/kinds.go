// Package plain is the source `objects`: which of a namespace's objects on the hub belong to a Release, what members get of
// them, and the marks and rights that go with that.
package plain

import (
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// builtIn is a kind that is taken without being named.
type builtIn struct{ group, kind, resource string }

func builtIns() []builtIn {
	const gateway, networking, rbac = "gateway.networking.k8s.io", "networking.k8s.io", "rbac.authorization.k8s.io"
	return []builtIn{
		{"", "ConfigMap", "configmaps"},
		{"", "PersistentVolumeClaim", "persistentvolumeclaims"},
		{"", "Secret", "secrets"},
		{"", "Service", "services"},
		{"", "ServiceAccount", "serviceaccounts"},
		{"apps", "DaemonSet", "daemonsets"},
		{"apps", "Deployment", "deployments"},
		{"apps", "StatefulSet", "statefulsets"},
		{"autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers"},
		{"batch", "CronJob", "cronjobs"},
		{"batch", "Job", "jobs"},
		{gateway, "GRPCRoute", "grpcroutes"},
		{gateway, "HTTPRoute", "httproutes"},
		{networking, "Ingress", "ingresses"},
		{networking, "NetworkPolicy", "networkpolicies"},
		{"policy", "PodDisruptionBudget", "poddisruptionbudgets"},
		{rbac, "Role", "roles"},
		{rbac, "RoleBinding", "rolebindings"},
	}
}

// Kinds returns the built-in kinds, and then those that are named as <Kind>.<group>. Slipway's own are never among them.
func Kinds(named []string) (kinds []schema.GroupKind) {
	for _, b := range builtIns() {
		kinds = append(kinds, schema.GroupKind{Group: b.group, Kind: b.kind})
	}
	for _, name := range named {
		if kind := schema.ParseGroupKind(name); kind.Group != v1alpha1.GroupVersion.Group && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Fields selects the objects of a kind that may be taken. It leaves out the Secrets that hold the hub's tokens, and what Helm
// and Slipway store.
func Fields(kind schema.GroupKind) fields.Selector {
	var terms []fields.Selector
	if kind == (schema.GroupKind{Kind: "Secret"}) {
		for _, own := range []string{
			"kubernetes.io/service-account-token", "helm.sh/release.v1", v1alpha1.ManifestsSecretType, string(payload.SecretType),
		} {
			terms = append(terms, fields.OneTermNotEqualSelector("type", own))
		}
	}
	return fields.AndSelectors(terms...)
}
