package control

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

// SetImages sets entries of a Release's spec.images. One that has only a name is removed. An image may go by the name
// that the manifests give it, or by the one that it has now.
func SetImages(ctx context.Context, c client.Client, r *v1alpha1.Release, images []v1alpha1.Image) error {
	return editSpec(ctx, c, r, func() error {
		for _, image := range images {
			if err := setImage(r, image); err != nil {
				return err
			}
		}
		return nil
	})
}

func setImage(r *v1alpha1.Release, image v1alpha1.Image) error {
	entries, removes := r.Spec.Images, image == v1alpha1.Image{Name: image.Name}
	i := slices.IndexFunc(entries, func(e v1alpha1.Image) bool { return e.Name == image.Name })
	if i < 0 {
		i = slices.IndexFunc(entries, func(e v1alpha1.Image) bool { return e.NewName == image.Name })
	}
	switch {
	case removes && i < 0:
		return Refusef("spec.images has no entry for %s", image.Name)
	case removes:
		r.Spec.Images = slices.Delete(entries, i, i+1)
		return nil
	case i < 0 && !mayHave(r, image.Name):
		return Refusef("%s has no image %s; it has %s", r.Name, image.Name, strings.Join(r.Status.Images, ", "))
	case i < 0:
		i, r.Spec.Images = len(entries), append(entries, v1alpha1.Image{Name: image.Name})
	}
	entry := &r.Spec.Images[i]
	if image.NewName != "" {
		entry.NewName = image.NewName
	}
	if image.NewTag != "" || image.Digest != "" {
		entry.NewTag, entry.Digest = image.NewTag, image.Digest
		if entry.NewName == entry.Name {
			entry.NewName = ""
		}
	}
	return nil
}

// mayHave is false only if the status shows that the Release has no image of a name.
func mayHave(r *v1alpha1.Release, name string) bool {
	known := r.Status.Images
	if len(known) == 0 || len(known) == release.MaxImages || r.Status.ObservedGeneration < r.Generation {
		return true
	}
	return slices.ContainsFunc(known, func(reference string) bool {
		has, _, _ := render.SplitImage(reference)
		return has == name
	})
}
