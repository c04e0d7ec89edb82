package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const euValues = "overrides: [{selector: {matchLabels: {region: eu}}, values: {currency: EUR}}]\n"

// outputs returns what charts render by default and then, if it is given, with the first override's values.
func outputs(t testing.TB, manifests ...string) Fetched {
	t.Helper()
	fetched := Fetched{Digest: "charts"}
	for i, text := range manifests {
		_, objects := input(t, "", text)
		fetched.Outputs = append(fetched.Outputs, Output{Group{Overrides: make([]int, i)}, objects})
	}
	return fetched
}

func (around Surroundings) snapshotWith(t testing.TB, spec, manifests string) (*Revision, []Component, error) {
	t.Helper()
	release, objects := input(t, spec, manifests)
	if len(around.Fetched.Outputs) > 0 {
		objects = append(objects, around.Fetched.Outputs[0].Objects...)
	}
	return around.Snapshot(release, objects)
}

// snapshotOf returns a revision as it is read from its stored form, and renders nothing yet.
func snapshotOf(t testing.TB, spec, manifests string, fetched Fetched) result {
	t.Helper()
	r, components, err := Surroundings{Fetched: fetched}.snapshotWith(t, spec, manifests)
	if err != nil {
		t.Fatal(err)
	}
	data, err := Encode(r)
	if err != nil {
		t.Fatal(err)
	}
	if r, err = Decode(data); err != nil {
		t.Fatal(err)
	}
	return result{revision: r, components: components}
}

func (r result) in(t testing.TB, m Member) result {
	t.Helper()
	var err error
	if r.Rendered, err = r.revision.Render(r.revision.Variant(m)); err != nil {
		t.Fatal(err)
	}
	return r
}

func replicas(n int) string { return workload("Deployment", "web", fmt.Sprint("replicas: ", n), "") }

func TestEachMemberGetsItsOwnRendering(t *testing.T) {
	const spec = "images: [{name: app, newTag: '2'}]\n" + substituting +
		`overrides: [{selector: {matchLabels: {region: eu}}, values: {a: b}},
  {patches: [{target: {name: settings}, patch: "data: {patched: here}"}]}]`
	account := func(name string) string { return manifestOf("v1", "ServiceAccount", name, "") }
	us := deployment("web") + settings("{currency: USD}") + account("us")
	eu := deployment("web") + settings(`{currency: EUR, in: "${member.name}"}`) + deployment("consent")
	s := snapshotOf(t, spec, account("plain"), outputs(t, us, eu))
	for region, manifests := range map[string]string{"us": us, "eu": eu} {
		m := inRegion("m", region)
		written := snapshotOf(t, strings.Replace(spec, "values: {a: b}", "patches: []", 1), account("plain")+manifests, Fetched{})
		wantSamePayload(t, s.in(t, m), written.in(t, m))
	}
}

func wantSamePayload(t *testing.T, got, want result) {
	t.Helper()
	a, errA := payload.Name("team.shop", got.Payload)
	b, errB := payload.Name("team.shop", want.Payload)
	if err := errors.Join(errA, errB); err != nil || a != b {
		t.Errorf("the payloads differ (%v):\n%s\n%s", err, textOf(t, got.Payload), textOf(t, want.Payload))
	}
}

func TestAMemberMayHaveARenderingOfItsOwnOrNone(t *testing.T) {
	fetched := outputs(t, settings("{k: all}"), settings("{k: own}"))
	fetched.Outputs[1].Group = Group{Members: []string{"old"}}
	s := snapshotOf(t, euValues, "", fetched)
	for name, want := range map[string]string{"old": "{k: own}", "new": "{k: all}"} {
		wantYAML(t, s.in(t, inRegion(name, "us")).object("ConfigMap", "settings").Manifest.Object["data"], want)
	}
	for _, variant := range []string{s.revision.Variant(inRegion("old", "eu")), "+2", "+x"} {
		if _, err := s.revision.Render(variant); !errors.Is(err, ErrNotRendered) {
			t.Errorf("%s: got %v, want ErrNotRendered", variant, err)
		}
	}
}

