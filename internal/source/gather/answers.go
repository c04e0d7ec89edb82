package gather

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source/bundle"
)

type query = v1alpha1.ObjectQuery

// answers is what one chart's lookups find in one member.
type answers struct {
	*member
	// objects are what the Release has given the member. ask is set instead if it has not entered it.
	objects []*unstructured.Unstructured
	ask     func(context.Context, v1alpha1.LookupOrder) (lookup.Answer, error)
	// helmRelease is the one to adopt, until the member has been asked for it. installed is its record.
	helmRelease *v1alpha1.ReleaseReference
	installed   []byte
	// kept are the lookups of the member's last rendering. What asks never to be deleted outlasts the revision that had it.
	kept []bundle.Lookup

	// found has an entry for each query that has been answered, which is nil if there is no such object.
	found map[query][]byte
}

// complete answers the queries that are new.
func (a *answers) complete(ctx context.Context, queries []query) error {
	missing := slices.DeleteFunc(slices.Clone(queries), func(q query) bool {
		_, answered := a.found[q]
		return answered
	})
	if a.ask != nil && (len(missing) > 0 || a.helmRelease != nil) {
		answer, err := a.ask(ctx, v1alpha1.LookupOrder{Objects: missing, HelmRelease: a.helmRelease})
		if err != nil {
			return fmt.Errorf("%s has not said what it runs: %w", a.name, err)
		}
		for i, q := range missing {
			a.found[q] = answer.Objects[i]
		}
		if a.helmRelease != nil {
			a.installed, a.helmRelease = answer.HelmRelease, nil
		}
		return nil
	}
	for _, q := range missing {
		a.found[q] = lookup.Among(a.objects, q)
		if i := slices.IndexFunc(a.kept, func(l bundle.Lookup) bool { return l.ObjectQuery == q }); a.found[q] == nil && i >= 0 {
			a.found[q] = a.kept[i].Kept
		}
	}
	return nil
}

// hasForeign reports whether the member has been asked, and has something to adopt.
func (a *answers) hasForeign() bool {
	for _, data := range a.found {
		var o metav1.PartialObjectMetadata
		if a.ask != nil && json.Unmarshal(data, &o) == nil && o.Labels[v1alpha1.LabelRelease] == "" {
			return true
		}
	}
	return a.installed != nil
}

// digest covers the answers to some queries, and is empty if the member has nothing of its own.
func (a *answers) digest(queries []query) string {
	all, has := [][]byte{a.installed}, a.installed != nil
	for _, q := range queries {
		all, has = append(all, a.found[q]), has || a.found[q] != nil
	}
	if !has {
		return ""
	}
	return bundle.Digest(all)
}

func queriesOf(output bundle.Output) (queries []query) {
	for _, l := range output.Lookups {
		queries = append(queries, l.ObjectQuery)
	}
	return queries
}

// objectsInFiles returns a rendering's objects as an API server would have them. Accepting the spec reports its faults.
func objectsInFiles(files map[string][]byte, namespace string) []*unstructured.Unstructured {
	var loader manifest.Loader
	loader.AddData("", files)
	parsed, _ := loader.Objects()
	objects := manifest.Unstructured(parsed)
	for _, o := range objects {
		if o.GetNamespace() == "" && !object.IsClusterScoped(o.GroupVersionKind().GroupKind()) {
			o.SetNamespace(namespace)
		}
		for key := range object.Map(o.Object, "stringData") {
			text := object.String(o.Object, "stringData", key)
			object.EnsureMap(o.Object, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	return objects
}
