package plain

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// annotationRun tells a Job from an earlier one of the same content, which a member would remember as done.
const annotationRun = "objects.slipway.dev/run"

// Manifest is an object of the hub as members get it.
type Manifest struct {
	ID object.ID
	// Data is JSON. uncounted is the same without spec.replicas, for a workload that has that.
	Data, uncounted []byte
	// scales is the target of an autoscaler.
	scales         object.ID
	bindsOutsiders bool
}

// ManifestOf takes from an object all that the hub has given it. It needs the managed fields, and leaves its argument as it is.
func ManifestOf(live *unstructured.Unstructured) (m Manifest, err error) {
	o := live.DeepCopy()
	manifest.Clean(o)
	o.SetNamespace("")
	o.SetFinalizers(nil)
	dropHubAnnotations(o)
	restoreWritten(o, live)
	if object.KindOf(o) == "Job.batch" {
		object.EnsureMap(o.Object, "spec", "template", "metadata", "annotations")[annotationRun] = string(live.GetUID())
	}

	m = Manifest{ID: object.CanonicalID(o), bindsOutsiders: bindsOutsiders(live)}
	if target := payload.ScaleTarget(o); target != (payload.Ref{}) {
		m.scales = target.ID()
	}
	if m.Data, err = json.Marshal(o.Object); err == nil && payload.IsWorkload(o) {
		delete(object.Map(o.Object, "spec"), "replicas")
		m.uncounted, err = json.Marshal(o.Object)
	}
	if err != nil {
		return m, fmt.Errorf("%s cannot be written as JSON", m.ID)
	}
	return m, nil
}

// dropHubAnnotations drops what Helm and Argo CD have noted for themselves. They run their hooks against the hub, each at
// its time, so members must get those as ordinary objects.
func dropHubAnnotations(o *unstructured.Unstructured) {
	annotations := o.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return slices.ContainsFunc([]string{
			"meta.helm.sh/", "helm.sh/hook", "argocd.argoproj.io/hook", "argocd.argoproj.io/tracking-id",
		}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(annotations) == 0 {
		annotations = nil
	}
	o.SetAnnotations(annotations)
}

// restoreWritten gives back to a clean object the fields that an API server may fill in, exactly if the user has written them.
func restoreWritten(o, live *unstructured.Unstructured) {
	spec, liveSpec, written := object.Map(o.Object, "spec"), object.Map(live.Object, "spec"), writtenFields(live)
	keepIf := func(wrote bool, in, from map[string]any, field string) {
		delete(in, field)
		if wrote && from[field] != nil {
			in[field] = from[field]
		}
	}
	keepWritten := func(fields ...string) {
		for _, field := range fields {
			keepIf(written.has("f:spec", "f:"+field), spec, liveSpec, field)
		}
	}
	switch object.KindOf(o) {
	case "Service":
		keepWritten("ipFamilies", "ipFamilyPolicy", "healthCheckNodePort")
		keepIf(written.has("f:spec", "f:clusterIP") || spec["clusterIP"] == "None", spec, liveSpec, "clusterIP")
		livePorts := object.Maps(liveSpec, "ports")
		for i, port := range object.Maps(spec, "ports") {
			key := fmt.Sprintf(`k:{"port":%v,"protocol":%q}`, port["port"], port["protocol"])
			keepIf(written.has("f:spec", "f:ports", key, "f:nodePort"), port, livePorts[i], "nodePort")
		}
	case object.KindClaim:
		// The hub's default class means nothing in a member.
		keepWritten("storageClassName")
	case "Deployment.apps":
		// Slipway chooses a safe strategy for a single writer that names none.
		byDefault := map[string]any{"type": "RollingUpdate", "rollingUpdate": map[string]any{"maxSurge": "25%", "maxUnavailable": "25%"}}
		if reflect.DeepEqual(spec["strategy"], byDefault) {
			delete(spec, "strategy")
		}
	}
}

// fieldSets are the managed fields of each of an object's writers. What the server allocates or admission adds has none.
type fieldSets []map[string]any

func writtenFields(live *unstructured.Unstructured) (sets fieldSets) {
	for _, entry := range object.Maps(live.Object, "metadata", "managedFields") {
		sets = append(sets, object.Map(entry, "fieldsV1"))
	}
	return sets
}

func (sets fieldSets) has(path ...string) bool {
	return slices.ContainsFunc(sets, func(set map[string]any) bool { return object.Value(set, path...) != nil })
}

// bindsOutsiders reports whether an object is a RoleBinding for anyone but the ServiceAccounts of its own namespace.
func bindsOutsiders(live *unstructured.Unstructured) bool {
	isOutsider := func(subject map[string]any) bool {
		namespace := object.String(subject, "namespace")
		return subject["kind"] != rbacv1.ServiceAccountKind || (namespace != "" && namespace != live.GetNamespace())
	}
	return object.KindOf(live) == "RoleBinding."+rbacv1.GroupName && slices.ContainsFunc(object.Maps(live.Object, "subjects"), isOutsider)
}
