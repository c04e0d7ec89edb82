package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/heartbeat"
	"slipway.dev/slipway/internal/partner"
)

// Departure says whose agent is to be removed.
type Departure struct {
	Name string
	// Member is nil if the hub no longer has it.
	Member *v1alpha1.Member
	// Fleet is nil unless the user has named one.
	Fleet *v1alpha1.Fleet
}

// Check returns the fleet to leave. It refuses a cluster that is not the named member's, so that a wrong context or a
// wrong fleet cannot take away another agent.
func (d Departure) Check(ctx context.Context, cluster client.Client) (v1alpha1.Fleet, error) {
	id, err := clusterID(ctx, cluster)
	if err != nil {
		return "", err
	}
	if d.Member != nil && heartbeat.ClusterOf(d.Member) != "" && heartbeat.ClusterOf(d.Member) != id {
		return "", control.Refusef("the member context points at a cluster that is not %s", d.Name)
	}
	all, err := ReadMemberships(ctx, cluster)
	if err != nil {
		return "", err
	}
	fleet, err := d.fleetAmong(all)
	if err != nil {
		return "", err
	}
	if found := all.In(fleet); found != nil && found.Member != d.Name {
		if len(all) > 1 {
			return "", control.Refusef("the member context points at a cluster that is in %s; "+
				"it is not %s in %s", all, d.Name, fleet.Describe())
		}
		return "", control.Refusef("the member context points at a cluster that joined as %s, not as %s",
			found.Member, d.Name)
	}
	return fleet, checkNamespaces(ctx, cluster, fleet)
}

// fleetAmong takes the fleet from the hub if that knows it, which it does unless the member is gone or was invited.
func (d Departure) fleetAmong(all Memberships) (v1alpha1.Fleet, error) {
	if m := d.Member; m != nil && (m.Spec.Fleet != "" || m.Spec.ClusterID != "" || m.Spec.Mode == v1alpha1.MemberPush) {
		if d.Fleet != nil && *d.Fleet != m.Spec.Fleet {
			return "", control.Refusef("%s has joined as a member of %s, not of %s",
				d.Name, m.Spec.Fleet.Describe(), d.Fleet.Describe())
		}
		return m.Spec.Fleet, nil
	}
	if d.Fleet != nil {
		return *d.Fleet, all.check(*d.Fleet)
	}
	if all.In("") != nil && slices.ContainsFunc(all, func(m Membership) bool { return m.Fleet != "" && m.Member == d.Name }) {
		return "", control.Refusef("this cluster is in %s; choose with --fleet, "+
			"which is '' for the one with no name", all)
	}
	return "", all.check("")
}

// RemoveAgent takes a fleet's agent, its credentials, its rights and its Domains' out of a cluster, and lets go of what it has left.
func RemoveAgent(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	objects := append(AgentObjects(fleet, ""), pushToken(fleet), access.Role(fleet))
	var bindings rbacv1.RoleBindingList
	if err := cluster.List(ctx, &bindings, client.MatchingFields{metav1.ObjectNameField: access.Role(fleet).Name}); err != nil {
		return fmt.Errorf("list the Domains' RoleBindings: %w", err)
	}
	for i := range bindings.Items {
		objects = append(objects, &bindings.Items[i])
	}
	switch policy, err := partner.ReadPolicy(ctx, cluster, fleet); {
	case err == nil, errors.Is(err, partner.ErrNoNamespace):
		objects = append(objects, PartnerObjects(policy)...)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("read the partner's terms: %w", err)
	}
	return dismantle(ctx, cluster, fleet, objects)
}

// dismantle removes a fleet's objects, given in the order in which they are written, with its agent. What shows that
// the cluster is in the fleet goes last, so that a second try finds it. The system namespace stays if a hub lives in it.
func dismantle(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet, objects []client.Object) error {
	isHub, err := exists(ctx, cluster, hubAccount())
	if err != nil {
		return err
	}
	first := []client.Object{AgentDeployment(fleet, "", ""), hubSecret(fleet, nil)}
	var last []client.Object
	for _, object := range slices.Backward(objects) {
		switch object.(type) {
		case *corev1.Namespace:
			if !isHub || object.GetName() != v1alpha1.SystemNamespace {
				last = append(last, object)
			}
		case *corev1.ServiceAccount, *corev1.ConfigMap:
			last = append(last, object)
		default:
			first = append(first, object)
		}
	}
	if err := remove(ctx, cluster, first...); err != nil {
		return err
	}
	if err := LetGo(ctx, cluster, fleet); err != nil {
		return err
	}
	return remove(ctx, cluster, last...)
}
