package render

import (
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

const someDigest = "sha256:00000000000000000000000000000000"

func running(name, image string) string {
	return workload("Deployment", name, "", "containers: [{name: main, image: '"+image+"'}]")
}

func TestImagesAreReplacedAsInAKustomization(t *testing.T) {
	for _, c := range []struct{ name, given, images, want string }{
		{"a tag", "app:1", `{name: app, newTag: "2"}`, "app:2"},
		{"no tag before", "app", `{name: app, newTag: "2"}`, "app:2"},
		{"a name keeps tag and digest", "app:1@" + someDigest, "{name: app, newName: my/app}", "my/app:1@" + someDigest},
		{"a tag drops the digest", "app:1@" + someDigest, `{name: app, newTag: "2"}`, "app:2"},
		{"a digest drops the tag", "app:1", "{name: app, digest: '" + someDigest + "'}", "app@" + someDigest},
		{"both", "app", `{name: app, newTag: "2", digest: '` + someDigest + "'}", "app:2@" + someDigest},
		{"a port is no tag", "host:5000/app", `{name: "host:5000/app", newTag: "2"}`, "host:5000/app:2"},
		{"a longer name", "app-db:1", `{name: app, newTag: "2"}`, "app-db:1"},
		{"another registry", "host/app:1", `{name: app, newTag: "2"}`, "host/app:1"},
		{"in turn", "app:1", `{name: app, newName: next}, {name: next, newTag: "2"}`, "next:2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, want := build(t, "images: ["+c.images+"]", running("web", c.given)), build(t, "", running("web", c.want))
			wantYAML(t, Images(got.revision.Objects), "['"+c.want+"']")
			if got.revision.ID != want.revision.ID || got.first().Hash != want.first().Hash {
				t.Error("the revision or the intent hash differs from that of manifests with the same image")
			}
		})
	}
}

func TestWhereImagesAreReplaced(t *testing.T) {
	const containers = "containers: [{name: main, image: 'app:1'}]"
	for name, c := range map[string]struct{ spec, manifests, want string }{
		"an init container": {"", workload("Job", "j", "", "initContainers: [{name: i, image: 'app:0'}]"), "['app:2']"},
		"a volume": {
			"", workload("Job", "j", "", "volumes: [{name: v, image: {reference: 'app:0'}}]"), "['app:2']",
		},
		"a CronJob":             {"", cronJob("report"), "['app:2']"},
		"a custom resource":     {"", manifestOf("example.com/v1", "Runner", "r", "spec: {"+containers+"}"), "['app:2']"},
		"a generated component": {"components: [{name: web, image: 'app:1'}]", "", "['app:2']"},
	} {
		t.Run(name, func(t *testing.T) {
			wantYAML(t, Images(build(t, "images: [{name: app, newTag: '2'}]\n"+c.spec, c.manifests).revision.Objects), c.want)
		})
	}

	crd := manifestOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a.example.com", "spec: {"+containers+"}")
	got := build(t, "images: [{name: app, newTag: '2'}]", crd).object("CustomResourceDefinition", "a.example.com")
	wantYAML(t, object.Map(got.Manifest.Object, "spec"), containers)
}

func TestUnusedImages(t *testing.T) {
	renamed := []v1alpha1.Image{{Name: "db", NewName: "my/db"}}
	for name, c := range map[string]struct {
		spec     string
		followed []v1alpha1.Image
		want     []string
	}{
		"in the manifests":            {"images: [{name: app}]", nil, nil},
		"misspelt":                    {"images: [{name: ap}, {name: app}]", nil, []string{"ap"}},
		"in one member's chart":       {"images: [{name: cache}]", nil, nil},
		"an earlier entry's result":   {"images: [{name: app, newName: next}, {name: next}]", nil, nil},
		"renamed by an earlier entry": {"images: [{name: app, newName: next}, {name: app}]", nil, []string{"app"}},
		"of a generated component":    {"{images: [{name: own}], components: [{name: c, image: 'own:1'}]}", nil, nil},
		"of the defaults":             {"{images: [{name: own}], defaults: {image: 'own:1'}}", nil, nil},
		"a followed Release's result": {"images: [{name: my/db}]", renamed, nil},
		"renamed there":               {"images: [{name: db}]", renamed, []string{"db"}},
		"renamed there, in charts alone": {
			"images: [{name: app}]", []v1alpha1.Image{{Name: "app", NewName: "next"}}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			release, objects := input(t, c.spec, deployment("web"))
			fetched := outputs(t, running("db", "db:1"), running("cache", "cache:1"))
			fetched.Images = c.followed
			objects = append(objects, fetched.Outputs[0].Objects...)
			var got []string
			for _, note := range UnusedImages(release.Spec.Images, objects, fetched, ComponentImages(&release.Spec)...) {
				got = append(got, strings.TrimSuffix(strings.Fields(note)[2], ","))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEarlierFormatsRefuseWhatTheyCannotStore(t *testing.T) {
	for _, spec := range []string{"images: [{name: app, newTag: '2'}]", "manifests: {substitute: true}"} {
		for format := 1; format <= 3; format++ {
			release, objects := input(t, spec, deployment("web"))
			_, _, err := Surroundings{}.SnapshotAs(format, release, objects)
			if err == nil || !strings.Contains(err.Error(), "has no images, substitution or charts") {
				t.Errorf("format %d, %s: got %v", format, spec, err)
			}
		}
	}
}

func TestListedImagesHoldNoValueFromASecret(t *testing.T) {
	for hidden, want := range map[string]string{
		"other":      "['cache:7', 'host/shop:1.5.0']",
		"1.5.0":      "['cache:7', 'host/shop:(hidden)']",
		"host":       "null",
		"shop:1.5.0": "null",
	} {
		fetched := outputs(t, running("web", "host/shop:1.5.0"))
		fetched.Hidden = []string{hidden}
		wantYAML(t, snapshotOf(t, "", running("cache", "cache:7"), fetched).revision.ListedImages(), want)
	}
}
