// Package cli is Slipway's command line.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/source/gather"
)

// Main runs one command line, whose first word is the program's name, and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	gather.ServeChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	root := newRootCommand(&options{})
	program := strings.TrimSuffix(filepath.Base(args[0]), ".exe")
	args = args[1:]
	if strings.HasPrefix(program, "kubectl") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl slipway"}
	}
	if strings.HasPrefix(program, "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	classifyErrors(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	code, message := explain(cmd, err)
	_, _ = fmt.Fprintln(stderr, humanize.CleanLines(message))
	return code
}

func newRootCommand(o *options) *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Release one application across many Kubernetes clusters",
		Long: `Slipway releases one application across many Kubernetes clusters, under one fleet-wide budget.

Exit codes: 0 done, 1 error, 2 invalid input, 3 failed, refused or rolled back,
4 waiting for an approval, 5 timed out, 6 superseded.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	o.addFlags(root)
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group("release", "Release an application:",
		newPlanCommand(o), newApplyCommand(o), newSetCommand(o), newPromoteCommand(o), newStatusCommand(o),
		newWaitCommand(o), newHistoryCommand(o), newDeleteCommand(o), newImportCommand(o), newExportCommand(o), newUICommand(o))
	group("steer", "Steer a rollout:",
		newApproveCommand(o), newAbortCommand(o), newRetryCommand(o), newPauseCommand(o), newResumeCommand(o),
		newRestartCommand(o), newRollbackCommand(o))
	group("fleet", "Manage the fleet:",
		newInstallCommand(o), newUninstallCommand(o), newJoinCommand(o), newInviteCommand(o), newLeaveCommand(o),
		newCordonCommand(o), newUncordonCommand(o), newDrainCommand(o), newFreezeCommand(o), newThawCommand(o),
		newPartnerCommand(o))
	group("serve", "Run Slipway itself:", newHubCommand(o), newAgentCommand(o))
	root.AddCommand(newVersionCommand())
	return root
}

// Commands returns the tree of commands, for the reference that is generated from it.
func Commands() *cobra.Command { return newRootCommand(&options{}) }
