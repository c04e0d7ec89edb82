package source

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"slipway.dev/slipway/internal/manifest"
)

// IsKustomization reports whether a file of this name makes its folder a kustomization.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

func kustomizationsIn(d disk, dir string) []string {
	var found []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := d.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}

// Kustomize builds some folders of a repository, and returns each one's objects as JSON. It reads nothing but those files.
// The error is manifest.Errors.
func Kustomize(files map[string][]byte, dirs []string) (map[string][]byte, error) {
	d, built := memoryDisk{files: fstest.MapFS{}}, map[string][]byte{}
	for name, data := range files {
		d.files[name] = &fstest.MapFile{Data: data}
	}
	for _, dir := range dirs {
		builder := manifest.NewBuilder()
		addKustomization(d, builder, dir)
		set, err := builder.Set()
		switch {
		case err != nil:
			return nil, err
		case set.Release != nil || len(set.Templates) > 0:
			return nil, manifest.Errors{{Position: inFile(dir), Message: "a Release or a Template belongs on the hub, not among the manifests"}}
		case len(set.Objects) == 0:
			return nil, manifest.Errors{{Position: inFile(dir), Message: "the kustomization gives no objects"}}
		}
		for _, o := range set.Objects {
			line, err := o.MarshalJSON()
			if err != nil {
				return nil, err
			}
			built[dir] = append(built[dir], line...)
		}
	}
	return built, nil
}

// addKustomization builds a kustomization directory, once a scan has found it local and within the limits.
func addKustomization(d disk, builder *manifest.Builder, dir string) {
	dec := builder.Decoder()
	// The scan counts on a copy of the decoder, or the files and the build's output would both use up the limits.
	scratch, before := *dec, dec.Len()
	scan := kustomizeScan{disk: d, dec: &scratch, texts: map[string][]byte{}, resources: map[string][]scannedResource{}}
	root := scan.directory(dir)
	dec.Report = scratch.Report
	if dec.Len() > before || dec.Stopped() {
		return
	}

	at := manifest.Position{File: root.File, Line: 1}
	keepOrigins := scan.askForOrigins(root)
	built, err := runKustomize(d.Real(dir), scannedFiles{d.forKustomize(), d, scan.texts})
	if err != nil {
		dec.Addf(at, "kustomize: %s", explainBuild(err, scan.hasSecrets))
		return
	}
	for _, res := range built.Resources() {
		origin := scan.origin(dir, res, at)
		data, err := resourceYAML(res, keepOrigins)
		if err != nil {
			dec.Addf(origin.At(), "kustomize cannot write %s %s; look for a key that is not a string",
				res.GetKind(), res.GetName())
			continue
		}
		builder.AddGenerated(data, origin)
	}
}

func resourceYAML(res *resource.Resource, keepOrigin bool) ([]byte, error) {
	if !keepOrigin {
		if err := res.SetOrigin(nil); err != nil {
			return nil, err
		}
	}
	return res.AsYAML()
}

// runKustomize needs a real path. A relative one such as github.com/a/b would be taken for a repository.
func runKustomize(dir string, files filesys.FileSystem) (built resmap.ResMap, err error) {
	defer func() {
		if recover() != nil { // Kustomize panics on some malformed patches and schemas.
			err = errors.New("the build failed on a malformed patch, replacement or schema")
		}
	}()
	return krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
}

// explainBuild returns the innermost of kustomize's nested errors. They quote patches, literals and whole
// objects, so in a build with Secrets the message ends where the first quotation begins.
func explainBuild(err error, hasSecrets bool) string {
	message := err.Error()
	const nested = "recursed accumulation of path '"
	where := ""
	if i := strings.LastIndex(message, nested); i >= 0 {
		if dir, rest, ok := strings.Cut(message[i+len(nested):], "': "); ok {
			where, message = "in "+dir+": ", rest
		}
	}
	if i := strings.IndexAny(message, "[{\"'`\n"); hasSecrets && i >= 0 {
		message = message[:i] + "... (the rest may quote a Secret; `kubectl kustomize` shows it)"
	}
	const longest = 1000
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "..."
	}
	return where + strings.Join(strings.Fields(message), " ")
}

// scannedFiles serves kustomize the files that the scan has decoded, and the rest from disk.
type scannedFiles struct {
	filesys.FileSystem
	disk  disk
	texts map[string][]byte
}

func (s scannedFiles) ReadFile(path string) ([]byte, error) {
	if text, ok := s.texts[s.disk.Real(path)]; ok {
		return text, nil
	}
	return s.FileSystem.ReadFile(path)
}

// askForOrigins has kustomize note each object's file, and reports whether the user had asked for that too.
func (s *kustomizeScan) askForOrigins(root manifest.Document) bool {
	fields := root.Fields()
	options, _ := fields["buildMetadata"].([]any)
	if fields == nil || slices.Contains(options, any(types.OriginAnnotations)) {
		return true
	}
	fields["buildMetadata"] = append(options, types.OriginAnnotations)
	if text, err := json.Marshal(fields); err == nil {
		s.texts[s.disk.Real(root.File)] = text
	}
	return false
}

// origin returns the document from which kustomize made an object: the one of its kind, in its file, with the
// longest name that prefixes and suffixes could have turned into the object's.
func (s *kustomizeScan) origin(dir string, res *resource.Resource, fallback manifest.Position) manifest.Document {
	best := scannedResource{doc: manifest.DocumentAt(fallback)}
	origin, err := res.GetOrigin()
	if err != nil || origin == nil {
		return best.doc
	}
	best.doc.File = filepath.Join(dir, origin.Path+origin.ConfiguredIn)
	kind, name := res.GetKind(), res.GetName()
	for _, candidate := range s.resources[s.disk.Real(best.doc.File)] {
		if candidate.kind == kind && strings.Contains(name, candidate.name) && len(candidate.name) > len(best.name) {
			best = candidate
		}
	}
	return best.doc
}
