package convert

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

const (
	canaryPath    = "spec.strategy.canary"
	blueGreenPath = "spec.strategy.blueGreen"
	// argoScaleDownDelay is how many seconds Argo keeps the old pods once they have no requests, by default.
	argoScaleDownDelay = 30
)

type argoCanary struct {
	StableService         string              `json:"stableService"`
	CanaryService         string              `json:"canaryService"`
	MaxSurge              *intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable        *intstr.IntOrString `json:"maxUnavailable"`
	DynamicStableScale    bool                `json:"dynamicStableScale"`
	ScaleDownDelaySeconds *int32              `json:"scaleDownDelaySeconds"`
	TrafficRouting        *argoRouting        `json:"trafficRouting"`
	Steps                 []argoStep          `json:"steps"`
	Analysis              *struct {
		argoAnalysis
		StartingStep int `json:"startingStep"`
	} `json:"analysis"`
}

type argoRouting struct {
	MaxTrafficWeight *int `json:"maxTrafficWeight"`
	// ManagedRoutes only declares the names that setHeaderRoute uses.
	ManagedRoutes json.RawMessage `json:"managedRoutes"`
	Plugins       struct {
		Gateway struct {
			HTTPRoute  string      `json:"httpRoute"`
			GRPCRoute  string      `json:"grpcRoute"`
			HTTPRoutes []argoNamed `json:"httpRoutes"`
			GRPCRoutes []argoNamed `json:"grpcRoutes"`
			Namespace  string      `json:"namespace"`
		} `json:"argoproj-labs/gatewayAPI"`
	} `json:"plugins"`
}

type argoNamed struct {
	Name string `json:"name"`
}

type argoStep struct {
	SetWeight *int `json:"setWeight"`
	Pause     *struct {
		Duration *intstr.IntOrString `json:"duration"`
	} `json:"pause"`
	Analysis       *argoAnalysis    `json:"analysis"`
	Experiment     json.RawMessage  `json:"experiment"`
	Plugin         json.RawMessage  `json:"plugin"`
	SetCanaryScale *argoScale       `json:"setCanaryScale"`
	SetHeaderRoute *argoHeaderRoute `json:"setHeaderRoute"`
}

type argoScale struct {
	Weight             *int   `json:"weight"`
	Replicas           *int32 `json:"replicas"`
	MatchTrafficWeight bool   `json:"matchTrafficWeight"`
}

type argoHeaderRoute struct {
	Name  string `json:"name"`
	Match []struct {
		HeaderName  string `json:"headerName"`
		HeaderValue struct {
			Exact  string `json:"exact"`
			Prefix string `json:"prefix"`
			Regex  string `json:"regex"`
		} `json:"headerValue"`
	} `json:"match"`
}

// canaryBuilder converts Argo's steps, each of which changes one setting or waits, into Slipway's, each of which
// states all settings.
type canaryBuilder struct {
	stepList
	r          *rollouts
	workload   treatment
	routed     bool
	fullWeight int
	percent    int
	scale      *intstr.IntOrString
	headers    map[string]v1alpha1.Match
}

// budget has Argo's defaults, except under trafficRouting, where the old pods stay until they have no requests.
func (c *argoCanary) budget(s source) v1alpha1.Budget {
	if c.TrafficRouting != nil {
		return s.budget(canaryPath, c.MaxUnavailable, c.MaxSurge)
	}
	return s.rollingBudget(canaryPath, c.MaxUnavailable, c.MaxSurge)
}

func (r *rollouts) argoCanary(
	s source, from *argoCanary, workload *unstructured.Unstructured,
) (to v1alpha1.ComponentRollout) {
	b := canaryBuilder{stepList: stepList{source: s}, r: r, fullWeight: 100, headers: map[string]v1alpha1.Match{}}
	b.routed = from.TrafficRouting != nil && r.treat(payload.Deployment, workload).routed(from.StableService)
	if b.routed {
		r.foldCanary(s, canaryPath+".canaryService", from.StableService, from.CanaryService)
	}
	b.workload = r.treat(payload.Deployment, workload)
	b.readRouting(from)
	firstAnalysed := 0
	for i, step := range from.Steps {
		b.readStep(index(canaryPath+".steps", i), step)
		if from.Analysis != nil && i <= from.Analysis.StartingStep {
			firstAnalysed = max(len(b.steps)-1, 0)
		}
	}
	if from.Analysis != nil {
		b.addBackgroundAnalysis(&from.Analysis.argoAnalysis, firstAnalysed)
	}
	if b.routed && !from.DynamicStableScale {
		to.Canary = v1alpha1.CanaryExtra
		b.keepOldPods(seconds(ptr.Deref(from.ScaleDownDelaySeconds, argoScaleDownDelay)))
	} else if from.ScaleDownDelaySeconds != nil {
		s.lose(canaryPath+".scaleDownDelaySeconds", "old pods go as new ones come")
	}
	to.Steps = b.steps
	b.workload.explainSteps(s, canaryPath+".steps", to)
	return to
}

