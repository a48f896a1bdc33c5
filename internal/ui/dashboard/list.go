package dashboard

import (
	"slices"
	"strings"
	"time"

	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

// list is the rows, and the person's place in them.
type list struct {
	allHerds bool
	all      []present.Row
	// groups has each child's group by its id, or is nil if there are not several.
	groups map[string]group
	// older counts the ended children that have no row.
	older  int
	filter string
	// rows are those that pass the filter, and cursor is the selected one.
	rows   []present.Row
	cursor int
	// slots are the lines that the rows and their headings take, and top is the first in sight.
	slots     []slot
	top       int
	lastLines map[string]string
	// awaited is a child to select once it has a row.
	awaited string
}

// slot is the line of a row, or of the heading above it.
type slot struct {
	row       int
	isHeading bool
}

func (l *list) update(children []wire.Child) {
	l.all = present.Arrange(children)
	l.groups = groupRows(l.all)
	kept := map[string]string{}
	for _, row := range l.all {
		if row.ShowsScreen() {
			kept[row.ID] = l.lastLines[row.ID]
		}
	}
	l.lastLines = kept
	l.setFilter(l.filter)
}

// setFilter keeps the selection on its child. If that has gone, whoever took its place is selected.
func (l *list) setFilter(filter string) {
	was, had := l.selected()
	l.filter, l.rows = filter, l.all
	if words := strings.Fields(strings.ToLower(filter)); len(words) > 0 {
		l.rows = nil
		for i, glance := range present.Glances(l.all, time.Now(), l.allHerds) {
			if row := l.all[i]; matches(glance, l.groups[row.ID].name(), words) {
				// Its parent may not be the row above any more.
				row.Depth = 0
				l.rows = append(l.rows, row)
			}
		}
	}
	l.slots = l.slots[:0]
	for i, row := range l.rows {
		if l.groups != nil && (i == 0 || l.groups[row.ID] != l.groups[l.rows[i-1].ID]) {
			l.slots = append(l.slots, slot{i, true})
		}
		l.slots = append(l.slots, slot{row: i})
	}
	if at := l.find(l.awaited); at >= 0 {
		l.cursor = at
	} else if at := l.find(was.ID); at >= 0 {
		l.cursor = at
	} else if at := slices.IndexFunc(l.rows, func(r present.Row) bool { return r.Herd == was.Herd && r.Name == was.Name }); at >= 0 {
		l.cursor = at // it was resumed or retried
	} else if !had {
		l.cursor = slices.IndexFunc(l.rows, present.Row.WantsPerson)
	}
	l.cursor = max(min(l.cursor, len(l.rows)-1), 0)
}

func (l *list) find(id string) int {
	return slices.IndexFunc(l.rows, func(r present.Row) bool { return r.ID == id })
}

// choose selects a child now, or when its row comes, unless the person has pressed a key by then.
func (l *list) choose(id string) {
	l.awaited = id
	l.setFilter(l.filter)
}

func matches(glance statusline.Child, repository string, words []string) bool {
	text := strings.ToLower(statusline.Headline(glance, statusline.Style{}) + " " + strings.Join([]string{glance.Label, glance.Activity, glance.Harness, glance.Branch, repository}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (l *list) setLastLine(child, text string) {
	if _, shown := l.lastLines[child]; shown {
		l.lastLines[child] = text
	}
}

func (l *list) glances(now time.Time) []statusline.Child {
	rows := slices.Clone(l.rows)
	for i := range rows {
		rows[i].LastLine = l.lastLines[rows[i].ID]
	}
	return present.Glances(rows, now, l.allHerds)
}

func (l *list) selected() (present.Row, bool) {
	if len(l.rows) == 0 {
		return present.Row{}, false
	}
	return l.rows[l.cursor], true
}

func (l *list) move(by int) { l.cursor, l.awaited = max(min(l.cursor+by, len(l.rows)-1), 0), "" }

// next selects the next child that wants the person, going round, and reports whether there is one.
func (l *list) next() bool {
	for step := range l.rows {
		if at := (l.cursor + step + 1) % len(l.rows); l.rows[at].WantsPerson() {
			l.cursor = at
			return true
		}
	}
	return false
}

// scroll moves as little as keeps the selection in a window of this height.
func (l *list) scroll(height int) {
	at := slices.Index(l.slots, slot{row: l.cursor})
	withHeading := slices.IndexFunc(l.slots, func(s slot) bool { return s.row == l.cursor })
	l.top = max(min(l.top, withHeading, len(l.slots)-height), at-max(height, 1)+1, 0)
}

func (l *list) slotsInSight(height int) []slot {
	return l.slots[l.top:min(l.top+height, len(l.slots))]
}

func (l *list) visible(height int) (rows []present.Row) {
	for _, s := range l.slotsInSight(height) {
		if !s.isHeading {
			rows = append(rows, l.rows[s.row])
		}
	}
	return rows
}

func (l *list) anyLive() bool {
	return slices.ContainsFunc(l.rows, func(r present.Row) bool { return !r.Ended() })
}
