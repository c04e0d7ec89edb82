package release_test

import (
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/release"
)

func TestAnOlderAgentIsNamedWhereAnOrderReliesOnWhatItPassesOver(t *testing.T) {
	older, current := v1alpha1.WorkStatus{Epoch: 2}, v1alpha1.WorkStatus{Epoch: 2, Level: v1alpha1.OrderLevel}
	for name, c := range map[string]struct {
		order  v1alpha1.ComponentOrder
		report v1alpha1.WorkStatus
		named  bool
	}{
		"a guard":            {v1alpha1.ComponentOrder{Guard: true}, older, true},
		"a hold":             {v1alpha1.ComponentOrder{Hold: v1alpha1.HoldAtLeast}, older, true},
		"a surge":            {v1alpha1.ComponentOrder{Surge: 2}, older, true},
		"a part of a budget": {v1alpha1.ComponentOrder{Disruptions: []v1alpha1.DisruptionOrder{{}}}, older, true},
		"an autoscaler":      {v1alpha1.ComponentOrder{AtRest: v1alpha1.Bounds{MaxReplicas: 9}}, older, true},
		"none of those":      {v1alpha1.ComponentOrder{}, older, false},
		"a current agent":    {v1alpha1.ComponentOrder{Guard: true}, current, false},
		"a report from before the hub's upgrade": {
			v1alpha1.ComponentOrder{Guard: true}, v1alpha1.WorkStatus{Epoch: 1}, false,
		},
	} {
		for _, hasOwner := range []bool{false, true} {
			work := &v1alpha1.Work{
				Spec: v1alpha1.WorkSpec{Epoch: 2, Components: []v1alpha1.ComponentOrder{c.order}}, Status: c.report,
			}
			notices := release.ReportOf(work, hasOwner).Notices
			if strings.Contains(strings.Join(notices, ""), "upgrade the agent") != c.named || len(work.Status.Notices) > 0 {
				t.Errorf("%s: the notices are %q, and the Work's own %q", name, notices, work.Status.Notices)
			}
		}
	}
}

func TestAnOlderAgentIsNamedIfItKeepsACronJob(t *testing.T) {
	omit := []string{"CronJob/shop/report"}
	for name, c := range map[string]struct {
		omit   []string
		report v1alpha1.WorkStatus
		named  bool
	}{
		"it is to omit one": {omit, v1alpha1.WorkStatus{Level: 1}, true},
		"it is to have all": {nil, v1alpha1.WorkStatus{Level: 1}, false},
		"a current agent":   {omit, v1alpha1.WorkStatus{Level: v1alpha1.OrderLevel}, false},
	} {
		c.report.Epoch = 2
		work := &v1alpha1.Work{Spec: v1alpha1.WorkSpec{Epoch: 2, Omit: c.omit}, Status: c.report}
		notices := release.ReportOf(work, false).Notices
		if strings.Contains(strings.Join(notices, ""), "keeps a CronJob") != c.named {
			t.Errorf("%s: the notices are %q", name, notices)
		}
	}
}
