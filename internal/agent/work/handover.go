package work

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/workload"
)

// handOver observes one workload for workload.HandOver, and turns its actions into writes.
type handOver struct {
	in *scope
	// w is the workload with its ReplicaSets as the API server has them. The cache may lag behind the Deployment
	// controller, and holds no ReplicaSet's template.
	w *workload.Workload
	// deployments and sets hold, by name, what the actions may refer to.
	deployments map[string]*appsv1.Deployment
	sets        map[string]*appsv1.ReplicaSet
	// amended is the template behind TemplateAmended, and objection says why admission does not keep the pods' own.
	amended   *corev1.PodTemplateSpec
	objection string
}

// observeHandOver reads afresh the ReplicaSets of a workload's Deployments.
func observeHandOver(ctx context.Context, in *scope, seen *snapshot, cached *workload.Workload) (*handOver, error) {
	h := &handOver{
		in: in, w: &workload.Workload{ID: cached.ID, Ref: cached.Ref},
		deployments: map[string]*appsv1.Deployment{}, sets: map[string]*appsv1.ReplicaSet{},
	}
	primary := seen.deployment(cached.Primary)
	// Its selector takes in those of the secondaries.
	sets, err := selectedReplicaSets(ctx, in.live, primary)
	if err != nil {
		return nil, err
	}
	controlled := byController(sets)
	for _, view := range cached.Objects() {
		d := seen.deployment(view)
		h.deployments[d.Name] = d
		fresh := describeDeployment(d, controlled[d.UID])
		fresh.Hash, fresh.Pinned = view.Hash, mark.Pinned(d) != nil
		for i, set := range controlled[d.UID] {
			h.sets[set.Name] = set
			fresh.ReplicaSets[i].MatchesPrimary = equality.Semantic.DeepEqual(*templateOf(set), primary.Spec.Template)
		}
		if d == primary {
			h.w.Primary = fresh
		} else {
			h.w.Secondaries = append(h.w.Secondaries, fresh)
		}
	}
	for i := range sets {
		if set := &sets[i]; isParked(set, sets) {
			h.sets[set.Name] = set
			h.w.Primary.Parked = append(h.w.Primary.Parked, describeReplicaSet(set))
		}
	}
	return h, nil
}

// isParked reports whether one of a workload's ReplicaSets is controlled by another.
func isParked(set *appsv1.ReplicaSet, all []appsv1.ReplicaSet) bool {
	return slices.ContainsFunc(all, func(other appsv1.ReplicaSet) bool { return metav1.IsControlledBy(set, &other) })
}

// advance takes the hand-over a step further, or back. It reports false if the member allows neither.
func (h *handOver) advance(ctx context.Context) (bool, error) {
	actions, err := h.decide(ctx)
	if err == nil {
		err = h.perform(ctx, actions)
	}
	if !apply.Rejects(err) {
		return len(actions) > 0 || h.w.Admission != workload.TemplateAltered, err
	}
	// Only what a new hand-over would be skipped for is a reason to back out, or the two would take turns forever.
	if running := h.running(h.w.Source()); running != nil {
		if admission, _ := h.rehearse(ctx, h.w.Source(), running); admission == workload.TemplateAltered {
			h.w.Admission = admission
			actions, _ = h.decide(ctx)
			if h.perform(ctx, actions) == nil && len(actions) > 0 {
				return true, nil
			}
		}
	}
	h.objection = err.Error()
	return false, nil
}

// decide returns the next actions. It makes a dry run only where they depend on one.
func (h *handOver) decide(ctx context.Context) (actions []workload.Action, err error) {
	w, source := h.w, h.w.Source()
	running := h.running(w.Primary, source)
	actions = workload.HandOver(w)
	if running == nil || !w.HandingOver() {
		return actions, nil
	}
	if len(actions) == 0 && w.Primary.Synced && w.Admission == workload.TemplateUntried {
		if w.Admission, err = h.tryTemplate(ctx, running); err != nil {
			return nil, err
		}
		actions = workload.HandOver(w)
	}
	if step := workload.Correction(actions); step != "" && !h.mayRepeat(step, running) {
		w.Admission = workload.TemplateAltered
		actions = workload.HandOver(w)
	}
	backsOut := slices.Contains(actions, workload.Action(workload.Unpause{Object: w.Primary}))
	if backsOut && !w.Primary.HasPods() {
		after, err := h.in.writer.TryReplace(ctx, h.deployments[source.Name], apply.Replacement{Paused: new(false)})
		source.Resumable = err == nil && equality.Semantic.DeepEqual(after, templateOf(running))
		actions = workload.HandOver(w)
	}
	return actions, nil
}

// running returns the first ReplicaSet of these Deployments that has or wants pods, or nil.
func (h *handOver) running(views ...*workload.Object) *appsv1.ReplicaSet {
	for _, view := range views {
		if view == nil {
			continue
		}
		for _, set := range view.ReplicaSets {
			if set.Replicas+set.Pods > 0 {
				return h.sets[set.Name]
			}
		}
	}
	return nil
}

// templateOf returns a ReplicaSet's pod template as its Deployment has it.
func templateOf(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return template
}

// templateFor is the inverse of templateOf.
func templateFor(set *appsv1.ReplicaSet, template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	const key = appsv1.DefaultDeploymentUniqueLabelKey
	template = template.DeepCopy()
	metav1.SetMetaDataLabel(&template.ObjectMeta, key, set.Spec.Template.Labels[key])
	return template
}

