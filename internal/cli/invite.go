package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/install"
)

func newInviteCommand(o *options) *cobra.Command {
	var (
		invite install.InviteOptions
		labels []string
		toHub  routeFlags
		route  install.Route
	)
	cmd := &cobra.Command{
		Use:   "invite NAME --owner DOMAIN",
		Short: "Write an invitation for a partner's cluster",
		Long: `Write an invitation for a partner's cluster to standard output. The partner installs from it with
` + "`slipway partner accept`" + `, and the hub never holds its credentials. The file holds a credential for
the hub: hand it over as you would a password. The command says when that expires, which is after
30 days unless the hub grants less.`,
		Example: "  slipway invite bob-1 --owner bob --initiator alice > invitation.yaml",
		Args:    oneName("Member"), ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.StringVar(&invite.Domain, "owner", "", "the partner's `DOMAIN`, which is created if there is none")
	flags.StringArrayVar(&invite.Initiators, "initiator", nil,
		"a `DOMAIN` that may place parties in the new Domain; may be repeated")
	flags.StringArrayVar(&labels, "label", nil, "label the member with `KEY=VALUE`; may be repeated")
	toHub.add(cmd, "hub", "the partner's agent reaches the hub")
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		invite.Name = args[0]
		invite.Labels, err = parseLabels(labels)
		var errRoute error
		route, errRoute = toHub.parse()
		return errors.Join(err, checkMemberName(invite.Name), errRoute, checkDomainName("--owner", invite.Domain))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := o.connect(cmd)
		if err != nil {
			return err
		}
		invitation, err := install.Invite(cmd.Context(),
			install.Cluster{Client: hub, Config: hub.config, Route: route}, invite)
		if err != nil {
			return err
		}
		toHub.noteCredential(cmd, invitation.Credential())
		return encode(cmd.OutOrStdout(), "yaml", invitation)
	}
	return cmd
}

func checkDomainName(flag, name string) error {
	if v1alpha1.IsReservedNamespace(name) || len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%s: %q cannot be the name of a Domain or its namespace", flag, name)
	}
	return nil
}
