package plain

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// finalizerPrefix is followed by the name of the Release that has taken an object.
	finalizerPrefix = "release.slipway.dev/"

	// LabelHistory is on the ReplicaSets and ControllerRevisions that the hub keeps, and holds their workload's UID.
	LabelHistory = "slipway.dev/history-of"

	// Manager is the field manager of all that the hub writes to plain objects.
	Manager = "slipway-objects"
)

// Holder returns the name of the Release that has taken an object, or "".
func Holder(o metav1.Object) string {
	for _, finalizer := range o.GetFinalizers() {
		if name, found := strings.CutPrefix(finalizer, finalizerPrefix); found {
			return name
		}
	}
	return ""
}

// Claim makes an object a Release's, unless it has changed since it was read.
func Claim(ctx context.Context, c client.Client, o *metav1.PartialObjectMetadata, release string) error {
	return patchFinalizers(ctx, c, o, controllerutil.AddFinalizer, finalizerPrefix+release)
}

// LetGo undoes that. A workload also loses the status and the history that nobody keeps current any more. The history goes
// last, since it tells whether a deletion has orphaned the pods.
func LetGo(ctx context.Context, c client.Client, o *metav1.PartialObjectMetadata) error {
	kind, uid := o.GroupVersionKind(), o.UID
	history := HistoryKind(kind.GroupKind())
	if history != nil && o.DeletionTimestamp == nil {
		noStatus := client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))
		if err := c.Status().Patch(ctx, o, noStatus, client.FieldOwner(Manager)); err != nil {
			return client.IgnoreNotFound(err)
		}
		o.SetGroupVersionKind(kind)
	}
	err := client.IgnoreNotFound(patchFinalizers(ctx, c, o, controllerutil.RemoveFinalizer, finalizerPrefix+Holder(o)))
	if err != nil || history == nil {
		return err
	}
	return c.DeleteAllOf(ctx, history, client.InNamespace(o.Namespace), client.MatchingLabels{LabelHistory: string(uid)})
}

// HistoryKind returns an empty object of the kind in which a workload's earlier pod templates are kept, or nil.
func HistoryKind(kind schema.GroupKind) client.Object {
	switch {
	case kind.Group != appsv1.GroupName:
		return nil
	case kind.Kind == "Deployment":
		return &appsv1.ReplicaSet{}
	}
	return &appsv1.ControllerRevision{}
}

func patchFinalizers(ctx context.Context, c client.Client, o client.Object, edit func(client.Object, string) bool, name string) error {
	before, _ := o.DeepCopyObject().(client.Object)
	if !edit(o, name) {
		return nil
	}
	return c.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(Manager))
}

// Close lets go of every object in a namespace that is Opened, and then takes the hub's rights there away.
func Close(ctx context.Context, c client.Client, namespace *corev1.Namespace) error {
	named, open := Opened(namespace)
	if !open {
		return nil
	}
	for _, kind := range Kinds(named) {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return letGoOfKind(ctx, c, namespace.Name, kind) })
		// Rights that are gone already cannot be used to let go.
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("letting go of each %s in %s: %w", kind.Kind, namespace.Name, err)
		}
	}
	if err := Unbind(ctx, c, namespace.Name); err != nil {
		return err
	}
	closed := namespace.DeepCopy()
	delete(closed.Annotations, annotationKinds)
	return client.IgnoreNotFound(c.Patch(ctx, closed, client.MergeFrom(namespace)))
}

func letGoOfKind(ctx context.Context, c client.Client, namespace string, kind schema.GroupKind) error {
	objects, err := list(ctx, c, namespace, kind)
	for i := range objects {
		if Holder(&objects[i]) != "" {
			err = errors.Join(err, LetGo(ctx, c, &objects[i]))
		}
	}
	return err
}

func list(ctx context.Context, c client.Client, namespace string, kind schema.GroupKind) ([]metav1.PartialObjectMetadata, error) {
	mapping, err := c.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	all := &metav1.PartialObjectMetadataList{}
	all.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	err = c.List(ctx, all, client.InNamespace(namespace), client.MatchingFieldsSelector{Selector: Fields(kind)})
	for i := range all.Items {
		all.Items[i].SetGroupVersionKind(mapping.GroupVersionKind)
	}
	return all.Items, err
}

// Unbind deletes a namespace's Binding.
func Unbind(ctx context.Context, c client.Client, namespace string) error {
	binding := &rbacv1.RoleBinding{}
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: RoleName}, binding)
	if err == nil {
		err = patchFinalizers(ctx, c, binding, controllerutil.RemoveFinalizer, v1alpha1.Finalizer)
	}
	if err == nil {
		err = c.Delete(ctx, binding)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the RoleBinding %s/%s: %w", namespace, RoleName, err)
	}
	return nil
}
