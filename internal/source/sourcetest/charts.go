package sourcetest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Charts is a chart repository. Its URL is the repository's.
type Charts struct {
	*Server
	dir     string
	entries map[string][]string
}

// NewCharts serves a repository that has no index yet.
func NewCharts(t testing.TB) *Charts {
	dir := t.TempDir()
	files := http.FileServer(http.Dir(dir))
	return &Charts{dir: dir, entries: map[string][]string{}, Server: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A file's time has whole seconds there, and tests publish faster than that.
		r.Header.Del("If-Modified-Since")
		files.ServeHTTP(w, r)
	}))}
}

// Publish adds a version of a chart, and returns its digest.
func (c *Charts) Publish(name, version string, files Files, more ...string) string {
	c.t.Helper()
	archive, file := Chart(name, version, files, more...).Under(name).Archive(c.t), name+"-"+version+".tgz"
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	c.must(os.WriteFile(filepath.Join(c.dir, file), archive, 0o600))
	c.entries[name] = append(c.entries[name], fmt.Sprintf("{name: %s, version: %s, digest: %q, urls: [%s]}", name, version, digest, file))
	index := "apiVersion: v1\nentries:\n"
	for name, versions := range c.entries {
		index += fmt.Sprintf("  %s: [%s]\n", name, strings.Join(versions, ", "))
	}
	c.must(os.WriteFile(filepath.Join(c.dir, "next"), []byte(index), 0o600))
	c.must(os.Rename(filepath.Join(c.dir, "next"), filepath.Join(c.dir, "index.yaml")))
	return "sha256:" + digest
}
