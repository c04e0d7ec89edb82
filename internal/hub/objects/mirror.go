package objects

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/plain"
)

// mirror shows on a Release's objects what the fleet has made of them, and lets those go that have left it.
type mirror struct {
	live   client.Client
	clock  clock.PassiveClock
	events events.EventRecorder
}

// reflect makes one pass over the objects that a Release holds. s is nil until this term has seen its bundle.
func (m *mirror) reflect(ctx context.Context, r *v1alpha1.Release, s *stored, held []*item) error {
	state, err := release.Open(r.Status.Ledger)
	if err != nil || len(held) == 0 {
		return nil // The Release says what is wrong with its ledger.
	}
	var manifests []plain.Manifest
	for _, it := range held {
		if !it.deleted {
			manifests = append(manifests, it.manifest)
		}
	}
	files, current := plain.ViewOf(manifests).Files, s.isIn(r.Status.Sources)
	var errs []error
	for _, it := range held {
		id := plain.IDOf(it.partial)
		name := plain.FileName(id)
		q := question{deleted: it.deleted}
		if payload.IsWorkloadKind(id.GroupKind()) {
			q.workload = payload.Ref{Kind: id.Kind, Namespace: cmp.Or(r.Spec.Namespace, r.Namespace), Name: id.Name}.String()
		}
		if it.deleted {
			q.taken = current && slices.Contains(s.deleted, name)
		} else {
			q.taken = current && bytes.Equal(s.files[name], files[name])
		}
		switch {
		case it.deleted && s != nil && slices.Contains(s.deleted, name) && hasLeft(r, state, q):
			errs = append(errs, plain.LetGo(ctx, m.live, it.partial.DeepCopy()))
		case it.shown == nil || it.shown.runsHere || (it.shown.claimed && !q.taken):
		case q.workload == "":
			errs = append(errs, m.showClaim(ctx, r, it, q))
		case s != nil || r.Status.SpecRevision == "":
			errs = append(errs, m.showWorkload(ctx, r, state, it, q))
			// The view has taken its count out if one of the hub's objects scales it.
			if q.taken && !it.deleted && !bytes.Equal(files[name], it.manifest.Data) {
				errs = append(errs, m.followAutoscalers(ctx, it, state, standingOf(r.Status, state.Ledger, q), q.workload))
			}
		}
	}
	return utilerrors.Flatten(utilerrors.NewAggregate(errs))
}

// hasLeft reports whether an object whose deletion is stored can go. A workload waits until no member has it or is to get it.
func hasLeft(r *v1alpha1.Release, state release.State, q question) bool {
	listed := slices.ContainsFunc(r.Status.Components, func(c v1alpha1.ComponentStatus) bool { return c.Workload == q.workload })
	return q.workload == "" || (q.taken && !listed && !runsAnywhere(state.Ledger, q.workload))
}

func (m *mirror) showClaim(ctx context.Context, r *v1alpha1.Release, it *item, q question) error {
	claim, ok := it.shown.object.DeepCopyObject().(*corev1.PersistentVolumeClaim)
	complete := r.Status.SpecRevision == r.Status.StableRevision && r.Status.ProposedRevision == "" && failureOf(r.Status).Reason == ""
	if !ok || !q.taken || q.deleted || !complete || it.shown.claimed {
		return nil
	}
	describeClaim(claim)
	return m.writeStatus(ctx, it, claim)
}

func (m *mirror) showWorkload(ctx context.Context, r *v1alpha1.Release, state release.State, it *item, q question) error {
	before := it.shown.object
	observed, had := recorded(before)
	stalled := meta.FindStatusCondition(had, v1alpha1.ConditionStalled)
	q.fresh = observed < before.GetGeneration() || (stalled != nil && isRefusal(stalled.Reason))
	q.taken = q.taken || observed == before.GetGeneration()
	s := standingOf(r.Status, state.Ledger, q)
	if _, isJob := before.(*batchv1.Job); isJob {
		s = s.ofJob(r.Status, q.workload)
	}

	after, _ := before.DeepCopyObject().(client.Object)
	var template string
	errHistory := m.writeHistory(ctx, it, s)
	if h := it.shown.history; h != nil {
		template = h.entry.GetName()
	}
	if it.shown.number > 0 {
		setNumber(after, it.shown.number)
	}
	describe(after, s, template, m.clock.Now())
	if err := m.writeStatus(ctx, it, after); err != nil {
		return err
	}
	if _, has := recorded(after); it.shown.history != nil {
		m.announce(after, had, has)
	}
	return errHistory
}

