package statusline

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"shepherd/internal/text/plain"
	"shepherd/tasks"
)

// The columns of a row, from the left.
const (
	nameColumn = iota
	hostColumn
	labelColumn
	taskColumn
	processColumn
	elapsedColumn
	harnessColumn
	branchColumn
	linesColumn
	marksColumn
	costColumn
	usageColumn
	activityColumn
	columns
)

const (
	gap         = 2
	maxLabel    = 40
	maxBranch   = 32
	maxActivity = 100
	maxIndent   = 4
)

type cell struct {
	text string
	tone Tone
}

type row struct {
	cells [columns]cell
	// painted takes the place of a cell that has several colours. Its column is whole or absent.
	painted [columns]string
	// waitForms are the task cell's text from the fullest to the state alone.
	waitForms [4]string
}

// Rows draws one aligned row for each child, none wider than width; 0 is no limit.
func Rows(children []Child, width int, style Style) []string {
	rows := make([]row, len(children))
	for i, child := range children {
		rows[i] = style.row(child)
	}
	widths := fit(rows, width)
	lines := make([]string, len(rows))
	for i, r := range rows {
		if lines[i] = style.draw(r, widths); width > 0 {
			lines[i] = Steady(lines[i])
		}
	}
	return lines
}

// Headline names a child and both of its states, as in "scout · idle · task waiting ⏳7m ←planner".
func Headline(child Child, style Style) string {
	r := style.row(child)
	parts := []string{r.cells[nameColumn].text, r.cells[processColumn].text}
	if child.Host != "" {
		parts[0] += " on " + r.cells[hostColumn].text
	}
	if child.Task != "" {
		parts = append(parts, "task "+r.waitForms[1])
	} else if r.waitForms[1] != "" {
		parts = append(parts, r.waitForms[1])
	}
	return strings.Join(parts, style.Separator())
}

// fit gives up the least useful things first, and the states last.
func fit(rows []row, limit int) (widths [columns]int) {
	var formWidths [len(row{}.waitForms)]int
	for _, r := range rows {
		for i, c := range r.cells {
			widths[i] = max(widths[i], displaywidth.String(c.text))
		}
		for i, form := range r.waitForms {
			formWidths[i] = max(formWidths[i], displaywidth.String(form))
		}
	}
	widths[labelColumn], widths[activityColumn] = min(widths[labelColumn], maxLabel), min(widths[activityColumn], maxActivity)
	widths[taskColumn], widths[branchColumn] = formWidths[0], min(widths[branchColumn], maxBranch)
	if limit <= 0 {
		return widths
	}
	// What the rows say of the work is worth more than the longer forms of a state.
	wanted, besideWork := widths, formWidths[1]
	if widths[linesColumn]+widths[marksColumn] > 0 {
		besideWork = formWidths[2]
	}
	for _, cut := range []struct{ column, floor int }{
		{activityColumn, 30}, {labelColumn, 24}, {usageColumn, 0}, {branchColumn, 0}, {activityColumn, 20}, {taskColumn, formWidths[1]},
		{labelColumn, 16}, {costColumn, 0}, {harnessColumn, 0}, {activityColumn, 12}, {nameColumn, 20}, {hostColumn, 12}, {labelColumn, 12},
		{activityColumn, 0}, {taskColumn, besideWork}, {elapsedColumn, 0}, {labelColumn, 12}, {linesColumn, 0}, {labelColumn, 0}, {nameColumn, 12}, {taskColumn, formWidths[2]},
		{marksColumn, 0}, {hostColumn, 0}, {taskColumn, formWidths[3]}, {nameColumn, 4}, {processColumn, 0}, {taskColumn, 1},
	} {
		excess := total(widths) - limit
		if excess <= 0 {
			break
		}
		if cut.floor == 0 {
			widths[cut.column] = 0
		}
		// Without the activity, the label is all that says what a child does.
		if cut.column == activityColumn && cut.floor == 0 {
			widths[labelColumn] = min(wanted[labelColumn], 16)
		}
		widths[cut.column] = max(widths[cut.column]-excess, min(widths[cut.column], cut.floor))
	}
	// Dropping a column may have left room.
	for _, column := range []int{activityColumn, labelColumn} {
		if widths[column] > 0 {
			widths[column] = min(widths[column]+max(0, limit-total(widths)), wanted[column])
		}
	}
	return widths
}

func total(widths [columns]int) int {
	sum := -gap
	for _, width := range widths {
		if width > 0 {
			sum += width + gap
		}
	}
	return sum
}

func (s Style) draw(r row, widths [columns]int) string {
	for _, form := range r.waitForms {
		if r.cells[taskColumn].text = form; displaywidth.String(form) <= widths[taskColumn] {
			break
		}
	}
	// A deep indent gives way to the name.
	for name := &r.cells[nameColumn].text; strings.HasPrefix(*name, "  ") && displaywidth.String(*name) > widths[nameColumn]; {
		*name = (*name)[2:]
	}
	var line strings.Builder
	owed := 0
	for i, c := range r.cells {
		if widths[i] == 0 {
			continue
		}
		text := displaywidth.TruncateString(c.text, widths[i], s.Ellipsis())
		slack := widths[i] - displaywidth.String(text)
		if i == elapsedColumn || i == linesColumn || i == costColumn {
			owed, slack = owed+slack, 0
		}
		if text != "" {
			line.WriteString(strings.Repeat(" ", owed) + cmp.Or(r.painted[i], s.Paint(c.tone, text)))
			owed = 0
		}
		owed += slack + gap
	}
	return line.String()
}

