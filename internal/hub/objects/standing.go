package objects

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/ledger"
)

// stage is how far the fleet is with a workload's spec.
type stage int

const (
	// untaken: no revision has the spec yet.
	untaken stage = iota
	moving
	// done: the fleet runs the spec, and no gate is left that could take it back.
	done
	failed
)

// standing is what a Release's status means for one of its objects.
type standing struct {
	stage stage
	why   v1alpha1.Wait
	// Of the fleet's pods, ready are available, and updated are those of them that run the spec.
	pods, ready, updated, wanted, floor int32
	// largest is the most that one member is to run, and autoscaled is set if autoscalers decide that.
	largest    int32
	autoscaled bool
}

// question asks how one workload stands.
type question struct {
	// workload is its name in the Release's status.
	workload string
	// taken is set if that status is for its current spec, or for its deletion.
	taken, deleted bool
	// fresh is set if the fleet may never have been given this spec, which a refusal then concerns.
	fresh bool
}

func standingOf(status v1alpha1.ReleaseStatus, l *ledger.Ledger, q question) standing {
	i := slices.IndexFunc(status.Components, func(c v1alpha1.ComponentStatus) bool { return c.Workload == q.workload })
	var c v1alpha1.ComponentStatus
	if i >= 0 {
		c = status.Components[i]
	}
	s := standing{
		pods: max(c.Ready, podsOf(l, q.workload)), ready: c.Ready, updated: c.Updated, wanted: c.Wanted, floor: c.Floor,
		autoscaled: c.Autoscaling != nil,
	}
	s.addShares(c.Members)
	failure := failureOf(status)
	changing := i < 0 || c.Change != "" || q.deleted
	switch {
	case !q.taken:
		s.stage, s.why = untaken, whyUntaken(status)
	case q.fresh && isRefusal(failure.Reason), c.Change == v1alpha1.ChangeWithdrawn:
		s.stage, s.why, s.updated = failed, failure, 0
	case q.fresh && status.ProposedRevision != "":
		s.stage, s.why = untaken, waitOf(status, "")
	case changing && failure.Reason != "" && !isRefusal(failure.Reason):
		s.stage, s.why = failed, failure
	case changing || c.Phase != v1alpha1.ComponentReady:
		s.stage, s.why = moving, waitOf(status, c.Name)
	default:
		s.stage, s.pods = done, c.Ready
		members := len(c.Members) + int(c.OmittedMembers)
		s.why = v1alpha1.Wait{Reason: v1alpha1.ReasonComplete, Message: fmt.Sprintf("%d ready in %s", c.Ready, humanize.Plural(members, "member"))}
	}
	if degraded := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDegraded); degraded != nil && degraded.Message != s.why.Message {
		s.why.Message += "; " + degraded.Message
	}
	return s
}

// addShares adds the replicas that wait for a later wave. The Release's totals leave those of a new workload out.
func (s *standing) addShares(members []v1alpha1.ComponentMember) {
	var all int32
	for _, m := range members {
		if m.Reason != v1alpha1.ReasonFailedOver {
			all, s.largest = all+m.Share, max(s.largest, m.Share)
		}
	}
	later := max(0, all-s.wanted)
	s.wanted, s.floor = s.wanted+later, s.floor+later
}

func isRefusal(reason string) bool {
	return reason == v1alpha1.ReasonInvalid || reason == v1alpha1.ReasonNoDomain || reason == v1alpha1.ReasonConsentRefused
}

// failureOf says why the fleet is not heading for the spec's revision. It is zero if the fleet is.
func failureOf(status v1alpha1.ReleaseStatus) v1alpha1.Wait {
	for _, kind := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionHeld} {
		if c := meta.FindStatusCondition(status.Conditions, kind); c != nil {
			return v1alpha1.Wait{Reason: c.Reason, Message: c.Message}
		}
	}
	if a := status.Attempt; a != nil && a.Phase == v1alpha1.AttemptRollingBack && a.Revision == status.SpecRevision {
		return v1alpha1.Wait{Reason: string(a.Phase), Message: fmt.Sprintf("revision %s is being rolled back: %s", a.Revision, a.Message)}
	}
	return v1alpha1.Wait{}
}

func whyUntaken(status v1alpha1.ReleaseStatus) v1alpha1.Wait {
	if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSourceFailing); c != nil {
		return v1alpha1.Wait{Reason: c.Reason, Message: c.Message}
	}
	return v1alpha1.Wait{Reason: v1alpha1.ReasonFetching, Message: "no revision has this change yet"}
}

// waitOf returns what a component waits for: a person before all else, and its own waits before the Release's.
func waitOf(status v1alpha1.ReleaseStatus, component string) v1alpha1.Wait {
	first := func(match func(v1alpha1.Wait) bool) v1alpha1.Wait {
		if i := slices.IndexFunc(status.Waits, match); i >= 0 {
			return status.Waits[i]
		}
		return v1alpha1.Wait{}
	}
	return cmp.Or(
		first(func(w v1alpha1.Wait) bool {
			return w.Reason == v1alpha1.ReasonAwaitingApproval && w.Component == component
		}),
		first(func(w v1alpha1.Wait) bool { return w.Component == component && component != "" }),
		first(func(w v1alpha1.Wait) bool {
			return w.Reason != v1alpha1.ReasonFetching && w.Reason != v1alpha1.ReasonRolledBack
		}),
		v1alpha1.Wait{Reason: v1alpha1.ReasonWaitingForReport, Message: "waiting for the members to report"},
	)
}

// podsOf counts a workload's pods, ready or not, as the members that have not failed over last reported them.
func podsOf(l *ledger.Ledger, workload string) (pods int32) {
	for _, m := range l.Members {
		if w := m.Workload(workload); w != nil && !w.FailedOver {
			for i := range w.Cells {
				pods += max(w.Cells[i].Pods, w.Cells[i].Ready())
			}
		}
	}
	return pods
}

// runsAnywhere reports whether some member may still have a workload.
func runsAnywhere(l *ledger.Ledger, workload string) bool {
	return slices.ContainsFunc(l.Members, func(m *ledger.MemberState) bool { return m.Workload(workload) != nil })
}

// ofJob is done as soon as a Job has run wherever it is to, since a Helm hook's installer waits for that before it goes on.
func (s standing) ofJob(status v1alpha1.ReleaseStatus, workload string) standing {
	if s.stage != untaken && slices.ContainsFunc(status.Components, func(c v1alpha1.ComponentStatus) bool {
		return c.Workload == workload && c.Wanted > 0 && c.Updated >= c.Wanted
	}) {
		s.stage, s.why = done, v1alpha1.Wait{Message: "it has succeeded in each member that it is placed in"}
	}
	return s
}
