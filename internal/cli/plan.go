package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/lint"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/preview"
)

type planFlags struct {
	inputFlags
	members string
	base    []string
	output  *format
}

func newPlanCommand(o *options) *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- ... | --chart CHART",
		Short: "Show what an apply would do, and write nothing",
		Long: "Show what an apply would do, and write nothing: " +
			`the diff, each member's replicas, what restarts and what is deleted,
and the steps in order, with the lowest ready count at each. With --members it calls no cluster.

Exit codes: 0 with or without changes, 2 invalid input, 3 the rollout would come to a stop.`,
		Example: "  slipway plan -f shop/\n  slipway plan -f shop/ --members fleet.yaml --base ../main/shop -o json",
	}
	f.add(cmd, o)
	cmd.Flags().StringVar(&f.members, "members", "", "plan offline, for the Members and Domains in this file")
	cmd.Flags().StringArrayVar(&f.base, "base", nil,
		"with --members, the input that is taken to be running; may be repeated (default: nothing runs)")
	f.output = addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(f.base) > 0 && f.members == "" {
			return exitf(exitInvalid, "--base needs --members; without both, the plan starts from what the hub has")
		}
		in, err := f.read(cmd, args, o.namespace)
		if err != nil {
			return err
		}
		plan := f.online
		if f.members != "" {
			plan = f.offline
		}
		p, err := plan(cmd, o, in)
		if err != nil {
			return err
		}
		p.Warnings = append(p.Warnings, lint.DroppedAnnotations(in.set)...)
		if *f.output != "" {
			err = encode(cmd.OutOrStdout(), *f.output, p)
		} else {
			err = view.Print(cmd.OutOrStdout(), view.Plan(p))
		}
		if err == nil && p.Blocked != nil {
			return exitf(exitFailed, "the rollout would stop: %s",
				humanize.Because(p.Blocked.Reason, p.Blocked.Message))
		}
		return err
	}
	return cmd
}

func (f *planFlags) online(cmd *cobra.Command, o *options, in *input) (*preview.Preview, error) {
	ctx, set := cmd.Context(), in.set
	hub, err := o.connect(cmd)
	if err != nil {
		return nil, err
	}
	change, spec, err := f.prepare(ctx, hub, in)
	if err != nil {
		return nil, err
	}
	spec.Release, err = change.Rehearse(ctx, hub)
	if err != nil {
		return nil, locateRejection(err, set)
	}
	fleet, err := readFleet(ctx, hub)
	if apierrors.IsForbidden(err) {
		return nil, errors.New(
			"a plan needs to read Members and Domains: ask for the ClusterRole slipway-viewer, or give --members")
	} else if err != nil {
		return nil, err
	}
	var current preview.Current
	if before := change.Before; before.UID != "" {
		current, err = readCurrent(ctx, hub, before)
		if err != nil {
			return nil, err
		}
		stored, err := templatesFor(ctx, hub, before, nil)
		if err != nil {
			return nil, err
		}
		differs := func(t manifest.Template) bool {
			return stored[t.Name] == nil || !equality.Semantic.DeepEqual(stored[t.Name].Spec, t.Spec)
		}
		spec.Applied = spec.Release.Generation == before.Generation && !slices.ContainsFunc(set.Templates, differs) &&
			!spec.sources.isNew
	}
	p, err := preview.Make(fleet, current, spec.Spec, time.Now())
	if err != nil {
		return nil, spec.locate(err)
	}
	p.Notes = append(p.Notes, slices.Concat(change.Undone, change.Kept, spec.warnings)...)
	return p, nil
}