// keepOldPods adds a last step in which the new pods have every request, and the old ones are still there.
func (b *canaryBuilder) keepOldPods(delay *metav1.Duration) {
	if delay != nil {
		all := intstr.FromString(percent(100))
		b.add(canaryPath, v1alpha1.Step{Replicas: &all, Traffic: percent(100), Gates: v1alpha1.Gates{Soak: delay}})
	}
}

func (b *canaryBuilder) readRouting(from *argoCanary) {
	const path = canaryPath + ".trafficRouting"
	routing := ptr.Deref(from.TrafficRouting, argoRouting{})
	b.fullWeight = ptr.Deref(routing.MaxTrafficWeight, 100)
	if b.fullWeight < 1 {
		b.refuse(path+".maxTrafficWeight", "must be a number above 0")
		b.fullWeight = 100
	}
	if b.routed {
		gateway := routing.Plugins.Gateway
		named := []string{gateway.HTTPRoute, gateway.GRPCRoute}
		for _, route := range slices.Concat(gateway.HTTPRoutes, gateway.GRPCRoutes) {
			named = append(named, route.Name)
		}
		named = slices.DeleteFunc(named, func(name string) bool { return name == "" })
		b.workload.compareServices(b.source, canaryPath+".stableService", from.StableService)
		b.workload.compareRoutes(b.source, path+".plugins", from.StableService, named)
		if gateway.Namespace != "" && gateway.Namespace != b.r.space {
			b.lose(path+".plugins.argoproj-labs/gatewayAPI.namespace",
				"the routes that are steered are those of the input, wherever they are")
		}
		return
	}
	if from.TrafficRouting != nil {
		b.lose(path, noRoute)
	}
	if from.CanaryService != "" {
		b.lose(canaryPath+".canaryService", selectsAll)
	}
	if from.StableService != "" {
		b.lose(canaryPath+".stableService", selectsAll)
	}
	if from.DynamicStableScale {
		b.lose(canaryPath+".dynamicStableScale", "with no route, old pods always go as new ones come")
	}
}

// readStep converts every action of a step: those that change something, and then those that wait.
func (b *canaryBuilder) readStep(path string, step argoStep) {
	if step.SetCanaryScale != nil {
		b.setScale(path+".setCanaryScale", *step.SetCanaryScale)
	}
	if step.SetHeaderRoute != nil {
		b.setHeaderRoute(path+".setHeaderRoute", step.SetHeaderRoute)
	}
	if step.SetWeight != nil {
		b.setWeight(path+".setWeight", *step.SetWeight)
	}
	approval := v1alpha1.Gates{Approval: &v1alpha1.ApprovalGate{}}
	if step.Pause != nil && step.Pause.Duration == nil {
		b.gate(path, approval)
	} else if step.Pause != nil {
		if soak := b.duration(path+".pause.duration", step.Pause.Duration.String()); soak != nil {
			b.gate(path, v1alpha1.Gates{Soak: soak})
		}
	}
	if gates := b.r.gates(b.source, path+".analysis", step.Analysis); gates.Any() {
		b.gate(path, gates)
	}
	if step.Experiment != nil {
		b.lose(path+".experiment", "has no counterpart; %s", approvalInstead)
		b.gate(path, approval)
	}
	if step.Plugin != nil {
		b.lose(path+".plugin", "has no counterpart; %s", approvalInstead)
		b.gate(path, approval)
	}
}

func (b *canaryBuilder) setScale(path string, scale argoScale) {
	if !b.routed {
		b.lose(path, "with no route, the weights alone count the replicas")
		return
	}
	b.scale = nil
	switch {
	case scale.MatchTrafficWeight:
		if scale.Replicas != nil || scale.Weight != nil {
			b.lose(path, "matchTrafficWeight displaces its replicas and weight, as in Argo")
		}
	case scale.Replicas != nil:
		b.scale = new(intstr.FromInt32(*scale.Replicas))
		if scale.Weight != nil {
			b.lose(path+".weight", "replicas displace it, as in Argo")
		}
	case scale.Weight != nil:
		b.scale = new(intstr.FromString(percent(b.percentOf(path+".weight", *scale.Weight))))
	}
	b.addStep(path)
}

