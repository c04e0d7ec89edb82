package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

// stdinName stands for standard input in positions.
const stdinName = "<stdin>"

// ReadFiles reads files, directories, kustomization directories and standard input ("-") as one set.
// The error is manifest.Errors.
func ReadFiles(paths []string, stdin io.Reader) (*manifest.Set, error) {
	builder := manifest.NewBuilder()
	r := fileReader{builder: builder, dec: builder.Decoder(), visited: map[string]bool{}}
	for _, path := range paths {
		switch {
		case r.dec.Stopped():
		case path == "-":
			r.readStdin(stdin)
		case strings.Contains(path, "://"):
			r.dec.Addf(inFile(path), "only local files are read; download it first, or pipe it to `-f -`")
		default:
			r.readPath(path)
		}
	}
	if r.dec.Len() == 0 && r.dec.ObjectCount() == 0 {
		r.dec.Addf(inFile(strings.Join(paths, ", ")), "no objects found")
	}
	set, err := builder.Set()
	if err != nil {
		return nil, err
	}
	set.Skipped = r.skipped
	return set, nil
}

// ReadFleet reads a file of Members and Domains.
func ReadFleet(path string) ([]v1alpha1.Member, []v1alpha1.Domain, error) {
	var dec manifest.Decoder
	data, ok := readFile(localDisk{}, &dec, path)
	if !ok {
		return nil, nil, dec.Err()
	}
	return manifest.ParseFleet(path, data)
}

// fileReader walks the paths of one command line.
type fileReader struct {
	builder *manifest.Builder
	dec     *manifest.Decoder
	// visited holds real paths, so that a file named twice is read once and a loop of links ends.
	visited  map[string]bool
	skipped  []string
	sawStdin bool
	// found counts the files and kustomizations met, to tell a directory that has none.
	found int
}

func (r *fileReader) readStdin(stdin io.Reader) {
	if r.sawStdin {
		return
	}
	r.sawStdin = true
	if stdin == nil {
		stdin = strings.NewReader("")
	}
	data, err := r.dec.ReadAll(stdin)
	if err != nil {
		reportUnreadable(r.dec, stdinName, err)
		return
	}
	r.addPiped(stdinName, data)
}

// addPiped refuses an empty pipe. It mostly means that the command before it failed, and applying the rest of the
// input would delete all that the command should have printed.
func (r *fileReader) addPiped(name string, data []byte) {
	before := r.dec.Len() + r.dec.ObjectCount()
	r.builder.Add(name, data)
	if r.dec.Len()+r.dec.ObjectCount() == before {
		r.dec.Addf(inFile(name), "no objects found; did the command that writes them fail?")
	}
}

func (r *fileReader) readPath(path string) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		reportUnreadable(r.dec, path, err)
	case info.IsDir():
		before := r.found
		r.readDirectory(path)
		if r.found == before {
			r.dec.Addf(inFile(path), "the directory has no .yaml, .yml or .json files")
		}
	case !info.Mode().IsRegular():
		if data, ok := readFile(localDisk{}, r.dec, path); ok {
			r.addPiped(path, data)
		}
	case IsKustomization(filepath.Base(path)):
		r.readDirectory(filepath.Dir(path))
	default:
		r.readManifests(path)
	}
}

func (r *fileReader) readDirectory(dir string) {
	if !r.firstVisit(dir) {
		r.found++
		return
	}
	if len(kustomizationsIn(localDisk{}, dir)) > 0 {
		r.found++
		addKustomization(localDisk{}, r.builder, dir)
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.found++
		reportUnreadable(r.dec, dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case r.dec.Stopped():
			return
		case strings.HasPrefix(entry.Name(), "."):
			r.skipped = append(r.skipped, path)
		case err == nil && info.IsDir():
			r.readDirectory(path)
		case !IsManifestFile(path):
			r.skipped = append(r.skipped, path)
		case err == nil && !info.Mode().IsRegular():
			r.dec.Addf(inFile(path), "not a regular file")
		default:
			r.readManifests(path)
		}
	}
}

// IsManifestFile reports whether a file in a folder is read, by its name.
func IsManifestFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func (r *fileReader) readManifests(path string) {
	r.found++
	if !r.firstVisit(path) {
		return
	}
	if data, ok := readFile(localDisk{}, r.dec, path); ok {
		r.builder.Add(path, data)
	}
}

func (r *fileReader) firstVisit(path string) bool {
	path = localDisk{}.Real(path)
	seen := r.visited[path]
	r.visited[path] = true
	return !seen
}

// readFile reads no more of a file than the decoder's limit allows.
func readFile(d disk, dec *manifest.Decoder, path string) ([]byte, bool) {
	f, err := d.Open(path)
	if err != nil {
		reportUnreadable(dec, path, err)
		return nil, false
	}
	defer func() { _ = f.Close() }()
	data, err := dec.ReadAll(f)
	if err != nil {
		reportUnreadable(dec, path, err)
	}
	return data, err == nil
}

func reportUnreadable(dec *manifest.Decoder, path string, err error) {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	dec.Addf(inFile(path), "cannot be read: %v", err)
}

func inFile(path string) manifest.Position { return manifest.Position{File: path} }
