package plan

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// routesTraffic reports whether the steps decide where requests go. Blue-green does so implicitly: extra pods at 100%
// get no requests until their gates are passed.
func routesTraffic(rules ledger.RolloutRules) bool {
	return slices.ContainsFunc(rules.Steps, func(s v1alpha1.Step) bool {
		blueGreen := rules.Extra && s.Replicas != nil && s.Replicas.StrVal == "100%"
		return s.Traffic != "" || len(s.Matches) > 0 || blueGreen
	})
}

// routesTrafficInAnyWave keeps a member's routing the same from one wave to the next.
func routesTrafficInAnyWave(a *ledger.Attempt, c *component) bool {
	if !c.rules.FollowsWaves {
		return routesTraffic(c.rules)
	}
	for wave := range a.Waves {
		if routesTraffic(a.RulesIn(wave, c.Workload)) {
			return true
		}
	}
	return false
}

// percentAt returns the percentage of requests at a step, which stays as it was unless the step sets it.
func percentAt(steps []v1alpha1.Step, step int) int32 {
	var percent int32
	for _, s := range steps[:step+1] {
		if n, err := strconv.ParseInt(strings.TrimSuffix(s.Traffic, "%"), 10, 32); err == nil {
			percent = int32(n)
		}
	}
	return percent
}

// trafficOrder says how much of an instance's traffic may go to new pods. The agent decides when, by what is ready.
func trafficOrder(c *component, w instance, m mode, step int) *v1alpha1.TrafficOrder {
	order := &v1alpha1.TrafficOrder{DelayMillis: c.Rollout.TrafficDelay.Milliseconds()}
	if m == stepping && w.hasOldVersion() && routesTraffic(c.rules) {
		order.Canary = w.goal.Hash
		order.Percent = percentAt(c.rules.Steps, step)
		order.Matches = c.rules.Steps[step].Matches
	}
	return order
}

// trafficInEffect reports whether a step's traffic is in effect wherever it has new pods.
func trafficInEffect(rules ledger.RolloutRules, step int, instances []instance) bool {
	if !routesTraffic(rules) {
		return true
	}
	percent, matches := percentAt(rules.Steps, step), rules.Steps[step].Matches
	for _, w := range instances {
		if w.safeAtGoal() == 0 || !w.hasOldVersion() || !w.goal.SideBySide {
			continue
		}
		t := w.Traffic
		ordered := t != nil && t.Canary == w.goal.Hash && t.Percent == percent && reflect.DeepEqual(t.Matches, matches)
		if !ordered || w.Steering || w.member.state.Report.Order < w.Since {
			return false
		}
	}
	return true
}

// canaryTraffic returns the percentage of requests that new pods get, were requests spread as the shares are. It is
// nil if no member routes any.
func canaryTraffic(targets []*target) *int32 {
	var weighted, total int64
	routed := false
	for _, t := range targets {
		if t.FailedOver {
			continue
		}
		total += int64(t.Share)
		if t.Percent != nil {
			weighted += int64(*t.Percent) * int64(t.Share)
			routed = true
		}
	}
	if !routed || total == 0 {
		return nil
	}
	return new(int32((weighted + total/2) / total))
}
