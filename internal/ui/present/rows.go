// Package present words children, outcomes and mail, the same way for the
// command line, MCP and the dashboard.
package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/text/lazy"
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

// Row is a child in its place in a list.
type Row struct {
	wire.Child
	Depth int
	// LastLine is the end of its screen, if ReadScreens found that worth reading.
	LastLine string
}

// Arrange nests children under their parents. Those that need a person come
// first, with their ancestors, and those that have ended last.
func Arrange(children []wire.Child) []Row {
	at := make(map[string]int, len(children))
	for i, c := range children {
		at[c.ID] = i
	}
	ranks := make([]int, len(children))
	below := map[int][]int{}
	for i, c := range children {
		parent, nested := at[c.ParentID]
		if !nested || parent >= i {
			parent = -1
		}
		ranks[i], below[parent] = rank(c), append(below[parent], i)
	}
	for i := len(children) - 1; i >= 0; i-- {
		for _, j := range below[i] {
			ranks[i] = min(ranks[i], ranks[j])
		}
	}
	rows := make([]Row, 0, len(children))
	var add func(parent, depth int)
	add = func(parent, depth int) {
		slices.SortStableFunc(below[parent], func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
		for _, i := range below[parent] {
			rows = append(rows, Row{Child: children[i], Depth: depth})
			add(i, depth+1)
		}
	}
	add(-1, 0)
	return rows
}

// WantsPerson reports whether the child needs input, has asked the person something, is unseen, or is left down.
func (r Row) WantsPerson() bool { return rank(r.Child) <= 1 }

func rank(c wire.Child) int {
	switch {
	case c.NeedsPerson():
		return 0
	case c.Question != nil && c.Question.To == tasks.Person, c.Unseen, leftDown(c):
		return 1
	case c.Task != nil && c.Task.Waiting != nil && c.Task.Stale:
		return 2
	case !c.Ended() || c.Task != nil:
		return 3
	default:
		return 4
	}
}

// ShowsScreen reports whether the row's activity is LastLine, as the child's record tells of none.
func (r Row) ShowsScreen() bool {
	return (r.Step != "" || r.Started() && r.Harness == "") && activity(r.Child) == ""
}

// ReadScreens fills in LastLine for the rows that show it.
func ReadScreens(on host.Host, rows []Row) {
	// A stopped holder costs a list its own row's line, and this much time.
	const readers, patience = 4, time.Second
	type screen struct {
		row  int
		line string
	}
	todo, read := make(chan int, len(rows)), make(chan screen, len(rows))
	terminals := make([]host.Terminal, len(rows))
	for i, row := range rows {
		if row.ShowsScreen() {
			terminals[i] = on.Child(row.ID).Step(row.Step)
			todo <- i
		}
	}
	left := len(todo)
	close(todo)
	for range min(readers, left) {
		go func() {
			for i := range todo {
				line, _ := terminals[i].LastLine()
				read <- screen{i, line}
			}
		}()
	}
	for giveUp := time.NewTimer(patience); left > 0; left-- {
		select {
		case s := <-read:
			rows[s.row].LastLine = s.line
			giveUp.Reset(patience)
		case <-giveUp.C:
			return
		}
	}
}

// List is a snapshot as ls prints it.
func List(on host.Host, snapshot wire.Snapshot, q wire.RowsRequest) []string {
	rows, style := Arrange(snapshot.Children), statusline.Style{Format: q.Format, ASCII: q.ASCII}
	ReadScreens(on, rows)
	lines := statusline.Rows(Glances(rows, time.Now(), q.AllHerds), q.Width, style)
	if snapshot.Older > 0 {
		lines = append(lines, style.Paint(statusline.Faint, fmt.Sprintf("and %d more that ended earlier; for all: shepherd ls | less", snapshot.Older)))
	}
	return lines
}

// Glances is what statusline.Rows draws of each row. With allHerds, a name has its herd in front.
func Glances(rows []Row, now time.Time, allHerds bool) []statusline.Child {
	glances := make([]statusline.Child, len(rows))
	for i, row := range rows {
		if glances[i] = row.Glance(now); allHerds && row.Depth == 0 {
			glances[i].Name = row.Herd + "/" + row.Name
		}
	}
	return glances
}

// Glance is what statusline.Rows draws of the row.
func (r Row) Glance(now time.Time) statusline.Child {
	glance := statusline.Child{
		Name: r.Name, Label: r.Label, Depth: r.Depth, Process: r.State, NeedsPerson: r.NeedsPerson(), Unseen: r.Unseen,
		Activity: withoutIDs(cmp.Or(activity(r.Child), r.LastLine)), Service: standing(r.Child), Failure: failure(r.Child),
	}
	if s := r.Service; s != nil {
		if glance.Qualifier = restarts(s, now); s.Reason != "" {
			// A narrow row has room for only the first few words.
			glance.Activity = strings.TrimSuffix(strings.TrimPrefix(s.Reason, "exited with ")+"; "+glance.Activity, "; ")
		}
	}
	from, until := r.CreatedAt, now
	if r.Ended() && r.Task == nil {
		until = r.Since
	}
	if t := r.Task; t != nil {
		glance.Label, glance.Task, from = t.Label, t.State, cmp.Or(t.StartedAt, t.CreatedAt)
		if glance.Qualifier, glance.Limited = phaseOf(t, now), t.Phase == tasks.Limited; t.Waiting != nil {
			glance.Stale, glance.WaitingOn, glance.Waited = t.Stale, t.On, now.Sub(t.Since)
		}
	} else if turn := r.OwnTurn; turn != nil && (!r.Ended() || r.LastTask == nil) {
		glance.Label, from, until = cmp.Or(r.Label, "your prompt"), turn.BeganAt, cmp.Or(turn.EndedAt, until)
	} else if t := r.LastTask; t != nil {
		glance.Label, glance.Task, from, until = t.Label, t.State, cmp.Or(t.StartedAt, t.EndedAt), t.EndedAt
		if glance.Qualifier = Assurance(*t); glance.Qualifier == "" && t.Retried > 0 {
			glance.Qualifier = plain.Count(t.Retried+1, "attempt")
		}
	}
	if r.Step == launch.TeardownStep {
		glance.Qualifier = "teardown"
	}
	glance.Warning, glance.Host, glance.Unreachable = Conflicts(r.Child), r.Host, !r.UnreachableSince.IsZero()
	glance.Label, glance.Elapsed = withoutIDs(glance.Label), until.Sub(from)
	if a := r.Activity; a != nil {
		glance.Turns, glance.Tokens, glance.ContextPercent = a.Turns, a.Tokens, a.ContextPercent
		if a.CostUSD != nil {
			glance.Cost = dollars(a.CostUSD)
		}
	}
	glance.Harness, glance.Branch, glance.Changed, glance.Conflicts = r.Harness, r.Branch, r.Changed, len(r.Conflicts) > 0
	if check := latestCheck(r.Child); check != nil && !check.Voided {
		glance.Passed = &check.Passed
	}
	return glance
}

func phaseOf(t *wire.OpenTask, now time.Time) string {
	if t.Phase == tasks.Limited {
		return "limited until " + moment(t.RetryAt, now)
	} else if t.Phase != "" {
		return string(t.Phase)
	}
	var parts []string
	if t.Retried > 0 {
		parts = append(parts, fmt.Sprintf("attempt %d", t.Retried+1))
	}
	if t.State == tasks.Queued && t.NotBefore.After(now) {
		parts = append(parts, soon(t.NotBefore, now))
	}
	return strings.Join(parts, " ")
}

// failure says how a child ended badly, unless that was asked for, or its task or its service tells it.
func failure(c wire.Child) string {
	told := c.Task != nil || c.LastTask != nil && (c.LastTask.ExitCode != nil || !c.LastTask.EndedAt.Before(c.Since) || c.NeverRan)
	switch {
	case c.State != tasks.Exited || c.Closed || c.Service != nil || told:
		return ""
	case c.NeverRan:
		return "did not start"
	case c.ExitCode != nil && *c.ExitCode != 0:
		return fmt.Sprintf("status %d", *c.ExitCode)
	default:
		return ""
	}
}

// activity is the most telling thing on a child's record.
func activity(c wire.Child) string {
	if c.OwnTurn != nil && !c.Ended() {
		c.LastTask = nil
	}
	switch {
	case c.Dialog != nil && c.Dialog.Text != "":
		return c.Dialog.Text
	case c.Stalled != "":
		return c.Stalled
	case c.Question != nil:
		return "asks: " + c.Question.Text
	case c.Error != "" && c.LastTask == nil:
		return c.Error
	case c.Task != nil && c.Task.Reason != "":
		reason, _, _ := strings.Cut(c.Task.Reason, ";")
		return reason
	case c.Step != "" && c.Detail == "" || c.Task != nil && c.Step != "":
		return "" // the step's screen tells
	case c.LastTask != nil && c.LastTask.Landed != "":
		return c.LastTask.Changes
	case c.LastTask != nil && slices.Contains([]string{"check_failed", "setup_failed", "conflict", "in_the_way", "refused"}, c.LastTask.Code):
		return c.LastTask.Reason
	case c.LastTask != nil:
		return cmp.Or(c.LastTask.Result, c.LastTask.Reason, "no result")
	case c.Activity != nil && len(c.Activity.ActiveTools) > 0:
		return strings.Join(c.Activity.ActiveTools, ", ")
	case c.Activity != nil && c.Activity.Response != "":
		return plain.FirstLine(c.Activity.Response)
	default:
		return c.Detail
	}
}

// opaqueID matches a whole id, or one that was cut short.
var opaqueID = lazy.Regexp(`\s*shepherd-(agent|task|message)-([0-9a-hjkmnp-tv-z]{8}\b|[0-9a-hjkmnp-tv-z]{0,7}…)`)

// withoutIDs keeps the ids that a child's own commands print out of its row.
func withoutIDs(text string) string {
	if !strings.Contains(text, "shepherd-") {
		return text
	}
	return opaqueID().ReplaceAllString(text, "")
}

// Headline is a child's row without its label, time and activity.
func Headline(c wire.Child, now time.Time, ascii bool) string {
	return statusline.Headline(Row{Child: c}.Glance(now), statusline.Style{Format: statusline.Plain, ASCII: ascii})
}
