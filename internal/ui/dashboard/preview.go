package dashboard

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/statusline"
	"shepherd/tasks"
)

// preview is what matters about the selected child, wrapped to the terminal's width.
type preview struct {
	// notes say what it wants or what went wrong. The text is its dialog or its
	// last response, and screen what has any room that is left.
	notes, screen, text []string
	// question is set if the text is a dialog.
	question question
}

func (m *model) previewOf(row present.Row) (p preview) {
	width, shot := m.width-2, m.screens.pictureOf(row)
	for _, note := range concerns(row, shot.dialog) {
		for _, line := range wrap(slices.DeleteFunc(harmless(note.text), isBlank), width-2) {
			// Only the bar has the colour, as long text in yellow or green is hard to read on a light background.
			p.notes = append(p.notes, m.style.Paint(note.tone, m.style.Glyph("┃ ", "| "))+m.style.Paint(statusline.Strong, line))
		}
	}
	switch d := shot.dialog; {
	case shot.dialogID != "":
		before := m.painted(statusline.Faint, d.before[max(len(d.before)-m.height, 0):])
		p.screen, p.text = wrap(narrowed(before, width), width), wrap(narrowed(d.lines, width), width)
		p.question = question{row.ID, shot.dialogID, d.offer(), d.choices}
	case response(row) != "":
		p.text = wrap(slices.DeleteFunc(harmless(response(row)), isBlank), width)
	default:
		for _, line := range narrowed(shot.rows, width) {
			if m.style.Format == statusline.Plain {
				line = ansi.Strip(line)
			}
			p.screen = appendWrapped(p.screen, line, max(width, 2))
		}
	}
	return p
}

// response is an agent's last, unless its screen has something newer.
func response(row present.Row) string {
	if row.Activity == nil || row.Step != "" || row.Dialog != nil || row.State == tasks.Working {
		return ""
	}
	return row.Activity.Response
}

func concerns(row present.Row, shown dialog) (notes []remark) {
	add := func(text string, tone statusline.Tone) {
		if text != "" {
			notes = append(notes, remark{text, tone})
		}
	}
	switch {
	case row.Dialog != nil:
		// A report is the dialog's own words, or a command with a few in front.
		if _, command, _ := strings.Cut(row.Dialog.Text, ": "); shown.choices == 0 || !shown.says(row.Dialog.Text) && (command == "" || !shown.says(command)) {
			add(strings.TrimSuffix("needs input: "+row.Dialog.Text, ": "), statusline.Urgent)
		}
		return notes
	case row.NeedsPerson():
		add("needs input: "+row.Stalled, statusline.Urgent)
	case row.Question != nil && row.Question.To == tasks.Person:
		add("asks you: "+row.Question.Text, statusline.Urgent)
	case row.Question != nil:
		add("asks "+row.Question.To+": "+row.Question.Text, statusline.Patient)
	case row.Service != nil && row.Service.Down:
		add("down: "+row.Service.Reason, statusline.Bad)
	case row.Service != nil && row.Service.Reason != "":
		add(row.Service.Reason, statusline.Faint)
	case row.Task != nil && row.Task.Reason != "":
		add("queued: "+row.Task.Reason, statusline.Faint)
	case row.LastTask != nil && row.LastTask.Reason != "":
		add(present.Verdict(*row.LastTask), statusline.Bad)
	case row.LastTask != nil && row.LastTask.Landed != "":
		add(row.LastTask.Changes, statusline.Good)
	case row.Error != "":
		add(row.Error, statusline.Bad)
	}
	add(present.CheckFailure(row.Child), statusline.Bad)
	add(present.Conflicts(row.Child), statusline.Urgent)
	return notes
}

// essential is what a person must see before they answer.
func (p preview) essential() int {
	if p.question.id == "" {
		return len(p.notes)
	}
	return len(p.notes) + len(p.text)
}

// fit gives the lines that a height has room for, and reports whether the notes and the text are whole.
func (p preview) fit(height int, style statusline.Style) (lines []string, whole bool) {
	spare := height - len(p.notes) - len(p.text)
	if spare >= 0 {
		return slices.Concat(p.notes, p.screen[max(len(p.screen)-spare, 0):], p.text), true
	}
	if height < 1 {
		return nil, false
	}
	lines = slices.Concat(p.notes, p.text)
	omitted := []string{style.Paint(statusline.Faint, style.Ellipsis()+" "+plain.Count(1-spare, "more line")+"; p shows all")}
	if p.question.id == "" {
		return slices.Concat(lines[:height-1], omitted), false
	}
	// A dialog has its subject at the top and its choices at the bottom.
	top := (height - 1) / 2
	return slices.Concat(lines[:top], omitted, lines[top+1-spare:]), false
}

// all is the preview as a page has it.
func (p preview) all() []string {
	// Only a dialog with choices is known to start where its text does.
	if p.question.choices > 0 {
		return slices.Concat(p.notes, p.text)
	}
	return slices.Concat(p.notes, p.screen, p.text)
}

func (m *model) enlarge(row present.Row) tea.Cmd {
	m.page = &page{child: row.ID, isPreview: true}
	return nil
}

// facts are what a narrow row has no room for, the most telling first.
func facts(row present.Row, glance statusline.Child, style statusline.Style) []string {
	branch := row.Branch
	if branch != "" && row.Target != "" {
		branch += style.Glyph(" → ", " -> ") + row.Target
	}
	return slices.DeleteFunc([]string{plain.Line(glance.Harness), glance.Cost, plain.Line(branch)}, func(fact string) bool { return fact == "" })
}
