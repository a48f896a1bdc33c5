package screen

import (
	"bytes"
	"unicode/utf8"
)

const (
	// maxLine is how much of one line is held. A longer one leaves in pieces.
	maxLine = 1 << 20
	// maxGathered is how much text is gathered for one call of emit.
	maxGathered = 32 << 10
	// tabRest fills the cells that a tab covers, after its first.
	tabRest = 0x01
)

// Lines turns a child's output into the lines that its terminal showed, with
// wrapped rows joined and tabs kept. A line is final once it has scrolled off.
//
// It departs from a terminal in two ways, so that what was written to a pipe
// reads well too: outside the alternate screen a line feed also returns the
// carriage, and it ends a string sequence that has no terminator.
type Lines struct {
	// Styled keeps SGR sequences. Each line then ends in the default style.
	Styled bool
	// Wanted, if set, lets lines be left out that do not contain it.
	Wanted []byte

	screen *Screen
	line   []byte   // what has scrolled off of the first line on the screen
	cut    bool     // a piece of that line has left
	early  []string // the screen's lines from the first, as Flush gave them
	out    []byte
	emit   func([]byte)
}

// NewLines passes emit whole lines that each end in a line feed, or else one piece of a line that goes on.
// They have no control character but tabs. The slice is valid during the call only.
func NewLines(cols, rows int, emit func(text []byte)) *Lines {
	l := &Lines{emit: emit}
	l.screen = New(cols, rows, linesHost{l})
	return l
}

// Resize is Screen.Resize.
func (l *Lines) Resize(cols, rows int) { l.screen.Resize(cols, rows) }

// Write takes the next part of the output, and may overwrite it.
func (l *Lines) Write(output []byte) {
	if !l.Styled && bytes.IndexByte(output, esc) >= 0 {
		output = appendUnstyled(output[:0], output, l.screen.parser.state != inText)
	}
	for len(output) > 0 {
		simple := 0
		if continues := l.screen.y == 0 && (l.cut || len(l.line) > 0); !continues && l.screen.atRest() {
			simple = simplePrefix(output)
			final := l.finalPart(output[:simple])
			l.bypass(output[:final])
			output, simple = output[final:], simple-final
		}
		end := len(output)
		if at := bytes.IndexByte(output[simple:], '\n'); at >= 0 {
			end = simple + at + 1
		}
		l.draw(output[:end])
		output = output[end:]
	}
	l.send()
}

// atRest reports whether simple text would start a line below all else, and come out as it went in.
func (s *Screen) atRest() bool {
	return s.parser.state == inText && s.x == 0 && s.pen == cell{} && !s.lineDrawing[s.charset] &&
		!s.modes.AltScreen && !s.modes.NoWrap && s.top == 0 && s.bottom == s.rows-1 &&
		(s.y == 0 || !s.lines[s.y-1].wrapped) && rowsWithText(s.lines[s.y:]) == 0
}

// finalPart measures the lines at the start of simple text that the rest of it pushes off the screen.
func (l *Lines) finalPart(text []byte) int {
	end := len(text)
	for rows := 0; rows < l.screen.rows; {
		previous := bytes.LastIndexByte(text[:end], '\n')
		if previous < 0 {
			return 0
		}
		rows += 1 + (end-previous)/(l.screen.cols*utf8.UTFMax)
		end = previous
	}
	return end + 1
}

// bypass gives out simple lines without drawing them, after those that they would push off the screen.
func (l *Lines) bypass(text []byte) {
	if len(text) == 0 {
		return
	}
	l.screen.scrollUp(l.screen.y, cell{})
	l.screen.y, l.early = 0, nil
	for len(text) > 0 {
		at := bytes.Index(text, l.Wanted)
		if at < 0 {
			return
		}
		var line []byte
		line, text, _ = bytes.Cut(text[bytes.LastIndexByte(text[:at], '\n')+1:], []byte("\n"))
		for len(line) > 0 && (line[len(line)-1] == '\r' || line[len(line)-1] == ' ') {
			line = line[:len(line)-1]
		}
		l.add(line)
	}
}

