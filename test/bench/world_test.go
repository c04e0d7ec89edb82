package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/fleet"
)

// clients is how many requests the load has in flight.
const clients = 8

// world is a sandbox, with what the benchmarks do to it.
type world struct {
	*fleet.Fleet
	t   testing.TB
	hub client.Client
	// life ends before the sandbox does.
	life context.Context
	end  func()
}

func newWorld(t testing.TB, opts fleet.Options) *world {
	t.Helper()
	ctrllog.SetLogger(logr.Discard())
	// The hub's default: a sandbox's own is too short for a machine that is kept busy.
	opts.LeaseDuration = 15 * time.Second
	// Kubernetes is measured as it runs elsewhere.
	opts.GCPercent = 100
	f, err := fleet.Up(opts)
	must(t, err)
	life, cancel := context.WithCancel(context.Background())
	w := &world{Fleet: f, t: t, life: life, end: sync.OnceFunc(func() {
		cancel()
		if t.Failed() {
			f.KeepLogs()
		}
		must(t, f.Down())
	})}
	t.Cleanup(w.end)
	w.hub, err = kube.NewClient(f.Hub.Config, time.Minute)
	must(t, err)
	return w
}

// each calls act for 0 to n-1, from several clients.
func (w *world) each(n int, act func(i int) error) {
	w.t.Helper()
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range n {
		group.Go(func() error { return act(i) })
	}
	must(w.t, group.Wait())
}

func appName(i int) string { return fmt.Sprintf("app-%04d", i) }

func deployment(name, tag string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{{Name: "main", Image: "example.com/app:" + tag}},
				},
			}},
	}
}

func manifests(deployments ...*appsv1.Deployment) (m v1alpha1.Manifests) {
	for _, d := range deployments {
		m.Inline = append(m.Inline, runtime.RawExtension{Object: d})
	}
	return m
}

// split returns a Release that splits a Deployment of its own name.
func split(name string, replicas int32) *v1alpha1.Release {
	return &v1alpha1.Release{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec: v1alpha1.ReleaseSpec{
			Manifests: manifests(deployment(name, "1", replicas)),
			Placement: v1alpha1.Placement{Mode: v1alpha1.PlacementSplit},
		},
	}
}

// change gives a Release other manifests.
func (w *world) change(name string, deployments ...*appsv1.Deployment) error {
	patch, err := json.Marshal(map[string]v1alpha1.ReleaseSpec{"spec": {Manifests: manifests(deployments...)}})
	if err != nil {
		return err
	}
	release := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	return w.hub.Patch(w.life, release, client.RawPatch(types.MergePatchType, patch))
}

// inform calls handle for every change to the objects of a kind in a cluster, and returns their cache.
func (w *world) inform(
	ctx context.Context, cluster *fleet.Cluster, kind client.Object, handle func(client.Object),
) cache.Cache {
	w.t.Helper()
	objects, err := cache.New(cluster.Config, cache.Options{
		Scheme:                       w.hub.Scheme(),
		DefaultTransform:             cache.TransformStripManagedFields(),
		DefaultUnsafeDisableDeepCopy: new(true),
	})
	must(w.t, err)
	informer, err := objects.GetInformer(ctx, kind)
	must(w.t, err)
	_, err = informer.AddEventHandler(kube.OnChange(handle))
	must(w.t, err)
	go func() { _ = objects.Start(ctx) }() // It fails only when started twice.
	objects.WaitForCacheSync(ctx)
	return objects
}

// awaitPods runs act, and returns how long it was from its start until n pods in the members had turned ready.
func (w *world) awaitPods(n int, act func()) time.Duration {
	w.t.Helper()
	ctx, stop := context.WithTimeout(w.life, patience)
	defer stop()
	var mu sync.Mutex
	ready := map[types.UID]bool{}
	for _, member := range w.Members {
		w.inform(ctx, &member.Cluster, &corev1.Pod{}, func(obj client.Object) {
			mu.Lock()
			defer mu.Unlock()
			pod, _ := obj.(*corev1.Pod)
			for _, c := range pod.Status.Conditions {
				if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
					ready[pod.UID] = true
				}
			}
			if len(ready) == n {
				stop()
			}
		})
	}
	began := time.Now()
	act()
	<-ctx.Done()
	mu.Lock()
	defer mu.Unlock()
	if len(ready) != n {
		w.t.Fatalf("%d of %d pods turned ready", len(ready), n)
	}
	return time.Since(began)
}

func isReady(r *v1alpha1.Release) bool {
	return r.Status.ObservedGeneration == r.Generation &&
		meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionReady)
}

// settle returns once these Releases, or with no names all of them, are Ready.
func (w *world) settle(names ...string) {
	w.t.Helper()
	if len(names) == 0 {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReleaseList"))
		must(w.t, w.hub.List(w.life, list))
		for _, r := range list.Items {
			names = append(names, r.Name)
		}
	}
	for _, name := range names {
		fleet.Eventually(w.t, patience, func() error {
			var r v1alpha1.Release
			err := w.hub.Get(w.life, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}, &r)
			if err != nil || isReady(&r) {
				return err
			}
			return fmt.Errorf("%s waits: %v", name, r.Status.Waits)
		})
	}
}
