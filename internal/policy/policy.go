// Package policy holds the defaults and the validation of placement, budget and rollout: the parts of a Release that
// say where and how it runs, and that no revision includes.
package policy

import (
	"cmp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

const (
	defaultFailoverAfter = time.Minute
	defaultReturnAfter   = 5 * time.Minute
	defaultSettle        = 5 * time.Minute
	defaultDeadline      = 10 * time.Minute
	defaultTrafficDelay  = 5 * time.Second
)

// Waves returns a Release's waves with their default names filled in. Members that match none go last.
func Waves(release *v1alpha1.Release) []v1alpha1.Wave {
	waves := release.Spec.Rollout.DeepCopy().Waves
	for i := range waves {
		waves[i].Name = cmp.Or(waves[i].Name, "wave-"+strconv.Itoa(i+1))
		if len(waves[i].Steps) > 0 {
			waves[i].Steps = defaultSteps(waves[i].Steps)
		}
	}
	return waves
}

// ComponentPath returns the field path of an item of spec.components.
func ComponentPath(i int) string { return object.Index("spec.components", i) }

// OfRelease returns the Release's own placement and rollout, with every default filled in. They govern the objects
// that are not workloads.
func OfRelease(release *v1alpha1.Release) (v1alpha1.Placement, v1alpha1.ComponentRollout) {
	placement := Placement(v1alpha1.Placement{}, release.Spec.Placement)
	rollout := Rollout(v1alpha1.ComponentRollout{}, release.Spec.Rollout.ComponentRollout)
	return placement, rollout
}

// Placement merges a component's own placement over the Release's, and fills in the defaults.
func Placement(own, shared v1alpha1.Placement) v1alpha1.Placement {
	p := v1alpha1.Placement{
		Selector:     cmp.Or(own.Selector, shared.Selector),
		Mode:         cmp.Or(own.Mode, shared.Mode, v1alpha1.PlacementCopy),
		Weights:      ownOrShared(own.Weights, shared.Weights),
		WeightBy:     cmp.Or(own.WeightBy, shared.WeightBy, v1alpha1.WeightFixed),
		MinPerMember: cmp.Or(own.MinPerMember, shared.MinPerMember, new(int32)),
		MaxMembers:   cmp.Or(own.MaxMembers, shared.MaxMembers, new(int32)),
		Settle:       cmp.Or(own.Settle, shared.Settle),
		SpreadBy:     cmp.Or(own.SpreadBy, shared.SpreadBy, new(string)),
		Failover: v1alpha1.Failover{
			Policy:      cmp.Or(own.Failover.Policy, shared.Failover.Policy, v1alpha1.FailoverAuto),
			After:       cmp.Or(own.Failover.After, shared.Failover.After, duration(defaultFailoverAfter)),
			ReturnAfter: cmp.Or(own.Failover.ReturnAfter, shared.Failover.ReturnAfter, duration(defaultReturnAfter)),
		},
	}
	return *p.DeepCopy()
}

// Settle returns a placement's settling time. Stored policies may lack one, so its default is not filled in.
func Settle(p v1alpha1.Placement) time.Duration {
	return cmp.Or(p.Settle, duration(defaultSettle)).Duration
}

// Budget merges a component's own budget over the Release's, and fills in the defaults.
func Budget(own, shared v1alpha1.Budget) v1alpha1.Budget {
	b := v1alpha1.Budget{
		MaxUnavailable: cmp.Or(own.MaxUnavailable, shared.MaxUnavailable, new(intstr.FromInt32(0))),
		MaxSurge:       cmp.Or(own.MaxSurge, shared.MaxSurge, new(intstr.FromString("25%"))),
		Evictions:      cmp.Or(own.Evictions, shared.Evictions),
	}
	return *b.DeepCopy()
}

// Rollout merges a component's own rollout over the Release's, and fills in the defaults.
func Rollout(own, shared v1alpha1.ComponentRollout) v1alpha1.ComponentRollout {
	return v1alpha1.ComponentRollout{
		Steps:        defaultSteps(ownOrShared(own.Steps, shared.Steps)),
		Canary:       cmp.Or(own.Canary, shared.Canary, v1alpha1.CanaryReplace),
		Deadline:     cmp.Or(own.Deadline, shared.Deadline, duration(defaultDeadline)).DeepCopy(),
		TrafficDelay: cmp.Or(own.TrafficDelay, shared.TrafficDelay, duration(defaultTrafficDelay)).DeepCopy(),
		OnFailure:    cmp.Or(own.OnFailure, shared.OnFailure, v1alpha1.FailureRollback),
	}
}

// defaultSteps names the steps, and gives replicas to those that only route traffic: their share of it, or else one.
func defaultSteps(steps []v1alpha1.Step) []v1alpha1.Step {
	var filled []v1alpha1.Step
	for i, s := range steps {
		s.Name = cmp.Or(s.Name, "step-"+strconv.Itoa(i+1))
		switch {
		case s.Replicas != nil:
		case s.Traffic != "" && s.Traffic != "0%":
			s.Replicas = new(intstr.FromString(s.Traffic))
		case RoutesTraffic(s):
			s.Replicas = new(intstr.FromInt32(1))
		}
		filled = append(filled, *s.DeepCopy())
	}
	return filled
}

// RoutesTraffic reports whether a step says which requests go to the new pods.
func RoutesTraffic(s v1alpha1.Step) bool { return s.Traffic != "" || len(s.Matches) > 0 }

// ownOrShared lets a component's empty list clear the Release's.
func ownOrShared[T any](own, shared []T) []T {
	if own == nil {
		own = shared
	}
	if len(own) == 0 {
		return nil
	}
	return own
}

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }
