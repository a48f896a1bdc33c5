package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/statusline"
	"shepherd/tasks"
)

const (
	// gutter is the columns before a row, where the selection is marked.
	gutter = 3
	// leastPreview is the fewest lines worth giving a preview, with its rule.
	leastPreview = 5
	// roomyHeight is the height from which the header has a rule below it.
	roomyHeight = 10
)

// layout shares out the lines between the header and the footer: to the rows and the preview, or to a page.
type layout struct {
	header              []string
	rows, preview, page int
}

func (m *model) layout() layout {
	header := m.header()
	header = header[:min(len(header), m.height/3)]
	body := max(m.height-len(header)-1, 1)
	room := layout{header: header, page: max(body-1, 1)}
	if m.height >= roomyHeight {
		room.header = append(room.header, m.rule("", m.position()))
		body--
	}
	room.rows = body
	if rows := min(len(m.list.rows), body*2/3); rows > 0 && body-rows >= leastPreview {
		// A spare line sets the preview off from the rows.
		if body-rows > 2*leastPreview && rows == len(m.list.rows) {
			rows++
		}
		room.rows, room.preview = rows, body-rows
	}
	return room
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width == 0 {
		return view
	}
	room := m.layout()
	lines := room.header
	switch {
	case m.page != nil:
		lines = append(lines[:min(len(lines), max(m.height-room.page-2, 0))], m.pageLines(room.page)...)
	case len(m.list.rows) == 0:
		lines = append(lines, m.nothing()...)
	default:
		lines = slices.Concat(lines, m.rowLines(room.rows), m.preview(room.preview))
	}
	lines = append(lines, make([]string, m.height)...)[:max(m.height-1, 0)]
	footer := m.footer()
	if m.prompt != nil {
		var column int
		footer, column = m.prompt.draw(m.width, m.style)
		view.Cursor = tea.NewCursor(column, m.height-1)
	}
	lines = append(lines, footer)
	for i, line := range lines {
		lines[i] = statusline.Steady(m.cut(line, m.width))
	}
	view.Content = strings.Join(lines, "\n")
	return view
}

func (m *model) cut(text string, width int) string {
	return ansi.Truncate(text, max(width, 0), m.style.Ellipsis())
}

// header gives the counts as many lines as they need, and the title what room is left on the first.
func (m *model) header() []string {
	phrases := m.counts.Phrases(m.style)
	if m.stopped {
		phrases = append([]string{m.style.Paint(statusline.Bad, "daemon stopped")}, phrases...)
	}
	lines := []string{""}
	for i, phrase := range phrases {
		switch last := &lines[len(lines)-1]; {
		case i == 0:
			*last = " " + phrase
		case ansi.StringWidth(*last+m.style.Separator()+phrase) <= m.width:
			*last += m.style.Separator() + phrase
		default:
			lines = append(lines, " "+phrase)
		}
	}
	herd := m.session.Herd
	if m.list.allHerds {
		herd = "all herds"
	}
	title := " " + m.style.Paint(statusline.Strong, "shepherd") + " " + m.style.Paint(statusline.Faint, herd) + "  "
	if ansi.StringWidth(title+lines[0]) <= m.width {
		lines[0] = title + lines[0]
	}
	return lines
}

// position says what the filter hides, and where the selection is in a list that scrolls.
func (m *model) position() string {
	switch l := m.list; {
	case l.filter != "" && l.older > 0:
		return fmt.Sprintf("%d of the latest %d match %s", len(l.rows), len(l.all), m.cut(plain.Line(l.filter), m.width/3))
	case l.filter != "":
		return fmt.Sprintf("%d of %d match %s", len(l.rows), len(l.all), m.cut(plain.Line(l.filter), m.width/3))
	case l.older > 0:
		return fmt.Sprintf("%d/%d, and %d that ended earlier", l.cursor+1, len(l.rows), l.older)
	case len(l.rows) > m.height/2:
		return fmt.Sprintf("%d/%d", l.cursor+1, len(l.rows))
	default:
		return ""
	}
}

func (m *model) rule(title, aside string) string {
	dash := m.style.Glyph("─", "-")
	if aside != "" {
		aside = " " + aside + " " + dash
	}
	if title != "" {
		title = " " + m.cut(title, m.width-ansi.StringWidth(aside)-4) + " "
	}
	filler := strings.Repeat(dash, max(m.width-1-ansi.StringWidth(title+aside), 0))
	return m.style.Paint(statusline.Faint, dash) + m.style.Paint(statusline.Strong, title) + m.style.Paint(statusline.Faint, filler+aside)
}

