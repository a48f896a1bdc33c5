package holder

import (
	"fmt"
	"slices"
	"time"

	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// dialogGuard outlasts the 0.6 s for which Claude Code drops a new dialog's keys.
const dialogGuard = time.Second

func (h *holder) press(r protocol.Request) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.awaitTypist()
	untouched := h.awaitDialogGuard()
	encoding := h.screen.Keyboard()
	pieces := [][]byte{r.Text}
	input := slices.Clone(r.Text)
	for _, name := range r.Keys {
		key, ok := encoding.Append(nil, name)
		if !ok {
			return fmt.Errorf("%w %q; use a name such as Enter, Escape, Up, C-c or y, or --text for text", protocol.ErrUnknownKey, protocol.FirstBytes(name, 40))
		}
		pieces, input = append(pieces, key), append(input, key...)
	}
	if h.exit != nil {
		return protocol.ErrEnded
	}
	h.matchPatterns()
	if report := h.state.report; !untouched || r.Dialog != 0 && (report.State != protocol.NeedsInput || report.Seq != r.Dialog) {
		return protocol.ErrDialogGone
	}
	if err := h.pty.Send(input); err != nil {
		return err
	}
	// Each is read apart, or Escape and the key after it would look like one.
	person := h.state.person
	for _, piece := range pieces {
		h.noteKeys(new(keyboard.Decoder), piece)
	}
	if r.ByProgram {
		h.state.person = person
		h.updateState()
	}
	return nil
}

// awaitDialogGuard lets go of the lock until an agent's new dialog takes keys.
// It reports false if the dialog was answered or replaced meanwhile.
func (h *holder) awaitDialogGuard() (untouched bool) {
	own, presses := h.state.own, h.presses
	if left := dialogGuard - time.Since(h.askedAt); left > 0 && own.state == protocol.NeedsInput && own.source == protocol.FromOSC {
		h.mu.Unlock()
		time.Sleep(left)
		h.mu.Lock()
	}
	return h.state.own == own && h.presses == presses
}

// noteKeys takes account of what a person has sent the child, and reports whether it held any key.
func (h *holder) noteKeys(decoder *keyboard.Decoder, input []byte) bool {
	if h.readQuestion(); h.settling {
		h.watchInput() // the keys may lead away from a prompt that has only just been drawn
	}
	unsent, presses := h.draft.Unsent(), h.presses
	decoder.Feed(input, func(key keyboard.Key, _ int) {
		if key.Code != keyboard.WheelUp && key.Code != keyboard.WheelDown {
			h.noteKey(key)
		}
	})
	if h.draft.Unsent() != unsent {
		h.statusWatchers.wake()
	}
	if h.presses == presses {
		return false
	}
	h.watchForPrompt()
	return true
}

func (h *holder) noteKey(key keyboard.Key) {
	h.presses++
	h.state.person.touched = true
	h.noteInputKey(key)
	if key == (keyboard.Key{Code: 'z', With: keyboard.Ctrl}) {
		h.watchForStop()
	}
	report := h.state.report
	if key == (keyboard.Key{Code: 'j', With: keyboard.Ctrl}) && !h.screen.Modes().BracketedPaste {
		key = keyboard.Key{Code: keyboard.Enter} // only an editor that takes pastes takes several lines
	}
	if !h.draft.Unsent() && h.inMenu() {
		return
	}
	if report.State != protocol.NeedsInput {
		h.openGates()
		if key.Code == keyboard.Enter || h.draft.MayReturn() {
			h.draft.See(picture.CursorLine(h.screen))
		}
		unsent := h.draft.Unsent()
		if h.draft.Press(key); unsent && key.Code == keyboard.Enter && !h.draft.Unsent() {
			h.state.person.sendLine(report.State)
			h.updateState()
		}
		return
	}
	// The key is the dialog's, and leaves the line behind it as it was.
	h.answered = report.Seq
	if report.Source == protocol.FromPrompt && (key.Code == keyboard.Enter || key.With == keyboard.Ctrl || !h.pty.Canonical()) {
		h.dismissPrompt()
	}
}
