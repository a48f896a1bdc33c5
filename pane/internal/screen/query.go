package screen

const (
	primaryAttributes = "\x1b[?62;22c" // a VT220 with colour
	// From version 277 on, vim uses the SGR mouse encoding, which has no limit
	// on columns.
	secondaryAttributes = "\x1b[>1;277;0c"
	terminalVersion     = "\x1bP>|shepherd" + stringTerminator
	statusAbilities     = "\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth"
)

// query answers a control sequence that asks something, and ignores any other.
func (s *Screen) query(seq sequence, argument int) {
	type question struct {
		sequence
		argument int
	}
	switch seq {
	case sequence{0, '$', 'p'}:
		s.answerCSI("", "$y", argument, modeReport(s.modes.Insert, argument == insertMode))
	case sequence{'?', '$', 'p'}:
		s.answerCSI("?", "$y", argument, modeReport(s.privateMode(argument)))
	}
	switch (question{seq, argument}) {
	case question{sequence{0, 0, 'c'}, 0}:
		s.answer(primaryAttributes, "")
	case question{sequence{'>', 0, 'c'}, 0}:
		s.answer(secondaryAttributes, "")
	case question{sequence{'>', 0, 'q'}, 0}:
		s.answer(terminalVersion, "")
	case question{sequence{0, 0, 'n'}, 5}:
		s.answerCSI("", "n", 0)
	case question{sequence{0, 0, 'n'}, 6}:
		s.answerPosition("")
	case question{sequence{'?', 0, 'n'}, 6}:
		s.answerPosition("?")
	case question{sequence{'?', 0, 'u'}, 0}:
		s.answerKitty()
	case question{sequence{'?', 0, 'n'}, 996}:
		s.reportTheme()
	case question{sequence{'?', 0, 'm'}, 4}:
		s.answerCSI(">", "m", 4, s.modes.ModifyOtherKeys)
	}
}

func (s *Screen) privateMode(mode int) (set, known bool) {
	if flag, whenSet := s.modes.toggle(mode); flag != nil {
		return *flag == whenSet, true
	}
	if chosen := s.modes.choice(mode); chosen != nil {
		return *chosen == mode, true
	}
	if isAltScreenMode(mode) {
		return s.modes.AltScreen, true
	}
	return s.origin, mode == originMode
}

// modeReport is the value in the answer to DECRQM.
func modeReport(set, known bool) int {
	switch {
	case !known:
		return 0
	case set:
		return 1
	default:
		return 2
	}
}

func (s *Screen) answerPosition(prefix string) {
	x, y := s.Cursor()
	if s.origin {
		y = max(y-s.top, 0)
	}
	s.answerCSI(prefix, "R", y+1, x+1)
}

func (s *Screen) answerCSI(prefix, final string, values ...int) {
	s.scratch = appendCSI(s.scratch[:0], prefix, final, values...)
	s.host.Answer(s.scratch)
}

func (s *Screen) answer(text, terminator string) {
	s.scratch = append(append(s.scratch[:0], text...), terminator...)
	s.host.Answer(s.scratch)
}
