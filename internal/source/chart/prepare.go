// Package chart renders Helm charts with Helm's own library. Its tasks run in a child, and reach no network or file.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"slipway.dev/slipway/internal/source/child"
	"slipway.dev/slipway/internal/source/tree"
)

const (
	// MetadataFile makes a folder a chart.
	MetadataFile = "Chart.yaml"
	// MaxArchive bounds a chart's archive, with its dependencies.
	MaxArchive = 8 << 20

	localScheme = "file://"
	// maxDepth ends charts that depend on each other.
	maxDepth = 8
)

var errTooDeep = fmt.Errorf("dependencies go more than %d deep, as when charts depend on each other", maxDepth)

// Chart is a chart that has all its dependencies.
type Chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Archive []byte `json:"archive"`
	// Digest covers its files, however they were packed.
	Digest string `json:"digest"`
	// These say what it may ask of a member: to look up objects, its version, and which API versions it serves.
	LooksUp     bool     `json:"looksUp,omitempty"`
	AsksVersion bool     `json:"asksVersion,omitempty"`
	AsksAPIs    []string `json:"asksAPIs,omitempty"`
}

// Dependency is one that a chart names and does not hold.
type Dependency struct{ Name, Version, Repository string }

// Origin is a chart as it was found: an archive, or else a folder of a tree.
type Origin struct {
	Archive []byte
	Tree    tree.Tree
	Dir     string
	// Downloaded holds the archives of its dependencies.
	Downloaded map[Dependency][]byte
}

// Prepared is a chart, or else the dependencies that must be downloaded first.
type Prepared struct {
	Chart   Chart
	Missing []Dependency
}

// Preparing is the task that makes a chart whole.
func Preparing() child.Task[Origin, Prepared] {
	return child.Task[Origin, Prepared]{Name: "reading the chart", Do: Prepare}
}

// Prepare is that task's work.
func Prepare(o Origin) (Prepared, error) {
	var p Prepared
	files, err := o.files(o.Dir, 0, &p.Missing)
	if err != nil || len(p.Missing) > 0 {
		return p, err
	}
	loaded, err := load(files)
	if err != nil {
		return p, err
	}
	if loaded.Metadata.Type == "library" {
		return p, fmt.Errorf("%s is a library chart, which cannot be installed", loaded.Name())
	}
	p.Chart = describe(loaded)
	p.Chart.Archive, p.Chart.Digest, err = pack(files)
	return p, err
}

// files returns those of the chart in a folder, with its dependencies under charts/.
func (o Origin) files(dir string, depth int, missing *[]Dependency) (map[string][]byte, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	files, err := o.ownFiles(dir)
	if err != nil {
		return nil, err
	}
	loaded, err := load(files)
	if err != nil {
		return nil, err
	}
	for _, d := range lacking(loaded) {
		local, isLocal := strings.CutPrefix(d.Repository, localScheme)
		switch {
		case isLocal && o.Archive == nil:
			from, err := tree.Clean(path.Join(dir, local))
			if err != nil || path.IsAbs(local) {
				return nil, fmt.Errorf("the dependency %s: the path %s leaves the repository", d.Name, local)
			}
			inner, err := o.files(from, depth+1, missing)
			if err == nil {
				err = d.checkFolder(inner)
			}
			if err != nil {
				return nil, fmt.Errorf("the dependency %s: %w", d.Name, err)
			}
			vendor(files, d, inner)
		case !strings.HasPrefix(d.Repository, "http") && !strings.HasPrefix(d.Repository, "oci://"):
			return nil, fmt.Errorf("the dependency %s %s is not in charts/, and its repository %q is no URL to fetch it from; "+
				"run `helm dependency build`", d.Name, d.Version, d.Repository)
		case o.Downloaded[d] == nil:
			*missing = append(*missing, d)
		default:
			inner, err := unpack(o.Downloaded[d])
			if err != nil {
				return nil, fmt.Errorf("the dependency %s: %w", d.Name, err)
			}
			vendor(files, d, inner)
		}
	}
	return files, nil
}

// checkFolder refuses another chart than the dependency. Helm would render that whatever its condition, and under no alias.
func (d Dependency) checkFolder(files map[string][]byte) error {
	c, err := load(files)
	if err != nil {
		return err
	}
	if c.Name() != d.Name || (d.Version != "" && !chartutil.IsCompatibleRange(d.Version, c.Metadata.Version)) {
		return fmt.Errorf("%s holds %s %s, and not %s %s", d.Repository, c.Name(), c.Metadata.Version, d.Name, d.Version)
	}
	return nil
}

func vendor(files map[string][]byte, d Dependency, inner map[string][]byte) {
	// A chart may have two versions of another, under aliases.
	dir := fmt.Sprintf("charts/%s-%x", path.Base(d.Name), sha256.Sum256([]byte(d.Version)))
	for name, data := range inner {
		files[dir+"/"+name] = data
	}
}

