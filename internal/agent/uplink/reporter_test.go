package uplink

import (
	"context"
	"strconv"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestAChangedNoticeIsReportedOnceEvenToAHubThatDropsIt(t *testing.T) {
	work := &v1alpha1.Work{Spec: v1alpha1.WorkSpec{Action: v1alpha1.ActionRun}}
	work.ResourceVersion = "0"
	reporter := newReporter()
	for i, c := range []struct {
		notices []string
		reports int64
	}{{nil, 1}, {[]string{"a", "b"}, 2}, {[]string{"a", "b"}, 2}, {[]string{"b", "a"}, 2}, {nil, 3}} {
		wait, err := reporter.Report(t.Context(), work, v1alpha1.WorkStatus{Done: true, Notices: c.notices})
		if err != nil || wait != 0 || reporter.sent.Report != c.reports {
			t.Fatalf("pass %d: %d reports, want %d; wait %s, error %v", i, reporter.sent.Report, c.reports, wait, err)
		}
		work.Status = *reporter.sent.DeepCopy()
		work.Status.Notices = nil
		work.ResourceVersion = strconv.FormatInt(work.Status.Report, 10)
	}
}

func TestAReportThatADeposedAgentHasOverwrittenIsSentAgain(t *testing.T) {
	work := &v1alpha1.Work{Spec: v1alpha1.WorkSpec{Action: v1alpha1.ActionReport}}
	work.ResourceVersion, work.Generation = "1", 2
	reporter, status := newReporter(), v1alpha1.WorkStatus{Order: 2}
	for want := range int64(2) {
		if _, err := reporter.Report(t.Context(), work, status); err != nil || reporter.sent.Report != want+1 {
			t.Fatalf("%d reports, want %d; error %v", reporter.sent.Report, want+1, err)
		}
		// The other has counted on from the same number, and answers the order before.
		work.ResourceVersion, work.Status = "3", v1alpha1.WorkStatus{Report: 1, ObservedGeneration: 1, Order: 1}
	}
}

// newReporter returns one whose hub takes every write.
func newReporter() *Reporter {
	hub := interceptor.NewClient(nil, interceptor.Funcs{SubResourcePatch: func(
		context.Context, client.Client, string, client.Object, client.Patch, ...client.SubResourcePatchOption,
	) error {
		return nil
	}})
	return New("a", hub, hub, nil, clocktesting.NewFakePassiveClock(time.Unix(0, 0))).Reporter()
}
