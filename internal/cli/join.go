package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/version"
)

// memberFlags choose the member's cluster.
type memberFlags struct{ kubeconfig, context string }

func addMemberFlags(cmd *cobra.Command, o *options) *memberFlags {
	f := &memberFlags{}
	cmd.Flags().StringVar(&f.context, "member-context", "", "kubeconfig context of the member's cluster")
	cmd.Flags().StringVar(&f.kubeconfig, "member-kubeconfig", "",
		"kubeconfig file of the member's cluster (default: the hub's)")
	complete := func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return f.options(o).completeContexts(cmd, args, prefix)
	}
	completeFlag(cmd, "member-context", complete)
	return f
}

func (f *memberFlags) given() bool { return f.context != "" || f.kubeconfig != "" }

func (f *memberFlags) options(hub *options) *options {
	return &options{kubeconfig: cmp.Or(f.kubeconfig, hub.kubeconfig), context: f.context}
}

type joinFlags struct {
	install.JoinOptions
	cluster               *memberFlags
	pull                  bool
	labels                []string
	toMember, toHub       routeFlags
	memberRoute, hubRoute install.Route
}

func newJoinCommand(o *options) *cobra.Command {
	var f joinFlags
	cmd := &cobra.Command{
		Use:   "join NAME --member-context CONTEXT",
		Short: "Make a cluster a member",
		Long: `Make a cluster a member. By default the hub reaches into it with a token made for that purpose.
With --pull an agent runs in the member and dials out, and the hub holds none of its credentials.
Joining again is safe: it brings the credentials, the address and the mode up to date.`,
		Example:           "  slipway join eu-1 --member-context prod-eu-1 --label env=prod --label region=eu",
		Args:              oneName("Member"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f.cluster = addMemberFlags(cmd, o)
	flags := cmd.Flags()
	flags.BoolVar(&f.pull, "pull", false, "run the agent in the member")
	flags.StringVar(&f.Owner, "owner", "", "give the member to this Domain alone; it cannot be changed later")
	flags.StringArrayVar(&f.labels, "label", nil, "label the member with `KEY=VALUE`; may be repeated")
	flags.Var((*fleetFlag)(&f.Fleet), "fleet",
		"a `NAME` for this hub's fleet in the cluster, so that it can be in others too")
	f.toMember.add(cmd, "member", "the hub reaches the member")
	f.toHub.add(cmd, "hub", "a pull agent reaches the hub")
	flags.BoolVar(&f.External, "external", false,
		"create no Deployment and do not wait: you run the agent's process yourself")
	flags.StringVar(&f.Image, "image", version.Image(), "with --pull, the agent's image")
	cmd.MarkFlagsMutuallyExclusive("external", "image")
	completeFlag(cmd, "owner", o.completeDomains)
	limit := addTimeout(cmd, 2*time.Minute)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return f.parse(cmd, args[0]) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return limit.bound(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, cmd, o) })
	}
	return cmd
}

func (f *joinFlags) parse(cmd *cobra.Command, name string) (err error) {
	f.Name, f.Mode = name, v1alpha1.MemberPush
	if f.pull {
		f.Mode = v1alpha1.MemberPull
	}
	if err := checkMemberName(name); err != nil {
		return err
	}
	switch {
	case !f.cluster.given():
		return errors.New("name the member's cluster with --member-context")
	case f.pull && f.toMember.given():
		return errors.New("--member-server has no use with --pull, nor have --member-ca and --member-proxy: " +
			"the hub never calls a pull member")
	case !f.pull && (f.toHub.given() || cmd.Flags().Changed("image")):
		return errors.New("--hub-ca, --hub-proxy, --hub-server and --image need --pull")
	case f.Owner != "" && len(validation.IsDNS1123Label(f.Owner)) > 0:
		return fmt.Errorf("--owner: %q cannot be the name of a Domain", f.Owner)
	}
	var errMember, errHub error
	f.memberRoute, errMember = f.toMember.parse()
	f.hubRoute, errHub = f.toHub.parse()
	f.Labels, err = parseLabels(f.labels)
	return errors.Join(errMember, errHub, err)
}

func checkMemberName(name string) error {
	if len(validation.IsDNS1123Label(v1alpha1.MemberNamespace(name))) > 0 {
		return fmt.Errorf("%q cannot be the name of a Member: use at most 48 characters, and no dot", name)
	}
	return nil
}

func parseLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--label %s: want KEY=VALUE", pair)
		}
		if key == v1alpha1.LabelMember {
			return nil, fmt.Errorf("--label %s: Slipway sets this label itself", pair)
		}
		problems := append(validation.IsQualifiedName(key),
			validation.IsValidLabelValue(value)...)
		if len(problems) > 0 {
			return nil, fmt.Errorf("--label %s: %s", pair, problems[0])
		}
		labels[key] = value
	}
	return labels, nil
}

func (f *joinFlags) run(ctx context.Context, cmd *cobra.Command, o *options) error {
	hub, err := o.connect(cmd)
	if err != nil {
		return err
	}
	cluster, err := f.cluster.options(o).connect(cmd)
	if err != nil {
		return fmt.Errorf("for the member: %w", err)
	}
	joined, err := install.Join(ctx,
		install.Cluster{Client: hub, Config: hub.config, Route: f.hubRoute},
		install.Cluster{Client: cluster, Config: cluster.config, Route: f.memberRoute},
		f.JoinOptions)
	if err != nil {
		return err
	}
	noteReplaced(cmd, joined.Replaced)
	if f.pull {
		f.toHub.noteCredential(cmd, joined.Credential)
	} else {
		f.toMember.noteCredential(cmd, joined.Credential)
	}
	if !f.External {
		if err := f.awaitReady(ctx, cmd, hub); err != nil {
			return err
		}
	}
	resultf(cmd, "member %s joined (%s)", f.Name, strings.ToLower(string(f.Mode)))
	return nil
}

func (f *joinFlags) awaitReady(ctx context.Context, cmd *cobra.Command, hub *connection) error {
	member := &v1alpha1.Member{}
	if err := hub.Get(ctx, client.ObjectKey{Name: f.Name}, member); err != nil {
		return err
	}
	progress := view.NewJournal(cmd.ErrOrStderr())
	waiting := "the hub has not reported on it"
	err := control.FollowMember(ctx, hub, member, control.Observer[*v1alpha1.Member]{
		Interrupted: progress.Interrupted,
		Changed: func(state *v1alpha1.Member) (bool, error) {
			ready := meta.FindStatusCondition(state.Status.Conditions, v1alpha1.ConditionReady)
			if ready != nil && state.Status.ObservedGeneration >= member.Generation {
				if ready.Status == metav1.ConditionTrue {
					return true, nil
				}
				waiting = humanize.Clean(cmp.Or(ready.Message, ready.Reason))
			}
			progress.Show(fmt.Sprintf("waiting for %s: %s", f.Name, waiting))
			return false, nil
		},
	})
	if err == nil {
		return nil
	}
	advice := "the hub runs and reaches the member (--member-server, --member-ca, --member-proxy)"
	if f.pull {
		advice = "the hub and the agent's pod run, and that the agent reaches the hub (--hub-server, --hub-ca, --hub-proxy)"
	}
	return fmt.Errorf("%s has joined but is not ready (%s); check that %s: %w", f.Name, waiting, advice, err)
}
