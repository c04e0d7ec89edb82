package store

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

// Sources is what the cache has of a Release that needs a bundle.
type Sources struct {
	// Inputs are the Secrets and ConfigMaps that its charts are made from, and Credentials the versions of the others.
	Inputs      []v1alpha1.ObservedSource
	Credentials string
	// Request is the bundle that it needs, and Latest the one that it has.
	Request string
	Latest  bundle.Stored
}

// Sources reads them.
func (s Store) Sources(ctx context.Context, r *v1alpha1.Release) (Sources, error) {
	secrets, failed := s.Bundles(ctx, r)
	versionOf := func(kind, name string) string {
		metadata := Metadata(kind)
		err := s.Cache.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name}, metadata)
		failed = errors.Join(failed, client.IgnoreNotFound(err))
		return metadata.ResourceVersion
	}
	out := Sources{Inputs: source.Inputs(r), Latest: bundle.Latest(r, secrets)}
	for i, input := range out.Inputs {
		out.Inputs[i].ResourceVersion = versionOf(input.Kind, input.Name)
	}
	for _, name := range source.CredentialsOf(r) {
		out.Credentials += fmt.Sprint(name, "/", versionOf(v1alpha1.SourceSecret, name), " ")
	}
	out.Request = bundle.Request(r, out.Inputs)
	return out, failed
}

// Bundles lists the Secrets of a Release's bundles.
func (s Store) Bundles(ctx context.Context, r *v1alpha1.Release) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := s.Cache.List(ctx, list, client.InNamespace(r.Namespace), client.MatchingFields{ByBundle: r.Name})
	return list.Items, err
}
