package install

import (
	"embed"
	"fmt"
	"io/fs"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source/plain"
)

const (
	releasesCRD        = "releases.slipway.dev"
	approverPolicyName = "slipway-approver"
)

//go:embed crds/*.yaml
var crdFiles embed.FS

// CRDFiles returns the files that CRDs reads, in the folder crds.
func CRDFiles() fs.FS { return crdFiles }

// CRDs returns the definitions of Slipway's kinds.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	names, err := fs.Glob(crdFiles, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		text, err := crdFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.UnmarshalStrict(text, crd); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

// HubObjects returns what a hub needs beside the CRDs, its Deployment and the default Domain, in the order to write it.
func HubObjects() []client.Object {
	objects := []client.Object{
		restrictedNamespace(v1alpha1.SystemNamespace),
		hubAccount(),
		hubRole(),
		plainObjectsRole(),
		clusterRoleBinding(v1alpha1.HubName),
		hubDisruptionBudget(),
		approverPolicy(),
		&admissionv1.ValidatingAdmissionPolicyBinding{
			ObjectMeta: objectMeta("", approverPolicyName),
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName:        approverPolicyName,
				ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			},
		},
	}
	return append(objects, userRoles()...)
}

// HubDeployment runs the hub: one leader and one standby.
func HubDeployment(image string) *appsv1.Deployment {
	return server(v1alpha1.HubName, image, 2, "2Gi", "hub")
}

// DefaultDomain lets Releases in the namespace `default` use every member.
func DefaultDomain() *v1alpha1.Domain {
	return &v1alpha1.Domain{
		ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault},
		Spec:       v1alpha1.DomainSpec{Access: v1alpha1.AccessCluster, Members: &metav1.LabelSelector{}},
	}
}

func hubAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: objectMeta(v1alpha1.SystemNamespace, v1alpha1.HubName)}
}

func hubRole() *rbacv1.ClusterRole {
	slipway := v1alpha1.GroupVersion.Group
	return &rbacv1.ClusterRole{
		ObjectMeta: objectMeta("", v1alpha1.HubName),
		Rules: []rbacv1.PolicyRule{
			rule(slipway, []string{"approvals", "domains", "members", "releases", "templates", "works"},
				"get", "list", "watch"),
			rule(slipway, []string{"domains/status", "members/status", "releases/status", "works/status"},
				"get", "update", "patch"),
			rule(slipway, []string{"members", "releases"}, "update", "patch"),
			rule(slipway, []string{"works"}, "create", "update", "patch", "delete"),
			rule(slipway, []string{"approvals"}, "delete"),
			rule(corev1.GroupName, []string{"namespaces"}, "get", "list", "watch", "create", "patch", "delete"),
			rule(corev1.GroupName, []string{"secrets"}, "get", "list", "watch", "create", "delete"),
			rule(corev1.GroupName, []string{"configmaps"}, "get", "list", "watch"),
			rule(coordinationv1.GroupName, []string{"leases"}, "get", "list", "watch", "create", "update", "patch"),
			rule(corev1.GroupName, []string{"events"}, "create", "patch"),
			rule(eventsv1.GroupName, []string{"events"}, "create", "patch"),
			// With these the hub takes, and gives up, its rights in a namespace whose Domain has plainObjects.
			only(plain.RoleName, rule(rbacv1.GroupName, []string{"rolebindings"}, "get", "create", "update", "patch", "delete")),
			only(plain.RoleName, rule(rbacv1.GroupName, []string{"clusterroles"}, "bind")),
			only(releasesCRD, rule(apiextensionsv1.GroupName, []string{"customresourcedefinitions"}, "get")),
			only("members."+slipway, rule(apiextensionsv1.GroupName, []string{"customresourcedefinitions"}, "get")),
		},
	}
}

func plainObjectsRole() *rbacv1.ClusterRole {
	role := plain.Role()
	role.ObjectMeta = objectMeta("", role.Name)
	return role
}

// userRoles are for people. An author in a Domain with Cluster access administers its members, so that right
// joins the built-in role `admin` and not `edit`.
func userRoles() []client.Object {
	slipway := v1alpha1.GroupVersion.Group
	role := func(name, aggregateTo string, rules ...rbacv1.PolicyRule) client.Object {
		read := rule(slipway, []string{"approvals", "domains", "members", "releases", "templates"},
			"get", "list", "watch")
		role := &rbacv1.ClusterRole{
			ObjectMeta: objectMeta("", name),
			Rules:      append([]rbacv1.PolicyRule{read}, rules...),
		}
		role.Labels[labelName] = name
		role.Labels["rbac.authorization.k8s.io/aggregate-to-"+aggregateTo] = "true"
		return role
	}
	return []client.Object{
		role("slipway-viewer", "view"),
		role("slipway-approver", "admin", rule(slipway, []string{"approvals"}, "create")),
		role("slipway-author", "admin",
			rule(slipway, []string{"releases", "templates"}, "create", "update", "patch", "delete"),
			rule(corev1.GroupName, []string{"secrets"}, "get", "list", "create", "patch", "delete"),
			rule(corev1.GroupName, []string{"configmaps"}, "get"),
		),
	}
}

func approverPolicy() *admissionv1.ValidatingAdmissionPolicy {
	creations := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule: admissionv1.Rule{
			APIGroups:   []string{v1alpha1.GroupVersion.Group},
			APIVersions: []string{"*"},
			Resources:   []string{"approvals"},
		},
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: objectMeta("", approverPolicyName),
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Fail),
			MatchConstraints: &admissionv1.MatchResources{
				ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: creations}},
			},
			Validations: []admissionv1.Validation{{
				Expression: "object.spec.approver == request.userInfo.username",
				MessageExpression: "'spec.approver must be the user who creates the Approval: ' + " +
					"request.userInfo.username",
				Reason: new(metav1.StatusReasonForbidden),
			}},
		},
	}
}
