package screen

import "slices"

// index moves down a row, and scrolls at the bottom of the region.
func (s *Screen) index(blank cell) {
	if s.y == s.bottom {
		s.scrollUp(1, blank)
	} else if s.y < s.rows-1 {
		s.y++
	}
}

func (s *Screen) reverseIndex() {
	if s.y == s.top {
		s.pushDown(s.top, 1)
	} else if s.y > 0 {
		s.y--
	}
}

func (s *Screen) scrollUp(n int, blank cell) {
	if s.top == 0 && !s.modes.AltScreen {
		for _, line := range s.lines[:min(n, s.bottom+1)] {
			s.sendToHistory(line)
		}
	}
	s.pullUp(s.top, n, blank)
}

// pullUp deletes n rows at y; blank ones enter at the bottom of the region.
func (s *Screen) pullUp(y, n int, blank cell) {
	region := s.lines[y : s.bottom+1]
	n = min(n, len(region))
	resetRows(region[:n], blank)
	rotate(region, n)
	s.endLine(y - 1)
}

// pushDown inserts n blank rows at y; others leave at the bottom of the region.
func (s *Screen) pushDown(y, n int) {
	region := s.lines[y : s.bottom+1]
	kept := max(len(region)-n, 0)
	resetRows(region[kept:], s.blank())
	rotate(region, kept)
	s.endLine(y - 1)
	s.endLine(s.bottom)
}

// endLine records that the row after y no longer continues it.
func (s *Screen) endLine(y int) {
	if y >= 0 {
		s.lines[y].wrapped = false
	}
}

// rotate moves the first n rows to the end.
func rotate(lines []*row, n int) {
	if n == 1 {
		first := lines[0]
		lines[copy(lines, lines[1:])] = first
		return
	}
	slices.Reverse(lines[:n])
	slices.Reverse(lines[n:])
	slices.Reverse(lines)
}

func resetRows(lines []*row, blank cell) {
	for _, line := range lines {
		line.reset(blank)
	}
}

func (s *Screen) eraseInLine(which int) {
	switch which {
	case 0:
		s.erase(s.x, s.cols)
	case 1:
		s.erase(0, s.x+1)
	case 2:
		s.erase(0, s.cols)
	}
}

// erase blanks the cells in [from, to) of the cursor's row. A line whose end
// is erased no longer wraps.
func (s *Screen) erase(from, to int) {
	s.lines[s.y].erase(from, min(to, s.cols), s.blank())
	if from < s.cols && to >= s.cols {
		s.endLine(s.y)
	}
}

func (s *Screen) eraseInDisplay(which int) {
	switch which {
	case 0:
		s.eraseInLine(0)
		s.endLine(s.y)
		resetRows(s.lines[s.y+1:], s.blank())
	case 1:
		s.eraseInLine(1)
		resetRows(s.lines[:s.y], s.blank())
	case 2:
		s.clearScreen()
	}
}

// clearScreen blanks every row. What the main screen showed goes to history.
func (s *Screen) clearScreen() {
	if !s.modes.AltScreen {
		for _, line := range s.lines[:rowsWithText(s.lines)] {
			s.sendToHistory(line)
		}
	}
	resetRows(s.lines, s.blank())
}

// rowsWithText counts the rows up to the last one with a character on it.
func rowsWithText(lines []*row) int {
	for y, line := range slices.Backward(lines) {
		if slices.ContainsFunc(line.cells[:line.used], func(c cell) bool { return c.glyph > ' ' }) {
			return y + 1
		}
	}
	return 0
}
