package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/release"
)

type leaveFlags struct {
	cluster *memberFlags
	fleet   v1alpha1.Fleet
	force   bool
	limit   *timeout
}

func newLeaveCommand(o *options) *cobra.Command {
	var f leaveFlags
	cmd := memberCommand(o, "leave", "Drain a member and take it out of the fleet")
	cmd.Long = `Drain a member and take it out of the fleet. With --member-context, the agent and its rights are then
removed from the cluster; that also works for a member that the hub no longer has.`
	f.cluster = addMemberFlags(cmd, o)
	cmd.Flags().BoolVar(&f.force, "force", false, "do not wait for the member to be cleaned up; what runs there stays")
	cmd.Flags().Var((*fleetFlag)(&f.fleet), "fleet",
		"with --member-context, the fleet's `NAME` in that cluster (default: the Member's)")
	f.limit = addTimeout(cmd, removalTimeout)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("fleet") && !f.cluster.given() {
			return errors.New("--fleet needs --member-context")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.run(cmd, o, args[0]) }
	return cmd
}

func (f *leaveFlags) run(cmd *cobra.Command, o *options, name string) error {
	hub, member, err := o.member(cmd, name)
	if f.cluster.given() && (apierrors.IsNotFound(err) || meta.IsNoMatchError(err)) {
		member, err = nil, nil
	}
	if err != nil {
		return err
	}
	if !f.cluster.given() {
		if err := f.depart(cmd, hub, member); err != nil {
			return err
		}
		notef(cmd, "Remove the agent and its rights from the cluster with `slipway leave %s --member-context CONTEXT%s`.",
			name, member.Spec.Fleet.Flag())
		return nil
	}
	departure := install.Departure{Name: name, Member: member}
	if cmd.Flags().Changed("fleet") {
		departure.Fleet = &f.fleet
	}
	var fleet v1alpha1.Fleet
	cluster, err := f.cluster.options(o).connect(cmd)
	if err == nil {
		fleet, err = departure.Check(cmd.Context(), cluster)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was changed, and without --member-context only the hub is needed", err)
	}
	if member != nil {
		if err := f.depart(cmd, hub, member); err != nil {
			return err
		}
	}
	if err := install.RemoveAgent(cmd.Context(), cluster, fleet); err != nil {
		return err
	}
	resultf(cmd, "the agent and its rights are removed from %s", name)
	return nil
}

func (f *leaveFlags) depart(cmd *cobra.Command, hub *connection, member *v1alpha1.Member) error {
	return f.limit.bound(cmd.Context(), func(ctx context.Context) error {
		var abandoned []string
		if f.force {
			var err error
			abandoned, err = releasesIn(ctx, hub, member.Name)
			if err != nil {
				return err
			}
			if err := control.Abandon(ctx, hub, member); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		if err := control.Delete(ctx, hub, member); client.IgnoreNotFound(err) != nil {
			return err
		}
		last, err := followDeparture(ctx, cmd, hub, member, func(*v1alpha1.Member) bool { return false })
		if !errors.Is(err, control.ErrDeleted) {
			advice := fmt.Sprintf("It goes on leaving; `slipway leave %s --force` leaves behind what still runs there",
				member.Name)
			if f.force {
				advice = "Check that the hub is running"
			}
			return fmt.Errorf("%s has not left:%s\n%s: %w", member.Name, indented(blockers(last)), advice, err)
		}
		resultf(cmd, "member %s left", member.Name)
		for _, objects := range abandoned {
			resultf(cmd, "may stay behind in %s: %s", member.Name, objects)
		}
		return nil
	})
}

// releasesIn lists what a member last reported. It reads the Works, since a Member's status lists Releases only in a
// drain.
func releasesIn(ctx context.Context, hub client.Client, member string) ([]string, error) {
	var works v1alpha1.WorkList
	if err := hub.List(ctx, &works, client.InNamespace(v1alpha1.MemberNamespace(member))); err != nil {
		return nil, fmt.Errorf("list what runs in %s: %w", member, err)
	}
	var releases []string
	for _, work := range works.Items {
		if work.Spec.Domain != nil || work.Spec.For != "" || work.Spec.Lookup != nil {
			continue
		}
		pods := int(release.RunningPods(work.Status))
		releases = append(releases, fmt.Sprintf("the objects of %s, with %s",
			strings.Replace(work.Name, ".", "/", 1), humanize.Plural(pods, "pod")))
	}
	return releases, nil
}
