package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/lookup"
)

const (
	askTimeout = 15 * time.Second
	// checkAnswer is how often the cache is read for an answer.
	checkAnswer = 20 * time.Millisecond
)

// ask has a member's agent read some objects, through a Work that lasts until it is answered.
func (r *Reconciler) ask(
	ctx context.Context, owner *v1alpha1.Release, confined bool, member string, order v1alpha1.LookupOrder,
) (lookup.Answer, error) {
	key, err := lookup.NewKey()
	if err != nil {
		return lookup.Answer{}, err
	}
	order.Work, order.Key = v1alpha1.WorkName(owner.Namespace, owner.Name), key.Public()
	work := &v1alpha1.Work{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.MemberNamespace(member), Name: "lookup-" + strings.ToLower(rand.Text())},
		Spec: v1alpha1.WorkSpec{
			Epoch: r.epoch, Order: 1, Action: v1alpha1.ActionLookUp, Lookup: &order, Confined: confined, Adopt: owner.Spec.Adopt,
		},
	}
	// A write that is cut short could leave a Work that nobody deletes.
	if err := r.store.Live.Create(context.WithoutCancel(ctx), work); err != nil {
		return lookup.Answer{}, err
	}
	defer r.withdraw(context.WithoutCancel(ctx), work)

	var answered v1alpha1.Work
	err = wait.PollUntilContextTimeout(ctx, checkAnswer, askTimeout, false, func(ctx context.Context) (bool, error) {
		err := r.store.Cache.Get(ctx, client.ObjectKeyFromObject(work), &answered)
		return answered.Status.Report > 0, client.IgnoreNotFound(err)
	})
	switch status := answered.Status; {
	case wait.Interrupted(err):
		return lookup.Answer{}, fmt.Errorf("its agent has not answered in %s", askTimeout)
	case err != nil:
		return lookup.Answer{}, err
	case status.Level < v1alpha1.OrderLevel && status.Sealed == nil:
		return lookup.Answer{}, errors.New("its agent is too old to look objects up: upgrade it")
	case status.Problem != nil:
		return lookup.Answer{}, errors.New(condition.Printable(status.Problem.Message))
	}
	return key.Open(answered.Status.Sealed, order)
}

func (r *Reconciler) withdraw(ctx context.Context, work *v1alpha1.Work) {
	target := &v1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: work.Namespace, Name: work.Name}}
	if err := r.store.Delete(ctx, target, work.UID); err != nil {
		log.FromContext(ctx).Error(err, "Deleting a lookup")
	}
}

// withdrawEarlier deletes the lookups that an earlier term has left.
func (r *Reconciler) withdrawEarlier(ctx context.Context) error {
	var works v1alpha1.WorkList
	err := r.store.Cache.List(ctx, &works, client.UnsafeDisableDeepCopy)
	for i, work := range works.Items {
		if work.Spec.Lookup != nil && work.Spec.Epoch < r.epoch {
			r.withdraw(ctx, &works.Items[i])
		}
	}
	return err
}
