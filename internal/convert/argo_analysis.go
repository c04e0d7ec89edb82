package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	approvalInstead  = "an approval takes its place"
	revisionVariable = "${revision}"
	maxMeasurements  = 10000
)

type argoAnalysis struct {
	Templates []argoTemplateRef `json:"templates"`
	Args      []argoArg         `json:"args"`
	DryRun    []struct {
		MetricName string `json:"metricName"`
	} `json:"dryRun"`
}

type argoTemplateRef struct {
	TemplateName string `json:"templateName"`
	ClusterScope bool   `json:"clusterScope"`
}

type argoArg struct {
	Name      string  `json:"name"`
	Value     *string `json:"value"`
	ValueFrom struct {
		PodTemplateHashValue string `json:"podTemplateHashValue"`
		FieldRef             struct {
			FieldPath string `json:"fieldPath"`
		} `json:"fieldRef"`
	} `json:"valueFrom"`
}

func (a argoArg) holdsCredential() bool {
	if a.Value != nil {
		return holdsCredential(a.Name, *a.Value)
	}
	return a.ValueFrom.FieldRef.FieldPath != "" && namesCredential(a.Name)
}

type analysisSpec struct {
	argoAnalysis
	Metrics []argoMetric `json:"metrics"`
}

type analysisTemplate struct {
	source
	spec analysisSpec
	used bool
}

func readAnalysisTemplate(s source) *analysisTemplate {
	s.expectVersion("v1alpha1")
	const provider = "have the hub's operator add it to the Domain's spec.providers; " +
		"checks use the first, unless they name one"
	spec, _ := decode[analysisSpec](s,
		reason{"prometheus.address", provider},
		reason{"prometheus.authentication", provider},
		reason{"prometheus.rangeQuery", "a check asks for one instant: put the range in the query"},
	)
	s.metaWithout(func(string) bool { return true })
	return &analysisTemplate{source: s, spec: spec}
}

// templatesOf returns the templates that an analysis uses, through others too, and whether the input has them all.
func (r *rollouts) templatesOf(s source, path string, analysis *argoAnalysis) (seen []*analysisTemplate, complete bool) {
	complete = true
	var visit func(by source, at string, refs []argoTemplateRef)
	visit = func(by source, at string, refs []argoTemplateRef) {
		for i, ref := range refs {
			found := slices.IndexFunc(r.analyses, func(t *analysisTemplate) bool {
				return t.GetName() == ref.TemplateName && ref.ClusterScope == (t.GetKind() != "AnalysisTemplate") &&
					r.local(t.Unstructured)
			})
			if found < 0 {
				by.lose(index(at+".templates", i), "the input has no template %s, so %s: import them together",
					ref.TemplateName, approvalInstead)
				complete = false
			} else if t := r.analyses[found]; !slices.Contains(seen, t) {
				seen = append(seen, t)
				t.used = true
				visit(t.source, "spec", t.spec.Templates)
			}
		}
	}
	visit(s, path, analysis.Templates)
	return seen, complete
}

// gates converts an analysis. What cannot be measured becomes an approval, so that no rollout continues unchecked.
func (r *rollouts) gates(s source, path string, analysis *argoAnalysis) (gates v1alpha1.Gates) {
	if analysis == nil {
		return gates
	}
	templates, complete := r.templatesOf(s, path, analysis)
	if !complete {
		gates.Approval = &v1alpha1.ApprovalGate{}
	}
	args := map[string]string{}
	dryRun := analysis.dryRunPatterns(s, path)
	for _, t := range templates {
		r.readArgs(s, t.spec.Args, args)
		t.reviewArgs("spec", t.spec.Args, templates, true)
		dryRun = append(dryRun, t.spec.dryRunPatterns(t.source, "spec")...)
	}
	r.readArgs(s, analysis.Args, args)
	s.reviewArgs(path, analysis.Args, templates, complete)
	for _, t := range templates {
		for i, metric := range t.spec.Metrics {
			at := index("spec.metrics", i)
			if slices.ContainsFunc(dryRun, func(p *regexp.Regexp) bool { return p.MatchString(metric.Name) }) {
				t.lose(at, "is left out where it is a dry run, since any check can fail a rollout")
			} else if check, err := r.check(t.source, at, metric, args); err != nil {
				t.lose(at, "%v; %s", err, approvalInstead)
				gates.Approval = &v1alpha1.ApprovalGate{}
			} else {
				s.addCheck(path, &gates, check)
			}
		}
	}
	return gates
}

