// Package tree unpacks a download into files in memory. Nothing is written to a disk, so no path can lead anywhere else.
package tree

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Limits on one tree, with what its links repeat.
const (
	MaxFiles = 50_000
	MaxBytes = 64 << 20

	// maxLinks is the longest chain of links that is followed.
	maxLinks = 4
)

// Tree is the files of a commit or an artifact, by their clean paths. A link has become a copy of what it leads to.
type Tree struct {
	Files map[string][]byte
	// Unreadable says, by path, why something else that is there cannot be read. It completes "<path> ...".
	Unreadable map[string]string
}

// Clean returns a path within a tree in its shortest form, which is "." for the top.
func Clean(name string) (string, error) {
	clean := path.Clean(strings.TrimPrefix(name, "/"))
	if !fs.ValidPath(clean) {
		return "", fmt.Errorf("the path %q leaves the repository", name)
	}
	return clean, nil
}

// Under returns a path relative to a folder, and whether it is in that folder.
func Under(dir, name string) (string, bool) {
	if dir == "." {
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

// Sub returns the part of the tree that is in a folder, or is that file, under the same paths.
func (t Tree) Sub(dir string) Tree {
	outside := func(name string) bool {
		_, inside := Under(dir, name)
		_, above := Under(name, dir)
		return !inside && name != dir && !above
	}
	sub := Tree{Files: map[string][]byte{}, Unreadable: map[string]string{}}
	for name, data := range t.Files {
		if _, inside := Under(dir, name); inside || name == dir {
			sub.Files[name] = data
		}
	}
	for name, why := range t.Unreadable {
		if !outside(name) {
			sub.Unreadable[name] = why
		}
	}
	return sub
}

// Check returns an error for the first thing that cannot be read, of those that matter.
func (t Tree) Check(matters func(name string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(t.Unreadable)) {
		if matters(name) {
			return fmt.Errorf("%s %s", name, t.Unreadable[name])
		}
	}
	return nil
}

// Size is about the memory that the tree takes.
func (t Tree) Size() (size int) {
	for name, data := range t.Files {
		size += len(name) + len(data)
	}
	return size
}

// builder collects a tree within the limits.
type builder struct {
	Tree
	links         map[string]string
	entries, size int
}

func newBuilder() *builder {
	return &builder{Tree: Tree{Files: map[string][]byte{}, Unreadable: map[string]string{}}, links: map[string]string{}}
}

func (b *builder) count(size int64) error {
	b.entries++
	b.size += int(min(size, MaxBytes+1))
	switch {
	case b.entries > MaxFiles:
		return fmt.Errorf("it has more than the limit of %d files", MaxFiles)
	case b.size > MaxBytes:
		return fmt.Errorf("its files take more than the limit of %d MiB", MaxBytes>>20)
	}
	return nil
}

func (b *builder) read(size int64, r io.Reader) ([]byte, error) {
	if err := b.count(size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// finish replaces the links by copies.
func (b *builder) finish() (Tree, error) {
	targets := map[string]string{}
	for name, target := range b.links {
		resolved := path.Join(path.Dir(name), target)
		_, loops := Under(resolved, name)
		switch {
		case path.IsAbs(target) || !fs.ValidPath(resolved):
			b.Unreadable[name] = "is a link that leaves the repository"
		case loops:
			b.Unreadable[name] = "is a link to a folder that holds it"
		default:
			targets[name] = resolved
		}
	}
	found := map[string]bool{}
	for range maxLinks {
		if err := b.copyAll(targets, found); err != nil {
			return Tree{}, err
		}
	}
	for name := range targets {
		if !found[name] {
			b.Unreadable[name] = "is a link that leads nowhere"
			delete(targets, name)
		}
	}
	// A linked folder repeats those too.
	if err := b.copyAll(targets, found); err != nil {
		return Tree{}, err
	}
	return b.Tree, nil
}

// copyAll follows every link one step further, and notes those that lead to something.
func (b *builder) copyAll(targets map[string]string, found map[string]bool) error {
	if len(targets) == 0 {
		return nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(b.Files)), maps.Keys(b.Unreadable))
	slices.Sort(names)
	for _, link := range slices.Sorted(maps.Keys(targets)) {
		target := targets[link]
		for above := path.Dir(target); above != "."; above = path.Dir(above) {
			if why, unreadable := b.Unreadable[above]; unreadable {
				b.Unreadable[link], found[link] = why, true
			}
		}
		for _, name := range within(names, target) {
			found[link] = true
			if err := b.copy(name, link+strings.TrimPrefix(name, target)); err != nil {
				return err
			}
		}
	}
	return nil
}

// within returns those of some sorted paths that are a file, or are in a folder.
func within(sorted []string, name string) []string {
	if i, isFile := slices.BinarySearch(sorted, name); isFile {
		return sorted[i : i+1]
	}
	first, _ := slices.BinarySearch(sorted, name+"/")
	end := first
	for end < len(sorted) && strings.HasPrefix(sorted[end], name+"/") {
		end++
	}
	return sorted[first:end]
}

// copy repeats one entry under another path, unless there is one already.
func (b *builder) copy(from, to string) error {
	if _, exists := b.Files[to]; exists || b.Unreadable[to] != "" {
		return nil
	}
	if why, unreadable := b.Unreadable[from]; unreadable {
		b.Unreadable[to] = why
	} else {
		b.Files[to] = b.Files[from]
	}
	return b.count(int64(len(b.Files[to])))
}
