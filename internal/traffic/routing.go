package traffic

import (
	"reflect"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// Routing is where one workload's requests go in one member. The zero value is the user's own manifests.
// Agents store it, so its JSON names are a format.
type Routing struct {
	// Stable is the pod-template-hash that the user's Service is pinned to, and Canary that of the canary Service.
	Stable string `json:"stable,omitempty"`
	Canary string `json:"canary,omitempty"`

	Percent int32            `json:"percent,omitempty"`
	Matches []v1alpha1.Match `json:"matches,omitempty"`

	// Released is set once the routing has given up on the gateway. See Release.
	Released bool `json:"released,omitempty"`
}

// Equal reports whether two routings are the same.
func (r Routing) Equal(to Routing) bool { return reflect.DeepEqual(r, to) }

// Splits reports whether the routes send anything to the canary.
func (r Routing) Splits() bool { return r.Percent > 0 || len(r.Matches) > 0 }

// Cell is one Deployment of the workload.
type Cell struct {
	// Hash is the intent hash. TemplateHash is that of its ReplicaSet, and is empty until it has one.
	Hash, TemplateHash   string
	Ordered, Pods, Ready int32
}

// Capacity is what is ready and will stay.
func (c Cell) Capacity() int32 { return min(c.Ready, c.Ordered) }

// Several reports whether there is more than one cell to steer between.
func Several(cells []Cell) bool { return len(present(cells)) > 1 }

func present(cells []Cell) []Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return c.Ordered+c.Pods == 0 })
}

// Next returns the routing that follows one that has taken effect. It changes one thing at a time, and the caller
// lets the gateway catch up with each before it asks again, and before it removes a pod:
//
//	pin the stable Service → point the canary Service → shift requests → unpin → restore the routes → drop the canary
//
// final is the hash that the workload ends in, unless it is at a step.
func Next(r Routing, cells []Cell, final string, order v1alpha1.TrafficOrder) Routing {
	cells = present(cells)
	stable, canary := withTemplate(cells, r.Stable), withTemplate(cells, r.Canary)
	if len(cells) <= 1 {
		return unwind(r, stable, canary)
	}
	if best := chooseStable(cells, stable, final, order.Canary); best.TemplateHash != r.Stable || best.Hash == "" {
		// The Service leaves its pods before they go, since not every client comes through a route.
		r.Stable = best.TemplateHash
		if best == canary && canary.Capacity() > 0 && stable.Hash != "" && stable.Capacity() == 0 {
			r.Percent = 100
		}
		return r
	}

	target := order.Canary
	if target == "" && final != stable.Hash {
		target = final
	}
	switch {
	case canary == stable && canary.Capacity() > 0 && (target == "" || target == stable.Hash):
		// Both Services lead to the only pods that serve.
		r.Percent = 100
	case target == "":
		// A rollback: requests go back as the capacity does.
		r.Percent, r.Matches = min(r.Percent, proportion(canary, stable)), nil
	case canary.Hash != target && r.Splits():
		// A newer revision: the abandoned pods get nothing more.
		r.Percent, r.Matches = 0, nil
	case canary.Hash != target:
		if next := withHash(cells, target); next.Ready > 0 {
			r.Canary = next.TemplateHash
		}
	case canary.Capacity() == 0:
		r.Percent, r.Matches = 0, nil
	case order.Canary == "":
		r.Percent = max(r.Percent, proportion(canary, stable))
	default:
		r.Percent, r.Matches = order.Percent*canary.Capacity()/canary.Ordered, order.Matches
	}
	return r
}

// chooseStable picks the cell for ordinary requests. They stay with the current one for as long as it serves, and go to
// a step's pods only if no others do.
func chooseStable(cells []Cell, current Cell, final, step string) Cell {
	fitness := func(c Cell) int {
		switch serves := c.Capacity() > 0; {
		case c.TemplateHash == "", c.Hash == step && !serves:
			return 0
		case c.Ordered == 0 && c != current:
			// Its pods are about to go, however many are ready.
			return 0
		case !serves:
			return 1
		case c.Hash == step:
			return 2
		}
		return 3
	}
	best := current
	for _, c := range cells {
		fuller := fitness(c) == fitness(best) && best != current && c.Ready > best.Ready
		if fitness(c) > fitness(best) || fuller {
			best = c
		}
	}
	// An abandoned revision may have had to serve while the member had no other pods.
	base := withHash(cells, final)
	if step != "" && final != step && base.Capacity() > 0 && (best != current || base.Capacity() >= best.Capacity()) {
		return base
	}
	return best
}

// Release returns the routing that needs nothing of the gateway. The routes are the user's again. Since a gateway may
// go on with an earlier split, the canary Service stays and selects every pod, so that any pod can go. The user's
// Service stays pinned to the final pods only if those have all ordinary requests already, or are about to.
func Release(r Routing, cells []Cell, final string) Routing {
	stable := withTemplate(cells, r.Stable)
	alone := !slices.ContainsFunc(cells, func(c Cell) bool { return c != stable && c.Capacity() > 0 })
	if Several(cells) && stable.Hash == final && stable.Capacity() > 0 && (r.Percent == 0 || alone) {
		return Routing{Stable: r.Stable, Released: true}
	}
	return Routing{Released: true}
}

// StableHash returns the intent hash of the pods that the user's Service is pinned to, or "".
func (r Routing) StableHash(cells []Cell) string { return withTemplate(cells, r.Stable).Hash }

// withHash returns the cell of an intent hash, or the zero Cell.
func withHash(cells []Cell, hash string) Cell {
	if i := slices.IndexFunc(cells, func(c Cell) bool { return c.Hash == hash }); i >= 0 {
		return cells[i]
	}
	return Cell{}
}

// withTemplate returns the cell of a pod-template-hash, or the zero Cell.
func withTemplate(cells []Cell, hash string) Cell {
	if i := slices.IndexFunc(cells, func(c Cell) bool { return c.TemplateHash == hash }); i >= 0 && hash != "" {
		return cells[i]
	}
	return Cell{}
}

// proportion is the canary's percentage of the capacity, rounded up.
func proportion(canary, stable Cell) int32 {
	total := canary.Capacity() + stable.Capacity()
	if total == 0 {
		return 0
	}
	return (100*canary.Capacity() + total - 1) / total
}

// unwind goes back to the user's manifests once one cell is left. The unpinned Service selects it whichever it is.
func unwind(r Routing, stable, canary Cell) Routing {
	switch {
	case r.Splits() && stable.Hash != "" && canary.Hash == "":
		// The canary's pods have gone by someone else's hand.
		r.Percent, r.Matches = 0, nil
	case r.Stable != "":
		r.Stable = ""
	case r.Splits():
		r.Percent, r.Matches = 0, nil
	default:
		r.Canary = ""
	}
	return r
}
