package render

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
)

func overridePath(i int) string { return object.Index("spec.overrides", i) }

func patchPath(override, i int) string { return object.Index(overridePath(override)+".patches", i) }

// patched returns copies of the objects with the active overrides applied, and the patches of the last of them that
// matched nothing. In a real variant that is not an error: an earlier override may have deleted their object.
func (r *Revision) patched(active []int, errs *object.Errors) ([]*unstructured.Unstructured, object.Errors) {
	return r.patchedWithin(&patchBudget{}, active, errs)
}

// patchedWithin is patched with a budget that other calls share. It stops at the patch that passes a limit.
func (r *Revision) patchedWithin(
	budget *patchBudget, active []int, errs *object.Errors,
) ([]*unstructured.Unstructured, object.Errors) {
	budget.added = 0
	var objects []*unstructured.Unstructured
	var unmatched object.Errors
	for _, o := range r.Objects {
		objects = append(objects, o.DeepCopy())
	}
	r.markCounts(objects)
	r.setCounts(objects, r.counts)
	for _, i := range active {
		unmatched = nil
		for j, source := range r.Overrides[i].Patches {
			patches, err := parsePatch(source, r.Namespace)
			if err != nil {
				errs.AddField(patchPath(i, j), "%v", err)
			}
			for _, p := range patches {
				if !slices.ContainsFunc(objects, p.matches) && !slices.ContainsFunc(r.leftOut, p.matches) {
					unmatched.AddField(patchPath(i, j), "matches no object")
				}
				objects = r.applyPatch(p, objects, budget, patchPath(i, j), errs)
				// Looking for the objects that it matches takes time too.
				budget.work += len(objects) * valueWeight
				if err := budget.err(); err != nil {
					errs.AddField(patchPath(i, j), "%v", err)
					return objects, nil
				}
			}
		}
	}
	return objects, unmatched
}

// applyPatch patches the objects that p matches, and drops those that it deletes.
func (r *Revision) applyPatch(
	p patch, objects []*unstructured.Unstructured, budget *patchBudget, path string, errs *object.Errors,
) []*unstructured.Unstructured {
	for i, o := range objects {
		if len(*errs) >= maxPatchErrors {
			break
		}
		if !p.matches(o) {
			continue
		}
		patched, err := p.apply(o, budget)
		if budget.err() != nil {
			break
		}
		if patched != nil && r.scaleTarget(patched) != r.scaleTarget(o) {
			err = errors.New("a patch cannot change spec.scaleTargetRef")
		}
		if err != nil {
			errs.AddField(path, "%s: %v", object.CanonicalID(o), err)
			continue
		}
		if patched != nil {
			var problems object.Errors
			tidy(patched, &problems)
			for _, problem := range problems {
				errs.AddField(path, "%v", problem)
			}
		}
		objects[i] = patched
	}
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o == nil })
}

// checkOverrides finds what is wrong with the overrides whatever the objects are.
func (r *Revision) checkOverrides(errs *object.Errors) {
	aliased := 0
	for i, o := range r.Overrides {
		policy.ValidateSelector(overridePath(i)+".selector", o.Selector, errs)
		for j, p := range o.Patches {
			weight, _ := weighAliased(p.Patch) // parsePatch has the same error.
			aliased += weight
			if aliased > maxAliased {
				errs.AddField(patchPath(i, j), "%v", errAliases)
				return
			}
			if _, err := parsePatch(p, r.Namespace); err != nil {
				errs.AddField(patchPath(i, j), "%v", err)
			}
		}
	}
}

// tryOverrides renders each override, and returns the outline of each: nil where it failed. Snapshot knows no
// members, so it cannot tell which overrides will apply together. It tries each after the earlier ones that are
// certain to apply with it, then after all earlier ones, and refuses it only if both fail. So two overrides whose
// selectors exclude each other may contradict each other. mustMatch refuses a patch that matches no object.
func (r *Revision) tryOverrides(mustMatch bool, errs *object.Errors) []*Rendered {
	results := make([]*Rendered, len(r.Overrides))
	var valid []int
	var budget patchBudget
	for i, o := range r.Overrides {
		certain := slices.DeleteFunc(slices.Clone(valid), func(j int) bool {
			return !implies(o.Selector, r.Overrides[j].Selector)
		})
		rendered, problems := r.try(&budget, mustMatch, append(certain, i))
		if len(problems) > 0 && len(certain) < len(valid) && budget.err() == nil {
			rendered, _ = r.try(&budget, mustMatch, append(slices.Clone(valid), i))
		}
		if rendered == nil {
			*errs = append(*errs, problems...)
			if budget.err() != nil {
				break
			}
			continue
		}
		results[i] = rendered.outline()
		valid = append(valid, i)
	}
	return results
}

// outline keeps what the components' policies are resolved from, so that not every override's objects are held at once.
func (r *Rendered) outline() *Rendered {
	p := &payload.Payload{Format: r.Payload.Format}
	for _, w := range r.Payload.Workloads {
		w.Manifest, w.Template, w.Copies, w.Config = nil, nil, nil, nil
		p.Workloads = append(p.Workloads, w)
	}
	outline := *r
	outline.Payload = p
	return &outline
}

// try renders the active overrides, and attributes any problem in the result to the last of them.
func (r *Revision) try(budget *patchBudget, mustMatch bool, active []int) (*Rendered, object.Errors) {
	var errs, problems object.Errors
	objects, unmatched := r.patchedWithin(budget, active, &errs)
	if mustMatch {
		errs = append(errs, unmatched...)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	rendered := r.assemble(objects, &problems)
	for _, problem := range problems {
		errs.AddField(overridePath(active[len(active)-1]), "once patched, %v", problem)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return rendered, nil
}

// implies says whether a has all of b's requirements.
func implies(a, b *metav1.LabelSelector) bool {
	have := requirements(a)
	for _, need := range requirements(b) {
		if !slices.ContainsFunc(have, func(req metav1.LabelSelectorRequirement) bool {
			return req.Key == need.Key && req.Operator == need.Operator && slices.Equal(req.Values, need.Values)
		}) {
			return false
		}
	}
	return true
}

// requirements returns both parts of a selector as expressions.
func requirements(s *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	if s == nil {
		return nil
	}
	all := slices.Clone(s.MatchExpressions)
	for k, v := range s.MatchLabels {
		all = append(all, metav1.LabelSelectorRequirement{
			Key: k, Operator: metav1.LabelSelectorOpIn, Values: []string{v},
		})
	}
	return all
}

// canonicalOverride is an override without its formatting, for the revision's ID.
type canonicalOverride struct {
	Selector []string         `json:"selector,omitempty"`
	Patches  []canonicalPatch `json:"patches,omitempty"`
}

type canonicalPatch struct {
	Documents []any                 `json:"documents"`
	Target    *v1alpha1.PatchTarget `json:"target,omitempty"`
}

func canonical(o v1alpha1.Override) canonicalOverride {
	var c canonicalOverride
	for _, req := range requirements(o.Selector) {
		term := req.Key + " " + string(req.Operator)
		for _, v := range slices.Sorted(slices.Values(req.Values)) {
			term += " " + v
		}
		c.Selector = append(c.Selector, term)
	}
	slices.Sort(c.Selector)
	for _, p := range o.Patches {
		docs, _ := documents(p.Patch) // checkOverrides has parsed it.
		c.Patches = append(c.Patches, canonicalPatch{Documents: docs, Target: p.Target})
	}
	return c
}
