package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
)

// TakeFields makes Slipway the owner of what an object's former managers wrote. It changes no value.
func (w *Writer) TakeFields(ctx context.Context, live, want *unstructured.Unstructured) error {
	entries, err := takeOver(live.GetManagedFields(), want)
	if err != nil {
		return err
	}
	return w.setManagers(ctx, live, entries)
}

func (w *Writer) setManagers(
	ctx context.Context, live *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry,
) error {
	before := live.DeepCopy()
	live.SetManagedFields(entries)
	return w.patch(ctx, live, mergeFromExactly(before))
}

// Discard deletes an item of the inventory, unless it is one to keep. With keep, it only lets go of it.
func (w *Writer) Discard(ctx context.Context, item Item, keep bool) error {
	delete(w.release.receipts, item.ID())
	gvk, err := w.release.servedAs(item)
	if gvk.Empty() {
		return err
	}
	live, err := w.stillOurs(ctx, gvk, item.Key())
	switch {
	case live == nil:
		return err
	case !keep && !item.Keep && !object.IsKept(live):
		return w.Remove(ctx, live)
	case !keep || item.Copy:
		return w.letGo(ctx, live, w.release.holder)
	}
	return w.letGo(ctx, live, "")
}

// servedAs returns the API through which the member serves an item's kind now, or nothing if it does not. The version
// that the item was applied with may be gone.
func (r *Release) servedAs(item Item) (schema.GroupVersionKind, error) {
	mapping, err := r.member.Mapper().RESTMapping(item.GVK().GroupKind())
	if meta.IsNoMatchError(err) {
		return schema.GroupVersionKind{}, nil
	} else if err != nil {
		return schema.GroupVersionKind{}, err
	}
	return mapping.GroupVersionKind, nil
}

// Inspect returns an item's object, without the data of config, if it exists and is still the Release's. Like
// stillOurs, it reads with the agent's own rights.
func (r *Release) Inspect(ctx context.Context, item Item) (*unstructured.Unstructured, error) {
	live, err := r.readAnyVersion(ctx, item)
	if live == nil || mark.HolderOf(live) != r.holder {
		return nil, err
	}
	if object.IsConfig(live) {
		delete(live.Object, "data")
		delete(live.Object, "binaryData")
	}
	return live, nil
}

// readAnyVersion returns an item's object, or nil.
func (r *Release) readAnyVersion(ctx context.Context, item Item) (*unstructured.Unstructured, error) {
	gvk, err := r.servedAs(item)
	if gvk.Empty() {
		return nil, err
	}
	live := object.Empty(gvk)
	err = r.member.own.Get(ctx, item.Key(), live)
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		// It is the version that is not found. The mapper never forgets one, so ask the kind's CRD for another.
		gvk.Version, err = r.servedVersion(ctx, gvk)
		if gvk.Version == "" {
			return nil, client.IgnoreNotFound(err)
		}
		live = object.Empty(gvk)
		err = r.member.own.Get(ctx, item.Key(), live)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

// servedVersion returns a version in which a custom resource's CRD serves it, or "".
func (r *Release) servedVersion(ctx context.Context, gvk schema.GroupVersionKind) (string, error) {
	mapping, err := r.member.Mapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return "", err
	}
	crd := object.Empty(schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition"))
	if err := r.member.own.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd); err != nil {
		return "", err
	}
	for _, version := range object.Maps(crd.Object, "spec", "versions") {
		if version["served"] == true {
			return object.String(version, "name"), nil
		}
	}
	return "", nil
}

// Remove deletes an object that is no workload, unless it has been replaced.
func (w *Writer) Remove(ctx context.Context, live client.Object) error {
	return client.IgnoreNotFound(w.deleteExactly(ctx, live, "", metav1.DeletePropagationBackground))
}

// MarkDropped says on an object that the Release has it only for as long as it is in use, so another may adopt it.
func (w *Writer) MarkDropped(ctx context.Context, live *unstructured.Unstructured) error {
	dropped := mark.Dropped(w.release.member.fleet)
	if live.GetAnnotations()[mark.Applied] == dropped {
		return nil
	}
	changed := live.DeepCopy()
	mark.Set(changed, mark.Applied, dropped)
	return w.patch(ctx, changed, mergeFromExactly(live), client.FieldOwner(mark.ScaleManager))
}

// SetWebhooks changes the webhooks of a cached configuration. What it adds is no field that the manifest must have.
func (w *Writer) SetWebhooks(ctx context.Context, have *unstructured.Unstructured, webhooks []any) error {
	changed := have.DeepCopy()
	changed.Object["webhooks"] = webhooks
	if err := w.patch(ctx, changed, mergeFromExactly(have), client.FieldOwner(mark.ScaleManager)); err != nil {
		return err
	}
	w.Await(changed)
	return nil
}

func mergeFromExactly(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Disown lets go of a workload. It keeps the marks that tell what its pods run, so a later adoption restarts none.
// One that asks to be kept needs no adoption to come back.
func (w *Writer) Disown(ctx context.Context, obj client.Object) error {
	return w.disown(ctx, obj, false)
}

// LeaveBehind is Disown for a workload that the Release may take again without an adoption.
func (w *Writer) LeaveBehind(ctx context.Context, obj client.Object) error {
	return w.disown(ctx, obj, true)
}

func (w *Writer) disown(ctx context.Context, obj client.Object, mayReturn bool) error {
	gvk := w.kindOf(obj)
	// The cache has no managers but Slipway.
	live, err := w.stillOurs(ctx, gvk, client.ObjectKeyFromObject(obj))
	if live == nil {
		return err
	}
	var leftBy mark.Holder
	if mayReturn || object.IsKept(live) {
		leftBy = w.release.holder
	}
	if err := w.letGo(ctx, live, leftBy); err != nil {
		return err
	}
	w.release.Barrier.Wrote(gvk.GroupKind(), live)
	return nil
}

// stillOurs returns an object's metadata if it exists and is still the Release's. It reads with the
// agent's own rights: a Domain's go with its namespace, and that must count as gone, not as forbidden.
func (w *Writer) stillOurs(
	ctx context.Context, gvk schema.GroupVersionKind, key client.ObjectKey,
) (*metav1.PartialObjectMetadata, error) {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(gvk)
	if err := w.release.member.own.Get(ctx, key, live); err != nil || mark.HolderOf(live) != w.release.holder {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

// letGo takes the Release's labels and Slipway's field managers off an object.
func (w *Writer) letGo(ctx context.Context, live *metav1.PartialObjectMetadata, leftBy mark.Holder) error {
	before := live.DeepCopy()
	entries, err := handBack(live.ManagedFields)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		// The API server takes an empty list for no change, and this for an empty list.
		entries = []metav1.ManagedFieldsEntry{{}}
	}
	live.ManagedFields = entries
	delete(live.Labels, v1alpha1.LabelRelease)
	delete(live.Labels, v1alpha1.LabelReleaseNamespace)
	delete(live.Labels, v1alpha1.LabelRevision)
	for _, key := range []string{mark.Applied, mark.Owner(w.release.member.fleet), mark.Share} {
		mark.Set(live, key, "")
	}
	mark.Set(live, mark.LeftBy, string(leftBy))
	return w.patch(ctx, live, mergeFromExactly(before), client.FieldOwner(mark.ScaleManager))
}
