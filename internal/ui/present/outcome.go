package present

import (
	"cmp"
	"fmt"
	"strings"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
)

// Verdict says in a line how a task stands, and why if it did not complete.
func Verdict(t wire.Task) string {
	state := strings.ReplaceAll(string(t.State), "_", " ")
	if qualifier := cmp.Or(string(t.Phase), Assurance(t)); qualifier != "" {
		state += " (" + qualifier + ")"
	}
	switch {
	case strings.HasPrefix(t.Reason, state):
		state = t.Reason
	case t.Reason != "":
		state += ": " + t.Reason
	}
	return plain.Line(t.Child + " " + state)
}

// Worktree says in a line where a task's work is and what changed, or is empty.
func Worktree(t wire.Task) string {
	if t.Worktree == "" {
		return ""
	}
	return plain.Line(strings.TrimSuffix(fmt.Sprintf("branch %s in %s: %s", t.Branch, onHost(t.Host, t.Worktree), t.Changes), ": "))
}

// onHost writes a path as scp does.
func onHost(host, path string) string {
	if host == "" {
		return path
	}
	return host + ":" + path
}

// Outcome is a task's result under a heading that names it.
func Outcome(t wire.Task) string {
	lines := []string{strings.TrimSuffix(fmt.Sprintf("== %s (%s): %s", Verdict(t), t.ID, plain.Line(t.Label)), ": ")}
	for _, part := range []string{Worktree(t), strings.TrimRight(t.Result, "\n"), Cut(t)} {
		if part != "" {
			lines = append(lines, part)
		}
	}
	return strings.Join(lines, "\n")
}
