// Package domain keeps a Domain's namespace, rights and quota in a member. It writes with the agent's own rights, since
// it makes the account that the Domain's Releases then act as.
package domain

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/agent/apply"
)

// Recheck is how often a Domain's objects are read for drift. They belong to no Release, so no watch has them.
const Recheck = time.Minute

// SetUp carries out a Domain's order.
func SetUp(ctx context.Context, c client.Client, fleet v1alpha1.Fleet, order *v1alpha1.DomainOrder) error {
	if v1alpha1.IsReservedNamespace(order.Name) {
		// An older hub does not know the namespaces of named fleets.
		return apply.Refusal("the namespace " + order.Name + " is reserved, and cannot be a Domain's")
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: order.Name}}
	if order.Labels[v1alpha1.LabelDomainDeleted] != "" {
		// A Domain that has been deleted marks its namespace, and neither creates nor removes anything.
		err := c.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
		if err != nil || namespace.DeletionTimestamp != nil {
			return client.IgnoreNotFound(err)
		}
		return keep(ctx, c, namespace, func() { access.Relabel(fleet, namespace, order.Labels) })
	}
	err := keep(ctx, c, namespace, func() {
		if namespace.DeletionTimestamp == nil {
			access.Relabel(fleet, namespace, order.Labels)
			access.SetBaseline(fleet, namespace, order.Baseline)
		}
	})
	if err != nil {
		return err
	}
	if namespace.DeletionTimestamp != nil {
		return fmt.Errorf("the namespace %s is terminating", order.Name)
	}

	role, binding := access.Role(fleet), access.Binding(fleet, order.Name)
	return errors.Join(
		keep(ctx, c, access.Account(fleet, order.Name), func() {}),
		keep(ctx, c, role, func() { role.Rules = access.Role(fleet).Rules }),
		keep(ctx, c, binding, func() { binding.Subjects = access.Binding(fleet, order.Name).Subjects }),
		keepQuota(ctx, c, fleet, order),
	)
}

// keepQuota writes the Domain's quota or, if it has none, deletes the one that Slipway wrote.
func keepQuota(ctx context.Context, c client.Client, fleet v1alpha1.Fleet, order *v1alpha1.DomainOrder) error {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: order.Name, Name: access.QuotaName(fleet)}}
	if len(order.Quota) > 0 {
		return keep(ctx, c, quota, func() {
			metav1.SetMetaDataLabel(&quota.ObjectMeta, v1alpha1.LabelDomain, order.Name)
			quota.Spec.Hard = order.Quota
		})
	}
	err := c.Get(ctx, client.ObjectKeyFromObject(quota), quota)
	if err != nil || quota.Labels[v1alpha1.LabelDomain] == "" {
		return client.IgnoreNotFound(err)
	}
	return c.Delete(ctx, quota)
}

func keep(ctx context.Context, c client.Client, obj client.Object, set func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, c, obj, func() error {
		set()
		return nil
	})
	return err
}
