package chart

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/source/sourcetest"
)

func inputOf(t *testing.T, chart files, values ...Values) Input {
	return Input{
		Archive: chart.Under("shop").Archive(t), Values: values,
		Release: common.ReleaseOptions{Name: "demo", Namespace: "prod", Revision: 1, IsInstall: true},
	}
}

func printing(template string) files { return files{"templates/a.yaml": template} }

func textOf(out Output) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(out.Files)) {
		texts = append(texts, strings.TrimSpace(string(out.Files[name])))
	}
	return strings.Join(texts, "\n")
}

func objectsOf(t *testing.T, manifests map[string][]byte) map[string]any {
	all := map[string]any{}
	var loader manifest.Loader
	loader.AddData("chart", manifests)
	objects, err := loader.Objects()
	failed(t, err, "")
	for _, o := range manifest.Unstructured(objects) {
		all[o.GetKind()+"/"+o.GetName()] = o.Object
	}
	return all
}

// testdata/shop.yaml is the output of this command, less the second copy of its CRD:
//
//	helm template demo testdata/shop --namespace prod --include-crds --values testdata/values.yaml --set id=12345678,cache.enabled=false
func TestObjectsAreHelms(t *testing.T) {
	archive, err := ReadLocal("testdata/shop")
	failed(t, err, "")
	values, err := os.ReadFile("testdata/values.yaml")
	failed(t, err, "")
	want, err := os.ReadFile("testdata/shop.yaml")
	failed(t, err, "")
	in := inputOf(t, nil, Values{YAML: values}, Values{Set: []string{"id=12345678,cache.enabled=false"}})
	in.Archive = archive
	out, err := Rendering().Run(t.Context(), in)
	failed(t, err, "")
	if diff := cmp.Diff(objectsOf(t, map[string][]byte{"helm": want}), objectsOf(t, out.Files)); diff != "" {
		t.Error(diff)
	}
	// The dependency that has the CRD is there under two aliases.
	if diff := cmp.Diff([]string{"db.example/v1"}, out.Defines); diff != "" {
		t.Error(diff)
	}
}

func TestCapabilities(t *testing.T) {
	member := Capabilities{KubeVersion: "v1.31.4-eks-1", APIVersions: []string{"v1", "apps/v1", "a.example/v1"}}
	has := func(apis ...string) (template string) {
		for _, api := range apis {
			template += `{{ .Capabilities.APIVersions.Has "` + api + `" }} `
		}
		return template
	}
	crd := files{"crds/b.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: b}, " +
		"spec: {group: b.example, versions: [{name: v2}]}}"}
	for name, tt := range map[string]struct {
		chart     files
		given     Capabilities
		want, err string
	}{
		"version": {
			chart: shop(printing("{{ with .Capabilities.KubeVersion }}{{ .Minor }} {{ .GitVersion }} {{ .Version }}{{ end }}")),
			given: member, want: "31 v1.31.4-eks-1 v1.31.4-eks-1",
		},
		"Helm's version":   {chart: shop(printing(`{{ hasPrefix "v4" .Capabilities.HelmVersion.Version }}`)), want: "true"},
		"APIs":             {chart: shop(printing(has("a.example/v1", "batch/v1", "apps"))), given: member, want: "true false false"},
		"kinds":            {chart: shop(printing(has("v1/Pod", "a.example/v1/A", "apps/v1/Pod"))), given: member, want: "true true false"},
		"no member":        {chart: shop(printing(has("batch/v1", "a.example/v1"))), want: "true false"},
		"its own CRDs":     {chart: shop(printing(has("b.example/v2")).With(crd)), given: member, want: crd["crds/b.yaml"] + "\ntrue"},
		"version in range": {chart: shop(printing("a"), "kubeVersion: '>=1.31.0-0'"), given: member, want: "a"},
		"version too old":  {chart: shop(nil, "kubeVersion: '>=1.32.0-0'"), given: member, err: "needs Kubernetes >=1.32.0-0, and not v1.31.4"},
		"no version":       {chart: shop(nil), given: Capabilities{KubeVersion: "new"}, err: "the member's version"},
	} {
		t.Run(name, func(t *testing.T) {
			in := inputOf(t, tt.chart)
			in.Capabilities = tt.given
			if out, err := Render(in); !failed(t, err, tt.err) && textOf(out) != tt.want {
				t.Errorf("got %q, want %q", textOf(out), tt.want)
			}
		})
	}
}

