package install

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/heartbeat"
)

// annotationHubCluster, on a named fleet's namespace in a member, holds the identity of the hub that has joined it.
const annotationHubCluster = "slipway.dev/hub-cluster"

// admit refuses to give a cluster a second name, or a name a second cluster.
func admit(members []v1alpha1.Member, id string, options JoinOptions) error {
	for _, member := range members {
		known := heartbeat.ClusterOf(&member)
		switch {
		case member.Name != options.Name && known == id:
			return control.Refusef("this cluster has already joined as %s; "+
				"to rename it, run `slipway leave %[1]s` first", member.Name)
		case member.Name != options.Name:
		case known != "" && known != id:
			return control.Refusef("the name %s belongs to another cluster; "+
				"choose another, or run `slipway leave %[1]s` first", member.Name)
		case member.DeletionTimestamp != nil:
			return control.Refusef("%s is leaving; finish that with `slipway leave %[1]s`, then join again",
				member.Name)
		case options.Owner != "" && options.Owner != member.Spec.Owner:
			return control.Refusef("the owner of %s cannot change; run `slipway leave %[1]s` first", member.Name)
		case options.Fleet != member.Spec.Fleet:
			return control.Refusef("%s has joined as a member of %s, not of %s; "+
				"correct --fleet, or run `slipway leave %[1]s` first",
				member.Name, member.Spec.Fleet.Describe(), options.Fleet.Describe())
		}
	}
	return nil
}

// checkVacancy refuses to take the place that the cluster has given to another hub. Only in the fleet with no name may
// one hub replace another, and the membership that ends by that is returned.
func (j *joining) checkVacancy(ctx context.Context, members []v1alpha1.Member) (*Membership, error) {
	if err := checkNamespaces(ctx, j.cluster, j.Fleet); err != nil {
		return nil, err
	}
	all, err := ReadMemberships(ctx, j.cluster)
	if err != nil {
		return nil, err
	}
	former := all.In(j.Fleet)
	isKnown := func(m v1alpha1.Member) bool { return m.Name == j.Name && heartbeat.ClusterOf(&m) == j.id }
	switch {
	case former == nil:
		return nil, nil
	case former.Partner:
		return nil, control.Refusef("this cluster is in %s; join with a new name in --fleet, "+
			"or run `slipway partner leave%s` there first", all, j.Fleet.Flag())
	case slices.ContainsFunc(members, isKnown):
		return nil, nil
	case j.Fleet == "":
		return former, nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: j.Fleet.Namespace()}}
	if _, err := exists(ctx, j.cluster, namespace); err != nil {
		return nil, err
	}
	if hub := namespace.Annotations[annotationHubCluster]; hub != "" && hub != j.hubID {
		return nil, control.Refusef("this cluster is in %s under another hub; choose another --fleet or, "+
			"if this hub replaces that one, remove the annotation %s from the namespace %s",
			former, annotationHubCluster, namespace.Name)
	}
	return nil, nil
}
