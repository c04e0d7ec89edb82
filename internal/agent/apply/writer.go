package apply

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// statusRaces is how often a write is retried after a conflict with a controller's update of the status.
const statusRaces = 5

// Writer writes one Release's objects. It raises the Release's barrier for each write that the cache will show.
type Writer struct {
	release *Release
	rights  Rights
}

// send makes one write in a namespace, or in none. Nothing else in this package writes a Release's objects.
func (w *Writer) send(ctx context.Context, namespace string, write func(client.Writer) error) error {
	if err := w.release.Store.fence(ctx); err != nil {
		return err
	}
	c, err := w.release.member.as(w.rights.domainFor(namespace))
	if err != nil {
		return err
	}
	return write(c)
}

func (w *Writer) patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return w.send(ctx, obj.GetNamespace(), func(c client.Writer) error { return c.Patch(ctx, obj, patch, opts...) })
}

func (w *Writer) get(ctx context.Context, obj client.Object, into client.Object) error {
	return w.release.member.Reader(w.rights).Get(ctx, client.ObjectKeyFromObject(obj), into)
}

// kindOf returns nothing for a Go type that the scheme does not have, and no such object can be written.
func (w *Writer) kindOf(obj client.Object) schema.GroupVersionKind {
	gvk, _ := w.release.member.own.GroupVersionKindFor(obj)
	return gvk
}

// Await raises the barrier until the cache shows an object as the API server returned it.
func (w *Writer) Await(obj client.Object) { w.release.Barrier.Wrote(w.kindOf(obj).GroupKind(), obj) }

// Holder returns the Release as its marks name it.
func (w *Writer) Holder() mark.Holder { return w.release.holder }

// Stamp returns a fork of a manifest with the Release's labels, these annotations, and the digest of it all.
func (w *Writer) Stamp(
	manifest *unstructured.Unstructured, marks map[string]string,
) (*unstructured.Unstructured, error) {
	u := object.Fork(manifest, "metadata")
	u.SetLabels(labels.Merge(u.GetLabels(), w.release.holder.Labels()))
	u.SetAnnotations(labels.Merge(u.GetAnnotations(), marks))
	w.release.holder.Sign(u)
	data, err := json.Marshal(u.Object)
	if err != nil {
		return nil, err
	}
	mark.Set(u, mark.Applied, payload.Digest(data)[:16])
	return u, nil
}

// Current reports whether a cached object is as a stamped manifest says, in every field that the manifest has.
func (w *Writer) Current(want *unstructured.Unstructured, have client.Object) bool {
	lost, applied := w.Repairs().lost(want, have)
	return applied && len(lost) == 0
}

// Apply writes a stamped manifest. have is the object as it was seen, or nil.
func (w *Writer) Apply(ctx context.Context, want *unstructured.Unstructured, have client.Object) error {
	if w.release.stripped && payload.IsWorkload(want) {
		if _, err := w.Rehearse(ctx, want); isStripped(err) {
			return &Error{ItemOf(want), err}
		}
	}
	a := application{writer: w, mayExist: have != nil}
	if have != nil && !w.release.member.own.Scheme().Recognizes(want.GroupVersionKind()) {
		a.owned = ownedFields(have)
	}
	var result *unstructured.Unstructured
	err := w.ifUnchanged(ctx, have, func(version string) (err error) {
		result, err = a.run(ctx, want, version)
		return err
	})
	if namespaceMissing(err) {
		if err = w.createNamespace(ctx, want.GetNamespace()); err == nil {
			result, err = a.run(ctx, want, "")
		}
	}
	if result != nil {
		w.awaitChange(have, result)
	}
	if err != nil {
		w.release.stripped = w.release.stripped || isStripped(err)
		return &Error{ItemOf(want), err}
	}
	w.Repairs().applied(want, result, have)
	return nil
}

// Rehearse is a dry run of Apply, and returns the object as it would be.
func (w *Writer) Rehearse(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return application{writer: w, dryRun: true, mayExist: true}.run(ctx, want, "")
}

// awaitChange raises the barrier for a write, unless the cache will never show it. before may be nil.
func (w *Writer) awaitChange(before, after client.Object) {
	cached := mark.HolderOf(after) != "" || (before != nil && mark.HolderOf(before) != "")
	if cached && (before == nil || before.GetResourceVersion() != after.GetResourceVersion()) {
		w.Await(after)
	}
}

func (w *Writer) serverApply(
	ctx context.Context, want *unstructured.Unstructured, opts ...client.PatchOption,
) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(want.Object)
	if err != nil {
		return nil, err
	}
	result := ItemOf(want).Object()
	opts = append([]client.PatchOption{client.FieldOwner(mark.Manager), client.ForceOwnership}, opts...)
	return result, w.patch(ctx, result, client.RawPatch(types.ApplyPatchType, data), opts...)
}

