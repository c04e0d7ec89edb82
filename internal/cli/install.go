package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/version"
)

func newInstallCommand(o *options) *cobra.Command {
	var hubOptions install.HubOptions
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade the hub",
		Long: "Install or upgrade the hub: Slipway's kinds, its rights, the Domain `default` and, " +
			"unless --external, its Deployment.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&hubOptions.External, "external", false,
		"create no Deployment: you run the hub's process yourself")
	cmd.Flags().StringVar(&hubOptions.Image, "image", version.Image(), "the hub's image")
	cmd.MarkFlagsMutuallyExclusive("external", "image")
	limit := addTimeout(cmd, 2*time.Minute)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := o.connect(cmd)
		if err != nil {
			return err
		}
		err = limit.bound(cmd.Context(), func(ctx context.Context) error { return install.Hub(ctx, hub, hubOptions) })
		if err != nil {
			return err
		}
		resultf(cmd, "Slipway is installed")
		if hubOptions.External {
			notef(cmd, "Run `slipway hub` as the ServiceAccount %s/%s.", v1alpha1.SystemNamespace, v1alpha1.HubName)
		} else {
			notef(cmd, "Watch the hub start with `kubectl -n %s rollout status deployment/%s`.",
				v1alpha1.SystemNamespace, v1alpha1.HubName)
		}
		notef(cmd, "Add a cluster with `slipway join NAME --member-context CONTEXT`.")
		return noteExposedHub(cmd, hub)
	}
	return cmd
}

func newUninstallCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the hub, and leave every workload running",
		Long: "Remove the hub with all its Releases, Members and Domains. " +
			"Every workload keeps running in the members.",
		Args: cobra.NoArgs,
	}
	limit := addTimeout(cmd, 5*time.Minute)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := o.connect(cmd)
		if err != nil {
			return err
		}
		return limit.bound(cmd.Context(), func(ctx context.Context) error {
			remains, err := install.Uninstall(ctx, hub)
			for _, name := range slices.Sorted(maps.Keys(remains.Guarded)) {
				notef(cmd, "Guards may still hold node drains in %s, and so may divided budgets: %s.",
					name, humanize.Clean(remains.Guarded[name].Error()))
				notef(cmd, "Lift them with `slipway leave %s --member-context CONTEXT%s`.", name, remains.Fleets[name].Flag())
			}
			if err != nil {
				return err
			}
			resultf(cmd, "Slipway is uninstalled; every workload keeps running in the members")
			if len(remains.Members) > 0 {
				notef(cmd, "The agent's account and rights remain in: %s.", strings.Join(remains.Members, ", "))
				notef(cmd, "Remove them with `slipway leave NAME --member-context CONTEXT`.")
			}
			for _, name := range slices.Sorted(maps.Keys(remains.Fleets)) {
				notef(cmd, "For %s, add `--fleet %s`.", name, remains.Fleets[name])
			}
			return nil
		})
	}
	return cmd
}
