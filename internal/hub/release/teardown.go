package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/release"
)

// cleanupTimeout is how long a deletion that is forced, or that holds up a namespace's, waits for members.
const cleanupTimeout = 30 * time.Second

// decideTeardown is decide for a Release that is being deleted. Only a deletion of the Release itself removes
// workloads: one that comes from its namespace or its CRD leaves them running.
func (r *Reconciler) decideTeardown(ctx context.Context, obs *observation, state release.State, hidden []string) (decision, error) {
	var d decision
	object := obs.Release
	uninstalling, err := r.Store.Uninstalling(ctx, "releases")
	switch {
	case err != nil:
		return d, err
	case uninstalling || !controllerutil.ContainsFinalizer(object, v1alpha1.Finalizer):
		d.finished = true
		return d, nil
	case obs.unreadable != nil:
		d.Refusal = release.WaitFor(v1alpha1.ReasonInvalid, obs.unreadable)
		d.finished = store.Abandoned(object)
		return d, nil
	}
	var namespace corev1.Namespace
	if err := r.Store.Live.Get(ctx, client.ObjectKey{Name: object.Namespace}, &namespace); err != nil {
		return d, fmt.Errorf("reading the Release's namespace: %w", err)
	}
	action := v1alpha1.ActionRemove
	if object.Spec.DeletionPolicy == v1alpha1.DeletionKeep || namespace.DeletionTimestamp != nil {
		action = v1alpha1.ActionKeep
	}

	in := state.TeardownInput(obs.Fleet.Members)
	obs.Now = r.Clock.Now()
	obs.AddTo(&in)
	release.HideInReports(&in, hidden)
	d.Spec = state.Spec
	d.Result = plan.Teardown(state.Ledger, in, action)
	d.finished = len(d.Ledger.Members) == 0

	// Giving up on some members still leaves the others the time to clean up.
	if namespace.DeletionTimestamp != nil || store.Abandoned(object) {
		giveUpAt := object.DeletionTimestamp.Add(cleanupTimeout)
		cleaning := slices.ContainsFunc(d.Waits, func(w v1alpha1.Wait) bool {
			return w.Reason == v1alpha1.ReasonRemoving
		})
		d.finished = d.finished || !cleaning || !obs.Now.Before(giveUpAt)
		d.wakeBy(giveUpAt)
	}
	return d, nil
}

// finishTeardown deletes what the hub holds for a Release, and then removes its finalizer.
func (r *Reconciler) finishTeardown(ctx context.Context, obs *observation, mem *memory, works *workWriter) error {
	works.propose(ctx, nil)
	works.deleteAllBut(ctx, nil)
	mem.faults = works.batch.wait()
	err := mem.faults.err()
	for i, a := range obs.Approvals {
		err = errors.Join(err, r.Store.Delete(ctx, &obs.Approvals[i], a.UID))
	}
	if err := errors.Join(err, works.blobs.prune(ctx, metav1.NamespaceAll, keepNone)); err != nil {
		return err
	}
	object := obs.Release.DeepCopy()
	err = r.Store.PatchMetadata(ctx, object, func() bool {
		return controllerutil.RemoveFinalizer(object, v1alpha1.Finalizer)
	})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A pass over the cached Release would miss the Works, and write them again for nobody to collect.
	mem.outdated = append(mem.outdated, obs.Release.ResourceVersion)
	return nil
}
