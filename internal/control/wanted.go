package control

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source"
)

// Input is what a person applies.
type Input struct {
	Key client.ObjectKey
	// Document is the Release as they wrote it, less its inline manifests. Without one, an existing Release keeps
	// its settings.
	Document *v1alpha1.Release
	// Packed holds their manifests, as the data of one Secret each.
	Packed []map[string][]byte
	Chart  *Chart
	// Values holds the data of the Secrets and ConfigMaps of values that came with the Document.
	Values map[v1alpha1.ObservedSource]map[string][]byte
	Adopt  bool
}

// Draft is the Release that an input asks for.
type Draft struct {
	// Wanted is the Release to write, less the entries of its packed manifests.
	Wanted *v1alpha1.Release
	// Stored are the Secrets of its chart and values, which the hub may not have yet.
	Stored []*corev1.Secret
	// Kept says what the input does not replace, where that may surprise.
	Kept []string
}

// Draft merges the input with the Release that is there, which has no spec if there is none.
func (in Input) Draft(before *v1alpha1.Release) (d Draft, err error) {
	release := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: in.Key.Namespace, Name: in.Key.Name}}
	spec := &release.Spec
	if in.Document == nil {
		before.Spec.DeepCopyInto(spec)
		for _, image := range spec.Images {
			d.Kept = append(d.Kept, fmt.Sprintf("spec.images still replaces %s; `slipway set image %s %s-` ends that",
				image.Name, Argument(release), image.Name))
		}
	} else {
		document := in.Document.DeepCopy()
		release.Labels, release.Annotations, release.Spec = document.Labels, document.Annotations, document.Spec
		d.Kept = keepPromotion(release, before)
	}
	spec.Adopt = spec.Adopt || in.Adopt
	spec.Manifests.Inline = nil
	// A document saved from the hub names the last apply's Secrets. They stay unless new content comes with it.
	if len(in.Packed) > 0 || in.Chart != nil {
		spec.Manifests.From = slices.DeleteFunc(spec.Manifests.From, func(from v1alpha1.ManifestSource) bool {
			return source.IsPacked(release.Name, from)
		})
	}
	if in.Chart == nil && in.Document == nil && slices.ContainsFunc(spec.Manifests.From, isChart) {
		d.Kept = append(d.Kept, "the Release keeps its chart beside these manifests; a Release document without one drops it")
	}
	if last := before.Spec.RestartedAt; last != nil && spec.RestartedAt != nil && spec.RestartedAt.Before(last) {
		spec.RestartedAt = last
	}

	packing := packing{release: in.Key.Name}
	if in.Chart != nil {
		if in.Document != nil {
			keepChart(release, before)
		}
		keepsValues, err := packing.setChart(release, *in.Chart)
		if err != nil {
			return d, err
		}
		if keepsValues {
			d.Kept = append(d.Kept, "the chart keeps the values of the last apply, as neither --values nor --set is given")
		}
	}
	packing.packValues(release, in.Values)
	for _, data := range packing.data {
		d.Stored = append(d.Stored, packedSecret(in.Key, data))
	}
	d.Wanted = release
	return d, nil
}

// keepChart starts a document that names no chart from the name and the stored values of the one that the Release has.
func keepChart(release, before *v1alpha1.Release) {
	i := slices.IndexFunc(before.Spec.Manifests.From, isChart)
	if i < 0 || slices.ContainsFunc(release.Spec.Manifests.From, isChart) {
		return
	}
	last := before.Spec.Manifests.From[i].Chart.DeepCopy()
	last.Values = nil
	last.ValuesFrom = slices.DeleteFunc(last.ValuesFrom, func(values v1alpha1.ValuesSource) bool {
		return !source.IsPacked(release.Name, v1alpha1.ManifestSource{Secret: values.Secret})
	})
	release.Spec.Manifests.From = append(release.Spec.Manifests.From, v1alpha1.ManifestSource{Chart: last})
}
