package release

import (
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/condition"
)

// listNotices returns the notices that fit in a status, and counts the rest. They may be another organisation's text.
func listNotices(all []v1alpha1.Notice) (listed []v1alpha1.Notice, omitted int32) {
	for _, notice := range all[:min(len(all), maxNotices)] {
		notice.Message = condition.Printable(notice.Message)
		listed = append(listed, notice)
	}
	return listed, int32(len(all) - len(listed))
}

// NoticeText words a notice, with the members that have it.
func NoticeText(n v1alpha1.Notice) string {
	if len(n.Members) == 0 {
		return n.Message
	}
	members := strings.Join(n.Members, ", ")
	if n.OmittedMembers > 0 {
		members += fmt.Sprintf(" and %d more", n.OmittedMembers)
	}
	return fmt.Sprintf("%s (in %s)", n.Message, members)
}

// NoticeTexts words all the notices of a status.
func NoticeTexts(status v1alpha1.ReleaseStatus) (texts []string) {
	for _, notice := range status.Notices {
		texts = append(texts, NoticeText(notice))
	}
	if status.OmittedNotices > 0 {
		texts = append(texts, fmt.Sprintf("%d more are not listed; each member's Work has its own in status.notices",
			status.OmittedNotices))
	}
	return texts
}

// hubNotices are those of a Release with plain objects that no member has given.
func hubNotices(r *v1alpha1.Release, out Outcome) (notices []v1alpha1.Notice) {
	if r.Spec.Manifests.Objects() == nil {
		return nil
	}
	add := func(message string) {
		notices = append(notices, v1alpha1.Notice{Message: message, Members: []string{}})
	}
	for _, message := range out.OnHub {
		add(message)
	}
	if out.Spec == nil || out.Spec.Generation != r.Generation {
		return notices
	}
	for i, entry := range r.Spec.Components {
		if !slices.ContainsFunc(out.Spec.Policies, func(p Policy) bool { return p.Name == entry.Name }) {
			add(fmt.Sprintf("spec.components[%d] has no effect while there is no workload %q", i, entry.Name))
		}
	}
	return notices
}
