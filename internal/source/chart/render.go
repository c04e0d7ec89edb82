package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/util/json"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/source/child"
)

// MaxLookups bounds the different lookups of one rendering.
const MaxLookups = 100

// Input is all that one rendering depends on.
type Input struct {
	Archive      []byte
	Values       []Values
	Release      common.ReleaseOptions
	Capabilities Capabilities
	// Found holds the JSON of what `lookup` finds. Anything else does not exist.
	Found map[v1alpha1.ObjectQuery][]byte
	// Installed is Helm's record of a release that is being adopted, if there is one.
	Installed []byte
}

// Output is one rendering.
type Output struct {
	// Files holds the manifests, by the path of their template.
	Files map[string][]byte
	// Asked lists the lookups. It is set even if the rendering has failed, which may be for want of an answer.
	Asked []v1alpha1.ObjectQuery
	// Hidden holds the values that came from Secrets, and Defines the API versions that the manifests bring.
	Hidden, Defines []string
}

// Rendering is the task that renders a chart.
func Rendering() child.Task[Input, Output] {
	return child.Task[Input, Output]{Name: "rendering the chart", Do: Render}
}

// Render is that task's work. Its error shows no value from a Secret.
func Render(in Input) (out Output, err error) {
	files, err := unpack(in.Archive)
	if err != nil {
		return out, err
	}
	c, err := load(files)
	if err != nil {
		return out, err
	}
	values, hidden, err := merge(in.Values, c)
	if err != nil {
		return out, err
	}
	out.Hidden = hidden
	if err := out.render(in, c, values); err != nil {
		return out, errors.New(shorten(mask.New(hidden).Replace(err.Error())))
	}
	return out, nil
}

// shorten returns one line. It keeps both ends of a long one: the template is named first, and the cause last.
func shorten(message string) string {
	const half = 750
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > 2*half {
		message = message[:half] + " ... " + message[len(message)-half:]
	}
	return strings.ToValidUTF8(message, "")
}

func (out *Output) render(in Input, c *helm.Chart, values map[string]any) error {
	installed := readRecord(in.Installed)
	unchanged := installed.isOf(c, values)
	if installed != nil {
		in.Release.IsInstall, in.Release.IsUpgrade, in.Release.Revision = false, true, installed.Version+1
	}
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return err
	}
	top, err := util.ToRenderValuesWithSchemaValidation(c, values, in.Release, nil, true)
	if err != nil {
		return err
	}
	if err := checkSchemas(c, top["Values"].(common.Values)); err != nil {
		return err
	}
	top["Capabilities"], err = forChart(in.Capabilities, c, common.DefaultCapabilities.HelmVersion)
	if err != nil {
		return err
	}
	renderer := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": out.lookup(in.Found)}}
	rendered, err := renderer.RenderWithContext(context.Background(), c, top)
	if err != nil {
		return err
	}
	if unchanged {
		// Only what Helm has rendered then has the same random values.
		rendered = installed.manifests()
	}
	maps.Copy(rendered, crdsOf(c))
	return out.keep(rendered)
}

// crdsOf returns the files in crds/, each once: a dependency under two aliases has its own twice.
func crdsOf(c *helm.Chart) map[string]string {
	crds := c.CRDObjects()
	slices.SortFunc(crds, func(a, b helm.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	files, seen := map[string]string{}, map[string]bool{}
	for _, crd := range crds {
		if text := string(crd.File.Data); !seen[text] {
			files[crd.Filename], seen[text] = text, true
		}
	}
	return files
}

func (out *Output) lookup(found map[v1alpha1.ObjectQuery][]byte) func(_, _, _, _ string) (map[string]any, error) {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		query := v1alpha1.ObjectQuery{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		if !slices.Contains(out.Asked, query) {
			if len(out.Asked) == MaxLookups {
				return nil, fmt.Errorf("the chart makes more than the limit of %d different lookups", MaxLookups)
			}
			out.Asked = append(out.Asked, query)
		}
		answer := map[string]any{}
		if found[query] == nil {
			return answer, nil
		}
		return answer, json.Unmarshal(found[query], &answer)
	}
}

// keep takes the rendered files that hold manifests.
func (out *Output) keep(rendered map[string]string) error {
	out.Files = map[string][]byte{}
	size := 0
	for name, text := range rendered {
		if strings.HasSuffix(name, "NOTES.txt") || strings.TrimSpace(text) == "" {
			continue
		}
		if size += len(text); size > manifest.MaxTotalBytes {
			return fmt.Errorf("the chart renders more than the limit of %d MiB", manifest.MaxTotalBytes>>20)
		}
		out.Files[name] = asHelmSplits(text)
		out.Defines = append(out.Defines, definedBy(out.Files[name])...)
	}
	slices.Sort(out.Defines)
	return nil
}

// asHelmSplits returns the documents that Helm finds in a file. Charts rely on its lenience: a document may begin on the
// line of its separator, or with an indent, and its last line always ends.
func asHelmSplits(text string) []byte {
	byKey := releaseutil.SplitManifests(text)
	keys := slices.Collect(maps.Keys(byKey))
	sort.Sort(releaseutil.BySplitManifestsOrder(keys))
	documents := make([]string, len(keys))
	for i, key := range keys {
		documents[i] = strings.TrimSuffix(byKey[key], "\n") + "\n"
	}
	return []byte(strings.Join(documents, "---\n"))
}
