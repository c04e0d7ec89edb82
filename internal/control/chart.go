package control

import (
	"cmp"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source"
)

// maxChartPart leaves room in a Secret.
const maxChartPart = 900 << 10

// Chart is one that a command line names.
type Chart struct {
	// Source has no values. Without a repository, Archive is the chart.
	Source  v1alpha1.ChartSource
	Archive []byte
	// Values is the data of Secrets of values. Without any, the chart keeps those that it has, as in a Helm upgrade.
	Values []map[string][]byte
}

func isChart(from v1alpha1.ManifestSource) bool { return from.Chart != nil }

// packing collects the Secrets that an apply stores beside a Release.
type packing struct {
	release string
	data    []map[string][]byte
}

func (p *packing) add(data map[string][]byte) *v1alpha1.LocalReference {
	p.data = append(p.data, data)
	return &v1alpha1.LocalReference{Name: source.PackedName(p.release, data)}
}

// packValues replaces each reference to values that the input has brought with one to a packed Secret.
func (p *packing) packValues(r *v1alpha1.Release, brought map[v1alpha1.ObservedSource]map[string][]byte) {
	for _, values := range source.ValuesOf(r) {
		if data := brought[source.IdentifyValues(*values)]; data != nil {
			*values = v1alpha1.ValuesSource{Secret: p.add(data)}
		}
	}
}

// setChart puts a chart in place of the Release's only one, or of the one with its release name. It reports whether that
// keeps values which an earlier apply has stored.
func (p *packing) setChart(r *v1alpha1.Release, c Chart) (keepsValues bool, err error) {
	from := &r.Spec.Manifests.From
	i := slices.IndexFunc(*from, isChart)
	if i >= 0 && slices.ContainsFunc((*from)[i+1:], isChart) {
		i = slices.IndexFunc(*from, func(entry v1alpha1.ManifestSource) bool {
			return isChart(entry) && cmp.Or(entry.Chart.ReleaseName, r.Name) == cmp.Or(c.Source.ReleaseName, r.Name)
		})
	}
	if i < 0 {
		i, *from = len(*from), append(*from, v1alpha1.ManifestSource{Chart: &v1alpha1.ChartSource{}})
	}
	last, next := *(*from)[i].Chart, c.Source
	if next.Repository == last.Repository {
		next.Secret, next.Interval = cmp.Or(next.Secret, last.Secret), last.Interval
		next.PlainHTTP = next.PlainHTTP || last.PlainHTTP
	}
	next.ChartSettings = last.ChartSettings
	next.ReleaseName = cmp.Or(c.Source.ReleaseName, last.ReleaseName)
	for part := range slices.Chunk(c.Archive, maxChartPart) {
		next.Packed = append(next.Packed, *p.add(map[string][]byte{source.ChartKey: part}))
	}
	(*from)[i].Chart = &next

	isPacked := func(values v1alpha1.ValuesSource) bool {
		return source.IsPacked(r.Name, v1alpha1.ManifestSource{Secret: values.Secret})
	}
	switch {
	case c.Values == nil:
		return slices.ContainsFunc(next.ValuesFrom, isPacked), nil
	case next.Values != nil:
		return false, source.InEntry(i, source.Invalidf("the chart has values in the Release, which would win over --values and --set"))
	}
	next.ValuesFrom = slices.DeleteFunc(next.ValuesFrom, isPacked)
	for _, data := range c.Values {
		next.ValuesFrom = append(next.ValuesFrom, v1alpha1.ValuesSource{Secret: p.add(data)})
	}
	return false, nil
}
