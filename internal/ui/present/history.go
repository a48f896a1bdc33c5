package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// none fills a cell that has no value.
const none = "-"

// History is a table of settled tasks under its headings. It leaves out the columns that none of them has.
func History(settled []wire.Task, now time.Time) [][]string {
	const labelWidth, resultWidth = 32, 60
	rows := [][]string{{"ENDED", "CHILD", "LABEL", "OUTCOME", "CHECK", "FILES", "LINES", "LANDED", "TIME", "TOKENS", "COST", "RESULT"}}
	for _, t := range settled {
		files, lines, tokens := none, none, none
		if t.Size != nil {
			files, lines = fmt.Sprint(t.Files), fmt.Sprintf("+%d -%d", t.Added, t.Removed)
		}
		if t.Tokens != nil {
			tokens = plain.Rounded(*t.Tokens)
		}
		result := cmp.Or(t.Result, t.Reason)
		if t.State != tasks.Completed && t.ExitCode == nil {
			result = cmp.Or(t.Reason, t.Result)
		}
		rows = append(rows, []string{
			moment(t.EndedAt, now), t.Child, displaywidth.TruncateString(plain.Line(t.Label), labelWidth, "…"), outcomeWord(t.State), checkWord(t),
			files, lines, cmp.Or(fmt.Sprintf("%.7s", t.Landed), none), took(t, now), tokens, dollars(t.CostUSD),
			cmp.Or(displaywidth.TruncateString(plain.Line(result), resultWidth, "…"), none),
		})
	}
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != none }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// Totals sums up settled tasks in a line.
func Totals(settled []wire.Task) string {
	var size tasks.Size
	var worked time.Duration
	var tokens, unpriced int
	var cost *float64
	states, commits := map[tasks.State]int{}, map[string]bool{}
	for _, t := range settled {
		if states[t.State]++; t.Landed != "" {
			commits[t.Landed] = true
		}
		if t.Size != nil {
			size = tasks.Size{Files: size.Files + t.Files, Added: size.Added + t.Added, Removed: size.Removed + t.Removed}
		}
		if !t.StartedAt.IsZero() {
			worked += t.EndedAt.Sub(t.StartedAt)
		}
		if t.Tokens != nil {
			tokens += *t.Tokens
		}
		if t.CostUSD != nil {
			cost = new(*cmp.Or(cost, new(0.0)) + *t.CostUSD)
		} else if t.Harness != "" && !t.StartedAt.IsZero() && (t.Tokens != nil || t.Size != nil || t.Landed == "") {
			unpriced++
		}
	}
	var outcomes []string
	for _, state := range []tasks.State{tasks.Completed, tasks.Failed, tasks.Blocked, tasks.TimedOut, tasks.Cancelled} {
		if states[state] > 0 {
			outcomes = append(outcomes, fmt.Sprint(states[state], " ", outcomeWord(state)))
		}
	}
	parts := []string{plain.Count(len(settled), "task") + ": " + strings.Join(outcomes, ", ")}
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(size.Files > 0, "%s, +%d -%d", plain.Count(size.Files, "file"), size.Added, size.Removed)
	add(len(commits) > 0, "%s", plain.Count(len(commits), "landing"))
	add(true, "%s of work", worked.Round(time.Second))
	add(tokens > 0, "%s tokens", plain.Rounded(tokens))
	add(cost != nil, "%s", dollars(cost))
	add(unpriced > 0, "cost unknown for %s", plain.Count(unpriced, "task"))
	return strings.Join(parts, "; ")
}

func outcomeWord(state tasks.State) string { return strings.ReplaceAll(string(state), "_", " ") }

func checkWord(t wire.Task) string {
	if t.Landed = ""; t.Check != nil && !t.Check.Passed && !t.Check.Voided {
		return "failed"
	}
	return cmp.Or(Assurance(t), none)
}

func took(t wire.Task, now time.Time) string {
	if t.StartedAt.IsZero() {
		return none
	}
	return cmp.Or(t.EndedAt, now).Sub(t.StartedAt).Round(time.Second).String()
}

func dollars(cost *float64) string {
	switch {
	case cost == nil:
		return none
	case *cost > 0 && *cost < 0.005:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%.2f", *cost)
	}
}

// moment is a local time of day, with its date unless that goes without saying.
func moment(at, now time.Time) string {
	if at.Sub(now).Abs() < 20*time.Hour {
		return at.Local().Format("15:04")
	}
	return at.Local().Format("Jan 2 15:04")
}
