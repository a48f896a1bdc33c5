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
	if !found || s.parser.malformed {
		return
	}
	asks := string(payload) == "?"
	switch string(command) {
	case "0", "2":
		s.title.set(payload)
		s.showTitle()
	case "10":
		if asks {
			s.answer(foregroundReport, terminator)
		}
	case "11":
		if asks {
			s.answer(backgroundReport, terminator)
		}
	case "7501":
		if asks {
			s.answer(statusAbilities, terminator)
		} else if !bytes.HasPrefix(payload, []byte("?")) { // an echo of the answer
			s.host.StatusReport(payload)
		}
	case "52": // the clipboard may be set and not read
		if !bytes.ContainsRune(payload, '?') {
			s.showOSC(terminator)
		}
	case "7", "8", "9", "133", "777": // folder, link, notification, prompt mark
		s.showOSC(terminator)
	}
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
