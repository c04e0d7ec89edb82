package install

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/partner"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/source/plain"
)

// Remains is what an uninstall leaves in the members.
type Remains struct {
	// Members names those that keep the agent's account and rights.
	Members []string
	// Fleets holds the fleet of each member that has joined with one.
	Fleets map[string]v1alpha1.Fleet
	// Guarded says, by member, why it may still have guards against evictions, or parts of budgets.
	Guarded map[string]error
}

// Uninstall removes Slipway from the hub, whether or not its process runs, and lets go of the members. It touches
// no workload. What remains is returned with an error too, since a second try no longer finds the members.
func Uninstall(ctx context.Context, c client.Client) (Remains, error) {
	var list v1alpha1.MemberList
	if err := c.List(ctx, &list); err != nil && !absent(err) {
		return Remains{}, fmt.Errorf("list Members: %w", err)
	}
	own, err := clusterID(ctx, c)
	if err != nil {
		return Remains{}, err
	}
	// The hub loses its rights first, so that it cannot take what follows for an order to remove workloads.
	if err := remove(ctx, c, clusterRoleBinding(v1alpha1.HubName), HubDeployment("")); err != nil {
		return Remains{}, err
	}
	guarded, err := guardedMembers(ctx, c, list.Items)
	if err != nil {
		return Remains{}, err
	}
	// A pull agent needs its Works for this. A push agent that still runs would put the guards back while it has them.
	liftIn(ctx, guarded, v1alpha1.MemberPull, func(ctx context.Context, m *guardedMember) error {
		return m.askAgent(ctx, c)
	})
	liftIn(ctx, guarded, v1alpha1.MemberPush, func(ctx context.Context, m *guardedMember) error {
		return m.takeCredential(ctx, c)
	})
	err = removeCRDs(ctx, c)
	liftIn(ctx, guarded, v1alpha1.MemberPush, func(ctx context.Context, m *guardedMember) error {
		return m.reachIn(ctx)
	})

	remains := Remains{Fleets: map[string]v1alpha1.Fleet{}, Guarded: map[string]error{}}
	var members []string
	for _, member := range list.Items {
		members = append(members, member.Name)
		// That one's agent goes with the hub's namespace.
		if member.Spec.Fleet != "" || member.Spec.ClusterID != own {
			remains.Members = append(remains.Members, member.Name)
		}
		if member.Spec.Fleet != "" {
			remains.Fleets[member.Name] = member.Spec.Fleet
		}
	}
	for _, m := range guarded {
		if m.left != nil {
			remains.Guarded[m.member.Name] = m.left
		}
	}
	if err != nil {
		return remains, err
	}
	return remains, removeHub(ctx, c, members)
}

// removeHub deletes all that is left once the CRDs are gone.
func removeHub(ctx context.Context, c client.Client, members []string) error {
	if err := control.DeleteAllPacked(ctx, c); err != nil {
		return err
	}
	objects, err := hubsOwn(ctx, c)
	if err != nil {
		return err
	}
	var namespaces corev1.NamespaceList
	if err := c.List(ctx, &namespaces); err != nil {
		return fmt.Errorf("list namespaces: %w", err)
	}
	for _, namespace := range namespaces.Items {
		if err := plain.Close(ctx, c, &namespace); err != nil {
			return err
		}
		owns := func(member string) bool { return namespace.Name == v1alpha1.MemberNamespace(member) }
		if owns(namespace.Labels[v1alpha1.LabelMember]) || slices.ContainsFunc(members, owns) {
			objects = append(objects, &namespace)
		}
	}
	if err := remove(ctx, c, objects...); err != nil {
		return err
	}
	return awaitGone(ctx, c, objects)
}

// hubsOwn returns the hub's objects, which take slipway-system with them unless another hub's agent lives there.
func hubsOwn(ctx context.Context, c client.Client) ([]client.Object, error) {
	shared, err := partner.HasPolicy(ctx, c, "")
	if err != nil {
		return nil, fmt.Errorf("read the partner's terms: %w", err)
	}
	if !shared {
		// The agent's objects are here if the hub was its own member, in the fleet with no name.
		return slices.Concat(HubObjects(), AgentObjects("", "")), nil
	}
	objects := slices.DeleteFunc(HubObjects(), func(o client.Object) bool { return o.GetName() == v1alpha1.SystemNamespace })
	revisions := &metav1.PartialObjectMetadataList{}
	revisions.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err = c.List(ctx, revisions, client.InNamespace(v1alpha1.SystemNamespace),
		client.HasLabels{payload.LabelBlob, v1alpha1.LabelRelease})
	if err != nil {
		return nil, fmt.Errorf("list the revisions: %w", err)
	}
	for _, chunk := range revisions.Items {
		objects = append(objects, &corev1.Secret{ObjectMeta: objectMeta(chunk.Namespace, chunk.Name)})
	}
	return objects, nil
}

// removeCRDs takes the Releases first: while one is left, a deleted Member means a drain.
func removeCRDs(ctx context.Context, c client.Client) error {
	crds, err := CRDs()
	if err != nil {
		return err
	}
	for _, releases := range []bool{true, false} {
		for _, crd := range crds {
			if (crd.Name == releasesCRD) != releases {
				continue
			}
			if err := removeCRD(ctx, c, crd); err != nil {
				return fmt.Errorf("remove the CRD %s: %w", crd.Name, err)
			}
		}
	}
	return nil
}

func removeCRD(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := remove(ctx, c, crd); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		if found, err := exists(ctx, c, crd); err != nil || !found {
			return true, err
		}
		return false, dropFinalizers(ctx, c, kindOf(crd))
	})
}

// dropFinalizers removes Slipway's own finalizer from all objects of a kind. One that changes meanwhile is left for
// the next call.
func dropFinalizers(ctx context.Context, c client.Client, kind schema.GroupVersionKind) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.List(ctx, &list); err != nil && !absent(err) {
		return err
	}
	for _, object := range list.Items {
		object.SetGroupVersionKind(kind)
		patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if !controllerutil.RemoveFinalizer(&object, v1alpha1.Finalizer) {
			continue
		}
		if err := c.Patch(ctx, &object, patch); err != nil && !absent(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}

func kindOf(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupVersionKind {
	return v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind)
}

func awaitGone(ctx context.Context, c client.Client, objects []client.Object) error {
	for _, object := range objects {
		err := poll(ctx, func(ctx context.Context) (bool, error) {
			found, err := exists(ctx, c, object)
			return !found, err
		})
		if err != nil {
			return fmt.Errorf("wait for %s to go: %w", describe(c, object), err)
		}
	}
	return nil
}
