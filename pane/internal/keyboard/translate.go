package keyboard

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Translation joins a program that has asked for one encoding to a terminal that is asked for another.
type Translation struct{ Program, Terminal Encoding }

// KittyAnswer is what a program was last told when it asked for the kitty protocol.
type KittyAnswer uint8

// The answers.
const (
	NotAsked KittyAnswer = iota
	Granted
	Refused
)

// Translate picks what to ask of a terminal. A program that never asked gets
// what it would get from that terminal itself. One that chose its encoding by
// an earlier terminal's answer gets that encoding from any.
func Translate(program Encoding, told KittyAnswer, terminalHasKitty bool) Translation {
	t := Translation{program, program}
	switch {
	case program.KittyFlags != 0 && terminalHasKitty:
		t.Terminal.KittyFlags |= alternateKeys // or another layout's detach key is not known
	case program.KittyFlags != 0 && told == Granted:
		t.Terminal.KittyFlags, t.Terminal.ModifyOtherKeys = 0, 2
	case program.ModifyOtherKeys != 0 && told == Refused && terminalHasKitty:
		t.Terminal.KittyFlags = disambiguate | alternateKeys
	}
	return t
}

// Needed reports whether the two ends differ.
func (t Translation) Needed() bool { return t.Program != t.Terminal }

// AppendRequest adds what puts a terminal's keyboard in its encoding.
func (t Translation) AppendRequest(dst []byte) []byte {
	return fmt.Appendf(dst, "\x1b[=%d;1u\x1b[>4;%dm", t.Terminal.KittyFlags, t.Terminal.ModifyOtherKeys)
}

// Append adds the program's form of a terminal's input. Pastes, the mouse and all else that is no key stay as they are.
func (t Translation) Append(dst []byte, d *Decoder, input []byte) []byte {
	d.split(input, func(s stroke, raw []byte, _ int) {
		switch {
		case s.final == '~' && (s.Code == Home || s.Code == End) && s.With == 0:
			// The program's TERM is xterm's, which has other bytes for these than tmux and rxvt do.
			dst = t.Program.appendSequence(dst, 1, "HF"[Home-s.Code], 0)
		case !t.Needed():
			dst = append(dst, raw...)
		case t.Program.KittyFlags == 0:
			dst = t.appendFromKitty(dst, s, raw)
		case t.Terminal.KittyFlags != 0:
			dst = appendWithoutAlternates(dst, s, raw)
		case s.final == 'Z':
			dst = t.Program.appendCharacter(dst, Key{Tab, Shift})
		case s.Code > 0 && s.Code != unicode.ReplacementChar:
			dst = t.Program.appendCharacter(dst, s.Key)
		default:
			dst = append(dst, raw...)
		}
	})
	return dst
}

func appendWithoutAlternates(dst []byte, s stroke, raw []byte) []byte {
	if colon, end := bytes.IndexByte(raw, ':'), bytes.IndexAny(raw, ";u"); s.final == 'u' && colon > 0 && colon < end {
		return append(append(dst, raw[:colon]...), raw[end:]...)
	}
	return append(dst, raw...)
}

func (t Translation) appendFromKitty(dst []byte, s stroke, raw []byte) []byte {
	const f3, keypadInsert, keypadDelete = 13, 57425, 57426
	switch {
	case s.final == 'u' && s.Code > 0:
		return t.Program.appendCharacter(dst, s.plainKey())
	case s.final == 'u' && s.Code <= Up && s.Code >= End:
		return t.Program.appendSequence(dst, 1, "ABCDHF"[Up-s.Code], s.With)
	case s.final == 'u' && (s.Code == PageUp || s.Code == PageDown):
		return t.Program.appendSequence(dst, int(5+PageUp-s.Code), '~', s.With)
	case s.final == 'u' && (s.number == keypadInsert || s.number == keypadDelete):
		return t.Program.appendSequence(dst, 2+s.number-keypadInsert, '~', s.With)
	case s.final == 'u':
		return dst // a key that only this protocol has
	case s.final == '~' && s.number == f3:
		return t.Program.appendSequence(dst, 1, 'R', s.With)
	case s.final != 0 && s.Code < 0 && s.Code != notAKey:
		return t.Program.appendSequence(dst, s.number, s.final, s.With)
	default:
		return append(dst, raw...)
	}
}

// plainKey is the key as a terminal without extended keys takes it: with Shift applied
// to a character, and with Ctrl or Alt on another layout's key meaning the US key in its place.
func (s stroke) plainKey() Key {
	key := s.Key
	if key.With&Shift != 0 && s.shifted != 0 && (key.With&Ctrl == 0 || !unicode.IsLetter(s.shifted)) {
		key = Key{s.shifted, key.With &^ Shift}
	}
	if _, has := controlCode(key.Code); !has && key.With&Ctrl != 0 {
		if base := s.baseKey(); base != 0 {
			key.Code = base
		}
	}
	return key
}

// baseKey knows the Cyrillic layouts itself, as modifyOtherKeys names no base.
func (s stroke) baseKey() rune {
	const cyrillic, latin = "йцукенгшщзхъїфыівапролджэєячсмитьбю", "qwertyuiop[]]assdfghjkl;''zxcvbnm,."
	if s.base == 0 && strings.ContainsRune(cyrillic, s.Code) {
		return rune(latin[slices.Index([]rune(cyrillic), s.Code)])
	}
	return s.base
}

// Cut splits input around the first key that a plain terminal would send as the same bytes as key.
func (d *Decoder) Cut(input []byte, key Key) (before, after []byte, found bool) {
	before, want := input, appendLegacy(nil, key)
	d.split(input, func(s stroke, raw []byte, offset int) {
		if found {
			after = append(after, raw...)
		} else if pressed := s.plainKey(); s.Code > 0 && pressed.With == key.With && bytes.Equal(appendLegacy(nil, pressed), want) {
			before, found = input[:offset], true
		}
	})
	return before, after, found
}

// CanDetach reports whether every terminal sends this key apart from text, Enter, Tab, Backspace and Escape.
func (k Key) CanDetach() bool {
	code, ok := controlCode(k.Code)
	if k.With == Alt {
		return k.Code > ' ' && k.Code < Backspace && k.Code != '[' && k.Code != 'O'
	}
	return k.With == Ctrl && ok && !slices.Contains([]rune{Enter, Tab, Backspace, Escape, '\b', '\n'}, rune(code))
}
