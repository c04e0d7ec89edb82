package render

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// prepareHooks leaves out the hooks that never run, and makes one Job of each run that is left.
func (d *draft) prepareHooks(all []*unstructured.Unstructured) (objects []*unstructured.Unstructured) {
	r := d.revision
	taken := object.NewSet(all)
	addJob := func(job, from *unstructured.Unstructured) {
		if id := object.CanonicalID(job); taken[id] != nil {
			d.errs.AddObject(object.CanonicalID(from), "is a hook that runs as %s, and that name is taken", id)
			return
		}
		taken[object.CanonicalID(job)] = job
		objects = append(objects, job)
	}
	for _, given := range all {
		o := given
		switch {
		case leftOut(o):
			r.leftOut = append(r.leftOut, o)
			continue
		case object.KindOf(o) == "Pod" && len(eventsOf(o)) > 0:
			o = jobFor(given)
			addJob(o, given)
		default:
			objects = append(objects, o)
		}
		if second := secondRun(o); second != nil {
			addJob(second, given)
		}
	}
	return objects
}

// jobFor returns a Job that runs a hook Pod.
func jobFor(pod *unstructured.Unstructured) *unstructured.Unstructured {
	podMetadata := map[string]any{}
	for _, name := range []string{"labels", "annotations"} {
		podMetadata[name] = runtime.DeepCopyJSONValue(object.Value(pod.Object, "metadata", name))
	}
	for key := range object.Map(podMetadata, "annotations") {
		if steersTools(key) {
			delete(object.Map(podMetadata, "annotations"), key)
		}
	}
	podSpec := object.EnsureMap(pod.Object, "spec")
	spec := map[string]any{"template": map[string]any{"metadata": podMetadata, "spec": podSpec}}
	if object.String(podSpec, "restartPolicy") != string(corev1.RestartPolicyOnFailure) {
		podSpec["restartPolicy"] = string(corev1.RestartPolicyNever)
		spec["backoffLimit"] = int64(0)
	}
	job := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "batch/v1", "kind": payload.Job, "metadata": pod.Object["metadata"], "spec": spec,
	}}
	object.DropNulls(job.Object)
	job.SetName(jobName(pod.GetName(), ""))
	return job
}

// secondRun returns the Job <name>-post for a hook Job that asks to run both before and after the components, or nil.
func secondRun(o *unstructured.Unstructured) *unstructured.Unstructured {
	if !payload.IsWorkload(o) || o.GetKind() != payload.Job {
		return nil
	}
	var again []string
	for _, occasion := range []string{"install", "upgrade"} {
		if stages := eventsOf(o).stages(occasion); slices.Index(stages, StageAfter) > 0 {
			again = append(again, "post-"+occasion)
		}
	}
	if len(again) == 0 {
		return nil
	}
	second := o.DeepCopy()
	second.SetName(jobName(o.GetName(), "-post"))
	annotations := object.Map(second.Object, "metadata", "annotations")
	annotations[helmHook] = strings.Join(again, ",")
	delete(annotations, argoHook)
	return second
}

// jobName shortens a name to fit the label that a Job's pods get.
func jobName(name, suffix string) string {
	return strings.TrimRight(name[:min(len(name), validation.LabelValueMaxLength-len(suffix))], "-.") + suffix
}

// checkHookOrder refuses an `after` that the hooks' own order does not bring about.
func checkHookOrder(
	components []Component, entries map[payload.Ref]generate.Entry, hooks map[payload.Ref]Hook, errs *object.Errors,
) {
	placeOf := func(ref payload.Ref) (Hook, bool) {
		if hook, ok := hooks[ref]; ok && ref.Kind == payload.Job {
			return hook, true
		}
		return Hook{Install: StageAlongside, Upgrade: StageAlongside}, false
	}
	for _, c := range components {
		for _, ref := range c.After {
			later, laterIsHook := placeOf(c.Ref)
			earlier, earlierIsHook := placeOf(ref)
			byWeight := cmp.Or(cmp.Compare(earlier.Weight, later.Weight), cmp.Compare(ref.String(), c.Ref.String()))
			inOrder := func(first, second Stage) bool {
				return first < second || second == StageNever ||
					(first == second && laterIsHook && earlierIsHook && byWeight < 0)
			}
			agrees := inOrder(earlier.Install, later.Install) && inOrder(earlier.Upgrade, later.Upgrade)
			if (laterIsHook || earlierIsHook) && !agrees {
				errs.AddField(entries[c.Ref].Path+".after", "the hook annotations do not run %s after %s: "+
					"change those, or take them off to order the Job with `after`", c.Ref.ID(), ref.ID())
			}
		}
	}
}
