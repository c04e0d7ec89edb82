package convert

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/traffic"
)

// treatment is how Slipway will update a Rollout's workload, which decides what its steps can mean.
type treatment struct {
	kind string
	// inPlace is set if its own controller replaces all of a member's pods at once.
	inPlace    bool
	autoscaled bool
	// replicas is 0 if it is not known, or not fixed.
	replicas int
	// services are those that steps can steer, and routes has the routes that point at each, and at any under "".
	services []string
	routes   map[string][]string
}

// treat judges a workload among the manifests as they are now. It is nil if the input lacks it.
func (r *rollouts) treat(kind string, workload *unstructured.Unstructured) treatment {
	t := treatment{kind: kind, inPlace: kind != payload.Deployment, routes: map[string][]string{}}
	if workload == nil {
		return t
	}
	var placed []*unstructured.Unstructured
	for _, m := range r.manifests {
		own := m.DeepCopy()
		own.SetNamespace(cmp.Or(m.GetNamespace(), r.space, metav1.NamespaceDefault))
		placed = append(placed, own)
	}
	own := placed[slices.Index(r.manifests, workload)]
	// Invalid manifests give no components. They are refused when the result is verified.
	plain := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Name: r.release.Name, Namespace: own.GetNamespace()}}
	_, components, _ := render.Snapshot(plain, r.manifests)
	for _, c := range components {
		if c.Ref != payload.RefOf(own) {
			continue
		}
		t.inPlace = t.inPlace || c.Pinned
		t.autoscaled = c.MaxReplicas > 0
		if !t.autoscaled {
			t.replicas = int(c.Replicas)
		}
	}
	if t.inPlace {
		return t
	}
	for _, service := range traffic.Services(own, placed) {
		t.services = append(t.services, service.GetName())
		for _, route := range placed {
			if traffic.Uses(route, service) {
				t.routes[service.GetName()] = append(t.routes[service.GetName()], route.GetName())
				t.routes[""] = append(t.routes[""], route.GetName())
			}
		}
	}
	return t
}

// routed reports whether steps can steer the requests that a Service, or with no name any Service, sends to the workload.
func (t treatment) routed(service string) bool {
	return len(t.services) > 0 && (service == "" || slices.Contains(t.services, service))
}

// compareServices lists the Services that Slipway steers beside those that a Rollout names.
func (t treatment) compareServices(s source, path string, named ...string) {
	for _, service := range t.services {
		if !slices.Contains(named, service) {
			s.lose(path, "the Service %s is steered too, since it selects this workload and has a route", service)
		}
	}
}

// compareRoutes lists where the routes that a Rollout names are not those that point at its Service.
func (t treatment) compareRoutes(s source, path, service string, named []string) {
	for _, route := range t.routes[service] {
		if !slices.Contains(named, route) {
			s.lose(path, "the route %s is steered too, since it points at the Service", route)
		}
	}
	for _, route := range named {
		if !slices.Contains(t.routes[service], route) {
			s.lose(path, "the route %s is not steered: the input lacks it, or it does not point at the Service", route)
		}
	}
}

// explainSteps lists how steps differ for a workload whose pods Slipway does not shift one by one.
func (t treatment) explainSteps(s source, path string, rollout v1alpha1.ComponentRollout) {
	const wholeMembers = "so a step takes whole members, and all of a member's pods are new before its gate"
	if t.autoscaled && !t.inPlace {
		s.c.advise("%s: under its autoscaler, each new pod starts before an old one stops, whatever maxUnavailable says",
			s.Object)
	}
	switch {
	case t.inPlace && t.kind == payload.Deployment:
		s.lose(path, "a Deployment that has the strategy Recreate or writes to a claim is updated in place, %s; "+
			"if old and new pods can run together, set update: Shift", wholeMembers)
	case len(rollout.Steps) == 0:
	case t.inPlace && t.kind == payload.DaemonSet:
		s.lose(path, "a DaemonSet is updated in place, %s; a step's replicas count members, not nodes", wholeMembers)
	case t.inPlace:
		s.lose(path, "a StatefulSet is updated in place, with no partition, %s", wholeMembers)
	case t.autoscaled && rollout.Canary != v1alpha1.CanaryExtra:
		s.lose(path, "under an autoscaler, a step's new pods come on top of the old ones, and replace none")
	}
}
