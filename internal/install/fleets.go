package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/partner"
)

// Membership is a cluster's place in one fleet.
type Membership struct {
	Fleet  v1alpha1.Fleet
	Member string
	// Partner is true if the cluster has accepted an invitation.
	Partner bool
}

func (m Membership) String() string {
	role := "member"
	if m.Partner {
		role = "partner"
	}
	return fmt.Sprintf("%s (as the %s %s)", m.Fleet.Describe(), role, m.Member)
}

// Memberships are all that one cluster has, sorted by fleet.
type Memberships []Membership

// ReadMemberships goes by the agents' accounts.
func ReadMemberships(ctx context.Context, cluster client.Reader) (Memberships, error) {
	var accounts corev1.ServiceAccountList
	if err := cluster.List(ctx, &accounts, client.MatchingFields{metav1.ObjectNameField: v1alpha1.AgentName}); err != nil {
		return nil, fmt.Errorf("list the agents' accounts: %w", err)
	}
	var all Memberships
	for _, account := range accounts.Items {
		fleet, isAgents := v1alpha1.FleetOfNamespace(account.Namespace)
		member := account.Labels[v1alpha1.LabelMember]
		if !isAgents || member == "" {
			continue
		}
		isPartner, err := partner.HasPolicy(ctx, cluster, fleet)
		if err != nil {
			return nil, fmt.Errorf("read the terms for %s: %w", fleet.Describe(), err)
		}
		all = append(all, Membership{Fleet: fleet, Member: member, Partner: isPartner})
	}
	slices.SortFunc(all, func(a, b Membership) int { return cmp.Compare(a.Fleet, b.Fleet) })
	return all, nil
}

// In returns the membership in one fleet, or nil.
func (all Memberships) In(fleet v1alpha1.Fleet) *Membership {
	if i := slices.IndexFunc(all, func(m Membership) bool { return m.Fleet == fleet }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all Memberships) String() string {
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = m.String()
	}
	return strings.Join(names, " and ")
}

// check refuses a fleet that the cluster is not in, if it is in others.
func (all Memberships) check(fleet v1alpha1.Fleet) error {
	if len(all) == 0 || all.In(fleet) != nil {
		return nil
	}
	return control.Refusef("this cluster is not in %s, but in %s; choose with --fleet", fleet.Describe(), all)
}

// CheckAgent refuses to run an agent for the wrong fleet, where it would hold the Lease of that fleet's own. It refuses
// nothing if the cluster does not answer: an agent has to start while its API server is away.
func CheckAgent(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	var review authenticationv1.SelfSubjectReview
	if cluster.Create(ctx, &review) == nil {
		account := strings.TrimPrefix(review.Status.UserInfo.Username, "system:serviceaccount:")
		namespace, isAgent := strings.CutSuffix(account, ":"+v1alpha1.AgentName)
		switch own, known := v1alpha1.FleetOfNamespace(namespace); {
		case isAgent && known && own == fleet:
			return nil
		case isAgent && known:
			return control.Refusef("this account is the agent of %s, not of %s; correct --fleet",
				own.Describe(), fleet.Describe())
		}
	}
	all, _ := ReadMemberships(ctx, cluster)
	return all.check(fleet)
}

// ExposesHub reports whether a partner's agent lives in the namespace of the cluster's own hub, and can read its Secrets.
func ExposesHub(ctx context.Context, cluster client.Client) (bool, error) {
	if isHub, err := exists(ctx, cluster, hubAccount()); err != nil || !isHub {
		return false, err
	}
	return partner.HasPolicy(ctx, cluster, "")
}

// fleetNamespace returns one of a fleet's own namespaces.
func fleetNamespace(fleet v1alpha1.Fleet, name string) *corev1.Namespace {
	namespace := restrictedNamespace(name)
	if fleet != "" {
		namespace.Labels[v1alpha1.LabelFleet] = string(fleet)
	}
	return namespace
}

// checkNamespaces refuses to give a named fleet a namespace that is someone else's. Whoever has rights in it would get
// the agent's, and it is deleted when the fleet is left.
func checkNamespaces(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) error {
	if fleet == "" {
		return nil
	}
	for _, name := range []string{fleet.Namespace(), fleet.TermsNamespace()} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		found, err := exists(ctx, cluster, namespace)
		if err != nil {
			return err
		}
		if found && namespace.Labels[v1alpha1.LabelFleet] != string(fleet) {
			return control.Refusef("the namespace %s exists and is not this fleet's; "+
				"choose another --fleet, or label it %s=%s", name, v1alpha1.LabelFleet, fleet)
		}
	}
	return nil
}
