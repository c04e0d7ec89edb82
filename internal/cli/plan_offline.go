package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/preview"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/chart"
)

// rehearsal plans without a hub.
type rehearsal struct {
	gathering
	key     client.ObjectKey
	now     time.Time
	current preview.Current
}

func (f *planFlags) offline(cmd *cobra.Command, o *options, in *input) (*preview.Preview, error) {
	members, domains, err := source.ReadFleet(f.members)
	if err != nil {
		return nil, &codedError{exitInvalid, err}
	}
	// A fixed time keeps the output the same from run to run.
	r := &rehearsal{now: time.Unix(0, 0).AddDate(50, 0, 0)}
	r.key = client.ObjectKey{Name: f.name, Namespace: cmp.Or(o.namespace, metav1.NamespaceDefault)}
	if in.Document != nil {
		r.key = client.ObjectKey{Name: in.Document.Name, Namespace: cmp.Or(in.Document.Namespace, r.key.Namespace)}
	}
	r.fleet, r.revision = preview.OfflineFleet(members, domains, r.key.Namespace, r.now), r.baseRevision
	if len(f.base) > 0 {
		if err := r.install(cmd, f.baseFlags(r.key.Name)); err != nil {
			return nil, exitf(exitInvalid, "in --base: %w", err)
		}
	}
	spec, err := r.prepare(cmd.Context(), in)
	if err != nil {
		return nil, err
	}
	p, err := preview.Make(r.fleet, r.current, spec.Spec, r.now)
	return p, spec.locate(err)
}

// baseFlags takes a chart among --base to run with the same values as --chart.
func (f *planFlags) baseFlags(name string) *inputFlags {
	base := &inputFlags{name: name}
	for _, path := range f.base {
		if f.chart.reference != "" && chart.IsLocal(path) {
			base.chart = chartFlags{reference: path, releaseName: f.chart.releaseName, values: f.chart.values, set: f.chart.set}
		} else {
			base.files = append(base.files, path)
		}
	}
	return base
}

// install goes on from the state that installing an input would leave.
func (r *rehearsal) install(cmd *cobra.Command, base *inputFlags) error {
	in, err := base.read(cmd, nil, r.key.Namespace)
	if err != nil {
		return err
	}
	spec, err := r.prepare(cmd.Context(), in)
	if err != nil {
		return err
	}
	if r.current, err = preview.Settle(r.fleet, spec.Spec, r.now); err != nil {
		return spec.locate(err)
	}
	stored, err := r.current.State.Marshal()
	r.before, r.previous = spec.Release.DeepCopy(), spec.sources.bundle
	r.before.Status.Ledger = payload.Compress(stored)
	return err
}

func (r *rehearsal) baseRevision(_ context.Context, _ *v1alpha1.Release, id string) (*render.Revision, error) {
	if i := slices.IndexFunc(r.current.Revisions, func(known *render.Revision) bool { return known.ID == id }); i >= 0 {
		return r.current.Revisions[i], nil
	}
	return nil, fmt.Errorf("--base has no revision %s", id)
}

func (r *rehearsal) prepare(ctx context.Context, in *input) (*candidate, error) {
	in.Key = r.key
	draft, err := in.Draft(cmp.Or(r.before, &v1alpha1.Release{}))
	if err != nil {
		return nil, locateSourceFault(err, in.set)
	}
	if slices.ContainsFunc(draft.Wanted.Spec.Manifests.From, func(from v1alpha1.ManifestSource) bool { return !source.IsGathered(from) }) {
		return nil, exitf(exitInvalid,
			"%s: spec.manifests.from names what only the hub has; give that Secret or ConfigMap with -f",
			in.set.Locate("spec.manifests.from"))
	}
	r.local = slices.Concat(in.credentials, draft.Stored, r.local)
	sources, err := in.readSources(ctx, r.gathering, draft.Wanted)
	if err != nil {
		return nil, err
	}
	spec, err := validate(ctx, nil, draft.Wanted, in.set, sources)
	if spec == nil {
		return nil, err
	}
	return spec, errors.Join(err, spec.locate(install.CheckSchema(draft.Wanted)))
}
