package work

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/payload"
)

// disturb makes a change that the agent has to notice by itself, and then makes its passes.
func (h *harness) disturb(change func()) {
	h.t.Helper()
	before := h.notified.Load()
	change()
	await(h.t, "the cache asks for a pass", func() bool { return h.notified.Load() > before })
	h.settle()
}

func TestDriftInAWorkloadIsRepaired(t *testing.T) {
	h := newHarness(t)
	h.run(h.runAll(h.web("v1"), 2))
	h.log.take()
	h.edit("Deployment/web", "metadata: {annotations: {theirs: kept}}, spec: {revisionHistoryLimit: 3}")
	h.converge()
	expect(t, "writes for fields that are not Slipway's", h.log.takeWrites(), nil)
	want := h.deployment("web").Spec

	for _, patch := range []string{
		"metadata: {labels: null}",
		"spec: {replicas: 5}",
		"spec: {replicas: 0}",
		"spec: {template: {spec: {containers: [{name: main, image: 'example.com/web:hand'}]}}}",
	} {
		h.disturb(func() { h.edit("Deployment/web", patch) })
		h.expectCells(h.converge(), available("v1", 2))
		d := h.deployment("web")
		expect(t, "the spec after "+patch, d.Spec, want)
		expect(t, "the owner after "+patch, mark.HolderOf(d), h.holder())
		expect(t, "their annotation after "+patch, d.Annotations["theirs"], "kept")
	}
}

func TestDriftInObjectsIsRepaired(t *testing.T) {
	h := newHarness(t)
	web := h.web("v1")
	web.Copies = append(web.Copies, h.object("ConfigMap/settings-copy", "immutable: true, data: {key: a}"))
	content := payloadOf(h.settings("a"), h.object("Secret/login", "data: {key: cA==}"), h.service())
	content.Objects[0].Consumers = []payload.Ref{web.Ref}
	content.Objects[1].Consumers = []payload.Ref{web.Ref}
	h.run(h.runPayload(content, web, 1))
	untouched := h.deployment("web").ResourceVersion

	for _, patch := range []string{
		"data: {key: edited, theirs: kept}",
		"data: {key: null}",
		"metadata: {labels: null}, data: {key: edited}",
		"metadata: {labels: {slipway.dev/release-namespace: null}}, data: {key: edited}",
	} {
		h.disturb(func() { h.edit("ConfigMap/settings", patch) })
		expect(t, "the ConfigMap after "+patch, h.field("ConfigMap/settings", "data"), `{"key":"a","theirs":"kept"}`)
	}
	h.disturb(func() { h.edit("Secret/login", "stringData: {key: edited}") })
	h.disturb(func() { h.edit("Service/web", "spec: {selector: {app: other}}") })
	expect(t, "the Secret", string(read[corev1.Secret](h.cluster, "login").Data["key"]), "p")
	expect(t, "the selector", h.field("Service/web", "spec.selector"), `{"app":"web"}`)

	h.disturb(func() { h.remove("Service/web") })
	h.disturb(func() { h.remove("ConfigMap/settings-copy") })
	expect(t, "Services", h.names("Service"), []string{"Service/web"})
	expect(t, "the copy", h.field("ConfigMap/settings-copy", "data"), `{"key":"a"}`)
	expect(t, "the Deployment's version", h.deployment("web").ResourceVersion, untouched)
}

func TestBlanksAreForOthersToFill(t *testing.T) {
	h := newHarness(t)
	hooks := "ValidatingWebhookConfiguration/" + h.namespace
	at := func(version string) []*unstructured.Unstructured {
		return []*unstructured.Unstructured{
			h.object("ConfigMap/state", "data: {token: '', version: v"+version+"}"),
			// With no rules, it is never called.
			h.object(hooks, `webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1],
				timeoutSeconds: `+version+`, clientConfig: {caBundle: '', service: {namespace: none, name: none}}}]`),
		}
	}
	h.run(h.runObjects(at("1")...))
	h.edit("ConfigMap/state", "data: {token: filled}")
	h.edit(hooks, "webhooks: [{name: a.example.com, clientConfig: {caBundle: ZmlsbGVk}}]")

	h.run(h.runObjects(at("2")...))
	expect(t, "the ConfigMap", h.field("ConfigMap/state", "data"), `{"token":"filled","version":"v2"}`)
	hook := read[admissionv1.ValidatingWebhookConfiguration](h.cluster, h.namespace).Webhooks[0]
	expect(t, "the webhook's timeout", *hook.TimeoutSeconds, 2)
	expect(t, "the webhook's caBundle", string(hook.ClientConfig.CABundle), "filled")
}

func TestACopyOfAWorkloadIsNotTheReleases(t *testing.T) {
	h := newHarness(t)
	v1 := h.runAll(h.web("v1"), 1)
	h.run(v1)
	copied := h.deployment("web")
	copied.ObjectMeta = metav1.ObjectMeta{
		Namespace: h.namespace, Name: "debug", Labels: copied.Labels, Annotations: copied.Annotations,
	}
	h.create(copied)

	h.expectCells(h.run(leaving(h.runAll(h.web("v2"), 1), v1, 0)), available("v2", 1))
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "Deployments", h.names("Deployment"), []string{"Deployment/debug"})
}
