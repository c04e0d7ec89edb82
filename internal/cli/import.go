package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/convert"
	"slipway.dev/slipway/internal/source"
)

func newImportCommand(o *options) *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:   "import -f FILE|DIR|- ...",
		Short: "Turn other tools' objects into Slipway's kinds",
		Long: `Turn other tools' objects into Slipway's kinds, and print them. It calls no cluster.
Every field that could not be carried over is listed on standard error. An input whose result
a hub would refuse is refused. -n is the hub's namespace for a Rollout's Release.

  Kuscia: KusciaDeployment to Release, AppImage to Template, Domain to Domain
  Kruise Rollouts: Rollout to Release
  Argo Rollouts: Rollout to Release and Deployment, AnalysisTemplate to checks
  Milvus: Milvus to Release`,
		Example: "  slipway import -f deployment.yaml -f appimage.yaml > release.yaml",
	}
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil,
		"file or directory to read, or - for standard input; may be repeated")
	output := addFormat(cmd)
	cmd.Args = func(*cobra.Command, []string) error {
		if len(files) == 0 {
			return errors.New("name the objects with -f")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := source.ReadFiles(append(files, args...), cmd.InOrStdin())
		if err != nil {
			return &codedError{exitInvalid, err}
		}
		if set.Release != nil || len(set.Templates) > 0 {
			return exitf(exitInvalid, "the input has a Release or a Template, which needs no import: leave it out")
		}
		result, err := convert.Convert(set.Objects, o.namespace)
		if err != nil {
			return &codedError{exitInvalid, err}
		}
		for _, path := range set.Skipped {
			notef(cmd, "skipped %s", path)
		}
		for _, loss := range result.Losses {
			notef(cmd, "not carried over: %s", loss)
		}
		for _, advice := range result.Advice {
			notef(cmd, "note: %s", advice)
		}
		return encodeAll(cmd.OutOrStdout(), *output, result.Objects)
	}
	return cmd
}
