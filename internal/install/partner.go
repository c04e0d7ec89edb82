package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/partner"
	"slipway.dev/slipway/internal/payload"
)

// AcceptOptions are a partner's terms.
type AcceptOptions struct {
	// Fleet is what the cluster is to call the hub's fleet.
	Fleet           v1alpha1.Fleet
	Namespaces      []string
	RequireApproval bool
	// Quota, if not empty, becomes a ResourceQuota in each namespace.
	Quota    corev1.ResourceList
	External bool
	Image    string
}

// Accept installs the agent in a partner's cluster, or changes its terms. Rights in namespaces that are no longer
// allowed are taken away. It returns the membership that the cluster had in its place under another hub, or nil.
func Accept(
	ctx context.Context, cluster client.Client, invitation *Invitation, options AcceptOptions,
) (replaced *Membership, err error) {
	former, err := partner.ReadPolicy(ctx, cluster, options.Fleet)
	if client.IgnoreNotFound(err) != nil && !errors.Is(err, partner.ErrNoNamespace) {
		// Going on would lift a freeze, and leave rights in namespaces that are no longer allowed.
		return nil, fmt.Errorf("reading the current terms: %w", err)
	}
	replaced, err = invitation.checkVacancy(ctx, cluster, options.Fleet)
	if err != nil {
		return nil, err
	}
	return replaced, changeTerms(ctx, cluster, invitation, options, former)
}

// checkVacancy refuses to give a hub a second agent in the cluster, or the place of another hub's. Only in the fleet
// with no name may one hub replace another, and the membership that ends by that is returned.
func (i *Invitation) checkVacancy(
	ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet,
) (replaced *Membership, err error) {
	all, err := ReadMemberships(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, m := range all {
		stored, err := storedKubeconfig(ctx, cluster, m.Fleet)
		if err != nil {
			return nil, err
		}
		sameHub := credentialOf(stored).isFromHubOf(i.Credential())
		switch {
		case m.Fleet != fleet && sameHub:
			return nil, control.Refusef("this invitation is from the hub of %s, "+
				"and a cluster cannot join a hub twice; correct --fleet", m)
		case m.Fleet != fleet:
		case m.Member != i.Member || !m.Partner:
			return nil, control.Refusef("this cluster has already joined as %s, and cannot join twice: it is in %s; "+
				"name this hub's fleet with --fleet, by a new name if it has none yet", m.Member, all)
		case sameHub || len(stored) == 0:
		case fleet == "":
			replaced = &m
		default:
			return nil, control.Refusef("this cluster is in %s under another hub; "+
				"choose another --fleet, or run `slipway partner leave%s` first", m, fleet.Flag())
		}
	}
	return replaced, checkNamespaces(ctx, cluster, fleet)
}

func changeTerms(
	ctx context.Context, cluster client.Client, invitation *Invitation, options AcceptOptions, former partner.Policy,
) error {
	fleet := options.Fleet
	stored, err := storedKubeconfig(ctx, cluster, fleet)
	if err != nil {
		return err
	}
	kubeconfig, err := usableKubeconfig(stored, invitation)
	if err != nil {
		return err
	}
	policy := partner.Policy{
		Fleet:           fleet,
		Member:          invitation.Member,
		Namespaces:      options.Namespaces,
		RequireApproval: options.RequireApproval,
		Frozen:          former.Frozen,
	}
	for _, name := range policy.Namespaces {
		if err := preparePartnerNamespace(ctx, cluster, fleet, name, options.Quota); err != nil {
			return err
		}
	}
	objects := append(PartnerObjects(policy), hubSecret(fleet, kubeconfig))
	if !options.External {
		// A new invitation restarts the agent.
		agent := AgentDeployment(fleet, policy.Member, options.Image)
		fingerprint := payload.Digest([]byte(invitation.Kubeconfig))[:16]
		agent.Spec.Template.Annotations = map[string]string{"slipway.dev/hub": fingerprint}
		objects = append(objects, agent)
	}
	if err := apply(ctx, cluster, objects...); err != nil {
		return err
	}
	for _, name := range former.Namespaces {
		if !slices.Contains(policy.Namespaces, name) {
			if err := remove(ctx, cluster, namespaceRights(fleet, name)...); err != nil {
				return err
			}
		}
	}
	return nil
}

func preparePartnerNamespace(
	ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet, name string, quota corev1.ResourceList,
) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := controllerutil.CreateOrPatch(ctx, cluster, namespace, func() error {
		access.Relabel(fleet, namespace, map[string]string{
			v1alpha1.LabelDomain:     name,
			v1alpha1.LabelDomainRole: string(v1alpha1.DomainPartner),
		})
		access.SetBaseline(fleet, namespace, true)
		return nil
	})
	if err != nil {
		return fmt.Errorf("prepare the namespace %s: %w", name, err)
	}
	if len(quota) == 0 {
		return nil
	}
	return apply(ctx, cluster, &corev1.ResourceQuota{
		ObjectMeta: objectMeta(name, access.QuotaName(fleet)),
		Spec:       corev1.ResourceQuotaSpec{Hard: quota},
	})
}

// SetTerms writes a partner's policy or one of its verdicts.
func SetTerms(ctx context.Context, cluster client.Client, terms *corev1.ConfigMap) error {
	return apply(ctx, cluster, terms)
}

// Withdraw takes the agent and all of its rights out of a partner's cluster, without the hub. Workloads stay,
// and need no hub from then on.
func Withdraw(ctx context.Context, cluster client.Client, policy partner.Policy) error {
	return dismantle(ctx, cluster, policy.Fleet, PartnerObjects(policy))
}

// Sharers returns the other fleets whose Domains have a namespace too, and that the cluster is still in.
func Sharers(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet, name string) (Memberships, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := exists(ctx, cluster, namespace); err != nil {
		return nil, err
	}
	all, err := ReadMemberships(ctx, cluster)
	return slices.DeleteFunc(all, func(m Membership) bool {
		return m.Fleet == fleet || !slices.Contains(access.Fleets(namespace), m.Fleet)
	}), err
}