func (m *mirror) writeStatus(ctx context.Context, it *item, after client.Object) error {
	if equality.Semantic.DeepEqual(it.shown.object, after) {
		return nil
	}
	if err := m.live.Status().Update(ctx, after); err != nil {
		return err
	}
	after.SetManagedFields(nil)
	it.shown.object = after
	return nil
}

// writeHistory does not wait for a revision, so that `kubectl rollout undo` right after a change takes back that change.
func (m *mirror) writeHistory(ctx context.Context, it *item, s standing) error {
	h := it.shown.history
	if h == nil || it.DeletionTimestamp != nil {
		return nil
	}
	var ready *int32
	if _, counts := h.entry.(*appsv1.ReplicaSet); counts && s.stage == done {
		ready = &s.updated
	}
	digest := fmt.Sprint(h.entry.GetName(), bundle.Digest(h.entry.GetAnnotations()), h.limit, ptr.Deref(ready, -1))
	if digest == it.shown.written {
		return nil
	}
	number, err := h.write(ctx, m.live, it.partial, ready)
	if err != nil {
		return fmt.Errorf("writing the history of %s: %w", plain.IDOf(it.partial), err)
	}
	it.shown.written, it.shown.number = digest, number
	return nil
}

// followAutoscalers writes the count that the fleet's autoscalers want, as one on the hub would: under Copy, the highest. The
// workload then keeps it when its autoscaler is deleted.
func (m *mirror) followAutoscalers(ctx context.Context, it *item, state release.State, s standing, workload string) error {
	if !s.autoscaled || state.Spec == nil {
		return nil
	}
	wanted := s.largest
	if slices.ContainsFunc(state.Spec.Policies, func(p release.Policy) bool {
		return p.Ref.String() == workload && p.Placement.Mode == v1alpha1.PlacementSplit
	}) {
		wanted = s.wanted
	}
	var replicas *int32
	switch w := it.shown.object.(type) {
	case *appsv1.Deployment:
		replicas = w.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = w.Spec.Replicas
	}
	if replicas == nil || *replicas == wanted || wanted == 0 {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, it.shown.object.GetResourceVersion(), wanted)
	return m.live.Patch(ctx, it.partial.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
}

// announce records an event when a workload comes to a gate, fails, or finishes a change.
func (m *mirror) announce(workload client.Object, before, after []metav1.Condition) {
	stateOf := func(conditions []metav1.Condition) metav1.Condition {
		for _, kind := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionReconciling, string(appsv1.DeploymentProgressing)} {
			if c := meta.FindStatusCondition(conditions, kind); c != nil {
				return *c
			}
		}
		return metav1.Condition{}
	}
	was, is := stateOf(before), stateOf(after)
	gates := []string{
		v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonAwaitingConsent, v1alpha1.ReasonSoaking, v1alpha1.ReasonChecking, v1alpha1.ReasonPaused,
	}
	kind, reason := corev1.EventTypeNormal, is.Reason
	switch {
	case was.Reason == is.Reason && (is.Reason != v1alpha1.ReasonAwaitingApproval || was.Message == is.Message):
		return
	case is.Type == v1alpha1.ConditionStalled:
		kind = corev1.EventTypeWarning
	case is.Reason == reasonComplete:
		reason = v1alpha1.ReasonComplete
	case !slices.Contains(gates, is.Reason):
		return
	}
	m.events.Eventf(workload, nil, kind, reason, "Release", "%s", condition.Clip(is.Message, condition.MaxNote))
}
