package gather

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/child"
	"slipway.dev/slipway/internal/source/tree"
)

// readFolder gives an entry what a folder of its commit or artifact holds: a chart, or else manifests as `-f` reads them.
func (s server) readFolder(ctx context.Context, given string, entry *bundle.Entry) error {
	dir, err := tree.Clean(given)
	if err != nil {
		return &source.InvalidError{Err: err}
	}
	all, err := s.tree(ctx, entry.Source.Revision)
	if err != nil {
		return err
	}
	if metadata, isChart := all.Files[path.Join(dir, chart.MetadataFile)]; isChart {
		return s.addChart(ctx, entry, dir, func() (chart.Origin, error) {
			needed := all
			if requirements := all.Files[path.Join(dir, "requirements.yaml")]; requirements == nil && !bytes.Contains(metadata, []byte("file://")) {
				needed = all.Sub(dir)
			}
			return chart.Origin{Tree: needed, Dir: dir}, nil
		})
	}
	files, kustomizations, err := manifestsIn(all.Sub(dir), dir)
	if err != nil {
		return &source.InvalidError{Err: err}
	}
	if len(kustomizations) > 0 {
		key := s.key(entry.Source.Revision + " " + dir)
		built, err := inChild(ctx, s.gathering, &s.built, key, kustomizing(), func() (kustomization, error) {
			return kustomization{Files: all.Files, Dirs: kustomizations}, nil
		})
		if err != nil {
			return err
		}
		maps.Copy(files, built)
	}
	entry.Files = files
	return nil
}

// manifestsIn returns a folder's plain manifests, and the folders under it that are kustomizations.
func manifestsIn(t tree.Tree, dir string) (files map[string][]byte, kustomizations []string, err error) {
	hidden := func(name string) bool {
		inside, ok := tree.Under(dir, name)
		return ok && strings.Contains("/"+inside, "/.")
	}
	built := func(name string) bool {
		return slices.ContainsFunc(kustomizations, func(k string) bool {
			_, inside := tree.Under(k, name)
			return inside
		})
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.Files)), hidden)
	// An outer kustomization comes before those that it may include.
	for _, name := range slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return strings.Count(a, "/") - strings.Count(b, "/")
	}) {
		if source.IsKustomization(path.Base(name)) && !built(name) {
			kustomizations = append(kustomizations, path.Dir(name))
		}
	}
	files = map[string][]byte{}
	for _, name := range names {
		switch {
		case built(name):
		case path.Base(name) == chart.MetadataFile:
			return nil, nil, source.Invalidf("%s is a chart: give that folder as the path, in an entry of its own", path.Dir(name))
		case name == dir || source.IsManifestFile(name):
			files[name] = t.Files[name]
		}
	}
	if err := t.Check(func(name string) bool {
		return !hidden(name) && !built(name) && (source.IsManifestFile(name) || path.Ext(name) == "" || name == dir)
	}); err != nil {
		return nil, nil, err
	}
	// An empty folder would remove all that the Release runs.
	switch {
	case len(t.Files) == 0:
		return nil, nil, source.Invalidf("it has no %s", dir)
	case len(files)+len(kustomizations) == 0:
		return nil, nil, source.Invalidf("%s has no .yaml, .yml or .json files", dir)
	}
	return files, kustomizations, nil
}

// kustomization is some folders to build, in all the files that they may refer to.
type kustomization struct {
	Files map[string][]byte
	Dirs  []string
}

func kustomizing() child.Task[kustomization, map[string][]byte] {
	return child.Task[kustomization, map[string][]byte]{
		Name: "building the kustomization",
		Do:   func(k kustomization) (map[string][]byte, error) { return source.Kustomize(k.Files, k.Dirs) },
	}
}
