package keyboard

import "strings"

// Draft follows a person's keys to tell whether they have left text unsent in a
// line editor. It cannot see the editor, so in doubt it says that they have.
type Draft struct {
	text
	// Some editors take back what was sent when Escape interrupts the work on it.
	sent    text
	escaped bool
}

type text struct {
	length    int  // characters typed and not rubbed out
	uncounted bool // the editor may hold more than length says
	multiline bool
	last      Key
	shown     string // the cursor's line as it was sent, if that was seen
}

// Unsent reports whether the editor may hold text.
func (d *Draft) Unsent() bool { return d.length > 0 || d.uncounted || d.multiline }

// MayReturn reports whether what was last sent may be back in the editor.
func (d *Draft) MayReturn() bool { return d.escaped && d.sent.shown != "" && !d.Unsent() }

// See takes account of the cursor's line: before an Enter, and while MayReturn.
func (d *Draft) See(line string) {
	switch line = strings.TrimSpace(line); {
	case d.MayReturn() && line == d.sent.shown:
		*d = Draft{text: d.sent}
	case d.Unsent() && strings.HasSuffix(line, string(d.last.Code)): // else the editor has yet to draw it
		d.shown = line
	}
}

// Press takes account of one key.
func (d *Draft) Press(key Key) {
	continued := d.last == Key{Code: '\\'}
	d.last = key
	switch key {
	case Key{Code: Enter}:
		*d = Draft{text: text{multiline: continued}, sent: d.text}
	case Key{'c', Ctrl}:
		*d = Draft{}
	case Key{'u', Ctrl}:
		*d = Draft{text: text{multiline: d.multiline}}
	case Key{Code: Backspace}, Key{'h', Ctrl}:
		d.length = max(d.length-1, 0)
	case Key{Enter, Shift}, Key{Enter, Alt}, Key{'j', Ctrl}:
		d.multiline = true
	case Key{Code: Pasted}, Key{Code: Up}, Key{'p', Ctrl}, Key{'r', Ctrl}, Key{'y', Ctrl}, Key{'v', Ctrl}:
		d.uncounted = true
	case Key{Code: Escape}:
		d.escaped = true
	case Key{Code: WheelUp}, Key{Code: WheelDown}:
	default:
		if key.Code >= ' ' && key.With&^Shift == 0 {
			d.length++
		} else if d.length > 0 { // completion, or a move after which Backspace may do nothing
			d.uncounted = true
		}
	}
}
