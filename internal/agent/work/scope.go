package work

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
)

// scope is the member as one pass may read and write it, under one set of rights. It finds objects, and tells whose
// they are.
type scope struct {
	work   *v1alpha1.Work
	holder mark.Holder
	cache  *watch.Cache
	mapper meta.RESTMapper
	live   client.Reader
	writer *apply.Writer
	notes  *notes
	// absent holds the objects that this pass has looked for in the member and not found.
	absent map[object.ID]bool
}

// find returns a manifest as this member takes it, and the cached object if that is this Release's.
func (s *scope) find(
	ctx context.Context, given *unstructured.Unstructured,
) (manifest, have *unstructured.Unstructured, err error) {
	gvk := given.GroupVersionKind()
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, nil, err
	}
	manifest = given
	if mapping.Scope.Name() == meta.RESTScopeNameRoot && given.GetNamespace() != "" {
		// It was given a namespace by default, and its kind has none.
		manifest = object.Fork(given, "metadata")
		manifest.SetNamespace("")
	}
	have = object.Empty(gvk)
	found, err := s.cache.Get(ctx, client.ObjectKeyFromObject(manifest), have)
	if !found || !s.owns(have) {
		return manifest, nil, err
	}
	return manifest, have, nil
}

// lookUp reads an object that is not in the cache as this Release's. It returns nil if there is none, and a refusal
// if there is one that the Release may not have.
func (s *scope) lookUp(ctx context.Context, item apply.Item) (*unstructured.Unstructured, error) {
	live, err := s.read(ctx, item)
	if live == nil {
		return nil, err
	}
	if err := s.mayTake(live); err != nil {
		return nil, &apply.Error{Item: item, Err: err}
	}
	return live, nil
}

// read returns an object as the API server has it, whoever's it is, or nil if there is none.
func (s *scope) read(ctx context.Context, item apply.Item) (*unstructured.Unstructured, error) {
	if s.absent[item.ID()] {
		return nil, nil
	}
	live := object.Empty(item.GVK())
	err := s.live.Get(ctx, item.Key(), live)
	if apierrors.IsNotFound(err) {
		if s.absent == nil {
			s.absent = map[object.ID]bool{}
		}
		s.absent[item.ID()] = true
		return nil, nil
	}
	if err != nil {
		return nil, &apply.Error{Item: item, Err: err}
	}
	return live, nil
}

func (s *scope) mayTake(live *unstructured.Unstructured) error {
	fleet := s.holder.Fleet()
	switch owner := mark.HolderOf(live); {
	case s.owns(live), s.lostLabels(live):
		return nil
	case apply.IsOtherFleets(live, fleet):
		return apply.ErrOtherFleet
	case s.work.Spec.Adopt && live.GetAnnotations()[mark.Applied] == mark.Dropped(fleet):
		return nil
	case owner != "":
		return apply.Refusal("it belongs to the Release " + strings.Replace(owner.Work(), ".", "/", 1))
	case s.work.Spec.Adopt, s.holder.Left(live):
		return nil
	case live.GetKind() == object.KindNamespace &&
		live.GetLabels()[access.Key(fleet, v1alpha1.LabelDomain)] == domainOf(s.work):
		// The Release's own Domain has made it.
		return nil
	}
	return apply.Refusal("it exists and is not this Release's; `slipway apply --adopt` takes it over")
}

func (s *scope) owns(obj client.Object) bool { return mark.HolderOf(obj) == s.holder }

// lostLabels reports whether someone has taken the Release's labels off an object. That is drift, and no adoption:
// what others have written to it stays theirs.
func (s *scope) lostLabels(live client.Object) bool {
	labels := live.GetLabels()
	labelled := labels[v1alpha1.LabelRelease] != "" && labels[v1alpha1.LabelReleaseNamespace] != ""
	return !labelled && (s.holder.Signed(live) || apply.LostOwnerToAdmission(live, s.holder.Fleet()))
}

// lists reports whether a Work has an order for a workload.
func lists(work *v1alpha1.Work, workload string) bool {
	return slices.ContainsFunc(work.Spec.Components, func(c v1alpha1.ComponentOrder) bool {
		return c.Workload == workload
	})
}
