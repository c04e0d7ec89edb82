package uplink

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
)

// Progress that the hub cannot act on yet is reported after a while, so that pods which start one by one do not
// each cost a write. A first order has nothing to make room for, and can wait longer.
const (
	linger      = time.Second
	lingerFirst = 5 * time.Second
)

// Reporter sends the reports on one Release's Work.
type Reporter struct {
	link *Link
	// sent is the last report written, and over the resource version of the Work that it was written over. While the
	// cache shows that version, it does not show the report.
	sent v1alpha1.WorkStatus
	over string
	// due is when news that is being held back must go.
	due time.Time
}

// Reporter returns a reporter that has sent nothing.
func (l *Link) Reporter() *Reporter { return &Reporter{link: l} }

// Report completes a status, and writes it if it has changed. If it holds the news back, it returns for how long.
func (r *Reporter) Report(ctx context.Context, work *v1alpha1.Work, status v1alpha1.WorkStatus) (time.Duration, error) {
	last := work.Status
	// An older hub stores a report without the fields that it does not know. Sending it again would not help.
	// A deposed agent may have written another under the same number, which answers an earlier order.
	isSent := last.Report == r.sent.Report && last.ObservedGeneration == r.sent.ObservedGeneration && last.Order == r.sent.Order
	if r.over == work.ResourceVersion || (r.over != "" && isSent) {
		last = r.sent
	}
	status.ObservedGeneration, status.Report = work.Generation, last.Report
	status.Conditions = slices.Clone(last.Conditions)
	sanitizeReport(&status)
	r.link.setReady(&status, reasonFor(work.Spec.Action, &status))
	if equality.Semantic.DeepEqual(status, last) && last.Report >= r.sent.Report {
		r.due = time.Time{}
		return 0, nil
	}
	if work.Spec.Action == v1alpha1.ActionRun && !urgent(last, status) {
		if left := r.holdBack(work.Spec.First); left > 0 {
			return left, nil
		}
	}

	// Never reuse a report number: a timed-out write may have succeeded.
	status.Report = max(last.Report, r.sent.Report) + 1
	*r = Reporter{link: r.link, sent: v1alpha1.WorkStatus{Report: status.Report}}
	if err := r.link.replaceStatus(ctx, work.Name, &status); err != nil {
		return 0, client.IgnoreNotFound(fmt.Errorf("reporting: %w", err))
	}
	r.sent, r.over = status, work.ResourceVersion
	return 0, nil
}

// holdBack returns how much longer news can wait.
func (r *Reporter) holdBack(first bool) time.Duration {
	now := r.link.clock.Now()
	if r.due.IsZero() {
		r.due = now.Add(linger)
		if first {
			r.due = now.Add(lingerFirst)
		}
	}
	return r.due.Sub(now)
}

func (l *Link) replaceStatus(ctx context.Context, work string, status *v1alpha1.WorkStatus) error {
	type operation struct {
		Op    string               `json:"op"`
		Path  string               `json:"path"`
		Value *v1alpha1.WorkStatus `json:"value"`
	}
	patch, err := json.Marshal([]operation{{Op: "add", Path: "/status", Value: status}})
	if err != nil {
		return err
	}
	return l.client.Status().Patch(ctx, kube.WorkMeta(l.namespace, work), client.RawPatch(types.JSONPatchType, patch))
}

// reasonFor returns the reason of a Work's condition Ready.
func reasonFor(action v1alpha1.WorkAction, status *v1alpha1.WorkStatus) string {
	incomplete := slices.ContainsFunc(status.Components, func(c v1alpha1.ComponentReport) bool {
		return slices.ContainsFunc(c.Cells, func(cell v1alpha1.CellReport) bool { return !cell.Whole })
	})
	switch {
	case status.Problem != nil:
		return v1alpha1.ReasonWaitingForObject
	case status.Refused != 0:
		return v1alpha1.ReasonRejected
	case !incomplete && (status.Done || action == v1alpha1.ActionReport):
		return v1alpha1.ReasonComplete
	}
	return v1alpha1.ReasonWaitingForPods
}

// urgent reports whether the hub can act on a report: something is lost, has failed, or has all its pods available.
func urgent(last, next v1alpha1.WorkStatus) bool {
	rejected := func(s v1alpha1.WorkStatus) bool { return s.Problem != nil && s.Problem.Rejected }
	if next.Refused != 0 || rejected(last) != rejected(next) || len(next.Components) < len(last.Components) ||
		meta.IsStatusConditionTrue(next.Conditions, v1alpha1.ConditionReady) {
		return true
	}
	return slices.ContainsFunc(next.Components, func(c v1alpha1.ComponentReport) bool {
		was := find(last.Components, func(was v1alpha1.ComponentReport) bool { return was.Workload == c.Workload })
		return urgentComponent(was, c)
	})
}

func urgentComponent(last, next v1alpha1.ComponentReport) bool {
	if next.Held || len(next.Cells) < len(last.Cells) {
		return true
	}
	return slices.ContainsFunc(next.Cells, func(cell v1alpha1.CellReport) bool {
		was := find(last.Cells, func(was v1alpha1.CellReport) bool {
			return was.Hash == cell.Hash && was.Canary == cell.Canary
		})
		changed := cell != was || next.Settled != last.Settled
		completed := cell.Whole && changed && cell.Replicas+was.Replicas > 0
		return cell.Available < was.Available || cell.Reason != was.Reason || completed
	})
}

// find returns the first element that matches, or the zero value.
func find[T any](list []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return found
}