func TestLookup(t *testing.T) {
	const call = `(lookup "v1" "Secret" .Release.Namespace "db")`
	query := v1alpha1.ObjectQuery{APIVersion: "v1", Kind: "Secret", Namespace: "prod", Name: "db"}
	found := map[v1alpha1.ObjectQuery][]byte{query: []byte(`{"data": {"password": "kept"}, "size": 12345678}`)}
	for name, tt := range map[string]struct {
		template  string
		found     map[v1alpha1.ObjectQuery][]byte
		want, err string
	}{
		"found":             {"{{ " + call + ".data.password }} {{ " + call + ".size }}", found, "kept 12345678", ""},
		"within tpl":        {"{{ tpl `{{ " + call + ".data.password }}` . }}", found, "kept", ""},
		"not found":         {"{{ empty " + call + " }}", nil, "true", ""},
		"fails for want of": {"{{ " + call + ".data.password }}", nil, "", "nil pointer"},
	} {
		t.Run(name, func(t *testing.T) {
			in := inputOf(t, shop(printing(tt.template)))
			in.Found = tt.found
			out, err := Rendering().Run(t.Context(), in)
			failed(t, err, tt.err)
			if textOf(out) != tt.want || !slices.Equal(out.Asked, []v1alpha1.ObjectQuery{query}) {
				t.Errorf("got %q after the lookups %v, want %q", textOf(out), out.Asked, tt.want)
			}
		})
	}
}

func TestChartThatFails(t *testing.T) {
	for name, tt := range map[string]struct{ template, err string }{
		"syntax":      {"\n{{ if }}", "shop/templates/a.yaml:2"},
		"required":    {`{{ required "give a host" .Values.host }}`, "give a host"},
		"environment": {`{{ env "HOME" }}`, `"env" not defined`},
		"recursion":   {`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`, "nested reference name: a"},
		"lookups":     {`{{ range until 101 }}{{ lookup "v1" "Secret" "" (toString .) }}{{ end }}`, "limit of 100 different lookups"},
		"output":      {`{{ repeat 67108865 "x" }}`, "renders more than the limit of 64 MiB"},
		"memory":      {`{{ $s := "x" }}{{ range until 31 }}{{ $s = cat $s $s }}{{ end }}`, "limit of 512 MiB of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Rendering().Run(t.Context(), inputOf(t, shop(printing(tt.template))))
			failed(t, err, tt.err)
		})
	}
}

func TestChartThatLoopsIsEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := Rendering().Run(ctx, inputOf(t, shop(printing("{{ range 1000000000000 }}{{ end }}"))))
	failed(t, err, context.DeadlineExceeded.Error())
}

func TestErrorsShowNoSecret(t *testing.T) {
	secret := Values{Secret: true, Set: []string{"pin=73917391"}, YAML: []byte(
		`{password: "it's3cret: <a\"b>", key: "-- s3cret\n  more s3cret\n", db: {password: "s3cret  two"}}`)}
	schema := func(properties string) files {
		return files{"values.schema.json": `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {` + properties + `}}`}
	}
	for name, tt := range map[string]struct {
		chart files
		err   string
	}{
		"fail":    {printing(`{{ fail (cat .Values.password .Values.pin .Values.db.password) }}`), "(hidden) (hidden) (hidden)"},
		"quoted":  {printing(`{{ fail (quote .Values.password) }}`), `"(hidden)"`},
		"base64":  {printing(`{{ fail (b64enc .Values.password) }}`), "(hidden)"},
		"as JSON": {printing(`{{ fail (toJson .Values) }}`), `"pin":(hidden)`},
		"as YAML": {printing(`{{ fail (toYaml .Values) }}`), "pin: (hidden)"},
		"range":   {printing(`{{ range .Values.password }}{{ end }}`), "can't iterate over (hidden)"},
		"in an include": {
			printing(`{{ define "a" }}{{ range .Values.key }}{{ end }}{{ end }}{{ include "a" . }}`), "can't iterate over (hidden)",
		},
		"pattern": {schema(`"password": {"pattern": "^a"}`), `'/password': does not match the pattern "^a"`},
		"format":  {schema(`"password": {"format": "uuid"}`), "'/password': is no valid uuid"},
		"maximum": {schema(`"pin": {"maximum": 10}`), "'/pin': does not meet maximum: 10"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Render(inputOf(t, shop(tt.chart), secret))
			failed(t, err, tt.err)
		})
	}
}

func TestHidden(t *testing.T) {
	db := sourcetest.Chart("db", "1.0.0", files{"values.yaml": "mode: standalone"}).Under("charts/db")
	out, err := Render(inputOf(t, shop(db.With(files{"values.yaml": "image: nginx"})),
		Values{Secret: true, YAML: []byte("{a: [first], image: nginx, b: standalone, port: 8080, c: true, d: replaced}")},
		Values{YAML: []byte("d: public")},
		Values{Secret: true, Set: []string{"e=12345678"}},
	))
	failed(t, err, "")
	if diff := cmp.Diff([]string{"1.2345678e+07", "12345678", "first", "replaced"}, out.Hidden); diff != "" {
		t.Error(diff)
	}
}
