package cli

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/await"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/humanize"
)

type applyFlags struct {
	inputFlags
	wait   *waitFlags
	output *format
}

func newApplyCommand(o *options) *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply -f FILE|DIR|- ... | --chart CHART",
		Short: "Release manifests to the fleet",
		Long: "Release manifests to the fleet. " +
			"They are taken as they are, with or without a Release document among them.\n" +
			"Without one, --name names the Release: a new one gets all defaults, " +
			"and an existing one keeps its settings.",
		Example: "  slipway apply -f release.yaml -f manifests/ --wait\n" +
			"  slipway apply --chart ./chart --values production.yaml --name shop",
	}
	f.add(cmd, o)
	f.wait = addWaitFlags(cmd)
	f.output = addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := f.read(cmd, args, o.namespace)
		if err != nil {
			return err
		}
		hub, err := o.connect(cmd)
		if err != nil {
			return err
		}
		return f.wait.limit.bound(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, cmd, hub, in) })
	}
	return cmd
}

func (f *applyFlags) run(ctx context.Context, cmd *cobra.Command, hub *connection, in *input) error {
	set := in.set
	change, err := f.check(ctx, cmd, hub, in)
	if err != nil {
		return err
	}
	if err := applyTemplates(ctx, cmd, hub, change, set); err != nil {
		return err
	}
	release, err := change.Commit(ctx, hub)
	if err != nil {
		return locateRejection(err, set)
	}
	if err := change.Prune(ctx, hub, time.Now()); err != nil {
		notef(cmd, "warning: older manifests were not cleared away: %v", err)
	}
	if *f.output == "" {
		resultf(cmd, "release %s %s", release.Name, outcome(change.Before, release))
	} else if err := encode(cmd.OutOrStdout(), *f.output, forPrinting(release)); err != nil {
		return err
	}
	for _, undone := range change.Undone {
		notef(cmd, "%s", humanize.Clean(undone))
	}
	if release.Status.HeldRevision != "" && !f.wait.enabled && release.Generation == change.Before.Generation {
		notef(cmd, "%s", view.Hold(release))
	}
	if release.Spec.Paused {
		notef(cmd, "%s is paused; `slipway resume %s` lets it roll out", release.Name, control.Argument(release))
	}
	if !f.wait.enabled {
		return nil
	}
	w := &await.Waiter{Start: release, Wrote: true, WantsSpec: true}
	if *f.output != "" {
		// Standard output holds the object, and nothing else.
		_, err := follow(ctx, cmd, hub, w)
		return err
	}
	return waitFor(ctx, cmd, hub, w)
}

// check returns the change, unless the hub would refuse it.
func (f *applyFlags) check(ctx context.Context, cmd *cobra.Command, hub *connection, in *input) (*control.Change, error) {
	change, spec, err := f.prepare(ctx, hub, in)
	if _, unreachable := errors.AsType[unreachableError](err); unreachable {
		notef(cmd, "warning: the hub is left to check the content, which cannot be read from here: %s", humanize.Clean(err.Error()))
		return change, nil
	} else if err != nil {
		return nil, err
	}
	if err := checkServed(ctx, cmd, hub, spec); err != nil {
		return nil, err
	}
	for _, notice := range append(spec.notices(change.Before), change.Kept...) {
		notef(cmd, "%s", notice)
	}
	return change, nil
}

func outcome(before, after *v1alpha1.Release) string {
	switch {
	case before.UID != after.UID:
		return "created"
	case before.Generation == after.Generation && maps.Equal(before.Labels, after.Labels) &&
		maps.Equal(before.Annotations, after.Annotations):
		return "unchanged"
	}
	return "configured"
}
