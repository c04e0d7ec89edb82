package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slipway.dev/slipway/internal/source/child"
	"slipway.dev/slipway/internal/source/sourcetest"
)

func TestMain(m *testing.M) {
	child.Serve(Unpacking())
	os.Exit(m.Run())
}

const (
	leaves  = "! is a link that leaves the repository"
	nowhere = "! is a link that leads nowhere"
)

// contents is a tree as text. What cannot be read has a "!" and the reason.
type contents = map[string]string

func check(t *testing.T, got Tree, err error, want contents, wantErr string) {
	t.Helper()
	if (err == nil) != (wantErr == "") || (err != nil && !strings.Contains(err.Error(), wantErr)) {
		t.Fatalf("got the error %v, want %q", err, wantErr)
	}
	all := contents{}
	for name, data := range got.Files {
		all[name] = string(data)
	}
	for name, why := range got.Unreadable {
		all[name] += "! " + why
	}
	if diff := cmp.Diff(want, all, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

// archive takes "file=content", "symlink -> target", "hardlink => target" and "folder/".
func archive(t *testing.T, entries ...string) Layer {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, entry := range entries {
		header, content := tar.Header{Name: entry, Typeflag: tar.TypeDir}, ""
		if name, target, ok := strings.Cut(entry, " -> "); ok {
			header = tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
		} else if name, target, ok := strings.Cut(entry, " => "); ok {
			// Some archivers give a hard link the size of its target.
			header = tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink, Size: 1}
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			header, content = tar.Header{Name: name, Size: int64(len(text))}, text
		}
		errHeader := w.WriteHeader(&header)
		if _, err := w.Write([]byte(content)); errors.Join(errHeader, err) != nil {
			t.Fatal(errHeader, err)
		}
	}
	return Layer{Data: data.Bytes()}
}

func TestUnpackArchive(t *testing.T) {
	for name, tt := range map[string]struct {
		entries []string
		want    contents
		err     string
	}{
		"files":           {entries: []string{"./", "./a=1", "/b/c=2", "b/../d="}, want: contents{"a": "1", "b/c": "2", "d": ""}},
		"path leaves":     {entries: []string{"a/../../b=1"}, err: `the path "a/../../b" leaves the repository`},
		"link to a file":  {entries: []string{"d/l -> ../a", "a=1"}, want: contents{"a": "1", "d/l": "1"}},
		"hard link":       {entries: []string{"d/a=1", "e/l => d/a"}, want: contents{"d/a": "1", "e/l": "1"}},
		"link to folder":  {entries: []string{"d/a=1", "dd=2", "l -> d/"}, want: contents{"d/a": "1", "dd": "2", "l/a": "1"}},
		"chain":           {entries: []string{"a -> b/f", "b -> c", "c/f=1"}, want: contents{"a": "1", "b/f": "1", "c/f": "1"}},
		"links leave":     {entries: []string{"a -> ../x", "b -> /x", "c => ../x"}, want: contents{"a": leaves, "b": leaves, "c": leaves}},
		"leaves by a hop": {entries: []string{"a -> b/x", "b -> .."}, want: contents{"a": leaves, "b": leaves}},
		"leaves in a linked folder": {
			entries: []string{"d/out -> /x", "l -> d"}, want: contents{"d/out": leaves, "l/out": leaves},
		},
		"dangles in a linked folder": {
			entries: []string{"d/a=1", "d/b -> gone", "l -> d"}, want: contents{"d/a": "1", "d/b": nowhere, "l/a": "1", "l/b": nowhere},
		},
		"circle":        {entries: []string{"a -> b", "b -> a"}, want: contents{"a": nowhere, "b": nowhere}},
		"link to above": {entries: []string{"d/l -> .."}, want: contents{"d/l": "! is a link to a folder that holds it"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Unpack(Download{Layers: []Layer{archive(t, tt.entries...)}})
			check(t, got, err, tt.want, tt.err)
		})
	}
}

func TestUnpackLayers(t *testing.T) {
	zipped := sourcetest.Files{"a": "1", "b": "1"}.Archive(t)
	for name, tt := range map[string]struct {
		layers []Layer
		want   contents
		err    string
	}{
		"the later wins": {layers: []Layer{{MediaType: "tar+gzip", Data: zipped}, archive(t, "b=2")}, want: contents{"a": "1", "b": "2"}},
		"titled archive": {layers: []Layer{{Title: "all.tgz", Data: zipped}}, want: contents{"a": "1", "b": "1"}},
		"titled file":    {layers: []Layer{{Title: "d/a.yaml", Data: []byte("1")}}, want: contents{"d/a.yaml": "1"}},
		"title leaves":   {layers: []Layer{{Title: "../a.yaml"}}, err: "leaves the repository"},
		"not gzip":       {layers: []Layer{{MediaType: "tar+gzip", Data: []byte("text")}}, err: "no gzipped archive"},
		"not tar":        {layers: []Layer{{Data: []byte("text")}}, err: "no tar archive"},
		"cut short":      {layers: []Layer{{Data: archive(t, "a=123").Data[:513]}}, err: "a: unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Unpack(Download{Layers: tt.layers})
			check(t, got, err, tt.want, tt.err)
		})
	}
}

func numbered(n int, format string) (entries []string) {
	for i := range n {
		entries = append(entries, fmt.Sprintf(format, i))
	}
	return entries
}

