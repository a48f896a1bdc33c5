package keyboard

// Draft follows a person's keys to tell whether they have left text unsent in a
// line editor. It cannot see the editor, so in doubt it says that they have.
type Draft struct {
	length    int  // characters typed and not rubbed out
	uncounted bool // the editor may hold more than length says
	multiline bool
	backslash bool // before Enter, this continues the line
}

// Unsent reports whether the editor may hold text.
func (d *Draft) Unsent() bool { return d.length > 0 || d.uncounted || d.multiline }

// Press takes account of one key.
func (d *Draft) Press(key Key) {
	continued := d.backslash
	d.backslash = key == Key{Code: '\\'}
	switch key {
	case Key{Code: Enter}:
		*d = Draft{multiline: continued}
	case Key{'c', Ctrl}:
		*d = Draft{}
	case Key{'u', Ctrl}:
		*d = Draft{multiline: d.multiline}
	case Key{Code: Backspace}, Key{'h', Ctrl}:
		d.length = max(d.length-1, 0)
	case Key{Enter, Shift}, Key{Enter, Alt}, Key{'j', Ctrl}:
		d.multiline = true
	case Key{Code: Pasted}, Key{Code: Up}, Key{'p', Ctrl}, Key{'r', Ctrl}, Key{'y', Ctrl}, Key{'v', Ctrl}:
		d.uncounted = true
	case Key{Code: Escape}, Key{Code: WheelUp}, Key{Code: WheelDown}:
	default:
		if key.Code >= ' ' && key.With&^Shift == 0 {
			d.length++
		} else if d.length > 0 { // completion, or a move after which Backspace may do nothing
			d.uncounted = true
		}
	}
}
