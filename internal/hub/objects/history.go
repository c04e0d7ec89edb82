package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/plain"
)

// A workload's history is what `kubectl rollout undo` and `history` read: a ReplicaSet with no replicas, or a
// ControllerRevision, for each pod template that it has had.

const (
	annotationRevision  = "deployment.kubernetes.io/revision"
	defaultHistoryLimit = 10
	hashLength          = 10
	maxOwnerName        = 253 - 1 - hashLength
)

// history is what a workload's history is to have now.
type history struct {
	// entry holds the current pod template. It has no number yet.
	entry client.Object
	// limit is how many earlier ones are kept.
	limit int
}

// historyOf returns nil for a kind that has none.
func historyOf(workload client.Object, kind schema.GroupVersionKind) *history {
	entryMeta := func(template corev1.PodTemplateSpec) (metav1.ObjectMeta, string) {
		// With the UID in it, a workload that is created again does not meet the entries of the last.
		hash := bundle.Digest([]string{string(workload.GetUID()), bundle.Digest(template)})[:hashLength]
		name, annotations := workload.GetName(), maps.Clone(workload.GetAnnotations())
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(annotations, annotationRevision)
		owner := metav1.NewControllerRef(workload, kind)
		owner.BlockOwnerDeletion = nil
		return metav1.ObjectMeta{
			Namespace: workload.GetNamespace(), Name: name[:min(len(name), maxOwnerName)] + "-" + hash,
			Labels:      labels.Merge(template.Labels, labels.Set{plain.LabelHistory: string(workload.GetUID())}),
			Annotations: annotations, OwnerReferences: []metav1.OwnerReference{*owner},
		}, hash
	}
	revision := func(template corev1.PodTemplateSpec, limit *int32) *history {
		metadata, _ := entryMeta(template)
		return &history{&appsv1.ControllerRevision{ObjectMeta: metadata, Data: templatePatch(template)}, int(ptr.Deref(limit, defaultHistoryLimit))}
	}
	switch w := workload.(type) {
	case *appsv1.Deployment:
		metadata, hash := entryMeta(w.Spec.Template)
		spec := appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Template: *w.Spec.Template.DeepCopy()}
		spec.Selector = metav1.CloneSelectorAndAddLabel(w.Spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey, hash)
		metav1.SetMetaDataLabel(&spec.Template.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
		return &history{&appsv1.ReplicaSet{ObjectMeta: metadata, Spec: spec}, int(ptr.Deref(w.Spec.RevisionHistoryLimit, defaultHistoryLimit))}
	case *appsv1.StatefulSet:
		return revision(w.Spec.Template, w.Spec.RevisionHistoryLimit)
	case *appsv1.DaemonSet:
		return revision(w.Spec.Template, w.Spec.RevisionHistoryLimit)
	}
	return nil
}

// templatePatch is the strategic merge patch that gives a workload a pod template.
func templatePatch(template corev1.PodTemplateSpec) runtime.RawExtension {
	var patch struct {
		Spec struct {
			Template struct {
				Directive string `json:"$patch"`
				corev1.PodTemplateSpec
			} `json:"template"`
		} `json:"spec"`
	}
	patch.Spec.Template.Directive, patch.Spec.Template.PodTemplateSpec = "replace", template
	data, _ := json.Marshal(patch) // A pod template always encodes.
	return runtime.RawExtension{Raw: data}
}

// write makes the current entry the newest, drops those past the limit, and returns its number. ready is the count of ready pods
// once the fleet is done with it, and nil before: Helm 3 stops waiting as soon as the newest ReplicaSet has enough.
func (h *history) write(ctx context.Context, live client.Client, owner *partial, ready *int32) (number int64, err error) {
	entries, err := listHistory(ctx, live, owner)
	if err != nil {
		return 0, err
	}
	if len(entries) > 0 {
		number = numberOf(entries[len(entries)-1])
	}
	current := h.entry
	i := slices.IndexFunc(entries, func(e client.Object) bool { return e.GetName() == current.GetName() })
	if i < 0 || i < len(entries)-1 {
		number++
	}
	if i < 0 {
		current, _ = current.DeepCopyObject().(client.Object)
		setNumber(current, number)
		err = live.Create(ctx, current)
	} else {
		current = entries[i]
		entries = slices.Delete(entries, i, i+1)
		before := current.DeepCopyObject()
		current.SetAnnotations(maps.Clone(h.entry.GetAnnotations()))
		if setNumber(current, number); !equality.Semantic.DeepEqual(before, current) {
			err = live.Update(ctx, current)
		}
	}
	if err == nil {
		err = countPods(ctx, live, current, ready)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if i < len(entries)-h.limit {
			err = client.IgnoreNotFound(live.Delete(ctx, entries[i]))
		} else {
			err = countPods(ctx, live, entries[i], nil)
		}
	}
	return number, err
}

func countPods(ctx context.Context, live client.Client, entry client.Object, ready *int32) error {
	set, counts := entry.(*appsv1.ReplicaSet)
	if !counts {
		return nil
	}
	var status appsv1.ReplicaSetStatus
	if ready != nil {
		status = appsv1.ReplicaSetStatus{ObservedGeneration: set.Generation, Replicas: *ready, ReadyReplicas: *ready, AvailableReplicas: *ready}
	}
	if equality.Semantic.DeepEqual(set.Status, status) {
		return nil
	}
	set.Status = status
	return live.Status().Update(ctx, set)
}

// listHistory returns a workload's entries, the oldest first.
func listHistory(ctx context.Context, live client.Reader, owner *partial) (entries []client.Object, err error) {
	var list client.ObjectList = &appsv1.ControllerRevisionList{}
	if owner.Kind == "Deployment" {
		list = &appsv1.ReplicaSetList{}
	}
	err = live.List(ctx, list, client.InNamespace(owner.Namespace), client.MatchingLabels{plain.LabelHistory: string(owner.UID)})
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if entry, ok := item.(client.Object); ok {
			entries = append(entries, entry)
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b client.Object) int { return cmp.Compare(numberOf(a), numberOf(b)) })
	return entries, err
}

func hasOrphanedHistory(ctx context.Context, live client.Reader, owner *partial) (bool, error) {
	entries, err := listHistory(ctx, live, owner)
	return slices.ContainsFunc(entries, func(entry client.Object) bool { return !metav1.IsControlledBy(entry, owner) }), err
}

func numberOf(entry client.Object) int64 {
	if revision, ok := entry.(*appsv1.ControllerRevision); ok {
		return revision.Revision
	}
	number, _ := strconv.ParseInt(entry.GetAnnotations()[annotationRevision], 10, 64)
	return number
}

// setNumber numbers an entry, or tells a Deployment the number of its newest.
func setNumber(o client.Object, number int64) {
	switch o := o.(type) {
	case *appsv1.ControllerRevision:
		o.Revision = number
	case *appsv1.ReplicaSet:
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, annotationRevision, strconv.FormatInt(number, 10))
	case *appsv1.Deployment:
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, annotationRevision, strconv.FormatInt(number, 10))
	}
}
