package screen

// Resize changes the size, clamped as in New, and resets the scroll region.
// The main screen's lines are wrapped anew, and rows that no longer fit leave
// at the top for ScrolledOff. The alternate screen is cropped. The cursor stays
// on screen, at the cost of rows below it if need be.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = clampSide(cols), clampSide(rows)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
	if s.modes.AltScreen {
		s.reflowMain(&s.mainCursor)
		s.cropAlternate()
	} else {
		s.reflowMain(&s.cursor)
		s.alternate.lines = nil
	}
	if s.modes.NoWrap {
		s.moveTo(s.x, s.y)
	}
}

func (s *Screen) cropAlternate() {
	dropped := max(s.y-s.rows+1, 0)
	old := s.alternate.lines[dropped:]
	s.alternate.lines = newRows(s.cols, s.rows)
	for y, from := range old[:min(len(old), s.rows)] {
		for x, c := range from.cells[:from.used] {
			if c.glyph != wideTail && x+c.glyph.width() <= s.cols {
				s.alternate.lines[y].putFrom(from, x, c)
			}
		}
	}
	s.moveTo(s.x, s.y-dropped)
}

// putFrom writes at x a cell of another row.
func (r *row) putFrom(from *row, x int, c cell) {
	g := c.glyph
	if g&clustered != 0 {
		g = g&wide | r.store(from.cluster(g))
	}
	r.put(x, g, r.withLink(c, from.linkOf(c)))
}

// reflow pours the rows of the main screen into rows of the new size.
type reflow struct {
	screen *Screen
	lines  []*row
	x, y   int
	cursor *cursor // set once the cursor has its new place
}

func (s *Screen) reflowMain(c *cursor) {
	old := s.main.lines
	s.main.lines = newRows(s.cols, s.rows)
	f := reflow{screen: s, lines: s.main.lines}
	cursorX, cursorY := c.x, c.y
	for y, from := range old[:max(rowsWithText(old), cursorY+1)] {
		if y > 0 && !old[y-1].wrapped && !f.nextRow() {
			return
		}
		length := from.length()
		// Coloured blanks at a line's end are cropped; wrapping them would add rows.
		text := length
		for !from.wrapped && text > 0 && from.cells[text-1].glyph == 0 {
			text--
		}
		if y == cursorY {
			text = max(text, cursorX)
		}
		for x, next := range from.cells[:max(length, text)] {
			if x >= text && f.x >= s.cols {
				break
			}
			if !f.fit(next.glyph) {
				return
			}
			if y == cursorY && x == cursorX {
				f.place(c)
			}
			if width := next.glyph.width(); next.glyph != wideTail && width <= s.cols {
				f.lines[f.y].putFrom(from, f.x, next)
				f.x += width
			}
		}
		if y == cursorY && f.cursor == nil {
			f.place(c)
		}
	}
}

func (f *reflow) place(c *cursor) { f.cursor, c.x, c.y = c, f.x, f.y }

// fit wraps if g needs it, and reports whether there is a row to go on in.
func (f *reflow) fit(g glyph) bool {
	if cols := f.screen.cols; g == wideTail || f.x+g.width() <= cols || g.width() > cols {
		return true
	}
	f.lines[f.y].wrapped = true
	return f.nextRow()
}

// nextRow starts a row, unless that would scroll the cursor away.
func (f *reflow) nextRow() bool {
	f.x = 0
	if f.y < len(f.lines)-1 {
		f.y++
		return true
	}
	if f.cursor != nil {
		if f.cursor.y == 0 {
			f.lines[f.y].wrapped = false
			return false
		}
		f.cursor.y--
	}
	f.screen.sendToHistory(f.lines[0])
	f.lines[0].reset(cell{})
	rotate(f.lines, 1)
	return true
}
