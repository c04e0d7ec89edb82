package release

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/plan"
)

// Hidden returns the values from Secrets that the catalog's revisions were rendered with.
func (c *Catalog) Hidden() (values []string) {
	for _, revision := range c.revisions {
		values = append(values, revision.Hidden()...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// HideInReports keeps some values out of the ledger and the status. A member quotes what it rejects.
func HideInReports(in *plan.Input, values []string) {
	if len(values) == 0 {
		return
	}
	hide := mask.New(values).Replace
	for i := range in.Members {
		if m := &in.Members[i]; m.Report != nil {
			m.Report = hidden(m.Report, hide)
		}
	}
}

func hidden(report *v1alpha1.WorkStatus, hide func(string) string) *v1alpha1.WorkStatus {
	report = report.DeepCopy()
	if report.Problem != nil {
		report.Problem.Message = hide(report.Problem.Message)
	}
	for i := range report.Notices {
		report.Notices[i] = hide(report.Notices[i])
	}
	for i := range report.Checks {
		report.Checks[i].Message = hide(report.Checks[i].Message)
	}
	for _, c := range report.Components {
		for i := range c.Cells {
			c.Cells[i].Message = hide(c.Cells[i].Message)
		}
	}
	return report
}
