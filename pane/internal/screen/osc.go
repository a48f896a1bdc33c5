package screen

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	stringTerminator = "\x1b\\"

	maxTitle       = 1024 // bytes; the rest is cut
	maxSavedTitles = 8
)

// operatingSystemCommand acts on the OSC just read. An answer ends as its
// query did.
func (s *Screen) operatingSystemCommand(terminator string) {
	command, payload, found := bytes.Cut(s.parser.osc, []byte(";"))
	if cap(s.parser.osc) > 2*maxOSC {
		defer func() { s.parser.osc = nil }()
	}
	if s.parser.malformed || !found && string(command) != "112" {
		return
	}
	asks := string(payload) == "?"
	switch string(command) {
	case "0", "2":
		s.title.set(payload)
		s.showTitle()
	case "4":
		s.answerPalette(payload, terminator)
	case "10", "11", "12":
		s.dynamicColors(int(command[1]-'0'), payload, terminator)
	case "112":
		s.decorate(&s.decorations.cursorColor, false, terminator)
	case "7501":
		if asks {
			s.answer(statusAbilities, terminator)
		} else if !bytes.HasPrefix(payload, []byte("?")) { // an echo of the answer
			s.host.StatusReport(payload)
		}
	case "52": // the clipboard may be set and not read
		if isCopy(payload) {
			s.host.Copied(payload)
		}
	case "7":
		s.decorate(&s.decorations.folder, true, terminator)
	case "8":
		s.setLink(payload)
		s.showOSC(terminator)
	case "9":
		if progress, is := bytes.CutPrefix(payload, []byte("4;")); is {
			s.decorate(&s.decorations.progress, len(progress) > 0 && progress[0] != '0', terminator)
		} else {
			s.showOSC(terminator) // a notification
		}
	case "133", "777": // prompt mark, notification
		s.showOSC(terminator)
	}
}

// isCopy accepts the names of selections, a semicolon and base64.
func isCopy(payload []byte) bool {
	return bytes.Count(payload, []byte(";")) == 1 && !bytes.ContainsFunc(payload, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '/' || r > '9') && r != '+' && r != '=' && r != ';'
	})
}

// decorations are the commands whose effect lasts outside the cells, for a redraw to repeat.
type decorations struct{ folder, progress, cursorColor []byte }

func (s *Screen) decorate(decoration *[]byte, lasts bool, terminator string) {
	if *decoration = (*decoration)[:0]; lasts {
		*decoration = appendText(*decoration, s.parser.osc, maxLink)
	}
	s.showOSC(terminator)
}

func (s *Screen) showOSC(terminator string) {
	if v := &s.view; v.open {
		v.out = append(appendText(append(v.out, esc, ']'), s.parser.osc, maxOSC), terminator...)
	}
}

// appendText appends up to limit bytes of text, as valid UTF-8 without
// control characters.
func appendText(dst, text []byte, limit int) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if unicode.IsControl(r) {
			continue
		}
		if limit -= utf8.RuneLen(r); limit < 0 {
			break
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

type title struct {
	text   []byte
	cached string // the text, as of the last call of Title
	saved  [maxSavedTitles][]byte
	depth  int
}

func (t *title) set(text []byte) { t.text = appendText(t.text[:0], text, maxTitle) }

// Title returns the window title: valid UTF-8 without control characters.
func (s *Screen) Title() string {
	if t := &s.title; t.cached != string(t.text) {
		t.cached = string(t.text)
	}
	return s.title.cached
}

// windowOperation reports the size, and saves and restores the title. A child
// cannot move or resize the window, or read the title back.
func (s *Screen) windowOperation(operation, target int) {
	const iconOnly = 1
	switch t := &s.title; {
	case operation == 14 && s.terminal.CellWidth > 0:
		s.answerCSI("", "t", 4, s.rows*s.terminal.CellHeight, s.cols*s.terminal.CellWidth)
	case operation == 16 && s.terminal.CellWidth > 0:
		s.answerCSI("", "t", 6, s.terminal.CellHeight, s.terminal.CellWidth)
	case operation == 18:
		s.answerCSI("", "t", 8, s.rows, s.cols)
	case operation == 22 && target != iconOnly && t.depth < maxSavedTitles:
		t.saved[t.depth] = append(t.saved[t.depth][:0], t.text...)
		t.depth++
	case operation == 23 && target != iconOnly && t.depth > 0:
		t.depth--
		t.set(t.saved[t.depth])
		s.showTitle()
	}
}
