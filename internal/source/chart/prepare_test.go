package chart

import (
	"bytes"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/source/child"
	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/internal/source/tree"
)

func TestMain(m *testing.M) {
	child.Serve(Preparing(), Rendering(), Indexing())
	os.Exit(m.Run())
}

type files = sourcetest.Files

func shop(own files, more ...string) files { return sourcetest.Chart("shop", "1.0.0", own, more...) }

func needs(dependencies ...string) string {
	return "dependencies: [{" + strings.Join(dependencies, "}, {") + "}]"
}

func treeOf(all files) tree.Tree {
	t := tree.Tree{Files: map[string][]byte{}}
	for name, content := range all {
		t.Files[name] = []byte(content)
	}
	return t
}

// failed checks an error, and reports whether there is one.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
	if err != nil && strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error shows a secret: %v", err)
	}
	return err != nil
}

// chartsIn lists a chart and its dependencies, with their versions.
func chartsIn(t *testing.T, archive []byte) string {
	all, err := unpack(archive)
	failed(t, err, "")
	root, err := load(all)
	failed(t, err, "")
	var names []string
	for charts := root.Dependencies(); len(charts) > 0; charts = append(charts[1:], charts[0].Dependencies()...) {
		names = append(names, charts[0].Name()+"-"+charts[0].Metadata.Version)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestDependenciesInFolders(t *testing.T) {
	const local = "name: db, version: 2.x, repository: 'file://../db'"
	db := func(more ...string) files { return sourcetest.Chart("db", "2.1.0", nil, more...) }
	for name, tt := range map[string]struct {
		shop, beside files
		want, err    string
	}{
		"vendored folder": {shop: shop(db().Under("charts/db"), needs(local)), want: "db-2.1.0"},
		"vendored archive": {
			shop: shop(files{"charts/db-2.1.0.tgz": string(db().Under("db").Archive(t))}, needs(local)), want: "db-2.1.0",
		},
		"beside it": {shop: shop(nil, needs(local)), beside: db().Under("db"), want: "db-2.1.0"},
		"under two aliases": {
			shop: shop(nil, needs(local+", alias: a", local+", alias: b")), beside: db().Under("db"), want: "db-2.1.0",
		},
		"of a dependency": {
			shop: shop(nil, needs(local)), want: "db-2.1.0 lib-3.0.0",
			beside: db(needs("name: lib, version: 3.0.0, repository: 'file://../lib'")).Under("db").
				With(sourcetest.Chart("lib", "3.0.0", nil, "type: library").Under("lib")),
		},
		"newer than the lock": {
			shop:   shop(files{"Chart.lock": "dependencies: [{name: db, version: 2.0.0}]"}, needs(local)),
			beside: db().Under("db"), want: "db-2.1.0",
		},
		"not there": {shop: shop(nil, needs(local)), err: "the dependency db: "},
		"another version": {
			shop: shop(nil, needs(local)), beside: sourcetest.Chart("db", "3.0.0", nil).Under("db"), err: "holds db 3.0.0, and not db 2.x",
		},
		"another chart": {
			shop: shop(nil, needs(local)), beside: sourcetest.Chart("web", "2.0.0", nil).Under("db"), err: "holds web 2.0.0, and not db 2.x",
		},
		"circle": {
			shop: shop(nil, needs(local)), beside: db(needs("name: shop, version: 1.0.0, repository: 'file://../shop'")).Under("db"),
			err: "depend on each other",
		},
	} {
		all := tt.shop.Under("shop").With(tt.beside)
		t.Run("in a tree/"+name, func(t *testing.T) {
			p, err := Prepare(Origin{Tree: treeOf(all), Dir: "shop"})
			if !failed(t, err, tt.err) && chartsIn(t, p.Chart.Archive) != tt.want {
				t.Errorf("got %q, want %q", chartsIn(t, p.Chart.Archive), tt.want)
			}
		})
		t.Run("on this machine/"+name, func(t *testing.T) {
			archive, err := ReadLocal(filepath.Join(all.Write(t, t.TempDir()), "shop"))
			if errors.Is(err, os.ErrNotExist) {
				t.Errorf("%v reads as if the chart itself were missing", err)
			}
			if !failed(t, err, tt.err) && chartsIn(t, archive) != tt.want {
				t.Errorf("got %q, want %q", chartsIn(t, archive), tt.want)
			}
		})
	}
}

func TestDependenciesToDownload(t *testing.T) {
	const repository = "https://charts.example"
	o := Origin{Downloaded: map[Dependency][]byte{}, Archive: shop(
		files{"Chart.lock": "dependencies: [{name: db, version: 1.2.0}, {name: cache, version: 0.1.0}]"},
		needs("name: db, version: 1.x, repository: '"+repository+"'", "name: db, alias: new, version: 2.x, repository: '"+repository+"'",
			"name: cache, version: 3.0.0, repository: 'oci://registry.example'"),
	).Under("shop").Archive(t)}
	p, err := Preparing().Run(t.Context(), o)
	failed(t, err, "")
	want := []Dependency{{"db", "1.2.0", repository}, {"db", "2.x", repository}, {"cache", "3.0.0", "oci://registry.example"}}
	if diff := cmp.Diff(want, p.Missing); diff != "" {
		t.Fatal(diff)
	}
	for _, d := range want {
		o.Downloaded[d] = sourcetest.Chart(d.Name, strings.Replace(d.Version, "x", "0.0", 1), nil).Under(d.Name).Archive(t)
	}
	p, err = Preparing().Run(t.Context(), o)
	failed(t, err, "")
	if got := chartsIn(t, p.Chart.Archive); got != "cache-3.0.0 db-1.2.0 db-2.0.0" {
		t.Errorf("got %s", got)
	}
}

func TestPrepareRefuses(t *testing.T) {
	inTree := func(all files) Origin { return Origin{Tree: treeOf(all), Dir: "."} }
	packed := func(all files) Origin { return Origin{Archive: all.Under("shop").Archive(t)} }
	from := func(repository string) files {
		return shop(nil, needs("name: db, version: 1.0.0, repository: '"+repository+"'"))
	}
	linked := inTree(shop(nil))
	linked.Tree.Unreadable = map[string]string{"templates/a.yaml": "is a link that leaves the repository"}
	noise := make([]byte, MaxArchive)
	_, _ = rand.Read(noise)
	for name, tt := range map[string]struct {
		origin Origin
		err    string
	}{
		"no chart":               {inTree(files{"a.yaml": ""}), "Chart.yaml file is missing"},
		"no archive":             {Origin{Archive: []byte("<html>s3cret</html>")}, "no chart's archive"},
		"library":                {inTree(shop(nil, "type: library")), "shop is a library chart"},
		"malformed values":       {inTree(shop(files{"values.yaml": "a: ["})), "values.yaml"},
		"path leaves":            {Origin{Archive: shop(nil).Under("shop").With(files{"shop/../../a": ""}).Archive(t)}, "parent directory"},
		"link leaves":            {linked, "templates/a.yaml is a link that leaves"},
		"dependency leaves":      {inTree(from("file://../db")), "the path ../db leaves the repository"},
		"absolute dependency":    {inTree(from("file:///db")), "the path /db leaves the repository"},
		"file:// in an archive":  {packed(from("file://../db")), "run `helm dependency build`"},
		"repository by its name": {packed(from("@stable")), `"@stable" is no URL`},
		"too large":              {inTree(shop(files{"noise": string(noise)})), "limit of 8 MiB"},
		"bomb":                   {packed(shop(files{"zeros": string(make([]byte, 101<<20))})), "larger than the maximum size"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Prepare(tt.origin)
			failed(t, err, tt.err)
		})
	}
}

func TestSameChartFromEveryOrigin(t *testing.T) {
	kept := shop(files{".helmignore": "*.bak\r\nci/\r\n", "templates/a.yaml": "\ufeffa: b", "files/empty": ""})
	all := kept.With(files{"a.bak": "", "ci/values.yaml": "", "templates/.swap": ""})
	dir := all.Write(t, t.TempDir())
	file := filepath.Join(files{"shop.tgz": string(kept.Under("shop").Archive(t))}.Write(t, t.TempDir()), "shop.tgz")
	if !IsLocal(dir) || !IsLocal(file) || IsLocal(filepath.Dir(file)) {
		t.Error("IsLocal holds of a chart's folder and archive, and of no other folder")
	}
	inTree := Origin{Tree: treeOf(all.Under("charts/shop").With(files{"charts/shop2/a": ""})), Dir: "charts/shop"}
	inTree.Tree.Unreadable = map[string]string{"charts/shop/ci/link": "is ignored", "docs": "is elsewhere"}
	want, err := Prepare(inTree)
	failed(t, err, "")
	got, err := unpack(want.Chart.Archive)
	failed(t, err, "")
	if diff := cmp.Diff(slices.Sorted(maps.Keys(kept)), slices.Sorted(maps.Keys(got))); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{dir, file} {
		archive, err := ReadLocal(name)
		failed(t, err, "")
		p, err := Prepare(Origin{Archive: archive})
		failed(t, err, "")
		if p.Chart.Digest != want.Chart.Digest || !bytes.Equal(archive, want.Chart.Archive) {
			t.Errorf("%s gives another archive or digest", name)
		}
	}
	inTree.Tree.Files["charts/shop/files/empty"] = []byte("changed")
	if p, _ := Prepare(inTree); p.Chart.Digest == want.Chart.Digest {
		t.Error("a changed file gives the same digest")
	}
}

func TestWhatAChartAsks(t *testing.T) {
	const lookup = `{{ lookup "v1" "Secret" "a" "b" }}`
	for name, tt := range map[string]struct {
		chart files
		want  Chart
	}{
		"nothing":          {shop(files{"templates/a": "apiVersion: apps/v1", "README.md": lookup, "files/a": "nslookup"}), Chart{}},
		"lookup":           {shop(files{"templates/_a.tpl": lookup}), Chart{LooksUp: true}},
		"in a dependency":  {shop(sourcetest.Chart("db", "1.0.0", files{"templates/a": lookup}).Under("charts/db")), Chart{LooksUp: true}},
		"in a file to tpl": {shop(files{"files/a.conf": lookup}), Chart{LooksUp: true}},
		"version":          {shop(files{"templates/a": "{{ .Capabilities.KubeVersion }}"}), Chart{AsksVersion: true}},
		"kubeVersion":      {shop(nil, "kubeVersion: '>=1.20'"), Chart{AsksVersion: true}},
		"APIs": {
			shop(files{"templates/a": `{{ .Capabilities.APIVersions.Has "a.example/v1beta1/A" }}`, "values.yaml": "api: b.example/v2"}),
			Chart{AsksAPIs: []string{"a.example/v1beta1", "b.example/v2"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Prepare(Origin{Tree: treeOf(tt.chart), Dir: "."})
			failed(t, err, "")
			tt.want.Name, tt.want.Version, tt.want.Archive, tt.want.Digest = "shop", "1.0.0", p.Chart.Archive, p.Chart.Digest
			if diff := cmp.Diff(tt.want, p.Chart); diff != "" {
				t.Error(diff)
			}
		})
	}
}
