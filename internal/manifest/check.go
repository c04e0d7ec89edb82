package manifest

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/internal/object"
)

// oldestSupportedMinor is the oldest Kubernetes 1.x that a member may run.
const oldestSupportedMinor = 30

// checkObject applies the rules that hold for objects of any kind, and reports whether o passed.
func checkObject(report *Report, o Object, d Document) bool {
	nameHook(o)
	if !checkType(report, d) || !CheckName(report, d) {
		return false
	}
	gvk := o.GroupVersionKind()
	if removal, ok := object.RemovalOf(gvk); ok && removal.Minor <= oldestSupportedMinor {
		report.Addf(d.At("apiVersion"), "%s uses %s, which Kubernetes removed in 1.%d; use %s",
			o, gvk.GroupVersion(), removal.Minor, removal.Replacement)
		return false
	}
	if owner := generatedBy(o); owner != "" {
		report.Addf(o.Position, "%s was made by %s, which will make it again; leave it out", o, owner)
		return false
	}
	before := report.Len()
	checkStrings(report, d, o, "metadata", "labels")
	checkStrings(report, d, o, "metadata", "annotations")
	if holdsData(gvk) {
		for _, name := range []string{"data", "stringData", "binaryData"} {
			checkStrings(report, d, o, name)
		}
	}
	return report.Len() == before
}

// nameHook names an Argo CD hook after its generateName, which is all that most of them have. A hook is replaced each
// time that it runs, so one name will do.
func nameHook(o Object) {
	metadata := object.Map(o.Object, "metadata")
	if metadata["name"] == nil && object.String(metadata, "annotations", "argocd.argoproj.io/hook") != "" {
		if name := strings.TrimRight(object.String(metadata, "generateName"), "-."); name != "" {
			metadata["name"] = name
		}
	}
}

func checkType(report *Report, d Document) bool {
	fields := d.Fields()
	apiVersion, kind := object.String(fields, "apiVersion"), object.String(fields, "kind")
	gv, err := schema.ParseGroupVersion(apiVersion)
	switch {
	case apiVersion == "" && kind == "":
		report.Addf(d.At(), "not a manifest: it has no apiVersion and no kind%s", misspelling(fields, "apiVersion"))
	case kind == "" && fields["name"] != nil && fields["version"] != nil:
		report.Addf(d.At(), "not a manifest: this is a Helm chart; name its folder with --chart")
	case kind == "":
		report.Addf(d.At("kind"), "the object has no kind%s", misspelling(fields, "kind"))
	case apiVersion == "":
		report.Addf(d.At("apiVersion"), "the %s has no apiVersion%s", brief(kind), misspelling(fields, "apiVersion"))
	case err != nil || gv.Version == "" || strings.ContainsFunc(apiVersion, notInAPIVersion):
		report.Addf(d.At("apiVersion"), "the apiVersion is not of the form group/version, such as apps/v1")
	case strings.ContainsFunc(kind, notInKind):
		report.Addf(d.At("kind"), "a kind has only ASCII letters, digits and hyphens")
	case gv.Group == "kustomize.config.k8s.io":
		report.Addf(d.At(), "not a manifest: this is a kustomization; name its directory instead")
	default:
		return true
	}
	return false
}

func notInKind(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-'
}

func notInAPIVersion(r rune) bool { return notInKind(r) && r != '.' && r != '/' }

// CheckName reports whether an object has a name, and records an error if not.
func CheckName(report *Report, d Document) bool {
	fields := d.Fields()
	kind, metadata := brief(object.String(fields, "kind")), object.Map(fields, "metadata")
	for _, key := range []string{"name", "namespace"} {
		if _, ok := metadata[key].(string); !ok && metadata[key] != nil {
			report.Addf(d.At("metadata", key),
				"the %s's metadata.%s must be a string, not %s; quote it", kind, key, describe(metadata[key]))
			return false
		}
	}
	switch {
	case object.String(metadata, "name") != "":
		return true
	case metadata["generateName"] != nil:
		report.Addf(d.At("metadata", "generateName"),
			"the %s has only a generateName; give it a metadata.name, by which it can be updated and deleted", kind)
	default:
		report.Addf(d.At("metadata", "name"),
			"the %s has no metadata.name%s%s", kind, misspelling(fields, "metadata"), misspelling(metadata, "name"))
	}
	return false
}

// checkStrings checks a map of strings. Unstructured's getters would drop all of it for one number.
func checkStrings(report *Report, d Document, o Object, path ...string) {
	value := object.Value(o.Object, path...)
	entries, ok := value.(map[string]any)
	if !ok && value != nil && !report.stopped {
		report.Addf(d.At(path...), "%s: %s must be a map, not %s", o, strings.Join(path, "."), describe(value))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, ok := entries[key].(string); !ok && entries[key] != nil && !report.stopped {
			report.Addf(d.At(slices.Concat(path, []string{key})...), "%s: %s[%s] must be a string, not %s; quote it",
				o, strings.Join(path, "."), brief(key), describe(entries[key]))
		}
	}
}

// generatedBy names the controller of an object that `kubectl get all` lists beside the workload that made it.
func generatedBy(o Object) string {
	generatedKinds := []string{"Pod", "ReplicaSet", "Job", "EndpointSlice", "ControllerRevision"}
	gvk := o.GroupVersionKind()
	if !isBuiltIn(gvk) || !isExported(o.Unstructured) || !slices.Contains(generatedKinds, gvk.Kind) {
		return ""
	}
	for _, owner := range object.Maps(o.Object, "metadata", "ownerReferences") {
		if controls, _ := owner["controller"].(bool); controls {
			return briefName(object.ID{Kind: object.String(owner, "kind"), Name: object.String(owner, "name")})
		}
	}
	return ""
}
