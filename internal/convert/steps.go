package convert

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

// The bounds of a Release's schema.
const (
	maxSteps   = 32
	maxMatches = 8
	maxChecks  = 8
)

const (
	noRoute = "steps count replicas instead, and requests follow the pods; to steer them, " +
		"import this together with a stateless Deployment, a Service that selects it alone, " +
		"and an HTTPRoute or GRPCRoute that points at that Service"
	needsRoute = "needs a route; the new pods get ordinary requests once they are ready"
	onlyRoutes = "Slipway steers the input's HTTPRoutes and GRPCRoutes alone; " +
		"while it does, requests that come another way stay with the stable pods"
	onePod         = "a step has at least one new pod, so this one does too"
	cannotShrink   = "steps cannot shrink, so this one keeps the replicas of an earlier one"
	copiedReplicas = "every member runs the whole count of replicas; to divide it among them, set placement.mode: Split"
)

// stepList collects steps whose replicas never shrink.
type stepList struct {
	source
	steps []v1alpha1.Step
}

func (l *stepList) add(path string, step v1alpha1.Step) {
	if step.Replicas != nil {
		step.Replicas = l.nonDecreasing(path, step.Replicas)
	} else {
		l.checkDerived(path, step.Traffic)
	}
	l.steps = append(l.steps, step)
}

// checkDerived lists a step whose replicas follow from its traffic, and would be none or fewer than before.
func (l *stepList) checkDerived(path, traffic string) {
	n, _ := amount(new(intstr.FromString(traffic)))
	if n == 0 {
		l.lose(path, onePod)
	}
	for _, earlier := range l.steps {
		replicas := ptr.Deref(earlier.Replicas, intstr.FromString(earlier.Traffic))
		if m, _ := amount(&replicas); replicas.Type == intstr.String && m > n {
			l.lose(path, cannotShrink)
		}
	}
}

func (l *stepList) nonDecreasing(path string, replicas *intstr.IntOrString) *intstr.IntOrString {
	n, ok := amount(replicas)
	if !ok {
		l.refuse(path, "replicas must be a count, or a percentage from 0%% to 100%%")
		return replicas
	}
	if n == 0 {
		l.lose(path, onePod)
		replicas = new(intstr.FromInt32(1))
		n = 1
	}
	for i := len(l.steps) - 1; i >= 0; i-- {
		earlier := l.steps[i].Replicas
		if earlier == nil {
			continue
		}
		m, _ := amount(earlier)
		if earlier.Type == replicas.Type && m > n || earlier.StrVal == "100%" && replicas.Type == intstr.Int {
			l.lose(path, cannotShrink)
			return new(*earlier)
		}
	}
	return replicas
}

// amount returns a count, or a percentage's number.
func amount(v *intstr.IntOrString) (int, bool) {
	n, err := intstr.GetScaledValueFromIntOrPercent(v, 100, true)
	return n, err == nil && n >= 0 && (v.Type == intstr.Int || n <= 100)
}

func (s source) budget(path string, unavailable, surge *intstr.IntOrString) v1alpha1.Budget {
	check := func(field string, v *intstr.IntOrString) *intstr.IntOrString {
		if _, ok := amount(v); v != nil && !ok {
			s.lose(path+field, "a budget is a count, or a percentage from 0%% to 100%%")
			return nil
		}
		return v
	}
	return v1alpha1.Budget{MaxUnavailable: check(".maxUnavailable", unavailable), MaxSurge: check(".maxSurge", surge)}
}

// rollingBudget fills in the bounds that Kubernetes and Argo default to, which are not Slipway's.
func (s source) rollingBudget(path string, unavailable, surge *intstr.IntOrString) v1alpha1.Budget {
	quarter := intstr.FromString(percent(25))
	return s.budget(path, cmp.Or(unavailable, new(quarter)), cmp.Or(surge, new(quarter)))
}

// deploymentBudget reads a Deployment's own bounds, since Slipway takes them from the Release.
func (s source) deploymentBudget(path string, strategy appsv1.DeploymentStrategy) v1alpha1.Budget {
	switch strategy.Type {
	case appsv1.RecreateDeploymentStrategyType:
		return v1alpha1.Budget{}
	case "", appsv1.RollingUpdateDeploymentStrategyType:
	default:
		s.refuse(path+".type", "must be RollingUpdate or Recreate")
	}
	rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	return s.rollingBudget(path+".rollingUpdate", rolling.MaxUnavailable, rolling.MaxSurge)
}

// matches keeps those that a step supports. A match is never trimmed, since part of it would select more requests.
func (s source) matches(path string, all []v1alpha1.Match) (kept []v1alpha1.Match) {
	for i, m := range all {
		switch {
		case m.Path != nil && m.Path.Type == "RegularExpression":
			s.lose(index(path, i), "a path is matched exactly, or by prefix")
		case m.Path == nil && len(m.Headers)+len(m.QueryParams) == 0:
			s.lose(index(path, i), "has nothing to match")
		case len(kept) == maxMatches || len(m.Headers) > maxMatches || len(m.QueryParams) > maxMatches:
			s.lose(index(path, i), "a step takes %d matches, each with as many headers and query parameters",
				maxMatches)
		default:
			if m.Path != nil {
				s.lose(index(path, i)+".path", "narrows each rule of the route, and no longer stands by itself")
				m.Path.Value = cmp.Or(m.Path.Value, "/")
			}
			kept = append(kept, m)
		}
	}
	return kept
}

func percent(n int) string { return fmt.Sprintf("%d%%", n) }

// seconds returns nil for zero or less.
func seconds(n int32) *metav1.Duration {
	if n <= 0 {
		return nil
	}
	return &metav1.Duration{Duration: time.Duration(n) * time.Second}
}

// duration parses an Argo duration, in which a bare number is seconds. It returns nil for zero.
func (s source) duration(path, text string) *metav1.Duration {
	if _, err := strconv.Atoi(cmp.Or(text, "0")); err == nil {
		text = cmp.Or(text, "0") + "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		s.refuse(path, "must be a duration, such as 30s or 5m")
	}
	if d < time.Millisecond {
		return nil
	}
	return &metav1.Duration{Duration: d}
}
