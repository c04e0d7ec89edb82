package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"slipway.dev/slipway/api/v1alpha1"
)

// audit compares the counts in Releases' statuses with the members' pods, once.
//
// A status is held to the pods wherever the hub can know of them. It cannot while it is stopped itself, nor of a member
// that it shows as silent, whose link is broken or whose agent is stopped. A frozen member still reports, and is
// judged.
type audit struct {
	fleet *Fleet
	// members holds the sandbox's members by the names that they joined under.
	members map[string]*Member
	// fleets holds what each of them calls this hub's fleet.
	fleets map[string]v1alpha1.Fleet
}

// auditStatus returns what the statuses of the Releases that match get wrong.
func (f *Fleet) auditStatus(ctx context.Context, which fields.Selector) error {
	a := audit{fleet: f}
	err := a.run(ctx, which)
	if err != nil && !f.hubWorks(ctx) {
		return nil
	}
	return err
}

func (a *audit) run(ctx context.Context, which fields.Selector) error {
	var releases v1alpha1.ReleaseList
	if err := a.list(ctx, "releases", which, &releases); err != nil || len(releases.Items) == 0 {
		return err
	}
	err := a.findMembers(ctx)
	for i := range releases.Items {
		r := &releases.Items[i]
		if isPlanned(r) {
			err = errors.Join(err, a.checkRelease(ctx, r))
		}
	}
	return err
}

// list leaves the list empty if Slipway is not installed.
func (a *audit) list(ctx context.Context, resource string, which fields.Selector, into metav1.ListInterface) error {
	data, err := a.fleet.Hub.Client.Discovery().RESTClient().Get().
		AbsPath("/apis", v1alpha1.GroupVersion.String(), resource).Param("fieldSelector", which.String()).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("list the hub's %s: %w", resource, err)
	}
	return json.Unmarshal(data, into)
}

// findMembers leaves out a member whose API server is stopped, and one that is no cluster of the sandbox.
func (a *audit) findMembers(ctx context.Context) error {
	clusters := map[string]*Member{}
	for _, m := range a.fleet.Members {
		system, err := m.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err == nil {
			clusters[string(system.UID)] = m
		}
	}
	var joined v1alpha1.MemberList
	err := a.list(ctx, "members", fields.Everything(), &joined)
	a.members, a.fleets = map[string]*Member{}, map[string]v1alpha1.Fleet{}
	for _, m := range joined.Items {
		a.members[m.Name] = clusters[m.Status.ClusterID]
		a.fleets[m.Name] = m.Spec.Fleet
		if cluster := a.members[m.Name]; cluster != nil && m.Spec.ClusterID == "" {
			a.fleets[m.Name] = acceptedAs(ctx, cluster, m.Name)
		}
	}
	return err
}

// acceptedAs returns the fleet under which a partner has accepted the invitation for a member. The hub is not told.
func acceptedAs(ctx context.Context, cluster *Member, member string) v1alpha1.Fleet {
	accounts, err := cluster.Client.CoreV1().ServiceAccounts(metav1.NamespaceAll).
		List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelMember + "=" + member})
	if err != nil {
		return ""
	}
	for _, account := range accounts.Items {
		if fleet, isAgents := v1alpha1.FleetOfNamespace(account.Namespace); isAgents {
			return fleet
		}
	}
	return ""
}

// isPlanned is false for a Release whose reports the hub does not read: one that is being deleted, or has no Domain.
func isPlanned(r *v1alpha1.Release) bool {
	stalled := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled)
	return r.DeletionTimestamp == nil && (stalled == nil || stalled.Reason != v1alpha1.ReasonNoDomain)
}

