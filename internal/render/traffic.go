package render

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
	"slipway.dev/slipway/internal/traffic"
)

// checkTraffic refuses steps that set traffic with no route to set it on. The Release's own steps need one component
// that has a route; for the others, they count replicas alone.
func checkTraffic(
	spec *v1alpha1.ReleaseSpec, objects []*unstructured.Unstructured, components []Component, errs *object.Errors,
) {
	const message = "traffic and matches need a stateless Deployment, a Service that selects it alone, " +
		"and an HTTPRoute or GRPCRoute in the manifests that points at that Service"
	routed := func(c Component) bool {
		i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
			return payload.IsWorkload(o) && payload.RefOf(o) == c.Ref
		})
		return i >= 0 && c.Ref.Kind == payload.Deployment && !c.Pinned && len(traffic.Services(objects[i], objects)) > 0
	}
	if slices.ContainsFunc(spec.Rollout.Steps, policy.RoutesTraffic) && !slices.ContainsFunc(components, routed) {
		errs.AddField("spec.rollout.steps", message)
	}
	for i, wave := range spec.Rollout.Waves {
		if slices.ContainsFunc(wave.Steps, policy.RoutesTraffic) && !slices.ContainsFunc(components, routed) {
			errs.AddField(object.Index("spec.rollout.waves", i)+".steps", message)
		}
	}
	for i, e := range spec.Components {
		if !slices.ContainsFunc(e.Rollout.Steps, policy.RoutesTraffic) {
			continue
		}
		if !slices.ContainsFunc(components, func(c Component) bool { return c.Name == e.Name && routed(c) }) {
			errs.AddField(policy.ComponentPath(i)+".rollout.steps", message)
		}
	}
}

// checkRoutes refuses steps that a route cannot take, as it is written or as an override leaves it.
func (r *Revision) checkRoutes(components []Component, errs *object.Errors) {
	steering := slices.DeleteFunc(slices.Clone(components), func(c Component) bool { return !c.steers() })
	if len(steering) == 0 || !slices.ContainsFunc(r.Objects, traffic.IsRoute) {
		return
	}
	variants := [][]int{nil}
	for i, o := range r.Overrides {
		var certain []int
		for j := range i {
			if implies(o.Selector, r.Overrides[j].Selector) {
				certain = append(certain, j)
			}
		}
		variants = append(variants, append(certain, i))
	}
	before := len(*errs)
	for _, active := range variants {
		// Whether the patches apply has been judged already.
		objects, _ := r.patched(active, &object.Errors{})
		check := routeCheck{objects: objects, fullest: map[object.ID]*unstructured.Unstructured{}, errs: errs}
		for _, o := range objects {
			if !payload.IsWorkload(o) {
				continue
			}
			if i := slices.IndexFunc(steering, func(c Component) bool { return c.Ref == payload.RefOf(o) }); i >= 0 {
				check.component(steering[i], o)
			}
			if len(*errs) > before {
				return
			}
		}
	}
}

// withSteps returns the components as they go through a wave that has steps of its own.
func withSteps(components []Component, steps []v1alpha1.Step) []Component {
	components = slices.Clone(components)
	for i := range components {
		components[i].Rollout.Steps = steps
	}
	return components
}

// steers reports whether a component's steps decide where requests go, as blue-green does without saying so.
func (c Component) steers() bool {
	stateless := c.Ref.Kind == payload.Deployment && !c.Pinned
	return stateless && slices.ContainsFunc(c.Rollout.Steps, func(s v1alpha1.Step) bool {
		blueGreen := c.Rollout.Canary == v1alpha1.CanaryExtra && s.Replicas != nil && s.Replicas.StrVal == "100%"
		return blueGreen || policy.RoutesTraffic(s)
	})
}

// routeCheck steers one variant's routes as an agent would.
type routeCheck struct {
	objects []*unstructured.Unstructured
	// fullest holds each route at its largest so far, since components that share it can be at their steps together.
	fullest map[object.ID]*unstructured.Unstructured
	errs    *object.Errors
}

func (k routeCheck) component(c Component, manifest *unstructured.Unstructured) {
	for _, service := range traffic.Services(manifest, k.objects) {
		k.mustOwn(service, "/spec/selector", c)
		b := traffic.Backend{Service: service, Canary: traffic.CanaryName(service.GetName())}
		for _, route := range k.objects {
			if traffic.Uses(route, service) {
				k.mustOwn(route, "/spec/rules", c)
				k.route(route, b, c)
			}
		}
	}
}

func (k routeCheck) route(given *unstructured.Unstructured, b traffic.Backend, c Component) {
	id := object.IDOf(given)
	from, most := cmp.Or(k.fullest[id], given), 0
	for i, step := range c.Rollout.Steps {
		steered, err := k.atStep(from, b, step)
		if err != nil {
			k.errs.AddObject(id, "cannot take step %d of %s: %v", i+1, c.Name, err)
			return
		}
		if rules, matches := traffic.Size(steered); rules+matches > most {
			k.fullest[id], most = steered, rules+matches
		}
	}
}

// atStep returns a route with a step's matches and a percentage, which it gets after the last gate at the latest.
func (k routeCheck) atStep(
	route *unstructured.Unstructured, b traffic.Backend, step v1alpha1.Step,
) (*unstructured.Unstructured, error) {
	for _, m := range step.Matches {
		if m.Path == nil {
			continue
		}
		if err := traffic.CheckPath(m.Path.Value); err != nil {
			return nil, err
		}
	}
	route, err := b.Divert(route, step.Matches, k.objects)
	if err != nil {
		return nil, err
	}
	route = b.Weigh(route, 50)
	return route, traffic.CheckLimits(route)
}

// mustOwn refuses an object whose annotations keep Slipway from writing the field that steers it.
func (k routeCheck) mustOwn(o *unstructured.Unstructured, field string, c Component) {
	const message = "the steps of %s must write %s, which the annotation %s prevents"
	annotations := o.GetAnnotations()
	if annotations[v1alpha1.AnnotationCreateOnly] == "true" {
		k.errs.AddObject(object.IDOf(o), message, c.Name, field, v1alpha1.AnnotationCreateOnly)
		return
	}
	for pointer := range strings.SplitSeq(annotations[v1alpha1.AnnotationIgnore], ",") {
		ignored := strings.TrimSpace(pointer) + "/"
		if ignored != "/" && (strings.HasPrefix(ignored, field+"/") || strings.HasPrefix(field+"/", ignored)) {
			k.errs.AddObject(object.IDOf(o), message, c.Name, field, v1alpha1.AnnotationIgnore)
			return
		}
	}
}
