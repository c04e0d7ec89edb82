package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/await"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source/gather"
)

func newPromoteCommand(o *options) *cobra.Command {
	cmd := releaseCommand(o, "promote", "Give a Release the content that has completed in another")
	cmd.Use += " --from OTHER"
	cmd.Long = cmd.Short + `: its sources and images, without its placement and overrides.
The Release stays at that revision until the next promotion, and rolls it out through its own gates.`
	cmd.Example = "  slipway promote shop-production --from shop-staging --wait"
	var from v1alpha1.ReleaseSource
	cmd.Flags().StringVar(&from.Name, "from", "", "the `RELEASE` in the same namespace to take the content from")
	cmd.Flags().StringVar(&from.Revision, "revision", "", "one of its completed revisions (default: the one that it runs)")
	follows := cmd.Flags().Bool("follow", false, "pin no revision: take each one that completes there from now on")
	cmd.MarkFlagsMutuallyExclusive("revision", "follow")
	completeFlag(cmd, "from", o.completeName("Release"))
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case from.Name == "":
			return errors.New("name the Release to take the content from with --from")
		case cmd.Flags().Changed("revision") && from.Revision == "":
			return errors.New("--revision is empty; `slipway history` lists the revisions")
		}
		return checkName("Release", from.Name)
	}
	return steer(o, cmd, func(ctx context.Context, hub *connection, w *await.Waiter) error {
		r := w.Start
		revision, err := promotable(ctx, hub, r, from, *follows)
		if err != nil {
			return err
		}
		if !*follows {
			from.Revision = revision
		}
		dropped, err := control.Promote(ctx, hub, r, from)
		if err != nil {
			return err
		}
		w.Wrote, w.WantsSpec = true, true
		resultf(cmd, "release %s takes revision %s of %s", r.Name, revision, from.Name)
		if len(dropped) > 0 {
			notef(cmd, "that replaces %s", strings.Join(dropped, ", and "))
		}
		return nil
	})
}

// promotable returns the revision that a Release would take, or why it may not.
func promotable(ctx context.Context, hub client.Client, r *v1alpha1.Release, from v1alpha1.ReleaseSource, follows bool) (string, error) {
	other := &v1alpha1.Release{}
	if err := hub.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: from.Name}, other); err != nil {
		return "", fmt.Errorf("--from: %w", err)
	}
	following := r.DeepCopy()
	following.Spec.Manifests.From = []v1alpha1.ManifestSource{{Release: &from}}
	if err := checkCycles(ctx, hub, following); err != nil {
		return "", &codedError{exitInvalid, err}
	}
	state, err := release.Open(other.Status.Ledger)
	if err != nil {
		return "", err
	}
	revision, err := gather.Promotable(state.Ledger, from.Revision)
	if err != nil {
		return "", control.Refusef("nothing is promoted from %s: %v", from.Name, err)
	}
	// A pipeline that has just applied there must not take older content for what it has applied.
	behind := other.Status.SpecRevision != revision || other.Status.ObservedGeneration < other.Generation
	if behind && from.Revision == "" && !follows {
		return "", control.Refusef("the latest spec of %s has not completed there; --revision %s promotes what it runs", from.Name, revision)
	}
	return revision, nil
}

// checkCycles sees the Releases that the user may read. The hub sees all.
func checkCycles(ctx context.Context, hub client.Reader, r *v1alpha1.Release) error {
	return release.CheckCycles(r, func(key types.NamespacedName) *v1alpha1.Release {
		other := &v1alpha1.Release{}
		if hub.Get(ctx, key, other) != nil {
			return nil
		}
		return other
	})
}
