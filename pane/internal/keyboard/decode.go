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

// maxSequence bounds how much of an unfinished sequence a Decoder keeps.
const maxSequence = 1 << 16

// Key is a character or one of the codes above, with its modifiers.
type Key struct {
	Code rune
	With Modifiers
}

// Decoder finds the keys in what a terminal sends.
type Decoder struct {
	pending []byte
	pasting bool
}

// Feed calls press for each key that p completes, with how many bytes of p come before it.
func (d *Decoder) Feed(p []byte, press func(key Key, offset int)) {
	carried := len(d.pending)
	if carried > 0 {
		p = append(d.pending, p...)
	}
	at := 0
	for at < len(p) {
		key, size := d.next(p[at:])
		if size == 0 {
			break
		}
		if key.Code != notAKey {
			press(key, max(at-carried, 0))
		}
		at += size
	}
	d.pending = nil
	if rest := p[at:]; len(rest) <= maxSequence {
		d.pending = append(d.pending, rest...)
	}
}

// next decodes the start of p. A size of 0 means that more must come.
func (d *Decoder) next(p []byte) (Key, int) {
	switch {
	case d.pasting:
		return d.paste(p)
	case p[0] != byte(Escape):
		return character(p)
	case len(p) == 1 || p[1] == byte(Escape):
		// A terminal writes a key's bytes together, so this one stands alone.
		return Key{Code: Escape}, 1
	case len(p) == 2:
	case bytes.HasPrefix(p, []byte(PasteStart)):
		d.pasting = true
		return Key{Code: notAKey}, len(PasteStart)
	case p[1] == '[':
		return controlSequence(p)
	case p[1] == 'O':
		return Key{Code: letterKey(p[2])}, 3
	case p[1] == ']' || p[1] == 'P' || p[1] == '_':
		return Key{Code: notAKey}, stringSize(p)
	}
	key, size := character(p[1:])
	if size == 0 {
		return key, 0
	}
	return Key{key.Code, key.With | Alt}, size + 1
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
	case code == Tab || code == Enter || code >= ' ':
		return Key{Code: code}, size
	case code >= 1 && code <= 26:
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

func controlSequence(p []byte) (Key, int) {
	if p[2] == 'M' { // the oldest mouse encoding: three raw bytes follow
		if len(p) < 6 {
			return Key{}, 0
		}
		return Key{Code: wheel(int(p[3]) - ' ')}, 6
	}
	for i := 2; i < len(p); i++ {
		if p[i] < ' ' || p[i] > '~' {
			return Key{Code: notAKey}, i
		}
		if p[i] >= '@' {
			return sequenceKey(string(p[2:i]), p[i]), i + 1
		}
	}
	return Key{}, 0
}

func sequenceKey(parameters string, final byte) Key {
	if button, ok := strings.CutPrefix(parameters, "<"); ok && final == 'M' {
		return Key{Code: wheel(parameter(button, 0, 0))}
	}
	const released = 3
	if strings.ContainsAny(parameters, "<=>?$") || parameter(parameters, 1, 1) == released {
		return Key{Code: notAKey}
	}
	first := parameter(parameters, 0, 0)
	with := Modifiers(max(parameter(parameters, 1, 0)-1, 0)) &^ locks
	switch {
	case final == 'u':
		return Key{kittyKey(rune(first)), with}
	case final == '~' && first == 27:
		return Key{rune(parameter(parameters, 2, 0)), with}
	case final == '~':
		return Key{numberedKey(first), with}
	case strings.IndexByte("ABCDHFPQSZ", final) >= 0:
		return Key{letterKey(final), with}
	}
	return Key{Code: notAKey}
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
	const firstFunctional, firstKeypad, keypadEnter, lastKeypad, lastFunctional = 57344, 57399, 57414, 57427, 63743
	switch {
	case code == keypadEnter:
		return Enter
	case code >= firstKeypad && code <= lastKeypad:
		return code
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
