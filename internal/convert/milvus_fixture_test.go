package convert

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/render"
)

func milvusObject(name, spec string) string {
	return "---\n{apiVersion: milvus.io/v1beta1, kind: Milvus, metadata: {name: " + name + ", namespace: ai}, spec: {" +
		spec + "}}\n"
}

// importedMilvus is the import of a Milvus named db, and what a member gets for it.
type importedMilvus struct {
	Result
	release *v1alpha1.Release
	// parts holds each object as <kind>/<name>, each Deployment's pod spec and main container as <component> and
	// <component>/main, the Release's spec as release, and user.yaml as config.
	parts  map[string]any
	hashes map[string]string
}

// importMilvus renders the result as a hub does, and has an API server judge every object that comes of it.
func importMilvus(t *testing.T, spec string, others ...string) importedMilvus {
	t.Helper()
	result, err := run(t, milvusObject("db", spec)+strings.Join(others, ""))
	if err != nil {
		t.Fatal(err)
	}
	m := importedMilvus{Result: result, release: result.Objects[0].(*v1alpha1.Release), hashes: map[string]string{}}
	var manifests []*unstructured.Unstructured
	for _, inline := range m.release.Spec.Manifests.Inline {
		objects, err := manifest.Parse("inline", inline.Raw)
		if err != nil {
			t.Fatal(err)
		}
		manifests = append(manifests, objects[0].Unstructured)
	}
	for _, o := range result.Objects[1:] {
		manifests = append(manifests, o.(*unstructured.Unstructured))
	}
	m.parts = map[string]any{}
	m.parts["release"], _ = object.Convert[any](m.release.Spec)
	for _, o := range manifests {
		if text := object.String(o.Object, "data", "user.yaml") + object.String(o.Object, "stringData", "user.yaml"); text != "" {
			var config any
			if err := yaml.Unmarshal([]byte(text), &config); err != nil {
				t.Fatal(err)
			}
			m.parts["config"] = config
		}
	}
	m.render(t, manifests)
	return m
}

func (m importedMilvus) render(t *testing.T, manifests []*unstructured.Unstructured) {
	t.Helper()
	revision, _, err := render.Snapshot(m.release, manifests)
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := revision.Render(revision.Variant(render.Member{}))
	if err != nil {
		t.Fatal(err)
	}
	var member Result
	for _, o := range rendered.Payload.Objects {
		member.Objects = append(member.Objects, o.Manifest)
		m.parts[o.Manifest.GetKind()+"/"+o.Manifest.GetName()] = o.Manifest.Object
	}
	for _, w := range rendered.Payload.Workloads {
		member.Objects = append(member.Objects, w.Manifest)
		name, pod := strings.TrimPrefix(w.Ref.Name, "db-milvus-"), object.Map(w.Manifest.Object, "spec", "template", "spec")
		m.parts["Deployment/"+w.Ref.Name], m.hashes[name] = w.Manifest.Object, w.Hash
		m.parts[name], m.parts[name+"/main"] = pod, object.Maps(pod, "containers")[0]
	}
	admit(t, member)
}

// at follows a dotted path into the parts. In a list, a step is an index or an item's name.
func (m importedMilvus) at(path string) any {
	var v any = m.parts
	for step := range strings.SplitSeq(path, ".") {
		list, isList := v.([]any)
		if !isList {
			fields, _ := v.(map[string]any)
			v = fields[step]
			continue
		}
		v = nil
		for i, item := range list {
			if fields, _ := item.(map[string]any); step == strconv.Itoa(i) || fields["name"] == step {
				v = item
			}
		}
	}
	return v
}

type milvusCase struct {
	name, spec, others string
	// want has the YAML at each path, and lost every listed field, without "spec.".
	want   map[string]string
	lost   []string
	advice []string
}

func testMilvus(t *testing.T, cases []milvusCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			m := importMilvus(t, c.spec, c.others)
			for path, want := range c.want {
				sameYAML(t, "{"+path+": "+want+"}", map[string]any{path: m.at(path)})
			}
			var lost []string
			for _, loss := range m.Losses {
				lost = append(lost, strings.TrimPrefix(loss.Field, "spec."))
			}
			if slices.Sort(lost); !slices.Equal(lost, c.lost) {
				t.Errorf("lost %q, want %q", lost, c.lost)
			}
			for _, want := range c.advice {
				if advice := strings.Join(m.Advice, "\n"); !strings.Contains(advice, want) {
					t.Errorf("%q is missing from:\n%s", want, advice)
				}
			}
		})
	}
}
