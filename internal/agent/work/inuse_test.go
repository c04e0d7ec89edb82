package work

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/payload"
)

// mounting returns a workload that mounts a copy of config, named after its tag.
func (h *harness) mounting(id, tag, spec, pod string) payload.Workload {
	w := h.workload(id, tag, "selector: {matchLabels: {app: web}},"+spec,
		pod+"volumes: [{name: config, configMap: {name: settings-"+tag+"}}],")
	w.Copies = append(w.Copies, h.object("ConfigMap/settings-"+tag, ""))
	return w
}

// rightsOfWeb returns the ServiceAccount "web", and a Role that is bound to it.
func (h *harness) rightsOfWeb() []*unstructured.Unstructured {
	const rbac = "rbac.authorization.k8s.io/v1"
	return []*unstructured.Unstructured{
		h.object("ServiceAccount/web", ""), h.ofKind(rbac, "Role", "web", ""),
		h.ofKind(rbac, "RoleBinding", "web", `subjects: [{kind: ServiceAccount, name: web}],
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}`),
	}
}

func TestWhatAsksToBeKeptIsNotPrunedAndComesBack(t *testing.T) {
	h := newHarness(t)
	first := h.runObjects(h.object("Secret/key", "metadata: {annotations: {helm.sh/resource-policy: keep}}"),
		h.object("Secret/by-hand", ""), h.object("Secret/plain", ""))
	h.run(first)
	byHand := h.patchOf("metadata: {annotations: {slipway.dev/keep: 'true'}}")
	annotated := h.get("Secret/by-hand")
	must(t, server.Client.Patch(t.Context(), annotated, byHand, client.FieldOwner("kubectl-annotate")))
	h.awaitShown(annotated)
	h.run(h.runObjects())
	expect(t, "Secrets", h.names("Secret"), []string{"Secret/by-hand", "Secret/key"})
	h.run(first)
	expect(t, "the owner after the next apply", mark.HolderOf(h.get("Secret/key")), h.holder())
	h.run(h.runObjects())
	expect(t, "Secrets that are dropped again", h.names("Secret"), []string{"Secret/by-hand", "Secret/key"})
}

func TestAKeptWorkloadKeepsWhatItNeeds(t *testing.T) {
	h := newHarness(t)
	web, rights := h.mounting("Deployment/web", "v1", "", "serviceAccountName: web,"), h.rightsOfWeb()
	web.Manifest.SetAnnotations(map[string]string{"argocd.argoproj.io/sync-options": "Prune=false"})
	spec := h.runAll(web, 2, append(rights, h.settings("unused"))...)
	h.run(spec)
	running := h.deployment("web").Spec

	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "what is left", h.names("Deployment", "ConfigMap"), []string{"Deployment/web", "ConfigMap/settings-v1"})
	expect(t, "its rights", len(h.standing(rights...)), len(rights))

	spec.Epoch, spec.Order, spec.First = 1, 3, true
	h.deliver(spec)
	expect(t, "the problem of a second install", h.converge().Problem, nil)
	expect(t, "the owner", mark.HolderOf(h.deployment("web")), h.holder())
	expect(t, "the Deployment", h.deployment("web").Spec, running)
}

