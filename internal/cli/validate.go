package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/preview"
	"slipway.dev/slipway/internal/render"
)

// candidate is a spec, with the places in the input that it came from.
type candidate struct {
	preview.Spec
	set     *manifest.Set
	objects []manifest.Object
	sources content
	// warnings are about what it names on the hub.
	warnings []string
}

// validate judges a Release as the hub will, with the objects in the input and those of its sources.
// Whether parties reach each other depends on the fleet, and is left to the hub.
func validate(
	ctx context.Context, hub client.Client, release *v1alpha1.Release, set *manifest.Set, sources content,
) (*candidate, error) {
	templates, err := templatesFor(ctx, hub, release, set.Templates)
	if err != nil {
		return nil, err
	}
	p := &candidate{set: set, objects: slices.Concat(set.Objects, sources.Objects), sources: sources}
	if sources.warning != nil {
		p.warnings = []string{"warning: the content that the hub fetched last stands in for " + sources.warning.Error()}
	}
	p.Spec = preview.Spec{Release: release, Objects: manifest.Unstructured(p.objects), Templates: templates, Fetched: sources.Fetched}
	err = checkSpec(ctx, hub, p.Spec)
	if hub != nil {
		err = errors.Join(err, checkCycles(ctx, hub, release))
		p.warnings = append(p.warnings, missingDependencies(ctx, hub, release)...)
	}
	if set.Release != nil {
		err = errors.Join(err, render.CheckSecretPatches(release, p.Objects))
	}
	return p, p.locate(err)
}

// locate gives each problem of a refusal its place in the input.
func (p *candidate) locate(refusal error) error {
	if refusal == nil {
		return nil
	}
	// A problem names an object with the namespace that it gets, or with none if its kind is cluster-scoped.
	namespace := cmp.Or(p.Release.Spec.Namespace, p.Release.Namespace)
	positions := map[object.ID]manifest.Position{}
	for _, o := range p.objects {
		id := o.ID()
		id.Namespace = cmp.Or(id.Namespace, namespace)
		positions[id] = o.Position
		id.Namespace = ""
		positions[id] = o.Position
	}
	var faults manifest.Errors
	hide := mask.New(p.Fetched.Hidden).Replace
	for _, problem := range object.Flatten(refusal) {
		position := positions[problem.Object]
		if problem.Object == (object.ID{}) && strings.HasPrefix(problem.Field, "spec") {
			position = p.set.Locate(problem.Field)
		}
		faults = append(faults, manifest.Error{Position: position, Message: hide(problem.Error())})
	}
	return &codedError{exitInvalid, faults}
}

// locateRejection turns the hub's verdict on a Release into faults with their lines. Other errors stay as they are.
func locateRejection(err error, set *manifest.Set) error {
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		return err
	}
	details := status.Status().Details
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces":
		return exitf(exitInvalid,
			"the hub has no namespace %s; a Release lives in the namespace of a Domain", details.Name)
	case apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return &codedError{exitInvalid, manifest.Error{Position: set.ReleaseAt, Message: err.Error()}}
	case !apierrors.IsInvalid(err) || details == nil || len(details.Causes) == 0:
		return err
	}
	var faults manifest.Errors
	for _, cause := range details.Causes {
		if fault, ok := locateCause(cause, set); ok {
			faults = append(faults, fault)
		}
	}
	return &codedError{exitInvalid, faults}
}

// locateCause also reports whether the cause tells the user anything.
func locateCause(cause metav1.StatusCause, set *manifest.Set) (fault manifest.Error, useful bool) {
	field := strings.TrimPrefix(cause.Field, "<nil>")
	fault = manifest.Error{Position: set.Locate(field), Message: humanize.Because(field, cause.Message)}
	return fault, !strings.Contains(cause.Message, "some validation rules were not checked")
}