// reviewArgs names the credentials among the arguments that are carried over as part of a metric. If the templates
// are complete, it lists the other arguments as lost.
func (s source) reviewArgs(path string, args []argoArg, templates []*analysisTemplate, complete bool) {
	used := map[string]bool{}
	for _, t := range templates {
		metrics, _ := json.Marshal(t.spec.Metrics) // They were decoded from JSON.
		for _, placeholder := range argoPlaceholder.FindAllSubmatch(metrics, -1) {
			used[string(placeholder[1])] = true
		}
	}
	for i, arg := range args {
		switch at := index(path+".args", i); {
		case !used[arg.Name] && complete:
			s.lose(at, "no check uses it")
		case used[arg.Name] && arg.holdsCredential():
			s.c.advise("%s: seems to hold a credential, which is written into each check that uses it: have a Job read it "+
				"from a Secret, and leave Prometheus's login to the Domain's provider", place(s.Object, at))
		}
	}
}

// dryRunPatterns match the names of the metrics that Argo measures without heeding them.
func (a *argoAnalysis) dryRunPatterns(s source, path string) (patterns []*regexp.Regexp) {
	for i, dry := range a.DryRun {
		s.lose(index(path+".dryRun", i), "the metrics that it names are not measured")
		if dry.MetricName == "*" || dry.MetricName == "" {
			dry.MetricName = ".*"
		}
		pattern, err := regexp.Compile(dry.MetricName)
		if err != nil {
			s.refuse(index(path+".dryRun", i)+".metricName", "must be a regular expression, or *")
			continue
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func (s source) addCheck(path string, gates *v1alpha1.Gates, check v1alpha1.Check) {
	if len(gates.Checks) == maxChecks {
		s.lose(path, "a step takes %d checks, so %s is left out; %s", maxChecks, check.Name, approvalInstead)
		gates.Approval = &v1alpha1.ApprovalGate{}
		return
	}
	base := check.Name
	sameName := func(other v1alpha1.Check) bool { return other.Name == check.Name }
	for n := 2; slices.ContainsFunc(gates.Checks, sameName); n++ {
		check.Name = fmt.Sprintf("%s-%d", base, n)
	}
	gates.Checks = append(gates.Checks, *check.DeepCopy())
}

// readArgs sets the arguments that can be known from the Rollout, and unsets those that come from elsewhere.
func (r *rollouts) readArgs(s source, args []argoArg, values map[string]string) {
	fields := map[string]string{
		"metadata.name":      s.GetName(),
		"metadata.namespace": cmp.Or(r.space, "${namespace}"),
	}
	for key, value := range s.GetLabels() {
		fields["metadata.labels['"+key+"']"] = value
	}
	for key, value := range s.GetAnnotations() {
		fields["metadata.annotations['"+key+"']"] = value
	}
	for _, arg := range args {
		switch field, known := fields[arg.ValueFrom.FieldRef.FieldPath]; {
		case arg.ValueFrom.PodTemplateHashValue == "Latest":
			values[arg.Name] = revisionVariable
		case known && arg.ValueFrom.PodTemplateHashValue == "":
			values[arg.Name] = field
		case arg.ValueFrom.PodTemplateHashValue != "" || arg.ValueFrom.FieldRef.FieldPath != "":
			delete(values, arg.Name)
		case arg.Value != nil:
			values[arg.Name] = *arg.Value
		}
	}
}
