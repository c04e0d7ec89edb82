package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/payload"
)

// A bundle is kept as a blob in its Release's namespace, so that its authors' `slipway plan` sees what the hub has rendered.

// Labels of its Secrets.
const (
	// LabelOf holds the Release's name.
	LabelOf       = "slipway.dev/sources-of"
	labelRequest  = "slipway.dev/request"
	labelSequence = "slipway.dev/sequence"
)

// MaxBytes bounds a bundle as JSON.
const MaxBytes = 128 << 20

// Stored names a bundle on the hub. The zero value is none.
type Stored struct {
	Blob, Request string
	// Sequence is higher for a later one.
	Sequence int64
}

// Latest returns the last complete bundle of a Release among some Secrets.
func Latest(r *v1alpha1.Release, secrets []metav1.PartialObjectMetadata) (latest Stored) {
	for _, secret := range secrets {
		blob := secret.Labels[payload.LabelBlob]
		sequence, _ := strconv.ParseInt(secret.Labels[labelSequence], 10, 64)
		// One that an earlier Release of this name owns is about to be collected.
		foreign := slices.ContainsFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID != r.UID })
		if secret.Labels[LabelOf] == r.Name && secret.Name == payload.SecretName(blob, 0) && !foreign && sequence > latest.Sequence {
			latest = Stored{Blob: blob, Request: secret.Labels[labelRequest], Sequence: sequence}
		}
	}
	return latest
}

// Secrets returns the Secrets that store a bundle, in the order in which to create them.
func (b *Bundle) Secrets(r *v1alpha1.Release, request string, sequence int64) (Stored, []*corev1.Secret, error) {
	data, err := json.Marshal(b)
	if err != nil {
		return Stored{}, nil, err
	}
	if len(data) > MaxBytes {
		return Stored{}, nil, fmt.Errorf("the sources and what they render take more than the limit of %d MiB", MaxBytes>>20)
	}
	stored := Stored{Request: request, Sequence: sequence}
	stored.Blob = payload.Digest(fmt.Appendf(nil, "%s %s %d %s", r.UID, request, sequence, payload.Digest(data)))
	labels := map[string]string{LabelOf: r.Name, labelRequest: request, labelSequence: strconv.FormatInt(sequence, 10)}
	secrets := payload.Secrets(r.Namespace, stored.Blob, labels, payload.Compress(data))
	for _, secret := range secrets {
		secret.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "Release", Name: r.Name, UID: r.UID,
		}}
	}
	return stored, secrets, nil
}

// Load reads a bundle. It returns nil for the zero Stored. admit, if set, is asked before a large one is read whole.
func Load(ctx context.Context, hub client.Reader, namespace string, stored Stored, admit func() error) (*Bundle, error) {
	const large = 4 << 20
	if stored.Blob == "" {
		return nil, nil
	}
	r, err := payload.Open(ctx, stored.Blob, kube.Secrets(hub, namespace))
	if err != nil {
		return nil, fmt.Errorf("reading the fetched sources: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(r, large))
	if err == nil && len(data) == large && admit != nil {
		err = admit()
	}
	if err == nil && len(data) == large {
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(r, MaxBytes))
		data = append(data, rest...)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the fetched sources: %w", err)
	}
	return decode(data)
}

func decode(data []byte) (*Bundle, error) {
	b := &Bundle{}
	// The decoder's own error may quote a value.
	if json.Unmarshal(data, b) != nil || slices.ContainsFunc(b.Charts(), (*Chart).malformed) {
		return nil, ErrDamaged
	}
	if b.Format > Format {
		return nil, fmt.Errorf("the fetched sources have format %d, and this build reads up to %d: upgrade it", b.Format, Format)
	}
	return b, nil
}

// ErrDamaged is a stored bundle that cannot be read. The hub replaces it.
var ErrDamaged = errors.New("the Secrets of the fetched sources are damaged")

func (c *Chart) malformed() bool {
	return slices.ContainsFunc(c.Members, func(a Assignment) bool { return a.Output < 0 || a.Output >= len(c.Outputs) })
}
