package sourcetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// Files holds contents by path.
type Files map[string]string

// Write puts the files in a folder, and returns that.
func (f Files) Write(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range f {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Under returns the files in a folder.
func (f Files) Under(dir string) Files {
	moved := Files{}
	for name, content := range f {
		moved[path.Join(dir, name)] = content
	}
	return moved
}

// With returns the files with some others over them.
func (f Files) With(others Files) Files {
	all := maps.Clone(f)
	maps.Copy(all, others)
	return all
}

// Archive returns the files as a gzipped tar.
func (f Files) Archive(t testing.TB) []byte {
	t.Helper()
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	var err error
	for _, name := range slices.Sorted(maps.Keys(f)) {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(f[name]))}))
		_, errWrite := archive.Write([]byte(f[name]))
		err = errors.Join(err, errWrite)
	}
	if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// Chart returns a chart's files: these, and its Chart.yaml, which ends in more.
func Chart(name, version string, files Files, more ...string) Files {
	metadata := "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
	for _, line := range more {
		metadata += line + "\n"
	}
	return Files{"Chart.yaml": metadata}.With(files)
}
