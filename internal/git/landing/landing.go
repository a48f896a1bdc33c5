// Package landing puts a worktree's work on a branch: it rebases, commits,
// checks and fast-forwards.
//
// The rebase is worked out among git's objects, so no git operation is ever
// left in progress. The worktree then moves to the result on trial, and moves
// back unless the work lands or is left for an agent to mend. A record in the
// worktree's admin folder lets the next call finish or undo a trial that was
// cut short.
package landing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

// maxRounds limits how often a landing starts again because the target moved
// or the files changed.
const maxRounds = 10

// errChanged ends a round, so that the next takes in the change.
var errChanged = errors.New("the files changed meanwhile")

// Request says what to do with a worktree's work.
type Request struct {
	ID                 string // of this landing; the same across its repeats and its rounds with the agent
	Into               string // the target branch
	At                 string // on another machine: Into's tip at home, where only an Arrive moves it
	StartedOn          string // the branch that the worktree was made for; if that is not Into, its commits stay behind
	BaseLanded         bool   // Into has the work that the worktree started from, though perhaps amended
	Message            string // for what is uncommitted, or the squashed commit
	Squash, RebaseOnly bool
	Mendable           bool    // an agent will be asked to mend a conflict or a red check; otherwise the work is left as it was
	Check              Checker // nil for none
}

// Code says how a landing ended.
type Code string

// The ways in which a landing ends.
const (
	Landed      Code = "landed"
	Nothing     Code = "nothing" // no work that the target lacks
	Rebased     Code = "rebased"
	Conflict    Code = "conflict"
	CheckFailed Code = "check_failed"
	InTheWay    Code = "in_the_way"
	Refused     Code = "refused" // anything else

	again Code = "again" // ends a round, never a landing
)

// Result is how a landing ended.
type Result struct {
	Code    Code           `json:"code"`
	Commit  string         `json:"commit,omitempty"`  // the target's tip that holds the work, for Landed and Nothing
	Commits int            `json:"commits,omitempty"` // how many landed
	Files   []string       `json:"files,omitempty"`   // in conflict, still with markers, or in the way
	Reason  string         `json:"reason,omitempty"`  // one line that names the cause and the way out
	Checked bool           `json:"checked,omitempty"`
	State   worktree.State `json:"state"`            // the worktree afterwards; for Landed and Nothing, without any later edit
	Backup  string         `json:"backup,omitempty"` // the ref that keeps the original commits
}

// landing is one call of Land or Abandon. After an error its steps do nothing,
// until conclude takes the error.
type landing struct {
	Request
	ctx    context.Context
	w      worktree.Worktree
	out    io.Writer
	admin  string
	bare   bool // there is no worktree here
	lock   *os.File
	record record
	err    error
}

// Land puts the work on the target. It can be repeated with the same ID after
// a kill. When ctx is cancelled it ends as Abandon does.
func Land(ctx context.Context, w worktree.Worktree, r Request, out io.Writer) Result {
	l, err := open(ctx, w, r, out)
	if err != nil {
		return refusal(err)
	}
	defer l.lock.Close()
	result := l.conclude(Result{Code: again})
	for round := 1; result.Code == again; round++ {
		if round > maxRounds {
			result = refusal(fmt.Errorf("%s, and %d rounds have been tried; land again when it is quieter", result.Reason, maxRounds))
			break
		}
		if round > 1 {
			l.say("%s; starting again", result.Reason)
		}
		result = l.conclude(l.round())
	}
	result = l.report(result)
	if result.Code == Conflict && l.record.Folded.Unreported != nil && ctx.Err() == nil {
		l.record.Folded.Unreported = nil
		l.save()
	}
	return result
}

// Abandon follows a Land that was killed or has given up. It reports Landed if
// that got so far, and otherwise undoes what was half done.
func Abandon(ctx context.Context, w worktree.Worktree, r Request, out io.Writer) Result {
	l, err := open(ctx, w, r, out)
	if err != nil {
		return refusal(err)
	}
	defer l.lock.Close()
	return l.report(l.conclude(refusal(context.Canceled)))
}

// round tries once, on the target as it is now.
func (l *landing) round() Result {
	if conflict := l.record.Folded.Unreported; conflict != nil {
		return *conflict
	}
	if files := slices.DeleteFunc(slices.Clone(l.record.Folded.SetAside), l.isGone); len(files) > 0 {
		return Result{Code: Conflict, Files: files, Reason: fmt.Sprintf("a conflict has left %s; rename or delete it, and land again", list(files))}
	}
	target := l.findTarget()
	start := l.findStart()
	if suspects := l.leftByLastCheck(start.State); len(suspects) > 0 && l.Check != nil && !l.RebaseOnly {
		l.say("checking whether %s came from a check that was cut short", list(suspects))
		l.verify(start.State, suspects)
		start = l.findStart()
	}
	if l.RebaseOnly && l.isAncestor(target.id, start.Head) {
		return Result{Code: Rebased, State: start.State}
	}
	l.say("rebasing on %s", l.Into)
	p := l.replay(start, target)
	if marked := l.leftMarkers(p, start, target); len(marked) > 0 {
		return Result{Code: Conflict, Files: marked, Reason: markersReason(marked)}
	}
	clean := len(p.conflicts) == 0
	if !l.RebaseOnly && (clean && p.tree == target.tree || !clean && l.hasLanded(p.work, target)) {
		l.record.Folded = folded{}
		l.save()
		return Result{Code: Nothing, Commit: target.id, State: start.State}
	}
	if !clean && !l.Mendable {
		return l.conflict(p)
	}
	l.backUp(start)
	l.beginTrial(start, p)
	switch {
	case !clean:
		result := l.conflict(p)
		p.folded.Dividers, p.folded.SetAside, p.folded.Unreported = l.dividersIn(p), setAside(p.conflicts), &result
		l.leaveUncommitted(p)
		return result
	case l.RebaseOnly:
		l.leaveUncommitted(p)
		return Result{Code: Rebased}
	}
	return l.checkAndLand(p, start, target)
}

