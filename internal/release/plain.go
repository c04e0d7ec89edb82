package release

import (
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// withPlainAdvice says how to end a pause that comes from a Deployment on the hub, of which the planner knows nothing.
func withPlainAdvice(r *v1alpha1.Release, waits []v1alpha1.Wait) []v1alpha1.Wait {
	if r.Spec.Manifests.Objects() == nil {
		return waits
	}
	waits = slices.Clone(waits)
	for i, w := range waits {
		inSpec := slices.ContainsFunc(r.Spec.Components, func(c v1alpha1.Component) bool { return c.Name == w.Component && c.Paused })
		if w.Reason == v1alpha1.ReasonPaused && w.Component != "" && !inSpec {
			waits[i].Message = w.Component + " is paused on the hub: `kubectl rollout resume` its Deployment to go on"
		}
	}
	return waits
}

// hubNotices are those of a Release with plain objects that no member has given.
func hubNotices(r *v1alpha1.Release, out Outcome) (notices []v1alpha1.Notice) {
	if r.Spec.Manifests.Objects() == nil {
		return nil
	}
	add := func(message string) {
		notices = append(notices, v1alpha1.Notice{Message: message, Members: []string{}})
	}
	for _, message := range out.OnHub {
		add(message)
	}
	if out.Spec == nil || out.Spec.Generation != r.Generation {
		return notices
	}
	for i, entry := range r.Spec.Components {
		if !slices.ContainsFunc(out.Spec.Policies, func(p Policy) bool { return p.Name == entry.Name }) {
			add(fmt.Sprintf("spec.components[%d] has no effect while there is no workload %q", i, entry.Name))
		}
	}
	return notices
}
