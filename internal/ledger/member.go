package ledger

import (
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// MemberState is the Release in one member.
type MemberState struct {
	Member string `json:"member"`
	// Wave is an index into the attempt's waves, or -1 until the member has one.
	Wave int `json:"wave,omitempty"`
	// Target is the version that the attempt brings, and Stable the one that last completed.
	Target string `json:"target,omitempty"`
	Stable string `json:"stable,omitempty"`
	// SharedObjects is the placement of the objects that are not workloads.
	SharedObjects Allocation `json:"home,omitzero"`
	Silent        bool       `json:"silent,omitempty"`
	// Joining is set until a member that is new to a running Release has taken it. Ledgers share it: replace, do not edit.
	Joining *Joining `json:"joining,omitempty"`

	// The latest order. Version is that of the shared objects.
	Order   int64                 `json:"order"`
	Action  v1alpha1.WorkAction   `json:"action"`
	Attempt int64                 `json:"attempt,omitempty"`
	Version string                `json:"version,omitempty"`
	Prune   bool                  `json:"prune,omitempty"`
	Back    bool                  `json:"back,omitempty"`
	Leaving bool                  `json:"leaving,omitempty"`
	Checks  []v1alpha1.CheckOrder `json:"checks,omitempty"`
	// Omit lists the CronJobs that the member is not to have, and OmitSince is the order that last changed the list.
	// Ledgers share the list: replace, do not edit.
	Omit      []string `json:"omit,omitempty"`
	OmitSince int64    `json:"omitSince,omitempty"`

	// VersionSince is the order that first had this Version and Attempt, and the ledger's Adopt.
	VersionSince int64 `json:"versionSince,omitempty"`
	// Since is the oldest order whose answer still counts.
	Since  int64          `json:"since"`
	Report ReceivedReport `json:"report,omitzero"`

	Hooks Hooks `json:"hooks,omitzero"`

	// Workloads are sorted by name.
	Workloads []*WorkloadState `json:"slots,omitempty"`
}

// Joining is a member's way into a Release that runs elsewhere.
type Joining struct {
	// HeldOut is set from when it rejects the Release, for Cause, until it no longer does and Until has passed.
	HeldOut bool      `json:"heldOut,omitempty"`
	Cause   string    `json:"cause,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// PodsRefused is since when it has refused to create the pods of a workload that has none.
	PodsRefused time.Time `json:"podsRefused,omitzero"`
	// Holds counts how often it has been held out.
	Holds int `json:"holds,omitempty"`
}

// ReceivedReport is the report that the ledger used last, less what it said of each workload.
type ReceivedReport struct {
	// Source tells the Work that held the report from an earlier Work of the same name.
	Source  string                 `json:"source,omitempty"`
	Number  int64                  `json:"number,omitempty"`
	Order   int64                  `json:"order,omitempty"`
	Applied bool                   `json:"applied,omitempty"`
	Done    bool                   `json:"done,omitempty"`
	Problem v1alpha1.Problem       `json:"problem,omitzero"`
	Checks  []v1alpha1.CheckReport `json:"checks,omitempty"`
}

// Allocation is what placement has given one member, of a workload or of the shared objects.
type Allocation struct {
	Placed bool `json:"placed,omitempty"`
	// FailedOver allocations count for neither floor nor ceiling.
	FailedOver bool  `json:"failedOver,omitempty"`
	Share      int32 `json:"share,omitempty"`
	// Max is the member's part of an autoscaler's upper bound, with what it borrows or lends.
	Max int32 `json:"max,omitempty"`
	// Part is the member's fraction of an autoscaled workload, in millionths. A share is too coarse to tell that.
	Part int32 `json:"part,omitempty"`
	// Carry is set while the share follows the running count, and not an autoscaler's lower bound.
	Carry *Carry `json:"carry,omitempty"`
	// Reserved is the share that a failover has taken away. Ledgers share it: replace, do not edit.
	Reserved *int32 `json:"reserved,omitempty"`
	// CapacityLimit is set while replicas do not fit in the member. Ledgers share it: replace, do not edit.
	CapacityLimit *CapacityLimit `json:"cramp,omitempty"`
}

// Carry is a member's running count while the planner has it in hand: in a move between members, in a node drain, and
// while an autoscaler comes or goes.
type Carry struct {
	// Least is the share that placement gives, and Count the one that the member is to run instead.
	Least int32 `json:"least,omitempty"`
	Count int32 `json:"count,omitempty"`
	// From is the running count that the member comes down from, until it has.
	From int32 `json:"from,omitempty"`
	// Capped is set from the first order that lowers the running count, until the last is answered.
	Capped bool `json:"capped,omitempty"`
	// Moving is set until every member has its count. The counts then stay until Until.
	Moving bool      `json:"moving,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// CapacityLimit records that a member could not schedule its share.
type CapacityLimit struct {
	// Since is when replicas were first seen unschedulable. Once they have moved, Limit caps the share until Until.
	Since time.Time `json:"since,omitzero"`
	Limit int32     `json:"limit,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Held returns the share that a member has, or had when it was failed over.
func (a *Allocation) Held() int32 {
	if !a.Placed && a.Reserved != nil {
		return *a.Reserved
	}
	return a.Share
}

// Answered reports whether the member has reported on its latest order.
func (m *MemberState) Answered() bool { return m.Report.Order >= m.Order }

// Workload returns the state of a workload, or nil. The receiver may be nil.
func (m *MemberState) Workload(name string) *WorkloadState {
	if m == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(m.Workloads, name, func(w *WorkloadState, name string) int {
		return strings.Compare(w.Workload, name)
	})
	if !ok {
		return nil
	}
	return m.Workloads[i]
}

// WorkloadAt is Workload with a guess at the index, which saves the search where a member has every workload.
func (m *MemberState) WorkloadAt(guess int, name string) *WorkloadState {
	if m != nil && guess < len(m.Workloads) && m.Workloads[guess].Workload == name {
		return m.Workloads[guess]
	}
	return m.Workload(name)
}

// ReadyByRevision counts the ready pods of one of the member's workloads. Pods of no known revision have the key "".
func (m *MemberState) ReadyByRevision(w *WorkloadState) map[string]int32 {
	counts := map[string]int32{}
	for i := range w.Cells {
		c := &w.Cells[i]
		ready := c.Ready()
		updated := ready
		if c.Switched && !c.Complete {
			updated = min(ready, c.Updated)
		}
		if updated > 0 {
			counts[RevisionOf(c.Version)] += updated
		}
		if ready > updated {
			counts[RevisionOf(m.replacedVersion(w, c))] += ready - updated
		}
	}
	return counts
}

// replacedVersion returns the version that an update in place is replacing. The cell records only the new one.
func (m *MemberState) replacedVersion(w *WorkloadState, c *Cell) string {
	for _, version := range []string{w.Baseline.Version, m.Stable, m.Target} {
		if version != c.Version {
			return version
		}
	}
	return ""
}

func (m *MemberState) clone() *MemberState {
	out := *m
	out.Workloads = make([]*WorkloadState, len(m.Workloads))
	for i, w := range m.Workloads {
		out.Workloads[i] = new(*w)
		out.Workloads[i].Cells = slices.Clone(w.Cells)
		if w.Carry != nil {
			out.Workloads[i].Carry = new(*w.Carry)
		}
	}
	return &out
}