func (a *audit) checkRelease(ctx context.Context, r *v1alpha1.Release) error {
	type place struct{ member, namespace string }
	read := map[place]*holdings{}
	atRest := meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionReady)
	wrong := checkTotals(r.Status)
	for _, c := range r.Status.Components {
		kind, namespace, name := splitWorkload(c.Workload)
		for _, row := range c.Members {
			m, at := a.members[row.Name], place{row.Name, namespace}
			if m == nil || row.Ready == nil {
				continue
			}
			if read[at] == nil {
				h, err := readHoldings(ctx, m, a.fleets[row.Name], r, namespace)
				if err != nil {
					return err
				}
				read[at] = h
			}
			err := checkRow(row, read[at].count(kind, name), atRest && row.Reason == "")
			if err != nil && a.fleet.reports(ctx, m) {
				wrong = errors.Join(wrong, fmt.Errorf("%s in %s: %w", c.Workload, row.Name, err))
			}
		}
	}
	if wrong != nil {
		return fmt.Errorf("the status of %s/%s: %w", r.Namespace, r.Name, wrong)
	}
	return nil
}

// checkRow compares a member's row with its pods. Only at rest do the member's own objects say what the fleet is
// heading for. Until then, the updated replicas must be those of one revision, or none.
func checkRow(row v1alpha1.ComponentMember, pods census, atRest bool) error {
	possible := append(slices.Collect(maps.Values(pods.byRevision)), 0, pods.current)
	if pods.unit {
		possible = append(possible, pods.ready)
	}
	switch {
	case pods.unknown:
		return nil
	case *row.Ready != pods.ready:
		return fmt.Errorf("it says %d ready, and %d are", *row.Ready, pods.ready)
	case atRest && row.Updated != pods.current:
		return fmt.Errorf("it says %d updated, and %d are", row.Updated, pods.current)
	case atRest && row.Share != pods.wanted:
		return fmt.Errorf("it says %d wanted, and %d are", row.Share, pods.wanted)
	case atRest && !showsBounds(row.Bounds, pods.bounds):
		return fmt.Errorf("it says that the bounds are %+v, and they are %+v", *row.Bounds, pods.bounds)
	case !slices.Contains(possible, row.Updated):
		return fmt.Errorf("it says %d updated, and the ready pods by revision are %v", row.Updated, pods.byRevision)
	}
	return nil
}

// showsBounds reports whether the bounds that a row shows, if any, are those of an HPA in the member, if any. The HPA
// that KEDA makes for a minimum of 0 has a minimum of 1.
func showsBounds(shown *v1alpha1.Bounds, actual []v1alpha1.Bounds) bool {
	return shown == nil || len(actual) == 0 || slices.ContainsFunc(actual, func(b v1alpha1.Bounds) bool {
		return max(1, b.MinReplicas) == max(1, shown.MinReplicas) && b.MaxReplicas == shown.MaxReplicas
	})
}

// checkTotals checks that the totals are the sums of their parts. A member that is failed over is no part of them.
func checkTotals(status v1alpha1.ReleaseStatus) (wrong error) {
	var allReady, allWanted int32
	for _, c := range status.Components {
		allReady += c.Ready
		allWanted += c.Wanted
		if c.Autoscaling != nil && (c.Floor > c.Wanted || c.Ceiling < c.Wanted) {
			wrong = errors.Join(wrong, fmt.Errorf("%s wants %d, with a floor of %d and a ceiling of %d",
				c.Workload, c.Wanted, c.Floor, c.Ceiling))
		}
		var ready, updated int32
		for _, row := range c.Members {
			if row.Ready != nil && row.Reason != v1alpha1.ReasonFailedOver {
				ready += *row.Ready
				updated += row.Updated
			}
		}
		if c.OmittedMembers == 0 && (c.Ready != ready || c.Updated != updated) {
			wrong = errors.Join(wrong, fmt.Errorf("%s has %d ready and %d updated, and its members %d and %d",
				c.Workload, c.Ready, c.Updated, ready, updated))
		}
	}
	if sum := fmt.Sprintf("%d/%d", allReady, allWanted); len(status.Components) > 0 && status.ReplicaSummary != sum {
		wrong = errors.Join(wrong,
			fmt.Errorf("the summary is %s, and the components have %s", status.ReplicaSummary, sum))
	}
	return wrong
}
