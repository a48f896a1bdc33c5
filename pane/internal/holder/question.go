package holder

import (
	"slices"
	"strings"
	"unicode"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// readQuestion gives a dialog whose report has no text, as Codex's have none,
// the words on the screen. Other words there make it another dialog.
func (h *holder) readQuestion() {
	if !h.state.own.lacksText() {
		return
	}
	question := questionAboveChoices(picture.PlainLines(picture.AppendRows(nil, h.screen)))
	if line := picture.CursorLine(h.screen); question == "" && strings.Contains(line, "?") {
		question, _, _ = strings.Cut(line, "?") // what follows may be an answer in the making
		question += "?"
	}
	if question = protocol.ReportText(question); question != "" || h.state.question == nil {
		h.state.question = &question
		h.updateState()
	}
}

// questionAboveChoices is the indented block above the last numbered list, from its first question on.
func questionAboveChoices(lines []string) string {
	end := len(lines) - 1
	for end >= 0 && !strings.HasPrefix(strings.TrimLeftFunc(lines[end], isDecoration), "1. ") {
		end--
	}
	if end < 0 {
		return ""
	}
	for end > 0 && lines[end-1] == "" {
		end--
	}
	start := end
	for start > 0 && (strings.HasPrefix(lines[start-1], " ") || lines[start-1] == "" && lines[start] != "") {
		start--
	}
	block := lines[start:end]
	first := slices.IndexFunc(block, func(line string) bool { return strings.Contains(line, "?") })
	return strings.Join(strings.Fields(strings.Join(block[max(first, 0):], " ")), " ")
}

func isDecoration(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
