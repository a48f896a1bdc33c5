package parity

import (
	"fmt"
	"strings"
	"unicode"
)

// The bits of a key's modifiers, which a terminal sends plus one.
const (
	shift = 1 << iota
	alt
	ctrl
)

var (
	modifierNames = map[string]int{"S-": shift, "M-": alt, "C-": ctrl}
	characterKeys = map[string]rune{"Enter": '\r', "Tab": '\t', "Escape": '\x1b', "Space": ' ', "BSpace": '\x7f'}
	// A function key is CSI NUMBER ; MODIFIERS FINAL.
	functionKeys = map[string]struct{ number, final string }{
		"Up": {"1", "A"}, "Down": {"1", "B"}, "Right": {"1", "C"}, "Left": {"1", "D"}, "Home": {"1", "H"}, "End": {"1", "F"},
		"Delete": {"3", "~"}, "PageUp": {"5", "~"}, "PageDown": {"6", "~"}, "F5": {"15", "~"}, "F12": {"24", "~"},
	}
)

// encodeKey gives what xterm sends for a key with tmux's name, with or without modifyOtherKeys.
func encodeKey(name string, otherKeys bool) string {
	with := 0
	for len(name) > 2 && modifierNames[name[:2]] != 0 {
		with, name = with|modifierNames[name[:2]], name[2:]
	}
	if key, found := functionKeys[name]; found && with != 0 {
		return fmt.Sprintf("\x1b[%s;%d%s", key.number, with+1, key.final)
	} else if found && key.final == "~" {
		return "\x1b[" + key.number + "~"
	} else if found {
		return "\x1bO" + key.final // tmux always asks for application keys
	}
	code, found := characterKeys[name]
	if !found {
		code = []rune(name)[0]
	}
	if with&shift != 0 {
		code = unicode.ToUpper(code)
	}
	switch {
	case code == '\t' && with == shift:
		return "\x1b[Z"
	case otherKeys && with != 0:
		return fmt.Sprintf("\x1b[27;%d;%d~", with+1, code)
	case with&ctrl != 0 && (code == ' ' || code >= '@' && code <= 'z'):
		code &= 0x1f
	}
	return strings.Repeat("\x1b", with&alt/alt) + string(code)
}
