package generate

import (
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// layer is one source of a generated component's settings.
type layer struct {
	// path is the field of the Release that holds the settings, or that names the Template which does.
	path     string
	template string
	settings v1alpha1.PodSettings
}

// refuse reports a problem in one of the layer's settings.
func (l layer) refuse(field string, err error, errs *object.Errors) {
	if l.template != "" {
		errs.AddField(l.path, "Template %s: settings.%s: %w", l.template, field, err)
		return
	}
	errs.AddField(l.path+"."+field, "%w", err)
}

// Merge returns the settings of a component that has some of its own over the defaults.
func Merge(defaults, own v1alpha1.PodSettings) (v1alpha1.PodSettings, error) {
	var errs object.Errors
	merged, err := mergeLayers([]layer{{path: "defaults", settings: defaults}, {path: "component", settings: own}}, &errs)
	return merged, errors.Join(err, errs.Err())
}

// mergeLayers merges settings, each layer over those before it.
//
// This is a strategic merge, by the merge keys that Kubernetes' types declare. It does not use strategicpatch's
// own merge, which needs directives that typed settings cannot carry to clear a list, to keep the lower layer's
// items first, and to switch between alternatives such as a variable's value and valueFrom.
func mergeLayers(layers []layer, errs *object.Errors) (v1alpha1.PodSettings, error) {
	merged := map[string]any{}
	var config map[string]string
	for _, l := range layers {
		config = mergeConfig(config, l, errs)
		upper, err := writtenFields(l.settings)
		if err != nil {
			return v1alpha1.PodSettings{}, err
		}
		mergeStruct(merged, upper, strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[v1alpha1.PodSettings]()})
	}
	settings, err := object.Convert[v1alpha1.PodSettings](merged)
	settings.Config = config
	return settings, err
}

// writtenFields returns a typed value's JSON without what Go's encoding adds, which varies with Kubernetes' version.
func writtenFields[T any](v T) (map[string]any, error) {
	m, err := object.Convert[map[string]any](v)
	object.DropNulls(m)
	for _, inner := range m {
		dropUnsetStructs(inner)
	}
	return m, err
}

// dropUnsetStructs removes the empty structs that Kubernetes' types encode whether or not anyone wrote them.
func dropUnsetStructs(v any) {
	switch v := v.(type) {
	case map[string]any:
		for k, inner := range v {
			dropUnsetStructs(inner)
			if isEmptyMap(inner) && (k == "resources" || k == "metadata" || k == "strategy") {
				delete(v, k)
			}
		}
	case []any:
		for _, inner := range v {
			dropUnsetStructs(inner)
		}
	}
}

func isEmptyMap(v any) bool {
	m, ok := v.(map[string]any)
	return ok && len(m) == 0
}

// alternatives lists, for a type, the groups of fields of which only one may be set.
func alternatives(t reflect.Type) [][]string {
	switch t {
	case reflect.TypeFor[corev1.Probe](), reflect.TypeFor[corev1.LifecycleHandler]():
		return [][]string{{"exec"}, {"httpGet"}, {"tcpSocket"}, {"grpc"}, {"sleep"}}
	case reflect.TypeFor[v1alpha1.Persistence]():
		return [][]string{{"existingClaim"}, {"size", "storageClassName", "accessModes", "deletionPolicy"}}
	case reflect.TypeFor[v1alpha1.Tools]():
		return [][]string{{"path"}, {"command"}}
	}
	return nil
}

// mergeStruct merges upper into base, which are the JSON of meta's type.
func mergeStruct(base, upper map[string]any, meta strategicpatch.PatchMetaFromStruct) {
	groups := alternatives(meta.T)
	if slices.ContainsFunc(slices.Concat(groups...), func(name string) bool { return upper[name] != nil }) {
		for _, group := range groups {
			if !slices.ContainsFunc(group, func(name string) bool { return upper[name] != nil }) {
				for _, name := range group {
					delete(base, name)
				}
			}
		}
	}
	for name, value := range upper {
		switch value := value.(type) {
		case map[string]any:
			base[name] = mergeMap(name, object.Map(base, name), value, meta)
			if meta.T == reflect.TypeFor[corev1.Container]() && len(value) == 0 {
				delete(base, name)
			}
		case []any:
			base[name] = mergeList(name, object.Maps(base, name), value, meta)
		default:
			base[name] = value
		}
	}
}

func mergeMap(name string, base, upper map[string]any, parent strategicpatch.PatchMetaFromStruct) map[string]any {
	inner, _, err := parent.LookupPatchMetadataForStruct(name)
	if len(base) == 0 || len(upper) == 0 || switchesType(name, base, upper) || err != nil {
		return upper
	}
	if meta := structMeta(inner); meta.T.Kind() == reflect.Struct {
		mergeStruct(base, upper, meta)
		return base
	}
	for k, v := range upper {
		if lower, ok := base[k]; ok && lower != "" && v == "" {
			delete(base, k)
		} else {
			base[k] = v
		}
	}
	return base
}

// switchesType says whether upper changes a type that decides which other fields are allowed.
func switchesType(name string, base, upper map[string]any) bool {
	switch name {
	case "strategy":
		return base["type"] == "Recreate" || upper["type"] == "Recreate"
	case "seccompProfile", "appArmorProfile":
		return base["type"] != upper["type"]
	}
	return false
}

// mergeList replaces a list that has no merge key. In one that has, containers merge and other items are replaced.
func mergeList(name string, base []map[string]any, upper []any, parent strategicpatch.PatchMetaFromStruct) []any {
	inner, strategy, err := parent.LookupPatchMetadataForSlice(name)
	by := strategy.GetPatchMergeKey()
	if len(upper) == 0 || err != nil || by == "" {
		return upper
	}
	meta, rest := structMeta(inner), slices.Clone(upper)
	var merged []any
	for _, item := range base {
		i := slices.IndexFunc(rest, func(v any) bool {
			m, _ := v.(map[string]any)
			return m[by] == item[by]
		})
		if i >= 0 {
			over, _ := rest[i].(map[string]any)
			rest = slices.Delete(rest, i, i+1)
			if meta.T == reflect.TypeFor[corev1.Container]() {
				mergeStruct(item, over, meta)
			} else {
				item = over
			}
		}
		merged = append(merged, item)
	}
	return append(merged, rest...)
}

func structMeta(meta strategicpatch.LookupPatchMeta) strategicpatch.PatchMetaFromStruct {
	m, _ := meta.(strategicpatch.PatchMetaFromStruct)
	if m.T.Kind() == reflect.Pointer {
		m.T = m.T.Elem()
	}
	return m
}
