package release

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/plan"
)

// The lengths that the API promises for status.waits and status.notices.
const (
	maxWaits   = 20
	maxNotices = 20
)

// MaxImages is the most that status.images lists.
const MaxImages = 100

// Outcome is what one pass has decided.
type Outcome struct {
	// Result has no ledger if nothing was planned.
	plan.Result
	// Spec is the accepted spec that was planned on.
	Spec *Spec

	// These say why that is not the Release's own spec. Refusal is a fault in it. Unavailable is a failure to read it,
	// which may pass. Consent is set while it waits for members' owners.
	Refusal     *v1alpha1.Wait
	Unavailable *v1alpha1.Wait
	Consent     *Consent

	// Failing is why a source cannot be followed, while what it gave last is accepted.
	Failing *v1alpha1.Wait

	// Settling is set while the hub's plain objects have a change that no revision has yet, and OnHub is what there is to
	// say of them.
	Settling bool
	OnHub    []string

	// Sources are the versions of the sources that the spec was judged with.
	Sources []v1alpha1.ObservedSource
	Parties PartyView
}

// State returns the state to store. The outcome must have a ledger.
func (out Outcome) State() State { return State{Spec: out.Spec, Ledger: out.Ledger} }

// Describe turns an outcome into a Release's next status. It leaves status.ledger as it is.
func Describe(r *v1alpha1.Release, out Outcome, now time.Time) v1alpha1.ReleaseStatus {
	status := r.Status
	deleting := r.DeletionTimestamp != nil
	// Clients take these to mean that the spec has been judged, so they stay as they are while it cannot be read.
	if out.Unavailable == nil {
		status.ObservedGeneration = r.Generation
		status.ProposedRevision = ""
		if !deleting {
			status.Templates = out.Parties.observedTemplates(r)
			status.Sources = out.Sources
		}
	}
	status.PendingApprovals = out.PendingApprovals
	status.Notices, status.OmittedNotices = listNotices(append(hubNotices(r, out), out.Notices...))
	if out.Consent != nil {
		status.ProposedRevision = out.Consent.Revision
	}
	if out.Ledger != nil {
		status.MemberCount = int32(len(out.Ledger.Members))
		if deleting {
			status.Components = withoutDepartedMembers(status.Components, out.Ledger)
			status.HeldRevision = ""
		} else {
			describeRollout(&status, out)
		}
		status.ReplicaSummary = replicaSummary(status.Components)
	}

	// Each party looks for its own wait among all of them, before the list is cut.
	specWaits := out.specWaits()
	out.Waits = withPlainAdvice(r, out.Waits)
	status.Waits = slices.Concat(specWaits, out.Waits)
	if !deleting {
		describeParties(r, out, &status)
	}
	// However many owners are asked, the accepted spec keeps room for its own waits.
	shown := min(len(specWaits), max(maxWaits/2, maxWaits-len(out.Waits)))
	status.Waits = slices.Concat(specWaits[:shown], out.Waits[:min(len(out.Waits), maxWaits-shown)])

	status.Conditions = slices.Clone(status.Conditions)
	conditions := condition.Writer{Conditions: &status.Conditions, Generation: r.Generation, Now: now}
	held := holdOf(r, status.HeldRevision)
	writeConditions(conditions, status, out, held)
	return status
}

func describeRollout(status *v1alpha1.ReleaseStatus, out Outcome) {
	l := out.Ledger
	status.SpecRevision, status.Images = out.Spec.Revision, out.Spec.Images
	status.HeldRevision = out.State().HeldRevision()
	status.StableRevision = l.Stable()
	status.Revisions = l.Completed
	status.Attempt = &l.Attempt.Attempt
	status.History = l.History
	status.Requests = l.Requests
	status.Components = out.Components
}

func replicaSummary(components []v1alpha1.ComponentStatus) string {
	var ready, wanted int32
	for _, c := range components {
		ready += c.Ready
		wanted += c.Wanted
	}
	return fmt.Sprintf("%d/%d", ready, wanted)
}

// withoutDepartedMembers drops the members that have been cleaned up, with their replicas.
func withoutDepartedMembers(components []v1alpha1.ComponentStatus, l *ledger.Ledger) []v1alpha1.ComponentStatus {
	remaining := memberStates(l)
	components = slices.Clone(components)
	for i := range components {
		c := &components[i]
		rows := c.Members
		c.Members = nil
		for _, m := range rows {
			switch {
			case remaining[m.Name] != nil:
				c.Members = append(c.Members, m)
			case m.Ready != nil && m.Reason != v1alpha1.ReasonFailedOver:
				c.Ready -= *m.Ready
				c.Updated -= m.Updated
			}
		}
	}
	return components
}

// specWaits says what keeps the Release's own spec from being the accepted one.
func (out Outcome) specWaits() []v1alpha1.Wait {
	var waits []v1alpha1.Wait
	for _, w := range []*v1alpha1.Wait{out.Refusal, out.Unavailable} {
		if w != nil {
			waits = append(waits, *w)
		}
	}
	if out.Settling {
		waits = append(waits, v1alpha1.Wait{Reason: v1alpha1.ReasonFetching, Message: "objects on the hub have just changed"})
	}
	if out.Consent != nil {
		waits = append(waits, out.Consent.Waits...)
	}
	return waits
}

func writeConditions(w condition.Writer, status v1alpha1.ReleaseStatus, out Outcome, held *v1alpha1.Wait) {
	stalled, ready := cmp.Or(out.Refusal, out.Stalled), out.Ready
	// With a newer spec on its way, the end of the last attempt is no longer the news.
	switch {
	case out.Consent != nil:
		stalled, ready = cmp.Or(out.Refusal, out.Consent.Refusal), false
	case out.Unavailable != nil:
		stalled, ready = out.Refusal, false
	case out.Settling:
		ready = false
	}

	var reconciling *v1alpha1.Wait
	switch {
	case stalled != nil:
		w.SetReady(false, *stalled)
	case ready:
		w.SetReady(true, readyMessage(status, held))
	default:
		reconciling = &v1alpha1.Wait{Reason: v1alpha1.ReasonWaitingForReport}
		if len(status.Waits) > 0 {
			reconciling = &status.Waits[0]
		}
		w.SetReady(false, *reconciling)
	}
	w.SetOrRemove(v1alpha1.ConditionReconciling, reconciling)
	w.SetOrRemove(v1alpha1.ConditionStalled, stalled)
	w.SetOrRemove(v1alpha1.ConditionDegraded, out.Degraded)
	w.SetOrRemove(v1alpha1.ConditionHeld, held)
	w.SetOrRemove(v1alpha1.ConditionSourceFailing, out.Failing)
}

func readyMessage(status v1alpha1.ReleaseStatus, held *v1alpha1.Wait) v1alpha1.Wait {
	message := fmt.Sprintf("revision %s is ready in every member", status.StableRevision)
	if held != nil {
		message += "; " + held.Message
	}
	return v1alpha1.Wait{Reason: v1alpha1.ReasonComplete, Message: message}
}

// WaitFor returns a wait whose message fits in a status.
func WaitFor(reason string, err error) *v1alpha1.Wait {
	return &v1alpha1.Wait{Reason: reason, Message: condition.Clip(err.Error(), condition.MaxMessage)}
}
