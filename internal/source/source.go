// Package source turns references into manifests: the sources that a Release names, and the files on a command line.
package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

// Artifact is the content of one source.
type Artifact struct {
	// Name says in messages where the content comes from.
	Name string
	// Files holds YAML or JSON by name, gzipped if the name ends in .gz.
	Files map[string][]byte
}

// Fetcher returns the content of an entry in a Release's spec.manifests.from. A fault that only the user can fix is
// an *InvalidError, and any other error may pass.
//
// The hub calls it in a planning pass, so it must answer quickly. A remote source is served from a bundle.
type Fetcher interface {
	Fetch(ctx context.Context, namespace string, from v1alpha1.ManifestSource) (Artifact, error)
}

// InvalidError is a fault in a source or its content, which reading again will not fix.
type InvalidError struct{ Err error }

func (e *InvalidError) Error() string { return e.Err.Error() }
func (e *InvalidError) Unwrap() error { return e.Err }

// Invalidf returns an *InvalidError.
func Invalidf(format string, args ...any) error { return &InvalidError{fmt.Errorf(format, args...)} }

// Read returns the manifests that a Release holds or names. An *InvalidError wraps either an *object.Error that names
// the entry at fault, or manifest.Errors.
func Read(ctx context.Context, fetcher Fetcher, r *v1alpha1.Release) ([]manifest.Object, error) {
	return ReadAdmitted(ctx, fetcher, r, nil)
}

// ReadAdmitted is Read, but asks admit before it goes on with manifests that turn out to be large. If the answer is no,
// it fails.
func ReadAdmitted(
	ctx context.Context, fetcher Fetcher, r *v1alpha1.Release, admit func() bool,
) ([]manifest.Object, error) {
	var loader manifest.Loader
	loader.Admit(admit)
	loader.AddInline(r.Spec.Manifests.Inline)
	for i, from := range r.Spec.Manifests.From {
		if loader.Stopped() {
			break
		}
		artifact, err := fetcher.Fetch(ctx, r.Namespace, from)
		if err != nil {
			return nil, InEntry(i, err)
		}
		loader.AddData(artifact.Name, artifact.Files)
	}
	return objectsOf(&loader)
}

// Unpack replaces each object of the input that its Release names in spec.manifests.from with the manifests that the
// object holds, and drops the entry. That is how a folder for a GitOps tool brings them. Its errors are those of Read.
func Unpack(set *manifest.Set) error {
	if set.Release == nil {
		return nil
	}
	var loader manifest.Loader
	var elsewhere []v1alpha1.ManifestSource
	for i, from := range set.Release.Spec.Manifests.From {
		kind, name := Ref(from)
		at := indexOf(set, kind, name)
		if at < 0 {
			elsewhere = append(elsewhere, from)
			continue
		}
		artifact, err := fromManifest(set.Objects[at])
		if err != nil {
			return InEntry(i, err)
		}
		loader.AddData(artifact.Name, artifact.Files)
		set.Objects = slices.Delete(set.Objects, at, at+1)
	}
	objects, err := objectsOf(&loader)
	if err != nil {
		return err
	}
	set.Release.Spec.Manifests.From = elsewhere
	set.Objects = append(set.Objects, objects...)
	return nil
}

// InEntry says which entry of spec.manifests.from an error is about.
func InEntry(i int, err error) error {
	located := &object.Error{Field: object.Index("spec.manifests.from", i), Err: err}
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		located.Err = invalid.Err
		return &InvalidError{located}
	}
	return located
}

func objectsOf(loader *manifest.Loader) ([]manifest.Object, error) {
	objects, err := loader.Objects()
	if err != nil {
		return nil, &InvalidError{err}
	}
	return objects, nil
}
