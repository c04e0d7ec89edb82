package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/object"
)

// SplitImage takes a reference to an image apart. The tag and the digest may be empty.
func SplitImage(reference string) (name, tag, digest string) {
	name, digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, tag = name[:colon], name[colon+1:]
	}
	return name, tag, digest
}

// replaceImages applies each entry in turn.
func replaceImages(objects []*unstructured.Unstructured, images []v1alpha1.Image) {
	if len(images) == 0 {
		return
	}
	editImages(objects, func(reference string) string {
		for _, image := range images {
			reference = replaced(reference, image)
		}
		return reference
	})
}

func replaced(reference string, by v1alpha1.Image) string {
	name, tag, digest := SplitImage(reference)
	if name != by.Name {
		return reference
	}
	if by.NewTag != "" || by.Digest != "" {
		tag, digest = by.NewTag, by.Digest
	}
	reference = cmp.Or(by.NewName, name)
	if tag != "" {
		reference += ":" + tag
	}
	if digest != "" {
		reference += "@" + digest
	}
	return reference
}

// Replacement words an entry of spec.images as the image that it gives.
func Replacement(by v1alpha1.Image) string { return replaced(by.Name, by) }

// Images returns the images that some objects name, sorted.
func Images(objects []*unstructured.Unstructured) []string {
	found := map[string]bool{}
	editImages(objects, func(reference string) string {
		found[reference] = true
		return reference
	})
	return slices.Sorted(maps.Keys(found))
}

// ListedImages returns the images that a status may show, without the values from Secrets. It lists none if that would
// hide an image's name, nor for an earlier format, whose stored state an upgrade leaves as it is.
func (r *Revision) ListedImages() []string {
	if !r.rules().sources {
		return nil
	}
	images, hider := Images(r.Objects), mask.New(r.Hidden())
	for i, reference := range images {
		images[i] = hider.Replace(reference)
		if name, _, _ := SplitImage(reference); !strings.HasPrefix(images[i], name) {
			return nil
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// UnusedImages words each entry that replaces nothing, as one with a misspelt name does not. generated holds the spec's
// ComponentImages.
func UnusedImages(
	images []v1alpha1.Image, objects []*unstructured.Unstructured, fetched Fetched, generated ...string,
) (notes []string) {
	if len(images) == 0 {
		return nil
	}
	references := slices.Concat(Images(fetched.without(objects)), generated)
	for _, output := range fetched.Outputs {
		for _, reference := range Images(output.Objects) {
			for _, image := range fetched.Images {
				reference = replaced(reference, image)
			}
			references = append(references, reference)
		}
	}
	for _, image := range images {
		used := false
		for k, reference := range references {
			name, _, _ := SplitImage(reference)
			used, references[k] = used || name == image.Name, replaced(reference, image)
		}
		if !used {
			notes = append(notes, "spec.images names "+image.Name+", which no container has")
		}
	}
	return notes
}

// editImages finds images as kustomize does: in any list of containers, in any kind but a CRD. It writes only those that
// edit changes.
func editImages(objects []*unstructured.Unstructured, edit func(string) string) {
	change := func(holder map[string]any, field string) {
		if reference := object.String(holder, field); reference != "" {
			if next := edit(reference); next != reference {
				holder[field] = next
			}
		}
	}
	visit := func(v map[string]any) {
		for _, container := range slices.Concat(object.Maps(v, "containers"), object.Maps(v, "initContainers")) {
			change(container, "image")
		}
		for _, volume := range object.Maps(v, "volumes") {
			change(object.Map(volume, "image"), "reference")
		}
	}
	for _, o := range objects {
		if object.KindOf(o) != object.KindCRD {
			object.EachMap(o.Object, visit)
		}
	}
}

// ComponentImages returns the images that a spec gives its generated components.
func ComponentImages(spec *v1alpha1.ReleaseSpec) (references []string) {
	visit := func(v map[string]any) {
		if image := object.String(v, "image"); image != "" {
			references = append(references, image)
		}
	}
	settings, _ := object.Convert[any]([]any{spec.Defaults, spec.Components})
	object.EachMap(settings, visit)
	slices.Sort(references)
	return references
}