func (l *landing) checkAndLand(p plan, s start, target target) Result {
	last, state := l.commitRest(&p, s.State)
	if l.Check != nil && l.err == nil && state.Tree == last.tree {
		l.say("checking %.12s", last.id)
		var passed bool
		state, passed = l.verify(state, nil)
		switch {
		case l.err != nil:
		case !passed:
			if l.Mendable && state.Head == last.id {
				l.leaveUncommitted(p)
			}
			return Result{Code: CheckFailed, Reason: fmt.Sprintf("the check failed on top of %s; fix what it reports, and land again", l.Into)}
		case state.Tree == "":
			l.fail("the files changed during each of %d runs of the check; stop what writes them, or have git ignore them", maxRuns)
		}
	}
	switch {
	case l.err != nil:
		return Result{}
	case state.Tree != last.tree || state.Head != last.id:
		return Result{Code: again, Reason: errChanged.Error()}
	case last.tree == target.tree: // a hook took every change back
		l.record.Trial, l.record.Folded = nil, folded{}
		l.save()
		return Result{Code: Nothing, Commit: target.id, State: state}
	}
	if last.id != p.tip.id {
		p.count++
	}
	if l.Into == l.w.Target {
		state.Base = last.id
	}
	landed := Result{Code: Landed, Commit: last.id, Commits: p.count, Checked: l.Check != nil, State: state, Backup: l.record.Backup}
	if target.atHome {
		return l.depart(s, target, landed)
	}
	return l.fastForward(target.id, landed)
}

// conclude ends any trial that is open, which nothing can cancel, and returns
// the result that then holds.
func (l *landing) conclude(result Result) Result {
	ctx := l.ctx
	if errors.Is(l.err, errChanged) {
		result = Result{Code: again, Reason: errChanged.Error()}
	} else if l.err != nil {
		result = refusal(errors.Join(ctx.Err(), l.err))
	}
	l.ctx, l.err = context.WithoutCancel(ctx), nil
	defer func() { l.ctx, l.err = ctx, nil }()
	if trial := l.record.Trial; trial != nil && trial.Update != nil {
		l.settleUpdate()
	}
	if l.bare && l.err == nil {
		l.record.Trial = nil
	} else if l.record.Trial != nil {
		l.undoTrial()
	}
	if l.err != nil {
		return refusal(fmt.Errorf("cannot put the work back as it was (%w); %s holds it, and landing again will try once more", l.err, l.record.Backup))
	}
	if l.record.ID != l.ID {
		l.record = record{ID: l.ID, Folded: l.record.Folded, Sent: l.record.Sent}
	}
	if l.record.Landed != nil {
		return *l.record.Landed
	}
	return result
}

func (l *landing) report(result Result) Result {
	if result.State.Head == "" {
		result.State, _ = worktree.Snapshot(context.WithoutCancel(l.ctx), l.w)
	}
	result.Backup = l.record.Backup
	if result.Code == Landed {
		l.say("%s is now at %.12s", l.Into, result.Commit)
	}
	return result
}

func (l *landing) conflict(p plan) Result {
	way := "merge or rebase in the worktree, and land again"
	if l.Mendable {
		way = "edit the files so that they keep what both sides meant, with no conflict markers"
	} else {
		p.conflicts = withOwnNames(p.conflicts)
	}
	reason := fmt.Sprintf("the work conflicts with %s in %s; %s", l.Into, list(p.conflicts), way)
	if len(p.notes) > 0 {
		reason += ". No markers show these: " + strings.Join(p.notes, " ")
		if l.Mendable {
			reason += fmt.Sprintf(" They land as they are left, and `git show %s:PATH` prints the work's own version.", l.record.Backup)
		}
	}
	return Result{Code: Conflict, Files: p.conflicts, Reason: reason}
}

func refusal(err error) Result {
	if errors.Is(err, context.Canceled) {
		return Result{Code: Refused, Reason: "the landing was cancelled; land again to finish it"}
	}
	return Result{Code: Refused, Reason: strings.Join(strings.Fields(err.Error()), " ")}
}

func (l *landing) say(format string, args ...any) {
	if l.err == nil {
		fmt.Fprintf(l.out, format+"\n", args...)
	}
}

// list names the first few paths, on one line.
func list(paths []string) string {
	const most = 10
	text := strings.Join(paths[:min(most, len(paths))], ", ")
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return strings.ReplaceAll(text, "\n", `\n`)
}
