package holder

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

const (
	// echoQuiet is the pause in the child's output that shows it has drawn the text.
	echoQuiet = 25 * time.Millisecond
	// echoPatience bounds the wait for that pause, in a child that is silent or never is.
	echoPatience = 500 * time.Millisecond
	// readPatience is how long a child may go without reading any of the text.
	readPatience = 3 * time.Second
	// enterPatience is how long a child has to react to each Enter.
	enterPatience = 1500 * time.Millisecond
	// keyPatience is how long a person's keys wait for mail that is being typed.
	keyPatience = 2 * time.Second

	rememberedTypings = 1000
)

// typist lets one message be typed at a time, and each only once.
type typist struct {
	mu   sync.Mutex
	done []typingRecord

	// pasting is open from a paste until its Enter has been taken. It is under the holder's lock.
	pasting chan struct{}
}

type typingRecord struct {
	id    string
	typed protocol.Typed
}

func (h *holder) typeOnce(r protocol.Request) (protocol.Typed, error) {
	h.typist.mu.Lock()
	defer h.typist.mu.Unlock()
	done := h.typist.done
	if i := slices.IndexFunc(done, func(t typingRecord) bool { return t.id == r.ID }); i >= 0 && r.ID != "" {
		return done[i].typed, nil
	}
	d := delivery{holder: h, news: newWakeup()}
	defer h.subscribe(&h.screenWatchers, d.news)()
	defer h.subscribe(&h.statusWatchers, d.news)()
	typed, err := d.deliver(r)
	if err == nil && typed.Outcome != protocol.Held {
		done = append(done, typingRecord{r.ID, typed})
		h.typist.done = done[max(len(done)-rememberedTypings, 0):]
	}
	return typed, err
}

// awaitTypist lets go of the lock while mail is being typed, so that keys do not land in the middle of it.
func (h *holder) awaitTypist() {
	if pasting := h.typist.pasting; pasting != nil {
		h.mu.Unlock()
		defer h.mu.Lock()
		select {
		case <-pasting:
		case <-time.After(keyPatience):
			h.locked(func() { h.typist.pasting = nil }) // for the keys that follow
		}
	}
}

// delivery is the typing of one message.
type delivery struct {
	*holder
	news          wakeup
	before        protocol.Report
	pressesBefore uint64
	canonical     bool
	// besideWork means that work in the background may start a turn at any moment.
	besideWork bool
}

// deliver holds the holder's lock except while it waits, so that nothing comes
// between a check of the state and the keys that depend on it.
func (d *delivery) deliver(r protocol.Request) (protocol.Typed, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.draft.MayReturn() {
		d.awaitQuiet(false)
		d.draft.See(picture.CursorLine(d.screen))
	}
	d.awaitKeysDrawn(r.Force)
	if d.childEnded {
		return protocol.Typed{}, protocol.ErrEnded
	}
	d.matchPatterns()
	if reason := d.reasonToHold(r.Force); reason != "" {
		return protocol.Typed{Outcome: protocol.Held, Reason: reason}, nil
	}
	typed := d.typeAndSubmit(string(r.Text))
	d.input.unconfirmed = typed.Outcome == protocol.Unconfirmed
	return typed, nil
}

// awaitKeysDrawn waits out a person's last key, unless they press another.
func (d *delivery) awaitKeysDrawn(force bool) {
	presses, deadline := d.presses, time.Now().Add(2*keyQuiet)
	for d.presses == presses && time.Now().Before(deadline) && d.reasonToHold(force) == heldByKeys {
		d.pause(d.keysDrawnIn())
	}
}

func (d *delivery) typeAndSubmit(text string) protocol.Typed {
	if d.mailCameBack() {
		text = "\n" + text
	}
	d.draft = keyboard.Draft{}
	d.state.person.sentAt = time.Time{}
	d.before, d.pressesBefore, d.canonical = d.state.report, d.presses, d.pty.Canonical()
	d.besideWork = len(d.state.background.parts) > 0
	if err := d.typeText(text); err != nil {
		return protocol.Typed{Outcome: protocol.Held, Reason: err.Error()}
	}
	pasting := make(chan struct{})
	d.typist.pasting = pasting
	defer func() {
		d.typist.pasting = nil
		close(pasting)
	}()
	if !d.awaitEcho() {
		return protocol.Typed{Outcome: protocol.Unconfirmed, Reason: "it did not read the text, so Enter was not pressed"}
	}
	if reason := d.interruption(); reason != "" {
		return protocol.Typed{Outcome: protocol.Unconfirmed, Reason: reason + " before Enter was pressed"}
	}
	d.noteMail(typeable(text))
	// The kernel's line editor swallows no Enter, and would pass a second on as an empty line.
	if d.submit() || !d.canonical && d.interruption() == "" && !d.pty.Unread() && d.submit() {
		return protocol.Typed{Outcome: protocol.Delivered}
	}
	if d.canonical && !d.pty.Unread() {
		return protocol.Typed{Outcome: protocol.Delivered}
	}
	return protocol.Typed{Outcome: protocol.Unconfirmed, Reason: "it did not react to Enter"}
}

