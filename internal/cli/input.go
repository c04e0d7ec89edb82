package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/preview"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

// inputFlags say what to apply, or to plan.
type inputFlags struct {
	files []string
	name  string
	adopt bool
	chart chartFlags
}

// input is what they have given.
type input struct {
	control.Input
	set *manifest.Set
	// credentials are the Secrets of the files that a source is reached with.
	credentials []*corev1.Secret
}

func (f *inputFlags) add(cmd *cobra.Command, o *options) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"file, directory or kustomization to read, or - for standard input; may be repeated")
	cmd.Flags().StringVar(&f.name, "name", "", "name of the Release, where the input has no Release document")
	cmd.Flags().BoolVar(&f.adopt, "adopt", false,
		"take over objects that already exist in a member and belong to no Release")
	f.chart.add(cmd)
	completeFlag(cmd, "name", o.completeName("Release"))
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch err := f.chart.check(cmd); {
		case err != nil:
			return err
		case len(f.files) == 0 && f.chart.reference == "":
			return errors.New("name the manifests with -f, or a chart with --chart")
		case len(f.files) == 0 && len(args) > 0:
			return fmt.Errorf("unexpected argument %q; --name names the Release", args[0])
		case f.name != "":
			return checkName("Release", f.name)
		}
		return nil
	}
}

func (f *inputFlags) read(cmd *cobra.Command, args []string, namespace string) (*input, error) {
	set := &manifest.Set{}
	var err error
	if len(f.files) > 0 {
		// A shell turns `-f *.yaml` into one flag and further arguments.
		set, err = source.ReadFiles(append(f.files, args...), cmd.InOrStdin())
	}
	if err != nil {
		return nil, &codedError{exitInvalid, err}
	}
	for _, path := range set.Skipped {
		notef(cmd, "skipped %s", path)
	}
	if err := f.checkIdentity(set, namespace); err != nil {
		return nil, &codedError{exitInvalid, err}
	}
	in := &input{Input: control.Input{Document: set.Release, Adopt: f.adopt}, set: set}
	if in.Chart, err = f.chart.read(); err != nil {
		return nil, &codedError{exitInvalid, err}
	}
	if in.Values, err = source.TakeValues(set); err == nil {
		in.credentials, err = source.TakeCredentials(set)
	}
	if err == nil {
		err = source.Unpack(set)
	}
	return in, locateSourceFault(err, set)
}

func (f *inputFlags) checkIdentity(set *manifest.Set, namespace string) error {
	switch document := set.Release; {
	case document == nil && f.name == "":
		return errors.New("the input has no Release document; name the Release with --name")
	case document == nil && len(set.Objects)+len(set.Templates) == 0 && f.chart.reference == "":
		return errors.New("the input has no objects")
	case document == nil:
	case f.name != "" && f.name != document.Name:
		return fmt.Errorf("%s: the Release is named %s, but --name says %s",
			set.Locate("metadata.name"), document.Name, f.name)
	case namespace != "" && document.Namespace != "" && namespace != document.Namespace:
		return fmt.Errorf("%s: the Release is in the namespace %s, but --namespace says %s",
			set.Locate("metadata.namespace"), document.Namespace, namespace)
	default:
		if err := checkName("Release", document.Name); err != nil {
			return fmt.Errorf("%s: %w", set.Locate("metadata.name"), err)
		}
	}
	return nil
}

// prepare works out what to write to the hub, and validates it. With an unreachableError, it has not been validated.
func (f *inputFlags) prepare(ctx context.Context, hub *connection, in *input) (*control.Change, *candidate, error) {
	if len(in.credentials) > 0 {
		return nil, nil, exitf(exitInvalid, "the input has the Secret %s, which a source is reached with: create it on the hub, "+
			"and give the members one of another name if they need it", in.credentials[0].Name)
	}
	var err error
	if in.Packed, err = manifest.Pack(in.set.Objects); err != nil {
		return nil, nil, &codedError{exitInvalid, err}
	}
	in.Key = client.ObjectKey{Namespace: hub.namespace, Name: f.name}
	var spec *candidate
	if document := in.Document; document != nil {
		document.Namespace = cmp.Or(document.Namespace, hub.namespace)
		in.Key = client.ObjectKeyFromObject(document)
		// A document with no stored sources is validated before the hub is called.
		if len(document.Spec.Manifests.From) == 0 && in.Chart == nil {
			spec, err = validate(ctx, hub, document, in.set, content{})
			if err != nil {
				return nil, nil, err
			}
		}
	}
	change, err := control.Prepare(ctx, hub, in.Input)
	if err != nil || spec != nil {
		return change, spec, locateSourceFault(err, in.set)
	}
	g, err := gatheringOn(ctx, hub, change)
	if err != nil {
		return nil, nil, err
	}
	sources, err := in.readSources(ctx, g, change.Wanted)
	if err != nil {
		return change, nil, err
	}
	spec, err = validate(ctx, hub, change.Wanted, in.set, sources)
	return change, spec, err
}

// readSources also gives the Release the version of a chart that the command line names without one.
func (in *input) readSources(ctx context.Context, g gathering, r *v1alpha1.Release) (content, error) {
	if bundle.Needed(r) {
		// Nothing is fetched from an entry that the hub would refuse.
		if err := (&candidate{Spec: preview.Spec{Release: r}, set: in.set}).locate(install.CheckSchema(r)); err != nil {
			return content{}, err
		}
	}
	sources, err := g.read(ctx, r)
	unreachable, isUnreachable := errors.AsType[unreachableError](err)
	if err != nil && !isUnreachable {
		return sources, locateSourceFault(err, in.set)
	}
	if advice := pinVersion(r, in.Chart, sources.bundle); advice != nil {
		return sources, fmt.Errorf("%w; %w", unreachable.error, advice)
	}
	return sources, err
}
