package cli

import (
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
	if p.sources.warning != nil {
		notices = append(notices, p.sourceWarning())
	}
	for i := range notices {
		notices[i] = humanize.Clean(notices[i])
	}
	return notices
}

func (p *candidate) sourceWarning() string {
	return "warning: the content that the hub fetched last stands in for " + p.sources.warning.Error()
}
