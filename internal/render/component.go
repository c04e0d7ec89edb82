package render

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
)

// Component is the resolved policy of one workload: its own entry over the Release's, with every default filled in.
type Component struct {
	Name string      `json:"name"`
	Ref  payload.Ref `json:"ref"`
	// Domain is set for a party, and for nothing else.
	Domain string `json:"domain,omitempty"`
	Count
	// Placement, Budget and Rollout hold no nil pointer but the selector, settle and the steps' gates.
	Placement v1alpha1.Placement        `json:"placement"`
	Budget    v1alpha1.Budget           `json:"budget"`
	Rollout   v1alpha1.ComponentRollout `json:"rollout"`
	// Undivided makes Split put the whole count in one member.
	Undivided bool `json:"undivided,omitempty"`
	// Pinned keeps drains and failovers from moving it.
	Pinned bool          `json:"pinned,omitempty"`
	After  []payload.Ref `json:"after,omitempty"`
	Paused bool          `json:"paused,omitempty"`
}

// matchEntries finds each entry's workload, and returns the entries that have none.
func matchEntries(
	components []v1alpha1.Component, refs []payload.Ref, errs *object.Errors,
) (matched map[payload.Ref]generate.Entry, unmatched []generate.Entry) {
	matched = map[payload.Ref]generate.Entry{}
	names := map[string]bool{}
	for i, c := range components {
		e := generate.Entry{Component: c, Path: policy.ComponentPath(i)}
		if names[c.Name] {
			errs.AddField(e.Path+".name", "an earlier component is also named %q", c.Name)
			continue
		}
		names[c.Name] = true
		var found []payload.Ref
		var described []string
		for _, ref := range refs {
			if refersTo(c, ref) {
				found = append(found, ref)
				described = append(described, ref.ID().String())
			}
		}
		switch {
		case len(found) == 0 || c.Template != nil:
			unmatched = append(unmatched, e)
		case len(found) > 1:
			errs.AddField(e.Path, "%q could be %s: say which in workload.kind or workload.namespace",
				c.Name, strings.Join(described, " or "))
		case matched[found[0]].Path != "":
			errs.AddField(e.Path, "%s already has an entry, %s", described[0], matched[found[0]].Path)
		default:
			matched[found[0]] = e
		}
	}
	return matched, unmatched
}

// refersTo reports whether an entry could mean a workload. A kind or namespace that it leaves out matches any.
func refersTo(c v1alpha1.Component, ref payload.Ref) bool {
	want := ptr.Deref(c.Workload, v1alpha1.WorkloadReference{})
	return ref.Name == cmp.Or(want.Name, c.Name) &&
		ref.Kind == cmp.Or(want.Kind, ref.Kind) &&
		ref.Namespace == cmp.Or(want.Namespace, ref.Namespace)
}

// displayNames names each workload after its entry or else itself, adding its kind or namespace where it must.
func displayNames(refs []payload.Ref, entries map[payload.Ref]generate.Entry) map[payload.Ref]string {
	names, taken := map[payload.Ref]string{}, map[string]bool{}
	for ref, e := range entries {
		names[ref] = e.Name
		taken[e.Name] = true
	}
	for _, nameOf := range []func(payload.Ref) string{
		func(r payload.Ref) string { return r.Name },
		func(r payload.Ref) string { return r.Name + "." + strings.ToLower(r.Kind) },
		func(r payload.Ref) string { return r.Name + "." + r.Namespace },
		func(r payload.Ref) string { return r.Name + "." + r.Namespace + "." + strings.ToLower(r.Kind) },
	} {
		wanted := map[string][]payload.Ref{}
		for _, r := range refs {
			if names[r] == "" {
				wanted[nameOf(r)] = append(wanted[nameOf(r)], r)
			}
		}
		for name, by := range wanted {
			if len(by) == 1 && !taken[name] {
				names[by[0]] = name
				taken[name] = true
			}
		}
	}
	for _, r := range refs {
		for n := 2; names[r] == ""; n++ {
			if name := r.Name + "." + strconv.Itoa(n); !taken[name] {
				names[r] = name
				taken[name] = true
			}
		}
	}
	return names
}

