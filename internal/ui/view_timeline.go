package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/release"
)

// timeline is the waves and steps of the attempt in progress or, if there is none, of the next update.
type timeline struct {
	Note   string
	Tracks []track
}

// track is the waves, or one component's steps.
type track struct {
	Name   string
	Waves  bool
	Stages []stage
}

// stage is a wave or a step.
type stage struct {
	Name, Size string
	Gates      []string
	State      badge
}

func newTimeline(status v1alpha1.ReleaseStatus, stored release.State, now time.Time) timeline {
	a := stored.Ledger.Attempt
	if a == nil || a.EndedAt != nil {
		return nextTimeline(status, stored.Spec)
	}
	var c timeline
	if len(a.Waves) > 1 {
		c.Tracks = append(c.Tracks, waveTrack(status, stored.Ledger, now))
	}
	switch {
	case a.Back:
		c.Note = "The way back has no steps or gates"
		return c
	case a.Wave != "":
		c.Note = "Steps in wave " + a.Wave
	}
	for _, component := range status.Components {
		if steps := a.RulesNow(component.Workload).Steps; len(steps) > 0 {
			c.Tracks = append(c.Tracks, stepTrack(component, steps, a, now))
		}
	}
	return c
}

func nextTimeline(status v1alpha1.ReleaseStatus, spec *release.Spec) timeline {
	c := timeline{Note: "For the next update"}
	if spec == nil {
		return c
	}
	if len(spec.Waves) > 0 {
		t := track{Waves: true}
		for _, wave := range spec.Waves {
			t.Stages = append(t.Stages, stage{
				Name:  wave.Name,
				Size:  ownSteps(wave),
				Gates: gateWords(wave.Gates, time.Time{}, time.Time{}),
				State: badge{toneIdle, "Ahead"},
			})
		}
		c.Tracks = append(c.Tracks, t)
	}
	for _, component := range status.Components {
		i := slices.IndexFunc(spec.Policies, func(p release.Policy) bool {
			return p.Ref.String() == component.Workload
		})
		if i >= 0 && len(spec.Policies[i].Rollout.Steps) > 0 && !strings.HasSuffix(spec.Policies[i].Ref.Kind, "Job") {
			notStarted := &ledger.Attempt{Waves: []v1alpha1.Wave{{}}}
			c.Tracks = append(c.Tracks, stepTrack(component, spec.Policies[i].Rollout.Steps, notStarted, time.Time{}))
		}
	}
	return c
}

// ownSteps says what a wave has in place of the components' steps, if anything.
func ownSteps(wave v1alpha1.Wave) string {
	if wave.Steps == nil {
		return ""
	}
	return humanize.Plural(len(wave.Steps), "step") + " of its own"
}

// waveTrack lists the waves in the order in which the attempt takes them.
func waveTrack(status v1alpha1.ReleaseStatus, l *ledger.Ledger, now time.Time) track {
	a, members := l.Attempt, map[int]int{}
	for _, member := range l.Members {
		members[member.Wave]++
	}
	t := track{Waves: true}
	for turn := range a.Waves {
		i := turn
		if a.Back {
			i = len(a.Waves) - 1 - turn
		}
		wave := a.Waves[i]
		if wave.Name == "" && members[i] == 0 {
			continue
		}
		s := stage{Name: waveName(wave), Size: humanize.Plural(members[i], "member"), State: badge{toneIdle, "Ahead"}}
		var reached time.Time
		switch {
		case turn < a.Passed:
			s.State = badge{toneGood, "Passed"}
		case turn > a.Passed:
		case a.Phase == v1alpha1.AttemptFailed:
			s.State = phaseBadge(a.Phase)
		case !a.Current.Reached.IsZero() || slices.Contains(status.PendingApprovals, "wave/"+wave.Name):
			s.State = phaseBadge(v1alpha1.ComponentGated)
			reached = a.Current.Reached
		default:
			s.State = badge{toneBusy, "In progress"}
		}
		if !a.Back {
			s.Gates = gateWords(wave.Gates, reached, now)
		}
		t.Stages = append(t.Stages, s)
	}
	return t
}

func stepTrack(component v1alpha1.ComponentStatus, steps []v1alpha1.Step, a *ledger.Attempt, now time.Time) track {
	t := track{Name: component.Name}
	progress := a.Progress[component.Workload]
	last := v1alpha1.Step{Name: "all", Replicas: new(intstr.FromString("100%"))}
	for i, step := range append(slices.Clip(steps), last) {
		s := stage{Name: step.Name, Size: stepSize(step), State: badge{toneIdle, "Ahead"}}
		var reached time.Time
		switch {
		case progress.Started && !progress.Changed:
			s.State.Text = "Unchanged"
		case a.Passed >= len(a.Waves) || progress.Done || progress.Started && i < progress.Step:
			s.State = badge{toneGood, "Passed"}
		case progress.Started && i == progress.Step:
			s.State = phaseBadge(component.Phase)
			reached = progress.Reached
		}
		s.Gates = gateWords(step.Gates, reached, now)
		t.Stages = append(t.Stages, s)
	}
	return t
}

func stepSize(step v1alpha1.Step) string {
	var parts []string
	switch n := step.Replicas; {
	case n == nil:
	case n.Type == intstr.Int:
		parts = append(parts, humanize.Plural(n.IntValue(), "replica"))
	default:
		parts = append(parts, n.StrVal)
	}
	if step.Traffic != "" {
		parts = append(parts, step.Traffic+" of traffic")
	}
	if len(step.Matches) > 0 {
		parts = append(parts, "matched requests")
	}
	return strings.Join(parts, ", ")
}

// gateWords describes gates. If reached is not zero, a soak began then, and its remaining time is shown.
func gateWords(gates v1alpha1.Gates, reached, now time.Time) []string {
	var words []string
	if gates.Soak != nil {
		end := reached.Add(gates.Soak.Duration)
		word := "soak " + humanize.Span(reached, end)
		if !reached.IsZero() && now.Before(end) {
			word += fmt.Sprintf(" (%s left)", humanize.Span(now, end))
		}
		words = append(words, word)
	}
	for _, check := range gates.Checks {
		words = append(words, "check "+check.Name)
	}
	if gates.Approval != nil {
		words = append(words, "approval")
	}
	return words
}

func waveName(wave v1alpha1.Wave) string { return cmp.Or(wave.Name, "the rest") }