func (o Origin) ownFiles(dir string) (map[string][]byte, error) {
	if o.Archive != nil {
		return unpack(o.Archive)
	}
	sub, folder := o.Tree.Sub(dir), fstest.MapFS{}
	for name, data := range sub.Files {
		if inside, ok := tree.Under(dir, name); ok {
			folder[inside] = &fstest.MapFile{Data: bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))}
		}
	}
	for name := range sub.Unreadable {
		if inside, ok := tree.Under(dir, name); ok {
			folder[inside] = &fstest.MapFile{}
		}
	}
	ignored, _ := folder.ReadFile(ignore.HelmIgnore)
	rules, err := ignore.Parse(bytes.NewReader(ignored))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	files := map[string][]byte{}
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case rules.Ignore(name, info) && entry.IsDir():
			return fs.SkipDir
		case !rules.Ignore(name, info) && !entry.IsDir():
			files[name] = folder[name].Data
		}
		return nil
	})
	return files, errors.Join(err, sub.Check(func(name string) bool {
		inside, ok := tree.Under(dir, name)
		_, kept := files[inside]
		return !ok || kept
	}))
}

// lacking returns the dependencies that are not in a chart's charts/, in the versions of its lock if it has one.
func lacking(c *helm.Chart) (dependencies []Dependency) {
	for _, d := range c.Metadata.Dependencies {
		// Like Helm, it takes what is in charts/ whatever its version.
		if slices.ContainsFunc(c.Dependencies(), func(has *helm.Chart) bool { return has.Name() == d.Name }) {
			continue
		}
		wanted := Dependency{Name: d.Name, Version: d.Version, Repository: d.Repository}
		// A folder has only the version that is in it.
		for i := 0; c.Lock != nil && !strings.HasPrefix(d.Repository, localScheme) && i < len(c.Lock.Dependencies); i++ {
			locked := c.Lock.Dependencies[i]
			if locked != nil && locked.Name == d.Name && chartutil.IsCompatibleRange(d.Version, locked.Version) {
				wanted.Version = locked.Version
			}
		}
		dependencies = append(dependencies, wanted)
	}
	return dependencies
}

func unpack(data []byte) (map[string][]byte, error) {
	list, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is no chart's archive: %w", err)
	}
	if len(list) > tree.MaxFiles {
		return nil, fmt.Errorf("it has more than the limit of %d files", tree.MaxFiles)
	}
	files := make(map[string][]byte, len(list))
	for _, file := range list {
		files[file.Name] = file.Data
	}
	return files, nil
}

func load(files map[string][]byte) (*helm.Chart, error) {
	var list []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = append(list, &archive.BufferedFile{Name: name, Data: files[name]})
	}
	return loader.LoadFiles(list)
}

// pack returns the same archive for the same files.
func pack(files map[string][]byte) (data []byte, digest string, err error) {
	var packed bytes.Buffer
	zipped, hash := gzip.NewWriter(&packed), sha256.New()
	w := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := files[name]
		err = errors.Join(err, w.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(content))}))
		_, errWrite := w.Write(content)
		err = errors.Join(err, errWrite)
		hash.Write(fmt.Appendf(nil, "%q %d\n", name, len(content)))
		hash.Write(content)
	}
	err = errors.Join(err, w.Close(), zipped.Close())
	if packed.Len() > MaxArchive {
		return nil, "", fmt.Errorf("the chart takes more than the limit of %d MiB as an archive", MaxArchive>>20)
	}
	return packed.Bytes(), fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

var apiVersionPattern = regexp.MustCompile(`[a-z][-.a-z0-9]*/v[0-9][a-z0-9]*`)

// describe finds what a chart may ask of a member by what its templates and values mention. Members that differ in
// nothing else share one rendering.
func describe(root *helm.Chart) Chart {
	c := Chart{Name: root.Name(), Version: root.Metadata.Version}
	asksAPIs := false
	var visit func(*helm.Chart)
	visit = func(inner *helm.Chart) {
		c.AsksVersion = c.AsksVersion || inner.Metadata.KubeVersion != ""
		for _, file := range inner.Raw {
			if !mayBeRendered(file) {
				continue
			}
			text := string(file.Data)
			c.LooksUp = c.LooksUp || strings.Contains(text, "lookup")
			c.AsksVersion = c.AsksVersion || strings.Contains(text, "KubeVersion")
			asksAPIs = asksAPIs || strings.Contains(text, "APIVersions")
			c.AsksAPIs = append(c.AsksAPIs, apiVersionPattern.FindAllString(text, -1)...)
		}
		for _, dependency := range inner.Dependencies() {
			visit(dependency)
		}
	}
	visit(root)
	slices.Sort(c.AsksAPIs)
	c.AsksAPIs = slices.Compact(c.AsksAPIs)
	if !asksAPIs {
		c.AsksAPIs = nil
	}
	return c
}

// mayBeRendered also holds of a file that a template may pass to tpl. A dependency's files are judged as its own.
func mayBeRendered(file *common.File) bool {
	if strings.HasPrefix(file.Name, "templates/") || file.Name == "values.yaml" {
		return true
	}
	return !strings.HasPrefix(file.Name, "charts/") && path.Ext(file.Name) != ".md" && bytes.Contains(file.Data, []byte("{{"))
}
