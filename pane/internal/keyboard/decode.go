// Package keyboard translates between keys and the bytes that a terminal sends
// for them, in the legacy, modifyOtherKeys and kitty encodings.
package keyboard

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Modifiers are the keys held with another, numbered as terminals number them.
type Modifiers int

// The modifiers.
const (
	Shift Modifiers = 1 << iota
	Alt
	Ctrl
	locks Modifiers = 64 | 128 // kitty reports Caps Lock and Num Lock too
)

// Codes of keys that are control characters.
const (
	Tab       rune = '\t'
	Enter     rune = '\r'
	Escape    rune = 0x1b
	Backspace rune = 0x7f
)

// Codes of events that are not characters.
const (
	Up rune = -1 - iota
	Down
	Right
	Left
	Home
	End
	PageUp
	PageDown
	WheelUp
	WheelDown
	Pasted  // some text between paste markers
	Other   // any other key
	notAKey // mouse, focus, a key's release, a reply to a query
)

// The markers around a bracketed paste.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

// otherKeysNumber starts a key in the modifyOtherKeys encoding.
const otherKeysNumber = 27

// maxSequence bounds how much of an unfinished sequence a Decoder keeps.
const maxSequence = 1 << 16

// Key is a character or one of the codes above, with its modifiers.
type Key struct {
	Code rune
	With Modifiers
}

// stroke is a key with all else that its bytes say.
type stroke struct {
	Key
	// shifted is the character that Shift makes of it, and base the one at its place on a US keyboard. Either may be 0.
	shifted, base rune
	// number and final are those of its control sequence, if it is one.
	number int
	final  byte
}

// Decoder finds the keys in what a terminal sends.
type Decoder struct {
	pending []byte
	pasting bool
}

// Pasting reports whether a paste has begun and not ended.
func (d *Decoder) Pasting() bool { return d.pasting }

// Feed calls press for each key that p completes, with how many bytes of p come before it.
func (d *Decoder) Feed(p []byte, press func(key Key, offset int)) {
	d.split(p, func(s stroke, _ []byte, offset int) {
		if s.Code != notAKey {
			press(s.Key, offset)
		}
	})
}

// split is Feed for every piece of input, key or not, with its bytes.
func (d *Decoder) split(p []byte, take func(s stroke, raw []byte, offset int)) {
	carried := len(d.pending)
	if carried > 0 {
		p = append(d.pending, p...)
	}
	at := 0
	for at < len(p) {
		s, size := d.next(p[at:])
		if size == 0 {
			break
		}
		take(s, p[at:at+size], max(at-carried, 0))
		at += size
	}
	d.pending = nil
	if rest := p[at:]; len(rest) <= maxSequence {
		d.pending = append(d.pending, rest...)
	}
}

// next decodes the start of p. A size of 0 means that more must come.
func (d *Decoder) next(p []byte) (s stroke, size int) {
	switch {
	case d.pasting:
		s.Key, size = d.paste(p)
	case p[0] != byte(Escape):
		s.Key, size = character(p)
	case len(p) > 3 && p[1] == byte(Escape) && (p[2] == '[' || p[2] == 'O') && p[3] >= 'A' && p[3] <= 'D':
		s.Key, size = Key{letterKey(p[3]), Alt}, 4 // as Apple's Terminal and rxvt send it
	case len(p) == 1 || p[1] == byte(Escape):
		// A terminal writes a key's bytes together, so this one stands alone.
		s.Code, size = Escape, 1
	case bytes.HasPrefix(p, []byte(PasteStart)):
		s.Code, size, d.pasting = notAKey, len(PasteStart), true
	case len(p) > 2 && p[1] == '[':
		return controlSequence(p)
	case len(p) > 2 && p[1] == 'O':
		s.Code, size = letterKey(p[2]), 3
	case startsString(p):
		s.Code, size = notAKey, stringSize(p)
	default:
		if s.Key, size = character(p[1:]); size > 0 {
			s.With, size = s.With|Alt, size+1
		}
	}
	return s, size
}

// startsString tells a terminal's answer from Alt-], Alt-P or Alt-_ and the text that was typed after it.
func startsString(p []byte) bool {
	return len(p) > 2 && ((p[1] == ']' || p[1] == 'P') && strings.IndexByte("0123456789>!", p[2]) >= 0 || p[1] == '_' && p[2] == 'G')
}

