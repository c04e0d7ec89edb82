package control

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// annotationPromoted holds the revision that a promotion has pinned, which tells it from a document's own pin.
const annotationPromoted = "slipway.dev/promoted"

// Promote gives a Release the content of another's revision or, without one, of each that the other completes. It
// returns what the Release loses by that.
func Promote(ctx context.Context, c client.Client, r *v1alpha1.Release, from v1alpha1.ReleaseSource) (dropped []string, err error) {
	err = editSpec(ctx, c, r, func() error {
		dropped = nil
		manifests := &r.Spec.Manifests
		// What it has beside a Release that it follows already is its environment's own.
		if i := slices.IndexFunc(manifests.From, func(s v1alpha1.ManifestSource) bool { return s.Release != nil }); i >= 0 {
			named := slices.IndexFunc(manifests.From, func(s v1alpha1.ManifestSource) bool {
				return s.Release != nil && s.Release.Name == from.Name
			})
			manifests.From[max(i, named)].Release = &from
		} else {
			if len(manifests.From)+len(manifests.Inline) > 0 {
				dropped = append(dropped, "its own manifests")
			}
			manifests.Inline, manifests.From = nil, []v1alpha1.ManifestSource{{Release: &from}}
		}
		// An image that only changes its name is the environment's registry. A tag or a digest is content.
		r.Spec.Images = slices.DeleteFunc(r.Spec.Images, func(image v1alpha1.Image) bool {
			pins := image.NewTag != "" || image.Digest != ""
			if pins {
				dropped = append(dropped, "its own version of the image "+image.Name)
			}
			return pins
		})
		delete(r.Annotations, annotationPromoted)
		if from.Revision != "" {
			metav1.SetMetaDataAnnotation(&r.ObjectMeta, annotationPromoted, from.Revision)
		}
		return nil
	})
	return dropped, err
}

// keepPromotion keeps a document that is applied again from letting in content that nobody has promoted.
func keepPromotion(release, before *v1alpha1.Release) (notes []string) {
	for _, last := range before.Spec.Manifests.From {
		if last.Release == nil || last.Release.Revision == "" || last.Release.Revision != before.Annotations[annotationPromoted] {
			continue
		}
		for _, from := range release.Spec.Manifests.From {
			if from.Release != nil && from.Release.Name == last.Release.Name && from.Release.Revision == "" {
				from.Release.Revision = last.Release.Revision
				notes = append(notes, fmt.Sprintf("revision %s of %s stays promoted; `slipway promote %s --from %[2]s --follow` "+
					"takes each one that completes", last.Release.Revision, last.Release.Name, Argument(release)))
			}
		}
	}
	return notes
}

// editSpec writes what edit does to a Release. If that has changed since it was read, it is read and edited again.
func editSpec(ctx context.Context, c client.Client, r *v1alpha1.Release, edit func() error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current := &v1alpha1.Release{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(r), current); err != nil {
			return err
		}
		current.DeepCopyInto(r)
		if err := edit(); err != nil {
			return err
		}
		return c.Patch(ctx, r, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}), verbOwner)
	})
}
