package convert

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const (
	kruiseGroup  = "rollouts.kruise.io"
	kruisePrefix = kruiseGroup + "/"
	// kruiseGracePeriod is the default of gracePeriodSeconds.
	kruiseGracePeriod = 3
)

// kruiseRollout is v1beta1's spec.
type kruiseRollout struct {
	WorkloadRef workloadRef `json:"workloadRef"`
	Disabled    bool        `json:"disabled"`
	Strategy    struct {
		Paused    bool            `json:"paused"`
		Canary    *kruiseCanary   `json:"canary"`
		BlueGreen *kruiseStrategy `json:"blueGreen"`
	} `json:"strategy"`
}

type kruiseCanary struct {
	kruiseStrategy
	Extra bool `json:"enableExtraWorkloadForCanary"`
}

type kruiseStrategy struct {
	Steps             []kruiseStep        `json:"steps"`
	FailureThreshold  *intstr.IntOrString `json:"failureThreshold"`
	TrafficRoutingRef string              `json:"trafficRoutingRef"`
	TrafficRoutings   []kruiseRouting     `json:"trafficRoutings"`
}

type kruiseRouting struct {
	Service            string `json:"service"`
	GracePeriodSeconds int32  `json:"gracePeriodSeconds"`
	Gateway            *struct {
		HTTPRouteName string `json:"httpRouteName"`
	} `json:"gateway"`
	Ingress           json.RawMessage `json:"ingress"`
	CustomNetworkRefs json.RawMessage `json:"customNetworkRefs"`
}

// kruiseFields has the places that differ between the two versions.
type kruiseFields struct{ workloadRef, routingRef, traffic string }

func (r *rollouts) readKruise(s source) {
	from, fields, ok := r.decodeKruise(s)
	if !ok {
		return
	}
	ref := from.WorkloadRef
	workload := r.workload(s, fields.workloadRef, ref, payload.Deployment, payload.StatefulSet, payload.DaemonSet)
	c := v1alpha1.Component{Name: ref.Name, Paused: from.Strategy.Paused}
	// Kruise rolls nothing back by itself.
	c.Rollout.OnFailure = v1alpha1.FailurePause
	r.readKruiseWorkload(s, ref.Kind, workload, &c)
	b := kruiseBuilder{stepList: stepList{source: s}, fields: fields, workload: r.treat(ref.Kind, workload)}
	switch canary, blueGreen := from.Strategy.Canary, from.Strategy.BlueGreen; {
	case (canary == nil) == (blueGreen == nil):
		s.refuse("spec.strategy", "needs either canary or blueGreen")
	case from.Disabled:
		s.lose("spec.strategy", "the Rollout is disabled, so the component has no steps, and is not paused")
		c.Paused = false
	case canary != nil:
		b.path = canaryPath
		b.extra = canary.Extra && ref.Kind == payload.Deployment
		if canary.Extra && !b.extra && s.GroupVersionKind().Version != "v1alpha1" {
			s.lose(canaryPath+".enableExtraWorkloadForCanary", "applies to a Deployment alone, as in Kruise")
		}
		b.read(&canary.kruiseStrategy, &c.Rollout)
	case ref.Kind != payload.Deployment:
		s.refuse(blueGreenPath, "needs a Deployment, as in Kruise")
	default:
		b.path = blueGreenPath
		b.extra = true
		b.read(blueGreen, &c.Rollout)
	}
	r.addComponent(s, ref.Kind, c)
}

// decodeKruise reads either version as v1beta1, and keeps the Rollout's metadata.
func (r *rollouts) decodeKruise(s source) (kruiseRollout, kruiseFields, bool) {
	s.expectVersion("v1beta1", "v1alpha1")
	if s.GroupVersionKind().Version == "v1alpha1" {
		from, ok := decode[kruiseAlphaRollout](s)
		r.keepMeta(s, s.meta(kruisePrefix, kruiseStyle, kruiseRoutingRef))
		fields := kruiseFields{"spec.objectRef.workloadRef", "metadata.annotations[" + kruiseRoutingRef + "]", "weight"}
		return from.upgrade(s.GetAnnotations()), fields, ok
	}
	from, ok := decode[kruiseRollout](s)
	r.keepMeta(s, s.meta(kruisePrefix))
	fields := kruiseFields{"spec.workloadRef", canaryPath + ".trafficRoutingRef", "traffic"}
	if from.Strategy.BlueGreen != nil {
		fields.routingRef = blueGreenPath + ".trafficRoutingRef"
	}
	return from, fields, ok
}

