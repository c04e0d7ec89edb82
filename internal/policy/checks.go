package policy

import (
	"iter"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

var queryVariable = regexp.MustCompile(`\$\{([^}0-9][^}]*)\}`)

// Checks iterates over every check of a Release, with its field path.
func Checks(release *v1alpha1.Release) iter.Seq2[string, v1alpha1.Check] {
	return func(yield func(string, v1alpha1.Check) bool) {
		more := true
		each := func(path string, gates v1alpha1.Gates) {
			for i, check := range gates.Checks {
				more = more && yield(object.Index(path+".checks", i), check)
			}
		}
		for i, wave := range release.Spec.Rollout.Waves {
			path := object.Index("spec.rollout.waves", i)
			each(path, wave.Gates)
			for k, step := range wave.Steps {
				each(object.Index(path+".steps", k), step.Gates)
			}
		}
		for i, step := range release.Spec.Rollout.Steps {
			each(object.Index("spec.rollout.steps", i), step.Gates)
		}
		for c, component := range release.Spec.Components {
			for i, step := range component.Rollout.Steps {
				each(object.Index(ComponentPath(c)+".rollout.steps", i), step.Gates)
			}
		}
	}
}

// ValidateJobs refuses checks whose CronJob is not among the Release's manifests.
func ValidateJobs(release *v1alpha1.Release, objects []*unstructured.Unstructured, errs *object.Errors) {
	for path, check := range Checks(release) {
		if job := check.Job; job != nil && !hasCronJob(objects, job.From) {
			errs.AddField(path+".job.from", "the manifests have no CronJob %q", job.From)
		}
	}
}

// validateChecks refuses queries that could not be measured.
func validateChecks(release *v1alpha1.Release, errs *object.Errors) {
	for path, check := range Checks(release) {
		query := check.Prometheus
		if query == nil {
			continue
		}
		if query.Min != nil && query.Max != nil && *query.Min > *query.Max {
			errs.AddField(path+".prometheus.min", "it is above max, so nothing could pass")
		}
		for _, found := range queryVariable.FindAllStringSubmatch(query.Query, -1) {
			if !slices.Contains([]string{"member", "component", "namespace", "revision"}, found[1]) {
				errs.AddField(path+".prometheus.query",
					"%s is none of ${member}, ${component}, ${namespace} and ${revision}", found[0])
			}
		}
	}
}

func hasCronJob(objects []*unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return object.KindOf(o) == "CronJob.batch" && o.GetName() == name
	})
}
