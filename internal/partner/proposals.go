package partner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/payload"
)

// The proposal store is where the agent puts payloads for the partner to read: Secrets in its fleet's namespace.
// These labels are a stored format.
const (
	labelRelease          = "slipway.dev/shelf"
	labelReleaseNamespace = "slipway.dev/shelf-namespace"
	labelRunning          = "slipway.dev/running"
)

// Proposal is a payload in the store.
type Proposal struct {
	// ID is the payload's name.
	ID string `json:"id"`
	// Namespace and Release name its Release on the hub.
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
	// Running marks the payload that the cluster runs, or is rolling out.
	Running bool        `json:"running"`
	Since   metav1.Time `json:"since"`
}

// Work returns the name of the proposal's Work.
func (p Proposal) Work() string { return v1alpha1.WorkName(p.Namespace, p.Release) }

func labelsFor(work string) map[string]string {
	namespace, name, _ := strings.Cut(work, ".")
	return map[string]string{labelRelease: name, labelReleaseNamespace: namespace}
}

func chunks(
	ctx context.Context, c client.Reader, fleet v1alpha1.Fleet, filter client.ListOption,
) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "SecretList"})
	if err := c.List(ctx, list, client.InNamespace(fleet.Namespace()), filter); err != nil {
		return nil, fmt.Errorf("listing the proposals: %w", err)
	}
	return list.Items, nil
}

// List returns the stored proposals, sorted by Release and age.
func List(ctx context.Context, c client.Reader, fleet v1alpha1.Fleet) ([]Proposal, error) {
	stored, err := chunks(ctx, c, fleet, client.HasLabels{labelRelease})
	var proposals []Proposal
	for _, s := range stored {
		if id := s.Labels[payload.LabelBlob]; s.Name == payload.SecretName(id, 0) {
			proposals = append(proposals, Proposal{
				ID: id, Namespace: s.Labels[labelReleaseNamespace], Release: s.Labels[labelRelease],
				Running: s.Labels[labelRunning] == "true", Since: s.CreationTimestamp,
			})
		}
	}
	slices.SortFunc(proposals, func(a, b Proposal) int {
		return cmp.Or(cmp.Compare(a.Work(), b.Work()), a.Since.Compare(b.Since.Time))
	})
	return proposals, err
}

// Open returns the objects that a proposal would put in the cluster. It fails if their digest is not its ID.
func Open(
	ctx context.Context, c client.Reader, fleet v1alpha1.Fleet, p Proposal,
) ([]*unstructured.Unstructured, error) {
	data, err := payload.Load(ctx, p.ID, kube.Secrets(c, fleet.Namespace()))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", p.ID, err)
	}
	content, err := payload.Decode(p.Work(), p.ID, data)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, object := range content.All() {
		objects = append(objects, object)
	}
	return objects, nil
}

// Store makes a Work's part of the proposal store hold the named payloads and no others. If running is not empty,
// that payload is marked as running. Otherwise the one that has the mark keeps it, and stays in the store, unless
// removed says that the Release has left the cluster.
func Store(
	ctx context.Context, c client.Client, fleet v1alpha1.Fleet, work string, names []string, running string,
	removed bool, read func(name string) ([]byte, error),
) error {
	stored, err := chunks(ctx, c, fleet, client.MatchingLabels(labelsFor(work)))
	if err != nil {
		return err
	}
	for _, name := range names {
		firstChunk := payload.SecretName(name, 0)
		if slices.ContainsFunc(stored, func(s metav1.PartialObjectMetadata) bool { return s.Name == firstChunk }) {
			continue
		}
		data, err := read(name)
		if err != nil {
			return err
		}
		labels := labelsFor(work)
		labels[labelRunning] = fmt.Sprint(name == running)
		for _, secret := range payload.Secrets(fleet.Namespace(), name, labels, payload.Compress(data)) {
			if err := c.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("storing the proposal: %w", err)
			}
		}
	}
	for _, s := range stored {
		name := s.Labels[payload.LabelBlob]
		wasRunning := s.Labels[labelRunning] == "true"
		isRunning := name == running || (wasRunning && running == "" && !removed)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
		switch {
		case !isRunning && !slices.Contains(names, name):
			err = errors.Join(err, client.IgnoreNotFound(c.Delete(ctx, secret)))
		case isRunning != wasRunning:
			before := secret.DeepCopy()
			secret.Labels = map[string]string{labelRunning: fmt.Sprint(isRunning)}
			err = errors.Join(err, c.Patch(ctx, secret, client.MergeFrom(before)))
		}
	}
	return err
}
