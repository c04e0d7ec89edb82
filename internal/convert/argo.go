package convert

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const (
	argoGroup     = "argoproj.io"
	argoHashLabel = "rollouts-pod-template-hash"
)

type argoRollout struct {
	Replicas                *int32         `json:"replicas"`
	Selector                map[string]any `json:"selector"`
	Template                map[string]any `json:"template"`
	WorkloadRef             *workloadRef   `json:"workloadRef"`
	MinReadySeconds         *int32         `json:"minReadySeconds"`
	RevisionHistoryLimit    *int32         `json:"revisionHistoryLimit"`
	Paused                  bool           `json:"paused"`
	ProgressDeadlineSeconds int32          `json:"progressDeadlineSeconds"`
	ProgressDeadlineAbort   bool           `json:"progressDeadlineAbort"`
	Strategy                struct {
		Canary    *argoCanary    `json:"canary"`
		BlueGreen *argoBlueGreen `json:"blueGreen"`
	} `json:"strategy"`
}

func (r *rollouts) readArgo(s source) {
	s.expectVersion("v1alpha1")
	from, ok := decode[argoRollout](s,
		reason{"blueGreen.maxUnavailable", "bounds Argo's restarts alone; `slipway restart` goes through the steps"},
		reason{"trafficRouting", onlyRoutes},
		reason{"restartAt", "run `slipway restart`"},
	)
	if !ok {
		return
	}
	s.refuseUnfinished()
	c := v1alpha1.Component{Name: s.GetName(), Paused: from.Paused}
	if from.WorkloadRef != nil {
		c.Name = from.WorkloadRef.Name
	}
	workload := r.argoWorkload(s, from)
	switch scaled := r.retarget(s.GetName(), c.Name); {
	case workload != nil:
	case !scaled:
		c.Replicas = new(ptr.Deref(from.Replicas, 1))
	case from.Replicas != nil:
		s.lose("spec.replicas", "the autoscaler sets the count")
	}
	switch canary, blueGreen := from.Strategy.Canary, from.Strategy.BlueGreen; {
	case (canary == nil) == (blueGreen == nil):
		s.refuse("spec.strategy", "needs either canary or blueGreen")
	case canary != nil:
		r.unpin(canary.StableService, canary.CanaryService)
		c.Budget = canary.budget(s)
		c.Rollout = r.argoCanary(s, canary, workload)
	default:
		r.unpin(blueGreen.ActiveService, blueGreen.PreviewService)
		c.Rollout = r.argoBlueGreen(s, blueGreen, workload)
	}
	c.Rollout.Deadline = seconds(from.ProgressDeadlineSeconds)
	// Argo goes back when an analysis fails, and at a missed deadline only if it is told to.
	switch {
	case from.ProgressDeadlineAbort:
	case slices.ContainsFunc(c.Rollout.Steps, func(step v1alpha1.Step) bool { return len(step.Checks) > 0 }):
		s.lose("spec.progressDeadlineAbort", "is not true, yet a missed deadline rolls back, as a failed check does; "+
			"onFailure: Pause holds both")
	default:
		c.Rollout.OnFailure = v1alpha1.FailurePause
	}
	r.addComponent(s, payload.Deployment, c)
}

// refuseUnfinished refuses a Rollout whose template is not the stable one, since a first install goes through no step.
func (s source) refuseUnfinished() {
	var status map[string]any
	_ = json.Unmarshal([]byte(s.Status), &status) // A Rollout that no cluster has seen has none.
	stable, current := object.String(status, "stableRS"), object.String(status, "currentPodHash")
	switch {
	case status["abort"] == true:
		s.refuse("status.abort", "it was saved after an abort, so the rejected pods would be installed with no gate: "+
			"put the stable template back, and save it again")
	case stable != "" && current != "" && stable != current:
		s.refuse("status.currentPodHash", "it was saved in a rollout, so pods that are not yet promoted would be installed "+
			"with no gate: finish or undo the rollout, and save it again")
	}
}

// isArgoKey reports whether a label or an annotation is for Argo Rollouts. Argo CD's stay.
func isArgoKey(key string) bool {
	prefixes := []string{"rollout.", "argo-rollouts.", "notifications.", "notified.notifications."}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix+argoGroup) })
}

