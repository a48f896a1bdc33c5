package screen

// view gathers what a real terminal must be sent to follow the model.
//
// A view gets only what the model understood, written afresh. So no query
// reaches it, and no mode that AppendRelease would not undo. Saved cursors,
// origin mode, character sets, tab stops, REP and the stacks of titles and
// keyboard flags stay in the model: a view sees just their effects.
type view struct {
	open bool
	out  []byte
}

// WriteThrough is Write, and appends to dst what keeps a real terminal in step
// after AppendRedraw: whole sequences and characters only, without queries or
// status reports. It may follow Write at any point of the output.
func (s *Screen) WriteThrough(dst, p []byte) []byte {
	s.view = view{open: true, out: dst}
	s.Write(p)
	return s.view.close()
}

func (v *view) close() []byte {
	out := v.out
	*v = view{}
	return out
}

func (v *view) send(text string) {
	if v.open {
		v.out = append(v.out, text...)
	}
}

func (v *view) csi(prefix, final string, values ...int) {
	if v.open {
		v.out = appendCSI(v.out, prefix, final, values...)
	}
}

func (v *view) repeatSequence(final byte, n int) {
	if v.open {
		v.out = append(appendCSI(v.out, "", "", n), final)
	}
}

func (v *view) privateMode(mode int, set bool) {
	if set {
		v.csi("?", "h", mode)
	} else {
		v.csi("?", "l", mode)
	}
}

func (v *view) position(x, y int) { v.csi("", "H", y+1, x+1) }

func (s *Screen) showPosition() {
	if s.view.open {
		s.view.position(s.Cursor())
	}
}

func (s *Screen) showPen() {
	if s.view.open {
		s.view.out = appendStyle(s.view.out, s.pen)
	}
}

func (s *Screen) showCursor() {
	s.showPosition()
	s.showPen()
}

func (s *Screen) showKittyFlags() { s.view.csi("=", "u", s.kitty.flags(), 1) }

func (s *Screen) showTitle() {
	if v := &s.view; v.open {
		v.out = append(append(append(v.out, "\x1b]2;"...), s.title.text...), stringTerminator...)
	}
}
