package source

import (
	"bytes"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

// maxKustomizeObjects bounds the objects and directories of one kustomize build, whose cost is quadratic.
const maxKustomizeObjects = 2_000

// kustomizeScan walks a kustomization before kustomize does. Kustomize has no switch against fetching URLs and
// running git, no limits, and no lines in its errors; the scan supplies all three.
type kustomizeScan struct {
	disk disk
	dec  *manifest.Decoder
	// texts and resources are keyed by real path.
	texts     map[string][]byte
	resources map[string][]scannedResource
	// ancestors are the directories that include the current one.
	ancestors []string
	// count is the number of objects and directories so far.
	count      int
	hasSecrets bool
}

// scannedResource is an object as its file has it.
type scannedResource struct {
	doc        manifest.Document
	kind, name string
}

// remotePattern matches what kustomize takes for a URL or a repository.
var remotePattern = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|github\.com[/:]|[a-z][a-z0-9-]*@)`)

// directory scans a kustomization, and returns its document.
func (s *kustomizeScan) directory(dir string) manifest.Document {
	files := kustomizationsIn(s.disk, dir)
	if len(files) != 1 {
		s.dec.Addf(inFile(dir), "the directory must have one kustomization file, and has %d", len(files))
		return manifest.Document{}
	}
	before := s.dec.Len()
	docs := slices.Collect(s.parse(files[0]))
	if len(docs) != 1 {
		if s.dec.Len() == before {
			s.dec.Addf(manifest.Position{File: files[0], Line: 1},
				"a kustomization has one document, and this has %d", len(docs))
		}
		return manifest.Document{}
	}
	d := docs[0]
	if d.Fields() == nil {
		s.dec.Addf(d.At(), "a kustomization is a map, not %s", d.Describe())
		return d
	}
	// Kustomize ignores case in field names, so Resources would slip past a scan that was not strict.
	manifest.CheckFieldNames(&s.dec.Report, d, reflect.TypeFor[types.Kustomization]())
	if s.dec.Len() > before || !s.countEntry(d.At()) {
		return d
	}
	s.ancestors = append(s.ancestors, s.disk.Real(dir))
	s.references(dir, d)
	s.ancestors = s.ancestors[:len(s.ancestors)-1]
	return d
}

func (s *kustomizeScan) references(dir string, d manifest.Document) {
	for _, key := range slices.Sorted(maps.Keys(d.Fields())) {
		switch key {
		case "helmCharts", "helmChartInflationGenerator":
			s.dec.Addf(d.At(key), "Slipway runs no programs; use `kustomize build --enable-helm | slipway apply -f -`")
		case "resources", "bases", "components":
			for _, item := range d.Items(key) {
				s.resource(dir, item)
			}
		case "generators", "transformers", "validators":
			for _, item := range d.Items(key) {
				s.plugins(dir, item)
			}
		case "crds", "configurations", "patchesStrategicMerge":
			for _, item := range d.Items(key) {
				s.patch(dir, item)
			}
		case "patches", "patchesJson6902", "replacements", "configMapGenerator", "secretGenerator":
			s.hasSecrets = s.hasSecrets || key == "secretGenerator"
			for _, item := range d.Items(key) {
				s.settings(dir, item)
			}
		case "openapi":
			if openapi, ok := d.Field(key); ok {
				s.settings(dir, openapi)
			}
		}
	}
}

func (s *kustomizeScan) countEntry(at manifest.Position) bool {
	s.count++
	if s.count > maxKustomizeObjects {
		s.dec.Stopf(at, "the kustomization has more than the limit of %d objects and directories; "+
			"use `kubectl kustomize | slipway apply -f -`", maxKustomizeObjects)
	}
	return !s.dec.Stopped()
}

// localPath returns the path that an entry names, and what is there, or nil after reporting why not.
func (s *kustomizeScan) localPath(dir string, entry manifest.Document) (string, os.FileInfo) {
	name, ok := entry.Value.(string)
	if !ok {
		s.dec.Addf(entry.At(), "expected a path, not %s", entry.Describe())
		return "", nil
	}
	if remotePattern.MatchString(name) {
		s.dec.Addf(entry.At(), "this entry is remote, and only local files are read; "+
			"copy it here, or use `kubectl kustomize | slipway apply -f -`")
		return "", nil
	}
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
		// Kustomize resolves the directory's links before it follows "..".
		if physical := filepath.Join(s.disk.Real(dir), name); s.disk.Real(physical) != s.disk.Real(path) {
			path = physical
		}
	}
	if s.disk.Leaves(path) {
		s.dec.Addf(entry.At(), "this entry leaves the repository")
		return "", nil
	}
	info, err := s.disk.Stat(path)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		s.dec.Addf(entry.At(), "this entry names no file or directory that can be read")
		return "", nil
	}
	return path, info
}

func (s *kustomizeScan) resource(dir string, entry manifest.Document) {
	path, info := s.localPath(dir, entry)
	switch {
	case info == nil || s.dec.Stopped():
	case info.IsDir() && slices.Contains(s.ancestors, s.disk.Real(path)):
		s.dec.Addf(entry.At(), "the kustomization in %s includes itself", path)
	case info.IsDir():
		s.directory(path)
	default:
		delete(s.resources, s.disk.Real(path))
		for d := range s.parse(path) {
			s.record(s.disk.Real(path), d)
		}
	}
}

func (s *kustomizeScan) record(key string, d manifest.Document) {
	fields, ok := d.Value.(map[string]any)
	switch {
	case !ok:
		s.dec.Addf(d.At(), "not a manifest: found %s where an object with apiVersion and kind belongs", d.Describe())
	case d.IsList():
		for _, item := range d.Items("items") {
			s.record(key, item)
		}
	case len(fields) > 0 && s.countEntry(d.At()) && manifest.CheckName(&s.dec.Report, d):
		kind, name := object.String(fields, "kind"), object.String(fields, "metadata", "name")
		s.resources[key] = append(s.resources[key], scannedResource{s.dec.Lines(d), kind, name})
	}
}

// patch scans an entry that is either YAML or the name of a file of it, and returns its documents.
func (s *kustomizeScan) patch(dir string, entry manifest.Document) []manifest.Document {
	text, _ := entry.Value.(string)
	if (strings.Contains(text, "\n") || strings.Contains(text, ": ")) && !remotePattern.MatchString(text) {
		return s.dec.Embedded(entry)
	}
	path, info := s.localPath(dir, entry)
	if info == nil {
		return nil
	}
	if info.IsDir() {
		s.dec.Addf(entry.At(), "this entry must name a file, not a directory")
		return nil
	}
	return slices.Collect(s.parse(path))
}

func (s *kustomizeScan) plugins(dir string, entry manifest.Document) {
	for _, d := range s.patch(dir, entry) {
		apiVersion, kind := object.String(d.Fields(), "apiVersion"), object.String(d.Fields(), "kind")
		if apiVersion != "builtin" || d.IsList() || kind == "HelmChartInflationGenerator" {
			s.dec.Addf(d.At(), "Slipway runs no plugins or programs; use `kustomize build | slipway apply -f -`")
			continue
		}
		s.settings(dir, d)
	}
}

// settings scans the files that one generator, patch or replacement names.
func (s *kustomizeScan) settings(dir string, d manifest.Document) {
	for _, key := range slices.Sorted(maps.Keys(d.Fields())) {
		entry, ok := d.Field(key)
		if !ok || s.dec.Stopped() || entry.Value == nil || entry.Value == "" {
			continue
		}
		switch strings.ToLower(strings.ToUpper(key)) { // Kustomize folds case as encoding/json does.
		case "path", "targetfilepath":
			s.patch(dir, entry)
		case "patch", "patches", "jsonop":
			s.dec.Embedded(entry)
		case "paths":
			for _, item := range entry.Items() {
				s.patch(dir, item)
			}
		case "replacements":
			for _, item := range entry.Items() {
				s.settings(dir, item)
			}
		case "env":
			s.countData(dir, entry)
		case "files", "envs":
			for _, item := range entry.Items() {
				if text, _ := item.Value.(string); !remotePattern.MatchString(text) && strings.Contains(text, "=") {
					_, item.Value, _ = strings.Cut(text, "=")
				}
				s.countData(dir, item)
			}
		}
	}
}

// countData counts a generator's file, which kustomize must get byte for byte.
func (s *kustomizeScan) countData(dir string, entry manifest.Document) {
	if _, info := s.localPath(dir, entry); info != nil {
		s.dec.Spend(entry.At(), int(min(info.Size(), manifest.MaxTotalBytes+1)))
	}
}

func (s *kustomizeScan) parse(path string) iter.Seq[manifest.Document] {
	return func(yield func(manifest.Document) bool) {
		data, ok := readFile(s.disk, s.dec, path)
		if !ok {
			return
		}
		text, ok := s.dec.Text(path, data)
		if !ok {
			return
		}
		s.texts[s.disk.Real(path)] = text
		s.hasSecrets = s.hasSecrets || bytes.Contains(text, []byte("Secret"))
		s.dec.Documents(path, text)(yield)
	}
}
