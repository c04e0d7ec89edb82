package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// Rendered is a revision as the members of one variant are to run it.
type Rendered struct {
	Payload *payload.Payload
	// Counts has an entry only where an override patched spec.replicas or an autoscaler's bounds. A bound that no
	// patch set is 0; CountPatch fills it in.
	Counts map[payload.Ref]Count
	// Hooks has an entry for each workload with a hook annotation.
	Hooks map[payload.Ref]Hook
}

// Render applies a variant's overrides and prepares the result for a member. The result shares no memory with r.
func (r *Revision) Render(variant string) (*Rendered, error) {
	r, err := r.viewOf(variant)
	if err != nil {
		return nil, err
	}
	active, err := r.overridesOf(variant)
	if err != nil {
		return nil, err
	}
	hosting, err := r.Hosting(variant)
	if err != nil {
		return nil, err
	}
	var errs object.Errors
	objects, _ := r.patched(active, &errs)
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	rendered := r.assemble(r.hosted(objects, hosting), &errs)
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return rendered, nil
}

// assemble builds a payload from patched objects, which it modifies. Workloads with problems are left out.
func (r *Revision) assemble(objects []*unstructured.Unstructured, errs *object.Errors) *Rendered {
	rules := r.rules()
	r.substitute(objects, errs)
	if rules.hooks {
		// A patch may have made more of them.
		objects = slices.DeleteFunc(objects, leftOut)
	}
	if rules.betaHPAs {
		// This comes after the patches, which are written for the version that the manifests have.
		convertBetaHPAs(objects, errs)
	}
	scalers := r.autoscalers(objects, errs)
	p := &payload.Payload{Format: rules.payloadFormat}
	var workloads []*unstructured.Unstructured
	for _, o := range objects {
		r.checkMetadata(object.CanonicalID(o), "metadata", object.Map(o.Object, "metadata"), errs)
		scales := scalers[r.scaleTarget(o)] == o
		if rules.sharing {
			checkSharing(o, scales, errs)
		}
		switch {
		case payload.IsWorkload(o):
			workloads = append(workloads, o)
		case !scales:
			p.Objects = append(p.Objects, payload.Object{Manifest: o, Domain: r.domainOf(o), Keep: r.keeps(o)})
		}
	}

	rendered := &Rendered{Payload: p}
	set, configs := object.NewSet(objects), newConfigs(p.Objects, rules)
	slices.SortFunc(workloads, func(a, b *unstructured.Unstructured) int {
		return payload.RefOf(a).Compare(payload.RefOf(b))
	})
	for _, o := range workloads {
		ref := payload.RefOf(o)
		if count, ok := r.takePatchedCount(o, scalers[ref], errs); ok {
			if rendered.Counts == nil {
				rendered.Counts = map[payload.Ref]Count{}
			}
			rendered.Counts[ref] = count
		}
		spec, ok := r.checkWorkload(o, errs)
		if !ok {
			continue
		}
		w := payload.Workload{Ref: ref, Domain: r.domainOf(o), Manifest: o, Autoscaler: scalers[ref]}
		r.setUpdateMode(&w, spec, set)
		if ignores(o, replicasPointer) && !w.External && scalable(ref.Kind) {
			errs.AddObject(object.CanonicalID(o), "leaves %s to others, so its component needs `scaling: External`",
				replicasPointer)
		}
		if rules.hooks {
			rendered.addHook(o, errs)
		}
		if err := r.preparePods(&w, configs); err != nil {
			errs.AddObject(object.CanonicalID(o), "%v", err)
		}
		p.Workloads = append(p.Workloads, w)
	}
	return rendered
}

// addHook records when a workload runs, if it is a hook.
func (r *Rendered) addHook(o *unstructured.Unstructured, errs *object.Errors) {
	hook, isHook := hookOf(o, errs)
	if !isHook {
		return
	}
	if r.Hooks == nil {
		r.Hooks = map[payload.Ref]Hook{}
	}
	r.Hooks[payload.RefOf(o)] = hook
	if o.GetKind() == payload.Job {
		followDeletePolicy(o)
	}
}

// keeps reports whether an object is never deleted, because that would lose data.
func (r *Revision) keeps(o *unstructured.Unstructured) bool {
	switch object.KindOf(o) {
	case object.KindNamespace, object.KindCRD:
		return true
	case object.KindClaim:
		return !slices.ContainsFunc(r.Modes, func(m Modes) bool {
			return m.Ref.Namespace == o.GetNamespace() && m.DeleteClaim == o.GetName()
		})
	}
	return false
}
