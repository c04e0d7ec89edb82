package convert

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/traffic"
)

type argoBlueGreen struct {
	ActiveService         string        `json:"activeService"`
	PreviewService        string        `json:"previewService"`
	PreviewReplicaCount   *int32        `json:"previewReplicaCount"`
	AutoPromotionEnabled  *bool         `json:"autoPromotionEnabled"`
	AutoPromotionSeconds  int32         `json:"autoPromotionSeconds"`
	ScaleDownDelaySeconds *int32        `json:"scaleDownDelaySeconds"`
	PrePromotionAnalysis  *argoAnalysis `json:"prePromotionAnalysis"`
	PostPromotionAnalysis *argoAnalysis `json:"postPromotionAnalysis"`
}

func (r *rollouts) argoBlueGreen(
	s source, from *argoBlueGreen, workload *unstructured.Unstructured,
) v1alpha1.ComponentRollout {
	routed := r.blueGreenServices(s, from, workload)
	l := stepList{source: s}
	add := func(path, name string, replicas intstr.IntOrString, share int, gates v1alpha1.Gates) {
		step := v1alpha1.Step{Name: name, Replicas: &replicas, Gates: gates}
		if routed {
			step.Traffic = percent(share)
		}
		l.add(path, step)
	}
	all := intstr.FromString(percent(100))
	previewed := all
	if from.PreviewReplicaCount != nil {
		previewed = intstr.FromInt32(*from.PreviewReplicaCount)
	}
	const countPath = blueGreenPath + ".previewReplicaCount"
	preview := r.gates(s, blueGreenPath+".prePromotionAnalysis", from.PrePromotionAnalysis)
	delay := seconds(from.AutoPromotionSeconds)
	if !ptr.Deref(from.AutoPromotionEnabled, true) {
		preview.Approval = &v1alpha1.ApprovalGate{}
		if delay != nil {
			s.lose(blueGreenPath+".autoPromotionSeconds", "has no effect without autoPromotionEnabled")
		}
		delay = nil
	}
	// Argo's delay begins after the analysis, while a step's checks run during its soak.
	if !preview.Any() {
		preview.Soak, delay = delay, nil
	}
	add(countPath, "preview", previewed, 0, preview)
	if delay != nil {
		add(countPath, "delay", previewed, 0, v1alpha1.Gates{Soak: delay})
	}
	// Requests would go to each new pod as it gets ready, and Argo switches them only once all are.
	if routed && previewed != all {
		add(blueGreenPath, "scaled", all, 0, v1alpha1.Gates{})
	}
	promoted := r.gates(s, blueGreenPath+".postPromotionAnalysis", from.PostPromotionAnalysis)
	promoted.Soak = seconds(ptr.Deref(from.ScaleDownDelaySeconds, argoScaleDownDelay))
	if routed || promoted.Any() {
		add(blueGreenPath, "promoted", all, 100, promoted)
	}
	to := v1alpha1.ComponentRollout{Canary: v1alpha1.CanaryExtra, Steps: l.steps}
	r.treat(payload.Deployment, workload).explainSteps(s, blueGreenPath, to)
	return to
}

// blueGreenServices says what becomes of the two Services, and reports whether the active one can be steered.
func (r *rollouts) blueGreenServices(s source, from *argoBlueGreen, workload *unstructured.Unstructured) (routed bool) {
	const active, preview = blueGreenPath + ".activeService", blueGreenPath + ".previewService"
	if from.ActiveService == "" {
		s.refuse(active, "is missing")
	}
	if !r.treat(payload.Deployment, workload).routed(from.ActiveService) {
		s.lose(active, "the new pods get requests before they are promoted: %s", noRoute)
		if from.PreviewService != "" {
			s.lose(preview, selectsAll)
		}
		return false
	}
	canary := traffic.CanaryName(from.ActiveService)
	if from.PreviewService == canary {
		r.foldCanary(s, preview, from.ActiveService, canary)
	} else if from.PreviewService != "" {
		s.lose(preview, "this Service no longer selects the new pods alone; during a rollout, %s does", canary)
	}
	r.treat(payload.Deployment, workload).compareServices(s, active, from.ActiveService)
	return true
}