func (d *delivery) reasonToHold(force bool) string {
	switch state := d.state.report.State; {
	case state == protocol.NeedsInput:
		return "it is waiting for a person to answer a dialog"
	case state == protocol.Working:
		return "it is working"
	case state == "" && !force:
		return "it has not reported that it is ready"
	}
	reason := d.inputObstacle()
	if d.input.heldFor = reason; reason == heldByKeys {
		d.input.quiet.Reset(d.keysDrawnIn())
	}
	return reason
}

// interruption says what, since the text was typed, makes Enter unsafe.
func (d *delivery) interruption() string {
	d.matchPatterns()
	switch report := d.state.report; {
	case d.childEnded:
		return "it ended"
	case d.presses != d.pressesBefore:
		return "a person began to type"
	case report.State == protocol.NeedsInput || d.inMenu():
		return "a dialog opened"
	case report.State == protocol.Working && !d.judgedByLine() && !d.besideWork: // a turn so young has no dialog, and takes the text
		return "it began to work"
	}
	return ""
}

// judgedByLine reports whether the state comes from the cursor's line, which typing itself changes.
func (d *delivery) judgedByLine() bool {
	return d.state.report.Source == protocol.FromPattern &&
		slices.ContainsFunc(d.patterns, func(p compiledPattern) bool { return p.State == protocol.Idle && !p.Title })
}

func (d *delivery) typeText(text string) error {
	text = typeable(text)
	if d.screen.Modes().BracketedPaste && !d.canonical {
		return d.pty.Send([]byte(keyboard.PasteStart + text + keyboard.PasteEnd))
	}
	// Outside a paste a newline submits and a tab completes.
	return d.pty.SendLine([]byte(protocol.Printable(text)))
}

// typeable keeps text from acting as keys.
func typeable(text string) string {
	text = strings.NewReplacer(keyboard.PasteStart, "", keyboard.PasteEnd, "", "\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.TrimRight(text, "\n"))
	// Enter would complete a last word that starts with @, and continue a line that ends in a backslash.
	if last := text[strings.LastIndexAny(text, " \t\n")+1:]; strings.HasPrefix(last, "@") || strings.HasSuffix(last, `\`) {
		text += " "
	}
	return text
}

// pause waits for news of the child, and reports whether any came in time.
func (d *delivery) pause(limit time.Duration) bool { return d.awaitUnlocked(d.news, limit) }

// awaitEcho waits until the child has read the text and finished drawing it. Some
// programs take an Enter that comes sooner for part of the paste.
func (d *delivery) awaitEcho() (read bool) {
	outputs, queued := d.outputs, d.pty.Queued()
	for deadline := time.Now().Add(readPatience); d.pty.Unread() && d.exit == nil; d.pause(echoQuiet) {
		if left := d.pty.Queued(); left < queued {
			queued, deadline = left, time.Now().Add(readPatience)
		} else if time.Now().After(deadline) {
			return false
		}
	}
	d.awaitQuiet(d.outputs != outputs || d.canonical)
	return true
}

// awaitQuiet waits for a pause in the child's output, and unless it has drawn already, first for some.
func (d *delivery) awaitQuiet(drawn bool) {
	outputs := d.outputs
	for deadline := time.Now().Add(echoPatience); time.Now().Before(deadline) && d.exit == nil; {
		if !d.pause(echoQuiet) && (drawn || d.outputs != outputs) {
			return
		}
	}
}

// submit presses Enter and reports whether the child took the message.
func (d *delivery) submit() bool {
	before, line, outputs := d.state.report, picture.CursorLine(d.screen), d.outputs
	_, y := d.screen.Cursor()
	if d.pty.Send([]byte{'\r'}) != nil {
		return false
	}
	for deadline := time.Now().Add(enterPatience); time.Now().Before(deadline); d.pause(echoQuiet) {
		report := d.state.report
		if d.before.State != "" && !d.judgedByLine() {
			if report.State == protocol.Working || report.State == protocol.NeedsInput || report.Turns != before.Turns {
				return true
			}
			// Beside work in the background, a quick turn may go unreported.
			if d.besideWork && d.outputs != outputs && !d.pty.Unread() && d.input.isEmptyPrompt(readInputRow(d.screen)) {
				return true
			}
		} else if _, nowY := d.screen.Cursor(); !d.pty.Unread() &&
			(d.canonical || d.outputs != outputs && (nowY != y || picture.CursorLine(d.screen) != line)) {
			return true // with no state to leave, it read the Enter and moved on
		}
		if d.exit != nil {
			return !d.pty.Unread()
		}
	}
	return false
}