func TestConfigAndRightsGoAfterThePods(t *testing.T) {
	h := newHarness(t)
	web, rights := h.mounting("Deployment/web", "v1", "", "serviceAccountName: web,"), h.rightsOfWeb()
	h.run(h.runAll(web, 1, rights...))
	h.create(h.podOf("web", "last"))
	needed := append(rights, web.Copies...)

	h.order(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	h.expectProblem(h.report(), false, "Pod "+h.namespace+"/last")
	expect(t, "what stands while the pod runs", len(h.standing(needed...)), len(needed))
	h.remove("Pod/last")
	expect(t, "done", h.report().Done, true)
	expect(t, "what stands after it", h.standing(needed...), nil)
}

func TestAKeptClaimKeepsItsVolume(t *testing.T) {
	h := newHarness(t)
	const size = "accessModes: [ReadWriteOnce], storageClassName: NS, "
	class := h.ofKind("storage.k8s.io/v1", "StorageClass", "NS", "provisioner: kubernetes.io/no-provisioner")
	volume := h.ofKind("v1", "PersistentVolume", "NS", "spec: {"+size+"capacity: {storage: 1Gi}, hostPath: {path: /data}}")
	claim := h.ofKind("v1", "PersistentVolumeClaim", "data",
		"spec: {"+size+"volumeName: NS, resources: {requests: {storage: 1Gi}}}")
	content := payloadOf(class, volume, claim)
	content.Objects[2].Keep = true
	spec := v1alpha1.WorkSpec{Action: v1alpha1.ActionRun, Prune: true, Payload: h.publish(content)}
	h.run(spec)
	h.run(v1alpha1.WorkSpec{Action: v1alpha1.ActionRemove})
	expect(t, "what is left", len(h.standing(class, volume, claim)), 3)

	spec.Epoch, spec.Order, spec.First = 1, 3, true
	h.deliver(spec)
	expect(t, "the problem of a second install", h.report().Problem, nil)
	expect(t, "the volume's owner", mark.HolderOf(h.inMember(volume)), h.holder())
}

func TestAPartitionKeepsWhatItsRevisionNeedsThoughNoPodRuns(t *testing.T) {
	h := newHarness(t)
	at := func(tag, pod string) payload.Workload {
		w := h.mounting("StatefulSet/web", tag, "updateStrategy: {rollingUpdate: {partition: 1}},", pod)
		w.InPlace = true
		return w
	}
	old, login := at("v1", "imagePullSecrets: [{name: login}],"), h.object("Secret/login", "")
	h.run(h.runAll(old, 2, login))
	revision := h.ofKind("apps/v1", "ControllerRevision", "web-1", "revision: 1")
	revision.Object["data"] = map[string]any{"spec": map[string]any{"template": old.Template}}
	owner := metav1.NewControllerRef(read[appsv1.StatefulSet](h.cluster, "web"), kindNamed("StatefulSet"))
	revision.SetOwnerReferences([]metav1.OwnerReference{*owner})
	h.create(revision)
	h.setStatus("StatefulSet/web", "replicas: 1, currentRevision: web-1, updateRevision: web-2")

	h.expectNotice(h.run(h.runAll(at("v2", ""), 2)), "Secret", "StatefulSet "+h.namespace+"/web")
	expect(t, "what stands", h.standing(login, old.Copies[0]), []string{"Secret", "ConfigMap"})

	h.setStatus("StatefulSet/web", "currentRevision: web-2")
	h.clock.Step(time.Minute)
	h.settle()
	expect(t, "what stands for the history alone", h.standing(login, old.Copies[0]), []string{"ConfigMap"})
	must(t, server.Client.Delete(t.Context(), revision))
	h.clock.Step(time.Hour)
	h.settle()
	expect(t, "what stands in the end", h.standing(login, old.Copies[0]), nil)
}

func TestWhatOthersUseStaysUntilTheyAreGone(t *testing.T) {
	h := newHarness(t)
	h.run(h.runObjects(h.settings("a")))
	job := h.ofKind("batch/v1", "Job", "theirs", `spec: {template: {spec: {restartPolicy: Never,
		containers: [{name: main, image: job, envFrom: [{configMapRef: {name: settings}}]}]}}}`)
	h.create(job)
	h.expectNotice(h.run(h.runObjects()), "ConfigMap "+h.namespace+"/settings", "Job "+h.namespace+"/theirs")

	h.log.take()
	h.clock.Step(time.Minute)
	h.settle()
	expect(t, "the writes of a second look", h.log.take(), nil)
	must(t, server.Client.Delete(t.Context(), job))
	h.clock.Step(time.Minute)
	expect(t, "the notices in the end", h.report().Notices, nil)
	expect(t, "ConfigMaps in the end", h.names("ConfigMap"), nil)
}

func TestAnotherReleaseCanAdoptWhatStaysOnlyForBeingInUse(t *testing.T) {
	h := newHarness(t)
	reader := h.workload("Deployment/web", "v1", "selector: {matchLabels: {app: web}},",
		"volumes: [{name: config, configMap: {name: settings}}],")
	h.run(h.runAll(reader, 1, h.settings("a")))
	h.expectNotice(h.run(h.runAll(reader, 1)), "ConfigMap "+h.namespace+"/settings")

	other := harnessFor(t, h.fleet, h.namespace+"-2", h.namespace, v1alpha1.WorkName(h.namespace, "config"))
	spec := other.runObjects(h.settings("b"))
	spec.Adopt = true
	other.run(spec)
	h.clock.Step(time.Minute)
	expect(t, "the first Release's notices", h.report().Notices, nil)
	expect(t, "the owner", mark.HolderOf(h.get("ConfigMap/settings")), other.holder())
}

func TestARefusedDeletionIsNamedAndHoldsNothingUp(t *testing.T) {
	h := newHarness(t)
	h.run(h.runObjects(h.settings("a"), h.object("ConfigMap/other", "")))
	h.log.answer = func(r request) *http.Response {
		if r.Method != http.MethodDelete || !strings.HasSuffix(r.Path, "/settings") {
			return nil
		}
		return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader("a policy"))}
	}
	h.expectNotice(h.run(h.runObjects()), "ConfigMap "+h.namespace+"/settings", "cannot be deleted", "a policy")
	expect(t, "ConfigMaps", h.names("ConfigMap"), []string{"ConfigMap/settings"})

	h.log.answer = nil
	h.settle()
	expect(t, "ConfigMaps once the policy is gone", h.names("ConfigMap"), nil)
}
