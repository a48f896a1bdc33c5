package holder

import (
	"time"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

// Nothing announces that a program has begun to read. So the holder looks soon
// after any output or input, then half as often each time, and then no more.
const (
	firstPromptCheck = 50 * time.Millisecond
	lastPromptCheck  = time.Minute
	// A look costs a fork, so a child that prints whole lines gets at most one in this time.
	lineCheckGap = 300 * time.Millisecond
)

// recheck looks for something again and again, half as often each time.
type recheck struct {
	timer *time.Timer
	delay time.Duration
}

func (h *holder) watchForPrompt() {
	h.readQuestion()
	h.watchInput()
	if !h.spec.DetectPrompts {
		return
	}
	if h.state.prompt.state != "" && h.state.prompt.text != protocol.ReportText(picture.CursorLine(h.screen)) && !h.atPrompt() {
		h.dismissPrompt()
	}
	h.prompts.delay = firstPromptCheck
	h.prompts.timer.Reset(firstPromptCheck)
}

func (h *holder) checkForPrompt() {
	if h.childEnded || h.settling || !h.state.admitsPrompt() {
		return
	}
	x, _ := h.screen.Cursor()
	due := x > 0 || h.state.prompt.state != "" || time.Since(h.promptSought) > lineCheckGap
	h.state.prompt = claim{}
	if due && h.atPrompt() {
		h.state.prompt = claim{state: protocol.NeedsInput, source: protocol.FromPrompt, text: protocol.ReportText(picture.CursorLine(h.screen))}
	}
	h.updateState()
	h.scheduleSweep()
	if h.prompts.delay *= 2; h.prompts.delay < lastPromptCheck {
		h.prompts.timer.Reset(h.prompts.delay)
	}
}

func (h *holder) dismissPrompt() {
	h.state.prompt = claim{}
	h.updateState()
}

func (h *holder) atPrompt() bool {
	h.promptSought = time.Now()
	if h.pty.Unread() {
		return false
	}
	// Programs such as ssh poll their terminal all the while they work, so polling
	// counts only with something written before the cursor.
	x, _ := h.screen.Cursor()
	return proc.BlockedReading(h.pty) || x > 0 && proc.Polling(h.pty)
}
