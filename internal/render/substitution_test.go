package render

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/object"
)

const substituting = "manifests: {substitute: true}\n"

func inRegion(name, region string) Member {
	return Member{Name: name, Labels: map[string]string{"region": region}}
}

func settings(data string) string { return manifestOf("v1", "ConfigMap", "settings", "data: "+data) }

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestOnlyAMembersNameAndLabelsAreSubstituted(t *testing.T) {
	m := Member{Name: "eu-1", Labels: map[string]string{
		"region": "eu", "example.com/zone": "a.b", "empty": "", "number": "10",
	}}
	for given, want := range map[string]string{
		"${member.name}": "eu-1",
		"${member.labels.region}/${member.name}.example":       "eu/eu-1.example",
		"${member.labels.example.com/zone}":                    "a.b",
		"<${member.labels.empty}>":                             "<>",
		"${member.labels.number}":                              "10",
		"$${member.name} $${member.labels.absent}":             "${member.name} ${member.labels.absent}",
		"${HOME} $(POD) $$ $member.name ${member.name}":        "${HOME} $(POD) $$ $member.name eu-1",
		"${member} ${member.owner} ${member.labels.}":          "${member} ${member.owner} ${member.labels.}",
		"${member.name:-x} ${ member.name } ${member.labels.a": "${member.name:-x} ${ member.name } ${member.labels.a",
	} {
		manifests := settings(fmt.Sprintf("{k: %q}", given))
		for spec, want := range map[string]string{substituting: want, "": given} {
			got := snapshotOf(t, spec, manifests, Fetched{}).in(t, m).object("ConfigMap", "settings")
			wantYAML(t, got.Manifest.Object["data"], fmt.Sprintf("{k: %q}", want))
		}
	}
}

func TestASubstitutedValueStaysOneValue(t *testing.T) {
	s := snapshotOf(t, substituting, settings(`{a: "${member.labels.region}", b: "${member.name}"}`), Fetched{})
	for _, value := range []string{
		"x\nother: y", `", other: "y`, "{other: y}", "true", "${member.name}", "$1", noLabel, "a,b", "a~b+1_2", "%21",
	} {
		got := s.in(t, inRegion("m", value)).object("ConfigMap", "settings")
		wantYAML(t, got.Manifest.Object["data"], fmt.Sprintf("{a: %q, b: m}", value))
	}
}

func TestKeysAreNotSubstituted(t *testing.T) {
	const spec = `{"${member.name}": a}`
	s := snapshotOf(t, substituting, manifestOf("example.com/v1", "Thing", "x", "spec: "+spec), Fetched{})
	wantYAML(t, s.in(t, Member{Name: "m"}).object("Thing", "x").Manifest.Object["spec"], spec)
}

func TestAMemberThatLacksALabelIsNotRendered(t *testing.T) {
	r := snapshotOf(t, substituting, settings(`{k: "${member.labels.zone}"}`), Fetched{}).revision
	const want = "ConfigMap team/settings: uses ${member.labels.zone}, and the member has no label zone"
	if _, err := r.Render(r.Variant(inRegion("m", "eu"))); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSecretsAreSubstituted(t *testing.T) {
	secret := func(fields string) string { return manifestOf("v1", "Secret", "s", fields) }
	const plain = `stringData: {k: "db.${member.name}"}`
	inBase64 := "data: {k: " + encoded("db.${member.name}") + "}"
	for name, c := range map[string]struct{ spec, manifests string }{
		"stringData":           {"", secret(plain)},
		"data":                 {"", secret(inBase64)},
		"a patch's stringData": {override("{kind: Secret}", plain), secret("data: {}")},
		"a patch's data":       {override("{kind: Secret}", inBase64), secret("data: {}")},
		"a JSON patch": {
			override("{kind: Secret}", "[{op: add, path: /data/k, value: "+encoded("db.${member.name}")+"}]"),
			secret("data: {k: ''}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := snapshotOf(t, substituting+c.spec, c.manifests, Fetched{}).in(t, Member{Name: "eu-1"})
			wantYAML(t, got.object("Secret", "s").Manifest.Object["data"], "{k: "+encoded("db.eu-1")+"}")
		})
	}
}

func TestSelectorsAndQuantitiesAreSubstituted(t *testing.T) {
	web := workload("Deployment", "web", "",
		`containers: [{name: main, image: a, resources: {limits: {memory: "${member.labels.size}Gi"}}}]`)
	web = strings.ReplaceAll(web, "app: web", `app: "web-${member.name}"`)
	w := snapshotOf(t, substituting, web, Fetched{}).in(t, Member{Name: "m", Labels: map[string]string{"size": "4"}}).first()
	wantYAML(t, object.Map(w.Manifest.Object, "spec", "selector"), "matchLabels: {app: web-m}")
	wantYAML(t, object.String(w.Template, "metadata", "labels", "app"), "web-m")
	wantYAML(t, object.Maps(w.Template, "spec", "containers")[0]["resources"], "limits: {memory: 4Gi}")
}

func TestPodsDifferOnlyWhereWhatTheyReadDoes(t *testing.T) {
	manifests := settings(`{k: "${member.labels.region}"}`) + deployment("api") + workload("Deployment", "web", "",
		"containers: [{name: main, image: a, envFrom: [{configMapRef: {name: settings}}]}]")
	s := snapshotOf(t, substituting, manifests, Fetched{})
	eu, us := s.in(t, inRegion("a", "eu")).Payload.Workloads, s.in(t, inRegion("b", "us")).Payload.Workloads
	if eu[0].Hash != us[0].Hash || eu[1].Hash == us[1].Hash {
		t.Errorf("api has the hashes %s and %s, and web %s and %s", eu[0].Hash, us[0].Hash, eu[1].Hash, us[1].Hash)
	}
	wantYAML(t, eu[1].Copies[0].Object["data"], "{k: eu}")

	written := build(t, "", strings.Replace(manifests, "${member.labels.region}", "eu", 1))
	if want := written.Payload.Workloads[1].Hash; eu[1].Hash != want {
		t.Errorf("the hash is %s, and %s with the value written out", eu[1].Hash, want)
	}
	if a, b := s.revision.Variant(inRegion("a", "eu")), s.revision.Variant(inRegion("b", "eu")); a != b {
		t.Errorf("members with the same values have the variants %q and %q", a, b)
	}
	if s.revision.ID == build(t, "", manifests).revision.ID {
		t.Error("turning substitution on makes no new revision")
	}
}

func TestSubstitutionRefuses(t *testing.T) {
	testRefusals(t, []refusal{
		{"a name", substituting, manifestOf("example.com/v1", "Thing", `"a-${member.name}"`, "spec: {}"), "take no ${member"},
		{"a namespace", substituting, manifestOf("example.com/v1", "Thing", `a, namespace: "${member.name}"`, "spec: {}"),
			"take no ${member"},
		{"replicas", substituting, workload("Deployment", "web", `replicas: "${member.labels.n}"`, ""),
			"spec.replicas must be a whole number"},
		{"patched replicas", substituting + override("{kind: Deployment}", `spec: {replicas: "${member.labels.n}"}`),
			deployment("web"), "spec.replicas must be a whole number"},
	})
}