// readKruiseWorkload takes over what Kruise leaves to the workload, and Slipway takes from the Release.
func (r *rollouts) readKruiseWorkload(
	rollout source, kind string, workload *unstructured.Unstructured, c *v1alpha1.Component,
) {
	if workload == nil {
		if kind == payload.Deployment {
			c.Budget = rollout.rollingBudget("spec", nil, nil)
		}
		return
	}
	s := r.original(workload)
	for _, key := range []string{kruisePrefix + "in-progressing", "batchrelease." + kruisePrefix + "control-info"} {
		if workload.GetAnnotations()[key] != "" {
			s.refuse("metadata.annotations["+key+"]",
				"it was saved in a rollout, with Kruise's strategy in place of yours: import the file that you applied")
			return
		}
	}
	if object.String(workload.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		s.lose("spec.updateStrategy.type", "with OnDelete no step replaces a pod: make it RollingUpdate")
	}
	switch kind {
	case payload.Deployment:
		// A malformed spec is refused, with its field, when the result is verified.
		spec, _ := object.Convert[appsv1.DeploymentSpec](workload.Object["spec"])
		c.Budget = s.deploymentBudget("spec.strategy", spec.Strategy)
		c.Rollout.Deadline = seconds(ptr.Deref(spec.ProgressDeadlineSeconds, 0))
	case payload.StatefulSet:
		rolling := object.Map(workload.Object, "spec", "updateStrategy", "rollingUpdate")
		if partition, _ := rolling["partition"].(int64); partition > 0 {
			s.lose("spec.updateStrategy.rollingUpdate.partition",
				"is set to 0: Kruise lowers it step by step, and Slipway would leave the pods below it as they are")
			rolling["partition"] = int64(0)
		}
	}
}

// The annotations that hold in v1alpha1 what v1beta1 has fields for.
const (
	kruiseStyle      = kruisePrefix + "rolling-style"
	kruiseRoutingRef = kruisePrefix + "trafficrouting"
)

type kruiseAlphaRollout struct {
	ObjectRef struct {
		WorkloadRef workloadRef `json:"workloadRef"`
	} `json:"objectRef"`
	Disabled bool `json:"disabled"`
	Strategy struct {
		Paused bool `json:"paused"`
		Canary *struct {
			Steps            []kruiseAlphaStep   `json:"steps"`
			FailureThreshold *intstr.IntOrString `json:"failureThreshold"`
			TrafficRoutings  []kruiseRouting     `json:"trafficRoutings"`
		} `json:"canary"`
	} `json:"strategy"`
}

type kruiseAlphaStep struct {
	Replicas *intstr.IntOrString `json:"replicas"`
	Weight   *int                `json:"weight"`
	Matches  []v1alpha1.Match    `json:"matches"`
	Pause    *kruisePause        `json:"pause"`
}

func (a kruiseAlphaRollout) upgrade(annotations map[string]string) kruiseRollout {
	to := kruiseRollout{WorkloadRef: a.ObjectRef.WorkloadRef, Disabled: a.Disabled}
	to.Strategy.Paused = a.Strategy.Paused
	from := a.Strategy.Canary
	if from == nil {
		return to
	}
	canary := &kruiseCanary{Extra: !strings.EqualFold(annotations[kruiseStyle], "partition")}
	canary.FailureThreshold = from.FailureThreshold
	canary.TrafficRoutings = from.TrafficRoutings
	canary.TrafficRoutingRef = annotations[kruiseRoutingRef]
	for _, step := range from.Steps {
		upgraded := kruiseStep{Replicas: step.Replicas, Matches: step.Matches, Pause: step.Pause}
		if step.Weight != nil {
			upgraded.Traffic = percent(*step.Weight)
		}
		canary.Steps = append(canary.Steps, upgraded)
	}
	to.Strategy.Canary = canary
	return to
}
