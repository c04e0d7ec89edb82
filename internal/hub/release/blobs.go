package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

// blobStore holds one Release's revisions and payloads, as Secrets in the hub's own namespaces.
type blobStore struct {
	store    store.Store
	owner    *v1alpha1.Release
	workName string
	// enterLane reports whether the pass may go on with something large.
	enterLane func() bool
}

func (r *Reconciler) blobsOf(obs *observation) blobStore {
	return blobStore{
		store: r.Store, owner: obs.Release, workName: obs.workName(),
		enterLane: func() bool { return r.lane.enter(client.ObjectKeyFromObject(obs.Release), r.Clock.Now()) },
	}
}

func labelsOf(r *v1alpha1.Release) map[string]string {
	return map[string]string{v1alpha1.LabelRelease: r.Name, v1alpha1.LabelReleaseNamespace: r.Namespace}
}

// has asks the cache.
func (b blobStore) has(ctx context.Context, namespace, name string) bool {
	key := client.ObjectKey{Namespace: namespace, Name: payload.SecretName(name, 0)}
	return b.store.Cache.Get(ctx, key, store.Metadata("Secret")) == nil
}

func (b blobStore) create(ctx context.Context, chunks []*corev1.Secret) error {
	for _, secret := range chunks {
		// The response is decoded into what is sent, and would otherwise be kept for every chunk.
		if err := b.store.Live.Create(ctx, secret.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("storing Secret %s/%s: %w", secret.Namespace, secret.Name, err)
		}
	}
	return nil
}

func (b blobStore) storePayload(ctx context.Context, namespace, name string, compressed []byte) error {
	return b.create(ctx, payload.Secrets(namespace, name, labelsOf(b.owner), compressed))
}

func (b blobStore) hasRevision(ctx context.Context, id string) bool {
	return b.has(ctx, v1alpha1.SystemNamespace, release.RevisionBlob(b.workName, id))
}

func (b blobStore) storeRevision(ctx context.Context, revision *render.Revision) error {
	data, err := render.Encode(revision)
	if err != nil {
		return err
	}
	labels := labelsOf(b.owner)
	labels[v1alpha1.LabelRevision] = revision.ID
	name := release.RevisionBlob(b.workName, revision.ID)
	return b.create(ctx, payload.Secrets(v1alpha1.SystemNamespace, name, labels, payload.Compress(data)))
}

// loadRevision asks the API server. It returns nil if there is no such revision, and errLaneTaken for a large one that
// has to wait.
func (b blobStore) loadRevision(ctx context.Context, id string) (*render.Revision, error) {
	data, err := b.readRevision(ctx, id)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var revision *render.Revision
	if err == nil {
		revision, err = render.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", id, err)
	}
	if render.CostlyPatches(revision.Overrides, revision.Objects) && !b.enterLane() {
		return nil, errLaneTaken
	}
	return revision, nil
}

func (b blobStore) readRevision(ctx context.Context, id string) ([]byte, error) {
	get := kube.Secrets(b.store.Live, v1alpha1.SystemNamespace)
	stored, err := payload.Open(ctx, release.RevisionBlob(b.workName, id), get)
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(stored, largeRevision))
	switch {
	case err != nil || len(start) < largeRevision:
		return start, err
	case !b.enterLane():
		return nil, errLaneTaken
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(start), stored))
}

// prune deletes the Release's Secrets in a namespace, or in metav1.NamespaceAll, except those to keep.
func (b blobStore) prune(ctx context.Context, namespace string, keep func(labels map[string]string) bool) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	own := client.MatchingFields{store.ByWorkName: b.workName}
	err := b.store.Cache.List(ctx, list, client.InNamespace(namespace), own)
	for _, blob := range list.Items {
		if !keep(blob.Labels) {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: blob.Namespace, Name: blob.Name}}
			err = errors.Join(err, b.store.Delete(ctx, secret, blob.UID))
		}
	}
	return err
}

func keepNone(map[string]string) bool { return false }
