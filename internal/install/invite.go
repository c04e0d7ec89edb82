package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/kube"
)

// Invitation is the file that a hub's operator hands to a partner. It holds no object to install: what the agent may
// do in the partner's cluster is decided there.
type Invitation struct {
	metav1.TypeMeta `json:",inline"`
	Member          string `json:"member"`
	Domain          string `json:"domain"`
	// Kubeconfig is the agent's first credential for the hub.
	Kubeconfig string `json:"kubeconfig"`
}

func invitationType() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Invitation"}
}

// InviteOptions describe a partner's member.
type InviteOptions struct {
	Name, Domain string
	Labels       map[string]string
	// Initiators are given to the Domain if it has to be created.
	Initiators []string
}

// Invite prepares the hub for a partner's cluster, which it never reaches. Inviting again gives a fresh credential.
func Invite(ctx context.Context, hub Cluster, options InviteOptions) (*Invitation, error) {
	member := &v1alpha1.Member{ObjectMeta: metav1.ObjectMeta{Name: options.Name}}
	known, err := exists(ctx, hub, member)
	if err != nil {
		return nil, err
	}
	samePartner := member.Spec.Owner == options.Domain && member.Spec.Mode == v1alpha1.MemberPull
	if known && (!samePartner || member.DeletionTimestamp != nil) {
		return nil, control.Refusef("the name %s belongs to another member; "+
			"choose another, or run `slipway leave %[1]s` first", member.Name)
	}
	if err := ensurePartnerDomain(ctx, hub, options); err != nil {
		return nil, err
	}
	objects := slices.Concat(MemberHubObjects(member.Name), PullHubObjects(member.Name))
	if err := apply(ctx, hub, objects...); err != nil {
		return nil, err
	}
	_, err = controllerutil.CreateOrUpdate(ctx, hub, member, func() error {
		for key, value := range options.Labels {
			metav1.SetMetaDataLabel(&member.ObjectMeta, key, value)
		}
		member.Spec.Mode = v1alpha1.MemberPull
		member.Spec.Owner = options.Domain
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("write the Member: %w", err)
	}
	hub, err = hub.forStranger()
	if err != nil {
		return nil, err
	}
	kubeconfig, _, err := pullKubeconfig(ctx, hub, member.Name, false)
	if err != nil {
		return nil, err
	}
	return &Invitation{
		TypeMeta:   invitationType(),
		Member:     member.Name,
		Domain:     options.Domain,
		Kubeconfig: string(kubeconfig),
	}, nil
}

// ensurePartnerDomain creates the partner's Domain, or checks that the existing one can be used as it is.
func ensurePartnerDomain(ctx context.Context, hub client.Client, options InviteOptions) error {
	domain := &v1alpha1.Domain{ObjectMeta: metav1.ObjectMeta{Name: options.Domain}}
	known, err := exists(ctx, hub, domain)
	switch {
	case err != nil:
		return err
	case known && domain.Spec.Role != v1alpha1.DomainPartner:
		return control.Refusef("the Domain %s is one of your own: "+
			"name another --owner, or set its spec.role to Partner", domain.Name)
	case known && len(options.Initiators) > 0:
		return control.Refusef("the Domain %s exists: leave out --initiator, and edit its spec.initiators", domain.Name)
	case known:
		return nil
	}
	domain.Spec.Role = v1alpha1.DomainPartner
	for _, initiator := range options.Initiators {
		domain.Spec.Initiators = append(domain.Spec.Initiators, v1alpha1.Initiator{Domain: initiator})
	}
	if err := hub.Create(ctx, domain); err != nil {
		return fmt.Errorf("create the Domain: %w", err)
	}
	return nil
}

// Check refuses a file that is no invitation, or whose kubeconfig could make the agent run a program or read a file.
func (i *Invitation) Check() error {
	if i.TypeMeta != invitationType() || i.Member == "" || i.Domain == "" {
		return errors.New("it is not an invitation made by `slipway invite`")
	}
	_, err := kube.InlineConfig([]byte(i.Kubeconfig))
	return err
}
