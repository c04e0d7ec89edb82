package convert

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

type kruiseStep struct {
	Replicas *intstr.IntOrString `json:"replicas"`
	Traffic  string              `json:"traffic"`
	Matches  []v1alpha1.Match    `json:"matches"`
	Pause    *kruisePause        `json:"pause"`
}

type kruisePause struct {
	Duration *int32 `json:"duration"`
}

// kruiseBuilder converts the steps of one strategy.
type kruiseBuilder struct {
	stepList
	path     string
	fields   kruiseFields
	workload treatment
	// extra is set if the new pods come on top of the old ones.
	extra bool
	// hadRouting is set if Kruise steered requests, and routed if Slipway can.
	hadRouting, routed bool
}

func (b *kruiseBuilder) read(from *kruiseStrategy, to *v1alpha1.ComponentRollout) {
	b.readRouting(from, to)
	var tolerate int32
	if t := from.FailureThreshold; t != nil && t.Type == intstr.Int && t.IntVal >= 0 {
		tolerate = t.IntVal
	} else if t != nil {
		b.lose(b.path+".failureThreshold", "a step tolerates a count of pods: set tolerate in each")
	}
	for i, written := range from.Steps {
		at := index(b.path+".steps", i)
		step := b.step(at, written)
		step.Tolerate = tolerate
		completes := b.path == canaryPath && i == len(from.Steps)-1 && step.Replicas.StrVal == "100%"
		switch {
		case completes && written.Pause != nil:
			b.lose(at+".pause", "Kruise does not wait at a last step of 100%%, so this one has no gate")
		case completes:
		case written.Pause != nil && written.Pause.Duration != nil:
			step.Soak = seconds(*written.Pause.Duration)
		default:
			step.Approval = &v1alpha1.ApprovalGate{}
		}
		b.add(at, step)
	}
	if b.workload.routed("") {
		b.followPods()
	}
	to.Steps = b.steps
	if b.extra {
		to.Canary = v1alpha1.CanaryExtra
	}
	b.workload.explainSteps(b.source, b.path+".steps", *to)
}

// readRouting finds out whether the steps can keep their traffic, and sets the delay if so.
func (b *kruiseBuilder) readRouting(from *kruiseStrategy, to *v1alpha1.ComponentRollout) {
	b.hadRouting = len(from.TrafficRoutings) > 0 || from.TrafficRoutingRef != ""
	if from.TrafficRoutingRef != "" {
		b.routed = b.workload.routed("")
		if b.routed {
			b.lose(b.fields.routingRef, onlyRoutes)
		} else {
			b.lose(b.fields.routingRef, noRoute)
		}
	}
	for i, routing := range from.TrafficRoutings {
		switch at := index(b.path+".trafficRoutings", i); {
		case i > 0:
			b.lose(at, "Kruise reads the first alone")
		case !b.workload.routed(routing.Service):
			b.lose(at, noRoute)
		default:
			b.routed = true
			to.TrafficDelay = cmp.Or(seconds(routing.GracePeriodSeconds), seconds(kruiseGracePeriod))
			b.compareRouting(at, routing)
		}
	}
}

func (b *kruiseBuilder) compareRouting(path string, routing kruiseRouting) {
	var named []string
	if routing.Gateway != nil {
		named = []string{routing.Gateway.HTTPRouteName}
	}
	b.workload.compareServices(b.source, path+".service", routing.Service)
	b.workload.compareRoutes(b.source, path+".gateway", routing.Service, named)
	if routing.Ingress != nil {
		b.lose(path+".ingress", onlyRoutes)
	}
	if routing.CustomNetworkRefs != nil {
		b.lose(path+".customNetworkRefs", onlyRoutes)
	}
}

// step converts replicas and traffic. With no routing in the source, a percentage only ever counted replicas.
func (b *kruiseBuilder) step(path string, from kruiseStep) v1alpha1.Step {
	share, field := from.Traffic, path+"."+b.fields.traffic
	step := v1alpha1.Step{Replicas: from.Replicas}
	if share != "" {
		n, ok := amount(new(intstr.FromString(share)))
		if !ok {
			b.refuse(field, "must be a percentage from 0%% to 100%%")
		}
		share = percent(n)
		step.Replicas = cmp.Or(step.Replicas, new(intstr.FromString(share)))
	} else if from.Replicas == nil && len(from.Matches) == 0 {
		b.refuse(path, "needs replicas, %s or matches", b.fields.traffic)
	}
	step.Replicas = cmp.Or(step.Replicas, new(intstr.FromInt32(1)))
	b.compareRounding(path, step.Replicas)
	switch {
	case !b.routed:
		if share != "" && (b.hadRouting || from.Replicas != nil) {
			b.lose(field, needsRoute)
		}
		if len(from.Matches) > 0 {
			b.lose(path+".matches", needsRoute)
		}
	case !b.extra && step.Replicas.StrVal == "100%":
		if share != "" && share != "100%" || len(from.Matches) > 0 {
			b.lose(path, "Kruise steers nothing once all pods are replaced, so the new ones get every request")
		}
	case len(from.Matches) > 0:
		step.Traffic = percent(0)
		step.Matches = b.matches(path+".matches", from.Matches)
		if share != "" {
			b.lose(field, "Kruise ignores it beside matches; a Release can have both, so set traffic if you meant it")
		}
	default:
		step.Traffic = share
	}
	return step
}

// compareRounding lists a percentage below 100 that rounds up to all pods, since Kruise leaves one of them old.
func (b *kruiseBuilder) compareRounding(path string, replicas *intstr.IntOrString) {
	total := b.workload.replicas
	n, _ := intstr.GetScaledValueFromIntOrPercent(replicas, total, true)
	partial := replicas.Type == intstr.String && replicas.StrVal != "100%"
	if partial && !b.extra && !b.workload.inPlace && total > 1 && n == total {
		b.lose(path+".replicas", "rounds up to all %d replicas of one member, where Kruise keeps an old one", total)
	}
}

// followPods gives a percentage to steps that have none. In Kruise their requests follow the pods, while on a route
// that Slipway steers they would keep the last percentage, or get nothing.
func (b *kruiseBuilder) followPods() {
	if !b.extra && !slices.ContainsFunc(b.steps, func(e v1alpha1.Step) bool { return e.Traffic != "" }) {
		return
	}
	for i := range b.steps {
		step := &b.steps[i]
		n, _ := amount(step.Replicas)
		switch {
		case step.Traffic != "":
		case step.Replicas.Type == intstr.Int:
			b.lose(index(b.path+".steps", i), "its share of requests does not follow a count of pods: give it traffic")
		case b.extra:
			// 50% on top of the old pods are a third of all.
			step.Traffic = percent(int(math.Round(float64(100*n) / float64(100+n))))
		default:
			step.Traffic = percent(n)
		}
	}
}
