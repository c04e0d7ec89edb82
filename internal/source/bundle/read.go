package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/plain"
)

// Content is all that a Release's sources hold.
type Content struct {
	Objects []manifest.Object
	Fetched render.Fetched
	// RenderedFor is nil unless the charts must look at a member before the Release enters it.
	RenderedFor []string
	// Notices are about plain objects.
	Notices []string
}

// Read returns a Release's content: its own, that of the Secrets and ConfigMaps which local fetches, and the bundle's.
// The receiver is nil for a Release that needs none. admit and the errors are those of source.ReadAdmitted.
func (b *Bundle) Read(ctx context.Context, local source.Fetcher, r *v1alpha1.Release, admit func() bool) (Content, error) {
	objects, err := source.ReadAdmitted(ctx, fetcher{b, local}, r, admit)
	content := Content{Objects: objects}
	if err != nil || b == nil {
		return content, err
	}
	for _, entry := range b.Entries {
		content.Fetched.Images = append(content.Fetched.Images, entry.Images...)
		content.Fetched.Substitute = content.Fetched.Substitute || entry.Substitute
	}
	if entry := b.Objects(); entry != nil {
		content.Fetched.Plain, content.Notices = plain.IDs(entry.Files), entry.Notices
	}
	if charts := b.Charts(); len(charts) > 0 {
		err = content.addCharts(charts, r, admit)
	}
	return content, err
}

type fetcher struct {
	bundle *Bundle
	local  source.Fetcher
}

func (f fetcher) Fetch(ctx context.Context, namespace string, from v1alpha1.ManifestSource) (source.Artifact, error) {
	if !source.IsGathered(from) {
		return f.local.Fetch(ctx, namespace, from)
	}
	entry := f.bundle.Entry(PlaceOf(from))
	if entry == nil {
		return source.Artifact{}, errors.New("it has not been fetched")
	}
	return source.Artifact{Name: source.Describe(entry.Source), Files: entry.Files}, nil
}

// group is the members that get the same output of each chart.
type group struct {
	render.Group
	outputs []int
	// rank is 1 for overrides that were rendered ahead of any member, which must not come first and set the counts.
	rank int
}

// groupsOf returns the groups by their overrides, each one's default first, and the members that are in one.
func groupsOf(charts []*Chart) (groups []group, members []string) {
	members = []string{}
	for _, a := range charts[0].Members {
		g := group{Group: render.Group{Overrides: a.Overrides}}
		for _, c := range charts {
			if own := c.AssignmentOf(a.Member); own != nil {
				g.outputs = append(g.outputs, own.Output)
			}
		}
		if len(g.outputs) < len(charts) {
			continue
		}
		if slices.ContainsFunc(charts[0].Members, func(b Assignment) bool { return b.IsSpare() && slices.Equal(a.Overrides, b.Overrides) }) {
			g.rank = 1
		}
		i := slices.IndexFunc(groups, func(other group) bool { return other.compare(g) == 0 })
		if i < 0 {
			i, groups = len(groups), append(groups, g)
		}
		groups[i].Members = append(groups[i].Members, a.Member)
		members = append(members, a.Member)
	}
	slices.SortFunc(groups, group.compare)
	for i := range groups {
		// A member that joins the default group leaves the revision as it is.
		if i == 0 || !slices.Equal(groups[i].Overrides, groups[i-1].Overrides) {
			groups[i].Members = nil
		}
	}
	return groups, members
}

func (g group) compare(other group) int {
	return cmp.Or(g.rank-other.rank, slices.Compare(g.Overrides, other.Overrides), slices.Compare(g.outputs, other.outputs))
}

func (c *Content) addCharts(charts []*Chart, r *v1alpha1.Release, admit func() bool) error {
	groups, members := groupsOf(charts)
	if len(groups) == 0 {
		return errors.New("the charts are rendered for no member")
	}
	if r.Spec.Adopt || slices.ContainsFunc(charts, func(c *Chart) bool { return c.LooksUp }) {
		c.RenderedFor = members
	}
	hidden := hiddenIn(charts)
	var all []*unstructured.Unstructured
	for i, g := range groups {
		var loader manifest.Loader
		loader.Admit(admit)
		for k, own := range charts {
			loader.AddData("chart "+own.Name, own.Outputs[g.outputs[k]].Files)
		}
		objects, err := loader.Objects()
		if err != nil {
			return source.Invalidf("%s", mask.New(hidden).Replace(err.Error()))
		}
		if i == 0 {
			c.Objects = append(c.Objects, objects...)
		}
		plain := manifest.Unstructured(objects)
		all = append(all, plain...)
		c.Fetched.Outputs = append(c.Fetched.Outputs, render.Output{Group: g.Group, Objects: plain})
	}
	c.Fetched.Hidden = withoutPublic(hidden, all)
	return c.pack(charts)
}

func hiddenIn(charts []*Chart) (hidden []string) {
	for _, c := range charts {
		for _, output := range c.Outputs {
			hidden = append(hidden, output.Hidden...)
		}
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

// withoutPublic drops the values that are part of an object's name or of an image. A status shows those in any case.
func withoutPublic(hidden []string, objects []*unstructured.Unstructured) []string {
	public := render.Images(objects)
	for _, o := range objects {
		public = append(public, o.GetName(), o.GetNamespace())
	}
	text := strings.Join(public, "\n")
	return slices.DeleteFunc(slices.Clone(hidden), func(value string) bool { return strings.Contains(text, value) })
}

// pack keeps for a promotion the charts, their values, and the outputs that depend on nothing else of this Release: not on
// its overrides, nor on a lookup. Another environment gets those byte for byte, and makes up its own passwords.
func (c *Content) pack(charts []*Chart) (err error) {
	var packed []Chart
	var inputs []string
	for _, own := range charts {
		carried := Chart{Chart: own.Chart, ReleaseName: own.ReleaseName, Values: own.Values, Key: own.Key, Number: own.Number}
		moved := map[int]int{}
		for _, a := range own.Members {
			output := own.Outputs[a.Output]
			if a.Values != "" || a.Answers != "" || len(output.Lookups) > 0 {
				continue
			}
			if _, known := moved[a.Output]; !known {
				moved[a.Output] = len(carried.Outputs)
				carried.Outputs = append(carried.Outputs, output)
			}
			a.Output = moved[a.Output]
			carried.Members = append(carried.Members, a)
		}
		packed, inputs = append(packed, carried), append(inputs, own.Key)
	}
	c.Fetched.Digest = Digest(inputs)
	c.Fetched.Packed, err = json.Marshal(packed)
	return err
}

// Unpack returns the charts that a revision keeps for a promotion.
func Unpack(revision *render.Revision) (charts []Chart, err error) {
	if revision.Charts == nil {
		return nil, nil
	}
	malformed := func(c Chart) bool { return c.malformed() }
	if json.Unmarshal(revision.Charts.Packed, &charts) != nil || slices.ContainsFunc(charts, malformed) {
		return nil, fmt.Errorf("the charts of revision %s are malformed", revision.ID)
	}
	return charts, nil
}

// KeyOf returns the key of a chart that is rendered into a namespace. Where its values come from is no part of it.
func KeyOf(c *Chart, namespace string) string {
	return Digest([]string{c.Digest, c.ReleaseName, namespace, DigestOfValues(c.Values)})
}

// DigestOfValues is empty for none.
func DigestOfValues(layers []chart.Values) string {
	if len(layers) == 0 {
		return ""
	}
	layers = slices.Clone(layers)
	for i := range layers {
		layers[i].From = ""
	}
	return Digest(layers)
}
