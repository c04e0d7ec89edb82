package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
)

const (
	// memberPatience is how long an uninstall waits for one member, and membersAtOnce for how many side by side.
	memberPatience = 15 * time.Second
	membersAtOnce  = 16
)

// guardedMember is a member that may have a guard, a part of a budget or the bounds of a move, while the hub is being
// removed.
type guardedMember struct {
	member v1alpha1.Member
	works  []client.ObjectKey
	// cluster is a push member's client.
	cluster client.Client
	// left says why those may still be there.
	left error
}

func guardedMembers(ctx context.Context, hub client.Client, members []v1alpha1.Member) ([]*guardedMember, error) {
	var guarded []*guardedMember
	for _, member := range members {
		var works v1alpha1.WorkList
		err := hub.List(ctx, &works, client.InNamespace(v1alpha1.MemberNamespace(member.Name)))
		if err != nil && !absent(err) {
			return nil, fmt.Errorf("list the Works of %s: %w", member.Name, err)
		}
		found := &guardedMember{member: member}
		for i := range works.Items {
			if work := &works.Items[i]; mayNeedHub(work) {
				found.works = append(found.works, client.ObjectKeyFromObject(work))
			}
		}
		if len(found.works) > 0 {
			guarded = append(guarded, found)
		}
	}
	return guarded, nil
}

// mayNeedHub is false only if a Work shows that nothing of its Release needs the hub. An order to report, which a
// frozen or silent member has, says nothing of the last order to run.
func mayNeedHub(work *v1alpha1.Work) bool {
	answered := work.Status.ObservedGeneration == work.Generation && work.Status.Refused == 0
	switch work.Spec.Action {
	case v1alpha1.ActionReport:
		return true
	case v1alpha1.ActionRun:
		return !answered || ordersNeedOfHub(work)
	case v1alpha1.ActionKeep, v1alpha1.ActionRemove:
		return !answered || !work.Status.Done
	}
	return false
}

func ordersNeedOfHub(work *v1alpha1.Work) bool {
	return !work.Spec.Alone && slices.ContainsFunc(work.Spec.Components, func(c v1alpha1.ComponentOrder) bool {
		return c.Guard || len(c.Disruptions) > 0 || c.Hold != "" || c.MaxReplicas < c.AtRest.MaxReplicas
	})
}

// liftIn lifts the guards of the members of one mode. A member that fails keeps nothing from being uninstalled.
func liftIn(
	ctx context.Context, members []*guardedMember, mode v1alpha1.MemberMode,
	lift func(context.Context, *guardedMember) error,
) {
	var group errgroup.Group
	group.SetLimit(membersAtOnce)
	for _, m := range members {
		if m.member.Spec.Mode == mode {
			group.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, memberPatience)
				defer cancel()
				m.left = lift(ctx, m)
				return nil
			})
		}
	}
	_ = group.Wait() // each outcome is in its member
}

// askAgent orders a pull member to stand alone, and waits for the reports. The hub must have lost its rights, or it
// would take that back.
func (m *guardedMember) askAgent(ctx context.Context, hub client.Client) error {
	var suspended error
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		all := true
		for _, key := range m.works {
			work := &v1alpha1.Work{}
			if err := hub.Get(ctx, key, work); err != nil {
				return false, err
			}
			if work.Spec.Action == v1alpha1.ActionReport {
				suspended = errors.New("it is frozen or silent, so its agent has no order to change anything")
				continue
			}
			answered, err := orderAlone(ctx, hub, work)
			if err != nil {
				return false, err
			}
			all = all && answered
		}
		return all, nil
	})
	if ctx.Err() != nil && err != nil {
		return errors.New("its agent has not confirmed it")
	}
	return cmp.Or(err, suspended)
}

func orderAlone(ctx context.Context, hub client.Client, work *v1alpha1.Work) (answered bool, err error) {
	if !ordersNeedOfHub(work) {
		return !mayNeedHub(work) && work.Status.Problem == nil, nil
	}
	patch := client.MergeFrom(work.DeepCopy())
	work.Spec.Alone = true
	for i := range work.Spec.Components {
		work.Spec.Components[i].Guard = false
	}
	return false, hub.Patch(ctx, work, patch)
}

// takeCredential reads the hub's credential for a push member, whose Secret is deleted with the Member.
func (m *guardedMember) takeCredential(ctx context.Context, hub client.Client) error {
	secret := &corev1.Secret{}
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: m.member.Spec.KubeconfigSecret.Name}
	if err := hub.Get(ctx, key, secret); err != nil {
		return err
	}
	config, err := kube.PushConfig(&m.member, secret)
	if err != nil {
		return err
	}
	m.cluster, err = kube.NewClient(config, memberPatience)
	return err
}

// reachIn lets go of a push member with that credential. Its agent has stopped with the hub.
func (m *guardedMember) reachIn(ctx context.Context) error {
	if m.left != nil {
		return m.left
	}
	return LetGo(ctx, m.cluster, m.member.Spec.Fleet)
}
