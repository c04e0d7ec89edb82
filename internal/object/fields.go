package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Users' manifests stay untyped, so that fields newer than this build survive. Unlike the getters of package
// unstructured, these accessors copy nothing, and return the zero value for what is absent or of another type.

// Value returns the value at a path.
func Value(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// String returns the string at a path.
func String(fields map[string]any, path ...string) string {
	text, _ := Value(fields, path...).(string)
	return text
}

// Map returns the map at a path.
func Map(fields map[string]any, path ...string) map[string]any {
	inner, _ := Value(fields, path...).(map[string]any)
	return inner
}

// Maps returns the maps in the list at a path.
func Maps(fields map[string]any, path ...string) []map[string]any {
	list, _ := Value(fields, path...).([]any)
	var items []map[string]any
	for _, value := range list {
		if item, ok := value.(map[string]any); ok {
			items = append(items, item)
		}
	}
	return items
}

// EnsureMap returns the map at a path, and creates it if need be.
func EnsureMap(fields map[string]any, path ...string) map[string]any {
	for _, name := range path {
		next := Map(fields, name)
		if next == nil {
			next = map[string]any{}
			fields[name] = next
		}
		fields = next
	}
	return fields
}

// DropNulls removes null fields at any depth. In a built-in kind they are the same as absent ones.
func DropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if item == nil {
				delete(value, key)
			}
			DropNulls(item)
		}
	case []any:
		for _, item := range value {
			DropNulls(item)
		}
	}
}

// Convert changes a value's Go type by way of JSON, whose errors name the field.
func Convert[To, From any](from From) (To, error) {
	var to To
	data, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(data, &to)
	return to, err
}

// EachMap visits every map in a value, at any depth.
func EachMap(value any, visit func(map[string]any)) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			EachMap(item, visit)
		}
	case map[string]any:
		visit(v)
		for _, field := range v {
			EachMap(field, visit)
		}
	}
}
