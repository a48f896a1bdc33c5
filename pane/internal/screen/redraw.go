package screen

const (
	// Wipe clears the screen in two parts, as tmux and others keep a screen that is cleared whole in their scrollback.
	Wipe = "\x1b[2H\x1b[J\x1b[H\x1b[2K"

	// release brings a terminal in any state that a view can reach back to its
	// defaults, and leaves the main screen's text and cursor where they are.
	release = "\x1b[?2026l" +
		// Entering the alternate screen first makes leaving it harmless when
		// the terminal is not on it. Each screen has its own keyboard flags.
		"\x1b[?1049h\x1b[=0;1u\x1b[?1049l\x1b[=0;1u" +
		"\x1b7\x1b[r\x1b8" + // resetting the scroll region moves the cursor
		defaultStyle + "\x1b]8;;" + stringTerminator +
		"\x1b[4l\x1b[?7h\x1b[?1l\x1b>\x1b[>4m\x1b[?2004l\x1b[?1004l" +
		"\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l" +
		"\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l" +
		"\x1b[0 q\x1b[?25h"
)

// AppendRelease appends what undoes every mode that AppendRedraw or WriteThrough may have set.
func AppendRelease(dst []byte) []byte { return append(dst, release...) }

// AppendRedraw appends what makes a real terminal of the same size show this
// screen, with its cursor, pen, scroll region and modes, so that the bytes of
// WriteThrough can follow. It may be sent again at any time. It takes over both
// of the terminal's screens: the main one is drawn beneath the alternate one.
func (s *Screen) AppendRedraw(dst []byte) []byte {
	s.view = view{open: true, out: dst}
	v := &s.view
	v.send(release + "\x1b[?25l" + Wipe)
	v.drawBuffer(&s.main)
	if s.modes.AltScreen {
		v.position(min(s.mainCursor.x, s.cols-1), s.mainCursor.y)
		v.privateMode(altScreenMode, true)
		v.send("\x1b[=0;1u")
		v.drawBuffer(&s.alternate)
	}
	if s.top > 0 || s.bottom < s.rows-1 {
		v.csi("", "r", s.top+1, s.bottom+1)
	}
	if line := s.lines[s.y]; s.x == s.cols {
		// Only printing in the last column makes a wrap due.
		v.drawCells(line, line.start(s.cols-1), s.cols, s.y)
	} else {
		s.showPosition()
	}
	s.showPen()
	if len(s.title.text) > 0 {
		s.showTitle()
	}
	for _, command := range [...][]byte{s.decorations.folder, s.decorations.progress, s.decorations.cursorColor} {
		if len(command) > 0 {
			v.out = append(append(append(v.out, esc, ']'), command...), stringTerminator...)
		}
	}
	v.switchLink("", s.link)
	v.drawModes(s.modes)
	return v.close()
}

func (v *view) drawBuffer(b *buffer) {
	for y, line := range b.lines[:len(b.lines)-1] {
		// A terminal learns that a line wraps only by wrapping it.
		if line.wrapped {
			v.position(len(line.cells)-1, y)
			v.send("  ")
		}
	}
	for y, line := range b.lines {
		from, end := 0, line.used
		for end > 0 && line.cells[end-1] == (cell{}) {
			end--
		}
		// Terminals disagree on a cluster's width. The text after one runs on if
		// the child let it and no width could make it wrap, and is else placed anew.
		runsOn := !line.placed && end+len(line.clusters) <= len(line.cells)
		for x, c := range line.cells[:end] {
			if c.glyph&clustered != 0 && !runsOn {
				v.drawCells(line, from, x+c.glyph.width(), y)
				from = x + c.glyph.width()
			}
		}
		v.drawCells(line, from, end, y)
	}
	if flags := b.kitty.flags(); flags != 0 {
		v.csi("=", "u", flags, 1)
	}
}

func (v *view) drawCells(line *row, from, to, y int) {
	if from >= to {
		return
	}
	v.position(from, y)
	open := ""
	for from < to {
		link, end := line.linkOf(line.cells[from]), from+1
		for end < to && line.linkOf(line.cells[end]) == link {
			end++
		}
		v.switchLink(open, link)
		v.out = line.appendCells(v.out, from, end)
		open, from = link, end
	}
	v.switchLink(open, "")
}

// AppendInputModes appends the modes without which keys and pastes would mean something else to the child.
func (s *Screen) AppendInputModes(dst []byte) []byte {
	v := view{open: true, out: dst}
	v.privateMode(cursorKeysMode, s.modes.AppCursorKeys)
	v.privateMode(pasteMode, s.modes.BracketedPaste)
	return v.out
}

// drawModes sets the modes on a released terminal. It leaves out a frame in
// progress, which would hold back the redraw.
func (v *view) drawModes(m Modes) {
	for _, mode := range [...]int{cursorKeysMode, wrapMode, focusMode, pasteMode} {
		if flag, whenSet := m.toggle(mode); *flag {
			v.privateMode(mode, whenSet)
		}
	}
	for _, mode := range [...]int{m.MouseTracking, m.MouseEncoding} {
		if mode != 0 {
			v.privateMode(mode, true)
		}
	}
	if m.Insert {
		v.csi("", "h", insertMode)
	}
	if m.AppKeypad {
		v.send("\x1b=")
	}
	if m.ModifyOtherKeys != 0 {
		v.csi(">", "m", 4, m.ModifyOtherKeys)
	}
	if m.CursorShape != 0 {
		v.csi("", " q", m.CursorShape)
	}
	v.privateMode(cursorShownMode, !m.CursorHidden)
}
