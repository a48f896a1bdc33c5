package screen

import (
	"unicode/utf16"
	"unicode/utf8"
)

// printASCII prints the printable ASCII at the start of text, as far as the
// end of the row, and counts it.
func (s *Screen) printASCII(text []byte) int {
	if s.modes.Insert || s.lineDrawing[s.charset] || s.x == s.cols || s.link != "" {
		r := rune(text[0])
		if s.lineDrawing[s.charset] && r >= '_' {
			r = lineDrawing[r-'_']
		}
		s.printRune(r)
		return 1
	}
	line := s.lines[s.y]
	line.cut(s.x)
	n := widenASCII(line.cells[s.x:], text, s.pen)
	s.last = rune(text[n-1])
	s.finishRun(s.x+n, text[:n])
	return n
}

// widenASCII fills cells from the printable ASCII at the start of text.
func widenASCII(cells []cell, text []byte, pen cell) int {
	text = text[:min(len(text), len(cells))]
	cells = cells[:len(text)]
	for i, b := range text {
		if !printable(b) {
			return i
		}
		pen.glyph = glyph(b)
		cells[i] = pen
	}
	return len(text)
}

// printThreeByte is a short cut through runs of CJK and box drawing. It prints
// the three-byte characters at the start of text for as long as each simply
// takes the next cells of the row, and counts their bytes.
func (s *Screen) printThreeByte(text []byte) int {
	line, x, pen := s.lines[s.y], s.x, s.pen
	if s.modes.Insert || s.link != "" || x == 0 || line.cells[line.start(x-1)].glyph&clustered != 0 {
		return 0
	}
	cells, rest := line.cells, text
	for len(rest) >= 3 && x+2 < len(cells) {
		r := rune(rest[0]&0x0f)<<12 | rune(rest[1]&0x3f)<<6 | rune(rest[2]&0x3f)
		valid := rest[0]&0xf0 == 0xe0 && rest[1]&0xc0 == 0x80 && rest[2]&0xc0 == 0x80 && r >= 0x800 && !utf16.IsSurrogate(r)
		if !valid {
			break
		}
		class := s.segmenter.class(r)
		if class == markRune {
			break
		}
		if x == s.x {
			line.cut(x)
		}
		pen.glyph = glyph(r)
		if class == wideRune {
			pen.glyph |= wide
			cells[x] = pen
			pen.glyph = wideTail
			x++
		}
		cells[x] = pen
		x++
		s.last, rest = r, rest[3:]
	}
	n := len(text) - len(rest)
	if n > 0 {
		s.finishRun(x, text[:n])
	}
	return n
}

// finishRun moves on after text was put straight into the cells from the
// cursor up to end.
func (s *Screen) finishRun(end int, text []byte) {
	line := s.lines[s.y]
	if end < line.used && line.cells[end].glyph == wideTail {
		line.cells[end] = cell{}
	}
	line.used = max(line.used, end)
	s.advance(end - s.x)
	if s.view.open {
		s.view.out = append(s.view.out, text...)
	}
}

// lineDrawing is the DEC special graphics set, from '_' to '~'.
var lineDrawing = [...]rune{
	' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼',
	'⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func (s *Screen) printRune(r rune) {
	class := s.segmenter.class(r)
	switch {
	case class == controlRune:
		return
	case class == markRune || s.segmenter.continues(s.lines[s.y], s.x, r):
		s.last = 0
		if !s.extendCluster(r) {
			return
		}
	default:
		g := glyph(r)
		if class == wideRune {
			g |= wide
		}
		if (s.x+g.width() > s.cols || s.modes.Insert) && !s.makeRoom(g.width()) {
			return
		}
		line := s.lines[s.y]
		line.put(s.x, g, line.withLink(s.pen, s.link))
		s.last = r
		s.advance(g.width())
	}
	if s.view.open {
		s.view.out = utf8.AppendRune(s.view.out, r)
	}
}

// makeRoom wraps or shifts so that a character fits at the cursor, and reports
// whether it does.
func (s *Screen) makeRoom(width int) bool {
	if s.x+width > s.cols {
		if width > s.cols || s.modes.NoWrap {
			return false
		}
		s.lines[s.y].wrapped = true
		s.x = 0
		s.index(cell{})
	}
	if s.modes.Insert {
		s.lines[s.y].insert(s.x, width, cell{})
	}
	return true
}

func (s *Screen) advance(width int) {
	s.x += width
	if s.x == s.cols && s.modes.NoWrap {
		s.x--
	}
}

// repeat is REP. It stops at the end of the row.
func (s *Screen) repeat(n int) {
	r := s.last
	if r == 0 {
		return
	}
	room := s.cols - s.x
	if s.segmenter.class(r) == wideRune {
		room /= 2
	}
	for range min(n, room) {
		s.printRune(r)
	}
}