func TestRenderingsMayHaveTheirOwnCounts(t *testing.T) {
	scaled := func(bounds string) string { return deployment("web") + hpa("web", bounds) }
	few, many := scaled("minReplicas: 2, maxReplicas: 4"), scaled("minReplicas: 3, maxReplicas: 9")
	for name, c := range map[string]struct {
		plain, us, eu  string
		wantUS, wantEU Count
	}{
		"the same":                   {"", replicas(2), replicas(2), Count{2, 0}, Count{2, 0}},
		"more":                       {"", replicas(2), replicas(5), Count{2, 0}, Count{5, 0}},
		"none":                       {"", replicas(2), replicas(0), Count{2, 0}, Count{0, 0}},
		"other bounds":               {"", few, many, Count{2, 4}, Count{3, 9}},
		"an autoscaler for some":     {"", replicas(2), many, Count{2, 0}, Count{3, 9}},
		"an autoscaler for the rest": {"", few, replicas(5), Count{2, 4}, Count{5, 0}},
		"an autoscaler beside the chart": {
			hpa("web", "minReplicas: 3, maxReplicas: 9"), replicas(2), replicas(5), Count{3, 9}, Count{3, 9},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := snapshotOf(t, euValues, c.plain, outputs(t, c.us, c.eu))
			web := s.components[0]
			for region, want := range map[string]Count{"us": c.wantUS, "eu": c.wantEU} {
				if got := s.in(t, inRegion("m", region)).CountPatch(web.Ref).Apply(web.Count); got != want {
					t.Errorf("%s has %v, want %v", region, got, want)
				}
			}
		})
	}
}

func TestChartsRefuse(t *testing.T) {
	const split = euValues + "placement: {mode: Split}"
	for name, c := range map[string]struct {
		spec, plain string
		outputs     []string
		want        string
	}{
		"values without a chart": {euValues, deployment("web"), nil, "spec.overrides[0].values: values are for a chart"},
		"an object twice":        {"", deployment("web"), []string{deployment("web")}, "a chart has it too"},
		"a split count":          {split, "", []string{replicas(2), replicas(3)}, "changes the count of Deployment team/web"},
		"a split workload that some lack": {
			split, "", []string{replicas(2), settings("{}")}, "only some members' charts have Deployment team/web",
		},
		"a fault in one rendering": {
			split, "", []string{replicas(2), running("web", "")}, "needs a name and an image",
		},
		"a fault beside another count": {
			euValues, "", []string{replicas(2), running("web", "")}, "needs a name and an image",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Surroundings{Fetched: outputs(t, c.outputs...)}.snapshotWith(t, c.spec, c.plain)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v\nwant only %s", err, c.want)
			}
		})
	}
}

func TestASingleWriterInOneRenderingIsNotDivided(t *testing.T) {
	recreated := workload("Deployment", "web", "strategy: {type: Recreate}", "")
	if c := snapshotOf(t, euValues, "", outputs(t, deployment("web"), recreated)).components[0]; !c.Undivided || !c.Pinned {
		t.Errorf("got %+v", c)
	}
}

func TestEachGroupKeepsItsFirstPassword(t *testing.T) {
	secret := func(password string) string {
		return manifestOf("v1", "Secret", "s, annotations: {slipway.dev/create-only: 'true'}", "stringData: {k: "+password+"}")
	}
	for name, c := range map[string]struct {
		spec           string
		before         []string
		wantUS, wantEU string
	}{
		"a group that there was": {euValues, []string{secret("us1"), secret("eu1")}, "us1", "eu1"},
		"a new group":            {"", []string{secret("all")}, "all", "all"},
	} {
		t.Run(name, func(t *testing.T) {
			around := Surroundings{
				Stable:  snapshotOf(t, c.spec, "", outputs(t, c.before...)).revision,
				Fetched: outputs(t, secret("us2")+replicas(1), secret("eu2")+replicas(1)),
			}
			next, _, err := around.snapshotWith(t, euValues, "")
			if err != nil {
				t.Fatal(err)
			}
			for region, want := range map[string]string{"us": c.wantUS, "eu": c.wantEU} {
				got := result{revision: next}.in(t, inRegion("m", region)).object("Secret", "s")
				wantYAML(t, object.String(got.Manifest.Object, "data", "k"), encoded(want))
			}
		})
	}
}

// A build that computes other values here restarts the pods of running fleets.
func TestFormat4KeepsItsHashes(t *testing.T) {
	release, objects := input(t, euValues+substituting+"images: [{name: app, newTag: '2'}]", cronJob("report"))
	fetched := outputs(t, replicas(2)+settings("{k: a}"), replicas(3)+settings(`{k: "${member.name}"}`))
	fetched.Packed, fetched.Hidden = []byte("packed"), []string{secretValue}
	r, _, err := Surroundings{Fetched: fetched}.SnapshotAs(4, release, slices.Concat(objects, fetched.Outputs[0].Objects))
	if err != nil {
		t.Fatal(err)
	}
	stored, err := Encode(r)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{"revision": r.ID, "stored": payload.Digest(stored)}
	for _, m := range []Member{inRegion("us-1", "us"), inRegion("eu-1", "eu")} {
		if got[r.Variant(m)], err = payload.Name("team.shop", result{revision: r}.in(t, m).Payload); err != nil {
			t.Fatal(err)
		}
	}
	wantYAML(t, got, `{revision: 042e6c4e9f, stored: 5b40ad4f4639fb0803f2b6d865a3e1bc,
  +0~us-1: e229ce8a4c6bccda7bfa4d50c5d9078f, +1~eu-1: 8475c9fdc3322d99de72aba65bd385d6}`)
}
