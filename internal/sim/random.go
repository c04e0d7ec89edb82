package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

func (w *world) chance(percent int) bool { return w.rand.IntN(100) < percent }

// likely is chance, with a second try in a dense run.
func (w *world) likely(percent int) bool { return w.chance(percent) || (w.dense && w.chance(50)) }

func pick[T any](w *world, options ...T) T { return options[w.rand.IntN(len(options))] }

func wave(name string, gates v1alpha1.Gates) v1alpha1.Wave {
	return v1alpha1.Wave{Name: name, Selector: matching("wave", name), Gates: gates}
}

// author writes random Releases, and random changes to them.
type author struct {
	*world
	// kinds are those that this run uses.
	kinds  []kind
	images int
	// written holds the specs so far, so that one can be applied again.
	written []*spec
	// waveSteps lets waves have steps of their own.
	waveSteps bool
}

func (a *author) spec() *spec {
	s := &spec{config: "c0", override: a.chance(20), neverFailOver: a.chance(15)}
	s.minPerMember = pick[int32](a.world, 0, 0, 0, 1, 2)
	most := 3
	if a.single {
		most = 1
	}
	for range 1 + a.rand.IntN(most) {
		a.addComponent(s)
	}
	a.rollout(s)
	return s
}

func (a *author) addComponent(s *spec) {
	name := pick(a.world, "a", "b", "c", "d")
	if s.component(name) != nil {
		return
	}
	// A workload's name includes its kind, so a name keeps its kind for the whole run.
	c := component{name: name, kind: a.kinds[name[0]-'a']}
	c.image, c.split = a.image(name), a.likely(60) && c.kind != statefulSet && c.kind != daemonSet
	c.routed = c.kind.deployment() && a.chance(50)
	for _, other := range s.components {
		if other.name < name && a.chance(60) {
			c.after = append(c.after, other.name)
		}
	}
	a.scale(&c)
	a.budget(&c)
	a.steps(&c)
	s.components = append(s.components, c)
	slices.SortFunc(s.components, func(a, b component) int { return int(a.name[0]) - int(b.name[0]) })
}

func (a *author) image(name string) string {
	a.images++
	return fmt.Sprint(name, a.images)
}

func (a *author) scale(c *component) {
	switch {
	case c.kind.unit():
		c.replicas = 1
	case c.split:
		c.replicas = a.rand.Int32N(13)
	default:
		c.replicas = pick[int32](a.world, 0, 1, 1, 2, 2, 3, 4)
	}
	c.maxReplicas = c.replicas + a.rand.Int32N(pick[int32](a.world, 6, 16))
}

func (a *author) budget(c *component) {
	c.unavailable = intstr.Parse(pick(a.world, "0", "0", "1", "2", "25%", "50%"))
	c.surge = intstr.Parse(pick(a.world, "0", "1", "1", "3", "25%", "100%"))
	c.guarded = a.chance(50)
}

func (a *author) steps(c *component) {
	c.steps, c.extra = nil, a.chance(30)
	for i, size := range strings.Fields(pick(a.world, "", "1", "1 50%", "25% 3", "2 100%")) {
		step := v1alpha1.Step{Name: fmt.Sprint("step-", i+1), Replicas: new(intstr.Parse(size)), Gates: a.gates()}
		if c.routed {
			step.Traffic = pick(a.world, "", "0%", "20%", "20%", "50%", "100%")
		}
		if c.routed && a.chance(25) {
			step.Matches = []v1alpha1.Match{{Headers: []v1alpha1.ValueMatch{{Name: "x-canary", Value: "on"}}}}
		}
		c.steps = append(c.steps, step)
	}
}

func (a *author) gates() (g v1alpha1.Gates) {
	if a.chance(30) {
		g.Soak = &metav1.Duration{Duration: 20 * time.Second}
	}
	if a.chance(30) {
		g.Approval = &v1alpha1.ApprovalGate{}
	}
	return g
}

func (a *author) rollout(s *spec) {
	s.waves = nil
	for _, name := range pick(a.world, nil, []string{"first"}, []string{"first", "second"}) {
		w := wave(name, a.gates())
		if a.waveSteps && a.chance(60) {
			var c component
			a.steps(&c)
			w.Steps = append([]v1alpha1.Step{}, c.steps...)
		}
		s.waves = append(s.waves, w)
	}
	s.order = pick(a.world, v1alpha1.OrderForward, v1alpha1.OrderForward, v1alpha1.OrderReverse, v1alpha1.OrderNone)
	s.onFailure = pick(a.world, v1alpha1.FailureRollback, v1alpha1.FailureRollback, v1alpha1.FailurePause)
}

// release changes what is to run.
func (a *author) release(s *spec) {
	a.written = append(a.written, a.hub.spec)
	c := &s.components[a.rand.IntN(len(s.components))]
	switch n := a.rand.IntN(21); {
	case n < 9:
		for i := range s.components {
			if other := &s.components[i]; other == c || a.chance(60) {
				other.image = a.image(other.name)
			}
		}
	case n < 12:
		c.image = a.image(c.name) + "-broken"
	case n < 14:
		*s = *pick(a.world, a.written...).clone()
	case n < 15:
		s.config = a.image("c") + pick(a.world, "", "-rejected")
	case n < 16:
		s.override = !s.override
	case n < 17 && c.kind.deployment():
		c.kind = pick(a.world, shifted, a.kinds[0], a.kinds[1], rolling)
		if !c.kind.deployment() {
			c.kind = shifted
		}
		if a.chance(50) {
			c.image = a.image(c.name) + pick(a.world, "", "-broken")
		}
	case n < 18 && len(s.components) > 1:
		gone := c.name
		s.components = slices.DeleteFunc(s.components, func(c component) bool { return c.name == gone })
		for i := range s.components {
			after := slices.Clone(s.components[i].after)
			s.components[i].after = slices.DeleteFunc(after, func(name string) bool { return name == gone })
		}
	case n == 20 && c.kind.deployment():
		c.routed, c.image = !c.routed, a.image(c.name)
	case a.single:
		if k := pick(a.world, shifted, a.kinds[0], a.kinds[1], rolling, c.kind); k.deployment() && c.kind.deployment() {
			c.kind = k
		}
	default:
		a.addComponent(s)
	}
}

// tune changes what is no part of a revision.
func (a *author) tune(s *spec) {
	c, m := &s.components[a.rand.IntN(len(s.components))], pick(a.world, a.members...)
	switch a.rand.IntN(14) {
	case 0, 1, 2:
		a.scale(c)
	case 3:
		a.budget(c)
	case 4:
		a.steps(c)
		a.rollout(s)
	case 5, 6, 7:
		s.weights[m.name] = pick[int64](a.world, 0, 1, 2, 8)
	case 8, 9:
		s.deselected[m.name] = !s.deselected[m.name]
	case 10:
		for _, m := range a.members {
			s.deselected[m.name] = a.chance(70)
		}
	case 11:
		s.paused, c.paused = a.chance(30), a.chance(30)
	case 12:
		c.split = !c.split && c.kind != statefulSet && c.kind != daemonSet
	case 13:
		s.maxMembers = pick[int32](a.world, 0, 0, 2)
	}
}
