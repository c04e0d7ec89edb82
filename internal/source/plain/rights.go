package plain

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// RoleName names the ClusterRole, and the RoleBinding in each namespace that asks for it.
	RoleName = "slipway-hub-objects"

	// annotationKinds is on a namespace from before the hub has rights there until after it has given them up. It lists the
	// named kinds on which the hub may have left a finalizer.
	annotationKinds = "slipway.dev/plain-objects"
)

// Role is what the hub may do where a Domain has plainObjects. It is bound nowhere else.
func Role() *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: RoleName}}
	allow := func(group string, resources []string, verbs ...string) {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs})
	}
	for _, b := range builtIns() {
		if last := len(role.Rules) - 1; last >= 0 && role.Rules[last].APIGroups[0] == b.group {
			role.Rules[last].Resources = append(role.Rules[last].Resources, b.resource)
			continue
		}
		allow(b.group, []string{b.resource}, "get", "list", "watch", "patch")
	}
	allow("", []string{"persistentvolumeclaims/status"}, "update")
	allow("apps", []string{"daemonsets/status", "deployments/status", "replicasets/status", "statefulsets/status"}, "update", "patch")
	allow("apps", []string{"controllerrevisions", "replicasets"}, "list", "create", "update", "delete", "deletecollection")
	allow("batch", []string{"jobs/status"}, "update")
	return role
}

// Binding gives the hub the Role in a namespace. Its finalizer keeps it in force while the namespace is being deleted, until
// the hub has taken its other finalizers off.
func Binding(namespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: RoleName, Finalizers: []string{v1alpha1.Finalizer}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: RoleName},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.HubName}},
	}
}

// Opened reports whether the hub may have rights and finalizers in a namespace, and on which named kinds.
func Opened(namespace *corev1.Namespace) (named []string, open bool) {
	text, open := namespace.Annotations[annotationKinds]
	return strings.Fields(text), open
}

// Open records that. It reports whether this has changed the namespace.
func Open(namespace *corev1.Namespace, named []string) bool {
	named = slices.Compact(slices.Sorted(slices.Values(named)))
	before, open := Opened(namespace)
	metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, annotationKinds, strings.Join(named, " "))
	return !open || !slices.Equal(before, named)
}
