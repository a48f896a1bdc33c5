package screen

// Modes are the settings that decide how a terminal shows output and encodes
// input. The zero value is a terminal that has just started.
type Modes struct {
	AltScreen      bool
	CursorHidden   bool
	AppCursorKeys  bool
	AppKeypad      bool
	BracketedPaste bool
	FocusEvents    bool
	ThemeReports   bool // the screen sends them itself, so a view is not told
	Insert         bool
	NoWrap         bool
	Synchronized   bool // the child is in the middle of a frame

	CursorShape     int // as in DECSCUSR
	MouseTracking   int // 0, or the private mode: 9, 1000, 1002 or 1003
	MouseEncoding   int // 0, or the private mode: 1005, 1006, 1015 or 1016
	KittyFlags      int
	ModifyOtherKeys int
}

const (
	insertMode = 4 // the only ANSI mode; the others are private

	cursorKeysMode   = 1
	originMode       = 6
	wrapMode         = 7
	cursorShownMode  = 25
	focusMode        = 1004
	saveCursorMode   = 1048
	altScreenMode    = 1049
	pasteMode        = 2004
	synchronizedMode = 2026
	themeMode        = 2031
)

// toggle finds a private mode that is one flag, and the flag's value when the
// mode is set.
func (m *Modes) toggle(mode int) (flag *bool, whenSet bool) {
	switch mode {
	case cursorKeysMode:
		return &m.AppCursorKeys, true
	case wrapMode:
		return &m.NoWrap, false
	case cursorShownMode:
		return &m.CursorHidden, false
	case focusMode:
		return &m.FocusEvents, true
	case pasteMode:
		return &m.BracketedPaste, true
	case synchronizedMode:
		return &m.Synchronized, true
	case themeMode:
		return &m.ThemeReports, true
	}
	return nil, false
}

// choice finds a private mode that replaces the others of its group.
func (m *Modes) choice(mode int) *int {
	switch mode {
	case 9, 1000, 1002, 1003:
		return &m.MouseTracking
	case 1005, 1006, 1015, 1016:
		return &m.MouseEncoding
	}
	return nil
}

func isAltScreenMode(mode int) bool { return mode == 47 || mode == 1047 || mode == altScreenMode }

func (s *Screen) setPrivateMode(mode int, set bool) {
	flag, whenSet := s.modes.toggle(mode)
	chosen := s.modes.choice(mode)
	switch {
	case mode == themeMode:
		*flag = set
	case flag != nil:
		*flag = set == whenSet
		s.view.privateMode(mode, set)
		if mode == wrapMode && !set && s.x == s.cols {
			s.x--
			s.showPosition()
		}
	case chosen != nil:
		s.choose(chosen, mode, set)
	case mode == originMode:
		s.origin = set
		s.address(0, 0)
	case mode == saveCursorMode && set:
		s.saved = s.cursor
	case mode == saveCursorMode:
		s.restoreCursor(s.saved)
	case isAltScreenMode(mode) && set != s.modes.AltScreen:
		s.switchScreen(mode == altScreenMode)
	}
}

// choose follows xterm: resetting any tracking mode ends tracking, while an
// encoding is only ended by its own reset. Some terminals keep each mode
// apart, so a view is told to leave the old one.
func (s *Screen) choose(chosen *int, mode int, set bool) {
	if !set {
		if chosen == &s.modes.MouseEncoding && *chosen != mode {
			return
		}
		mode = 0
	}
	if *chosen != 0 {
		s.view.privateMode(*chosen, false)
	}
	if *chosen = mode; mode != 0 {
		s.view.privateMode(mode, true)
	}
}

// switchScreen enters the alternate screen, blank, or leaves it.
func (s *Screen) switchScreen(restoreCursor bool) {
	next := s.cursor
	if s.modes.AltScreen {
		s.buffer = &s.main
		if restoreCursor {
			next = s.mainCursor
		}
	} else {
		if s.alternate.lines == nil {
			s.alternate.lines = newRows(s.cols, s.rows)
		}
		resetRows(s.alternate.lines, cell{})
		s.buffer, s.mainCursor = &s.alternate, s.cursor
	}
	s.modes.AltScreen = !s.modes.AltScreen
	s.view.send(defaultStyle)
	s.view.privateMode(altScreenMode, s.modes.AltScreen)
	if s.main.kitty.flags()|s.alternate.kitty.flags() != 0 {
		s.showKittyFlags()
	}
	s.restoreCursor(next)
}

func (s *Screen) setModifyOtherKeys(resource, level int) {
	if (resource == 4 || resource == 0 && s.parser.params.count == 1) && level <= 3 {
		s.modes.ModifyOtherKeys = level
		s.view.csi(">", "m", 4, level)
	}
}

// kittyStack is the kitty keyboard protocol's stack of flags, newest first. A
// push onto a full stack forgets the oldest entry.
type kittyStack [16]uint8

func (k *kittyStack) flags() int { return int(k[0]) }

func (k *kittyStack) apply(operation byte, p *params) {
	flags := uint8(p.values[0] & 0b11111)
	switch how := p.get(1, 1); {
	case operation == '>':
		copy(k[1:], k[:])
		k[0] = flags
	case operation == '<':
		kept := copy(k[:], k[min(p.get(0, 1), len(k)):])
		clear(k[kept:])
	case how == 1:
		k[0] = flags
	case how == 2:
		k[0] |= flags
	case how == 3:
		k[0] &^= flags
	}
}
