package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/version"
)

// maxInvitation is far more than a kubeconfig with a chain of certificates needs.
const maxInvitation = 1 << 20

type acceptFlags struct {
	terms      install.AcceptOptions
	file       string
	quota      map[string]string
	invitation *install.Invitation
}

func newAcceptCommand(o *partnerOptions) *cobra.Command {
	var f acceptFlags
	cmd := &cobra.Command{
		Use:   "accept -f INVITATION --allow NAMESPACE",
		Short: "Install the agent from an invitation, on your own terms",
		Long: "Install the agent in your cluster from an invitation. " +
			"It gets rights only in the namespaces that you allow,\n" +
			"which are put under the Pod Security level baseline. Run it again to change the terms.",
		Example: "  slipway partner accept -f invitation.yaml --allow bob --require-approval --quota pods=20",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "the invitation, or - for standard input")
	flags.StringArrayVar(&f.terms.Namespaces, "allow", nil,
		"a `NAMESPACE` that the agent may write in; may be repeated")
	flags.BoolVar(&f.terms.RequireApproval, "require-approval", false, "run nothing that you have not approved")
	flags.StringToStringVar(&f.quota, "quota", nil,
		"a ResourceQuota for each namespace, such as pods=20,requests.cpu=8")
	flags.BoolVar(&f.terms.External, "external", false, "create no Deployment: you run the agent's process yourself")
	flags.StringVar(&f.terms.Image, "image", version.Image(), "the agent's image")
	cmd.MarkFlagsMutuallyExclusive("external", "image")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return f.parse(cmd) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := o.connect(cmd)
		if err != nil {
			return err
		}
		f.terms.Fleet = o.fleet
		replaced, err := install.Accept(cmd.Context(), cluster, f.invitation, f.terms)
		if err != nil {
			return err
		}
		noteReplaced(cmd, replaced)
		resultf(cmd, "this cluster is the member %s, and allows the namespaces %s",
			f.invitation.Member, strings.Join(f.terms.Namespaces, ", "))
		return errors.Join(f.noteSharers(cmd, cluster), noteExposedHub(cmd, cluster))
	}
	return cmd
}

func (f *acceptFlags) noteSharers(cmd *cobra.Command, cluster *connection) error {
	for _, name := range f.terms.Namespaces {
		others, err := install.Sharers(cmd.Context(), cluster, f.terms.Fleet, name)
		if err != nil {
			return err
		}
		if len(others) > 0 {
			notef(cmd, "The namespace %s is shared with %s: a pod can read any Secret there, and every quota counts all pods.",
				name, others)
		}
	}
	return nil
}

// parse reads the invitation, and completes the terms from the flags.
func (f *acceptFlags) parse(cmd *cobra.Command) (err error) {
	f.invitation, err = readInvitation(cmd, f.file)
	if err != nil {
		return err
	}
	if len(f.terms.Namespaces) == 0 {
		return fmt.Errorf("name the namespaces that the agent may write in; this invitation is for --allow %s",
			humanize.Clean(f.invitation.Domain))
	}
	slices.Sort(f.terms.Namespaces)
	f.terms.Namespaces = slices.Compact(f.terms.Namespaces)
	f.terms.Quota = corev1.ResourceList{}
	for _, name := range f.terms.Namespaces {
		err = errors.Join(err, checkDomainName("--allow", name))
	}
	for name, text := range f.quota {
		amount, errParse := resource.ParseQuantity(text)
		if errParse != nil {
			err = errors.Join(err, fmt.Errorf("--quota %s=%s: want a quantity such as 20 or 8Gi", name, text))
		}
		f.terms.Quota[corev1.ResourceName(name)] = amount
	}
	return err
}

func readInvitation(cmd *cobra.Command, file string) (*install.Invitation, error) {
	in := cmd.InOrStdin()
	switch file {
	case "":
		return nil, errors.New("name the invitation with -f")
	case "-":
	default:
		f, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		in = f
	}
	data, err := io.ReadAll(io.LimitReader(in, maxInvitation))
	if err != nil {
		return nil, err
	}
	invitation := &install.Invitation{}
	// Not strict: a newer hub may have written more fields.
	if yaml.Unmarshal(data, invitation) != nil {
		// Drop the parser's error, which may quote the credential.
		return nil, fmt.Errorf("%s: it is not an invitation made by `slipway invite`", file)
	}
	if err := errors.Join(invitation.Check(), checkMemberName(invitation.Member)); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return invitation, nil
}
