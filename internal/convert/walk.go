package convert

import (
	"maps"
	"slices"
	"strings"
)

// entry is a value in a map, at any depth of an object.
type entry struct {
	path string
	// parent is the key of the map, or of the list that the map is in.
	parent, key string
	value       any
	siblings    map[string]any
}

// walk visits the entries of an object in order, and those beneath each one for which visit returns true.
func walk(fields map[string]any, visit func(entry) bool) {
	var descend func(path, parent string, value any)
	descend = func(path, parent string, value any) {
		switch value := value.(type) {
		case []any:
			for i, item := range value {
				descend(index(path, i), parent, item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				e := entry{strings.TrimPrefix(path+"."+key, "."), parent, key, value[key], value}
				if visit(e) {
					descend(e.path, key, e.value)
				}
			}
		}
	}
	descend("", "", fields)
}
