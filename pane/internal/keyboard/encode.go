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
	AppCursorKeys   bool
	KittyFlags      int
	ModifyOtherKeys int
}

// The flags of the kitty protocol.
const (
	disambiguate  = 1
	alternateKeys = 4
	allKeys       = 8
	withText      = 16
)

// Append adds the bytes for a key, named as tmux names it: "y", "Enter", "C-c",
// "M-Left", "F5". It reports whether there is such a key.
func (e Encoding) Append(dst []byte, name string) ([]byte, bool) {
	if key, ok := Named(name); ok {
		return e.appendCharacter(dst, key), true
	}
	name, with := cutModifiers(name)
	number, final := namedSequence(strings.ToLower(name))
	if final == 0 {
		return dst, false
	}
	return e.appendSequence(dst, number, final, with), true
}

// Named reads the name of a key that is a character.
func Named(name string) (key Key, ok bool) {
	name, key.With = cutModifiers(name)
	if code, size := utf8.DecodeRuneInString(name); size == len(name) && code != utf8.RuneError {
		if key.Code = code; key.With&Ctrl != 0 {
			key.Code = unicode.ToLower(code)
		}
		return key, true
	}
	key.Code = namedCharacter(strings.ToLower(name))
	return key, key.Code != 0
}

func (e Encoding) appendSequence(dst []byte, number int, final byte, with Modifiers) []byte {
	switch {
	case with != 0:
		return fmt.Appendf(dst, "\x1b[%d;%d%c", max(number, 1), with+1, final)
	case final == '~':
		return fmt.Appendf(dst, "\x1b[%d~", number)
	case final >= 'P' && final <= 'S' || e.AppCursorKeys && final != 'Z':
		return append(dst, byte(Escape), 'O', final)
	}
	return append(dst, byte(Escape), '[', final)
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

func (e Encoding) appendCharacter(dst []byte, key Key) []byte {
	if key.With&(Shift|Ctrl) == Shift && unicode.IsLetter(key.Code) {
		key = Key{unicode.ToUpper(key.Code), key.With &^ Shift}
	}
	switch {
	case e.KittyFlags&allKeys != 0, e.KittyFlags&disambiguate != 0 && (key.With != 0 && !key.isText() || key.Code == Escape):
		return e.appendKitty(dst, key)
	case e.ModifyOtherKeys > 0 && !key.hasLegacyForm():
		// A program cannot know that its terminal obeyed, so it takes the legacy form of the other keys too.
		return fmt.Appendf(dst, "\x1b[%d;%d;%d~", otherKeysNumber, key.With+1, key.Code)
	default:
		return appendLegacy(dst, key)
	}
}

func (k Key) isText() bool { return k.With&^Shift == 0 && k.Code >= ' ' && k.Code != Backspace }

func (e Encoding) appendKitty(dst []byte, key Key) []byte {
	code, with := unicode.ToLower(key.Code), key.With
	dst = fmt.Appendf(dst, "\x1b[%d", code)
	if code != key.Code {
		if with |= Shift; e.KittyFlags&alternateKeys != 0 {
			dst = fmt.Appendf(dst, ":%d", key.Code)
		}
	}
	switch {
	case e.KittyFlags&withText != 0 && key.isText():
		dst = fmt.Appendf(dst, ";%d;%d", with+1, key.Code)
	case with != 0:
		dst = fmt.Appendf(dst, ";%d", with+1)
	}
	return append(dst, 'u')
}

// hasLegacyForm reports whether appendLegacy loses none of the modifiers.
func (k Key) hasLegacyForm() bool {
	switch k.With &^ Alt {
	case 0:
		return true
	case Shift:
		return k.Code == Tab || k.Code > ' ' && k.Code != Backspace
	case Ctrl:
		_, ok := controlCode(k.Code)
		return ok
	default:
		return false
	}
}

func appendLegacy(dst []byte, key Key) []byte {
	if key.With&Alt != 0 {
		dst = append(dst, byte(Escape))
	}
	if key.With&Shift != 0 && key.Code == Tab {
		return append(dst, "\x1b[Z"...)
	}
	if code, ok := controlCode(key.Code); ok && key.With&Ctrl != 0 {
		return append(dst, code)
	}
	return utf8.AppendRune(dst, key.Code)
}

// controlCode is what Ctrl makes of a character on a plain terminal.
func controlCode(code rune) (byte, bool) {
	switch {
	case code == '?' || code == '8':
		return byte(Backspace), true
	case code == '/':
		return 0x1f, true
	case code == '2':
		return 0, true
	case code >= '3' && code <= '7':
		return byte(code-'3') + 0x1b, true
	default:
		return byte(code & 0x1f), code == ' ' || code >= '@' && code <= '~'
	}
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
