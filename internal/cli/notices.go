package cli

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/humanize"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

// notices says what Slipway does not do as the manifests ask. before is the Release as the hub has it.
func (p *candidate) notices(before *v1alpha1.Release) []string {
	notices := render.HookNotices(render.Format, p.Objects)
	if state, err := release.Open(before.Status.Ledger); len(notices) > 0 && err == nil && state.Spec != nil {
		// Content that has not changed keeps its revision, and that revision's rules.
		first, _, err := render.Surroundings{Templates: p.Templates}.SnapshotAs(1, p.Release, p.Objects)
		if err == nil && first.ID == state.Spec.Revision {
			notices = render.HookNotices(first.Format, p.Objects)
		}
	}
	notices = append(notices, render.UnusedImages(p.Release.Spec.Images, p.Objects, p.Fetched, render.ComponentImages(&p.Release.Spec)...)...)
	notices = append(notices, p.warnings...)
	for i := range notices {
		notices[i] = humanize.Clean(notices[i])
	}
	return notices
}

func missingDependencies(ctx context.Context, hub client.Reader, r *v1alpha1.Release) (warnings []string) {
	for _, d := range release.DependsOn(r) {
		if key := (client.ObjectKey{Namespace: d.Namespace, Name: d.Name}); apierrors.IsNotFound(hub.Get(ctx, key, &v1alpha1.Release{})) {
			warnings = append(warnings, "warning: spec.dependsOn names "+key.String()+", which does not exist; no member is entered until it does")
		}
	}
	return warnings
}
