package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"slipway.dev/slipway/internal/source/child"
)

// Download is a Git pack with the commit to take from it, or else the layers of an artifact.
type Download struct {
	Pack   []byte
	Commit string
	Layers []Layer
}

// Layer is an archive or, as oras pushes them, one file with a title.
type Layer struct {
	MediaType, Title string
	Data             []byte
}

// Size is about the memory that the download takes.
func (d Download) Size() int {
	size := len(d.Pack)
	for _, layer := range d.Layers {
		size += len(layer.Data)
	}
	return size
}

// Unpacking is the task that turns a download into its files.
func Unpacking() child.Task[Download, Tree] {
	return child.Task[Download, Tree]{Name: "unpacking it", Do: Unpack}
}

// Unpack is that task's work.
func Unpack(d Download) (Tree, error) {
	b := newBuilder()
	if d.Commit != "" {
		if err := b.addCommit(d.Pack, d.Commit); err != nil {
			return Tree{}, err
		}
	}
	for _, layer := range d.Layers {
		if err := b.addLayer(layer); err != nil {
			return Tree{}, err
		}
	}
	return b.finish()
}

func (b *builder) addCommit(pack []byte, hash string) error {
	store := memory.NewStorage()
	if err := packfile.UpdateObjectStorage(store, bytes.NewReader(pack)); err != nil {
		return fmt.Errorf("the server has sent a damaged pack: %w", err)
	}
	commit, err := object.GetCommit(store, plumbing.NewHash(hash))
	if err != nil {
		return fmt.Errorf("it has no commit %s", hash)
	}
	return b.addFolder(store, ".", commit.TreeHash)
}

// addFolder does not use go-git's walker, which takes a missing folder for the end of the tree.
func (b *builder) addFolder(store *memory.Storage, dir string, hash plumbing.Hash) error {
	folder, err := object.GetTree(store, hash)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	for _, entry := range folder.Entries {
		name := path.Join(dir, entry.Name)
		switch {
		case strings.Contains(entry.Name, "/") || entry.Name == "" || entry.Name == "." || entry.Name == "..":
			err = fmt.Errorf("%s has an entry %q, which is no name of a file", dir, entry.Name)
		case entry.Mode == filemode.Dir:
			if err = b.count(0); err == nil {
				err = b.addFolder(store, name, entry.Hash)
			}
		case entry.Mode == filemode.Submodule:
			b.Unreadable[name] = "is a submodule, and those are not fetched: name its repository as a source of its own"
			err = b.count(0)
		default:
			err = b.addBlob(store, name, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addBlob(store *memory.Storage, name string, entry object.TreeEntry) error {
	blob, err := object.GetBlob(store, entry.Hash)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r, err := blob.Reader()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	data, err := b.read(blob.Size, r)
	if entry.Mode == filemode.Symlink {
		b.links[name] = string(data)
	} else {
		b.Files[name] = data
	}
	return err
}

func (b *builder) addLayer(layer Layer) error {
	switch {
	case strings.HasSuffix(layer.MediaType, "gzip"), strings.HasSuffix(layer.Title, ".tgz"), strings.HasSuffix(layer.Title, ".tar.gz"):
		unzipped, err := gzip.NewReader(bytes.NewReader(layer.Data))
		if err != nil {
			return fmt.Errorf("a layer is no gzipped archive: %w", err)
		}
		return b.addArchive(unzipped)
	case layer.Title == "":
		return b.addArchive(bytes.NewReader(layer.Data))
	}
	name, err := Clean(layer.Title)
	if err != nil {
		return err
	}
	b.Files[name] = layer.Data
	return b.count(int64(len(layer.Data)))
}

func (b *builder) addArchive(r io.Reader) error {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("a layer is no tar archive: %w", err)
		}
		name, err := Clean(header.Name)
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeDir {
			// These have no content, whatever size they give.
			header.Size = 0
		}
		data, err := b.read(header.Size, archive)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		switch header.Typeflag {
		case tar.TypeReg:
			b.Files[name] = data
		case tar.TypeSymlink:
			b.links[name] = header.Linkname
		case tar.TypeLink:
			b.links[name] = strings.Repeat("../", strings.Count(name, "/")) + header.Linkname
		}
	}
}
