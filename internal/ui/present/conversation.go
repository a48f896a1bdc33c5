package present

import (
	"cmp"
	"strings"

	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
)

// Markdown writes an entry, with what must part it from the previous one. That is zero for the first.
func Markdown(previous, entry harness.Entry) string {
	var text strings.Builder
	if previous.Role != "" && (previous.Role != harness.ToolRole || entry.Role != harness.ToolRole) {
		text.WriteString("\n")
	}
	if who := speaker(entry); who != "" && (who != speaker(previous) || entry.Role == harness.UserRole) {
		text.WriteString("## " + heading(entry) + "\n\n")
	}
	switch entry.Role {
	case harness.ToolRole:
		text.WriteString("- " + codeSpan(entry.Text))
	case harness.ErrorRole:
		text.WriteString("**Error:** " + entry.Text)
	case harness.NoticeRole:
		text.WriteString("*" + entry.Text + "*")
	default:
		text.WriteString(entry.Text)
	}
	return text.String() + "\n"
}

// Passage writes an entry for a terminal. A line has one style, which is set at its start.
func Passage(previous, entry harness.Entry, colour bool) string {
	styled := func(sgr, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + sgr + "m" + text
	}
	var who string
	if speaker(previous) != speaker(entry) {
		who = "\n" + styled("1", heading(entry)) + "\n"
	}
	switch entry.Role {
	case harness.ToolRole:
		return who + styled("2", "- "+plain.Line(entry.Text))
	case harness.ErrorRole:
		return cmp.Or(who, "\n") + styled("31", "Error: "+plain.Line(entry.Text))
	case harness.NoticeRole:
		return "\n" + styled("2", plain.Line(entry.Text))
	case harness.UserRole:
		return "\n" + styled("1;36", heading(entry)) + "\n" + plain.Text(entry.Text)
	default:
		return "\n" + styled("1", heading(entry)) + "\n" + plain.Text(entry.Text)
	}
}

func speaker(entry harness.Entry) string {
	switch entry.Role {
	case harness.UserRole:
		return "User"
	case harness.AssistantRole, harness.ToolRole, harness.ErrorRole:
		return "Agent"
	default:
		return ""
	}
}

func heading(entry harness.Entry) string {
	if entry.At.IsZero() {
		return speaker(entry)
	}
	return speaker(entry) + entry.At.Local().Format(", Jan 2 15:04")
}

func codeSpan(text string) string {
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "``"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}