func (l *Lines) draw(output []byte) {
	s := l.screen
	for line := range bytes.Lines(output) {
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		for more := true; more; {
			var text []byte
			text, line, more = bytes.Cut(line, []byte("\t"))
			if s.Write(text); more {
				s.printTab()
			}
		}
		if !ended {
			return
		}
		if s.parser.state != inRune {
			s.parser.state = inText
		}
		if s.Write([]byte("\n")); !s.modes.AltScreen {
			s.x = 0
		}
	}
}

// printTab leaves a tab in the cells, unless it only moves the cursor over text.
func (s *Screen) printTab() {
	if s.parser.state != inText || s.x < s.lines[s.y].used {
		s.Write([]byte("\t"))
		return
	}
	if s.x == s.cols && !s.makeRoom(1) {
		return
	}
	from := s.x
	s.tabForward(1)
	width := max(s.x-from, 1)
	cells := s.lines[s.y].claim(from, from+width)
	filler := s.pen
	filler.glyph = tabRest
	fill(cells, filler)
	cells[0].glyph, s.x = '\t', from
	s.advance(width)
}

// appendRow adds a row as AppendRow gives it to a line.
func (l *Lines) appendRow(line, row []byte) []byte {
	if simplePrefix(row) == len(row) {
		return append(line, row...)
	}
	if !l.Styled {
		row = Plain(row[:0], row)
	}
	inTab := false
	for _, r := range string(row) {
		switch {
		case r == tabRest && inTab, reorders(r):
			continue
		case r == tabRest:
			r = ' '
		}
		line, inTab = utf8.AppendRune(line, r), r == '\t'
	}
	return line
}

func (l *Lines) takeRow(row []byte, wrapped bool) {
	l.line = l.appendRow(l.line, row)
	given, wasGiven := "", len(l.early) > 0
	if wasGiven {
		given = l.early[0]
	}
	if !wrapped {
		if line := bytes.TrimRight(l.line, " "); !wasGiven || string(line) != given {
			l.add(line)
		}
		l.line, l.cut, l.early = l.line[:0], false, l.early[min(len(l.early), 1):]
	} else if len(l.line) >= maxLine+len(given) {
		l.send()
		l.emit(l.line)
		l.line, l.cut, l.early = l.line[:0], true, nil
	}
}

func (l *Lines) add(line []byte) {
	if l.out = append(append(l.out, line...), '\n'); len(l.out) >= maxGathered {
		l.send()
	}
}

func (l *Lines) send() {
	if len(l.out) > 0 {
		l.emit(l.out)
		l.out = l.out[:0]
	}
}

// Flush gives out the lines above the cursor's without waiting for them to scroll off.
// One that is changed afterwards is given again.
func (l *Lines) Flush() {
	line, count := l.line, 0
	for _, r := range l.screen.main.lines[:l.screen.MainRow()] {
		l.screen.scratch = r.appendTo(l.screen.scratch[:0])
		if line = l.appendRow(line, l.screen.scratch); r.wrapped {
			continue
		}
		line = bytes.TrimRight(line, " ")
		if count == len(l.early) || l.early[count] != string(line) {
			if count == len(l.early) {
				l.early = append(l.early, "")
			}
			l.early[count] = string(line)
			l.add(line)
		}
		line, count = nil, count+1
	}
	l.send()
}

// Close gives out what is still on the screen, and then on the alternate screen if that is showing.
func (l *Lines) Close() {
	s := l.screen
	rows := s.main.lines[:max(rowsWithText(s.main.lines), s.MainRow())]
	if s.modes.AltScreen {
		rows = append(rows[:len(rows):len(rows)], s.lines[:rowsWithText(s.lines)]...)
	}
	for _, r := range rows {
		s.sendToHistory(r)
	}
	if len(l.line) > 0 || l.cut {
		l.takeRow(nil, false)
	}
	l.send()
}

// linesHost keeps the methods of Host out of those of Lines.
type linesHost struct{ lines *Lines }

func (h linesHost) ScrolledOff(row []byte, wrapped bool) { h.lines.takeRow(row, wrapped) }
func (linesHost) Answer([]byte)                          {}
func (linesHost) StatusReport([]byte)                    {}
func (linesHost) Copied([]byte)                          {}
func (linesHost) HistoryErased()                         {}
