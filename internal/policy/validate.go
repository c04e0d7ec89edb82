package policy

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// Validate finds what the schema cannot see in the placements, budgets, steps, waves and checks.
func Validate(release *v1alpha1.Release, errs *object.Errors) {
	spec := &release.Spec
	validatePolicy("spec", spec.Placement, spec.Budget, spec.Rollout.ComponentRollout, errs)
	for i, c := range spec.Components {
		validatePolicy(ComponentPath(i), c.Placement, c.Budget, c.Rollout, errs)
	}
	var names []string
	for i, w := range Waves(release) {
		path := object.Index("spec.rollout.waves", i)
		ValidateSelector(path+".selector", w.Selector, errs)
		if slices.Contains(names, w.Name) {
			errs.AddField(path+".name", "an earlier wave is also named %q", w.Name)
		}
		names = append(names, w.Name)
		validateSteps(path+".steps", spec.Rollout.Waves[i].Steps, errs)
	}
	validateChecks(release, errs)
}

func validatePolicy(
	path string, p v1alpha1.Placement, b v1alpha1.Budget, r v1alpha1.ComponentRollout, errs *object.Errors,
) {
	ValidateSelector(path+".placement.selector", p.Selector, errs)
	for i, w := range p.Weights {
		ValidateSelector(object.Index(path+".placement.weights", i)+".selector", &w.Selector, errs)
	}
	if label := ptr.Deref(p.SpreadBy, ""); label != "" {
		for _, err := range metavalidation.ValidateLabelName(label, field.NewPath(path+".placement.spreadBy")) {
			errs.AddField(err.Field, "%s", err.ErrorBody())
		}
	}
	if b.MaxUnavailable != nil {
		validateAmount(path+".budget.maxUnavailable", b.MaxUnavailable, 0, errs)
	}
	if b.MaxSurge != nil {
		validateAmount(path+".budget.maxSurge", b.MaxSurge, 0, errs)
	}
	validateSteps(path+".rollout.steps", r.Steps, errs)
}

// ValidateSelector applies Kubernetes' rules to a label selector, which may be nil.
func ValidateSelector(path string, s *metav1.LabelSelector, errs *object.Errors) {
	var options metavalidation.LabelSelectorValidationOptions
	invalid := metavalidation.ValidateLabelSelector(s, options, field.NewPath(path))
	slices.SortFunc(invalid, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	for _, err := range invalid {
		errs.AddField(err.Field, "%s", err.ErrorBody())
	}
}

// validateAmount returns a count, or a percentage's number.
func validateAmount(path string, v *intstr.IntOrString, least int, errs *object.Errors) (int, bool) {
	n, err := intstr.GetScaledValueFromIntOrPercent(v, 100, true)
	if err != nil || n < least || v.Type == intstr.String && n > 100 {
		errs.AddField(path, "must be a count of at least %d, or a percentage from %d%% to 100%%", least, least)
		return 0, false
	}
	return n, true
}

// validateSteps compares counts with counts and percentages with percentages: how the two compare depends on the wave.
func validateSteps(path string, steps []v1alpha1.Step, errs *object.Errors) {
	var names []string
	highest := map[intstr.Type]int{}
	for i, s := range defaultSteps(steps) {
		at := object.Index(path, i)
		if slices.Contains(names, s.Name) {
			errs.AddField(at+".name", "an earlier step is also named %q", s.Name)
		}
		names = append(names, s.Name)
		n, ok := validateAmount(at+".replicas", s.Replicas, 1, errs)
		// Replicas that were derived from traffic may be fewer than before: the earlier step's pods then stay.
		if !ok || steps[i].Replicas == nil {
			continue
		}
		if n < highest[s.Replicas.Type] || s.Replicas.Type == intstr.Int && highest[intstr.String] == 100 {
			errs.AddField(at+".replicas",
				"%s is less than an earlier step: steps are cumulative, and cannot shrink", s.Replicas)
		}
		highest[s.Replicas.Type] = max(n, highest[s.Replicas.Type])
	}
}
