package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/await"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/render"
)

func newSetCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{Use: "set", Short: "Change one thing in a Release", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(newSetImageCommand(o))
	return cmd
}

func newSetImageCommand(o *options) *cobra.Command {
	cmd := releaseCommand(o, "image", "Replace images in a Release, whatever its sources are")
	cmd.Use += " IMAGE=NEW..."
	cmd.Long = cmd.Short + `. IMAGE is a name without its tag.
IMAGE:TAG and IMAGE@DIGEST keep the name, and IMAGE- goes back to what the manifests say.`
	cmd.Example = "  slipway set image shop registry.example/shop=registry.example/shop:1.5 --wait\n" +
		"  slipway set image shop registry.example/shop:1.5"
	var images []v1alpha1.Image
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) < 2 {
			return errors.New("name a Release, and at least one IMAGE=NEW")
		}
		for _, argument := range args[1:] {
			image, err := parseImage(argument)
			if err != nil {
				return fmt.Errorf("%q: %w", argument, err)
			}
			images = append(images, image)
		}
		return checkName("Release", args[0])
	}
	return steer(o, cmd, func(ctx context.Context, hub *connection, w *await.Waiter) error {
		before := w.Start.DeepCopy()
		if err := control.SetImages(ctx, hub, w.Start, images); err != nil {
			return locateRejection(err, &manifest.Set{})
		}
		w.Wrote, w.WantsSpec = true, true
		resultf(cmd, "release %s %s", before.Name, outcome(before, w.Start))
		return nil
	})
}

func parseImage(argument string) (image v1alpha1.Image, err error) {
	old, replacement, replaces := strings.Cut(argument, "=")
	image.Name, image.NewTag, image.Digest = render.SplitImage(old)
	pinned := image.Name != old
	switch {
	case image.Name == "" || strings.HasSuffix(argument, ":") || strings.HasSuffix(argument, "@") || strings.HasSuffix(argument, "="):
		// Most likely a variable is not set.
		return image, errors.New("a name, a tag or a digest is empty")
	case replaces && pinned:
		return image, fmt.Errorf("name the image without its tag, as %s", image.Name)
	case replaces:
		image.NewName, image.NewTag, image.Digest = render.SplitImage(replacement)
		if image.NewTag+image.Digest == "" && !strings.Contains(image.NewName, "/") {
			return image, fmt.Errorf("that would rename the image; %s:%s sets its tag", old, replacement)
		}
	case !pinned && strings.HasSuffix(old, "-"):
		image.Name = strings.TrimSuffix(old, "-")
	case !pinned:
		return image, errors.New("want IMAGE=NEW, IMAGE:TAG or IMAGE@DIGEST")
	}
	return image, nil
}
