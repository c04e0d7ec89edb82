// Package domain is the controller for Domains. It keeps a Domain's namespace on the hub and in each of its members.
package domain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/hub/store"
)

// workers keeps one Domain whose writes are slow from holding up all others.
const workers = 4

// Reconciler reconciles Domains for one term of the hub.
type Reconciler struct {
	Store store.Store
	Epoch int64
	Clock clock.PassiveClock
}

// SetUp registers the controller.
func (r *Reconciler) SetUp(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Domain{}).
		Watches(&corev1.Namespace{}, &handler.EnqueueRequestForObject{}).
		Watches(&v1alpha1.Member{}, handler.EnqueueRequestsFromMapFunc(r.allDomains)).
		Watches(&v1alpha1.Work{}, handler.EnqueueRequestsFromMapFunc(domainOfWork)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: store.Backoff()}).
		Complete(r)
}

func (r *Reconciler) allDomains(ctx context.Context, _ client.Object) []reconcile.Request {
	var list v1alpha1.DomainList
	if err := r.Store.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Listing Domains")
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].Name = list.Items[i].Name
	}
	return requests
}

func domainOfWork(_ context.Context, obj client.Object) []reconcile.Request {
	if work, ok := obj.(*v1alpha1.Work); ok && work.Spec.Domain != nil {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: work.Spec.Domain.Name}}}
	}
	return nil
}

// Reconcile makes one pass over a Domain.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	err := r.reconcile(ctx, req.Name)
	if err != nil && !isLasting(err) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) reconcile(ctx context.Context, name string) error {
	var works v1alpha1.WorkList
	var members v1alpha1.MemberList
	if err := errors.Join(
		r.Store.Cache.List(ctx, &works, client.MatchingFields{store.ByWorkName: v1alpha1.DomainWorkName(name)}),
		r.Store.Cache.List(ctx, &members, client.UnsafeDisableDeepCopy),
	); err != nil {
		return err
	}
	domain := &v1alpha1.Domain{}
	if err := r.Store.Cache.Get(ctx, client.ObjectKey{Name: name}, domain); apierrors.IsNotFound(err) {
		return errors.Join(r.labelDeletedInMembers(ctx, works.Items), r.labelDeletedOnHub(ctx, name))
	} else if err != nil {
		return err
	}

	terminating, errNamespace := r.ensureNamespace(ctx, domain)
	if errNamespace != nil {
		errNamespace = fmt.Errorf("the hub cannot write its namespace: %w", errNamespace)
	}
	problem, errs := r.syncWorks(ctx, domain, members.Items, works.Items)
	errs = append([]error{errNamespace}, errs...)
	if i := slices.IndexFunc(errs, isLasting); i >= 0 {
		problem = condition.Printable(errs[i].Error())
	}
	if terminating {
		problem = "its namespace on the hub is terminating"
	}

	before := domain.Status.DeepCopy()
	describe(domain, members.Items, problem, r.Clock.Now())
	if equality.Semantic.DeepEqual(*before, domain.Status) {
		return errors.Join(errs...)
	}
	return errors.Join(append(errs, r.Store.Live.Status().Update(ctx, domain))...)
}

// isLasting is false while the cache is behind, and while a member that has just joined has no namespace.
func isLasting(err error) bool {
	return err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err)
}

// ensureNamespace creates or adopts a Domain's namespace on the hub. One that is terminating is left alone.
func (r *Reconciler) ensureNamespace(ctx context.Context, domain *v1alpha1.Domain) (terminating bool, err error) {
	namespace := &corev1.Namespace{}
	err = r.Store.Cache.Get(ctx, client.ObjectKey{Name: domain.Name}, namespace)
	switch {
	case apierrors.IsNotFound(err):
		namespace.Name = domain.Name
		namespace.Labels = access.Labels(domain)
		return false, client.IgnoreAlreadyExists(r.Store.Live.Create(ctx, namespace))
	case err != nil:
		return false, err
	case namespace.DeletionTimestamp != nil:
		return true, nil
	}
	return false, r.Store.PatchMetadata(ctx, namespace, func() bool {
		before := maps.Clone(namespace.Labels)
		access.Relabel("", namespace, access.Labels(domain))
		return !maps.Equal(before, namespace.Labels)
	})
}

// labelDeletedOnHub marks the namespace of a Domain that is gone. Nothing in it is deleted.
func (r *Reconciler) labelDeletedOnHub(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{}
	if err := r.Store.Cache.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	labels := namespace.Labels
	if labels[v1alpha1.LabelDomain] == "" || labels[v1alpha1.LabelDomainDeleted] != "" ||
		namespace.DeletionTimestamp != nil {
		return nil
	}
	return r.Store.PatchMetadata(ctx, namespace, func() bool {
		labels[v1alpha1.LabelDomainDeleted] = "true"
		return true
	})
}
