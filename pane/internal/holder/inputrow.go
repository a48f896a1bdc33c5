package holder

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"shepherd/pane/internal/screen"
)

// textColumn is where the text of an agent's prompt starts, after a mark and a blank.
const textColumn = 2

// inputRow is the cursor's row, read as an agent's prompt.
type inputRow struct {
	mark   rune // such as ❯; 0 if the row is no prompt
	styled bool // the mark has a colour or an attribute
	// atStart means that the cursor is where the text starts, with no further line of text below.
	atStart bool
	text    string
	faint   bool // the text is drawn as a hint is
}

// faintText matches a row whose text is faint from its second character on: the first may show the cursor.
var faintText = sync.OnceValue(func() *regexp.Regexp {
	const styles = `(?:\x1b\[[0-9;:]*m)*`
	return regexp.MustCompile(`^(?:` + styles + `[^\x1b]){2,3}` + styles + `\x1b\[0(?:;1)?;2(?:;[0-9;:]*)?m[^\x1b]`)
})

func readInputRow(s *screen.Screen) inputRow {
	x, y := s.Cursor()
	if !s.Modes().BracketedPaste || x < textColumn {
		return inputRow{}
	}
	drawn, _ := s.AppendRow(nil, y)
	plain := []rune(string(screen.Plain(nil, drawn)) + "  ")
	if !isMark(plain[0]) || !unicode.IsSpace(plain[1]) {
		return inputRow{}
	}
	below, _ := s.AppendRow(nil, y+1)
	start := []rune(string(screen.Plain(nil, below)))
	const enough = 8 // further right may be a side panel
	return inputRow{
		mark:    plain[0],
		styled:  drawn[0] == '\x1b',
		atStart: x == textColumn && strings.TrimFunc(string(start[:min(len(start), enough)]), isDecoration) == "",
		text:    strings.TrimSpace(string(plain[textColumn:])),
		faint:   faintText().Match(drawn),
	}
}

// isMark leaves out the marks of a shell mode, in which mail would run as a command.
func isMark(r rune) bool { return isDecoration(r) && !unicode.IsSpace(r) && r != '!' && r != '$' }
