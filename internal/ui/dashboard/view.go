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
)

const (
	// gutter is the columns before a row, where the selection is marked.
	gutter = 3
	// leastPreview is the fewest lines worth giving a preview, with its rule.
	leastPreview = 5
	// leastRows is how many rows a long dialog leaves in sight.
	leastRows = 3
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
	footer, _ := m.footer()
	body := max(m.height-len(header)-len(footer), 1)
	room := layout{header: header, page: max(body-1, 1)}
	if m.height >= roomyHeight {
		body--
	}
	room.rows = body
	slots := len(m.list.slots)
	rows := min(slots, body*2/3)
	// A spare line sets the preview off from the rows.
	if body-rows > 2*leastPreview && rows == slots {
		rows++
	}
	// The rows give way to a dialog or a question.
	rows = min(rows, max(body-1-m.preview.essential(), min(slots, leastRows)))
	if slots > 0 && body-rows >= leastPreview {
		room.rows, room.preview = rows, body-rows
	}
	if m.height >= roomyHeight {
		room.header = append(room.header, m.rule("", m.position(room.rows)))
	}
	return room
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width == 0 {
		return view
	}
	room := m.room
	footer, cursor := m.footer()
	lines := slices.Clone(room.header)
	switch {
	case m.page != nil:
		lines = append(lines[:min(len(lines), max(m.height-room.page-1-len(footer), 0))], m.pageLines(room.page)...)
	case len(m.list.rows) == 0:
		lines = append(lines, m.nothing()...)
	default:
		lines = slices.Concat(lines, m.rowLines(room.rows), m.previewLines(room.preview))
	}
	lines = append(lines, make([]string, m.height)...)[:max(m.height-len(footer), 0)]
	lines = append(lines, footer...)
	if m.prompt != nil {
		view.Cursor = tea.NewCursor(cursor, m.height-1)
	}
	for i, line := range lines {
		lines[i] = statusline.Steady(m.cut(line, m.width))
	}
	view.Content = strings.Join(lines, "\n")
	return view
}

func (m *model) painted(tone statusline.Tone, lines []string) []string {
	painted := make([]string, len(lines))
	for i, line := range lines {
		painted[i] = m.style.Paint(tone, line)
	}
	return painted
}

func (m *model) cut(text string, width int) string {
	return ansi.Truncate(text, max(width, 0), m.style.Ellipsis())
}

// header gives the counts as many lines as they need, and the title what room is left on the first.
func (m *model) header() []string {
	phrases := m.counts.Phrases(m.style)
	if m.paused != nil {
		where := unless(!m.list.allHerds, " in "+strings.Join(m.paused, ", "))
		phrases = append([]string{m.style.Paint(statusline.Urgent, "queue paused"+where)}, phrases...)
	}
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
func (m *model) position(height int) string {
	switch l := m.list; {
	case l.filter != "" && l.older > 0:
		return fmt.Sprintf("%d of the latest %d match %s", len(l.rows), len(l.all), m.cut(plain.Line(l.filter), m.width/3))
	case l.filter != "":
		return fmt.Sprintf("%d of %d match %s", len(l.rows), len(l.all), m.cut(plain.Line(l.filter), m.width/3))
	case l.older > 0:
		return fmt.Sprintf("%d/%d, and %d that ended earlier", l.cursor+1, len(l.rows), l.older)
	case len(l.slots) > height:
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
	for i, slot := range m.list.slotsInSight(height) {
		at, row, mark := slot.row, m.list.rows[slot.row], " "
		if slot.isHeading {
			lines[i] = " " + m.list.groups[row.ID].heading(m.style)
			continue
		}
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

func (m *model) previewLines(height int) []string {
	if height == 0 {
		return nil
	}
	lines, _ := m.preview.fit(height-1, m.style)
	return under(m.previewRule(), lines)
}

// previewRule names the selected child, and adds as many facts as fit.
func (m *model) previewRule() string {
	row, _ := m.list.selected()
	title, aside := present.Headline(row.Child, time.Now(), m.style.ASCII), facts(row, row.Glance(time.Now()), m.style)
	const strokes = 8
	for len(aside) > 0 && ansi.StringWidth(title+strings.Join(aside, m.style.Separator()))+strokes > m.width {
		aside = aside[:len(aside)-1]
	}
	return m.rule(title, strings.Join(aside, m.style.Separator()))
}

func (m *model) pageLines(height int) []string {
	p := m.page
	end := min(p.top+height, len(p.lines))
	title, place := plain.Line(p.title), unless(len(p.lines) <= height, fmt.Sprintf("%d/%d", end, len(p.lines)))
	if p.isPreview {
		row, _ := m.list.selected()
		title = present.Headline(row.Child, time.Now(), m.style.ASCII)
	} else if r := p.reading; r != nil && (r.hasOlder || r.hasNewer) {
		place = "" // its length is not known
	}
	return under(m.rule(title, place), p.lines[p.top:end])
}

func under(rule string, text []string) []string {
	lines := []string{rule}
	for _, line := range text {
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
		"", "  No children yet. Press N to start an agent, or in a shell:", "",
		example("shepherd run -- make test"), example("shepherd spawn scout --agent explore"), example("shepherd spawn shell -- bash"),
		"", "  Or take the tour:", "", example("shepherd demo"),
	}
}
