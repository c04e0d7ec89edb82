package convert

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/traffic"
)

const selectsAll = "this Service now selects old and new pods alike"

// unpin takes Argo's hash out of Services that were exported from a cluster, since no new pod will have it.
func (r *rollouts) unpin(services ...string) {
	for _, name := range services {
		if service := r.find("v1", "Service", name); service != nil {
			if _, found, _ := unstructured.NestedString(service.Object, "spec", "selector", argoHashLabel); found {
				unstructured.RemoveNestedField(service.Object, "spec", "selector", argoHashLabel)
				r.original(service).lose("spec.selector["+argoHashLabel+"]",
					"Slipway's pods do not have this label")
			}
		}
	}
}

// foldCanary merges the canary backend of each route rule into the stable one. Slipway makes a canary Service of its
// own, so Argo's is dropped unless a route still names it.
func (r *rollouts) foldCanary(s source, path, stable, canary string) {
	used := false
	for _, m := range r.manifests {
		if m.GetKind() != "HTTPRoute" && m.GetKind() != "GRPCRoute" || !r.local(m) {
			continue
		}
		spec, _ := m.Object["spec"].(map[string]any)
		rules, _ := spec["rules"].([]any)
		for i, item := range rules {
			rule, _ := item.(map[string]any)
			refs, _ := rule["backendRefs"].([]any)
			keep := r.backend(refs, stable)
			drop := r.backend(refs, canary)
			if keep < 0 || drop < 0 || keep == drop {
				used = used || drop >= 0
				continue
			}
			kept, _ := refs[keep].(map[string]any)
			kept["weight"] = weight(refs[keep]) + weight(refs[drop])
			if len(refs) == 2 {
				delete(kept, "weight")
			}
			rule["backendRefs"] = slices.Delete(refs, drop, drop+1)
			r.original(m).lose(index(index("spec.rules", i)+".backendRefs", drop),
				"Slipway adds a canary backend during a rollout")
		}
	}
	switch service := r.find("v1", "Service", canary); {
	case canary == "":
	case used || service == nil:
		s.lose(path, "%s; during a rollout, %s selects the new ones", selectsAll, traffic.CanaryName(stable))
	default:
		r.original(service).lose("", "Slipway makes the Service %s, which is there during a rollout alone",
			traffic.CanaryName(stable))
		r.manifests = slices.DeleteFunc(r.manifests, func(m *unstructured.Unstructured) bool { return m == service })
	}
}

// backend finds a Service of the Rollouts' namespace among a rule's backends.
func (r *rollouts) backend(refs []any, service string) int {
	return slices.IndexFunc(refs, func(item any) bool {
		ref, _ := item.(map[string]any)
		isService := ref["kind"] == nil || ref["kind"] == "Service"
		isLocal := ref["namespace"] == nil || ref["namespace"] == r.space
		return ref["name"] == service && isService && isLocal
	})
}

func weight(backend any) int64 {
	ref, _ := backend.(map[string]any)
	if n, ok := ref["weight"].(int64); ok {
		return n
	}
	return 1
}
