package cli

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/await"
)

// observeInputs tells a waiter of what can change a spec while its generation stays: Templates, and sources. What
// the user may not read is taken to be unchanged.
func observeInputs(ctx context.Context, hub client.Client, w *await.Waiter, release *v1alpha1.Release) error {
	if w.NeedsTemplates() {
		templates, err := templatesFor(ctx, hub, release, nil)
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		w.ObserveTemplates(release, templates)
	}
	if w.NeedsSources(release) {
		sources, err := currentSources(ctx, hub, release)
		if err != nil {
			return err
		}
		w.ObserveSources(release, sources)
	}
	return nil
}

// currentSources reads again the versions of the Secrets and ConfigMaps in a Release's status. It reads no data.
func currentSources(
	ctx context.Context, hub client.Client, release *v1alpha1.Release,
) ([]v1alpha1.ObservedSource, error) {
	var current []v1alpha1.ObservedSource
	for _, source := range release.Status.Sources {
		if source.Revision != "" {
			continue
		}
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(source.Kind))
		err := hub.Get(ctx, client.ObjectKey{Namespace: release.Namespace, Name: source.Name}, object)
		if apierrors.IsForbidden(err) {
			continue
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read the %s %s: %w", source.Kind, source.Name, err)
		}
		source.ResourceVersion = object.ResourceVersion
		current = append(current, source)
	}
	return current, nil
}
