package gather

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/lookup"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/tree"
)

// maxRounds bounds the renderings in which one lookup's answer leads to another lookup.
const maxRounds = 6

// renderer gives each member an output of one chart. It renders once for each distinct input, and never again for a member
// whose input stays the same, so a chart's random values do not change by themselves.
type renderer struct {
	*gathering
	fleet *fleet
	chart *bundle.Chart
	// last is the chart in the previous bundle, or nil.
	last      *bundle.Chart
	namespace string
	// examples are the assignments that another member with the same input can copy.
	examples []bundle.Assignment
	// onlyCopies is set if no output may be added.
	onlyCopies bool
}

// render also returns why a member has been left out for now.
func (g *gathering) render(ctx context.Context, c *bundle.Chart, f *fleet) (skipped, err error) {
	r := &renderer{gathering: g, fleet: f, chart: c, namespace: cmp.Or(g.Release.Spec.Namespace, g.Release.Namespace)}
	r.start()
	pending, skipped, err := r.pending(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range pending {
		if err := r.assign(ctx, a); err != nil {
			return nil, fmt.Errorf("for the member %s: %w", a.name, err)
		}
	}
	switch {
	case len(c.Members) > 0:
	case skipped != nil:
		return nil, skipped
	default:
		// The spec is judged, and its components are known, even while it has no member.
		if err := r.assign(ctx, &answers{member: &member{}, found: map[query][]byte{}}); err != nil {
			return nil, err
		}
	}
	r.addSpares(ctx)
	r.dropUnusedOutputs()
	return skipped, nil
}

// start takes over what is rendered already for the chart's key: by this Release, or else by one that it follows.
func (r *renderer) start() {
	c, promoted := r.chart, *r.chart
	c.Key = bundle.KeyOf(c, r.namespace)
	for _, last := range r.Previous.Charts() {
		if last.Key == c.Key || (last.ReleaseName == c.ReleaseName && (r.last == nil || r.last.Key != c.Key)) {
			r.last = last
		}
	}
	c.Number, c.Outputs, c.Members = 1, nil, nil
	switch {
	case r.last != nil && r.last.Key == c.Key:
		c.Number, c.Outputs, r.examples = r.last.Number, slices.Clone(r.last.Outputs), slices.Clone(r.last.Members)
		if r.fleet.sameOverrides {
			// A member that has left keeps its assignment, or its leaving would make a new revision.
			c.Members = slices.DeleteFunc(slices.Clone(r.last.Members), func(a bundle.Assignment) bool { return a.Member == "" })
			r.onlyCopies = r.fleet.givenUp && len(c.Members) > 0 && !slices.ContainsFunc(r.fleet.members, r.hasNewValues)
		}
	case promoted.Key == c.Key:
		c.Number, c.Outputs, r.examples = promoted.Number, slices.Clone(promoted.Outputs), slices.Clone(promoted.Members)
	case r.last != nil:
		c.Number = r.last.Number + 1
	}
}

// hasNewValues reports whether the Secret or ConfigMap of a member's overrides has been edited, which may be a fix.
func (r *renderer) hasNewValues(m *member) bool {
	had := r.lastAssignment(m.name)
	return had != nil && slices.Equal(had.Overrides, m.overrides) && had.Values != bundle.DigestOfValues(m.values)
}

// inputOf returns a member's assignment, less its output and answers.
func (r *renderer) inputOf(m *member) bundle.Assignment {
	a := bundle.Assignment{Member: m.name, Overrides: m.overrides, Values: bundle.DigestOfValues(m.values)}
	a.Adopted = r.Release.Spec.Adopt || r.wasAdopted(m)
	if r.chart.AsksVersion {
		a.KubeVersion = m.capabilities.KubeVersion
	}
	for _, api := range r.chart.AsksAPIs {
		if slices.Contains(m.capabilities.APIVersions, api) {
			a.APIs = append(a.APIs, api)
		}
	}
	return a
}

// suits reports whether an assignment was made for these values and APIs. Those that its output brings do not count.
func (r *renderer) suits(a, input bundle.Assignment) bool {
	others := func(apis []string) []string {
		return slices.DeleteFunc(slices.Clone(apis), func(api string) bool {
			return slices.Contains(r.chart.Outputs[a.Output].Defines, api)
		})
	}
	return a.Values == input.Values && slices.Equal(others(a.APIs), others(input.APIs))
}

// assign gives a member the output of another with the same input, or else one of its own.
func (r *renderer) assign(ctx context.Context, a *answers) error {
	input := r.inputOf(a.member)
	for _, example := range r.examples {
		if !r.suits(example, input) || (example.KubeVersion != input.KubeVersion && !r.onlyCopies) {
			continue
		}
		output := r.chart.Outputs[example.Output]
		if err := a.complete(ctx, queriesOf(output)); err != nil {
			return err
		}
		input.Answers = a.digest(queriesOf(output))
		if input.Answers == example.Answers || (input.Answers == "" && !output.Partial) {
			input.Output = example.Output
			r.set(input)
			return nil
		}
	}
	if r.onlyCopies && !a.hasForeign() {
		return nil
	}
	output, err := r.renderFor(ctx, a, r.sibling())
	if err == nil && output.Partial && len(r.chart.Outputs) > 0 {
		// The chart may have left out what it has found of another member's.
		output, err = r.renderFor(ctx, a, nil)
	}
	if err != nil {
		return err
	}
	input.Answers = a.digest(queriesOf(output))
	input.Output, err = r.add(output)
	if err == nil {
		r.examples = append(r.examples, input)
		r.set(input)
	}
	return err
}

// sibling returns the objects of another member, which answer the lookups that a member's own do not. So all get one password.
func (r *renderer) sibling() []*unstructured.Unstructured {
	if !r.chart.LooksUp || len(r.chart.Outputs) == 0 {
		return nil
	}
	return objectsInFiles(r.chart.Outputs[0].Files, r.namespace)
}

// renderFor renders until every lookup has had its answer.
func (r *renderer) renderFor(ctx context.Context, a *answers, sibling []*unstructured.Unstructured) (bundle.Output, error) {
	found := map[query][]byte{}
	learn := func(queries []query) (more bool) {
		for _, q := range queries {
			answer := a.found[q]
			if answer == nil {
				answer = lookup.Among(sibling, q)
			}
			if answer != nil && found[q] == nil {
				found[q], more = answer, true
			}
		}
		return more
	}
	learn(slices.Collect(maps.Keys(a.found)))
	for range maxRounds {
		output, failure := r.renderWith(ctx, a, found)
		if err := a.complete(ctx, output.Asked); err != nil {
			return bundle.Output{}, err
		}
		if !learn(output.Asked) {
			return r.outputOf(output, found), failure
		}
	}
	return bundle.Output{}, source.Invalidf("its lookups lead to further ones more than %d times", maxRounds)
}

// renderWith remembers a failure, so that no poll pays for it again.
func (r *renderer) renderWith(ctx context.Context, a *answers, found map[query][]byte) (chart.Output, error) {
	upgrade := a.state != nil && a.state.Stable != ""
	in := chart.Input{
		Archive: r.chart.Archive, Values: slices.Concat(r.chart.Values, a.values), Capabilities: a.capabilities,
		Release: common.ReleaseOptions{
			Name: r.chart.ReleaseName, Namespace: r.namespace, Revision: r.chart.Number, IsUpgrade: upgrade, IsInstall: !upgrade,
		},
		Found: found, Installed: a.installed,
	}
	var answered []string
	for q, answer := range found {
		answered = append(answered, fmt.Sprint(q, bundle.Digest(answer)))
	}
	slices.Sort(answered)
	key := fmt.Sprint(client.ObjectKeyFromObject(r.Release), r.chart.Key, r.inputOf(a.member), upgrade, bundle.Digest(a.installed), bundle.Digest(answered))
	output, err := inChild(ctx, r.gathering, &r.rendered, key, chart.Rendering(), func() (chart.Input, error) { return in, nil })
	if err == nil {
		r.rendered.forget(key)
	}
	return output, err
}

func (r *renderer) outputOf(rendered chart.Output, found map[query][]byte) bundle.Output {
	output := bundle.Output{Files: rendered.Files, Hidden: rendered.Hidden, Defines: rendered.Defines}
	var objects []*unstructured.Unstructured
	if len(found) > 0 {
		objects = objectsInFiles(rendered.Files, r.namespace)
	}
	for _, q := range rendered.Asked {
		l, answer := bundle.Lookup{ObjectQuery: q}, &unstructured.Unstructured{}
		if found[q] != nil && lookup.Among(objects, q) == nil {
			output.Partial = true
			if answer.UnmarshalJSON(found[q]) == nil && object.IsKept(answer) {
				l.Kept = found[q]
			}
		}
		output.Lookups = append(output.Lookups, l)
	}
	return output
}

// add returns the index of an output, which is that of an equal one if there is any.
func (r *renderer) add(output bundle.Output) (int, error) {
	size := tree.Tree{Files: output.Files}.Size()
	for i, other := range r.chart.Outputs {
		if maps.EqualFunc(other.Files, output.Files, bytes.Equal) && slices.Equal(other.Hidden, output.Hidden) {
			return i, nil
		}
		size += tree.Tree{Files: other.Files}.Size()
	}
	if size > manifest.MaxTotalBytes {
		return 0, source.Invalidf("what the chart renders for all members takes more than the limit of %d MiB", manifest.MaxTotalBytes>>20)
	}
	r.chart.Outputs = append(r.chart.Outputs, output)
	return len(r.chart.Outputs) - 1, nil
}

func (r *renderer) set(a bundle.Assignment) {
	c := r.chart
	if known := c.AssignmentOf(a.Member); known != nil {
		*known = a
		return
	}
	c.Members = append(c.Members, a)
	slices.SortFunc(c.Members, func(a, b bundle.Assignment) int { return cmp.Compare(a.Member, b.Member) })
}

func (r *renderer) drop(member string) {
	r.chart.Members = slices.DeleteFunc(r.chart.Members, func(a bundle.Assignment) bool { return a.Member == member })
}

func (r *renderer) dropUnusedOutputs() {
	c := r.chart
	var used []int
	for _, a := range c.Members {
		used = append(used, a.Output)
	}
	slices.Sort(used)
	used = slices.Compact(used)
	outputs := make([]bundle.Output, len(used))
	for i, index := range used {
		outputs[i] = c.Outputs[index]
	}
	for i := range c.Members {
		c.Members[i].Output = slices.Index(used, c.Members[i].Output)
	}
	c.Outputs = outputs
}
