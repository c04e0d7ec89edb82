// Package generate makes the objects of components that have no manifest: those that a Release describes by settings,
// and parties, which come from a Template. It is pure.
//
// Hashes cover the objects, so for given settings they must never change. A choice that a later version may revise
// belongs in PodDefaults.
package generate

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/spelling"
)

// Input is the Release to generate for.
type Input struct {
	Release          string
	ReleaseNamespace string
	// Namespace is the default namespace of its objects.
	Namespace string
	Spec      *v1alpha1.ReleaseSpec
	// Objects are those that it has so far.
	Objects []*unstructured.Unstructured
	// ScaleTarget returns what an object scales, if it is an autoscaler.
	ScaleTarget func(*unstructured.Unstructured) payload.Ref
}

// Entry is an item of spec.components.
type Entry struct {
	v1alpha1.Component
	// Path is its field path.
	Path string
}

// Workload is what was generated for one entry.
type Workload struct {
	Entry Entry
	Ref   payload.Ref
	// Objects are its Deployment and all that goes with it.
	Objects   []*unstructured.Unstructured
	Defaulted Defaulted
	// Container names the main container, if the Deployment has another name.
	Container string
	// DeferTools says that a new image of the tools must not replace pods.
	DeferTools bool
	// DeleteClaim names a claim that is to be deleted with the component.
	DeleteClaim string
	// Party is nil unless the entry has a Template.
	Party *Party
}

// Components generates the entries that match no workload in the manifests, except for parties. Unlisted holds the
// names of the workloads that have no entry, to tell a typo from a new component. Entries with errors are left out.
func Components(in Input, unmatched []Entry, unlisted []string, errs *object.Errors) []Workload {
	defaults := in.Spec.Defaults
	if len(unmatched) == 0 && !isUnset(defaults) {
		errs.AddField("spec.defaults",
			"is for generated components, and there are none: it does not apply to manifests")
	}
	if in.Spec.NamePrefix != "" && !slices.ContainsFunc(unmatched, func(e Entry) bool { return e.Template == nil }) {
		errs.AddField("spec.namePrefix",
			"is for generated components, and there are none: it does not apply to manifests or parties")
	}
	existing := object.NewSet(in.Objects)
	var workloads []Workload
	for _, e := range unmatched {
		if e.Template != nil || !checkGenerated(e, defaults, unlisted, errs) {
			continue
		}
		before := len(*errs)
		settings, err := mergeLayers([]layer{
			{path: "spec.defaults", settings: defaults},
			{path: e.Path, settings: e.PodSettings},
		}, errs)
		if err != nil {
			errs.AddField(e.Path, "%w", err)
		}
		b := componentBuilder{
			entry: e, name: e.Name, prefix: in.Spec.NamePrefix, namespace: in.Namespace, release: in.Release,
			settings: settings, errs: errs,
		}
		w := b.build(existing)
		for _, o := range w.Objects {
			if id := object.CanonicalID(o); existing[id] != nil {
				errs.AddField(e.Path, "generates %s, which is also in the manifests", id)
			}
		}
		if len(*errs) == before {
			workloads = append(workloads, w)
		}
	}
	return workloads
}

// RefuseSettings reports each setting for generated components in the entry of a workload that has a manifest.
func RefuseSettings(e Entry, ref payload.Ref, errs *object.Errors) {
	fields, _ := writtenFields(e.PodSettings) // Typed settings always encode.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		errs.AddField(e.Path+"."+name,
			"is for generated components, and %s has a manifest: edit that, or patch it in spec.overrides", ref.ID())
	}
}

func isUnset(s v1alpha1.PodSettings) bool { return reflect.ValueOf(s).IsZero() }

// checkGenerated reports whether an entry that matches no workload is meant to be generated.
func checkGenerated(e Entry, defaults v1alpha1.PodSettings, unlisted []string, errs *object.Errors) bool {
	invalidName := validation.IsDNS1035Label(e.Name)
	switch {
	case e.Workload != nil:
		wanted := object.ID{
			Kind:      cmp.Or(e.Workload.Kind, "workload"),
			Namespace: e.Workload.Namespace,
			Name:      cmp.Or(e.Workload.Name, e.Name),
		}
		others := slices.DeleteFunc(slices.Clone(unlisted), func(name string) bool { return name == wanted.Name })
		errs.AddField(e.Path+".workload", "the manifests have no %s%s", wanted, spelling.Hint(wanted.Name, others))
	case e.Image == "" && defaults.Image == "":
		errs.AddField(e.Path, "%q names no workload in the manifests%s, and has no image to generate one from",
			e.Name, spelling.Hint(e.Name, unlisted))
	case isUnset(e.PodSettings) && spelling.Nearest(e.Name, unlisted) != "":
		// With a default image, a typo would start a new component and leave the intended one without its settings.
		errs.AddField(e.Path, "%q names no workload in the manifests%s; to generate it, give it an image of its own",
			e.Name, spelling.Hint(e.Name, unlisted))
	case len(invalidName) > 0:
		errs.AddField(e.Path+".name",
			"a generated component's name also names its container and Service: %s", strings.Join(invalidName, "; "))
	default:
		return true
	}
	return false
}
