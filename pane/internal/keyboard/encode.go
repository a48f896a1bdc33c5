package keyboard

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Encoding is what a program has asked of its terminal's keyboard.
type Encoding struct {
	AppCursorKeys bool
	Kitty         bool
}

// Append adds the bytes for a key, named as tmux names it: "y", "Enter", "C-c",
// "M-Left", "F5". It reports whether there is such a key.
func (e Encoding) Append(dst []byte, name string) ([]byte, bool) {
	name, with := cutModifiers(name)
	if code, size := utf8.DecodeRuneInString(name); size == len(name) && code != utf8.RuneError {
		return e.appendCharacter(dst, code, with), true
	}
	name = strings.ToLower(name)
	if code := namedCharacter(name); code != 0 {
		return e.appendCharacter(dst, code, with), true
	}
	number, final := namedSequence(name)
	switch {
	case final == 0:
		return dst, false
	case with != 0:
		return fmt.Appendf(dst, "\x1b[%d;%d%c", number, with+1, final), true
	case final == '~':
		return fmt.Appendf(dst, "\x1b[%d~", number), true
	case final >= 'P' && final <= 'S' || e.AppCursorKeys && final != 'Z':
		return append(dst, byte(Escape), 'O', final), true
	}
	return append(dst, byte(Escape), '[', final), true
}

func cutModifiers(name string) (string, Modifiers) {
	if len(name) == 2 && name[0] == '^' {
		return name[1:], Ctrl
	}
	var with Modifiers
	for len(name) > 2 && name[1] == '-' {
		i := strings.IndexRune("SMC", unicode.ToUpper(rune(name[0])))
		if i < 0 {
			break
		}
		name, with = name[2:], with|1<<i
	}
	return name, with
}

func (e Encoding) appendCharacter(dst []byte, code rune, with Modifiers) []byte {
	if with&Shift != 0 && with&Ctrl == 0 && unicode.IsLetter(code) {
		code, with = unicode.ToUpper(code), with&^Shift
	}
	if e.Kitty && with != 0 {
		if with&Ctrl != 0 {
			code = unicode.ToLower(code)
		}
		return fmt.Appendf(dst, "\x1b[%d;%du", code, with+1)
	}
	if e.Kitty && code == Escape {
		return append(dst, "\x1b[27u"...)
	}
	if with&Alt != 0 {
		dst = append(dst, byte(Escape))
	}
	switch {
	case with&Shift != 0 && code == Tab:
		return append(dst, "\x1b[Z"...)
	case with&Ctrl == 0:
	case code == '?':
		code = Backspace
	case code == '/':
		code = 0x1f
	case code == ' ' || code >= '@' && code <= '~':
		code &= 0x1f
	}
	return utf8.AppendRune(dst, code)
}

func namedCharacter(name string) rune {
	switch name {
	case "enter":
		return Enter
	case "escape", "esc":
		return Escape
	case "tab":
		return Tab
	case "space":
		return ' '
	case "bspace", "backspace":
		return Backspace
	}
	return 0
}

func namedSequence(name string) (number int, final byte) {
	for i, known := range [...]string{"up", "down", "right", "left", "home", "end", "btab", "f1", "f2", "f3", "f4"} {
		if name == known {
			return 1, "ABCDHFZPQRS"[i]
		}
	}
	for i, number := range [...]int{15, 17, 18, 19, 20, 21, 23, 24} {
		if name == "f"+strconv.Itoa(5+i) {
			return number, '~'
		}
	}
	switch name {
	case "ic", "insert":
		return 2, '~'
	case "dc", "delete":
		return 3, '~'
	case "ppage", "pageup", "pgup":
		return 5, '~'
	case "npage", "pagedown", "pgdn":
		return 6, '~'
	}
	return 0, 0
}
