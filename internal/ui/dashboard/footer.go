package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/statusline"
)

// footer is the lines at the bottom, and the cursor's column in the last if that takes text.
func (m *model) footer() (lines []string, cursor int) {
	say := func(text []string, tone statusline.Tone) {
		for _, line := range wrap(text, m.width-2) {
			lines = append(lines, " "+m.style.Paint(tone, line))
		}
	}
	most := max(m.height/3, 1)
	if m.remark.text != "" {
		say([]string{plain.Line(m.remark.text)}, m.remark.tone)
		lines = lines[:min(len(lines), most)]
	}
	switch {
	case m.consent != nil:
		say([]string{plain.Line(m.consent.question) + " y/N"}, statusline.Urgent)
	case m.prompt != nil:
		if m.prompt.hint != "" {
			say(harmless(m.prompt.hint), statusline.Faint)
		}
		var line string
		line, cursor = m.prompt.draw(m.width, m.style)
		lines = append(lines, line)
	case lines == nil:
		lines = []string{m.hints()}
	}
	return lines[max(len(lines)-most, 0):], cursor
}

// hints offers the keys that apply, as far as there is room.
func (m *model) hints() string {
	var hints []string
	add := func(applies bool, key, name string) {
		if applies {
			hints = append(hints, m.hint(key, name))
		}
	}
	row, selected := m.subject()
	add(m.page == nil && m.list.filter != "", "esc", "show all")
	if m.sighting != nil && m.sighting.ready {
		hints = append(hints, " "+m.style.Paint(statusline.Urgent, fmt.Sprintf("1-%d choose", m.sighting.choices))+" ")
	}
	add(m.page == nil && !row.WantsPerson() && slices.ContainsFunc(m.list.rows, present.Row.WantsPerson), "n", "needs you")
	add(m.page != nil, "j k", "scroll")
	add(m.page != nil && m.page.reading != nil, "g G", "start, end")
	for _, b := range bindings() {
		add(selected && (m.page == nil || b.onPage && b.key != m.page.key) && b.refusal(row) == "" && (b.suggested == nil || b.suggested(row)), b.key, b.nameFor(row))
	}
	add(m.page == nil && selected && m.list.filter == "", "/", "filter")
	always := m.hint("?", "help") + m.hint("q", "quit")
	if m.page != nil {
		always = m.hint("q", "back")
	} else if m.width >= 60 {
		always = m.hint("N", "new") + always
	}
	for len(hints) > 0 && ansi.StringWidth(strings.Join(hints, "")+always) > m.width {
		hints = hints[:len(hints)-1]
	}
	return strings.Join(hints, "") + always
}

func (m *model) hint(key, name string) string {
	return " " + m.style.Paint(statusline.Strong, key) + " " + m.style.Paint(statusline.Faint, name) + " "
}
