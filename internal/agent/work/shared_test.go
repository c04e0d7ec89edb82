package work

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

func TestTwoReleasesBringOneNamespace(t *testing.T) {
	a := newHarness(t)
	b := harnessFor(t, a.fleet, a.namespace+"-b", a.namespace, v1alpha1.WorkName(a.namespace, "other"))
	id := "Namespace/" + a.namespace + "-shared"
	bring := func(h *harness, fields string) v1alpha1.WorkSpec {
		content := payloadOf(h.object(id, fields))
		content.Objects[0].Manifest.SetNamespace("")
		content.Objects[0].Keep = true
		return v1alpha1.WorkSpec{Action: v1alpha1.ActionRun, Prune: true, Payload: h.publish(content)}
	}
	a.run(bring(a, "metadata: {labels: {team: shop}}"))
	expect(t, "applied", b.run(bring(b, "spec: {}")).Applied, true)
	b.run(bring(b, "metadata: {labels: {team: shop}}"))
	b.expectOnlyRecordWritten()

	b.order(bring(b, "metadata: {labels: {team: other}}"))
	b.expectProblem(b.report(), true, "belongs to the Release")

	a.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	b.run(bring(b, ""))
	b.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "the Namespace's phase", a.field(id, "status.phase"), `"Active"`)
}

func TestACreateOnlyObjectIsWrittenOnlyIfMissing(t *testing.T) {
	h := newHarness(t)
	seed := func(name, value string) *unstructured.Unstructured {
		u := h.object("ConfigMap/"+name, "data: {key: "+value+"}")
		mark.Set(u, v1alpha1.AnnotationCreateOnly, "true")
		return u
	}
	h.create(h.object("ConfigMap/theirs", "data: {key: theirs}"))
	h.run(h.runObjects(seed("ours", "a"), seed("theirs", "a")))
	expect(t, "the new one", h.field("ConfigMap/ours", "data.key"), `"a"`)

	h.log.take()
	h.edit("ConfigMap/ours", "data: {key: edited}")
	expect(t, "applied", h.run(h.runObjects(seed("ours", "b"), seed("theirs", "b"))).Applied, true)
	h.expectOnlyRecordWritten()

	h.disturb(func() { h.remove("ConfigMap/ours") })
	expect(t, "the one that was deleted", h.field("ConfigMap/ours", "data.key"), `"b"`)
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "what is left", h.names("ConfigMap"), []string{"ConfigMap/theirs"})
	expect(t, "their data", h.field("ConfigMap/theirs", "data.key"), `"theirs"`)
}

func TestIgnoredFieldsAreSetOnceAndLeftToOthers(t *testing.T) {
	h := newHarness(t)
	at := func(data, port string) v1alpha1.WorkSpec {
		settings := h.object("ConfigMap/settings", "data: {"+data+"}")
		mark.Set(settings, v1alpha1.AnnotationIgnore, "/data/a, /data/b,/data/c,/metadata/labels")
		// A selector is owned as a whole.
		service := h.object("Service/web", "spec: {selector: {app: web, slot: blue}, ports: [{port: "+port+"}]}")
		mark.Set(service, v1alpha1.AnnotationIgnore, "/spec/selector/slot")
		return h.runObjects(settings, service)
	}
	h.run(at("a: one, b: one, c: one, d: one", "80"))
	h.log.take()
	h.edit("ConfigMap/settings", "data: {a: theirs, b: null}")
	h.edit("Service/web", "spec: {selector: {slot: green}}")
	h.settle()
	h.expectOnlyRecordWritten()

	h.run(at("a: two, b: two, d: two", "81"))
	expect(t, "the data", h.field("ConfigMap/settings", "data"), `{"a":"theirs","c":"one","d":"two"}`)
	h.disturb(func() { h.edit("Service/web", "spec: {selector: {app: other}}") })
	expect(t, "the selector", h.field("Service/web", "spec.selector"), `{"app":"web","slot":"green"}`)
	h.expectRest()
}

func TestAWorkloadsIgnoredFieldsOutlastAnUpdate(t *testing.T) {
	for name, inPlace := range map[string]bool{"in place": true, "shifted": false} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			web := func(tag string) payload.Workload {
				w := h.webWith(tag, "workingDir: /"+tag)
				mark.Set(w.Manifest, v1alpha1.AnnotationIgnore, "/spec/template/spec/containers/0/workingDir")
				w.InPlace = inPlace
				return w
			}
			v1, v2 := h.runAll(web("v1"), 1), h.runAll(web("v2"), 1)
			h.run(v1)
			expect(t, "the field at creation", h.mainContainer("web").WorkingDir, "/v1")
			h.edit("Deployment/web", "spec: {template: {spec: {containers: [{name: main, workingDir: /theirs}]}}}")
			h.expectRest()
			if !inPlace {
				h.order(leaving(v2, v1, 1))
				h.converge()
				h.run(leaving(v2, v1, 0))
			}
			h.expectCells(h.run(v2), available("v2", 1))
			c := h.mainContainer("web")
			expect(t, "the container", []string{c.Image, c.WorkingDir}, []string{"example.com/web:v2", "/theirs"})
			expect(t, "Deployments", h.names("Deployment"), []string{"Deployment/web"})
			h.expectRest()
		})
	}
}

func TestACreateOnlyWorkloadIsScaledButNeverUpdated(t *testing.T) {
	h := newHarness(t)
	web := func(history int64) payload.Workload {
		w := h.web("v1")
		w.Manifest = object.WithSpec(w.Manifest, "revisionHistoryLimit", history)
		mark.Set(w.Manifest, v1alpha1.AnnotationCreateOnly, "true")
		return w
	}
	h.run(h.runAll(web(1), 1))
	h.edit("Deployment/web", "spec: {template: {spec: {containers: [{name: main, image: theirs}]}}}")
	h.expectRest()
	want := h.deployment("web").Spec
	expect(t, "the image", want.Template.Spec.Containers[0].Image, "theirs")

	h.expectCells(h.run(h.runAll(web(2), 3)), available("v1", 3))
	want.Replicas = new(int32(3))
	expect(t, "the spec", h.deployment("web").Spec, want)
}