// bomb returns a small layer with one file of 64 GiB, of which the first gigabyte is there.
func bomb(t *testing.T) Layer {
	zip := func(data []byte) []byte {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		if _, err := w.Write(data); errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		return zipped.Bytes()
	}
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "zeros", Size: 64 << 30}); err != nil {
		t.Fatal(err)
	}
	return Layer{MediaType: "tar+gzip", Data: append(zip(header.Bytes()), bytes.Repeat(zip(make([]byte, 1<<20)), 1<<10)...)}
}

func TestLimits(t *testing.T) {
	const tooLarge, tooMany = "more than the limit of 64 MiB", "more than the limit of 50000 files"
	for name, tt := range map[string]struct {
		layer Layer
		err   string
	}{
		"bomb":                  {bomb(t), tooLarge},
		"files":                 {archive(t, numbered(MaxFiles+1, "%d=")...), tooMany},
		"bytes by links":        {archive(t, append(numbered(64, "%d -> a"), "a="+strings.Repeat("x", 1<<20))...), tooLarge},
		"files by links":        {archive(t, append(numbered(250, "%d -> d"), numbered(250, "d/%d=")...)...), tooMany},
		"broken links by links": {archive(t, append(numbered(250, "%d -> d"), numbered(250, "d/%d -> /x")...)...), tooMany},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Unpacking().Run(t.Context(), Download{Layers: []Layer{tt.layer}})
			check(t, got, err, nil, tt.err)
		})
	}
}

func TestManyLinksFitInTheTimeLimit(t *testing.T) {
	layer := archive(t, append(numbered(15_000, "links/%[1]d -> ../files/%[1]d"), numbered(15_000, "files/%d=")...)...)
	got, err := Unpacking().Run(t.Context(), Download{Layers: []Layer{layer}})
	if err != nil || len(got.Files) != 30_000 {
		t.Errorf("got %d files, and %v", len(got.Files), err)
	}
}

func TestUnpackCommit(t *testing.T) {
	g := sourcetest.NewGit(t)
	for name, target := range map[string]string{"in": "d/e", "out": "../other"} {
		if err := os.Symlink(target, filepath.Join(g.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	first := g.Commit(sourcetest.Files{"a": "1", "d/e/f": "2", "same/f": "2"})
	g.Run("update-index", "--add", "--cacheinfo", "160000,"+first+",module")
	g.Run("commit", "--message=submodule")
	commit := g.Run("rev-parse", "HEAD")
	packWithout := func(object string) []byte {
		all := g.Run("rev-list", "--objects", "--no-object-names", "HEAD") + "\n"
		return git(t, g, strings.ReplaceAll(all, object+"\n", ""), "pack-objects", "--stdout")
	}
	whole := packWithout(first)
	for name, tt := range map[string]struct {
		pack []byte
		want contents
		err  string
	}{
		"whole": {pack: whole, want: contents{
			"a": "1", "d/e/f": "2", "same/f": "2", "in/f": "2", "out": leaves,
			"module": "! is a submodule, and those are not fetched: name its repository as a source of its own",
		}},
		"cut short":        {pack: whole[:len(whole)/2], err: "damaged pack"},
		"lacks the commit": {pack: packWithout(commit), err: "has no commit"},
		"lacks a file":     {pack: packWithout(g.Run("rev-parse", "HEAD:a")), err: "a: object not found"},
		"lacks a folder":   {pack: packWithout(g.Run("rev-parse", "HEAD:d")), err: "d: object not found"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Unpack(Download{Pack: tt.pack, Commit: commit})
			check(t, got, err, tt.want, tt.err)
		})
	}
}

func TestClean(t *testing.T) {
	for name, want := range map[string]string{
		"": ".", "/": ".", "./a/": "a", "/a//b": "a/b", "..a": "..a", "..": "", "/../a": "", "a/../..": "",
	} {
		if got, err := Clean(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestSubAndCheck(t *testing.T) {
	whole := Tree{Files: map[string][]byte{"a/f": []byte("1"), "ab": []byte("2")}, Unreadable: map[string]string{"m": "is odd"}}
	for dir, tt := range map[string]struct {
		want contents
		err  string
	}{
		".":   {contents{"a/f": "1", "ab": "2", "m": "! is odd"}, "m is odd"},
		"a":   {contents{"a/f": "1"}, ""},
		"ab":  {contents{"ab": "2"}, ""},
		"m/x": {contents{"m": "! is odd"}, "m is odd"},
	} {
		t.Run(dir, func(t *testing.T) {
			sub := whole.Sub(dir)
			check(t, sub, sub.Check(func(string) bool { return true }), tt.want, tt.err)
		})
	}
}

func TestUnpackCommitWithAFolderThatLeaves(t *testing.T) {
	g := sourcetest.NewGit(t)
	g.Commit(sourcetest.Files{"a": "1"})
	top := git(t, g, "040000 tree "+g.Run("rev-parse", "HEAD^{tree}")+"\t..\n", "mktree")
	commit := g.Run("commit-tree", "-m", "odd", strings.TrimSpace(string(top)))
	got, err := Unpack(Download{Pack: git(t, g, commit+"\n", "pack-objects", "--revs", "--stdout"), Commit: commit})
	check(t, got, err, nil, `an entry "..", which is no name of a file`)
}

func git(t *testing.T, g *sourcetest.Git, input string, args ...string) []byte {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = g.Dir, []string{}, strings.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}
