package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/object"
)

// LookUp answers a chart's lookups with the objects that its Release has in the member, or may take. A partner's cluster
// has none to show.
func LookUp(ctx context.Context, conn Connection, work *v1alpha1.Work) (lookup.Answer, error) {
	order := work.Spec.Lookup
	answer := lookup.Answer{Objects: make([][]byte, len(order.Objects))}
	if conn.Terms != nil {
		return answer, nil
	}
	s := search{
		holder: mark.HolderFor(conn.Member.Fleet(), order.Work), adopts: work.Spec.Adopt, mapper: conn.Member.Mapper(),
	}
	if work.Spec.Confined {
		s.confinedTo, _, _ = strings.Cut(order.Work, ".")
		// Until then, every object would seem to be missing.
		setUp, err := conn.Link.Work(ctx, v1alpha1.DomainWorkName(s.confinedTo))
		if err != nil || !setUp.Status.Done {
			return answer, fmt.Errorf("the Domain %s is not set up yet", s.confinedTo)
		}
	}
	s.reader = conn.Member.ReaderAs(s.confinedTo)
	for i, q := range order.Objects {
		found, err := s.find(ctx, q)
		if err != nil {
			return answer, fmt.Errorf("looking up a %s: %w", q.Kind, err)
		}
		answer.Objects[i] = lookup.Among(found, q)
	}
	var err error
	if order.HelmRelease != nil && s.adopts {
		answer.HelmRelease, err = s.helmRecord(ctx, *order.HelmRelease)
	}
	return answer, err
}

type search struct {
	reader     client.Reader
	mapper     meta.RESTMapper
	holder     mark.Holder
	adopts     bool
	confinedTo string
}

// find returns nothing of a kind that the member does not serve, or that the Release has no right to.
func (s search) find(ctx context.Context, q v1alpha1.ObjectQuery) (found []*unstructured.Unstructured, err error) {
	gvk := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind)
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	switch {
	case err != nil:
	case s.confinedTo != "" && q.Namespace != s.confinedTo:
	case q.Name == "":
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		err = s.reader.List(ctx, list, client.InNamespace(q.Namespace))
		for i := range list.Items {
			found = append(found, &list.Items[i])
		}
	case q.Namespace != "" || mapping.Scope.Name() == meta.RESTScopeNameRoot:
		found = append(found, object.Empty(gvk))
		err = s.reader.Get(ctx, client.ObjectKey{Namespace: q.Namespace, Name: q.Name}, found[0])
	}
	// A Domain that is refused its own Secrets has not been given its rights yet.
	barred := apierrors.IsForbidden(err) && gvk.GroupKind() != corev1.SchemeGroupVersion.WithKind("Secret").GroupKind()
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || barred {
		return nil, nil
	}
	found = slices.DeleteFunc(found, s.isForeign)
	for _, o := range found {
		o.SetManagedFields(nil)
	}
	return found, err
}

func (s search) isForeign(o *unstructured.Unstructured) bool {
	if owner := mark.HolderOf(o); owner != "" {
		return owner != s.holder
	}
	return apply.IsOtherFleets(o, s.holder.Fleet()) || (!s.adopts && !s.holder.Left(o))
}

// helmRecord returns Helm's record of the version that it deployed last, or nil.
func (s search) helmRecord(ctx context.Context, name v1alpha1.ReleaseReference) ([]byte, error) {
	if s.confinedTo != "" && name.Namespace != s.confinedTo {
		return nil, nil
	}
	var records corev1.SecretList
	deployed := client.MatchingLabels{"owner": "helm", "name": name.Name, "status": "deployed"}
	if err := s.reader.List(ctx, &records, client.InNamespace(name.Namespace), deployed); err != nil {
		return nil, fmt.Errorf("reading the Helm release %s: %w", name.Name, err)
	}
	if len(records.Items) == 0 {
		return nil, nil
	}
	version := func(record corev1.Secret) int {
		n, _ := strconv.Atoi(record.Labels["version"])
		return n
	}
	last := slices.MaxFunc(records.Items, func(a, b corev1.Secret) int { return cmp.Compare(version(a), version(b)) })
	return last.Data["release"], nil
}
