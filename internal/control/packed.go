package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

const (
	// labelPacked marks the Secrets that an apply wrote, and holds their Release's name.
	labelPacked = "slipway.dev/packed-for"
	// annotationClaim changes whenever an apply takes up a Secret that it did not create.
	annotationClaim = "slipway.dev/claim"
	// strayAge is how long a Secret that no Release refers to may belong to an apply that is still running.
	strayAge = 10 * time.Minute
)

// packedSecret returns the Secret for one chunk of manifests.
func packedSecret(release client.ObjectKey, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: release.Namespace,
			Name:      source.PackedName(release.Name, data),
			Labels:    map[string]string{labelPacked: release.Name},
		},
		Type:      v1alpha1.ManifestsSecretType,
		Immutable: new(true),
		Data:      data,
	}
}

// listPacked reads no Secret's data.
func listPacked(
	ctx context.Context, c client.Client, options ...client.ListOption,
) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := c.List(ctx, &list, options...); err != nil {
		return nil, fmt.Errorf("list the Secrets of packed manifests: %w", err)
	}
	return list.Items, nil
}

// claim makes sure that a packed Secret exists and has these owners. It always writes, which voids any
// deletion that was decided on before.
func claim(
	ctx context.Context, c client.Client, secret *corev1.Secret, owners []metav1.OwnerReference,
) (created bool, err error) {
	var patch struct {
		Metadata struct {
			Annotations map[string]string       `json:"annotations"`
			Owners      []metav1.OwnerReference `json:"ownerReferences"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]string{annotationClaim: rand.Text()}
	patch.Metadata.Owners = owners
	body, err := json.Marshal(patch)
	if err != nil {
		return false, err
	}
	// Each round is lost only if someone else deletes the Secret between its two calls.
	for range 3 {
		fresh := secret.DeepCopy()
		fresh.OwnerReferences = owners
		err = c.Create(ctx, fresh, applyOwner)
		if !apierrors.IsAlreadyExists(err) {
			created = true
			break
		}
		err = c.Patch(ctx, fresh, client.RawPatch(types.MergePatchType, body), applyOwner)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	if err != nil {
		return false, fmt.Errorf("write the Secret %s: %w", secret.Name, err)
	}
	return created, nil
}

// Prune deletes, after Commit, the packed Secrets that the Release has stopped referring to.
//
// It deletes only what has not changed since Prepare, and reads the Release again first. An apply that might
// have crossed another claims its Secrets after it writes the Release. So a concurrent apply is either seen
// here, or voids the deletion, or creates the Secret again.
func (change *Change) Prune(ctx context.Context, c client.Client, now time.Time) error {
	var current v1alpha1.Release
	if err := c.Get(ctx, client.ObjectKeyFromObject(change.Before), &current); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, secret := range change.existing {
		abandoned := refersTo(change.Before, secret.Name) || now.Sub(secret.CreationTimestamp.Time) > strayAge
		if !abandoned || refersTo(&current, secret.Name) {
			continue
		}
		if err := deletePacked(ctx, c, secret.ObjectMeta); err != nil {
			return err
		}
	}
	return nil
}

// DeleteAllPacked deletes every Secret that an apply wrote, and the hub's bundles. The garbage collector cannot do that
// once the Release CRD is gone.
func DeleteAllPacked(ctx context.Context, c client.Client) error {
	packed, errPacked := listPacked(ctx, c, client.HasLabels{labelPacked})
	bundles, errBundles := listPacked(ctx, c, client.HasLabels{bundle.LabelOf})
	if err := cmp.Or(errPacked, errBundles); err != nil {
		return err
	}
	for _, secret := range append(packed, bundles...) {
		if err := deletePacked(ctx, c, secret.ObjectMeta); err != nil {
			return err
		}
	}
	return nil
}

func deletePacked(ctx context.Context, c client.Client, secret metav1.ObjectMeta) error {
	unchanged := client.Preconditions{ResourceVersion: &secret.ResourceVersion}
	err := c.Delete(ctx, &corev1.Secret{ObjectMeta: secret}, unchanged)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return nil
}

func refersTo(release *v1alpha1.Release, secret string) bool {
	name := v1alpha1.ObservedSource{Kind: v1alpha1.SourceSecret, Name: secret}
	isIt := func(from v1alpha1.ManifestSource) bool { return source.Identify(from) == name }
	return slices.ContainsFunc(release.Spec.Manifests.From, isIt) || slices.Contains(source.Inputs(release), name)
}
