package screen

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"shepherd/internal/text/lazy"
)

const styleSequence = `\[[0-9;:]{0,256}m`

// viewSequence matches every sequence that a holder sends a view, but for the one that names a folder.
var viewSequence = lazy.Regexp(`^\x1b(?:` + styleSequence + `|[78=>M]|\[[0-9;]{0,16}[@A-HJ-MPSTXr]|\[4[hl]` +
	`|\[\?(?:1|7|9|25|100[02-6]|101[56]|1049|2004|2026)[hl]|\[=\d\d?;1u|\[>4(?:;\d)?m|\[\d q` +
	`|\](?:(?:2|8|9|133|777);\P{Cc}*|12;[^\p{Cc}?;]*|112;?\P{Cc}*|52;[a-zA-Z0-9]*;[a-zA-Z0-9+/=]*)(?:\a|\x1b\\))`)

var rowSequence = lazy.Regexp(`^\x1b` + styleSequence)

// HarmlessView keeps of some output for a view only what a holder of this machine could have sent.
func HarmlessView(output []byte) []byte { return keepOnly(output, viewSequence(), "\n\r\b\t\a") }

// HarmlessRows keeps of some rows only their text, styles and endings.
func HarmlessRows(rows []byte) []byte {
	kept := make([]byte, 0, len(rows))
	for row := range bytes.Lines(rows) {
		// A carriage return anywhere else would draw over what is left of the row.
		text := bytes.TrimSuffix(row, []byte("\n"))
		if len(text) < len(row) {
			text = bytes.TrimSuffix(text, []byte("\r"))
		}
		kept = append(append(kept, keepOnly(text, rowSequence(), "")...), row[len(text):]...)
	}
	return kept
}

// keepOnly leaves the rest of a sequence that it refuses as text.
func keepOnly(output []byte, sequence *regexp.Regexp, controls string) []byte {
	kept := make([]byte, 0, len(output))
	for len(output) > 0 {
		r, size := utf8.DecodeRune(output)
		if r == esc {
			// It ends at the next Escape at the latest, which keeps a flood of unfinished ones cheap.
			end := 1 + lengthBefore(output[1:], esc)
			found := sequence.Find(output[:min(end+len(stringTerminator), len(output))])
			kept, size = append(kept, found...), max(len(found), 1)
		} else if !unicode.IsControl(r) || r < utf8.RuneSelf && lengthBefore([]byte(controls), byte(r)) < len(controls) {
			kept = utf8.AppendRune(kept, r)
		}
		output = output[size:]
	}
	return kept
}

func lengthBefore(text []byte, b byte) int {
	before, _, _ := bytes.Cut(text, []byte{b})
	return len(before)
}
