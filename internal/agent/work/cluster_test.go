package work

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const byHand = client.FieldOwner("kubectl-edit")

// cluster is one namespace of the member, as people and controllers have it. Each write returns once the agent's cache
// shows it, so no test depends on the timing of a watch.
type cluster struct {
	t         *testing.T
	namespace string
	shown     *watch.Barrier
}

// kindNamed returns the API of a kind that the tests use.
func kindNamed(kind string) schema.GroupVersionKind {
	switch kind {
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
		return appsv1.SchemeGroupVersion.WithKind(kind)
	case "Job":
		return schema.FromAPIVersionAndKind("batch/v1", kind)
	case "HorizontalPodAutoscaler":
		return schema.FromAPIVersionAndKind("autoscaling/v2", kind)
	case "PodDisruptionBudget":
		return schema.FromAPIVersionAndKind("policy/v1", kind)
	case "ScaledObject":
		return schema.FromAPIVersionAndKind("keda.sh/v1alpha1", kind)
	case "HTTPRoute":
		return schema.FromAPIVersionAndKind("gateway.networking.k8s.io/v1", kind)
	case "ValidatingWebhookConfiguration":
		return schema.FromAPIVersionAndKind("admissionregistration.k8s.io/v1", kind)
	}
	return corev1.SchemeGroupVersion.WithKind(kind)
}

// object returns an object of this namespace. id is <kind>/<name>, and fields are the entries of a YAML flow mapping.
func (c *cluster) object(id, fields string) *unstructured.Unstructured {
	c.t.Helper()
	kind, name, _ := strings.Cut(id, "/")
	u := &unstructured.Unstructured{}
	must(c.t, yaml.Unmarshal([]byte("{kind: "+kind+", "+fields+"}"), u))
	u.SetGroupVersionKind(kindNamed(kind))
	u.SetNamespace(c.namespace)
	u.SetName(name)
	return u
}

// get returns an object, or nil if there is none.
func (c *cluster) get(id string) *unstructured.Unstructured {
	c.t.Helper()
	u := c.object(id, "")
	err := server.Client.Get(c.t.Context(), client.ObjectKeyFromObject(u), u)
	must(c.t, client.IgnoreNotFound(err))
	if err != nil {
		return nil
	}
	return u
}

// field returns a field of an object as JSON. The path is separated by dots.
func (c *cluster) field(id, path string) string {
	c.t.Helper()
	u := c.get(id)
	if u == nil {
		c.t.Fatalf("there is no %s", id)
	}
	data, err := json.Marshal(object.Value(u.Object, strings.Split(path, ".")...))
	must(c.t, err)
	return string(data)
}

// read returns a typed object, which must exist.
func read[T any, P interface {
	*T
	client.Object
}](c *cluster, name string) P {
	c.t.Helper()
	obj := P(new(T))
	must(c.t, server.Client.Get(c.t.Context(), client.ObjectKey{Namespace: c.namespace, Name: name}, obj))
	return obj
}

func (c *cluster) deployment(name string) *appsv1.Deployment { return read[appsv1.Deployment](c, name) }

// names lists the objects of some kinds as <kind>/<name>.
func (c *cluster) names(kinds ...string) (ids []string) {
	c.t.Helper()
	for _, kind := range kinds {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kindNamed(kind))
		must(c.t, server.Client.List(c.t.Context(), list, client.InNamespace(c.namespace)))
		for _, item := range list.Items {
			ids = append(ids, kind+"/"+item.Name)
		}
	}
	return ids
}

func (c *cluster) create(obj client.Object) {
	c.t.Helper()
	must(c.t, server.Client.Create(c.t.Context(), obj, client.FieldOwner("kubectl-create")))
	if mark.HolderOf(obj) != "" {
		c.awaitShown(obj)
	}
}

// edit makes a strategic merge patch, which is given as the entries of a YAML flow mapping.
func (c *cluster) edit(id, patch string) {
	c.t.Helper()
	before := c.get(id)
	u := c.object(id, "")
	must(c.t, server.Client.Patch(c.t.Context(), u, c.patchOf(patch), byHand))
	if mark.HolderOf(before) != "" && before.GetResourceVersion() != u.GetResourceVersion() {
		c.awaitShown(u)
	}
}

// setStatus patches the status of one of the Release's objects.
func (c *cluster) setStatus(id, status string) {
	c.t.Helper()
	u := c.object(id, "")
	must(c.t, server.Client.Status().Patch(c.t.Context(), u, c.patchOf("status: {"+status+"}")))
	c.awaitShown(u)
}

func (c *cluster) patchOf(fields string) client.Patch {
	c.t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	must(c.t, err)
	return client.RawPatch(types.StrategicMergePatchType, data)
}

