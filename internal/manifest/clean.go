package manifest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	ownPrefix   = "slipway.dev/"
)

// Clean removes what servers and tools added to an object, so that it is the same however it was saved.
// It is idempotent.
func Clean(o *unstructured.Unstructured) {
	gvk := o.GroupVersionKind()
	if isExported(o) {
		dropAllocations(o)
	}
	delete(o.Object, "status")
	metadata := object.Map(o.Object, "metadata")
	drop(metadata, "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink", "generateName")
	drop(object.Map(metadata, "annotations"), lastApplied, "deployment.kubernetes.io/revision",
		"deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas",
		"deprecated.daemonset.template.generation")
	dropFinalizers(metadata, func(name string) bool { return strings.HasPrefix(name, ownPrefix) })
	if object.String(metadata, "namespace") == "" {
		delete(metadata, "namespace")
	}
	if gvk.Group != v1alpha1.GroupVersion.Group { // On Slipway's own kinds they are requests and selectors.
		dropSlipwayKeys(metadata)
	}
	dropNulls(metadata)
	dropEmpty(metadata, "labels", "annotations")

	if holdsData(gvk) {
		for _, name := range []string{"data", "stringData", "binaryData"} {
			nullsToEmpty(object.Map(o.Object, name))
		}
	}
	// A null in a custom resource can mean something, as in a chart's values, and only its schema knows.
	maps.DeleteFunc(o.Object, func(_ string, value any) bool { return value == nil })
	switch {
	case gvk.Kind == "CustomResourceDefinition":
		dropNulls(o.Object, "default", "example", "enum")
	case isBuiltIn(gvk):
		if gvk.Kind == "Service" {
			nullsToEmpty(object.Map(o.Object, "spec", "selector"))
		}
		dropNulls(o.Object)
		cleanTemplates(object.Map(o.Object, "spec"))
	}
}

func isBuiltIn(gvk schema.GroupVersionKind) bool {
	return !strings.Contains(gvk.Group, ".") || strings.HasSuffix(gvk.Group, ".k8s.io")
}

func holdsData(gvk schema.GroupVersionKind) bool {
	return gvk.Group == "" && (gvk.Kind == "ConfigMap" || gvk.Kind == "Secret")
}

// isExported reports whether an object was read from a cluster.
func isExported(o *unstructured.Unstructured) bool {
	return slices.ContainsFunc([]string{"uid", "resourceVersion", "creationTimestamp"},
		func(key string) bool { return object.String(o.Object, "metadata", key) != "" })
}

// dropNulls removes null fields at every depth except beneath the given keys. In a map of labels a null is
// an entry all the same: Kubernetes reads it as "".
func dropNulls(value any, except ...string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			dropNulls(item, except...)
		}
	case map[string]any:
		for key, item := range v {
			switch {
			case slices.Contains(except, key):
			case item == nil:
				delete(v, key)
			default:
				if len(except) == 0 && isStringMap(key) {
					nullsToEmpty(object.Map(v, key))
				}
				dropNulls(item, except...)
			}
		}
	}
}

func isStringMap(key string) bool {
	return key == "labels" || key == "annotations" || key == "matchLabels" || key == "nodeSelector"
}

func nullsToEmpty(entries map[string]any) {
	for key, value := range entries {
		if value == nil {
			entries[key] = ""
		}
	}
}

// cleanTemplates cleans the objects that a workload's spec embeds.
func cleanTemplates(spec map[string]any) {
	drop(object.Map(spec, "selector", "matchLabels"), v1alpha1.LabelRevision)
	claims := object.Maps(spec, "volumeClaimTemplates")
	for _, claim := range claims {
		delete(claim, "status")
	}
	jobTemplate := object.Map(spec, "jobTemplate")
	templates := append(claims, object.Map(spec, "template"), jobTemplate, object.Map(jobTemplate, "spec", "template"))
	for _, template := range templates {
		metadata := object.Map(template, "metadata")
		drop(metadata, "creationTimestamp")
		dropSlipwayKeys(metadata)
		dropEmpty(metadata, "labels", "annotations")
		dropEmpty(template, "metadata")
		pod := object.Map(template, "spec")
		for _, container := range slices.Concat(object.Maps(pod, "containers"), object.Maps(pod, "initContainers")) {
			dropEmpty(container, "resources")
		}
	}
}

func dropSlipwayKeys(metadata map[string]any) {
	for _, name := range []string{"labels", "annotations"} {
		maps.DeleteFunc(object.Map(metadata, name), func(key string, _ any) bool { return isDropped(key) })
	}
}

func isDropped(key string) bool {
	return strings.HasPrefix(key, ownPrefix) && key != v1alpha1.AnnotationReload && !sharesObject(key)
}

