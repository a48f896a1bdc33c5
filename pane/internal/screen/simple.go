package screen

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

// simplePrefix counts the bytes at the start of output that need no screen:
// printable characters, tabs, and line ends, which are LF or CR LF.
func simplePrefix(output []byte) int {
	for i := 0; ; {
		for i+9 <= len(output) && simpleASCII(output[i:i+9]) {
			i += 8
		}
		for stop := i + 8; i < stop; {
			if i == len(output) {
				return i
			}
			size := 1
			switch b := output[i]; {
			case printable(b), b == '\n', b == '\t', b == '\r' && i+1 < len(output) && output[i+1] == '\n':
			case b < utf8.RuneSelf:
				return i
			default:
				var r rune
				if r, size = utf8.DecodeRune(output[i:]); size == 1 || r < 0xa0 || reorders(r) {
					return i
				}
			}
			i += size
		}
	}
}

// simpleASCII tests eight bytes at once, with the ninth for what follows a CR.
// Adding to a byte below 0x80 carries into its top bit, which holds each answer.
func simpleASCII(nine []byte) bool {
	const each = 0x0101010101010101
	word, next := binary.LittleEndian.Uint64(nine), binary.LittleEndian.Uint64(nine[1:])
	control := ^(word + (0x80-' ')*each)
	tabOrLF := (word + (0x80-'\t')*each) &^ (word + (0x80-'\v')*each)
	notCRLF := ((word ^ '\r'*each) | (next ^ '\n'*each)) + 0x7f*each | next
	return (control&^tabOrLF&notCRLF|word|(word+each))&(0x80*each) == 0
}

// reorders reports whether r changes the direction of the text around it.
func reorders(r rune) bool {
	return (r == 0x61c || r>>8 == 0x20) && unicode.Is(unicode.Bidi_Control, r)
}

// appendUnstyled appends output without its whole SGR sequences, so that text which is only coloured is simple too.
// One that may cut short another sequence or a character leaves a reset to do that. Open says that output starts within one.
func appendUnstyled(dst, output []byte, open bool) []byte {
	for {
		start := bytes.IndexByte(output, esc)
		if start < 0 {
			return append(dst, output...)
		}
		end := start + len("\x1b[")
		for end < len(output) && output[end] >= '0' && output[end] <= ';' {
			end++
		}
		if end < len(output) && output[start+1] == '[' && output[end] == 'm' {
			open = open && bytes.IndexByte(output[:start], '\n') < 0
			dst, output = append(dst, output[:start]...), output[end+1:]
			if last, size := utf8.DecodeLastRune(dst); open || last == utf8.RuneError && size == 1 {
				dst, open = append(dst, "\x1b[m"...), false
			}
		} else {
			dst, output, open = append(dst, output[:start+1]...), output[start+1:], true
		}
	}
}
