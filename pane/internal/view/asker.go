package view

import (
	"io"
	"sync"
	"time"

	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/tty"
)

// asker keeps up with a terminal's profile, and passes on the rest of its input.
type asker struct {
	out     io.Writer
	learned func(profile.Profile)
	keys    func([]byte)

	mu       sync.Mutex
	console  *tty.Console
	survey   profile.Survey
	answered chan struct{} // closed once no answers are due
	again    bool
	finished bool
}

// ask sends the questions, or has them sent again after those that are open.
func (a *asker) ask(console *tty.Console) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.console, a.again = console, true
	a.askIfDue()
}

func (a *asker) askIfDue() {
	silent := a.answered != nil && !a.survey.Answers
	if a.survey.Open() || a.finished || a.console == nil || silent || !a.again && !a.survey.News {
		return
	}
	answered := make(chan struct{})
	a.again, a.answered = false, answered
	a.survey.Begin(a.console.Size())
	_, _ = io.WriteString(a.out, profile.Questions())
	time.AfterFunc(profile.Patience, func() { a.giveUp(answered) })
}

// giveUp stops waiting for those answers, or with nil for any.
func (a *asker) giveUp(answered chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.survey.Open() && (answered == nil || a.answered == answered) {
		a.keys(a.survey.GiveUp())
		a.conclude()
	}
}

// take reports whether answers are still due.
func (a *asker) take(input []byte) (due bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	wasOpen, before := a.survey.Open(), a.survey.Profile()
	a.keys(a.survey.Take(input))
	switch {
	case a.survey.Open():
	case wasOpen:
		a.conclude()
	case a.survey.Profile() != before && !a.survey.News: // a slow terminal's
		a.learned(a.survey.Profile())
	}
	a.askIfDue()
	return a.survey.Open() || a.answered == nil
}

func (a *asker) conclude() {
	a.learned(a.survey.Profile())
	close(a.answered)
}

// finish waits for the answers that are due, which would otherwise be typed into the person's shell.
func (a *asker) finish() {
	a.mu.Lock()
	answered := a.answered
	a.finished = true
	a.mu.Unlock()
	if answered != nil {
		<-answered
	}
}
