package work

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/workload"
)

// executor turns package workload's actions into writes. It decides nothing.
type executor struct {
	in        *scope
	seen      *snapshot
	inventory inventory
	barrier   *watch.Barrier
}

// perform takes the steps, and unsettles each one that fails or changes the member. A failure holds up no other
// workload, unless it is the record's.
func (e executor) perform(ctx context.Context, steps []workload.Step) error {
	for i := range steps {
		step, writes := &steps[i], e.barrier.Size()
		err := inTurn(step.Actions, func(action workload.Action) error {
			return e.in.notes.refusal(step.Workload, action, e.do(ctx, step.Workload, action))
		})
		if errors.Is(err, apply.ErrUnrecorded) {
			return err
		}
		noteRivals(e.in, step.Workload)
		if !e.in.notes.ok(apply.WorkloadItem(step.Workload.Ref), err) || e.barrier.Size() != writes {
			step.Settled = false
		}
	}
	return nil
}

// continueHandOvers takes each hand-over that has begun a step further.
func (e executor) continueHandOvers(ctx context.Context) {
	for _, w := range e.seen.Workloads {
		if !w.HandingOver() {
			continue
		}
		item := apply.WorkloadItem(w.Ref)
		h, err := observeHandOver(ctx, e.in, e.seen, w)
		if !e.in.notes.ok(item, err) {
			continue
		}
		if moves, err := h.advance(ctx); e.in.notes.ok(item, err) && !moves {
			w.Stall()
			e.in.notes.notice(item, "it stays paused in the middle of taking over its pods: "+h.objection)
			e.in.notes.lookAgain(retryAdmission)
		}
	}
}

// inTurn does the actions until one fails.
func inTurn(actions []workload.Action, do func(workload.Action) error) error {
	for _, action := range actions {
		if err := do(action); err != nil {
			return err
		}
	}
	return nil
}

func (e executor) do(ctx context.Context, w *workload.Workload, action workload.Action) error {
	writer, objects := e.in.writer, e.seen.objects
	switch a := action.(type) {
	case workload.Create:
		return e.create(ctx, a)
	case workload.Update:
		return e.update(ctx, a)
	case workload.Scale:
		obj := objects[a.Object]
		scale := func() error { return writer.Scale(ctx, obj, a.Replicas) }
		return e.in.rescale(ctx, obj, a.Object.Replicas, a.Replicas, scale)
	case workload.YieldReplicas:
		return writer.Scale(ctx, objects[a.Object], a.Object.Replicas)
	case workload.Delete:
		return deleteWorkload(ctx, e.in, w, a, objects[a.Object])
	case workload.Disown:
		return writer.Disown(ctx, objects[a.Object])
	case workload.DeleteAutoscaler:
		return e.deleteAutoscaler(ctx, w, a.Name)
	case workload.DeletePod:
		return e.deletePod(ctx, client.ObjectKey{Namespace: w.Ref.Namespace, Name: a.Name})
	case workload.SetTTL:
		return e.setTTL(ctx, objects[a.Object], a.Seconds)
	case workload.Pause:
		return e.beginHandOver(ctx, w, a.HandOver)
	case workload.Unpause:
		return setPaused(ctx, writer, e.seen.deployment(a.Object), false)
	}
	return fmt.Errorf("the agent cannot carry out a %T", action)
}

func (e executor) create(ctx context.Context, a workload.Create) error {
	want, err := build(e.in.writer, a.Manifest, nil)
	if err != nil {
		return err
	}
	if !e.in.mayCreate(want) {
		return nil
	}
	if a.Manifest.Secondary {
		// The preflight has checked only the user's own names. This one may belong to someone else.
		if _, err := e.in.lookUp(ctx, apply.ItemOf(want)); err != nil {
			return err
		}
	}
	return e.in.writer.Apply(ctx, withHashLabel(withCount(want, a.Replicas)), nil)
}

func (e executor) update(ctx context.Context, a workload.Update) error {
	have := e.seen.objects[a.Object]
	want, err := build(e.in.writer, a.Manifest, have)
	if err != nil {
		return err
	}
	if a.Surge > 0 {
		want = gently(want, a.Surge, ptr.Deref(a.Replicas, a.Object.Replicas))
	}
	if err := reclaimUndone(ctx, e.in.writer, want, have); err != nil {
		return err
	}
	if template := e.seen.admitted[a.Object]; template != nil {
		want = object.WithSpec(want, "template", template)
	}
	if a.Resume && !a.Manifest.Pauses() {
		want = object.WithSpec(want, "paused", false)
	}
	return e.in.writer.Apply(ctx, withHashLabel(withCount(want, a.Replicas)), have)
}

func withCount(want *unstructured.Unstructured, replicas *int32) *unstructured.Unstructured {
	if replicas == nil {
		return want
	}
	return object.WithSpec(want, "replicas", *replicas)
}

func (e executor) beginHandOver(ctx context.Context, w *workload.Workload, hash string) error {
	primary := e.seen.deployment(w.Primary)
	want, err := heir(e.in.holder, primary, e.seen.deployment(w.Secondary(hash)), false)
	if err != nil {
		return err
	}
	return e.in.writer.Apply(ctx, want, primary)
}

func (e executor) setTTL(ctx context.Context, obj client.Object, seconds int32) error {
	job, _ := obj.DeepCopyObject().(*batchv1.Job)
	job.Spec.TTLSecondsAfterFinished = &seconds
	return client.IgnoreNotFound(e.in.writer.Edit(ctx, obj, job))
}

func (e executor) deletePod(ctx context.Context, key client.ObjectKey) error {
	for i := range e.seen.pods {
		if pod := &e.seen.pods[i]; client.ObjectKeyFromObject(pod) == key {
			return e.in.writer.Delete(ctx, pod, metav1.DeletePropagationBackground)
		}
	}
	return nil
}
