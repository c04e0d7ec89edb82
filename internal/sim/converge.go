package sim

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// converge checks that the fleet comes to what a fresh install gives, and that the hub then writes nothing. A person
// approves what is asked, and retries once what had failed or lacks the replicas to pass a gate.
func (r *run) converge() {
	r.wait(failAfter + returnAfter)
	for r.approve() {
		r.settle()
	}
	sound := r.hub.ledger.Attempt.Phase == v1alpha1.AttemptProgressing
	r.finish()
	if a := r.hub.ledger.Attempt; sound && a.Revision == r.hub.revision && a.Reason != "" && !r.judge.jammed() {
		r.violate("convergence", "a sound revision fails without a fault: %s", a.Message)
	}
	if a := r.hub.ledger.Attempt; r.violation == nil && (!r.hub.result.Ready || a.Revision != r.hub.revision) {
		if !r.needsRetry() {
			r.violate("convergence", "the Release is stuck: %+v", r.hub.result.Waits)
		}
		r.edit(func(s *spec) {
			for i := range s.waves {
				s.waves = slices.Clone(s.waves)
				s.waves[i].Gates, s.waves[i].Steps = v1alpha1.Gates{}, nil
			}
			for i := range s.components {
				s.components[i].steps = nil
			}
			r.judge.makeRoom(s)
		})
		r.retry()
		r.finish()
	}
	if r.judge.jammed() {
		r.edit(r.judge.makeRoom)
		r.retry()
		r.finish()
	}
	if result := r.hub.result; !result.Ready || result.Degraded != nil || !result.Wake.IsZero() {
		r.violate("convergence", "the Release does not come to rest: %+v, degraded %v, wake %v",
			result.Waits, result.Degraded, result.Wake)
	}
	r.checkRest()
	r.varyDemand()
	r.compareWithFreshInstall()

	stored := r.hub.encoded
	r.hub.restart()
	r.wait(time.Hour)
	if !bytes.Equal(stored, r.hub.encoded) {
		r.logf("the ledger was %s\nand is %s", stored, r.hub.encoded)
		r.violate("convergence", "the hub writes to a Release that is at rest")
	}
}

// tearDown deletes the Release, and checks that nothing of it is left in the members that the hub knows of.
func (r *run) tearDown() {
	before := r.hub.ledger
	r.hub.deletion = v1alpha1.ActionRemove
	r.settle()
	for _, m := range r.members {
		if before.Member(m.name) != nil && (m.layout() != "" || m.agent.recorded || r.hub.works[m.name] != nil) {
			r.violate("convergence", "the Release is deleted, and %s keeps its Work or runs %s", m.name, m.layout())
		}
	}
}

// finish lets a Release run, with every approval given, until it waits for no time to pass.
func (r *run) finish() {
	r.settle()
	for i := 0; i < 100 && r.violation == nil; i++ {
		switch wake := r.hub.result.Wake; {
		case r.approve():
			r.settle()
		case !wake.IsZero():
			r.wait(wake.Sub(r.now))
		default:
			return
		}
	}
}

func (r *run) needsRetry() bool {
	a, result := r.hub.ledger.Attempt, r.hub.result
	lacksPods := func(w v1alpha1.Wait) bool { return strings.Contains(w.Message, "no gate passes") }
	return a.Revision != r.hub.revision || result.Stalled != nil || slices.ContainsFunc(result.Waits, lacksPods)
}

func (r *run) compareWithFreshInstall() {
	fresh := newWorld(0, len(r.members))
	for i, m := range r.members {
		fresh.members[i].region = m.region
	}
	fresh.apply(r.hub.spec)
	fresh.settle()
	r.copyExternalCounts(fresh)
	for i, m := range r.members {
		// What runs in a member that the hub has forgotten stays, since absence is never an order.
		unknown := r.hub.ledger.Member(m.name) == nil && fresh.hub.ledger.Member(m.name) == nil
		if unknown && m.agent.recorded && (r.judge.amnesia != 0 || m.hasLeft || !r.orderedOut(m)) {
			continue
		}
		want := fresh.members[i]
		got, wanted := m.layoutWithout(r.ranOnce), want.layoutWithout(r.ranOnce)
		if got != wanted || m.config != want.config {
			r.violate("convergence", "%s runs %s with config %q, and a fresh install gives it %s with config %q",
				m.name, got, m.config, wanted, want.config)
		}
		r.compareBounds(m, want)
	}
}

// ranOnce reports whether a workload is a split Job that has completed in some member. Which one depends on the past.
func (r *run) ranOnce(a *app) bool {
	c := r.hub.spec.component(a.id)
	return c != nil && c.kind == job && c.split && slices.ContainsFunc(r.members, func(m *member) bool {
		return m.everReady[c.image] || m.everReady["eu-"+c.image]
	})
}

// orderedOut reports whether the last order that a member accepted was to remove the Release.
func (r *run) orderedOut(m *member) bool {
	return slices.ContainsFunc(r.judge.orders[m], func(o issued) bool {
		return o.stamp == m.agent.accepted && o.state.Action == v1alpha1.ActionRemove
	})
}
