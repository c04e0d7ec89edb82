package work

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/workload"
)

// The dry runs here tell what admission makes of a hand-over.

const altersTemplate = "admission would change their template"

// beginning names a hand-over's first step, which comes again each time that it has broken off.
const beginning = "begin"

// mayRepeat reports whether a step is due, or has been undone so often that it must wait.
func (h *handOver) mayRepeat(step string, running *appsv1.ReplicaSet) bool {
	wait := h.in.writer.Repairs().OfStep(h.deployments[h.w.Primary.Name], step+string(running.UID))
	if wait > 0 {
		h.objection = "someone keeps undoing the hand-over"
		h.in.notes.lookAgain(wait)
	}
	return wait == 0
}

func (h *handOver) took(step string, running *appsv1.ReplicaSet) {
	h.in.writer.Repairs().Stepped(h.deployments[h.w.Primary.Name], step+string(running.UID))
}

// admitHandOver says whether a hand-over from a source can begin. If it is skipped, that is noted.
func admitHandOver(
	ctx context.Context, in *scope, seen *snapshot, c *workload.Component, source *workload.Object,
) workload.Admission {
	item := apply.WorkloadItem(c.Ref)
	h, err := observeHandOver(ctx, in, seen, seen.Of(c))
	if !in.notes.ok(item, err) {
		return workload.TemplateUntried
	}
	running := h.running(h.w.Secondary(source.Hash))
	if running == nil {
		// The cache is behind.
		return workload.TemplateUntried
	}
	admission := workload.TemplateAltered
	if h.mayRepeat(beginning, running) {
		admission, err = h.rehearse(ctx, source, running)
	}
	switch {
	case !in.notes.ok(item, err) || admission == workload.TemplateUntried:
	case c.BeginsHandOver(admission):
		h.took(beginning, running)
	default:
		in.notes.notice(item, "its pods stay in Deployment "+source.Name+": "+h.objection)
		in.notes.lookAgain(retryAdmission)
	}
	return admission
}

// rehearse makes dry runs of the writes that move a source's pods.
func (h *handOver) rehearse(
	ctx context.Context, source *workload.Object, running *appsv1.ReplicaSet,
) (workload.Admission, error) {
	writer, primary, from := h.in.writer, h.deployments[h.w.Primary.Name], h.deployments[source.Name]
	if mark.Pinned(from) == nil {
		return h.verdictOn(apply.Refusal("its annotation " + mark.Template + " cannot be read"))
	}
	for _, inherits := range []bool{false, true} {
		want, err := heir(h.in.holder, primary, from, inherits)
		if err == nil {
			_, err = writer.Rehearse(ctx, want)
		}
		if err != nil {
			return h.verdictOn(err)
		}
	}
	owners := []metav1.OwnerReference{controllerRef(primary, "Deployment")}
	if _, err := writer.TryReplace(ctx, running, apply.Replacement{Owners: owners}); err != nil {
		return h.verdictOn(err)
	}
	paused, err := writer.TryReplace(ctx, from, apply.Replacement{Paused: new(true)})
	if err != nil {
		return h.verdictOn(err)
	}
	admission, err := h.tryTemplate(ctx, running)
	if admission == workload.TemplateKept && !equality.Semantic.DeepEqual(*paused, from.Spec.Template) {
		// That does no harm on the way forward, but there would be no way back.
		h.objection = altersTemplate
		return workload.TemplateAmended, nil
	}
	return admission, err
}

// tryTemplate finds out whether the primary can have the template of a ReplicaSet, and be unpaused with it.
func (h *handOver) tryTemplate(ctx context.Context, running *appsv1.ReplicaSet) (workload.Admission, error) {
	first, err := h.admitted(ctx, templateOf(running))
	if err != nil {
		return h.verdictOn(err)
	}
	if equality.Semantic.DeepEqual(first, templateOf(running)) {
		return workload.TemplateKept, nil
	}
	h.objection = altersTemplate
	second, err := h.admitted(ctx, first)
	if err != nil {
		return h.verdictOn(err)
	}
	amended := templateFor(running, first)
	inSet, err := h.in.writer.TryReplace(ctx, running, apply.Replacement{Template: amended})
	if err != nil {
		return h.verdictOn(err)
	}
	if !equality.Semantic.DeepEqual(second, first) || !equality.Semantic.DeepEqual(inSet, amended) {
		return workload.TemplateAltered, nil
	}
	h.amended = first
	return workload.TemplateAmended, nil
}

// admitted returns what admission makes of a pod template in the first write to the primary that changes it.
func (h *handOver) admitted(ctx context.Context, template *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	primary := h.deployments[h.w.Primary.Name]
	if !equality.Semantic.DeepEqual(*template, primary.Spec.Template) {
		result, err := h.in.writer.TryReplace(ctx, primary, apply.Replacement{Template: template, Paused: new(true)})
		if err != nil || !equality.Semantic.DeepEqual(result, template) {
			return result, err
		}
	}
	return h.in.writer.TryReplace(ctx, primary, apply.Replacement{Template: template, Paused: new(false)})
}

// verdictOn turns a refusal into TemplateAltered. Any other error may pass.
func (h *handOver) verdictOn(err error) (workload.Admission, error) {
	if !apply.Rejects(err) {
		return workload.TemplateUntried, err
	}
	h.objection = err.Error()
	return workload.TemplateAltered, nil
}
