package release

import (
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
)

// HeldRevision returns the accepted spec's revision while a rollback by request keeps it from running, or "". A
// rollback that was itself given up has gone back to the stable revision, which may be the spec's.
func (s State) HeldRevision() string {
	a := s.Ledger.Attempt
	if s.Spec == nil || a == nil || a.Source != s.Spec.Revision || a.Revision == a.Source {
		return ""
	}
	if a.Reverted() && s.Ledger.Stable() == a.Source {
		return ""
	}
	return a.Source
}

// GivenUp reports whether the accepted spec's revision has failed, or was rolled back by request.
func (s State) GivenUp() bool { return s.Spec != nil && s.hasFailed(s.Spec.Revision) }

// HoldMessage says that a revision is held, and how to end that.
func HoldMessage(r *v1alpha1.Release, revision string) string {
	return fmt.Sprintf("the spec is held: its revision %s was rolled back by request; "+
		"`slipway retry %s` brings it back, or apply other content", revision, Argument(r))
}

// holdOf returns the reason for the condition Held, or nil if no revision is.
func holdOf(r *v1alpha1.Release, revision string) *v1alpha1.Wait {
	if revision == "" {
		return nil
	}
	return &v1alpha1.Wait{Reason: v1alpha1.ReasonSpecHeld, Message: HoldMessage(r, revision)}
}
