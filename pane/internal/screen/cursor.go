package screen

// cursor is the state that DECSC saves.
type cursor struct {
	x, y        int // x is cols after printing in the last column: a wrap is due
	pen         cell
	origin      bool    // rows count from the top of the scroll region
	lineDrawing [2]bool // G0 and G1
	charset     uint8   // which of them is in use
}

// blank is what erasing leaves: nothing, on the pen's background.
func (c *cursor) blank() cell { return cell{face: c.pen.face & background} }

func (s *Screen) moveTo(x, y int) {
	s.x, s.y = clamp(x, 0, s.cols-1), clamp(y, 0, s.rows-1)
	if line := s.lines[s.y]; len(line.clusters) > 0 && s.x > 0 {
		line.placed = true
	}
}

// address moves to a position as the child counts it.
func (s *Screen) address(x, y int) {
	if s.origin {
		y = min(y+s.top, s.bottom)
	}
	s.moveTo(x, y)
	s.showPosition()
}

// moveDown moves by n rows, up if negative, and stops at a margin in its way.
func (s *Screen) moveDown(n int) {
	y := s.y + n
	if s.y >= s.top {
		y = max(y, s.top)
	}
	if s.y <= s.bottom {
		y = min(y, s.bottom)
	}
	s.moveTo(s.x, y)
}

func (s *Screen) restoreCursor(saved cursor) {
	s.cursor = saved
	s.moveTo(s.x, s.y)
	s.showCursor()
}

func (s *Screen) setRegion(top, bottom int) {
	bottom = min(bottom, s.rows-1)
	if top >= bottom {
		return
	}
	s.top, s.bottom = top, bottom
	s.view.csi("", "r", top+1, bottom+1)
	s.address(0, 0)
}

// tabStops records where the stops differ from one in every eighth column.
type tabStops struct {
	flipped [maxSide]bool
	custom  bool
}

func (t *tabStops) at(x int) bool { return t.flipped[x] != (x%8 == 0) }

func (t *tabStops) set(x int, stop bool) {
	t.flipped[x], t.custom = stop != (x%8 == 0), true
}

func (s *Screen) clearTabs(which int) {
	switch which {
	case 0:
		s.tabs.set(min(s.x, s.cols-1), false)
	case 3:
		for x := range maxSide {
			s.tabs.set(x, false)
		}
	}
}

func (s *Screen) tabForward(n int) {
	from, plain := s.x, n == 1 && !s.tabs.custom
	for n > 0 && s.x < s.cols-1 {
		if s.x++; s.tabs.at(s.x) {
			n--
		}
	}
	if plain {
		s.view.send("\t")
	} else if s.x != from {
		s.showPosition()
	}
}

func (s *Screen) tabBack(n int) {
	s.moveTo(s.x, s.y)
	for n > 0 && s.x > 0 {
		if s.x--; s.tabs.at(s.x) {
			n--
		}
	}
	s.showPosition()
}
