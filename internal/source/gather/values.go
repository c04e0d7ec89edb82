package gather

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

// read gets an object in the Release's namespace.
func (g *gathering) read(ctx context.Context, kind, name string, into client.Object) error {
	err := g.Hub.Get(ctx, client.ObjectKey{Namespace: g.Release.Namespace, Name: name}, into)
	switch {
	case apierrors.IsNotFound(err):
		return source.Invalidf("there is no %s %s in the namespace %s", kind, name, g.Release.Namespace)
	case IsInvalid(err):
		return source.Invalidf("the %s %s: %v", kind, name, err)
	case err != nil:
		return fmt.Errorf("reading the %s %s: %w", kind, name, err)
	}
	return nil
}

// configure gives an entry's chart its name and values. Those of a Release that is followed have theirs.
func (g *gathering) configure(ctx context.Context, from v1alpha1.ManifestSource, entry *bundle.Entry) (err error) {
	_, settings := source.Settings(from)
	switch {
	case settings == nil:
		return nil
	case len(entry.Charts) == 0 && (settings.ReleaseName != "" || settings.Values != nil || len(settings.ValuesFrom) > 0):
		return source.Invalidf("releaseName and values are for a chart, and the path has no %s", chart.MetadataFile)
	case len(entry.Charts) == 0:
		return nil
	}
	c := &entry.Charts[0]
	c.ReleaseName = cmp.Or(settings.ReleaseName, g.Release.Name)
	if len(c.ReleaseName) > maxReleaseName {
		return source.Invalidf("Helm takes names of at most %d characters: give a shorter releaseName", maxReleaseName)
	}
	c.Values, err = g.values(ctx, settings.ValuesFrom, settings.Values, "values")
	return err
}

// values returns some layers of values. field names the inline ones.
func (g *gathering) values(
	ctx context.Context, from []v1alpha1.ValuesSource, inline *runtime.RawExtension, field string,
) (layers []chart.Values, err error) {
	for _, reference := range from {
		layer, err := g.storedValues(ctx, reference)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	if inline != nil {
		// The API server sorts an object's keys, and a file need not.
		data, err := canonicalJSON(inline.Raw)
		if err != nil {
			return nil, source.Invalidf("%s must be a map", field)
		}
		layers = append(layers, chart.Values{From: field, YAML: data})
	}
	return layers, nil
}

func canonicalJSON(data []byte) ([]byte, error) {
	var values map[string]any
	if err := json.Unmarshal(data, &values); err != nil {
		return nil, err
	}
	return json.Marshal(values)
}

// storedValues reads only the keys for values, so that the right to write a Release is no way to read any other.
func (g *gathering) storedValues(ctx context.Context, from v1alpha1.ValuesSource) (chart.Values, error) {
	kind, name := source.Ref(v1alpha1.ManifestSource{Secret: from.Secret, ConfigMap: from.ConfigMap})
	secret, configMap := &corev1.Secret{}, &corev1.ConfigMap{}
	var into client.Object = configMap
	if from.Secret != nil {
		into = secret
	}
	if err := g.read(ctx, kind, name, into); err != nil {
		return chart.Values{}, err
	}
	data := manifest.Data(secret.Data, configMap.Data)
	layer := chart.Values{From: "the " + kind + " " + name, YAML: data[chart.ValuesKey], Secret: from.Secret != nil}
	_, hasValues := data[chart.ValuesKey]
	switch set, hasSet := data[chart.SetKey]; {
	case !hasValues && !hasSet:
		return layer, source.Invalidf("%s has no key %s", layer.From, chart.ValuesKey)
	case hasSet && json.Unmarshal(set, &layer.Set) != nil:
		return layer, source.Invalidf("%s in %s is no list of strings", chart.SetKey, layer.From)
	}
	return layer, nil
}
