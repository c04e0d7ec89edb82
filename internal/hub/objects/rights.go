package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/source/plain"
)

var errClosing = errors.New("the namespace is being deleted")

// takeRights marks a namespace, so that a later term finds what there is to undo, and then gives the hub its role there.
func (r *Reconciler) takeRights(ctx context.Context, namespace *corev1.Namespace, named []string, w *watches) error {
	if err := r.Store.PatchMetadata(ctx, namespace, func() bool { return plain.Open(namespace, named) }); err != nil {
		return err
	}
	want, have := plain.Binding(namespace.Name), &rbacv1.RoleBinding{}
	if version := w.bindingVersion(); version != "" && version == w.boundBy {
		return nil
	}
	if err := r.Store.Live.Get(ctx, client.ObjectKeyFromObject(want), have); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the hub cannot read its RoleBinding; `slipway install` brings its rights up to date: %w", err)
	}
	switch {
	case have.DeletionTimestamp != nil:
		if err := checkOpen(ctx, r.Store.Live, namespace.Name); err != nil {
			return err
		}
		if err := plain.Unbind(ctx, r.Store.Live, namespace.Name); err != nil {
			return err
		}
	case have.RoleRef == want.RoleRef && slices.Equal(have.Subjects, want.Subjects) && slices.Contains(have.Finalizers, want.Finalizers[0]):
		w.boundBy = have.ResourceVersion
		return nil
	}
	// Unlike a creation, an update names its object to the authorizer. So the hub may write this one binding, and no other.
	if err := r.Store.Live.Update(ctx, want); err != nil {
		return fmt.Errorf("the hub cannot write its RoleBinding %s: %w", want.Name, err)
	}
	return nil
}

// checkOpen fails if a namespace is being deleted. That deletes all in it, in any order, and the cache may not show it yet.
func checkOpen(ctx context.Context, live client.Reader, name string) error {
	namespace := &corev1.Namespace{}
	if err := live.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return err
	}
	if namespace.DeletionTimestamp != nil {
		return errClosing
	}
	return nil
}
