package plain

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// View is what one look at the hub has shown of a Release's objects. It says nothing of those that it lacks (rule 7).
type View struct {
	// Files holds the manifests, and Deleted the objects whose deletion was seen, each by its FileName.
	Files   map[string][]byte
	Deleted []string
	Notices []string
}

// ViewOf returns the View that has these manifests. A workload under an autoscaler has no count in it: the hub writes that.
func ViewOf(manifests []Manifest) View {
	v, autoscaled := View{Files: map[string][]byte{}}, map[object.ID]bool{}
	for _, m := range manifests {
		autoscaled[m.scales] = true
	}
	for _, m := range manifests {
		v.Files[FileName(m.ID)] = m.Data
		if autoscaled[m.ID] && m.uncounted != nil {
			v.Files[FileName(m.ID)] = m.uncounted
		}
	}
	return v
}

// FileName is <Kind>.<group>/<name>. The slash at its end keeps a name from being taken for that of a gzipped file.
func FileName(id object.ID) string { return id.GroupKind().String() + "/" + id.Name + "/" }

// IDs names the objects among some files, sorted.
func IDs(files map[string][]byte) (ids []object.ID) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		kind, name, _ := strings.Cut(strings.TrimSuffix(file, "/"), "/")
		parsed := schema.ParseGroupKind(kind)
		ids = append(ids, object.ID{Group: parsed.Group, Kind: parsed.Kind, Name: name})
	}
	return ids
}

// Over returns the View with the earlier files that it neither has nor saw deleted. Those go on as they were.
func (v View) Over(earlier map[string][]byte) View {
	merged := View{Files: map[string][]byte{}, Deleted: v.Deleted, Notices: slices.Clone(v.Notices)}
	maps.Copy(merged.Files, v.Files)
	for _, id := range IDs(earlier) {
		if name := FileName(id); v.Files[name] == nil && !slices.Contains(v.Deleted, name) {
			merged.Files[name] = earlier[name]
			merged.Notices = append(merged.Notices, fmt.Sprintf(
				"%s is gone from the hub and stays in the members; apply it there again, to change or to delete it", id))
		}
	}
	return merged
}

// Changes reports whether the View would change some files.
func (v View) Changes(files map[string][]byte) bool {
	for name, data := range v.Files {
		if !bytes.Equal(data, files[name]) {
			return true
		}
	}
	return slices.ContainsFunc(v.Deleted, func(name string) bool { return files[name] != nil })
}

// Equal reports whether two views show the same.
func (v View) Equal(other View) bool {
	return maps.EqualFunc(v.Files, other.Files, bytes.Equal) && slices.Equal(v.Deleted, other.Deleted) &&
		slices.Equal(v.Notices, other.Notices)
}

// Foresee returns what the hub would take for a Release, without taking anything.
func Foresee(ctx context.Context, c client.Client, r *v1alpha1.Release) (View, error) {
	var releases v1alpha1.ReleaseList
	if err := c.List(ctx, &releases, client.InNamespace(r.Namespace)); err != nil {
		return View{}, err
	}
	selection, err := Select(*r.Spec.Manifests.Objects(), append(releases.Items, *r))
	if err != nil {
		return View{}, err
	}
	var manifests []Manifest
	var deleted []string
	for _, kind := range selection.kinds {
		objects, err := list(ctx, c, r.Namespace, kind)
		if err != nil && !meta.IsNoMatchError(err) {
			return View{}, err
		}
		for i := range objects {
			o, holder := &objects[i], Holder(&objects[i])
			if o.DeletionTimestamp != nil && holder == r.Name {
				deleted = append(deleted, FileName(IDOf(o)))
			}
			if o.DeletionTimestamp != nil || (holder != r.Name && (holder != "" || !selection.Matches(o))) {
				continue
			}
			live := object.Empty(o.GroupVersionKind())
			if err := c.Get(ctx, client.ObjectKeyFromObject(o), live); err != nil {
				return View{}, err
			}
			if m, err := ManifestOf(live); err != nil {
				return View{}, err
			} else if holder != "" || selection.Takes(m) {
				manifests = append(manifests, m)
			}
		}
	}
	v := ViewOf(manifests)
	v.Deleted = deleted
	return v, nil
}
