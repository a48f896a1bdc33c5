package dashboard

import (
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/uax29/v2/graphemes"

	"shepherd/internal/text/plain"
	"shepherd/statusline"
)

// prompt is the input line. Either changed hears of every edit, or submit of the finished text.
type prompt struct {
	// hint stands above the line, and optional lets it be sent empty.
	label, hint string
	optional    bool
	// The text lies on both sides of the cursor.
	before, after string
	changed       func(text string)
	submit        func(text string) tea.Cmd
}

// insert keeps a paste's line ends, so that it cannot send itself.
func (p *prompt) insert(text string) { p.set(p.before+plain.Text(text), p.after) }

func (p *prompt) set(before, after string) {
	if p.before, p.after = before, after; p.changed != nil {
		p.changed(before + after)
	}
}

// press reports whether the key ends the input.
func (p *prompt) press(key tea.KeyPressMsg) (over bool) {
	text := p.before + p.after
	previous, next := lastCluster(p.before), graphemes.FromString(p.after).First()
	switch key.String() {
	case "enter":
		return true
	case "esc", "ctrl+c":
		p.set("", "")
		p.submit = nil
		return true
	case "left", "ctrl+b":
		p.set(strings.TrimSuffix(p.before, previous), previous+p.after)
	case "right", "ctrl+f":
		p.set(p.before+next, p.after[len(next):])
	case "home", "ctrl+a":
		p.set("", text)
	case "end", "ctrl+e":
		p.set(text, "")
	case "backspace", "ctrl+h":
		p.set(strings.TrimSuffix(p.before, previous), p.after)
	case "delete", "ctrl+d":
		p.set(p.before, p.after[len(next):])
	case "ctrl+w", "alt+backspace":
		inWord := func(r rune) bool { return !unicode.IsSpace(r) }
		p.set(strings.TrimRightFunc(strings.TrimRightFunc(p.before, unicode.IsSpace), inWord), p.after)
	case "ctrl+u":
		p.set("", p.after)
	case "ctrl+k":
		p.set(p.before, "")
	default:
		p.insert(key.Text)
	}
	return false
}

func (p *prompt) finish() tea.Cmd {
	text := p.before + p.after
	if strings.TrimSpace(text) == "" {
		text = ""
	}
	if p.submit == nil || text == "" && !p.optional {
		return nil
	}
	return p.submit(text)
}

func lastCluster(text string) (last string) {
	for clusters := graphemes.FromString(text); clusters.Next(); {
		last = clusters.Value()
	}
	return last
}

// draw returns the line, scrolled so that the cursor is in it, and the cursor's column.
func (p *prompt) draw(width int, style statusline.Style) (line string, cursor int) {
	flat := strings.NewReplacer("\n", style.Glyph("↵", `\n`), "\t", " ")
	label := " " + ansi.Truncate(p.label, width/2, style.Ellipsis()) + ": "
	before := flat.Replace(p.before)
	// One column is for the cursor, and one for half of a wide character.
	if excess := ansi.StringWidth(label+before) + 2 - width; excess > 0 {
		before = ansi.TruncateLeft(before, excess+1, style.Ellipsis())
	}
	return style.Paint(statusline.Strong, label) + before + flat.Replace(p.after), ansi.StringWidth(label + before)
}
