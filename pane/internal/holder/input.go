package holder

import (
	"slices"
	"strings"
	"time"

	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// An agent reports that it is idle whatever a person has opened in it: a picker,
// a transcript, a shell mode, an editor. So the holder learns what its prompt looks
// like, and after a person's keys it types only when it sees that prompt, empty.

// The screen is believed this long after a key, and twice as long after one that has drawn nothing.
const keyQuiet = time.Second

// Why mail is held at an idle child.
const (
	heldByLine = "a person has typed a line and not sent it"
	heldByKeys = "a person is typing"
	heldByMenu = "it is showing a menu"
	heldByView = "it is not showing its prompt"
)

// awayKind is the Kind of an idle report while the agent has lent its terminal to something else.
const awayKind = "away"

// agentInput is what is known of the prompt of a child that sends status reports.
type agentInput struct {
	mark rune   // 0 until a prompt has been seen
	hint string // what that prompt showed when empty
	// astray means that keys may have led away from the prompt, so that nothing can be learned.
	astray bool
	// touched means that a key has been pressed since mail last went in.
	touched bool

	lastKey      keyboard.Key
	keyAt        time.Time
	outputsAtKey uint64
	quiet        *time.Timer

	// mail is the last that was typed, and mailLine the cursor's line as it was sent.
	mail, mailLine string
	// interrupted means that the work on it was stopped, which may put it back in the prompt.
	interrupted bool
	unconfirmed bool   // it may never have left the prompt
	heldFor     string // the reason last given for mail that waits
}

func (h *holder) noteInputKey(key keyboard.Key) {
	in, state := &h.input, h.state.report.State
	in.touched, in.lastKey, in.keyAt, in.outputsAtKey = true, key, time.Now(), h.outputs
	in.astray = in.astray || state != protocol.NeedsInput
	switch key {
	case keyboard.Key{Code: keyboard.Escape}, keyboard.Key{Code: 'c', With: keyboard.Ctrl}:
		in.interrupted = in.interrupted || state == protocol.Working
	case keyboard.Key{Code: keyboard.Enter}:
		in.mail, in.mailLine = "", ""
	}
	if in.mark != 0 {
		in.quiet.Reset(keyQuiet)
	}
}

// stepsAway reports whether a cleared report is a person's doing, as when they
// open an editor from an idle agent. It is no less idle for that.
func (h *holder) stepsAway() bool {
	own := h.state.own
	// An agent that quits clears its report too, and may leave a shell behind.
	quitting := []keyboard.Key{{Code: keyboard.Enter}, {Code: 'c', With: keyboard.Ctrl}, {Code: 'd', With: keyboard.Ctrl}}
	byKey := time.Since(h.input.keyAt) < 3*keyQuiet && !slices.Contains(quitting, h.input.lastKey)
	return own.state == protocol.Idle && own.source == protocol.FromOSC && (own.kind == awayKind || byKey)
}

// noteMail is told of mail that is in the prompt, and about to be sent.
func (h *holder) noteMail(text string) {
	in := &h.input
	in.touched, in.astray, in.interrupted = false, false, false
	const enough = 4 * protocol.MaxSide // for the last row
	in.mail = strings.Clone(strings.TrimSpace(text[max(len(text)-enough, 0):]))
	in.mailLine = strings.TrimSpace(picture.CursorLine(h.screen))
}

// beginTurn takes a turn that follows an Enter for a sign that the person is at the prompt.
func (in *agentInput) beginTurn() {
	in.astray = in.astray && in.lastKey != keyboard.Key{Code: keyboard.Enter}
}

// watchInput follows the prompt, and has held mail tried again once its reason no longer holds.
func (h *holder) watchInput() {
	in := &h.input
	if h.state.own.source == protocol.FromOSC && !h.screen.Modes().Synchronized {
		row := readInputRow(h.screen)
		h.learnPrompt(row)
		h.watchBackground(row)
		if h.draft.Unsent() && h.keysDrawnIn() <= 0 && in.isEmptyPrompt(row) {
			h.draft = keyboard.Draft{} // the keys were not text, or it has been rubbed out
			h.statusWatchers.wake()
		}
	}
	if in.heldFor != "" {
		// A key alone is no news: what it has drawn is judged once it is quiet.
		if reason := h.inputObstacle(); reason != in.heldFor && reason != heldByKeys {
			in.heldFor = ""
			h.statusWatchers.wake()
		}
	}
	if left := h.keysDrawnIn(); left > 0 && in.mark != 0 && (in.heldFor != "" || h.draft.Unsent()) {
		in.quiet.Reset(left)
	}
}

func (h *holder) learnPrompt(row inputRow) {
	in, state := &h.input, h.state.own.state
	due := state == protocol.Idle || state == protocol.Working && in.mark == 0
	if !due || h.state.own.kind == awayKind || in.astray || !row.atStart || row.mark == in.mark && (row.text == in.hint || in.touched) || h.inMenu() {
		return
	}
	if in.mark = row.mark; !in.touched {
		in.hint = row.text
	}
}

// keysDrawnIn is how long it will be until the screen can be taken to show what the last key did.
func (h *holder) keysDrawnIn() time.Duration {
	left := keyQuiet - time.Since(h.input.keyAt)
	if h.outputs == h.input.outputsAtKey {
		left += keyQuiet
	}
	if left <= 0 && h.input.touched && h.pty.Unread() {
		return keyQuiet
	}
	return left
}

func (in *agentInput) isEmptyPrompt(row inputRow) bool {
	// Claude Code's hint says when the prompt is a subagent's.
	return row.atStart && row.mark == in.mark && (row.text == "" || row.text == in.hint || row.faint) && !strings.HasPrefix(row.text, "Message @")
}

// inputObstacle says what keeps mail from an idle child's prompt, if anything.
func (h *holder) inputObstacle() string {
	in := &h.input
	recognised := in.mark != 0 && in.touched && h.state.report.Source == protocol.FromOSC
	row := readInputRow(h.screen)
	free := recognised && (in.isEmptyPrompt(row) || h.mailCameBack())
	switch {
	case h.state.report.Kind == awayKind:
		return heldByView
	case h.draft.Unsent() && !free:
		return heldByLine
	case h.inMenu():
		return heldByMenu
	case !recognised && h.lineCameBack(row):
		return heldByLine
	case !recognised:
		return ""
	case h.keysDrawnIn() > 0:
		return heldByKeys
	case free:
		return ""
	case !in.astray && strings.TrimSpace(picture.CursorLine(h.screen)) == "": // the keys only answered a dialog
		return ""
	case row.mark == in.mark && !row.faint:
		return heldByLine
	}
	return heldByView
}

// lineCameBack reports whether a person's text is in the prompt again without a key, as Claude Code's stash is after a turn.
func (h *holder) lineCameBack(row inputRow) bool {
	return h.presses > 0 && !h.input.unconfirmed && row.mark != 0 && row.mark == h.input.mark && !row.atStart && row.text != "" && !row.faint
}

// mailCameBack reports whether the prompt holds nothing but mail that an interrupt put back.
func (h *holder) mailCameBack() bool {
	in := &h.input
	if !in.interrupted || in.mail == "" || h.draft.Unsent() {
		return false
	}
	line := strings.TrimSpace(picture.CursorLine(h.screen))
	last := strings.TrimSpace(strings.TrimPrefix(line, string(in.mark)))
	return last != "" && (line == in.mailLine || strings.HasSuffix(in.mail, last))
}
