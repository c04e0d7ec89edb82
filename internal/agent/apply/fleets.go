package apply

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
)

// ErrOtherFleet names neither that fleet nor its Release, since the hub that reads it may be another organisation's.
const ErrOtherFleet = Refusal("it belongs to another fleet that this cluster is in")

// noVersion is a resource version that no object has. An apply that insists on it creates an object, and changes none.
const noVersion = "1"

// IsOtherFleets reports whether an object belongs to a fleet other than this one, even if it has lost its marks.
func IsOtherFleets(obj metav1.Object, fleet v1alpha1.Fleet) bool {
	if holder := mark.HolderOf(obj); holder != "" && obj.GetLabels()[v1alpha1.LabelReleaseNamespace] != "" {
		return holder.Fleet() != fleet
	}
	isOthers := func(key string) bool {
		signer, isOwner := mark.FleetOfOwner(key)
		return isOwner && signer != fleet
	}
	for key := range obj.GetAnnotations() {
		if isOthers(key) {
			return true
		}
	}
	metadata := ownedFields(obj).WithPrefix(fieldpath.FieldNameElement("metadata"))
	for key := range metadata.WithPrefix(fieldpath.FieldNameElement("annotations")).Members.All() {
		if isOthers(ptr.Deref(key.FieldName, "")) {
			return true
		}
	}
	return false
}

// create applies an object that was looked for and not found. Another fleet's agent may have created it since, and a
// plain apply would take it.
func (w *Writer) create(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	fresh := object.Fork(want, "metadata")
	fresh.SetResourceVersion(noVersion)
	result, err := w.serverApply(ctx, fresh)
	// An aggregated API server may take no version for a new object.
	if err == nil || (!apierrors.IsConflict(err) && !strings.Contains(err.Error(), "resourceVersion")) {
		return result, err
	}
	live, err := readLive(ctx, w, ItemOf(want))
	if err != nil {
		return nil, err
	}
	if live != nil && IsOtherFleets(live, w.release.member.fleet) {
		return nil, ErrOtherFleet
	}
	return w.serverApply(ctx, want)
}