// droppedAnnotations returns the sorted keys that dropSlipwayKeys would take from an object's own annotations.
func droppedAnnotations(o *unstructured.Unstructured) (keys []string) {
	for key := range object.Map(o.Object, "metadata", "annotations") {
		if isDropped(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// sharesObject reports whether a key is keep, create-only or ignore. Another spelling of one stays too, to be refused:
// dropping it would leave the object unprotected.
func sharesObject(key string) bool {
	plain := func(s string) string { return strings.ReplaceAll(strings.ReplaceAll(s, "-", ""), "_", "") }
	keys := []string{v1alpha1.AnnotationKeep, v1alpha1.AnnotationCreateOnly, v1alpha1.AnnotationIgnore}
	return slices.ContainsFunc(keys, func(known string) bool {
		return strings.EqualFold(plain(key), plain(known))
	})
}

// dropAllocations removes what one cluster gave an exported object and another would refuse.
func dropAllocations(o *unstructured.Unstructured) {
	metadata, spec := object.Map(o.Object, "metadata"), object.Map(o.Object, "spec")
	annotations := object.Map(metadata, "annotations")
	drop(metadata, "ownerReferences")
	dropFinalizers(metadata, func(name string) bool {
		return slices.Contains([]string{"kubernetes.io/pvc-protection", "kubernetes.io/pv-protection",
			"service.kubernetes.io/load-balancer-cleanup", "batch.kubernetes.io/job-tracking"}, name)
	})
	switch o.GroupVersionKind().GroupKind().String() {
	case "Service":
		dropServiceAllocations(spec, object.String(annotations, lastApplied))
	case "Job.batch":
		if manual, _ := spec["manualSelector"].(bool); !manual {
			drop(spec, "selector")
			generated := []string{
				"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name",
			}
			drop(object.Map(metadata, "labels"), generated...)
			drop(object.Map(spec, "template", "metadata", "labels"), generated...)
		}
	case "PersistentVolumeClaim":
		if annotations["pv.kubernetes.io/bound-by-controller"] != nil {
			drop(spec, "volumeName")
		}
		drop(annotations, "pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
			"volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner",
			"volume.beta.kubernetes.io/storage-provisioner")
	case "PersistentVolume":
		drop(object.Map(spec, "claimRef"), "uid", "resourceVersion")
	case "Namespace":
		drop(object.Map(metadata, "labels"), "kubernetes.io/metadata.name")
		dropFinalizers(spec, func(name string) bool { return name == "kubernetes" })
		dropEmpty(o.Object, "spec")
	case "Pod":
		drop(spec, "nodeName")
	case "ClusterRole.rbac.authorization.k8s.io":
		if o.Object["aggregationRule"] != nil {
			drop(o.Object, "rules")
		}
	}
}

// dropServiceAllocations goes by kubectl's record of what the user wrote. Without one it keeps node ports,
// which users often choose, and drops addresses, which they seldom do.
func dropServiceAllocations(spec map[string]any, record string) {
	var written map[string]any
	known := json.Unmarshal([]byte(record), &written) == nil
	if object.String(spec, "clusterIP") != "None" && object.String(written, "spec", "clusterIP") == "" {
		drop(spec, "clusterIP")
	}
	for _, key := range []string{"clusterIPs", "ipFamilies", "healthCheckNodePort"} {
		if object.Map(written, "spec")[key] == nil {
			drop(spec, key)
		}
	}
	if !known {
		return
	}
	chosen := map[int64]bool{}
	for _, port := range object.Maps(written, "spec", "ports") {
		if number, ok := port["nodePort"].(float64); ok {
			chosen[int64(number)] = true
		}
	}
	for _, port := range object.Maps(spec, "ports") {
		if number, _ := port["nodePort"].(int64); !chosen[number] {
			drop(port, "nodePort")
		}
	}
}

func dropFinalizers(parent map[string]any, unwanted func(string) bool) {
	finalizers, ok := parent["finalizers"].([]any)
	if !ok {
		return
	}
	finalizers = slices.DeleteFunc(finalizers, func(item any) bool {
		name, _ := item.(string)
		return unwanted(name)
	})
	parent["finalizers"] = finalizers
	if len(finalizers) == 0 {
		drop(parent, "finalizers")
	}
}

func drop(fields map[string]any, keys ...string) {
	for _, key := range keys {
		delete(fields, key)
	}
}

func dropEmpty(fields map[string]any, keys ...string) {
	for _, key := range keys {
		if inner, ok := fields[key].(map[string]any); ok && len(inner) == 0 {
			delete(fields, key)
		}
	}
}
