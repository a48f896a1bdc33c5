package present

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"shepherd/internal/git/review"
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// Assurance says what stands behind a completed task: a check, or its child's word alone.
// It is empty where that goes without saying, as for a command's exit status.
func Assurance(t wire.Task) string {
	checked := "checked"
	if t.Host != "" {
		checked += " by " + t.Host
	}
	switch {
	case t.State != tasks.Completed:
		return ""
	case t.Landed != "" && t.Check != nil && t.Check.Passed:
		return checked + ", landed"
	case t.Landed != "":
		return "landed"
	case t.Check != nil && t.Check.Passed:
		return checked
	case t.Check != nil && t.Check.Voided:
		return "edited since its check"
	case t.Worktree != "" && t.ExitCode == nil && !strings.HasPrefix(t.Changes, "no changes") && !strings.HasPrefix(t.Changes, "rebased on"):
		return "says so"
	default:
		return ""
	}
}

// Conflicts says in a clause what a child's work would not merge with, or is empty.
func Conflicts(c wire.Child) string {
	const named = 3
	var parts []string
	for _, conflict := range c.Conflicts {
		files := strings.Join(conflict.Files[:min(len(conflict.Files), named)], ", ")
		if more := len(conflict.Files) - named; more > 0 {
			files += fmt.Sprintf(" and %d more", more)
		}
		parts = append(parts, conflict.With+" ("+files+")")
	}
	if parts == nil {
		return ""
	}
	return plain.Line("conflicts with " + strings.Join(parts, ", "))
}

// Attempt is a child's work beside others.
type Attempt struct {
	wire.Reviewed
	Files []review.File
}

// AttemptHeadings name the cells of an Attempt.
func AttemptHeadings() []string {
	return []string{"CHILD", "OUTCOME", "CHECK", "FILES", "LINES", "TIME", "COST", "CONFLICTS"}
}

// Cells is the attempt's row.
func (a Attempt) Cells(now time.Time) []string {
	outcome, check, spent, cost := "no task", none, none, none
	if t := a.Task; t != nil {
		outcome, check, spent = cmp.Or(string(t.Phase), outcomeWord(t.State)), checkWord(*t), took(*t, now)
	}
	if usage := a.Child.Activity; usage != nil && usage.CostUSD != nil {
		cost = dollars(usage.CostUSD)
	} else if usage != nil && usage.Tokens != nil {
		cost = plain.Rounded(*usage.Tokens) + " tokens"
	}
	size := review.Sum(a.Files)
	var with []string
	for _, conflict := range a.Child.Conflicts {
		with = append(with, conflict.With)
	}
	return []string{a.Child.Name, outcome, check, fmt.Sprint(size.Files), fmt.Sprintf("+%d -%d", size.Added, size.Removed), spent, cost, cmp.Or(strings.Join(with, ", "), none)}
}

// Landing says how a task that lands has ended, with the output of a check that failed.
func Landing(t wire.Task) string {
	switch {
	case t.State == tasks.Completed:
		return plain.Line(t.Child + ": " + t.Changes)
	case t.Code == "check_failed" && t.Check != nil:
		return strings.TrimSpace(t.Check.Output + "\n" + Verdict(t))
	case t.Code == "refused":
		return strings.TrimSpace(t.Result + "\n" + Verdict(t))
	default:
		return Verdict(t)
	}
}
