package plan

import (
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// Input is everything outside the ledger that a decision depends on.
type Input struct {
	Now time.Time
	// Epoch is that of the running hub.
	Epoch int64
	// Release is the Release's name and namespace as a command takes them, for messages.
	Release    string
	Generation int64
	// Revision is what the spec asks for.
	Revision string

	// Members holds every member that is a candidate or is in the ledger, sorted by name. One that is in the
	// ledger and not here has left the fleet, and is forgotten.
	Members []Member
	// Versions holds, by ID, every version that a Member selects or that the ledger has as a target or as stable.
	Versions map[string]*Version
	// SharedObjects places the objects that are not workloads.
	SharedObjects Placement
	// Components holds the policy for the workloads of every revision in use, sorted by workload.
	Components []Component
	// Schedules holds the CronJobs that are components, sorted by workload.
	Schedules []Schedule

	Waves []v1alpha1.Wave
	Order v1alpha1.RolloutOrder
	// Deadline and OnFailure apply to the shared objects.
	Deadline  time.Duration
	OnFailure v1alpha1.FailurePolicy
	Paused    bool
	Adopt     bool

	// Requests holds the request annotations as they stand.
	Requests v1alpha1.Requests
	// Approvals are those that name this Release.
	Approvals []v1alpha1.ApprovalSpec

	// Measured holds the answers to earlier Requests, by key.
	Measured map[string]Measurement

	// Blind is set while so many members are silent that the hub should suspect itself.
	Blind bool
}

// component returns the policy for a workload, or nil.
func (in *Input) component(workload string) *Component {
	i, ok := slices.BinarySearchFunc(in.Components, workload, func(c Component, workload string) int {
		return strings.Compare(c.Workload, workload)
	})
	if !ok {
		return nil
	}
	return &in.Components[i]
}

// Member is one cluster as the hub sees it now.
type Member struct {
	Name   string
	Labels map[string]string
	// Versions holds, by revision, the ID of the version that the member's labels select now.
	Versions map[string]string

	// Silent members send no heartbeat. Since is when that, or the current run of heartbeats, began.
	Silent bool
	Since  time.Time

	Cordoned, Draining, Frozen bool
	// Barred says why the member may take no orders of this Release, and is empty if it may. It completes the sentence
	// "eu-1 takes no orders while ...". A barred member keeps what it runs, as a frozen one does.
	Barred string
	// Awaits, if set, is why the Release may not enter the member yet. Where it is already, this changes nothing.
	Awaits *v1alpha1.Wait

	// Report is the status of the member's Work, and Source tells that Work from an earlier one of its name.
	Report *v1alpha1.WorkStatus
	Source string
}

// suspended reports whether the member is frozen or barred.
func (m *Member) suspended() bool { return m.Frozen || m.Barred != "" }

// barredWait explains a member that is barred. It has the reason of a frozen member, which clients already know.
func (m *Member) barredWait() v1alpha1.Wait {
	return v1alpha1.Wait{
		Reason:  v1alpha1.ReasonMemberFrozen,
		Member:  m.Name,
		Message: m.Name + " takes no orders while " + m.Barred,
	}
}

// Version is one revision as rendered for members with certain labels. Its ID is <revision>.<variant>.
type Version struct {
	// Digest is equal for versions of equal content.
	Digest string
	// Workloads holds each workload's definition.
	Workloads map[string]ledger.WorkloadVersion
	// Hooks holds the Jobs that are hooks, which Workloads lacks. Early marks the workloads that wait for no hook.
	Hooks map[string]Hook
	Early map[string]bool
	// Disruptions holds, by workload, the PodDisruptionBudgets that select nothing else.
	Disruptions map[string][]DisruptionBudget
	// NoSurge marks the Deployments whose strategy never runs a pod beyond their count.
	NoSurge map[string]bool
}

// Component is the policy for one workload.
type Component struct {
	Workload string
	Name     string
	Placement
	Budget  v1alpha1.Budget
	Rollout v1alpha1.ComponentRollout
	// After lists workloads.
	After  []string
	Paused bool
	// Job runs to completion, and Unit (a Job or a DaemonSet) counts as one replica in each member.
	Job, Unit bool
	// External says that the spec leaves the count to someone else.
	External bool
	// SingleWriter says that the spec's workload must not run twice in a member.
	SingleWriter bool
	// Earlier holds the treatment of each revision that differs from the spec's in one of those two.
	Earlier map[string]Treatment
}

// Treatment is what one revision's manifest makes of a component's policy.
type Treatment struct {
	Placement
	External, SingleWriter bool
}

// Placement says where a component, or the rest of a Release, may go.
type Placement struct {
	Candidates []Candidate
	Split      bool
	// Count is the number of replicas, or an HPA's lower bound, and Max its upper bound.
	Count, Max               int32
	MinPerMember, MaxMembers int32
	// Pinned workloads are single writers: a drain does not move them.
	Pinned bool
	// Failover is false for the policy Never.
	Failover               bool
	FailAfter, ReturnAfter time.Duration
	// Settle is how long autoscalers keep the minimums that a move has given them.
	Settle time.Duration
}

// Candidate is a member that a placement's selector matches.
type Candidate struct {
	// Member is an index into Input.Members. Candidates are in that order.
	Member int
	Weight int64
	Group  string
	// Count and Max are the placement's, unless an override sets others for this member.
	Count, Max int32
}

// Result is a decision, and what to tell the user about it.
type Result struct {
	// Ledger must be stored before any of its orders is sent.
	Ledger *ledger.Ledger
	// Wake is when to plan again even if nothing is reported. It is zero if never.
	Wake time.Time

	// Requests are the queries that checks wait for.
	Requests []Request

	// Ready is true when every member is fully available and runs what the latest attempt set out to run.
	Ready bool
	// Stalled is set when only a person can help, and Degraded when the Release does without a member.
	Stalled, Degraded *v1alpha1.Wait

	Waits            []v1alpha1.Wait
	PendingApprovals []string
	Components       []v1alpha1.ComponentStatus
	// Notices holds all that the members have. A status lists the first few.
	Notices []v1alpha1.Notice
}
