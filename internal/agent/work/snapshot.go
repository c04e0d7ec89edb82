package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/pods"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// snapshot is what the cache shows of one Release: the view that decisions are made on, and the objects behind it.
// Those are the cache's own, and must not be changed.
type snapshot struct {
	*workload.Observed
	work    *v1alpha1.Work
	holder  mark.Holder
	objects map[*workload.Object]client.Object
	// sets holds the Release's ReplicaSets by the UID of their Deployment.
	sets      map[types.UID][]*appsv1.ReplicaSet
	pods      []corev1.Pod
	checkJobs []*batchv1.Job
	// admitted holds the pod template that a repair has to apply, where the manifest's own would restart the pods.
	admitted map[*workload.Object]map[string]any
	// guarded holds the workloads that are to have a guard, and guardsDue is set until the pass has seen to them.
	guarded   []guard.Workload
	guardsDue bool
	// blindToCordons is set if the order needs nodes watched, and the agent has no right to that.
	blindToCordons bool
}

func takeSnapshot(
	ctx context.Context, cache *watch.Cache, work *v1alpha1.Work, holder mark.Holder,
	record apply.Record, recorded bool,
) (*snapshot, error) {
	var (
		deployments  appsv1.DeploymentList
		replicaSets  appsv1.ReplicaSetList
		statefulSets appsv1.StatefulSetList
		daemonSets   appsv1.DaemonSetList
		jobs         batchv1.JobList
		podList      corev1.PodList
		err          error
	)
	for _, list := range []client.ObjectList{&deployments, &replicaSets, &statefulSets, &daemonSets, &jobs, &podList} {
		err = errors.Join(err, cache.List(ctx, work.Name, list))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the cache: %w", err)
	}
	s := &snapshot{
		Observed: workload.Observe(record.Record, recorded), work: work, holder: holder, pods: podList.Items,
		objects: map[*workload.Object]client.Object{}, sets: byController(replicaSets.Items),
		admitted: map[*workload.Object]map[string]any{},
	}
	slices.SortFunc(deployments.Items, func(a, b appsv1.Deployment) int { return cmp.Compare(a.Name, b.Name) })
	for i := range deployments.Items {
		d := &deployments.Items[i]
		s.add(payload.Deployment, d, describeDeployment(d, s.sets[d.UID]))
	}
	for i := range statefulSets.Items {
		s.add(payload.StatefulSet, &statefulSets.Items[i], describeStatefulSet(&statefulSets.Items[i], s.pods))
	}
	for i := range daemonSets.Items {
		s.add(payload.DaemonSet, &daemonSets.Items[i], describeDaemonSet(&daemonSets.Items[i]))
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; job.Annotations[mark.Check] != "" {
			s.checkJobs = append(s.checkJobs, job)
		} else {
			s.add(payload.Job, job, describeJob(job))
		}
	}
	if err := s.addAutoscalers(ctx, cache, record.Inventory); err != nil {
		return nil, err
	}
	s.Complete()
	s.Restarts = map[string]int32{}
	for i := range s.pods {
		s.Restarts[s.pods[i].Labels[v1alpha1.LabelRevision]] += pods.Restarts(&s.pods[i])
	}
	return s, nil
}

func byController(sets []appsv1.ReplicaSet) map[types.UID][]*appsv1.ReplicaSet {
	owned := map[types.UID][]*appsv1.ReplicaSet{}
	for i := range sets {
		if owner := metav1.GetControllerOfNoCopy(&sets[i]); owner != nil {
			owned[owner.UID] = append(owned[owner.UID], &sets[i])
		}
	}
	return owned
}

func (s *snapshot) add(kind string, obj client.Object, view *workload.Object) {
	ref, marks := payload.Ref{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}, obj.GetAnnotations()
	// A label is not enough: people copy workloads, and operators copy labels to what they create.
	adopted := marks[mark.Self] == "" && marks[mark.Intent] != ""
	if marks[mark.Self] != client.ObjectKeyFromObject(obj).String() && !adopted && !lists(s.work, ref.String()) {
		return
	}
	s.objects[view] = obj
	if primary := primaryOf(obj); primary != "" {
		ref.Name = primary
		w := s.Ensure(ref.String(), ref)
		w.Secondaries = append(w.Secondaries, view)
		return
	}
	s.Ensure(ref.String(), ref).Primary = view
}

// deployment returns the object behind a view, or nil if that is of another kind.
func (s *snapshot) deployment(view *workload.Object) *appsv1.Deployment {
	d, _ := s.objects[view].(*appsv1.Deployment)
	return d
}

// labelAdoptedReplicaSets brings into the cache the ReplicaSets of adopted Deployments, whose pod templates have no
// label of Slipway's.
func (s *snapshot) labelAdoptedReplicaSets(ctx context.Context, in *scope) error {
	for view := range s.objects {
		d := s.deployment(view)
		if d == nil || mark.HolderOf(&d.Spec.Template) == s.holder || !view.HidesReplicaSets() {
			continue
		}
		sets, err := listReplicaSets(ctx, in.live, d)
		if err != nil {
			return err
		}
		for _, set := range sets {
			if err := in.writer.Label(ctx, set, nil); err != nil {
				return fmt.Errorf("labelling ReplicaSet %s: %w", set.Name, err)
			}
		}
	}
	return nil
}

// listReplicaSets reads from the API server the ReplicaSets that a Deployment controls.
func listReplicaSets(ctx context.Context, live client.Reader, d *appsv1.Deployment) ([]*appsv1.ReplicaSet, error) {
	sets, err := selectedReplicaSets(ctx, live, d)
	return byController(sets)[d.UID], err
}

// selectedReplicaSets reads from the API server the ReplicaSets that a Deployment's selector matches.
func selectedReplicaSets(ctx context.Context, live client.Reader, d *appsv1.Deployment) ([]appsv1.ReplicaSet, error) {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var list appsv1.ReplicaSetList
	err = live.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the ReplicaSets of %s: %w", d.Name, err)
	}
	return list.Items, nil
}

// compare completes the view with what depends on the order: which objects have drifted from it, and whether admission
// would let a hand-over end.
func (s *snapshot) compare(ctx context.Context, in *scope, order workload.Order) error {
	for _, c := range order.Workloads {
		w := s.Of(c)
		if w.HandingOver() {
			continue
		}
		for _, view := range w.Objects() {
			if manifest, known := c.ManifestFor(w, view); known {
				if err := s.compareObject(ctx, in, view, manifest); err != nil {
					return err
				}
			}
		}
		if source := c.HandOverSource(w); source != nil && !w.Stalled {
			w.Admission = admitHandOver(ctx, in, s, c, source)
		}
	}
	return nil
}

func (s *snapshot) compareObject(ctx context.Context, in *scope, view *workload.Object, m workload.Manifest) error {
	have := s.objects[view]
	want, err := build(in.writer, m, have)
	if err != nil {
		return err
	}
	view.OwnsReplicas = m.Shared && apply.OwnsReplicas(have)
	// Letting go of a count takes a write of the whole object too.
	view.Current = in.holds(ctx, want, have) && !view.OwnsReplicas
	// Stray marks are no reason to repair a template sooner than that is due.
	if view.Current && len(strayMarks(want, have)) > 0 {
		view.Current = !apply.OwnsTemplate(have, want)
	}
	if !view.Current && view.Hash == m.Version.Hash && !view.Terminating {
		view.Repair, s.admitted[view] = rehearseRepair(ctx, in, view, want, have)
	}
	return nil
}