func (h *handOver) perform(ctx context.Context, actions []workload.Action) error {
	err := inTurn(actions, func(action workload.Action) error { return h.do(ctx, action) })
	if step := workload.Correction(actions); err == nil && step != "" {
		h.took(step, h.running(h.w.Primary, h.w.Source()))
	}
	return err
}

func (h *handOver) do(ctx context.Context, action workload.Action) error {
	writer := h.in.writer
	switch a := action.(type) {
	case workload.Pause:
		return setPaused(ctx, writer, h.deployments[a.Object.Name], true)
	case workload.Unpause:
		return setPaused(ctx, writer, h.deployments[a.Object.Name], false)
	case workload.Scale:
		return writer.Scale(ctx, h.deployments[a.Object.Name], a.Replicas)
	case workload.DeleteReplicaSet:
		return writer.Delete(ctx, h.sets[a.Name], metav1.DeletePropagationBackground)
	case workload.ParkReplicaSet:
		// If the hand-over breaks off, the history goes with those pods. Were the primary to adopt it again some day,
		// it might find its current template there, and move its pods.
		return h.setOwner(ctx, h.sets[a.ReplicaSet], controllerRef(h.sets[a.Under], "ReplicaSet"))
	case workload.MoveReplicaSet:
		return h.setOwner(ctx, h.sets[a.ReplicaSet], controllerRef(h.deployments[a.Primary.Name], "Deployment"))
	case workload.AmendReplicaSet:
		return writer.Replace(ctx, h.sets[a.Name], apply.Replacement{Template: templateFor(h.sets[a.Name], h.amended)})
	case workload.Inherit:
		primary := h.deployments[a.Primary.Name]
		want, err := heir(h.in.holder, primary, h.deployments[a.From.Name], true)
		if err != nil {
			return err
		}
		return writer.Apply(ctx, want, primary)
	case workload.MatchTemplate:
		template := templateOf(h.sets[a.ReplicaSet])
		return writer.Replace(ctx, h.deployments[a.Primary.Name], apply.Replacement{Template: template})
	case workload.Delete:
		return deleteWorkload(ctx, h.in, h.w, a, h.deployments[a.Object.Name])
	}
	return fmt.Errorf("a hand-over cannot carry out a %T", action)
}

// controllerRef does not block its owner's deletion, which would take a right that a Domain lacks for ReplicaSets.
func controllerRef(owner metav1.Object, kind string) metav1.OwnerReference {
	ref := metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))
	ref.BlockOwnerDeletion = new(kind == "Deployment")
	return *ref
}

// setOwner moves a ReplicaSet, without the marks that it has copied from a secondary. History that the member does
// not let move, as it may not if a policy has banned its image since, is deleted.
func (h *handOver) setOwner(ctx context.Context, set *appsv1.ReplicaSet, owner metav1.OwnerReference) error {
	moved := set.DeepCopy()
	moved.OwnerReferences = []metav1.OwnerReference{owner}
	mark.Set(moved, mark.CellOf, "")
	err := h.in.writer.Edit(ctx, set, moved)
	if view := describeReplicaSet(set); apply.Rejects(err) && view.Replicas+view.Pods == 0 {
		return h.in.writer.Delete(ctx, set, metav1.DeletePropagationBackground)
	}
	return err
}

// setPaused pauses or resumes a Deployment that takes over no pods, or no longer.
func setPaused(ctx context.Context, writer *apply.Writer, d *appsv1.Deployment, paused bool) error {
	changed := d.DeepCopy()
	changed.Spec.Paused = paused
	mark.Set(changed, mark.HandOver, "")
	return writer.Edit(ctx, d, changed)
}

// heir returns the fields that Slipway owns in the primary, paused and with the source's pod template. Until it
// inherits the source's hash and count too, it is vacant. Its digest is no manifest's, so the order's own is applied
// once the hand-over has ended. That also lifts the pause of one that has broken off.
func heir(holder mark.Holder, primary, source *appsv1.Deployment, inherits bool) (*unstructured.Unstructured, error) {
	bare := *primary
	bare.Spec.Template = corev1.PodTemplateSpec{}
	owned, err := appsapply.ExtractDeployment(&bare, mark.Manager)
	if err != nil {
		return nil, fmt.Errorf("reading the fields that Slipway owns: %w", err)
	}
	// It may have been an autoscaler's, and a report would go by that share.
	delete(owned.Annotations, mark.Share)
	hash, replicas := workload.VacantHash, int32(0)
	if inherits {
		hash, replicas = hashOf(source), *source.Spec.Replicas
	}
	owned.WithLabels(holder.Labels()).WithAnnotations(map[string]string{
		mark.Intent: hash, mark.HandOver: hashOf(source), mark.Template: source.Annotations[mark.Template],
		mark.Applied: "hand-over",
	})
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(owned)
	if err != nil {
		return nil, err
	}
	template := mark.Pinned(source)
	pinned := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": template}}}
	if admitted := apply.AdmittedTemplate(source); admitted != nil && apply.OwnsTemplate(source, pinned) {
		template = admitted
	}
	want := object.WithSpec(&unstructured.Unstructured{Object: fields}, "template", template)
	return withHashLabel(object.WithSpec(object.WithSpec(want, "paused", true), "replicas", replicas)), nil
}
