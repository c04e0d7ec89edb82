package access

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// roleName names the ClusterRole of every Domain, and its RoleBinding in each Domain's namespace.
	roleName  = "slipway-domain"
	quotaName = "slipway"
)

// QuotaName names a Domain's ResourceQuota.
func QuotaName(fleet v1alpha1.Fleet) string { return fleet.Qualify(quotaName) }

// Account is the ServiceAccount that an agent impersonates for a Domain. It lives outside the Domain's namespace, so
// no pod of the Domain can run as it.
func Account(fleet v1alpha1.Fleet, domain string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: fleet.Namespace(), Name: roleName + "-" + domain},
	}
}

// Role is what a Domain may write in its namespace. It has no quota, limit or RBAC kind. Each fleet has its own,
// since their agents are upgraded and removed one by one.
func Role(fleet v1alpha1.Fleet) *rbacv1.ClusterRole {
	rule := func(group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{
			APIGroups: []string{group},
			Resources: resources,
			Verbs:     []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		}
	}
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: fleet.Qualify(roleName)}, Rules: []rbacv1.PolicyRule{
		rule(corev1.GroupName, "configmaps", "persistentvolumeclaims", "pods", "secrets",
			"serviceaccounts", "services"),
		rule("apps", "daemonsets", "deployments", "deployments/finalizers", "replicasets", "statefulsets"),
		rule("apps", "deployments/scale", "replicasets/scale", "statefulsets/scale"),
		// A partner's agent has this role too, and reads there which config a workload's history needs.
		{APIGroups: []string{"apps"}, Resources: []string{"controllerrevisions"}, Verbs: []string{"list"}},
		rule("autoscaling", "horizontalpodautoscalers"),
		rule("batch", "cronjobs", "jobs"),
		rule("gateway.networking.k8s.io", "grpcroutes", "httproutes"),
		rule("networking.k8s.io", "ingresses", "networkpolicies"),
		rule("policy", "poddisruptionbudgets"),
	}}
}

// Binding gives a Domain's Account its Role in its namespace.
func Binding(fleet v1alpha1.Fleet, domain string) *rbacv1.RoleBinding {
	account := Account(fleet, domain)
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: domain, Name: fleet.Qualify(roleName)},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: fleet.Qualify(roleName)},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name},
		},
	}
}
