// Package preview says what applying a spec would do, by running the planner forward against members that carry out
// every order. It talks to no cluster.
package preview

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/lint"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

// Preview is what an apply would do. Its JSON is the output of `slipway plan`.
type Preview struct {
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
	// Changed is false if the apply would change nothing. All lists except Warnings and Notes are then empty.
	Changed bool `json:"changed"`
	// PreviousRevision is that of the spec that the hub has, and Revision that of the new one.
	PreviousRevision string `json:"previousRevision,omitempty"`
	Revision         string `json:"revision"`

	Components []Component `json:"components"`
	Changes    []Change    `json:"changes"`
	Steps      []Step      `json:"steps"`
	// Blocked is what the rollout would be stuck on.
	Blocked  *v1alpha1.Wait `json:"blocked,omitempty"`
	Warnings []lint.Warning `json:"warnings"`
	// Notes are what the forecast has had to assume.
	Notes []string `json:"notes"`
}

// Make returns the preview of a spec. The error is why the hub would refuse it, one problem to a line.
func Make(fleet Fleet, current Current, spec Spec, now time.Time) (*Preview, error) {
	s, err := stage(fleet, current, spec)
	if err == nil {
		err = object.Reword(s.checkServed(), mask.New(spec.Fetched.Hidden).Replace)
	}
	if err != nil {
		return nil, err
	}
	f, err := s.forward(now)
	if err != nil {
		return nil, err
	}
	p := &Preview{
		Namespace:  spec.Release.Namespace,
		Release:    spec.Release.Name,
		Revision:   s.after.Spec.Revision,
		Changed:    s.changed(),
		Components: []Component{},
		Changes:    []Change{},
		Steps:      []Step{},
	}
	if s.before.Spec != nil {
		p.PreviousRevision = s.before.Spec.Revision
	}
	p.Warnings, err = s.warnings(f.state.Ledger)
	if err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, s.splitsAcrossWaves(f.state.Ledger)...)
	p.Notes = s.notes(f, p.Changed)
	defer s.hideInText(p)
	if !p.Changed {
		return p, nil
	}
	p.Steps = append(p.Steps, f.steps...)
	p.Blocked = f.blocked
	p.Components, err = s.components(f)
	if err != nil {
		return nil, err
	}
	p.Notes = append(p.Notes, s.scalingNotes(f, p.Components)...)
	p.Changes, err = s.changes(f.state.Ledger)
	return p, err
}

// Settle returns the state that a first install of a spec would leave.
func Settle(fleet Fleet, spec Spec, now time.Time) (Current, error) {
	s, err := stage(fleet, Current{}, spec)
	if err != nil {
		return Current{}, err
	}
	f, err := s.forward(now)
	if err != nil {
		return Current{}, err
	}
	if f.blocked != nil {
		return Current{}, fmt.Errorf("it could not be running: %s", f.blocked.Message)
	}
	return Current{
		Release:   spec.Release,
		State:     f.state,
		Revisions: append(s.current.Revisions, s.catalog.Revision(f.state.Spec.Revision)),
	}, nil
}

func (s *scene) changed() bool {
	if s.spec.Applied {
		return false
	}
	if s.before.Spec == nil {
		return true
	}
	// Compare the specs as they are stored: the old one has been through JSON, which loses the difference between
	// nil and empty.
	stored := func(spec release.Spec) []byte {
		spec.Generation = 0
		spec.Policies = slices.DeleteFunc(slices.Clone(spec.Policies), func(p release.Policy) bool {
			return !slices.Contains(p.Revisions, spec.Revision)
		})
		for i := range spec.Policies {
			spec.Policies[i].Revisions = nil
		}
		data, _ := release.State{Spec: &spec}.Marshal()
		return data
	}
	was, is := s.current.Release.Spec, s.spec.Release.Spec
	return !bytes.Equal(stored(*s.before.Spec), stored(*s.after.Spec)) || was.Paused != is.Paused ||
		was.DeletionPolicy != is.DeletionPolicy
}

func (s *scene) notes(f *forecast, changed bool) []string {
	notes := append([]string{}, render.HookNotices(s.catalog.Revision(s.after.Spec.Revision).Format, s.spec.Objects)...)
	spec := &s.spec.Release.Spec
	notes = append(notes, render.UnusedImages(spec.Images, s.spec.Objects, s.spec.Fetched, render.ComponentImages(spec)...)...)
	notef := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if a := s.before.Ledger.Attempt; a != nil {
		failed := a.Phase == v1alpha1.AttemptRolledBack || a.Phase == v1alpha1.AttemptFailed ||
			a.Phase == v1alpha1.AttemptRollingBack
		switch {
		case failed && !changed && a.Revision == s.after.Spec.Revision:
			notef("revision %s has failed, and stays failed until `slipway retry %s`",
				a.Revision, release.Argument(s.spec.Release))
		case s.before.HeldRevision() == s.after.Spec.Revision:
			notef("%s", release.HoldMessage(s.spec.Release, a.Source))
		case a.EndedAt == nil && a.Source != s.after.Spec.Revision && changed:
			notef("attempt %d is under way, and would be superseded", a.Number)
		case a.EndedAt == nil:
			notef("attempt %d is under way, and goes on", a.Number)
		}
	}
	if !changed {
		return notes
	}
	if s.spec.Release.Spec.Paused {
		notef("the Release is paused: a new revision's steps wait for `slipway resume %s`", release.Argument(s.spec.Release))
	}
	installs := slices.ContainsFunc(f.steps, func(step Step) bool { return step.Kind == StepInstall })
	if s.spec.Release.Spec.Adopt && installs {
		notef("adoption: the hub does not know yet what the members run of a new component, " +
			"so this plans its install; what runs as the manifests say is not restarted, " +
			"and the rest is rolled within the budget")
		if slices.ContainsFunc(f.steps, func(step Step) bool { return step.Kind == StepHook }) {
			notef("a member that runs the workloads already gets no install hooks, and upgrade hooks if any differs")
		}
	}
	for _, d := range s.after.Spec.DependsOn {
		if installs {
			notef("it enters a member once the Release %s/%s is ready there, which is taken to be so", d.Namespace, d.Name)
		}
	}
	if len(s.spec.Fetched.Outputs) > 0 && s.spec.Release.Spec.Adopt && installs {
		notef("the hub renders the charts with what each member has, so passwords that differ here are kept there")
	}
	if f.paused != nil {
		notef("the steps end at a pause: %s", f.paused.Message)
	}
	var silent []string
	for _, m := range f.state.Ledger.Members {
		if m.Silent {
			silent = append(silent, m.Member)
		}
	}
	if len(silent) > 0 {
		notef("taken to stay silent: %s", plan.List(silent))
	}
	if f.cutShort {
		notef("the rollout has more moves than were followed, so its later steps are not listed; " +
			"they keep the floor too")
	}
	return notes
}
