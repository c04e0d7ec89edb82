package source

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

// Ref returns the object on the hub that an entry names. The kind is empty unless it names exactly one.
func Ref(from v1alpha1.ManifestSource) (kind, name string) {
	switch {
	case from.Secret != nil && from.ConfigMap == nil:
		return v1alpha1.SourceSecret, from.Secret.Name
	case from.ConfigMap != nil && from.Secret == nil:
		return v1alpha1.SourceConfigMap, from.ConfigMap.Name
	}
	return "", ""
}

// Getter reads single objects on the hub.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error
}

// Cluster fetches Secrets and ConfigMaps from the hub's API server.
type Cluster struct {
	Reader Getter
	// Timeout, if set, bounds each read.
	Timeout time.Duration
}

// Fetch implements Fetcher.
func (c Cluster) Fetch(ctx context.Context, namespace string, from v1alpha1.ManifestSource) (Artifact, error) {
	kind, name := Ref(from)
	if name == "" {
		return Artifact{}, Invalidf("want either a ConfigMap, or a Secret of type %s", v1alpha1.ManifestsSecretType)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	return load(kind, name, func(into client.Object) error {
		err := c.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
		switch {
		case apierrors.IsNotFound(err):
			return Invalidf("there is no %s %s", kind, name)
		case err != nil:
			return fmt.Errorf("reading the %s %s: %w", kind, name, err)
		}
		return nil
	})
}

// fromManifest reads a Secret or a ConfigMap that has not been applied yet.
func fromManifest(o manifest.Object) (Artifact, error) {
	return load(o.GetKind(), o.GetName(), func(into client.Object) error {
		if runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, into) != nil {
			// The converter's error may quote a value.
			return Invalidf("the %s %s is malformed", o.GetKind(), o.GetName())
		}
		return nil
	})
}

// load returns the content of the Secret or ConfigMap that decode fills in.
func load(kind, name string, decode func(into client.Object) error) (Artifact, error) {
	artifact := Artifact{Name: kind + " " + name}
	if kind == v1alpha1.SourceConfigMap {
		var configMap corev1.ConfigMap
		if err := decode(&configMap); err != nil {
			return Artifact{}, err
		}
		artifact.Files = manifest.Data(configMap.BinaryData, configMap.Data)
		return artifact, nil
	}
	var secret corev1.Secret
	if err := decode(&secret); err != nil {
		return Artifact{}, err
	}
	// Otherwise the right to write a Release would be a way to read any Secret in its namespace.
	if secret.Type != v1alpha1.ManifestsSecretType {
		return Artifact{}, Invalidf("the Secret %s is not of type %s", name, v1alpha1.ManifestsSecretType)
	}
	artifact.Files = manifest.Data(secret.Data, secret.StringData)
	return artifact, nil
}
