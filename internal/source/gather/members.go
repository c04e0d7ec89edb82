package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
)

// fleet is the members that a Release's charts are for.
type fleet struct {
	members []*member
	// spares are members that may join.
	spares []*member
	// sameOverrides is set if the previous bundle's assignments refer to the same overrides.
	sameOverrides bool
	// givenUp is set while the Release's own revision has failed or is rolled back. Another would be tried at once.
	givenUp bool

	catalog *release.Catalog
	// running holds the objects of each version that has been looked at.
	running map[string][]*unstructured.Unstructured
}

// member is one of them.
type member struct {
	name         string
	capabilities chart.Capabilities
	// overrides lists those with values that match it, and values are theirs.
	overrides []int
	values    []chart.Values
	// state is nil until the Release has entered it. Until then it is asked what it has, if it can be.
	state           *ledger.MemberState
	silent, askable bool
}

// survey finds the members that a Release is in or may go to.
func (g *gathering) survey(ctx context.Context, b *bundle.Bundle) (*fleet, error) {
	r, overrides := g.Release, bundle.ValueOverrides(g.Release)
	state, err := release.Open(r.Status.Ledger)
	if err != nil {
		return nil, err
	}
	layers := make([][]chart.Values, len(overrides))
	for i, o := range overrides {
		field := object.Index("spec.overrides", i)
		if layers[i], err = g.values(ctx, o.ValuesFrom, o.Values, field+".values"); err != nil {
			return nil, inField(field, err)
		}
	}
	b.Overrides = bundle.Digest(overrides)
	f := &fleet{
		sameOverrides: g.Previous != nil && g.Previous.Overrides == b.Overrides, givenUp: state.GivenUp(),
		catalog: release.NewCatalog(v1alpha1.WorkName(r.Namespace, r.Name)), running: map[string][]*unstructured.Unstructured{},
	}
	withValues := func(m *member, set labels.Set) *member {
		for k, o := range overrides {
			if o.HasValues() && release.Selects(o.Selector, set) {
				m.overrides, m.values = append(m.overrides, k), append(m.values, layers[k]...)
			}
		}
		return m
	}
	for i := range g.Members {
		given, known := &g.Members[i], release.MemberOf(&g.Members[i])
		m := &member{
			name: given.Name, state: state.Ledger.Member(given.Name), silent: known.Silent, askable: g.Ask != nil && !known.RequiresApproval,
			capabilities: chart.Capabilities{KubeVersion: given.Status.KubernetesVersion, APIVersions: given.Status.APIVersions},
		}
		if m.state != nil && m.state.Version == "" {
			m.state = nil
		}
		neverHeard := known.Silent && given.Status.KubernetesVersion == ""
		if m.state == nil && (neverHeard || !g.mayGoTo(known)) {
			continue
		}
		f.members = append(f.members, withValues(m, known.Labels))
	}
	for i, set := range likelyLabels(r) {
		f.spares = append(f.spares, withValues(&member{name: spareName(i)}, set))
	}
	slices.SortFunc(f.members, func(a, b *member) int { return cmp.Compare(a.name, b.name) })
	return f, nil
}

func inField(field string, err error) error {
	located := &object.Error{Field: field, Err: errors.New(err.Error())}
	if IsInvalid(err) {
		return &source.InvalidError{Err: located}
	}
	return located
}

func (g *gathering) mayGoTo(m *release.Member) bool {
	spec := g.Release.Spec
	selected := release.Selects(spec.Placement.Selector, m.Labels) || slices.ContainsFunc(spec.Components, func(c v1alpha1.Component) bool {
		return c.Template == nil && c.Placement.Selector != nil && release.Selects(c.Placement.Selector, m.Labels)
	})
	return selected && (g.Domain == nil || release.Usable(g.Domain)(m))
}

// matches takes a selector that is left out to match all. Accepting the spec reports one that is malformed.
// objectsIn returns what the Release has given a member, the latest version first.
func (g *gathering) objectsIn(ctx context.Context, f *fleet, m *member) (objects []*unstructured.Unstructured, err error) {
	for _, version := range slices.Compact([]string{m.state.Version, m.state.Stable, m.state.Target}) {
		if _, known := f.running[version]; !known && version != "" {
			if f.running[version], err = g.objectsOf(ctx, f.catalog, version); err != nil {
				return nil, fmt.Errorf("reading revision %s, for the chart's lookups: %w", ledger.RevisionOf(version), err)
			}
		}
		objects = append(objects, f.running[version]...)
	}
	return objects, nil
}

func (g *gathering) objectsOf(
	ctx context.Context, catalog *release.Catalog, version string,
) (objects []*unstructured.Unstructured, err error) {
	if id := ledger.RevisionOf(version); !catalog.Has(id) {
		revision, err := g.Revision(ctx, g.Release, id)
		if err != nil {
			return nil, err
		}
		catalog.Add(revision)
	}
	rendered, err := catalog.Render(version)
	if err != nil {
		return nil, err
	}
	for _, o := range rendered.Payload.Objects {
		objects = append(objects, o.Manifest)
	}
	for _, w := range rendered.Payload.Workloads {
		objects = append(objects, w.Manifest)
	}
	return objects, nil
}
