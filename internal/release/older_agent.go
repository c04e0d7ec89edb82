package release

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

const olderAgent = "the agent is older than the hub, so it puts up no guard, divides no disruption budget, and keeps " +
	"no floor for an autoscaled component: upgrade the agent"

const olderAgentSchedules = "the agent is older than the hub, so it keeps a CronJob that another member schedules: " +
	"upgrade the agent"

// noteOlderAgent adds a notice to a report if its agent passes over something that the order relies on. That agent
// cannot say so itself.
func noteOlderAgent(report *v1alpha1.WorkStatus, order *v1alpha1.WorkSpec) *v1alpha1.WorkStatus {
	needsLevel := func(c v1alpha1.ComponentOrder) bool {
		return c.Guard || c.Hold != "" || c.Surge > 0 || len(c.Disruptions) > 0 || c.AtRest.MaxReplicas > 0
	}
	// A report of an earlier epoch may be from before the agent's own upgrade.
	var notice string
	switch {
	case report.Epoch != order.Epoch:
		return report
	case report.Level < 1 && slices.ContainsFunc(order.Components, needsLevel):
		notice = olderAgent
	case report.Level < 2 && len(order.Omit) > 0:
		notice = olderAgentSchedules
	default:
		return report
	}
	noted := *report
	noted.Notices = append(slices.Clip(report.Notices), notice)
	return &noted
}
