package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/payload"
)

const (
	// A record is stored in format 1 wherever it fits in one ConfigMap. Format 2 has its inventory in a blob.
	inlineFormat = 1
	blobFormat   = 2
	maxInline    = corev1.MaxSecretSize - 1<<10

	recordKey = "record.json"
	// labelRecord marks the ConfigMaps that hold records.
	labelRecord = "slipway.dev/record"

	// trustRecord is how long a read or a write of the record shows that no other agent has taken a newer order. It
	// is well below the time that a standby waits before it takes over.
	trustRecord = 500 * time.Millisecond
)

var (
	// ErrDeposed is the fence's answer to a write.
	ErrDeposed = errors.New("another agent has taken an order for this member")
	// ErrUnrecorded must end a pass: nothing may be done that the record does not cover.
	ErrUnrecorded = errors.New("writing the record")
)

// stored is a record as its ConfigMap has it.
type stored struct {
	Format int `json:"format"`
	Record
	// InventoryBlob names the blob that holds the inventory.
	InventoryBlob string `json:"inventoryBlob,omitempty"`
}

// Store keeps one Release's record, in a ConfigMap in its fleet's namespace. The record is also the fence: a process
// that was suspended wakes up believing that it still leads, and would take what its successor has done for drift.
type Store struct {
	client          client.Client
	clock           clock.PassiveClock
	namespace, work string

	// last is the record as it was last read or written, or nil if it has to be read.
	last *copyOfRecord
	// confirmed is when that was known to be the member's.
	confirmed time.Time
	deposed   bool
}

type copyOfRecord struct {
	record Record
	// version is the ConfigMap's, and empty if there is none. digest is that of the record's JSON.
	version, digest, blob string
}

func (s *Store) key() client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: "release." + s.work}
}

// Load starts a pass. It returns the record, and whether the member has one. The agent is the record's only writer, so
// it is read again only after a failed write or once the fence has closed.
func (s *Store) Load(ctx context.Context) (Record, bool, error) {
	if s.last == nil || s.deposed {
		last, err := s.read(ctx)
		if err != nil {
			return Record{}, false, err
		}
		s.last, s.deposed = last, false
	}
	return s.last.record, s.last.version != "", nil
}

func (s *Store) read(ctx context.Context) (*copyOfRecord, error) {
	configMap, err := s.fetch(ctx)
	if err != nil || configMap.ResourceVersion == "" {
		return &copyOfRecord{}, err
	}
	var content stored
	if err := json.Unmarshal([]byte(configMap.Data[recordKey]), &content); err != nil {
		return nil, fmt.Errorf("ConfigMap %s is damaged: %w", s.key(), err)
	}
	if content.Format > blobFormat {
		return nil, fmt.Errorf("ConfigMap %s has format %d: upgrade the agent", s.key(), content.Format)
	}
	if content.InventoryBlob != "" {
		content.Inventory, err = s.inventories().load(ctx, content.InventoryBlob)
		if err != nil {
			return nil, fmt.Errorf("reading the inventory that ConfigMap %s names: %w", s.key(), err)
		}
	}
	data, err := json.Marshal(stored{Format: inlineFormat, Record: content.Record})
	return &copyOfRecord{content.Record, configMap.ResourceVersion, payload.Digest(data), content.InventoryBlob}, err
}

// fetch returns an empty ConfigMap if there is none.
func (s *Store) fetch(ctx context.Context) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{}
	if err := s.client.Get(ctx, s.key(), configMap); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the record: %w", err)
	}
	return configMap, nil
}

// Save writes the record if it has changed. Its error is an ErrUnrecorded, and also an ErrDeposed if the member's
// record is no longer the one that was loaded.
func (s *Store) Save(ctx context.Context, record Record) error {
	if err := s.write(ctx, record); err != nil {
		s.last = nil
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	return nil
}

func (s *Store) write(ctx context.Context, record Record) error {
	if s.last == nil {
		return ErrDeposed
	}
	data, err := json.Marshal(stored{Format: inlineFormat, Record: record})
	if err != nil {
		return err
	}
	next := &copyOfRecord{record: record, digest: payload.Digest(data)}
	if next.digest == s.last.digest {
		return nil
	}
	if len(data) > maxInline {
		next.blob, err = s.inventories().save(ctx, record.Inventory, s.last.blob)
		if err != nil {
			return err
		}
		record.Inventory = nil
		data, err = json.Marshal(stored{Format: blobFormat, Record: record, InventoryBlob: next.blob})
		if err != nil {
			return err
		}
	}
	next.version, err = s.replace(ctx, data)
	if err != nil {
		return err
	}
	outdated := s.last.blob
	s.last = next
	if outdated == "" || outdated == next.blob {
		return nil
	}
	return s.inventories().drop(ctx, client.MatchingLabels{payload.LabelBlob: outdated})
}

// replace writes over the version that was last seen, and no other. It returns the new one.
func (s *Store) replace(ctx context.Context, data []byte) (version string, err error) {
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.key().Namespace, Name: s.key().Name, ResourceVersion: s.last.version,
			Labels: map[string]string{labelRecord: "true"},
		},
		Data: map[string]string{recordKey: string(data)},
	}
	asked := s.clock.Now()
	if s.last.version == "" {
		err = s.client.Create(ctx, configMap)
	} else {
		err = s.client.Update(ctx, configMap)
	}
	switch {
	case err == nil:
		s.confirmed = asked
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err) && !namespaceMissing(err):
		err = fmt.Errorf("%w: %w", ErrDeposed, err)
	}
	return configMap.ResourceVersion, err
}

// Delete removes the record, with any inventory that an interrupted write has left.
func (s *Store) Delete(ctx context.Context) error {
	if err := s.fence(ctx); err != nil || s.last.version == "" {
		return err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.key().Namespace, Name: s.key().Name}}
	err := s.inventories().drop(ctx, nil)
	if err == nil {
		err = client.IgnoreNotFound(s.client.Delete(ctx, configMap))
	}
	if err != nil {
		return fmt.Errorf("deleting the record: %w", err)
	}
	s.last = &copyOfRecord{}
	return nil
}

// Deposed reports whether the fence has closed since Load. The pass then rests on a record that is out of date, and
// must not report.
func (s *Store) Deposed() bool { return s.deposed }

// fence refuses a write once the record is not the one that this pass rests on.
func (s *Store) fence(ctx context.Context) error {
	if s.deposed || s.last == nil {
		return ErrDeposed
	}
	asked := s.clock.Now()
	if asked.Sub(s.confirmed) < trustRecord {
		return nil
	}
	current, err := s.fetch(ctx)
	if err != nil {
		return err
	}
	if current.ResourceVersion != s.last.version {
		s.deposed = true
		return ErrDeposed
	}
	s.confirmed = asked
	return nil
}
