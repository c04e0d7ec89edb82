package convert

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/internal/manifest"
)

// isName reports whether a Secret, a ConfigMap or the like can have a name.
func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// referredNames returns the names of the other objects that an entry refers to.
func referredNames(e entry) []string {
	name, _ := e.value.(string)
	switch e.key {
	case "secretRef", "secretName", "claimName", "existingClaim", "serviceAccountName", "priorityClassName",
		"runtimeClassName", "storageClassName", "ingressClassName", "schedulerName", "appImageRef", "templateName",
		"service", "stableService", "canaryService", "activeService", "previewService", "httpRoute", "httpRouteName":
		return []string{name}
	case "tlsSecretRefs":
		hosts, _ := e.value.(map[string]any)
		return slices.Collect(maps.Keys(hosts))
	case "name":
		if slices.Contains([]string{
			"secret", "secretRef", "secretKeyRef", "nodePublishSecretRef", "imagePullSecrets",
			"configMap", "configMapRef", "configMapKeyRef", "workloadRef",
		}, e.parent) {
			return []string{name}
		}
	}
	return nil
}

// adviseOnReferences names the fields that refer to an object that cannot exist. They are not refused, since a sample
// with placeholders is worth converting. The name is not shown: it may be a secret's value, put there by mistake.
func (c *conversion) adviseOnReferences(o manifest.Object) {
	freeForm := []string{
		"metadata", "config", "hookConfig", "values", "configTemplates", "volumeAttributes", "options", "matchLabels",
		"nodeSelector", "labels", "podLabels", "serviceLabels", "metricLabels", "annotations", "podAnnotations", "serviceAnnotations",
	}
	walk(o.Object, func(e entry) bool {
		if slices.ContainsFunc(referredNames(e), func(name string) bool { return name != "" && !isName(name) }) {
			c.advise("%s: cannot be a Kubernetes name, so what it refers to will never be found: "+
				"write the real name before you apply", place(o, e.path))
		}
		return !slices.Contains(freeForm, e.key)
	})
}
