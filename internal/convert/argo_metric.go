package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	strictjson "sigs.k8s.io/json"

	"slipway.dev/slipway/api/v1alpha1"
)

type argoMetric struct {
	Name             string             `json:"name"`
	Interval         string             `json:"interval"`
	InitialDelay     string             `json:"initialDelay"`
	Count            intstr.IntOrString `json:"count"`
	FailureLimit     intstr.IntOrString `json:"failureLimit"`
	SuccessCondition string             `json:"successCondition"`
	FailureCondition string             `json:"failureCondition"`
	Provider         struct {
		Prometheus *struct {
			Query string `json:"query"`
		} `json:"prometheus"`
		Job *struct {
			Metadata map[string]any `json:"metadata,omitempty"`
			Spec     map[string]any `json:"spec"`
		} `json:"job"`
	} `json:"provider"`
}

var (
	argoPlaceholder = regexp.MustCompile(`\{\{\s*args\.([^{}\s]+)\s*\}\}`)
	checkVariable   = regexp.MustCompile(`\$\{(revision|namespace)\}`)
)

// withArgs fills in a metric's placeholders, wherever they are.
func (m argoMetric) withArgs(args map[string]string) (filled argoMetric, err error) {
	data, err := json.Marshal(m)
	if err != nil {
		return filled, err
	}
	data = argoPlaceholder.ReplaceAllFunc(data, func(placeholder []byte) []byte {
		name := string(argoPlaceholder.FindSubmatch(placeholder)[1])
		value, ok := args[name]
		if !ok || m.Provider.Job != nil && checkVariable.MatchString(value) {
			err = fmt.Errorf("the argument %s has no value that this check can use", name)
		}
		quoted, _ := json.Marshal(value)
		return quoted[1 : len(quoted)-1]
	})
	if err != nil {
		return filled, err
	}
	err = strictjson.UnmarshalCaseSensitivePreserveInts(data, &filled)
	return filled, err
}

// check converts a metric. The error says why it has no counterpart.
func (r *rollouts) check(
	s source, path string, metric argoMetric, args map[string]string,
) (check v1alpha1.Check, err error) {
	metric, err = metric.withArgs(args)
	if err != nil {
		return check, err
	}
	check.Name = label(metric.Name, 60)
	switch prometheus, job := metric.Provider.Prometheus, metric.Provider.Job; {
	case prometheus != nil && strings.TrimSpace(prometheus.Query) != "":
		check.Prometheus, err = s.bounds(path, metric.SuccessCondition, metric.FailureCondition)
		if err != nil {
			return check, err
		}
		if job != nil {
			s.lose(path+".provider.job", "a check has one provider")
		}
		r.advise("%s: a query is first run after its interval, 30s by default, and not at once; all of its results "+
			"must pass; and errors fail it only at the deadline", s.Object)
		check.Prometheus.Query = strings.TrimSpace(prometheus.Query)
		if strings.Contains(prometheus.Query, revisionVariable) {
			r.advise("%s: the query of %s must compare %s with the pods' label slipway.dev/revision, "+
				"not with Argo's hash", s.Object, check.Name, revisionVariable)
		}
	case job != nil && job.Spec != nil:
		template := map[string]any{"spec": job.Spec}
		if job.Metadata != nil {
			template["metadata"] = job.Metadata
		}
		check.Job = &v1alpha1.JobCheck{From: r.addCronJob(s.GetName()+"-"+metric.Name, template)}
		r.advise("%s: a Job runs in each member that has new pods, and fails unless it ends within the deadline", s.Object)
		if metric.SuccessCondition+metric.FailureCondition != "" {
			s.lose(path, "its conditions: a Job passes when it completes")
		}
	default:
		return check, errors.New("a check is a Prometheus query or a Job")
	}
	metric.schedule(s, path, &check)
	return check, nil
}

// schedule converts how often a metric is measured, and how many measurements decide.
func (m argoMetric) schedule(s source, path string, check *v1alpha1.Check) {
	check.FailureLimit = s.measurements(path+".failureLimit", m.FailureLimit)
	// Argo counts all measurements, and Slipway those that pass: 5 with a limit of 2 need 3 to pass.
	count := s.measurements(path+".count", m.Count)
	if count > 0 {
		check.Count = max(count-check.FailureLimit, 1)
	}
	switch {
	case check.FailureLimit == 0 || count == 0 && m.Interval != "":
	case check.FailureLimit >= max(count, 1):
		s.lose(path+".failureLimit", "lets every measurement fail in Argo; here one must pass")
	default:
		s.lose(path+".count", "the check ends once enough have passed, where Argo takes every measurement")
	}
	check.Interval = s.duration(path+".interval", m.Interval)
	if delay := s.duration(path+".initialDelay", m.InitialDelay); check.Interval == nil {
		check.Interval = delay
	} else if delay != nil && *delay != *check.Interval {
		s.lose(path+".initialDelay", "the first measurement comes after one interval")
	}
}

func (s source) measurements(path string, v intstr.IntOrString) int32 {
	n, err := strconv.ParseInt(v.String(), 10, 32)
	if err != nil {
		s.refuse(path, "must be a whole number")
	} else if n < 0 || n > maxMeasurements {
		s.lose(path, "is brought within 0 to %d", maxMeasurements)
	}
	return int32(min(max(n, 0), maxMeasurements))
}

// addCronJob keeps a Job's template in a CronJob that never runs by itself, and returns its name.
func (r *rollouts) addCronJob(wanted string, template map[string]any) string {
	spec := map[string]any{"suspend": true, "schedule": "@yearly", "jobTemplate": template}
	base := label(wanted, 48)
	for name, n := base, 2; ; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		existing := r.find("batch/v1", "CronJob", name)
		if existing == nil {
			existing = &unstructured.Unstructured{
				Object: map[string]any{"apiVersion": "batch/v1", "kind": "CronJob", "spec": spec},
			}
			existing.SetName(name)
			r.manifests = append(r.manifests, existing)
		}
		if reflect.DeepEqual(existing.Object["spec"], spec) {
			return name
		}
	}
}
