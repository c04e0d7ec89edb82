package control

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

const applyOwner = client.FieldOwner("slipway")

// Change is an apply that has not been written yet.
type Change struct {
	// Before is the Release that the hub has. It has no UID if there is none.
	Before *v1alpha1.Release
	Draft
	// Undone says which of other writers' edits to the spec the apply takes back.
	Undone []string

	manifestsOnly bool
	edits         []edit
	manifests     []*corev1.Secret
	// existing holds the packed Secrets that the hub had just before Before was read.
	existing []metav1.PartialObjectMetadata
}

// Prepare reads the Release and works out what to write. It writes nothing.
func Prepare(ctx context.Context, c client.Client, in Input) (*Change, error) {
	existing, err := listPacked(ctx, c, client.InNamespace(in.Key.Namespace),
		client.MatchingLabels{labelPacked: in.Key.Name})
	if err != nil {
		return nil, err
	}
	before := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: in.Key.Namespace, Name: in.Key.Name}}
	if err := c.Get(ctx, in.Key, before); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if before.DeletionTimestamp != nil {
		return nil, Refusef("%s is being deleted; `slipway delete %s` waits for that to finish",
			before.Name, Argument(before))
	}
	draft, err := in.Draft(before)
	if err != nil {
		return nil, err
	}
	change := &Change{
		Before:        before,
		Draft:         draft,
		manifestsOnly: in.Document == nil && before.UID != "",
		existing:      existing,
	}
	for _, data := range in.Packed {
		change.manifests = append(change.manifests, packedSecret(in.Key, data))
	}
	if change.manifestsOnly {
		return change, nil
	}
	change.edits, err = editsOf(before)
	if err != nil {
		return nil, err
	}
	change.Undone, err = change.findUndone()
	return change, err
}

// Rehearse tries the Release in a dry run, and returns it as the hub would have it.
func (change *Change) Rehearse(ctx context.Context, c client.Client) (*v1alpha1.Release, error) {
	c = client.NewDryRunClient(c)
	if !change.replacesSpec() {
		return change.writeRelease(ctx, c)
	}
	// One dry run does not see another, so this one has to make both of the writes.
	release := change.replacement()
	release.Labels = labels.Merge(release.Labels, change.Wanted.Labels)
	release.Annotations = labels.Merge(release.Annotations, change.Wanted.Annotations)
	return release, c.Patch(ctx, release, client.MergeFrom(change.Before), applyOwner)
}

// Commit writes the manifests and then the Release, once the hub has accepted the Release in a dry run.
func (change *Change) Commit(ctx context.Context, c client.Client) (*v1alpha1.Release, error) {
	before := change.Before
	if _, err := change.Rehearse(ctx, c); err != nil {
		return nil, err
	}
	var owners []metav1.OwnerReference
	if before.UID != "" {
		owners = ownedBy(before)
	}
	// A Secret is safe if no apply before this one can still be pruning it.
	safe, secrets := map[string]bool{}, slices.Concat(change.manifests, change.Stored)
	for _, secret := range secrets {
		isIt := func(existing metav1.PartialObjectMetadata) bool { return existing.Name == secret.Name }
		if refersTo(before, secret.Name) && slices.ContainsFunc(change.existing, isIt) {
			safe[secret.Name] = true
			continue
		}
		created, err := claim(ctx, c, secret, owners)
		if err != nil {
			return nil, err
		}
		safe[secret.Name] = created
	}
	release, err := change.writeRelease(ctx, c)
	if err != nil {
		return nil, err
	}
	alone := release.UID == before.UID && release.Generation <= before.Generation+1
	for _, secret := range secrets {
		if alone && safe[secret.Name] {
			continue
		}
		if _, err := claim(ctx, c, secret, ownedBy(release)); err != nil {
			return nil, fmt.Errorf("the Release is written, but apply it again: %w", err)
		}
	}
	return release, nil
}

// withSecrets returns the Release to write, with its packed manifests.
func (change *Change) withSecrets() *v1alpha1.Release {
	release := change.Wanted.DeepCopy()
	manifests := &release.Spec.Manifests
	for _, secret := range change.manifests {
		from := v1alpha1.ManifestSource{Secret: &v1alpha1.LocalReference{Name: secret.Name}}
		manifests.From = append(manifests.From, from)
	}
	return release
}

// replacement returns the hub's Release with the document's spec in place of its own.
func (change *Change) replacement() *v1alpha1.Release {
	release := change.Before.DeepCopy()
	release.Spec = change.withVerbs(change.withSecrets().Spec)
	return release
}

func (change *Change) writeRelease(ctx context.Context, c client.Client) (*v1alpha1.Release, error) {
	release := change.withSecrets()
	if change.manifestsOnly {
		patched := change.Before.DeepCopy()
		patched.Spec.Manifests, patched.Spec.Adopt = release.Spec.Manifests, release.Spec.Adopt
		// Naming `from` even when it looks unchanged makes the last of two concurrent applies win completely.
		base := change.Before.DeepCopy()
		base.Spec.Manifests.From = []v1alpha1.ManifestSource{{}}
		return patched, c.Patch(ctx, patched, client.MergeFrom(base), applyOwner)
	}
	if change.replacesSpec() {
		// The whole spec changes in this one write, so the hub never acts on a mix of the document and the edits.
		if err := c.Patch(ctx, change.replacement(), client.MergeFrom(change.Before), applyOwner); err != nil {
			return nil, err
		}
	}
	body, err := applyBody(release)
	if err != nil {
		return nil, err
	}
	err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(body), applyOwner, client.ForceOwnership)
	if err != nil {
		return nil, err
	}
	written := &v1alpha1.Release{}
	return written, runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, written)
}

// applyBody holds only what the user wrote. `paused: false` is left out like any false, and so undoes no pause.
func applyBody(release *v1alpha1.Release) (*unstructured.Unstructured, error) {
	body := releaseBody(client.ObjectKeyFromObject(release))
	body.SetLabels(release.Labels)
	body.SetAnnotations(release.Annotations)
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&release.Spec)
	if err != nil {
		return nil, err
	}
	body.Object["spec"] = spec
	return body, nil
}
