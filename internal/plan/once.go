package plan

import (
	"slices"

	"slipway.dev/slipway/internal/ledger"
)

// A Job under Split runs once for the Release, in the earliest wave that can have it. Only the ledger knows that it has
// run: a member that it moved to would run it again.

// keptRuns bounds the completions that the ledger remembers of one Job.
const keptRuns = 32

func (sub *subject) runsOnce() bool { return sub.job && sub.Split }

// isRunning reports whether a Job has been ordered and has not ended. A drain waits for that.
func isRunning(w *ledger.WorkloadState) bool {
	main := w.Main()
	return main != nil && main.Ordered > 0 && !main.Complete && main.Reason == ""
}

// hostsOfJob returns the candidates that a Job which runs once may be placed in, and its count there.
func hostsOfJob(s *snapshot, job *subject, eligible []Candidate) ([]Candidate, int32) {
	recordJobRuns(s, job)
	revision := s.ledger.Attempt.Revision
	if s.ledger.Attempt.Reverted() || job.outgoing {
		revision = s.ledger.Stable()
	}
	hashIn := func(m *member) string { return s.definition(m.Versions[revision], job.workload).Hash }
	if i := slices.IndexFunc(eligible, func(c Candidate) bool {
		w := job.workloadIn(s.members[c.Member])
		return w != nil && w.Share > 0 && w.Main() != nil && w.Main().Hash == hashIn(s.members[c.Member])
	}); i >= 0 {
		return eligible[i : i+1], job.Count
	}

	// Overrides may give it another hash in each member, and the member that ran it may have left.
	ran := s.ledger.Ran[job.workload]
	if slices.Contains(ran, runOf(revision)) ||
		slices.ContainsFunc(s.members, func(m *member) bool { return slices.Contains(ran, hashIn(m)) }) {
		return eligible, 0
	}
	return inEarliestWave(s, eligible), job.Count
}

// inEarliestWave returns the candidates of the first wave that has one with a weight.
func inEarliestWave(s *snapshot, candidates []Candidate) []Candidate {
	waves := s.ledger.Attempt.Waves
	if s.installing() {
		waves = s.in.Waves
	}
	waveOf := waveFinder(waves)
	byWave := make([][]Candidate, len(waves)+1)
	for _, c := range candidates {
		m := s.members[c.Member]
		wave := waveOf(m.Labels)
		if m.state != nil && m.state.Wave >= 0 && !s.installing() {
			wave = m.state.Wave
		}
		if !m.Cordoned && !m.suspended() && c.Weight > 0 {
			byWave[wave] = append(byWave[wave], c)
		}
	}
	if i := slices.IndexFunc(byWave, func(in []Candidate) bool { return len(in) > 0 }); i >= 0 {
		return byWave[i]
	}
	return candidates
}

// runOf is how Ledger.Ran names a revision whose Job has completed.
func runOf(revision string) string { return "revision-" + revision }

// recordJobRuns remembers the completions of a Job that runs once.
func recordJobRuns(s *snapshot, job *subject) {
	l := s.ledger
	for m := range s.tracked {
		w := job.workloadIn(m)
		if w == nil {
			continue
		}
		c := w.Main()
		if c == nil || !c.Complete || c.Available == 0 || slices.Contains(l.Ran[job.workload], c.Hash) {
			continue
		}
		if l.Ran == nil {
			l.Ran = map[string][]string{}
		}
		runs := appendBounded(l.Ran[job.workload], runOf(ledger.RevisionOf(c.Version)), keptRuns)
		l.Ran[job.workload] = appendBounded(runs, c.Hash, keptRuns)
	}
}

// forgetPastRuns keeps a member that is given such a Job from running the stable revision's until its wave comes.
func forgetPastRuns(s *snapshot, job *subject) {
	for m := range s.tracked {
		w := job.workloadIn(m)
		if w == nil || w.Baseline.Hash == "" || w.Cell(w.Baseline.Hash, false) != nil {
			continue
		}
		if w.Baseline.Hash != s.definition(s.ledger.Attempt.Goal(m.state), job.workload).Hash {
			w.Baseline, w.Behind = ledger.WorkloadVersion{}, false
		}
	}
}
