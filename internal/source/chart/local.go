package chart

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// ReadLocal returns the archive of a chart's folder or archive on this machine, with its file:// dependencies in it. The
// same files give the same bytes.
func ReadLocal(name string) ([]byte, error) {
	files, err := localFiles(name, 0)
	if err != nil {
		return nil, err
	}
	archive, _, err := pack(files)
	return archive, err
}

func localFiles(name string, depth int) (map[string][]byte, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.Load(name)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range loaded.Raw {
		files[file.Name] = file.Data
	}
	for _, d := range lacking(loaded) {
		dir, isLocal := strings.CutPrefix(d.Repository, localScheme)
		if !isLocal || !info.IsDir() {
			continue
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(name, dir)
		}
		inner, err := localFiles(dir, depth+1)
		if err == nil {
			err = d.checkFolder(inner)
		}
		if err != nil {
			// Not wrapped: a caller would take a missing dependency for a missing chart.
			return nil, fmt.Errorf("the dependency %s: %s", d.Name, err.Error())
		}
		vendor(files, d, inner)
	}
	return files, nil
}

// IsLocal reports whether a path on this machine is a chart's folder or archive.
func IsLocal(name string) bool {
	_, err := os.Stat(filepath.Join(name, MetadataFile))
	return err == nil || strings.HasSuffix(name, ".tgz")
}
