package dashboard

import (
	"cmp"
	"path/filepath"
	"slices"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/statusline"
)

// group is where children work. All that tells one heading from another goes here.
type group struct{ repository string }

// groupRows brings the rows of each group together, and says which each is in. The group of the most urgent
// child comes first, and a child stays below its parent. With fewer than two repositories it does nothing.
func groupRows(rows []present.Row) map[string]group {
	groups, order := make(map[string]group, len(rows)), map[group]int{}
	var current group
	for i, row := range rows {
		if row.Depth == 0 {
			current = group{row.Repository}
		}
		if _, known := order[current]; !known {
			order[current] = i
		}
		groups[row.ID] = current
	}
	if _, hasOthers := order[group{}]; len(order) < 2 || hasOthers && len(order) == 2 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b present.Row) int { return cmp.Compare(order[groups[a.ID]], order[groups[b.ID]]) })
	return groups
}

func (g group) name() string {
	if g.repository == "" {
		return ""
	}
	return plain.Line(filepath.Base(g.repository))
}

func (g group) heading(style statusline.Style) string {
	if g.repository == "" {
		return style.Paint(statusline.Faint, "in no repository")
	}
	return style.Paint(statusline.Strong, g.name()) + " " + style.Paint(statusline.Faint, plain.Line(shortPath(g.repository)))
}
