package plan

// Placement for single writers, whose data is where they ran.

// pinnedToData reports whether a subject is a single writer that runs in only some of its candidates, so that it
// matters which.
func (sub *subject) pinnedToData() bool { return sub.Pinned && sub.MaxMembers > 0 }

// lookForData has a new ledger ask the candidates of its single writers what they run, and reports whether it asked
// any. The Release may be older than the ledger, on a hub that has been rebuilt.
func lookForData(s *snapshot, subjects []*subject) (asked bool) {
	if !s.installing() || len(s.ledger.Members) > 0 {
		return false
	}
	sharedObjects := subjects[0]
	for _, sub := range subjects {
		if !sub.pinnedToData() || len(sub.Candidates) <= int(sub.MaxMembers) {
			continue
		}
		for _, c := range sub.Candidates {
			if m := s.members[c.Member]; !m.Silent {
				admit(s, sharedObjects, m)
				m.askForReport()
				m.trusted = false
				asked = true
			}
		}
	}
	if asked {
		beginSync(s)
	}
	return asked
}

// hasData reports whether a member runs a single writer that the ledger has never placed.
func hasData(s *snapshot, sub *subject, m *member) bool {
	if !sub.pinnedToData() || !s.installing() {
		return false
	}
	w := sub.workloadIn(m)
	return w != nil && w.Since == 0 && len(w.Cells) > 0
}
