package release

import (
	"fmt"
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
