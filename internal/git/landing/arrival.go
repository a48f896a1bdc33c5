package landing

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"shepherd/internal/git/worktree"
)

// Moved is the code of an arrival whose target is no longer where the work was rebased.
const Moved = again

// Arrival is work that was rebased and checked on another machine, and is now among the repository's objects.
type Arrival struct {
	From   string // the target's tip at that time
	Commit string
}

// Arrive is the end of Land for such work: it signs the commits if the person does, and moves the target. With no
// Commit it only finishes or undoes one that was cut short. It can be repeated with the same ID.
func Arrive(ctx context.Context, w worktree.Worktree, r Request, a Arrival, out io.Writer) Result {
	l := &landing{Request: r, ctx: ctx, w: w, out: out, admin: filepath.Join(w.GitDir, "shepherd-arrivals"), bare: true}
	if err := l.begin(); err != nil {
		return refusal(err)
	}
	defer l.lock.Close()
	// A trial that moves no files is there only to hold the fast-forward's record.
	result := l.conclude(Result{Code: Nothing})
	if result.Code == Nothing && a.Commit != "" {
		l.record.Trial = &trial{}
		result = l.conclude(l.arrive(a))
	}
	if result.Code == Landed {
		l.say("%s is now at %.12s", l.Into, result.Commit)
	}
	return result
}

// depart ends a trial where it is, and leaves the target to Arrive.
func (l *landing) depart(s start, t target, landed Result) Result {
	now := l.record.Sent
	now.Mixed = now.Mixed || now.Commit != "" && l.hasLanded(now.Commit, t)
	if now.Branch != l.Into {
		now.Onto = ""
	}
	if now.Branch, now.Commit = l.Into, landed.Commit; !l.isAncestor(t.id, s.Head) {
		now.Onto = t.id
	}
	if l.check(l.ctx.Err()); l.err != nil {
		return Result{}
	}
	l.record.Sent, l.record.Trial.Update = now, &update{Result: landed}
	l.markLanded()
	return landed
}

func (l *landing) arrive(a Arrival) Result {
	commits, tip, theirs, sign := l.log(a.Commit, "^"+a.From), a.From, a.From, l.signs()
	for _, c := range commits {
		if len(c.parents) != 1 || c.parents[0] != theirs {
			break
		}
		tip, theirs = l.recommit(c, c.tree, tip, sign).id, c.id
	}
	if theirs != a.Commit && l.err == nil {
		return refusal(fmt.Errorf("the other machine gave commits that are not one line on top of %s", l.Into))
	} else if l.err != nil {
		return Result{}
	}
	return l.fastForward(a.From, Result{Code: Landed, Commit: tip, Commits: len(commits), State: worktree.State{Branch: l.w.Branch}})
}