func (b *canaryBuilder) setHeaderRoute(path string, route *argoHeaderRoute) {
	if !b.routed {
		b.lose(path, needsRoute)
		return
	}
	b.headers[route.Name] = route.match(b.source, path+".match")
	if len(route.Match) == 0 {
		delete(b.headers, route.Name)
	}
	b.addStep(path)
}

func (b *canaryBuilder) setWeight(path string, weight int) {
	b.percent = b.percentOf(path, weight)
	if total := b.workload.replicas; !b.routed && total*b.percent%100 != 0 {
		b.c.advise("%s: a weight that is not a whole number of pods is rounded up, where Argo takes the nearest share",
			b.Object)
	}
	if weight > 0 || len(b.steps) > 0 {
		b.addStep(path)
	}
}

func (b *canaryBuilder) percentOf(path string, weight int) int {
	if weight < 0 || weight > b.fullWeight {
		b.refuse(path, "must be from 0 to %d", b.fullWeight)
		return 0
	}
	if weight*100%b.fullWeight != 0 {
		b.lose(path, "is rounded up to a whole percentage")
	}
	return (weight*100 + b.fullWeight - 1) / b.fullWeight
}

// addStep adds a step with the current weight, scale and header routes.
func (b *canaryBuilder) addStep(path string) {
	if !b.routed {
		b.add(path, v1alpha1.Step{Replicas: new(intstr.FromString(percent(b.percent)))})
		return
	}
	var matches []v1alpha1.Match
	for _, name := range slices.Sorted(maps.Keys(b.headers)) {
		matches = append(matches, b.headers[name])
	}
	b.add(path, v1alpha1.Step{
		Replicas: b.scale,
		Traffic:  percent(b.percent),
		Matches:  b.matches(path+".match", matches),
	})
}

// gate puts gates on the last step, or on a copy of it if merging them with its gates would change their order.
func (b *canaryBuilder) gate(path string, gates v1alpha1.Gates) {
	if len(b.steps) == 0 {
		b.lose(path, onePod)
		b.addStep(path)
	}
	switch last := &b.steps[len(b.steps)-1]; {
	case !last.Any():
		last.Gates = gates
	case last.Approval == nil && gates.Soak == nil && len(gates.Checks) == 0:
		last.Approval = gates.Approval
	default:
		repeat := *last.DeepCopy()
		repeat.Gates = gates
		b.steps = append(b.steps, repeat)
	}
}

// addBackgroundAnalysis turns a background analysis into checks at every step from first on.
func (b *canaryBuilder) addBackgroundAnalysis(analysis *argoAnalysis, first int) {
	const path = canaryPath + ".analysis"
	b.lose(path, "nothing is measured in the background, so its checks are at each step")
	gates := b.r.gates(b.source, path, analysis)
	if len(b.steps) == 0 {
		b.percent = 100
		b.addStep(path)
	}
	b.steps[first].Approval = cmp.Or(b.steps[first].Approval, gates.Approval)
	for i := first; i < len(b.steps); i++ {
		for _, check := range gates.Checks {
			if soak := b.steps[i].Soak; soak != nil && check.Interval != nil && check.Count == 0 {
				check.Count = int32(min(soak.Duration/check.Interval.Duration, maxMeasurements))
			}
			b.addCheck(path, &b.steps[i].Gates, check)
		}
	}
}

func (h *argoHeaderRoute) match(s source, path string) (m v1alpha1.Match) {
	for i, from := range h.Match {
		ways := []string{from.HeaderValue.Exact, from.HeaderValue.Prefix, from.HeaderValue.Regex}
		if len(slices.DeleteFunc(ways, func(way string) bool { return way == "" })) != 1 {
			s.refuse(index(path, i)+".headerValue", "needs one of exact, prefix and regex")
		}
		header := v1alpha1.ValueMatch{Name: from.HeaderName, Value: from.HeaderValue.Exact}
		if header.Value == "" {
			header.Type = "RegularExpression"
			header.Value = cmp.Or(from.HeaderValue.Regex, "^"+regexp.QuoteMeta(from.HeaderValue.Prefix)+".*")
		}
		m.Headers = append(m.Headers, header)
	}
	return m
}
