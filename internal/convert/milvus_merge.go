package convert

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
)

// over merges a component's settings over the shared ones. Variables and mounts are merged later, with the operator's.
func (own milvusPods) over(shared milvusPods) milvusPods {
	p := milvusPods{
		Paused:      own.Paused || shared.Paused,
		HostNetwork: own.HostNetwork || shared.HostNetwork,
		// In these two maps, the operator lets the shared value win.
		PodLabels:                 overlaid(own.PodLabels, shared.PodLabels),
		PodAnnotations:            overlaid(own.PodAnnotations, shared.PodAnnotations),
		Image:                     cmp.Or(own.Image, shared.Image),
		ImagePullPolicy:           cmp.Or(own.ImagePullPolicy, shared.ImagePullPolicy, corev1.PullIfNotPresent),
		RunWithSubProcess:         cmp.Or(own.RunWithSubProcess, shared.RunWithSubProcess),
		SchedulerName:             cmp.Or(own.SchedulerName, shared.SchedulerName),
		ServiceAccountName:        cmp.Or(own.ServiceAccountName, shared.ServiceAccountName),
		PriorityClassName:         cmp.Or(own.PriorityClassName, shared.PriorityClassName),
		DNSPolicy:                 cmp.Or(own.DNSPolicy, shared.DNSPolicy),
		Affinity:                  cmp.Or(own.Affinity, shared.Affinity),
		Resources:                 cmp.Or(own.Resources, shared.Resources),
		Probes:                    cmp.Or(own.Probes, shared.Probes, &milvusProbes{}),
		SecurityContext:           cmp.Or(own.SecurityContext, shared.SecurityContext),
		ImagePullSecrets:          unlessEmpty(own.ImagePullSecrets, shared.ImagePullSecrets),
		Commands:                  unlessEmpty(own.Commands, shared.Commands),
		Tolerations:               unlessEmpty(own.Tolerations, shared.Tolerations),
		TopologySpreadConstraints: unlessEmpty(own.TopologySpreadConstraints, shared.TopologySpreadConstraints),
		Volumes:                   unlessNil(own.Volumes, shared.Volumes),
		NodeSelector:              shared.NodeSelector,
	}
	if len(own.NodeSelector) > 0 {
		p.NodeSelector = own.NodeSelector
	}
	return p
}

// shareSettings moves shared settings from the components, which are complete, to spec.defaults. A setting stays with
// the components if merging would change one's own: the operator replaces much that Slipway merges, such as resources.
func shareSettings(spec *v1alpha1.ReleaseSpec, shared v1alpha1.PodSettings) {
	for i := range reflect.TypeFor[v1alpha1.PodSettings]().NumField() {
		field := func(s *v1alpha1.PodSettings) reflect.Value { return reflect.ValueOf(s).Elem().Field(i) }
		same := func(a, b *v1alpha1.PodSettings) bool {
			return equality.Semantic.DeepEqual(field(a).Interface(), field(b).Interface())
		}
		var inherit []*v1alpha1.PodSettings
		safe := true
		for k := range spec.Components {
			own := &spec.Components[k].PodSettings
			if same(own, &shared) {
				inherit = append(inherit, own)
				continue
			}
			merged, err := generate.Merge(shared, *own)
			safe = safe && err == nil && same(&merged, own)
		}
		if !safe || len(inherit) == 0 {
			continue
		}
		field(&spec.Defaults).Set(field(&shared))
		for _, own := range inherit {
			field(own).SetZero()
		}
	}
}

// overlaid returns the entries of all maps, of which a later one wins. It is nil if there are none.
func overlaid(all ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, m := range all {
		maps.Copy(merged, m)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// lastOfEach keeps one item for each key: the last, in the place of the first.
func lastOfEach[T any](items []T, key func(T) string) (kept []T) {
	for _, item := range items {
		if i := slices.IndexFunc(kept, func(k T) bool { return key(k) == key(item) }); i >= 0 {
			kept[i] = item
		} else {
			kept = append(kept, item)
		}
	}
	return kept
}

func unlessEmpty[T any](own, otherwise []T) []T {
	if len(own) == 0 {
		return otherwise
	}
	return own
}

func unlessNil[T any](own, otherwise []T) []T {
	if own == nil {
		return otherwise
	}
	return own
}

func unlessBlank(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func isSet[T any](v T) bool { return !reflect.ValueOf(&v).Elem().IsZero() }
