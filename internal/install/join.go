package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
)

// JoinOptions describe a member.
type JoinOptions struct {
	Name   string
	Mode   v1alpha1.MemberMode
	Owner  string
	Labels map[string]string
	// Fleet is what the cluster is to call this hub's fleet.
	Fleet v1alpha1.Fleet
	// External leaves out a pull agent's Deployment: someone else runs `slipway agent`.
	External bool
	Image    string
}

// Joined is the outcome of a join.
type Joined struct {
	// Credential describes the kubeconfig that the hub or, in pull mode, the agent has been given.
	Credential Credential
	// Replaced is the membership that the cluster had in its place, under a hub that this one knows nothing of, or nil.
	Replaced *Membership
}

// Join makes a cluster a member, or brings an existing member's credentials and mode up to date. It writes
// nothing if it refuses.
func Join(ctx context.Context, hub, cluster Cluster, options JoinOptions) (Joined, error) {
	j := joining{JoinOptions: options, hub: hub, cluster: cluster}
	if err := j.prepare(ctx); err != nil {
		return Joined{}, err
	}
	connect := j.push
	if j.Mode == v1alpha1.MemberPull {
		connect = j.pull
	}
	err := connect(ctx)
	return Joined{Credential: credentialOf(j.kubeconfig), Replaced: j.replaced}, err
}

// prepare checks that the cluster may join, and writes what both modes need.
func (j *joining) prepare(ctx context.Context) (err error) {
	j.id, err = clusterID(ctx, j.cluster)
	if err != nil {
		return fmt.Errorf("in the member: %w", err)
	}
	j.hubID, err = clusterID(ctx, j.hub)
	if err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	var members v1alpha1.MemberList
	if err := j.hub.List(ctx, &members); err != nil {
		return fmt.Errorf("list Members: %w", err)
	}
	if installed, err := exists(ctx, j.hub, hubAccount()); err != nil || !installed {
		return cmp.Or(err, errors.New("the hub's installation is not complete; run `slipway install`"))
	}
	if err := admit(members.Items, j.id, j.JoinOptions); err != nil {
		return err
	}
	if j.replaced, err = j.checkVacancy(ctx, members.Items); err != nil {
		return err
	}
	if trial, err := j.writeMember(ctx, client.NewDryRunClient(j.hub)); err != nil || trial.Spec.Fleet != j.Fleet {
		return cmp.Or(err, control.Refusef("the hub is too old for --fleet; upgrade it with `slipway install`"))
	}
	objects := AgentObjects(j.Fleet, j.Name)
	if j.Fleet != "" {
		objects[0].SetAnnotations(map[string]string{annotationHubCluster: j.hubID})
	}
	if err := apply(ctx, j.cluster, objects...); err != nil {
		return fmt.Errorf("in the member: %w", err)
	}
	if err := apply(ctx, j.hub, MemberHubObjects(j.Name)...); err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	return nil
}

func clusterID(ctx context.Context, c client.Client) (string, error) {
	var namespace corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace); err != nil {
		return "", fmt.Errorf("read the cluster's identity: %w", err)
	}
	return string(namespace.UID), nil
}

type joining struct {
	JoinOptions
	hub, cluster Cluster
	// id and hubID are equal when the hub's cluster is the member.
	id, hubID string
	replaced  *Membership
	// kubeconfig is the one that has been made.
	kubeconfig []byte
}

// writeMember keeps what a joined member has been given since: other labels, a cordon, a drain.
func (j *joining) writeMember(ctx context.Context, hub client.Client) (*v1alpha1.Member, error) {
	var member *v1alpha1.Member
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		member = &v1alpha1.Member{ObjectMeta: metav1.ObjectMeta{Name: j.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, hub, member, func() error {
			metav1.SetMetaDataLabel(&member.ObjectMeta, v1alpha1.LabelMember, j.Name)
			maps.Copy(member.Labels, j.Labels)
			member.Spec.Mode = j.Mode
			member.Spec.ClusterID = j.id
			member.Spec.Fleet = j.Fleet
			member.Spec.KubeconfigSecret = nil
			if j.Mode == v1alpha1.MemberPush {
				member.Spec.KubeconfigSecret = &v1alpha1.LocalReference{Name: pushSecretName(j.Name)}
			}
			if j.Owner != "" {
				member.Spec.Owner = j.Owner
			}
			return nil
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("write the Member: %w", err)
	}
	return member, nil
}

func (j *joining) push(ctx context.Context) error {
	hubInCluster, err := exists(ctx, j.hub, HubDeployment(""))
	if err != nil {
		return err
	}
	j.kubeconfig, err = pushKubeconfig(ctx, j.cluster, j.Fleet, j.id == j.hubID && hubInCluster)
	if err != nil {
		return fmt.Errorf("in the member: %w", err)
	}
	// A member that was joined by pull must not be left with two agents.
	err = remove(ctx, j.cluster, AgentDeployment(j.Fleet, j.Name, ""), hubSecret(j.Fleet, nil))
	if err != nil {
		return err
	}
	if err := remove(ctx, j.hub, PullHubObjects(j.Name)...); err != nil {
		return err
	}
	// The Secret comes before the Member, so that the hub never finds a Member that it cannot reach.
	secret := pushSecret(j.Name, j.Fleet, j.kubeconfig)
	if err := apply(ctx, j.hub, secret); err != nil {
		return err
	}
	member, err := j.writeMember(ctx, j.hub)
	if err != nil {
		return err
	}
	if err := controllerutil.SetOwnerReference(member, secret, j.hub.Scheme()); err != nil {
		return err
	}
	return apply(ctx, j.hub, secret)
}

func (j *joining) pull(ctx context.Context) error {
	if err := apply(ctx, j.hub, PullHubObjects(j.Name)...); err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	kubeconfig, fingerprint, err := pullKubeconfig(ctx, j.hub, j.Name, j.id == j.hubID && !j.External)
	if err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	j.kubeconfig = kubeconfig
	if _, err := j.writeMember(ctx, j.hub); err != nil {
		return err
	}
	// The hub keeps no way into a member that was joined by push.
	if err := remove(ctx, j.hub, pushSecret(j.Name, j.Fleet, nil)); err != nil {
		return err
	}
	if err := remove(ctx, j.cluster, pushToken(j.Fleet)); err != nil {
		return err
	}
	objects := []client.Object{hubSecret(j.Fleet, kubeconfig)}
	if !j.External {
		// The agent restarts when the hub is a different one, and only then.
		agent := AgentDeployment(j.Fleet, j.Name, j.Image)
		agent.Spec.Template.Annotations = map[string]string{"slipway.dev/hub": fingerprint}
		objects = append(objects, agent)
	}
	if err := apply(ctx, j.cluster, objects...); err != nil {
		return fmt.Errorf("in the member: %w", err)
	}
	return nil
}
