package tasks

import (
	"cmp"
	"fmt"
	"strings"
)

const defaultAttempts = 3

// Check is how a task's check has gone.
type Check struct {
	Passed   bool   `json:"passed"`
	Attempts int    `json:"attempts"`
	Output   string `json:"output"`
	// Tree names the files that passed, and Voided says that the worktree no longer holds just those.
	Tree   string `json:"tree,omitempty"`
	Voided bool   `json:"voided,omitempty"`
}

// both is a shell line that passes if both do. Either may be empty.
func both(first, second string) string {
	if first == "" || second == "" || first == second {
		return cmp.Or(first, second)
	}
	return subshell(first) + " && " + subshell(second)
}

// subshell quotes a line, so that nothing in it can change what stands around it.
func subshell(line string) string {
	return "/bin/sh -c '" + strings.ReplaceAll(line, "'", `'\''`) + "'"
}

// atTop has a project's line run at the top of the worktree, and not in the child's folder.
func (c *Child) atTop(line string) string {
	if line == "" || c.Checkout != "" && c.Dir == c.Checkout {
		return line
	}
	return `cd "$SHEPHERD_WORKTREE" || exit; ` + line
}

// inheritCheck holds a child's children to the person's check, whatever its own variables say.
func (c *Child) inheritCheck(parent *Child) {
	if parent.Project == c.Project || parent.Project == "" && c.ProjectCheck == "" {
		c.ProjectCheck = both(parent.ProjectCheck, c.ProjectCheck)
	}
}

// bindChecks settles what a new task must pass. The person's own check takes
// the place of the child's standing ones, and anyone else's adds to them.
// CheckIfEdited and Land.Check come in as the project's check as the caller has read it.
func (spec *TaskSpec) bindChecks(caller Caller, c *Child) {
	projects := c.projectCheck(caller, spec.CheckIfEdited)
	if spec.CheckIfEdited = ""; spec.NoCheck {
		if spec.Land != nil {
			spec.Land.Check = ""
		}
		return
	}
	if spec.CheckCommand == "" || caller.Party != Person {
		if spec.CheckCommand = both(c.RoleCheck, spec.CheckCommand); c.isAgent() {
			spec.CheckIfEdited = projects
		}
	}
	if spec.Land != nil {
		spec.Land.Check = both(c.projectCheck(caller, spec.Land.Check), spec.CheckCommand)
	}
}

// projectCheck takes the project's check as the caller has read it now. Only the person's reading replaces that of the launch.
func (c *Child) projectCheck(caller Caller, now string) string {
	if caller.Party == Person {
		return c.atTop(cmp.Or(now, c.ProjectCheck))
	}
	return c.atTop(both(c.ProjectCheck, now))
}

// checkCommand is what the task must pass as its worktree now stands, or is empty.
func (t *Task) checkCommand() string {
	if w := t.child.Worktree; w != nil && !w.Empty && (w.Tree == "" || w.Tree != w.Accepted) {
		return both(t.CheckIfEdited, t.CheckCommand)
	}
	return t.CheckCommand
}

func (t *Task) attempts() int { return cmp.Or(t.CheckAttempts, defaultAttempts) }

func (t *Task) recordCheck(passed bool, v Verdict) {
	earlier := cmp.Or(t.Check, &Check{})
	if t.Check = (&Check{Passed: passed, Attempts: earlier.Attempts + 1, Output: v.Output, Voided: v.Unsteady}); !v.Unsteady {
		t.Check.Tree = v.Work.Tree
	}
}

func (r *Registry) checkEnded(t *Task, v Verdict) {
	t.recordCheck(v.Passed, v)
	command := t.Step.Command
	switch c := t.child; {
	case v.Passed:
		r.taskEvent("task.checked", t)
		r.complete(t)
	case v.Code == codeCheckFailed && t.Check.Attempts < t.attempts() && !c.Ended() && !c.Closing:
		r.sendBack(t, fmt.Sprintf("This task is not finished: its check failed (attempt %d of %d). Mend the cause, then call done again.\n\n$ %s\n%s",
			t.Check.Attempts, t.attempts(), command, v.Output))
	default:
		if v.Code == codeCheckFailed && t.Check.Attempts > 1 {
			v.Reason += fmt.Sprintf(", at attempt %d", t.Check.Attempts)
		}
		r.failStep(t, v)
	}
}

// judgePass lets a pass stand only while the worktree holds the files that were checked.
func (r *Registry) judgePass(c *Child) {
	if t := r.passToJudge(c); t != nil && c.Worktree.Tree != "" && t.Check.Voided != (t.Check.Tree != c.Worktree.Tree) {
		t.Check.Voided = !t.Check.Voided
		r.touch(t.ID)
	}
}

// passToJudge is the latest task, if it has a pass that an edit would void.
func (r *Registry) passToJudge(c *Child) *Task {
	if c.Worktree == nil || c.Worktree.Removed || c.Replaced() || len(c.open) > 0 {
		return nil
	}
	if t := r.Task(c.LatestTask); t != nil && t.Check != nil && t.Check.Passed && t.Check.Tree != "" && t.Landed == "" {
		return t
	}
	return nil
}

// ShowsPass reports whether a child's row says "checked" of files that may have been edited since.
func (r *Registry) ShowsPass(c *Child) bool { return r.passToJudge(c) != nil }
