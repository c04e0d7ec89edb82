package sim

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
)

// jam is a limit of the promise: pods that fail in one member take up the whole surge, and a person has to raise the
// budget. The judge grants it only to a StatefulSet, whose failing pods cannot go before a later one that is ready.
type jam struct {
	attempt, epoch int64
	component      string
	// pods is the fleet's count, and so a surge that has room beside them all.
	pods int32
}

// noteJam looks at a component in the pass in which it misses its deadline.
func (j *judge) noteJam(before *ledger.Ledger, id string, c *component) {
	a := j.hub.ledger.Attempt
	missed := a.Reason == v1alpha1.ReasonDeadlineExceeded && strings.HasPrefix(a.Message, c.name+" ")
	if c.kind != statefulSet || !missed || before.Attempt == nil || before.Attempt.Reason != "" {
		return
	}
	var pods int32
	for _, m := range j.members {
		pods += m.app(id).count(anyPod)
	}
	stuck := slices.ContainsFunc(j.members, func(m *member) bool { return j.cannotShrink(site{m, id}) })
	if history := j.limits[id]; stuck && pods >= history[len(history)-1].ceiling {
		j.jam = jam{attempt: a.Number, epoch: j.hub.epoch, component: c.name, pods: pods}
	}
}

// cannotShrink reports whether a StatefulSet has a ready last pod and an earlier one that fails.
func (j *judge) cannotShrink(s site) bool {
	a, w := s.m.app(s.workload), s.in(j.hub.ledger)
	if a == nil || w == nil || a.count(anyPod) == 0 {
		return false
	}
	pods := a.sets[0].pods
	fails := func(p *pod) bool { return p.state == failing && j.broken(p.hash) }
	return isReady(pods[len(pods)-1]) && slices.ContainsFunc(pods, fails)
}

// jammed reports whether that is what has failed the latest attempt.
func (j *judge) jammed() bool {
	return j.jam.attempt == j.hub.ledger.Attempt.Number && j.jam.epoch == j.hub.epoch
}

// makeRoom raises the budget of a component that is jammed.
func (j *judge) makeRoom(s *spec) {
	for i := range s.components {
		if c := &s.components[i]; j.jammed() && c.name == j.jam.component {
			c.surge = intstr.FromInt32(j.jam.pods)
		}
	}
}
