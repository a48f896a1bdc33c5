package present

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// Status says both of a child's states in its first line, and then whatever else is known.
func Status(c wire.Child) string {
	lines := []string{fmt.Sprintf("agent %s; %s.", c.State, taskClause(c))}
	add := func(format string, args ...any) { lines = append(lines, plain.Line(fmt.Sprintf(format, args...))) }
	if c.Service != nil {
		lines[0] = fmt.Sprintf("service %s; %s.", standing(c), taskClause(c))
		for _, sentence := range serviceSentences(c, time.Now()) {
			add("%s", sentence)
		}
	}
	if t := c.Task; t != nil && t.Waiting != nil {
		add("Waiting %s on %s for a reply to %s.", (time.Duration(t.Milliseconds) * time.Millisecond).Truncate(time.Second), t.On, t.PendingRequest)
	} else if t != nil && t.Phase == tasks.Limited {
		add("It is %s.", phaseOf(t, time.Now()))
	} else if t != nil && t.Reason != "" && t.Phase != tasks.Pending {
		add("Queued: %s.", t.Reason)
	}
	if t := c.Task; t != nil && t.Retried > 0 && t.State != tasks.Queued {
		add("This is its attempt %d.", t.Retried+1)
	}
	if check := CheckFailure(c); check != "" {
		add("%s", check)
	}
	if conflicts := Conflicts(c); conflicts != "" {
		add("Its work %s.", conflicts)
	}
	if c.Question != nil {
		add("It asks %s: %s", c.Question.To, c.Question.Text)
	}
	if d := c.Dialog; d != nil {
		add("Dialog %s (%s): %s", d.ID, d.Kind, cmp.Or(d.Text, "it does not say what it asks"))
	} else if c.Job != "" && c.State == tasks.Starting && c.Detail != "" {
		add("Its %s.", c.Detail)
	} else if c.NeverRan && c.Detail != "" {
		add("It did not start, as %s; see why with: shepherd logs %s", c.Detail, c.Name)
	} else if said := cmp.Or(c.Error, c.Detail); said != "" && (c.Stalled == "" || c.Error == "") {
		add("It says: %s", said)
	}
	if c.Unseen {
		add("It has finished your prompt; see it with: shepherd open %s", c.Name)
	}
	if c.Stalled != "" {
		add("It %s, and needs input.", c.Stalled)
	}
	if c.Source != "" {
		add("The state comes from %s.", source(pane.Source(c.Source)))
	}
	if c.ExitCode != nil && !leftDown(c) {
		add("It exited with status %d.", *c.ExitCode)
	}
	if c.State == tasks.Lost {
		add("Bring back all that was lost with: shepherd resume --all")
	}
	if c.Leftovers == 1 {
		add("It left a process running; end it with: shepherd close %s", c.Name)
	} else if c.Leftovers > 1 {
		add("It left %d processes running; end them with: shepherd close %s", c.Leftovers, c.Name)
	}
	if c.Mail != nil {
		add("Unread mail: %d; %s.", c.Mail.Unread, c.Mail.Reason)
	}
	if usage := usage(c.Activity); usage != "" {
		add("Activity: %s.", usage)
	}
	if !c.UnreachableSince.IsZero() {
		add("It has been unreachable for %s, so this is how it last stood; see: shepherd hosts", time.Since(c.UnreachableSince).Truncate(time.Second))
	}
	if c.Worktree != "" {
		add("It works on branch %s in %s.", c.Branch, onHost(c.Host, c.Worktree))
	}
	if len(c.Command) > 0 {
		lines = append(lines, "Command: "+verbatim(launch.Words(c.Command).ShellLine()))
	}
	if c.Host != "" {
		lines = append(lines, "Host: "+c.Host)
	}
	if c.Job != "" {
		lines = append(lines, "Job: "+c.Job)
	}
	if c.Dir != "" {
		lines = append(lines, "Folder: "+verbatim(c.Dir))
	}
	return strings.Join(lines, "\n")
}

// verbatim keeps the spaces of a text, which must still be one harmless line.
func verbatim(text string) string { return plain.Text(strings.ReplaceAll(text, "\n", `\n`)) }

func taskClause(c wire.Child) string {
	switch t := c.Task; {
	case t == nil && c.LastTask != nil && Assurance(*c.LastTask) != "":
		return fmt.Sprintf("task %s %s (%s)", c.LastTask.ID, c.LastTask.State, Assurance(*c.LastTask))
	case t == nil && c.LastTask != nil:
		return fmt.Sprintf("task %s %s", c.LastTask.ID, c.LastTask.State)
	case t == nil:
		return "no task"
	case t.Phase != "":
		return fmt.Sprintf("task %s %s (%s)", t.ID, t.State, t.Phase)
	case t.Waiting != nil && t.Stale:
		return fmt.Sprintf("task %s %s (stale)", t.ID, t.State)
	default:
		return fmt.Sprintf("task %s %s", t.ID, t.State)
	}
}

func latestCheck(c wire.Child) *wire.Check {
	switch {
	case c.Task != nil:
		return c.Task.Check
	case c.LastTask != nil:
		return c.LastTask.Check
	default:
		return nil
	}
}

// CheckFailure says in a sentence that a child's latest check failed, or is empty.
func CheckFailure(c wire.Child) string {
	check := latestCheck(c)
	if check == nil || check.Passed || check.Voided {
		return ""
	}
	return fmt.Sprintf("Its check failed at attempt %d: %s", check.Attempts, cmp.Or(plain.LastLine(check.Output), "it printed nothing"))
}

func source(s pane.Source) string {
	switch s {
	case pane.FromOSC:
		return "its own status reports (OSC 7501)"
	case pane.FromReport:
		return "shepherd report"
	case pane.FromPattern:
		return "a pattern"
	case pane.FromPrompt:
		return "its reading the terminal"
	default:
		return string(s)
	}
}

func usage(a *wire.Activity) string {
	if a == nil {
		return ""
	}
	var parts []string
	for _, count := range []struct {
		known  *int
		format string
	}{
		{a.Turns, "turns %d"}, {a.ToolUses, "tool uses %d"}, {a.Tokens, "tokens %d"},
		{a.ContextPercent, "context %d%%"}, {a.Compactions, "compactions %d"},
	} {
		if count.known != nil {
			parts = append(parts, fmt.Sprintf(count.format, *count.known))
		}
	}
	if a.CostUSD != nil {
		parts = append(parts, "cost "+dollars(a.CostUSD))
	}
	if len(a.ActiveTools) > 0 {
		parts = append(parts, "running "+strings.Join(a.ActiveTools, " and "))
	}
	return strings.Join(parts, ", ")
}

// Need says what a child wants of the one named reader and how to give it, or is empty.
func Need(c wire.Child, reader string) string {
	switch {
	case c.NeedsPerson():
		need := strings.TrimSuffix(c.Name+" needs input: "+activity(c), ": ")
		return plain.Line(need + "; go to it with: shepherd open " + c.Name)
	case c.Question != nil && c.Question.To == reader:
		return plain.Line(fmt.Sprintf("%s asks: %q; answer with: shepherd reply %s TEXT", c.Name, c.Question.Text, c.Question.ID))
	default:
		return ""
	}
}