func (m *model) rowLines(height int) []string {
	lines := make([]string, height)
	for i, row := range m.list.visible(height) {
		at, mark := m.list.top+i, " "
		if row.WantsPerson() {
			mark = m.style.Paint(statusline.Urgent, "!")
		}
		line := " " + mark + " " + m.lines[at]
		if at == m.list.cursor {
			line = m.style.Glyph("▸", ">") + ansi.Strip(line[1:])
			line = m.style.Paint(statusline.Selected, line+strings.Repeat(" ", max(m.width-ansi.StringWidth(line), 0)))
		}
		lines[i] = line
	}
	return lines
}

// preview is the end of the selected child's screen, under what it wants of the person.
func (m *model) preview(height int) []string {
	if height == 0 {
		return nil
	}
	row, _ := m.list.selected()
	lines := []string{m.rule(present.Headline(row.Child, time.Now(), m.style.ASCII), "")}
	if text, tone := concern(row); text != "" {
		wrapped := wrap(text, m.width-3)
		for _, line := range wrapped[:min(len(wrapped), height/2)] {
			lines = append(lines, " "+m.style.Paint(tone, m.style.Glyph("┃ ", "| ")+line))
		}
	}
	if shot := m.screens.picture; shot.child == row.ID {
		for _, line := range shot.rows[max(len(shot.rows)-(height-len(lines)), 0):] {
			if m.style.Format == statusline.Plain {
				line = ansi.Strip(line)
			} else {
				line += ansi.ResetStyle
			}
			lines = append(lines, " "+ansi.Truncate(line, m.width-1, ""))
		}
	}
	return lines
}

func concern(row present.Row) (string, statusline.Tone) {
	switch {
	case row.NeedsPerson():
		return strings.TrimSuffix("needs input: "+row.Glance(time.Time{}).Activity, ": "), statusline.Urgent
	case row.Question != nil && row.Question.To == tasks.Person:
		return "asks you: " + row.Question.Text, statusline.Urgent
	case row.Question != nil:
		return "asks " + row.Question.To + ": " + row.Question.Text, statusline.Patient
	case row.Task != nil && row.Task.Reason != "":
		return "queued: " + row.Task.Reason, statusline.Faint
	case row.LastTask != nil && row.LastTask.Reason != "":
		return present.Verdict(*row.LastTask), statusline.Bad
	default:
		return "", statusline.Neutral
	}
}

func (m *model) pageLines(height int) []string {
	p := m.page
	end := min(p.top+height, len(p.lines))
	lines := []string{m.rule(plain.Line(p.title), unless(len(p.lines) <= height, fmt.Sprintf("%d/%d", end, len(p.lines))))}
	for _, line := range p.lines[p.top:end] {
		lines = append(lines, " "+line)
	}
	return lines
}

func (m *model) nothing() []string {
	if len(m.list.all) > 0 {
		return []string{"  No child matches. Esc shows all."}
	}
	example := func(command string) string { return "  " + m.style.Paint(statusline.Busy, command) }
	return []string{
		"", "  No children yet. Start one:", "",
		example("shepherd run -- make test"), example("shepherd spawn scout --agent explore"), example("shepherd spawn shell -- bash"),
		"", "  Or take the tour:", "", example("shepherd demo"),
	}
}

func (m *model) footer() string {
	switch {
	case m.consent != nil:
		const choice = " y/N"
		return " " + m.style.Paint(statusline.Urgent, m.cut(m.consent.question, m.width-1-len(choice))) + choice
	case m.remark.text != "":
		return " " + m.style.Paint(m.remark.tone, plain.Line(m.remark.text))
	case m.page != nil:
		return m.hint("j k", "scroll") + m.hint("q", "back")
	}
	var hints []string
	row, selected := m.list.selected()
	if !row.WantsPerson() && slices.ContainsFunc(m.list.rows, present.Row.WantsPerson) {
		hints = append(hints, m.hint("n", "needs you"))
	}
	for _, b := range bindings() {
		if selected && b.refusal(row) == "" {
			hints = append(hints, m.hint(b.key, b.name))
		}
	}
	if m.list.filter != "" {
		hints = append([]string{m.hint("esc", "show all")}, hints...)
	} else if selected {
		hints = append(hints, m.hint("/", "filter"))
	}
	always := m.hint("?", "help") + m.hint("q", "quit")
	for len(hints) > 0 && ansi.StringWidth(strings.Join(hints, "")+always) > m.width {
		hints = hints[:len(hints)-1]
	}
	return strings.Join(hints, "") + always
}

func (m *model) hint(key, name string) string {
	return " " + m.style.Paint(statusline.Strong, key) + " " + m.style.Paint(statusline.Faint, name) + " "
}