// argoWorkload creates a Rollout's Deployment, or updates the one that it refers to. It is nil if there is none.
func (r *rollouts) argoWorkload(s source, from argoRollout) (workload *unstructured.Unstructured) {
	meta := s.metaWithout(isArgoKey)
	switch {
	case from.WorkloadRef != nil:
		r.keepMeta(s, meta)
		if len(from.Template) > 0 {
			s.lose("spec.template", "the Deployment in workloadRef has its own")
		}
		if from.Selector != nil {
			s.lose("spec.selector", "the Deployment in workloadRef has its own")
		}
		workload = r.workload(s, "spec.workloadRef", *from.WorkloadRef, payload.Deployment)
		if workload != nil {
			r.keepOnlyPods(workload)
		}
	case from.Template == nil || from.Selector == nil:
		s.refuse("spec", "needs a template and a selector, or a workloadRef")
	case r.find("apps/v1", "Deployment", s.GetName()) != nil:
		s.refuse("metadata.name", "it becomes a Deployment, and the input has one of this name: leave that one out")
	default:
		workload = &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apps/v1",
			"kind":       "Deployment",
			"spec":       map[string]any{"selector": from.Selector, "template": from.Template},
		}}
		workload.SetName(meta.Name)
		workload.SetNamespace(s.GetNamespace())
		workload.SetLabels(meta.Labels)
		workload.SetAnnotations(meta.Annotations)
		r.manifests = append(r.manifests, workload)
		r.originals[workload] = s.Object
		s.became("", workload, "")
	}
	set := func(field string, value *int32) {
		switch {
		case value == nil:
		case workload == nil && field != "replicas":
			s.lose("spec."+field, "set it in the Deployment")
		case workload == nil:
		case *value < 0 || unstructured.SetNestedField(workload.Object, int64(*value), "spec", field) != nil:
			s.refuse("spec."+field, "cannot be set in the Deployment")
		}
	}
	set("replicas", from.Replicas)
	set("minReadySeconds", from.MinReadySeconds)
	set("revisionHistoryLimit", from.RevisionHistoryLimit)
	return workload
}

// keepOnlyPods leaves a Deployment with what Argo reads of it. The rest had no effect, and would have one now.
func (r *rollouts) keepOnlyPods(workload *unstructured.Unstructured) {
	spec := object.Map(workload.Object, "spec")
	for _, field := range slices.Sorted(maps.Keys(spec)) {
		if field == "selector" || field == "template" {
			continue
		}
		if field != "replicas" || spec[field] != int64(0) {
			r.original(workload).lose("spec."+field, "Argo takes this from the Rollout, and so does the import")
		}
		delete(spec, field)
	}
}

// loseArgoHash lists the places beneath a value that name Argo's label, such as a selector or a variable's source.
func (s source) loseArgoHash(path string, value any) {
	const why = "names the label " + argoHashLabel + ", which no pod has now: use " + v1alpha1.LabelRevision
	switch value := value.(type) {
	case string:
		if strings.Contains(value, argoHashLabel) {
			s.lose(path, why)
		}
	case []any:
		for i, item := range value {
			s.loseArgoHash(index(path, i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			s.loseArgoHash(path+"."+key, key)
			s.loseArgoHash(path+"."+key, value[key])
		}
	}
}

// retarget points a Rollout's autoscalers at its Deployment, and reports whether one of them sets its count.
func (r *rollouts) retarget(rollout, deployment string) (scaled bool) {
	for _, m := range r.manifests {
		spec, _ := m.Object["spec"].(map[string]any)
		for _, field := range []string{"scaleTargetRef", "targetRef"} {
			ref, _ := spec[field].(map[string]any)
			if ref["kind"] == "Rollout" && ref["name"] == rollout && r.local(m) {
				ref["apiVersion"] = "apps/v1"
				ref["kind"] = "Deployment"
				ref["name"] = deployment
				r.advise("%s now scales the Deployment %s", r.originals[m], deployment)
				scaled = scaled || m.GetKind() == "HorizontalPodAutoscaler" || m.GetKind() == "ScaledObject"
			}
		}
	}
	return scaled
}
