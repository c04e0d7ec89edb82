package chart

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	v1 "helm.sh/helm/v4/pkg/release/v1"
)

// record is a release as Helm keeps it in a Secret.
type record v1.Release

// readRecord returns nil unless it is given one. The chart is then rendered as for any other objects that exist.
func readRecord(stored []byte) *record {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil {
		return nil
	}
	r := &record{}
	if json.NewDecoder(unzipped).Decode(r) != nil || r.Chart == nil || r.Chart.Metadata == nil {
		return nil
	}
	return r
}

// isOf reports whether Helm has installed this very chart with these values. It keeps no dependency's templates, so the
// chart's version has to vouch for those. The receiver may be nil.
func (r *record) isOf(c *helm.Chart, values map[string]any) bool {
	if r == nil || r.Chart.Name() != c.Name() || r.Chart.Metadata.Version != c.Metadata.Version || r.Chart.AppVersion() != c.AppVersion() {
		return false
	}
	if !sameFiles(r.Chart.Templates, c.Templates) || !sameFiles(r.Chart.Files, c.Files) {
		return false
	}
	for key, value := range c.Values {
		// Helm stores a dependency's values with its defaults merged in.
		isDependency := slices.ContainsFunc(c.Metadata.Dependencies, func(d *helm.Dependency) bool { return d.Name == key || d.Alias == key })
		if !isDependency && key != common.GlobalKey && !sameJSON(value, r.Chart.Values[key]) {
			return false
		}
	}
	return len(values)+len(r.Config) == 0 || sameJSON(values, r.Config)
}

func sameFiles(stored, own []*common.File) bool {
	lacks := func(file *common.File) bool {
		return !slices.ContainsFunc(stored, func(has *common.File) bool {
			return has != nil && has.Name == file.Name && bytes.Equal(has.Data, file.Data)
		})
	}
	return len(stored) == len(own) && !slices.ContainsFunc(own, lacks)
}

func sameJSON(a, b any) bool {
	textA, errA := json.Marshal(a)
	textB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

func (r *record) manifests() map[string]string {
	files := map[string]string{"the Helm release " + r.Name: r.Manifest}
	for i, hook := range r.Hooks {
		if hook != nil {
			files[fmt.Sprintf("%s#%d", hook.Path, i)] = hook.Manifest
		}
	}
	return files
}
