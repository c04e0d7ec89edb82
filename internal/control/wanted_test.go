package control

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

func expectSpec(t *testing.T, got v1alpha1.ReleaseSpec, want string) {
	t.Helper()
	text, err := yaml.Marshal(got)
	must(t, err)
	var plain, wanted v1alpha1.ReleaseSpec
	must(t, yaml.Unmarshal(regexp.MustCompile(`shop-[1-9a-f][0-9a-f]{15}|shop-0[1-9a-f][0-9a-f]{14}`).ReplaceAll(text, []byte("new")), &plain))
	must(t, yaml.UnmarshalStrict([]byte(want), &wanted))
	if diff := cmp.Diff(wanted, plain); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAnApplyKeepsOfAChart(t *testing.T) {
	const old = "{secret: {name: shop-0000000000000000}}"
	const remote = "repository: 'oci://r', name: c, secret: {name: login}, releaseName: db"
	from := func(entries ...string) string { return "{manifests: {from: [" + strings.Join(entries, ", ") + "]}}" }
	values := []map[string][]byte{{"values.yaml": []byte("a: 1")}}
	next := v1alpha1.ChartSource{Repository: "oci://r", Name: "c", Version: "2"}
	tests := []struct {
		name, live, document string
		in                   Input
		want, kept           string
	}{
		{name: "a chart replaces packed manifests", live: from(old), in: Input{Chart: &Chart{Archive: []byte("x"), Values: values}},
			want: from("{chart: {packed: [{name: new}], valuesFrom: [{secret: {name: new}}]}}")},
		{name: "manifests alone do not drop a chart", live: from("{chart: {packed: [{name: p}]}}", old), in: Input{Packed: values},
			want: from("{chart: {packed: [{name: p}]}}"), kept: "keeps its chart"},
		{name: "without values, the last stay", live: from("{chart: {" + remote + ", valuesFrom: [" + old + "]}}"),
			in: Input{Chart: &Chart{Source: next}}, want: from("{chart: {" + remote + ", version: '2', valuesFrom: [" + old + "]}}"), kept: "keeps the values"},
		{name: "so they do beside a document", live: from("{chart: {" + remote + ", valuesFrom: [{configMap: {name: v}}, " + old + "]}}"), document: "{}",
			in: Input{Chart: &Chart{Source: next}}, want: from("{chart: {" + remote + ", version: '2', valuesFrom: [" + old + "]}}"), kept: "keeps the values"},
		{name: "new values replace only the stored ones", live: from("{chart: {" + remote + ", valuesFrom: [" + old + ", {configMap: {name: v}}]}}"),
			in:   Input{Chart: &Chart{Source: next, Values: values}},
			want: from("{chart: {" + remote + ", version: '2', valuesFrom: [{configMap: {name: v}}, {secret: {name: new}}]}}")},
		{name: "a login does not go to another repository", live: from("{chart: {repository: 'oci://other', name: c, secret: {name: login}}}"),
			in: Input{Chart: &Chart{Source: next}}, want: from("{chart: {repository: 'oci://r', name: c, version: '2'}}")},
		{name: "a promotion outlasts a document", live: from("{release: {name: staging, revision: promoted}}"),
			document: from("{release: {name: staging}}"), want: from("{release: {name: staging, revision: promoted}}"), kept: "stays promoted"},
		{name: "a document's own pin does not", live: from("{release: {name: staging, revision: pinned}}"),
			document: from("{release: {name: staging}}"), want: from("{release: {name: staging}}")},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			live := shop()
			live.Annotations = map[string]string{annotationPromoted: "promoted"}
			must(t, yaml.UnmarshalStrict([]byte(test.live), &live.Spec))
			if test.in.Key = client.ObjectKeyFromObject(live); test.document != "" {
				test.in.Document = shop()
				must(t, yaml.UnmarshalStrict([]byte(test.document), &test.in.Document.Spec))
			}
			draft, err := test.in.Draft(live)
			must(t, err)
			expectSpec(t, draft.Wanted.Spec, test.want)
			if kept := strings.Join(draft.Kept, "\n"); !strings.Contains(kept, test.kept) || (kept == "") != (test.kept == "") {
				t.Errorf("it says %q, want %q", kept, test.kept)
			}
			for _, secret := range draft.Stored {
				if !refersTo(draft.Wanted, secret.Name) {
					t.Errorf("the next apply would prune %s", secret.Name)
				}
			}
		})
	}
}

func TestSetImage(t *testing.T) {
	const mirrored = "{images: [{name: web, newName: mirror/web}]}"
	for _, test := range []struct{ spec, image, want string }{
		{"{}", "{name: mirror/web, newName: mirror/web, newTag: '2'}", "{images: [{name: mirror/web, newTag: '2'}]}"},
		{mirrored, "{name: web, newTag: '2'}", "{images: [{name: web, newName: mirror/web, newTag: '2'}]}"},
		{mirrored, "{name: mirror/web, newTag: '2'}", "{images: [{name: web, newName: mirror/web, newTag: '2'}]}"},
		{"{images: [{name: web, newTag: '2'}]}", "{name: web, digest: 'sha256:1'}", "{images: [{name: web, digest: 'sha256:1'}]}"},
		{mirrored, "{name: web}", "{}"},
		{"{}", "{name: wbe, newTag: '2'}", ""},
		{"{}", "{name: mirror/web}", ""},
	} {
		r, image := shop(), v1alpha1.Image{}
		r.Status.Images, r.Status.ObservedGeneration = []string{"mirror/web:1"}, r.Generation
		must(t, yaml.UnmarshalStrict([]byte(test.spec), &r.Spec))
		must(t, yaml.UnmarshalStrict([]byte(test.image), &image))
		if err := setImage(r, image); (err != nil) != (test.want == "") {
			t.Errorf("%s on %s: %v", test.image, test.spec, err)
		} else if err == nil {
			expectSpec(t, r.Spec, test.want)
		}
	}
}
