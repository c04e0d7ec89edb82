package cli

import (
	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
)

// fleetFlag is the value of --fleet.
type fleetFlag v1alpha1.Fleet

func (f *fleetFlag) Type() string   { return "string" }
func (f *fleetFlag) String() string { return string(*f) }

func (f *fleetFlag) Set(text string) error {
	*f = fleetFlag(text)
	return v1alpha1.Fleet(text).Check()
}

// noteReplaced is for someone who has meant to add a fleet, and has left out --fleet.
func noteReplaced(cmd *cobra.Command, former *install.Membership) {
	if former != nil {
		notef(cmd, "warning: this replaces the cluster's agent for %s. A Release that you apply now takes over the former hub's "+
			"of that name, and removes what it lacks.", humanize.Clean(former.String()))
		notef(cmd, "To keep the cluster under both hubs, apply nothing, and see \"A forgotten --fleet\" in docs/fleets.md.")
	}
}

func noteExposedHub(cmd *cobra.Command, cluster *connection) error {
	exposed, err := install.ExposesHub(cmd.Context(), cluster)
	if exposed {
		notef(cmd, "Your hub shares %s with the agent of another's fleet, which can read its Secrets. "+
			"To part them, leave that fleet and accept again with --fleet.", v1alpha1.SystemNamespace)
	}
	return err
}
