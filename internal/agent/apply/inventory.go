package apply

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/payload"
)

// labelInventory marks the chunks of an inventory. It holds the digest of the Work's name, since the name itself may be
// too long for a label.
const labelInventory = "slipway.dev/inventory"

// inventories keeps a Release's inventory where it is too large for the record: as a blob beside it, named by
// its content. It is written before the record that names it, so a crash never leaves a record without its inventory.
type inventories struct {
	client          client.Client
	namespace, work string
}

func (s *Store) inventories() inventories { return inventories{s.client, s.namespace, s.work} }

func (b inventories) labels() labels.Set {
	return labels.Set{labelInventory: payload.Digest([]byte(b.work))}
}

// save stores an inventory, unless it is the one already stored, and returns its name.
func (b inventories) save(ctx context.Context, items []Item, stored string) (string, error) {
	data, err := json.Marshal(items)
	if err != nil {
		return "", err
	}
	name := payload.Digest(append([]byte(b.work), data...))
	if name == stored {
		return name, nil
	}
	for _, chunk := range payload.Secrets(b.namespace, name, b.labels(), payload.Compress(data)) {
		if err := b.client.Create(ctx, chunk); client.IgnoreAlreadyExists(err) != nil {
			return "", err
		}
	}
	return name, nil
}

func (b inventories) load(ctx context.Context, name string) ([]Item, error) {
	data, err := payload.Load(ctx, name, func(ctx context.Context, chunk string) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, b.client.Get(ctx, client.ObjectKey{Namespace: b.namespace, Name: chunk}, secret)
	})
	if err != nil {
		return nil, err
	}
	var items []Item
	err = json.Unmarshal(data, &items)
	return items, err
}

// drop deletes the Release's chunks that have these labels too.
func (b inventories) drop(ctx context.Context, only client.MatchingLabels) error {
	chunks := &metav1.PartialObjectMetadataList{}
	chunks.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	selector := client.MatchingLabels(labels.Merge(b.labels(), labels.Set(only)))
	if err := b.client.List(ctx, chunks, client.InNamespace(b.namespace), selector); err != nil {
		return err
	}
	for i := range chunks.Items {
		if err := b.client.Delete(ctx, &chunks.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
