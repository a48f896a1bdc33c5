//go:build linux

package durability

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A counter is a kind of thing that happens in the soak, as the summary names it.
type counter string

const (
	kills          counter = "daemon kills"
	earlyKills     counter = "of them before it listened"
	errands        counter = "tasks with a question"
	notes          counter = "notes"
	stops          counter = "stops"
	jobsInTime     counter = "timed jobs in time"
	landed         counter = "landings"
	refused        counter = "commands refused a landing"
	personsCommits counter = "commits by the person"
	stepKills      counter = "steps killed"
	restarts       counter = "service restarts"
	remoteErrands  counter = "tasks on a host"
	notesToHosts   counter = "notes to a host"
	notesFromHosts counter = "notes from a host"
	remoteLanded   counter = "landings from a host"
	remoteRestarts counter = "service restarts on a host"
	cuts           counter = "cuts"
	relayKills     counter = "relay kills"
	sentBack       counter = "landings sent back"
	reminders      counter = "reminders"
	extraCalm      counter = "seconds without kills for overdue work"
	askedAgain     counter = "landings asked for again"
	worktreesKept  counter = "landed worktrees cleared by hand"
	allEvents      counter = "events"
)

var (
	localCounters  = []counter{kills, earlyKills, errands, notes, stops, jobsInTime, landed, personsCommits, stepKills, restarts}
	remoteCounters = []counter{remoteErrands, notesToHosts, notesFromHosts, remoteLanded, remoteRestarts, cuts, relayKills}
	// otherCounters need not grow, and some are known only at the end.
	otherCounters = []counter{refused, extraCalm, askedAgain, worktreesKept, sentBack, reminders, allEvents}
)

type tally struct {
	mu     sync.Mutex
	counts map[counter]int
}

func (t *tally) add(c counter, n int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[c] += n
	return t.counts[c]
}

func (t *tally) count(c counter)     { t.add(c, 1) }
func (t *tally) total(c counter) int { return t.add(c, 0) }

// countAt also counts the second if the place is another machine.
func (t *tally) countAt(p *place, anywhere, remote counter) {
	if t.count(anywhere); p.host != "" {
		t.count(remote)
	}
}

func (s *soak) counters() []counter {
	if len(s.hosts) == 0 {
		return localCounters
	}
	return slices.Concat(localCounters, remoteCounters)
}

func (s *soak) summary() string {
	var words []string
	for _, c := range slices.Concat(s.counters(), otherCounters) {
		if n := s.total(c); n > 0 || !slices.Contains(otherCounters, c) {
			words = append(words, fmt.Sprint(n, " ", c))
		}
	}
	return fmt.Sprintf("%s, in %s", strings.Join(words, ", "), time.Since(s.began).Round(time.Second))
}

const (
	killsPerLine = 500
	// killsPerProgress is how many kills any kind of work or trouble may take to happen again.
	killsPerProgress = 2000
)

// reportProgress follows each kill. Earlier has the counts of the last time that it judged them.
func (s *soak) reportProgress(earlier map[counter]int) {
	killed := s.total(kills)
	if killed%killsPerLine == 0 || killed == *soakKills {
		s.t.Log(s.summary())
	}
	if killed%killsPerProgress != 0 {
		return
	}
	for _, c := range s.counters() {
		if s.total(c) == earlier[c] {
			s.t.Errorf("there were no %s in the last %d kills", c, killsPerProgress)
		}
		earlier[c] = s.total(c)
	}
}
