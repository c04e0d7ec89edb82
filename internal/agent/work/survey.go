package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/inuse"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
)

// surveyPage bounds how many objects of one list are in memory.
const surveyPage = 500

// survey finds the users of dropped objects. It asks the API server: the cache has only what carries a Release's
// label, and no pod's spec.
type survey struct {
	in    *scope
	graph inuse.Graph
	now   time.Time
	// going remembers of each owner whether it is gone, or on its way out.
	going map[types.UID]bool
}

// users lists whatever needs one of the dropped objects, whoever it belongs to.
func (s survey) users(ctx context.Context) ([]inuse.User, error) {
	var users []inuse.User
	// current holds the StatefulSets that start pods from an earlier revision, by that revision.
	current := map[client.ObjectKey]inuse.User{}
	for _, source := range s.graph.Sources() {
		err := s.each(ctx, source, func(o *unstructured.Unstructured) error {
			u := s.describe(o)
			if revision := inuse.CurrentRevision(o); revision != "" && o.GetDeletionTimestamp() == nil {
				current[client.ObjectKey{Namespace: o.GetNamespace(), Name: revision}] = u
			}
			if s.graph.Has(u.ID) || !s.graph.Concerns(u) {
				return nil
			}
			orphaned, err := s.orphaned(ctx, o)
			u.Term = inuse.TermOf(o, orphaned, s.now)
			users = append(users, u)
			return err
		})
		switch {
		case apierrors.IsForbidden(err) && source.Kind.Kind == inuse.KindRevision:
			// A partner's role may be older than this agent. The revision without a name stands for all that it hides.
			hidden := object.ID{Kind: inuse.KindRevision, Namespace: source.Namespace}
			users = append(users, inuse.User{ID: hidden, Needs: s.graph.Copies(source.Namespace)})
		case err != nil && !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("listing the kind %s, to see what is in use: %w", source.Kind.Kind, err)
		}
	}
	return withCurrentRevisions(users, current), nil
}

// withCurrentRevisions adds each StatefulSet as a user of what the revision that it still starts pods from needs.
func withCurrentRevisions(users []inuse.User, current map[client.ObjectKey]inuse.User) []inuse.User {
	for _, u := range users {
		if u.ID.Kind != inuse.KindRevision {
			continue
		}
		for key, set := range current {
			if key.Namespace == u.ID.Namespace && (key.Name == u.ID.Name || u.ID.Name == "") {
				set.Term, set.Needs = inuse.Lasting, u.Needs
				users = append(users, set)
			}
		}
	}
	return users
}

func (s survey) describe(o *unstructured.Unstructured) inuse.User {
	return inuse.User{
		ID: object.IDOf(o), UID: o.GetUID(), Needs: inuse.References(o), Own: s.in.owns(o),
		Kept: mark.HolderOf(o) == "" && s.in.holder.Left(o),
	}
}

func (s survey) each(ctx context.Context, source inuse.Source, visit func(*unstructured.Unstructured) error) error {
	for next := ""; ; {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(source.Kind)
		err := s.in.live.List(ctx, list,
			client.InNamespace(source.Namespace), client.Limit(surveyPage), client.Continue(next))
		if err != nil {
			return err
		}
		for i := range list.Items {
			o := &list.Items[i]
			if o.GetKind() != "Pod" && len(o.GetOwnerReferences()) == 0 {
				s.going[o.GetUID()] = o.GetDeletionTimestamp() != nil
			}
			if err := visit(o); err != nil {
				return err
			}
		}
		if next = list.GetContinue(); next == "" {
			return nil
		}
	}
}

// orphaned reports whether an object has owners, and all of them are gone or on their way out.
func (s survey) orphaned(ctx context.Context, o client.Object) (bool, error) {
	owners := o.GetOwnerReferences()
	for _, owner := range owners {
		if err := s.lookUp(ctx, o.GetNamespace(), owner); err != nil {
			return false, err
		}
	}
	stays := func(owner metav1.OwnerReference) bool { return !s.going[owner.UID] }
	return len(owners) > 0 && !slices.ContainsFunc(owners, stays), nil
}

// lookUp finds out whether an owner is going. One that cannot be read is taken to stay.
func (s survey) lookUp(ctx context.Context, namespace string, ref metav1.OwnerReference) error {
	if _, known := s.going[ref.UID]; known {
		return nil
	}
	// This also ends a cycle of owners.
	s.going[ref.UID] = false
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	err := s.in.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner)
	switch {
	case apierrors.IsForbidden(err), meta.IsNoMatchError(err):
		return nil
	case client.IgnoreNotFound(err) != nil:
		return err
	case err != nil, owner.UID != ref.UID, owner.DeletionTimestamp != nil:
		s.going[ref.UID] = true
		return nil
	}
	s.going[ref.UID], err = s.orphaned(ctx, owner)
	return err
}
