package source

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// disk is where a kustomization's files are.
type disk interface {
	Stat(path string) (fs.FileInfo, error)
	Open(path string) (io.ReadCloser, error)
	// Real resolves a path as far as it can. One that leads nowhere is reported when it is opened.
	Real(path string) string
	// Leaves reports whether a path leads out of the files that may be read.
	Leaves(path string) bool
	forKustomize() filesys.FileSystem
}

// localDisk is this machine's.
type localDisk struct{}

func (localDisk) Stat(path string) (fs.FileInfo, error)   { return os.Stat(path) }
func (localDisk) Open(path string) (io.ReadCloser, error) { return os.Open(path) }
func (localDisk) Leaves(string) bool                      { return false }
func (localDisk) forKustomize() filesys.FileSystem        { return filesys.MakeFsOnDisk() }

func (localDisk) Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// memoryDisk holds the files of a repository, which has no links left.
type memoryDisk struct {
	files fstest.MapFS
}

// memoryRoot is where kustomize finds them.
const memoryRoot = "/repository"

func (d memoryDisk) Stat(path string) (fs.FileInfo, error) {
	return d.files.Stat(filepath.ToSlash(path))
}

func (d memoryDisk) Open(path string) (io.ReadCloser, error) {
	data, err := d.files.ReadFile(filepath.ToSlash(path))
	return io.NopCloser(bytes.NewReader(data)), err
}

func (memoryDisk) Real(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(memoryRoot, path)
}

func (memoryDisk) Leaves(path string) bool { return !filepath.IsLocal(path) }

func (d memoryDisk) forKustomize() filesys.FileSystem {
	files := filesys.MakeFsInMemory()
	for name, file := range d.files {
		// Kustomize has its own rules for names. A file that breaks them is reported if the build needs it.
		_ = files.WriteFile(d.Real(name), file.Data)
	}
	return files
}