func (s Style) row(c Child) (r row) {
	name := s.clean(c.Name)
	if c.Depth > 0 {
		name = strings.Repeat("  ", min(c.Depth, maxIndent)-1) + s.Glyph("└ ", "- ") + name
	}
	process := cell{words(string(c.Process)), processTone(c.Process)}
	switch {
	case c.Unreachable:
		process = cell{"unreachable", Urgent}
	case c.NeedsPerson:
		process = cell{"needs input", Urgent}
	case c.Unseen:
		process = cell{"unseen", Urgent}
	case c.Service != "":
		process = s.serviceCell(c.Service)
	}
	r.cells = [columns]cell{
		nameColumn: {name, Strong}, hostColumn: {s.clean(c.Host), Faint}, labelColumn: {s.clean(c.Label), Neutral}, taskColumn: {"", taskTone(c)},
		processColumn: process, elapsedColumn: {age(c.Elapsed), Faint}, usageColumn: {usage(c), Faint},
		activityColumn: {s.marker(c.Task) + s.clean(c.Activity), Faint},
		harnessColumn:  {s.clean(c.Harness), Faint}, branchColumn: {s.clean(c.Branch), Faint}, costColumn: {s.clean(c.Cost), Faint},
	}
	s.addWork(&r, c)
	state := words(string(c.Task))
	if c.Stale {
		state += " (stale)"
	} else if c.Task == "" && c.Service != "" {
		state = "service"
	}
	if failure := s.marker(tasks.Failed) + s.clean(c.Failure); c.Failure != "" && state == "" {
		state, r.cells[taskColumn].tone = failure, Bad
	} else if c.Failure != "" {
		r.cells[activityColumn] = cell{strings.TrimSuffix(failure+s.Separator()+s.clean(c.Activity), s.Separator()), Bad}
	}
	r.waitForms = [...]string{state, state, state, state}
	if c.Qualifier != "" {
		qualifier := s.clean(c.Qualifier)
		r.waitForms = [...]string{state + " (" + qualifier + ")", state + " (" + qualifier + ")", qualifier, state}
		if c.Limited {
			r.waitForms[3] = "limited"
		}
	}
	if c.Warning != "" {
		r.cells[activityColumn] = cell{strings.TrimSuffix(s.clean(c.Warning)+s.Separator()+r.cells[activityColumn].text, s.Separator()), Urgent}
	}
	if c.Task == tasks.Waiting {
		timed := state + s.Glyph(" ⏳", " ") + minutes(c.Waited)
		on := s.clean(c.WaitingOn)
		recipient, _, _ := strings.Cut(on, ": ")
		arrow := s.Glyph(" ←", " <-")
		r.waitForms = [...]string{timed + arrow + displaywidth.TruncateString(on, 2*maxLabel, s.Ellipsis()), timed + arrow + recipient, timed, state}
	}
	return r
}

func (s Style) serviceCell(standing string) cell {
	switch standing {
	case "ready":
		return cell{standing, Good}
	case "down":
		return cell{s.marker(tasks.Failed) + standing, Bad}
	default:
		return cell{s.clean(standing), Faint}
	}
}

// addWork fills in the lines that a child has changed, and the marks of its check and its conflicts.
func (s Style) addWork(r *row, c Child) {
	add := func(column int, text string, tone Tone) {
		if r.cells[column].text != "" {
			text = " " + text
		}
		r.cells[column].text += text
		r.painted[column] += s.Paint(tone, text)
	}
	if c.Changed != nil {
		add(linesColumn, "+"+strconv.Itoa(c.Changed.Added), Good)
		add(linesColumn, "-"+strconv.Itoa(c.Changed.Removed), Bad)
	}
	if c.Passed != nil && *c.Passed {
		add(marksColumn, s.Glyph("✓", "+"), Good)
	} else if c.Passed != nil {
		add(marksColumn, s.Glyph("✗", "x"), Bad)
	}
	if c.Conflicts {
		add(marksColumn, s.Glyph("≠", "#"), Urgent)
	}
}

func (s Style) clean(text string) string {
	const mostBytes = 16 * maxActivity
	return plain.Line(text[:min(len(text), mostBytes)])
}

func (s Style) marker(state tasks.State) string {
	switch {
	case state == "" || !state.Settled():
		return ""
	case state == tasks.Completed:
		return s.Glyph("✓ ", "+ ")
	default:
		return s.Glyph("✗ ", "x ")
	}
}

func taskTone(c Child) Tone {
	switch c.Task {
	case tasks.Created, tasks.Running:
		if c.Limited {
			return Patient
		}
		return Busy
	case tasks.Waiting:
		if c.Stale {
			return Urgent
		}
		return Patient
	case tasks.Completed:
		return Good
	case tasks.Failed, tasks.Blocked, tasks.TimedOut:
		return Bad
	default:
		return Faint
	}
}

func processTone(state tasks.ProcessState) Tone {
	switch state {
	case tasks.Working:
		return Neutral
	case tasks.Lost:
		return Bad
	default:
		return Faint
	}
}

func words(state string) string { return strings.ReplaceAll(state, "_", " ") }

func usage(c Child) string {
	var parts []string
	if c.Turns != nil && *c.Turns == 1 {
		parts = append(parts, "1 turn")
	} else if c.Turns != nil {
		parts = append(parts, strconv.Itoa(*c.Turns)+" turns")
	}
	if c.Tokens != nil {
		parts = append(parts, plain.Rounded(*c.Tokens)+" tok")
	}
	if c.ContextPercent != nil {
		parts = append(parts, strconv.Itoa(*c.ContextPercent)+"%")
	}
	return strings.Join(parts, " ")
}

func age(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	}
	return minutes(d)
}

func minutes(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dm", max(d, 0)/time.Minute)
	}
}
