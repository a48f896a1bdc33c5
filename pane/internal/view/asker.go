package view

import (
	"io"
	"sync"
	"time"

	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/tty"
)

// doubtLimit is how long an Escape waits to see whether it starts an answer.
const doubtLimit = 50 * time.Millisecond

// asker keeps up with a terminal's profile, and passes on the rest of its input.
type asker struct {
	out     io.Writer
	memory  profile.Memory
	learned func(profile.Profile)
	keys    func([]byte)

	mu       sync.Mutex
	console  *tty.Console
	survey   profile.Survey
	answered chan struct{} // closed once no answers are due
	reads    int
	again    bool
	finished bool
}

func (a *asker) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

// ask sends the questions, or has them sent again after those that are open.
func (a *asker) ask(console *tty.Console) {
	a.locked(func() {
		a.console, a.again = console, true
		a.askIfDue()
	})
}

func (a *asker) askIfDue() {
	silent := a.answered != nil && a.survey.Rounds == 0
	if a.survey.Open() || a.finished || a.console == nil || silent || !a.again && !a.survey.News {
		return
	}
	answered := make(chan struct{})
	a.again, a.answered = false, answered
	_, _ = io.WriteString(a.out, a.survey.Begin(a.console.Size()))
	time.AfterFunc(profile.Patience(), func() { a.giveUp(answered) })
}

// giveUp stops waiting for those answers, or with nil for any.
func (a *asker) giveUp(answered chan struct{}) {
	a.locked(func() {
		if a.survey.Open() && (answered == nil || a.answered == answered) {
			a.survey.GiveUp()
			close(a.answered)
		}
	})
}

// take reports whether answers are still due.
func (a *asker) take(input []byte) (due bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	wasOpen, rounds := a.survey.Open(), a.survey.Rounds
	a.keys(a.survey.Take(input))
	if a.reads++; a.survey.InDoubt() {
		reads := a.reads
		time.AfterFunc(doubtLimit, func() { a.settleDoubt(reads) })
	}
	if a.survey.Rounds > rounds {
		a.learned(a.survey.Profile(a.memory))
	}
	if wasOpen && !a.survey.Open() {
		close(a.answered)
	}
	a.askIfDue()
	return a.survey.Open() || a.answered == nil
}

func (a *asker) settleDoubt(reads int) {
	a.locked(func() {
		if a.reads == reads && !a.finished {
			a.keys(a.survey.TakeDoubtful())
		}
	})
}

// finish waits for the answers that are due, which would otherwise be typed into the person's shell.
func (a *asker) finish() {
	var answered chan struct{}
	a.locked(func() { answered, a.finished = a.answered, true })
	if answered != nil {
		<-answered
	}
}
