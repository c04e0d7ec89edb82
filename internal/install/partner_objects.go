package install

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/partner"
)

// partnerRoleName differs from the role of an ordinary agent, which may do anything.
const partnerRoleName = "slipway-partner-agent"

// PartnerObjects returns the agent's identity in a partner's cluster. It can write in the allowed namespaces and in its
// own, and can only read nodes, and the partner's policy and verdicts.
func PartnerObjects(policy partner.Policy) []client.Object {
	fleet := policy.Fleet
	own, terms, role := fleet.Namespace(), fleet.TermsNamespace(), fleet.Qualify(partnerRoleName)
	impersonate := rule(corev1.GroupName, []string{"serviceaccounts"}, "impersonate")
	for _, name := range policy.Namespaces {
		impersonate.ResourceNames = append(impersonate.ResourceNames, access.Account(fleet, name).Name)
	}
	identity := &rbacv1.ClusterRole{
		ObjectMeta: objectMeta("", role),
		Rules: []rbacv1.PolicyRule{
			only(metav1.NamespaceSystem, rule(corev1.GroupName, []string{"namespaces"}, "get")),
			// Without this, the agent could not see a cordon, and puts up no guard against evictions.
			rule(corev1.GroupName, []string{"nodes"}, "list", "watch"),
		},
	}
	objects := []client.Object{
		fleetNamespace(fleet, own), fleetNamespace(fleet, terms),
		policy.Object(), agentAccount(own, policy.Member),
		access.Role(fleet), identity, agentClusterBinding(fleet, partnerRoleName),
		&rbacv1.Role{ObjectMeta: objectMeta(own, role), Rules: []rbacv1.PolicyRule{
			rule(corev1.GroupName, []string{"configmaps", "secrets"},
				"get", "list", "create", "update", "patch", "delete"),
			rule(coordinationv1.GroupName, []string{"leases"}, "get", "create", "update"),
			impersonate,
		}},
		agentBinding(fleet, own, "Role", role),
		&rbacv1.Role{ObjectMeta: objectMeta(terms, role), Rules: []rbacv1.PolicyRule{
			rule(corev1.GroupName, []string{"configmaps"}, "get", "list", "watch"),
		}},
		agentBinding(fleet, terms, "Role", role),
	}
	for _, name := range policy.Namespaces {
		objects = append(objects, namespaceRights(fleet, name)...)
	}
	return objects
}

func namespaceRights(fleet v1alpha1.Fleet, name string) []client.Object {
	return []client.Object{
		access.Account(fleet, name),
		access.Binding(fleet, name),
		agentBinding(fleet, name, "ClusterRole", access.Role(fleet).Name),
	}
}

func agentBinding(fleet v1alpha1.Fleet, namespace, kind, role string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: objectMeta(namespace, fleet.Qualify(partnerRoleName)),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role},
		Subjects:   accountSubjects(fleet.Namespace(), v1alpha1.AgentName),
	}
}
