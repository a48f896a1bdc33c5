package screen

// control acts on a C0 control. It may come in the middle of a sequence.
func (s *Screen) control(b byte) {
	switch b {
	case '\n', '\v', '\f':
		s.index(s.blank())
		s.view.send("\n")
	case '\r':
		s.x = 0
		s.view.send("\r")
	case '\b':
		s.x = max(s.x-1, 0)
		s.view.send("\b")
	case '\t':
		s.tabForward(1)
	case bel:
		s.view.send("\a")
	case 0x0e: // shift out
		s.charset = 1
	case 0x0f: // shift in
		s.charset = 0
	case can, sub:
		s.parser.state = inText
	case esc:
		s.parser.begin(inEscape)
	}
}

func (s *Screen) escapeSequence(intermediate, final byte) {
	if intermediate == '(' || intermediate == ')' {
		s.lineDrawing[intermediate-'('] = final == '0'
	}
	if intermediate != 0 {
		return
	}
	switch final {
	case '7':
		s.saved = s.cursor
	case '8':
		s.restoreCursor(s.saved)
	case '=':
		s.modes.AppKeypad = true
		s.view.send("\x1b=")
	case '>':
		s.modes.AppKeypad = false
		s.view.send("\x1b>")
	case 'D':
		s.control('\n')
	case 'E':
		s.control('\r')
		s.control('\n')
	case 'H':
		s.tabs.set(min(s.x, s.cols-1), true)
	case 'M':
		s.reverseIndex()
		s.view.send("\x1bM")
	case 'c':
		s.fullReset()
	}
}

func (s *Screen) controlSequence(final byte) {
	p := &s.parser.params
	switch {
	case s.parser.private != 0 || s.parser.intermediate != 0:
		s.extendedSequence(final)
	case final == 'm':
		s.pen.applySGR(p)
		s.showPen()
	case final == 'H' || final == 'f':
		s.address(p.get(1, 1)-1, p.get(0, 1)-1)
	case final == 'K':
		s.eraseInLine(p.values[0])
		s.view.repeatSequence(final, p.values[0])
	case final == 'J' && p.values[0] == 3:
		s.host.HistoryErased()
	case final == 'J':
		s.eraseInDisplay(p.values[0])
		s.view.repeatSequence(final, p.values[0])
	default:
		if n := min(p.get(0, 1), maxSide); s.countedSequence(final, n) {
			s.view.repeatSequence(final, n)
		} else {
			s.otherSequence(final, n)
		}
	}
}

// countedSequence acts on the sequences that take one count and reach a view
// as they are, and reports whether it did.
func (s *Screen) countedSequence(final byte, n int) bool {
	inRegion := s.y >= s.top && s.y <= s.bottom
	switch {
	case final == 'A':
		s.moveDown(-n)
	case final == 'B':
		s.moveDown(n)
	case final == 'C':
		s.moveTo(s.x+n, s.y)
	case final == 'D':
		s.moveTo(s.x-n, s.y)
	case final == 'E':
		s.x = 0
		s.moveDown(n)
	case final == 'F':
		s.x = 0
		s.moveDown(-n)
	case final == 'G':
		s.moveTo(n-1, s.y)
	case final == '@':
		s.lines[s.y].insert(s.x, n, s.blank())
	case final == 'P':
		s.lines[s.y].remove(s.x, n, s.blank())
	case final == 'X':
		s.erase(s.x, s.x+n)
	case final == 'L' && inRegion:
		s.pushDown(s.y, n)
	case final == 'M' && inRegion:
		s.pullUp(s.y, n, s.blank())
	case final == 'S':
		s.scrollUp(n, s.blank())
	case final == 'T' && s.parser.params.count == 1: // with more it is mouse tracking
		s.pushDown(s.top, n)
	default:
		return false
	}
	return true
}

func (s *Screen) otherSequence(final byte, n int) {
	p := &s.parser.params
	switch final {
	case '`':
		s.controlSequence('G')
	case 'a':
		s.controlSequence('C')
	case 'e':
		s.controlSequence('B')
	case 'd':
		s.address(s.x, n-1)
	case 'I':
		s.tabForward(n)
	case 'Z':
		s.tabBack(n)
	case 'g':
		s.clearTabs(p.values[0])
	case 'b':
		s.repeat(n)
	case 'r':
		s.setRegion(n-1, p.get(1, s.rows)-1)
	case 's':
		s.saved = s.cursor
	case 'u':
		s.restoreCursor(s.saved)
	case 'h', 'l':
		for _, mode := range p.values[:p.count] {
			if mode == insertMode {
				s.modes.Insert = final == 'h'
				s.view.repeatSequence(final, mode)
			}
		}
	case 't':
		s.windowOperation(p.values[0], p.get(1, 0))
	case 'c', 'n':
		s.query(sequence{final: final}, p.values[0])
	}
}

// sequence is a control sequence without its parameters.
type sequence struct{ private, intermediate, final byte }

func (s *Screen) extendedSequence(final byte) {
	p := &s.parser.params
	first := p.values[0]
	switch seq := (sequence{s.parser.private, s.parser.intermediate, final}); seq {
	case sequence{'?', 0, 'h'}, sequence{'?', 0, 'l'}:
		for _, mode := range p.values[:p.count] {
			s.setPrivateMode(mode, final == 'h')
		}
	case sequence{'?', 0, 'J'}, sequence{'?', 0, 'K'}: // no cell is protected
		s.parser.private = 0
		s.controlSequence(final)
	case sequence{'>', 0, 'u'}, sequence{'<', 0, 'u'}, sequence{'=', 0, 'u'}:
		s.kitty.apply(seq.private, p)
		s.showKittyFlags()
	case sequence{'>', 0, 'm'}:
		s.setModifyOtherKeys(first, p.get(1, 0))
	case sequence{'>', 0, 'n'}:
		s.setModifyOtherKeys(first, 0)
	case sequence{0, ' ', 'q'}:
		if first <= 6 {
			s.modes.CursorShape = first
			s.view.csi("", " q", first)
		}
	case sequence{0, '!', 'p'}:
		s.softReset()
	default:
		s.query(seq, first)
	}
}
