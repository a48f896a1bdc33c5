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
	// older counts the ended children that have no row.
	older  int
	filter string
	// rows are those that pass the filter. cursor is the selected one, and top the first in sight.
	rows        []present.Row
	cursor, top int
	lastLines   map[string]string
}

func (l *list) update(children []wire.Child) {
	l.all = present.Arrange(children)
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
			if row := l.all[i]; matches(glance, words) {
				// Its parent may not be the row above any more.
				row.Depth = 0
				l.rows = append(l.rows, row)
			}
		}
	}
	if at := slices.IndexFunc(l.rows, func(r present.Row) bool { return r.ID == was.ID }); at >= 0 {
		l.cursor = at
	} else if !had {
		l.cursor = slices.IndexFunc(l.rows, present.Row.WantsPerson)
	}
	l.move(0)
}

func matches(glance statusline.Child, words []string) bool {
	text := strings.ToLower(statusline.Headline(glance, statusline.Style{}) + " " + glance.Label + " " + glance.Activity)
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

func (l *list) move(by int) { l.cursor = max(min(l.cursor+by, len(l.rows)-1), 0) }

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
	l.top = max(min(l.top, l.cursor, len(l.rows)-height), l.cursor-max(height, 1)+1, 0)
}

func (l *list) visible(height int) []present.Row {
	return l.rows[l.top:min(l.top+height, len(l.rows))]
}

func (l *list) anyLive() bool {
	return slices.ContainsFunc(l.rows, func(r present.Row) bool { return !r.Ended() })
}