// checkEntry refuses settings that mean nothing for the generate.Entry's workload.
func checkEntry(e generate.Entry, ref payload.Ref, autoscaled bool, errs *object.Errors) {
	what := ref.ID()
	switch {
	case e.Replicas == nil:
	case !scalable(ref.Kind):
		errs.AddField(e.Path+".replicas", "%s has no replicas", what)
	case autoscaled:
		errs.AddField(e.Path+".replicas", "%s is scaled by an HPA or a ScaledObject: set that one's bounds", what)
	case *e.Replicas < 0 || *e.Replicas > maxReplicas:
		errs.AddField(e.Path+".replicas", "must be from 0 to %d", maxReplicas)
	}
	switch {
	case e.Update != v1alpha1.UpdateShift:
	case ref.Kind != payload.Deployment:
		errs.AddField(e.Path+".update", "Shift needs a Deployment, and this is %s", what)
	case autoscaled || e.Scaling == v1alpha1.ScalingExternal:
		errs.AddField(e.Path+".update", "Shift needs to own the count of %s, which is scaled by someone else", what)
	}
	if e.Scaling == v1alpha1.ScalingManaged && autoscaled {
		errs.AddField(e.Path+".scaling", "Managed would fight the autoscaler of %s: remove one of the two", what)
	}
	if e.Scaling == v1alpha1.ScalingExternal && !scalable(ref.Kind) {
		errs.AddField(e.Path+".scaling", "%s has no replicas", what)
	}
	if e.Placement.Mode == v1alpha1.PlacementSplit && ref.Kind == payload.DaemonSet {
		errs.AddField(e.Path+".placement.mode", "%s runs on every node, and cannot be split", what)
	}
}

// resolve fills in all of a component but its name and After.
func resolve(
	spec *v1alpha1.ReleaseSpec, e generate.Entry, ref payload.Ref, declared Count, singleWriter bool,
) Component {
	c := Component{
		Ref:       ref,
		Count:     declared,
		Placement: policy.Placement(e.Placement, spec.Placement),
		Budget:    policy.Budget(e.Budget, spec.Budget),
		Rollout:   policy.Rollout(e.Rollout, spec.Rollout.ComponentRollout),
		Undivided: ref.Kind == payload.Job || singleWriter && e.Placement.Mode != v1alpha1.PlacementSplit,
		Pinned:    singleWriter && e.Placement.Failover.Policy != v1alpha1.FailoverAuto,
		Paused:    e.Paused,
	}
	c.Replicas = ptr.Deref(e.Replicas, c.Replicas)
	if e.Template != nil {
		// The Release's selector selects among the initiator's members, so a party does not inherit it.
		c.Placement.Selector = e.Placement.Selector.DeepCopy()
		c.Domain = e.Domain
	}
	if ref.Kind == payload.DaemonSet {
		c.Placement.Mode = v1alpha1.PlacementCopy
	}
	if c.Pinned && (c.Placement.Mode == v1alpha1.PlacementSplit || *c.Placement.MaxMembers > 0) {
		c.Placement.Failover.Policy = v1alpha1.FailoverNever
	}
	return c
}

// checkPatchedCount reports whether the count that one override gives a component is valid.
func checkPatchedCount(path string, c Component, rendered *Rendered, errs *object.Errors) bool {
	patched, ok := rendered.Counts[c.Ref]
	if !ok {
		return true
	}
	if c.Placement.Mode == v1alpha1.PlacementSplit {
		errs.AddField(path, "changes the count of %s, which is Split over the fleet: use placement.weights", c.Ref.ID())
		return false
	}
	scaler := rendered.Payload.Workload(c.Ref).Autoscaler
	low, high := cmp.Or(patched.Replicas, c.Replicas), cmp.Or(patched.MaxReplicas, c.MaxReplicas)
	if scaler != nil && low > high {
		lowField, highField := payload.BoundFields(scaler)
		errs.AddField(path, "once patched, %s has %s %d above %s %d",
			object.CanonicalID(scaler), lowField, low, highField, high)
		return false
	}
	return true
}
