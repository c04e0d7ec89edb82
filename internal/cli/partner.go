package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/diff"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/partner"
)

func newPartnerCommand(root *options) *cobra.Command {
	o := &partnerOptions{options: root}
	cmd := &cobra.Command{
		Use:   "partner",
		Short: "Keep control of your own cluster in someone else's fleet",
		Long:  "These commands act on a partner's own cluster, and need no access to the hub.",
	}
	cmd.PersistentFlags().Var((*fleetFlag)(&o.fleet), "fleet",
		"your `NAME` for the hub's fleet, so that the cluster can be in others too")
	cmd.AddCommand(newAcceptCommand(o), newReviewCommand(o), newVerdictCommand(o, true), newVerdictCommand(o, false),
		newPartnerFreezeCommand(o, true), newPartnerFreezeCommand(o, false), newWithdrawCommand(o))
	return cmd
}

// partnerOptions choose a partner's cluster, and one of the fleets that it is in.
type partnerOptions struct {
	*options
	fleet v1alpha1.Fleet
}

// partner connects to a partner's cluster and reads its policy.
func (o *partnerOptions) partner(cmd *cobra.Command) (*connection, partner.Policy, error) {
	cluster, err := o.connect(cmd)
	if err != nil {
		return nil, partner.Policy{}, err
	}
	policy, err := partner.ReadPolicy(cmd.Context(), cluster, o.fleet)
	if apierrors.IsNotFound(err) {
		err = errors.New("this cluster has accepted no invitation; check --context")
		if advice := o.otherFleets(cmd, cluster); advice != "" {
			err = fmt.Errorf("this cluster has accepted no invitation for %s%s", o.fleet.Describe(), advice)
		}
	}
	return cluster, policy, err
}

// otherFleets returns the end of an error that a wrong --fleet may have caused. It is "" if the cluster is in no other
// fleet, or the user may not list them.
func (o *partnerOptions) otherFleets(cmd *cobra.Command, cluster *connection) string {
	all, _ := install.ReadMemberships(cmd.Context(), cluster)
	if !slices.ContainsFunc(all, func(m install.Membership) bool { return m.Fleet != o.fleet }) {
		return ""
	}
	return fmt.Sprintf("; the cluster is in %s; choose with --fleet", all)
}

// proposal is a stored proposal with the partner's verdict.
type proposal struct {
	partner.Proposal `json:",inline"`
	// State is Pending, Approved or Rejected.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

func listProposals(cmd *cobra.Command, o *partnerOptions) (*connection, []proposal, error) {
	cluster, _, err := o.partner(cmd)
	if err != nil {
		return nil, nil, err
	}
	stored, err := partner.List(cmd.Context(), cluster, o.fleet)
	proposals := make([]proposal, len(stored))
	for i, p := range stored {
		proposals[i] = proposal{Proposal: p, State: "Pending"}
		verdict, errVerdict := partner.ReadVerdict(cmd.Context(), cluster, o.fleet, p.ID)
		err = errors.Join(err, errVerdict)
		if verdict != nil {
			proposals[i].State = "Rejected"
			proposals[i].Reason = verdict.Reason
			if verdict.Approved {
				proposals[i].State = "Approved"
			}
		}
	}
	return cluster, proposals, err
}

// find accepts no abbreviated ID: someone could craft other content whose digest has the same prefix.
func (o *partnerOptions) find(cmd *cobra.Command, cluster *connection, proposals []proposal, id string) (proposal, error) {
	i := slices.IndexFunc(proposals, func(p proposal) bool { return p.ID == id })
	if i < 0 {
		return proposal{}, fmt.Errorf("there is no proposal %q; `slipway partner review%s` lists them%s",
			id, o.fleet.Flag(), o.otherFleets(cmd, cluster))
	}
	return proposals[i], nil
}

func newReviewCommand(o *partnerOptions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [ID]",
		Short: "List proposals, or show how one differs from what runs",
		Long: `List proposals, or show how one differs from what runs, with Secrets masked.
With an ID and -o, print its exact objects instead, Secrets included.`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, proposals, err := listProposals(cmd, o)
		switch {
		case err != nil:
			return err
		case len(args) == 1:
			return showProposal(cmd, o, cluster, proposals, args[0], *output)
		case *output != "":
			return encode(cmd.OutOrStdout(), *output, map[string][]proposal{"items": proposals})
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
		_, _ = fmt.Fprintln(table, "ID\tRELEASE\tSTATE\tRUNNING\tREASON")
		for _, p := range proposals {
			_, _ = fmt.Fprintf(table, "%s\t%s/%s\t%s\t%t\t%s\n",
				p.ID, p.Namespace, p.Release, p.State, p.Running, humanize.Clean(p.Reason))
		}
		return table.Flush()
	}
	return cmd
}

func showProposal(
	cmd *cobra.Command, o *partnerOptions, cluster *connection, proposals []proposal, id string, output format,
) error {
	proposed, err := o.find(cmd, cluster, proposals, id)
	if err != nil {
		return err
	}
	after, err := partner.Open(cmd.Context(), cluster, o.fleet, proposed.Proposal)
	if err != nil {
		return err
	}
	if output != "" {
		return encode(cmd.OutOrStdout(), output, listOf(after))
	}
	var before []*unstructured.Unstructured
	i := slices.IndexFunc(proposals, func(p proposal) bool { return p.Running && p.Work() == proposed.Work() })
	if i >= 0 {
		before, err = partner.Open(cmd.Context(), cluster, o.fleet, proposals[i].Proposal)
		if err != nil {
			return err
		}
	}
	changes, err := diff.Objects(before, after)
	if err != nil {
		return err
	}
	resultf(cmd, "%s for the Release %s/%s is %s: %s of %s", id, proposed.Namespace, proposed.Release,
		strings.ToLower(proposed.State), humanize.Plural(len(changes), "change"), humanize.Plural(len(after), "object"))
	for _, change := range changes {
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "\n%s %s\n%s",
			change.Action, humanize.Clean(change.Object.String()), escapeControls([]byte(change.Diff)))
	}
	return nil
}

