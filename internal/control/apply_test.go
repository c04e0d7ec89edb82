package control

import (
	"context"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shop() *v1alpha1.Release {
	return &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "shop", UID: "uid-1", Generation: 1,
	}}
}

// fakeHub counts a Release's generations as an API server does.
func fakeHub(t *testing.T, objects ...client.Object) client.WithWatch {
	t.Helper()
	scheme := runtime.NewScheme()
	must(t, v1alpha1.AddToScheme(scheme))
	must(t, corev1.AddToScheme(scheme))
	patch := func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch,
		options ...client.PatchOption) error {
		release, ok := object.(*v1alpha1.Release)
		if !ok || slices.Contains(options, client.PatchOption(client.DryRunAll)) {
			return c.Patch(ctx, object, patch, options...)
		}
		var old v1alpha1.Release
		if err := c.Get(ctx, client.ObjectKeyFromObject(release), &old); err != nil {
			return err
		}
		if err := c.Patch(ctx, release, patch, options...); err != nil || reflect.DeepEqual(old.Spec, release.Spec) {
			return err
		}
		release.Generation++
		return c.Update(ctx, release)
	}
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	return fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).WithGlobalResourceVersionCounter().
		WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{Patch: patch}).Build()
}

// applyContent prunes at the zero time, at which the fake's Secrets are all new.
func applyContent(ctx context.Context, c client.Client, content string) error {
	packed := []map[string][]byte{{"manifests": []byte(content)}}
	change, err := Prepare(ctx, c, Input{Key: client.ObjectKeyFromObject(shop()), Packed: packed})
	if err != nil {
		return err
	}
	if _, err := change.Commit(ctx, c); err != nil {
		return err
	}
	return change.Prune(ctx, c, time.Time{})
}

func TestApplyReplacesOnlyItsOwnSecrets(t *testing.T) {
	release := shop()
	release.Spec.Paused = true
	release.Spec.Manifests.From = []v1alpha1.ManifestSource{{Secret: &v1alpha1.LocalReference{Name: "shop-extra"}}}
	hub := fakeHub(t, release)
	must(t, applyContent(t.Context(), hub, "one"))
	must(t, applyContent(t.Context(), hub, "two"))

	var secrets corev1.SecretList
	must(t, hub.List(t.Context(), &secrets))
	must(t, hub.Get(t.Context(), client.ObjectKeyFromObject(release), release))
	if len(secrets.Items) != 1 || string(secrets.Items[0].Data["manifests"]) != "two" {
		t.Fatalf("want only the second content, got %v", secrets.Items)
	}
	secret := secrets.Items[0]
	if !*secret.Immutable || secret.Type != v1alpha1.ManifestsSecretType ||
		secret.OwnerReferences[0].UID != release.UID {
		t.Errorf("the Secret is not an immutable one that the Release owns: %v", secret)
	}
	if len(release.Spec.Manifests.From) != 2 || !refersTo(release, "shop-extra") || !refersTo(release, secret.Name) ||
		!release.Spec.Paused {
		t.Errorf("spec: %+v", release.Spec)
	}
}

// stepped returns a client that asks for its turn before each call.
func stepped(hub client.WithWatch, turn func()) client.Client {
	return interceptor.NewClient(hub, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object,
			options ...client.GetOption) error {
			turn()
			return c.Get(ctx, key, o, options...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList,
			options ...client.ListOption) error {
			turn()
			return c.List(ctx, list, options...)
		},
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			turn()
			return c.Create(ctx, o, options...)
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch,
			options ...client.PatchOption) error {
			turn()
			return c.Patch(ctx, o, patch, options...)
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			turn()
			return c.Delete(ctx, o, options...)
		},
	})
}

func TestConcurrentAppliesLeaveTheWinnersSecret(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		hub := fakeHub(t, shop())
		must(t, applyContent(t.Context(), hub, "a"))
		var running []func() (struct{}, bool)
		for _, content := range []string{"a", "b", "c", "b"} {
			step, _ := iter.Pull(func(yield func(struct{}) bool) {
				if err := applyContent(t.Context(), stepped(hub, func() { yield(struct{}{}) }), content); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
			running = append(running, step)
		}
		for len(running) > 0 {
			i := random.IntN(len(running))
			for range 1 + random.IntN(6) {
				if _, more := running[i](); !more {
					running = slices.Delete(running, i, i+1)
					break
				}
			}
		}
		release := shop()
		must(t, hub.Get(t.Context(), client.ObjectKeyFromObject(release), release))
		from := release.Spec.Manifests.From
		if len(from) != 1 ||
			hub.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: from[0].Secret.Name},
				&corev1.Secret{}) != nil {
			t.Fatalf("seed %d: the Release does not name exactly one Secret that exists", seed)
		}
	}
}

func TestApplyBody(t *testing.T) {
	tests := []struct{ name, live, document, want string }{
		{"empty values stay", `{}`,
			`{components: [{name: web, replicas: 0, rollout: {steps: []}}], rollout: {waves: [{approval: {}}]}}`,
			`{components: [{name: web, replicas: 0, rollout: {steps: []}}], rollout: {waves: [{approval: {}}]}}`},
		{"a pause stays", `{paused: true}`, `{paused: false}`, `{}`},
		{"a restart is not owned", `{restartedAt: "2026-02-01T00:00:00.000000Z"}`, `{}`, `{}`},
		{"a later restart stays", `{restartedAt: "2026-02-01T00:00:00.000000Z"}`,
			`{restartedAt: "2026-01-01T00:00:00.000000Z"}`, `{restartedAt: "2026-02-01T00:00:00.000000Z"}`},
		{"a saved document loses the last apply's Secret", `{}`,
			`{manifests: {from: [{secret: {name: shop-0123456789abcdef}}, {secret: {name: shop-abcd}}]}}`,
			`{manifests: {from: [{secret: {name: shop-abcd}}]}}`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			live, document := shop(), shop()
			must(t, yaml.UnmarshalStrict([]byte(test.live), &live.Spec))
			must(t, yaml.UnmarshalStrict([]byte(test.document), &document.Spec))
			input := Input{Key: client.ObjectKeyFromObject(live), Document: document, Packed: []map[string][]byte{{}}}
			draft, err := input.Draft(live)
			must(t, err)
			body, err := applyBody(draft.Wanted)
			must(t, err)
			got, err := body.MarshalJSON()
			must(t, err)
			const head = `{apiVersion: slipway.dev/v1alpha1, kind: Release, metadata: {name: shop, namespace: default}`
			want, err := yaml.YAMLToJSON([]byte(head + ", spec: " + test.want + "}"))
			must(t, err)
			if diff := cmp.Diff(string(want)+"\n", string(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