// remove deletes one of the Release's objects.
func (c *cluster) remove(id string) {
	c.t.Helper()
	u := c.get(id)
	must(c.t, server.Client.Delete(c.t.Context(), u, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	var gone client.Object = u
	if isTyped(u.GroupVersionKind().GroupKind()) {
		typed, err := server.Client.Scheme().New(u.GroupVersionKind())
		must(c.t, err)
		must(c.t, server.Client.Scheme().Convert(u, typed, nil))
		gone, _ = typed.(client.Object)
	}
	c.shown.Deleted(gone)
	awaitBarrier(c.t, c.shown)
}

// isTyped reports whether the cache holds a kind as Go types.
func isTyped(kind schema.GroupKind) bool {
	return payload.IsWorkloadKind(kind) || kind.Kind == "ReplicaSet" || kind.Kind == "Pod"
}

func (c *cluster) awaitShown(obj client.Object) {
	c.t.Helper()
	gvk, err := server.Client.GroupVersionKindFor(obj)
	must(c.t, err)
	var written client.Object = &unstructured.Unstructured{}
	if isTyped(gvk.GroupKind()) {
		written = &metav1.PartialObjectMetadata{}
	}
	written.SetNamespace(obj.GetNamespace())
	written.SetResourceVersion(obj.GetResourceVersion())
	c.shown.Wrote(gvk.GroupKind(), written)
	awaitBarrier(c.t, c.shown)
}

func (c *cluster) replicaSets() []appsv1.ReplicaSet {
	c.t.Helper()
	var sets appsv1.ReplicaSetList
	must(c.t, server.Client.List(c.t.Context(), &sets, client.InNamespace(c.namespace)))
	return sets.Items
}

// syncDeployments stands in for the Deployment and ReplicaSet controllers, with pods that are available at once. It
// reports whether it has written anything.
func (c *cluster) syncDeployments() (wrote bool) {
	c.t.Helper()
	var deployments appsv1.DeploymentList
	must(c.t, server.Client.List(c.t.Context(), &deployments, client.InNamespace(c.namespace)))
	owned := byController(c.replicaSets())
	for i := range deployments.Items {
		d := &deployments.Items[i]
		wrote = c.syncDeployment(d, owned[d.UID]) || wrote
	}
	return wrote
}

func (c *cluster) syncDeployment(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) (wrote bool) {
	c.t.Helper()
	isCurrent := func(set *appsv1.ReplicaSet) bool {
		return equality.Semantic.DeepEqual(*templateOf(set), d.Spec.Template)
	}
	if !d.Spec.Paused && !slices.ContainsFunc(sets, isCurrent) {
		sets = append(sets, c.createReplicaSet(d))
	}
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation}
	scaled := slices.IndexFunc(sets, isCurrent)
	// Like the real controller, it scales one of a paused Deployment's ReplicaSets whatever its template.
	active := slices.IndexFunc(sets, func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas > 0 })
	if d.Spec.Paused && (active >= 0 || scaled < 0) {
		scaled = max(0, active)
	}
	for i, set := range sets {
		count := int32(0)
		if i == scaled {
			count = *d.Spec.Replicas
		}
		wrote = c.syncReplicaSet(set, count) || wrote
		status.Replicas += count
		if isCurrent(set) {
			status.UpdatedReplicas = count
		}
	}
	status.ReadyReplicas, status.AvailableReplicas = status.Replicas, status.Replicas
	if equality.Semantic.DeepEqual(status, d.Status) {
		return wrote
	}
	d.Status = status
	c.updateStatus(d)
	return true
}

func (c *cluster) createReplicaSet(d *appsv1.Deployment) *appsv1.ReplicaSet {
	c.t.Helper()
	template, selector := d.Spec.Template.DeepCopy(), d.Spec.Selector.DeepCopy()
	hash := payload.ShortDigest([]byte(template.String()))
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: template.Labels, Annotations: d.Annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, kindNamed("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: selector, Template: *template},
	}
	c.create(set)
	return set
}

func (c *cluster) syncReplicaSet(set *appsv1.ReplicaSet, count int32) (wrote bool) {
	c.t.Helper()
	if *set.Spec.Replicas != count {
		set.Spec.Replicas = &count
		must(c.t, server.Client.Update(c.t.Context(), set))
	}
	if set.Status.ObservedGeneration == set.Generation {
		return false
	}
	set.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Replicas: count, ReadyReplicas: count, AvailableReplicas: count,
	}
	c.updateStatus(set)
	return true
}

func (c *cluster) updateStatus(obj client.Object) {
	c.t.Helper()
	must(c.t, server.Client.Status().Update(c.t.Context(), obj))
	if mark.HolderOf(obj) != "" {
		c.awaitShown(obj)
	}
}