func (d *Decoder) paste(p []byte) (Key, int) {
	if bytes.HasPrefix(p, []byte(PasteEnd)) {
		d.pasting = false
		return Key{Code: notAKey}, len(PasteEnd)
	}
	if bytes.HasPrefix([]byte(PasteEnd), p) {
		return Key{}, 0
	}
	if i := bytes.IndexByte(p[1:], byte(Escape)); i >= 0 {
		return Key{Code: Pasted}, i + 1
	}
	return Key{Code: Pasted}, len(p)
}

func character(p []byte) (Key, int) {
	if !utf8.FullRune(p) {
		return Key{}, 0
	}
	code, size := utf8.DecodeRune(p)
	switch {
	case code == Tab || code == Enter || code == Escape || code >= ' ':
		return Key{Code: code}, size
	case code == 0:
		return Key{' ', Ctrl}, size
	case code <= 26:
		return Key{code - 1 + 'a', Ctrl}, size
	}
	return Key{code + '@', Ctrl}, size
}

func stringSize(p []byte) int {
	for i := 2; i < len(p); i++ {
		switch {
		case p[i] == '\a' || p[i] == '\\' && p[i-1] == byte(Escape):
			return i + 1
		case p[i] < ' ' && p[i] != byte(Escape):
			return i // no reply holds this, so it is a key
		}
	}
	return 0
}

func controlSequence(p []byte) (stroke, int) {
	if p[2] == 'M' { // the oldest mouse encoding: three raw bytes follow
		if len(p) < 6 {
			return stroke{}, 0
		}
		return stroke{Key: Key{Code: wheel(int(p[3]) - ' ')}}, 6
	}
	for i := 2; i < len(p); i++ {
		if p[i] < ' ' || p[i] > '~' {
			return stroke{Key: Key{Code: notAKey}}, i
		}
		if p[i] >= '@' {
			return sequenceStroke(string(p[2:i]), p[i]), i + 1
		}
	}
	return stroke{}, 0
}

func sequenceStroke(parameters string, final byte) stroke {
	s := stroke{Key: Key{Code: notAKey}}
	if button, ok := strings.CutPrefix(parameters, "<"); ok && final == 'M' {
		s.Code = wheel(parameter(button, 0, 0))
	}
	if strings.ContainsAny(parameters, "<=>?$") {
		return s
	}
	s.number, s.final = parameter(parameters, 0, 0), final
	s.With = Modifiers(max(parameter(parameters, 1, 0)-1, 0)) &^ locks
	const released = 3
	switch {
	case parameter(parameters, 1, 1) == released:
	case final == 'u':
		s.Code, s.shifted, s.base = kittyKey(rune(s.number)), rune(parameter(parameters, 0, 1)), rune(parameter(parameters, 0, 2))
	case final == '~' && s.number == otherKeysNumber:
		s.Code = rune(parameter(parameters, 2, 0))
	case final == '~':
		s.Code = numberedKey(s.number)
	case strings.IndexByte("ABCDHFPQSZ", final) >= 0:
		s.Code = letterKey(final)
	}
	return s
}

// parameter returns one colon-separated part of one semicolon-separated field, or 0.
func parameter(parameters string, field, part int) int {
	for range field {
		_, parameters, _ = strings.Cut(parameters, ";")
	}
	parameters, _, _ = strings.Cut(parameters, ";")
	for range part {
		_, parameters, _ = strings.Cut(parameters, ":")
	}
	parameters, _, _ = strings.Cut(parameters, ":")
	n, _ := strconv.ParseUint(parameters, 10, 21)
	return int(n)
}

func kittyKey(code rune) rune {
	const firstFunctional, firstKeypad, lastFunctional = 57344, 57399, 63743
	keypad := [...]rune{
		'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '.', '/', '*', '-', '+', Enter, '=', ',',
		Left, Right, Up, Down, PageUp, PageDown, Home, End, Other, Other, Other,
	}
	switch {
	case code >= firstKeypad && int(code-firstKeypad) < len(keypad):
		return keypad[code-firstKeypad]
	case code >= firstFunctional && code <= lastFunctional:
		return notAKey // modifiers by themselves, locks, media keys
	}
	return code
}

func letterKey(letter byte) rune {
	if i := strings.IndexByte("ABCDHF", letter); i >= 0 {
		return Up - rune(i)
	}
	if letter == 'M' {
		return Enter
	}
	return Other
}

func numberedKey(number int) rune {
	switch number {
	case 1, 7:
		return Home
	case 4, 8:
		return End
	case 5:
		return PageUp
	case 6:
		return PageDown
	}
	return Other
}

func wheel(button int) rune {
	const modifierBits = 4 | 8 | 16
	switch button &^ modifierBits {
	case 64:
		return WheelUp
	case 65:
		return WheelDown
	}
	return notAKey
}