func newVerdictCommand(o *partnerOptions, approved bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "approve ID",
		Short:             "Let this content, and no other, run in your cluster",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	verdict := partner.Verdict{Approved: approved}
	done := "approved"
	if !approved {
		cmd.Use = "reject ID --reason TEXT"
		cmd.Short = "Refuse this content, and tell the initiator why"
		done = "rejected"
		cmd.Flags().StringVar(&verdict.Reason, "reason", "", "what the initiator is told")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !approved && strings.TrimSpace(verdict.Reason) == "" {
			return exitf(exitInvalid, "give the initiator a --reason")
		}
		cluster, proposals, err := listProposals(cmd, o)
		if err != nil {
			return err
		}
		proposed, err := o.find(cmd, cluster, proposals, args[0])
		if err != nil {
			return err
		}
		verdict.Fleet, verdict.Payload = o.fleet, proposed.ID
		if err := install.SetTerms(cmd.Context(), cluster, verdict.Object()); err != nil {
			return err
		}
		resultf(cmd, "%s is %s", proposed.ID, done)
		return nil
	}
	return cmd
}

func newPartnerFreezeCommand(o *partnerOptions, frozen bool) *cobra.Command {
	cmd := &cobra.Command{Use: "freeze", Short: "Stop the agent from changing anything", Args: cobra.NoArgs}
	state := "frozen"
	if !frozen {
		cmd.Use = "thaw"
		cmd.Short = "Let the agent carry out orders again"
		state = "thawed"
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, policy, err := o.partner(cmd)
		if err != nil {
			return err
		}
		policy.Frozen = frozen
		if err := install.SetTerms(cmd.Context(), cluster, policy.Object()); err != nil {
			return err
		}
		resultf(cmd, "member %s is %s", policy.Member, state)
		return nil
	}
	return cmd
}

func newWithdrawCommand(o *partnerOptions) *cobra.Command {
	return &cobra.Command{
		Use: "leave", Short: "Remove the agent and its rights, and leave what runs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, policy, err := o.partner(cmd)
			if err != nil {
				return err
			}
			if err := install.Withdraw(cmd.Context(), cluster, policy); err != nil {
				return err
			}
			resultf(cmd, "member %s has left the fleet", policy.Member)
			value := "has no underscore"
			if policy.Fleet != "" {
				value = "starts with " + string(policy.Fleet) + "_"
			}
			notef(cmd, "What it ran is still in %s, with a label %s that %s. Others are another fleet's.",
				strings.Join(policy.Namespaces, ", "), v1alpha1.LabelReleaseNamespace, value)
			return nil
		},
	}
}