func namespaceMissing(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// createNamespace makes a namespace that the manifests use and do not bring. It belongs to no Release.
func (w *Writer) createNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	mark.Set(namespace, mark.LeftBy, string(w.release.holder))
	return client.IgnoreAlreadyExists(w.send(ctx, "", func(c client.Writer) error { return c.Create(ctx, namespace) }))
}

// RehearseReplace is a dry run of replacing an object with a manifest, which drops what others have written.
func (w *Writer) RehearseReplace(ctx context.Context, want, found *unstructured.Unstructured) error {
	replacement := want.DeepCopy()
	replacement.SetResourceVersion(found.GetResourceVersion())
	return w.send(ctx, want.GetNamespace(), func(c client.Writer) error {
		return c.Update(ctx, replacement, client.DryRunAll)
	})
}

// Edit patches an object into a changed copy of it.
func (w *Writer) Edit(ctx context.Context, obj, changed client.Object) error {
	patch, err := client.MergeFrom(obj).Data(changed)
	if err != nil {
		return err
	}
	var body map[string]map[string]any
	if err := json.Unmarshal(patch, &body); err != nil || len(body) == 0 {
		return err
	}
	if body["metadata"] == nil {
		body["metadata"] = map[string]any{}
	}
	// The UID turns a patch of an object that has been replaced into an error.
	body["metadata"]["uid"] = obj.GetUID()
	err = w.ifUnchanged(ctx, obj, func(version string) error {
		if version != "" {
			body["metadata"]["resourceVersion"] = version
		}
		patch, err := json.Marshal(body)
		if err != nil {
			return err
		}
		return w.patch(ctx, changed, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(mark.ScaleManager))
	})
	if err != nil {
		return err
	}
	w.awaitChange(obj, changed)
	return nil
}

// Label gives an object the Release's labels, which brings it into the cache, and these annotations.
func (w *Writer) Label(ctx context.Context, obj client.Object, marks map[string]string) error {
	changed, _ := obj.DeepCopyObject().(client.Object)
	changed.SetLabels(labels.Merge(changed.GetLabels(), w.release.holder.Labels()))
	for key, value := range marks {
		mark.Set(changed, key, value)
	}
	sent := &metav1.ObjectMeta{Labels: w.release.holder.Labels(), Annotations: marks}
	if err := w.Edit(ctx, obj, changed); err != nil || !payload.IsWorkloadKind(w.kindOf(obj).GroupKind()) {
		return err
	}
	return strippedMark(sent, changed)
}

// Delete deletes a workload, a ReplicaSet or a pod, unless it has been replaced or is already terminating.
func (w *Writer) Delete(ctx context.Context, obj client.Object, policy metav1.DeletionPropagation) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	obj, _ = obj.DeepCopyObject().(client.Object)
	err := w.ifUnchanged(ctx, obj, func(version string) error { return w.deleteExactly(ctx, obj, version, policy) })
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", obj.GetName(), err)
	}
	w.release.Barrier.Deleted(obj)
	return nil
}

// deleteExactly deletes the object of that UID and, unless it is "", that resource version.
func (w *Writer) deleteExactly(
	ctx context.Context, obj client.Object, version string, policy metav1.DeletionPropagation,
) error {
	gvk := w.kindOf(obj)
	id := object.ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	delete(w.release.receipts, id)
	preconditions := client.Preconditions{UID: new(obj.GetUID())}
	if version != "" {
		preconditions.ResourceVersion = &version
	}
	return w.send(ctx, obj.GetNamespace(), func(c client.Writer) error {
		return c.Delete(ctx, obj, preconditions, client.PropagationPolicy(policy))
	})
}

// ifUnchanged makes a write to a workload fail if its spec is no longer the one that was seen. The fence cannot stop
// a write that is on its way, and "scale to zero" that lands after a hand-over would take the new pods. write gets the
// resource version to insist on, or "". Changes of status alone are no reason to fail.
func (w *Writer) ifUnchanged(ctx context.Context, seen client.Object, write func(version string) error) error {
	if seen == nil || w.kindOf(seen).Group != appsv1.GroupName {
		return write("")
	}
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(w.kindOf(seen))
	err := write(seen.GetResourceVersion())
	for try := 0; try < statusRaces && apierrors.IsConflict(err); try++ {
		if w.get(ctx, seen, current) != nil ||
			current.UID != seen.GetUID() || current.Generation != seen.GetGeneration() {
			break
		}
		err = write(current.ResourceVersion)
	}
	return err
}
