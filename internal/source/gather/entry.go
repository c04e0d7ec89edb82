package gather

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/remote"
)

// maxDependencies bounds what one chart has downloaded for it.
const maxDependencies = 64

// fetch returns an entry's content. last is what it had before, or nil, and is kept if its version still is the current one.
func (g *gathering) fetch(ctx context.Context, from v1alpha1.ManifestSource, last *bundle.Entry) (bundle.Entry, error) {
	entry := bundle.Entry{Source: source.Identify(from)}
	if from.Release != nil {
		return g.follow(ctx, *from.Release, last)
	}
	if from.Objects != nil {
		return g.takeObjects(ctx, last)
	}
	connection, _ := source.Settings(from)
	address := entry.Source.Name
	if from.Chart != nil {
		address = from.Chart.Repository
	}
	s, err := g.serverAt(ctx, address, *connection)
	if err != nil {
		return entry, err
	}

	var found version
	var folder string
	switch {
	case from.Git != nil:
		found.Pin, err = s.resolveCommit(ctx, from.Git.Ref)
		folder = from.Git.Path
	case from.OCI != nil:
		found.Pin, err = s.resolveTag(ctx, cmp.Or(from.OCI.Ref, "latest"), remote.IsRange(from.OCI.Ref))
		folder = from.OCI.Path
	case len(from.Chart.Packed) > 0:
		found, err = g.unpackChart(ctx, from.Chart.Packed)
	default:
		found, err = s.findChart(ctx, from.Chart.Name, from.Chart.Version)
	}
	if err != nil {
		return entry, err
	}
	entry.Source.Version, entry.Source.Revision = found.Version, found.Revision
	if last != nil && last.Source.Revision == found.Revision && (found.Version == "" || last.Source.Version == found.Version) {
		return *last, nil
	}
	if found.archive == nil {
		err = s.readFolder(ctx, folder, &entry)
	} else {
		err = s.addChart(ctx, &entry, "", func() (chart.Origin, error) {
			archive, err := found.archive(ctx)
			return chart.Origin{Archive: archive}, err
		})
	}
	if err != nil {
		return entry, err
	}
	if entry.Source.Name == "" {
		entry.Source.Name, entry.Source.Version = entry.Charts[0].Name, entry.Charts[0].Version
	}
	return entry, nil
}

func (g *gathering) unpackChart(ctx context.Context, parts []v1alpha1.LocalReference) (version, error) {
	var archive []byte
	for _, part := range parts {
		secret := &corev1.Secret{}
		if err := g.read(ctx, v1alpha1.SourceSecret, part.Name, secret); err != nil {
			return version{}, err
		}
		if secret.Type != v1alpha1.ManifestsSecretType || secret.Data[source.ChartKey] == nil {
			return version{}, source.Invalidf("the Secret %s is not of type %s, or has no key %s",
				part.Name, v1alpha1.ManifestsSecretType, source.ChartKey)
		}
		archive = append(archive, secret.Data[source.ChartKey]...)
	}
	return version{remote.Pin{Revision: remote.DigestOf(archive)}, archiveOf(archive)}, nil
}

// addChart gives an entry the chart that it has in a folder, with the dependencies that this does not hold itself.
func (s server) addChart(ctx context.Context, entry *bundle.Entry, folder string, origin func() (chart.Origin, error)) error {
	// Dependencies are resolved when the chart changes, and are not polled.
	next := s.next
	defer func() { s.next = next }()
	archives, key := map[chart.Dependency][]byte{}, s.key(entry.Source.Revision+" "+folder)
	for {
		prepared, err := inChild(ctx, s.gathering, &s.prepared, key, chart.Preparing(), func() (chart.Origin, error) {
			o, err := origin()
			o.Downloaded = maps.Clone(archives)
			return o, err
		})
		if err != nil {
			return err
		}
		if len(prepared.Missing) == 0 {
			entry.Charts = []bundle.Chart{{Chart: prepared.Chart}}
			return nil
		}
		for _, d := range slices.Compact(prepared.Missing) {
			found, err := s.elsewhere(d.Repository).findChart(ctx, d.Name, d.Version)
			if err == nil {
				archives[d], err = found.archive(ctx)
			}
			if err == nil && (len(archives) > maxDependencies || len(archives[d]) > chart.MaxArchive) {
				err = source.Invalidf("the limits are %d dependencies, and %d MiB for each", maxDependencies, chart.MaxArchive>>20)
			}
			if err != nil {
				return fmt.Errorf("the dependency %s from %s: %w", d.Name, remote.Redact(d.Repository), err)
			}
			key = bundle.Digest([]string{key, found.Revision})
		}
	}
}
