package install

import (
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// AgentObjects returns what a member needs in either mode: the agent's identity, with the right to apply anything.
// The first object is its namespace.
func AgentObjects(fleet v1alpha1.Fleet, member string) []client.Object {
	return []client.Object{
		fleetNamespace(fleet, fleet.Namespace()),
		agentAccount(fleet.Namespace(), member),
		&rbacv1.ClusterRole{
			ObjectMeta: objectMeta("", fleet.Qualify(v1alpha1.AgentName)),
			Rules: []rbacv1.PolicyRule{
				rule(rbacv1.APIGroupAll, []string{rbacv1.ResourceAll}, rbacv1.VerbAll),
				{NonResourceURLs: []string{rbacv1.NonResourceAll}, Verbs: []string{rbacv1.VerbAll}},
			},
		},
		agentClusterBinding(fleet, v1alpha1.AgentName),
	}
}

// agentClusterBinding gives a fleet's agent that fleet's ClusterRole of this name.
func agentClusterBinding(fleet v1alpha1.Fleet, role string) *rbacv1.ClusterRoleBinding {
	binding := clusterRoleBinding(fleet.Qualify(role))
	binding.Subjects = accountSubjects(fleet.Namespace(), v1alpha1.AgentName)
	return binding
}

// AgentDeployment runs the agent in a pull member.
func AgentDeployment(fleet v1alpha1.Fleet, member, image string) *appsv1.Deployment {
	args := []string{"agent", "--member", member}
	if fleet != "" {
		args = append(args, "--fleet", string(fleet))
	}
	agent := server(v1alpha1.AgentName, image, 1, "1Gi", args...)
	agent.Namespace = fleet.Namespace()
	return agent
}

// MemberHubObjects returns what the hub needs for a member in either mode.
func MemberHubObjects(member string) []client.Object {
	namespace := restrictedNamespace(v1alpha1.MemberNamespace(member))
	namespace.Labels[v1alpha1.LabelMember] = member
	return []client.Object{
		namespace,
		&coordinationv1.Lease{ObjectMeta: objectMeta(namespace.Name, v1alpha1.HeartbeatName)},
	}
}

// PullHubObjects returns a pull agent's identity on the hub. It reads its own orders, and writes only its
// reports and its heartbeat.
func PullHubObjects(member string) []client.Object {
	namespace, slipway := v1alpha1.MemberNamespace(member), v1alpha1.GroupVersion.Group
	return []client.Object{
		agentAccount(namespace, member),
		&rbacv1.Role{
			ObjectMeta: objectMeta(namespace, v1alpha1.AgentName),
			Rules: []rbacv1.PolicyRule{
				rule(slipway, []string{"works"}, "get", "list", "watch"),
				rule(slipway, []string{"works/status"}, "update", "patch"),
				rule(corev1.GroupName, []string{"secrets"}, "get"),
				only(v1alpha1.HeartbeatName,
					rule(coordinationv1.GroupName, []string{"leases"}, "get", "update", "patch")),
				only(v1alpha1.AgentName, rule(corev1.GroupName, []string{"serviceaccounts/token"}, "create")),
			},
		},
		&rbacv1.RoleBinding{
			ObjectMeta: objectMeta(namespace, v1alpha1.AgentName),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: v1alpha1.AgentName},
			Subjects:   accountSubjects(namespace, v1alpha1.AgentName),
		},
	}
}

func agentAccount(namespace, member string) *corev1.ServiceAccount {
	account := &corev1.ServiceAccount{ObjectMeta: objectMeta(namespace, v1alpha1.AgentName)}
	account.Labels[v1alpha1.LabelMember] = member
	return account
}

// pushToken asks a member's token controller for a token of the agent that does not expire.
func pushToken(fleet v1alpha1.Fleet) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: objectMeta(fleet.Namespace(), v1alpha1.AgentName+"-token"),
		Type:       corev1.SecretTypeServiceAccountToken,
	}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: v1alpha1.AgentName}
	return secret
}

func pushSecretName(member string) string { return "member-" + member }

// pushSecret holds the hub's credential for a push member.
func pushSecret(member string, fleet v1alpha1.Fleet, kubeconfig []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: objectMeta(v1alpha1.SystemNamespace, pushSecretName(member)),
		Data:       map[string][]byte{fleet.Qualify(v1alpha1.KubeconfigKey): kubeconfig},
	}
}

// hubSecret holds a pull agent's credential for the hub.
func hubSecret(fleet v1alpha1.Fleet, kubeconfig []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: objectMeta(fleet.Namespace(), v1alpha1.AgentHubSecret),
		Data:       map[string][]byte{v1alpha1.KubeconfigKey: kubeconfig},
	}
}
