package dashboard

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/text/plain"
)

// page is a text that takes the place of the rows until it is closed.
type page struct {
	title, text string
	// shown runs once the page is up.
	shown tea.Cmd

	lines      []string
	width, top int
}

func (p *page) fit(width, height int) {
	if p.lines == nil || p.width != width {
		p.lines, p.width = wrap(p.text, width), width
	}
	p.top = max(min(p.top, len(p.lines)-height), 0)
}

// wrap makes untrusted text into harmless lines.
func wrap(text string, width int) []string {
	text = strings.ReplaceAll(strings.TrimRight(plain.Text(text), "\n"), "\t", "    ")
	return strings.Split(ansi.Wrap(text, max(width, 1), ""), "\n")
}
