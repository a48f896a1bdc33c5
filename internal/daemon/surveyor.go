package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"shepherd/internal/git/review"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

const (
	// maxJudged is how many passes one request looks at again, and judgeLimit how long it waits for that.
	maxJudged  = 20
	judgeLimit = 2 * time.Second
)

// surveyor finds out what worktrees hold, and which would conflict, whenever a turn ends or a target moves.
type surveyor struct {
	*ledger
	host  host.Host
	jobs  *jobs
	locks *worktreeLocks
	// due are the children whose survey has not begun. One job works through them, if there are any.
	due     []string
	working bool
}

// survey is one look at a worktree. Its work is zero if git could not tell.
type survey struct {
	child     string
	work      tasks.Work
	conflicts []tasks.Conflict
	compared  bool
	size      *tasks.Size
	err       error
}

func (s survey) record(registry *tasks.Registry, now time.Time) {
	if s.child != "" {
		registry.Looked(s.child, s.work)
	}
	if s.size != nil {
		registry.MeasuredWorktree(s.child, *s.size)
	}
	if s.compared {
		registry.SetConflicts(now, s.child, s.conflicts)
	}
}

func (y *surveyor) react(changes tasks.Changes) {
	for _, event := range changes.Events {
		switch {
		case event.Type == "child.state" && event.State == string(tasks.Idle):
			y.schedule(y.registry.Child(event.ChildID))
		case event.Type == "task.landed":
			c := y.registry.Child(event.ChildID)
			for _, other := range append(y.registry.Siblings(c), c) {
				// One that is in line to land and had no conflict is left to its landing, or a batch would cost its size squared.
				inLine := other.OpenTask() != nil && other.OpenTask().Phase() == tasks.Landing
				if !other.Retiring && (!other.Worktree.Empty && !inLine || len(other.Conflicts) > 0) {
					y.schedule(other)
				}
			}
		}
	}
}

func (y *surveyor) schedule(c *tasks.Child) {
	if !canBeSurveyed(c) || slices.Contains(y.due, c.ID) {
		return
	}
	if y.due = append(y.due, c.ID); !y.working {
		y.working = true
		y.jobs.Go(y.work)
	}
}

// canBeSurveyed leaves out a worktree that Shepherd itself is changing, or is about to.
func canBeSurveyed(c *tasks.Child) bool {
	if c == nil || c.Worktree == nil || c.Worktree.Removed || c.Replaced() || c.SettingUp || c.Retiring {
		return false
	}
	t := c.OpenTask()
	return t == nil || t.Phase() != tasks.Landing || t.Step.Run == 0
}

func (y *surveyor) work() {
	for {
		var id string
		y.withLock(func() {
			if y.working = len(y.due) > 0; y.working {
				id, y.due = y.due[0], y.due[1:]
			}
		})
		if id == "" {
			return
		}
		// A worktree on a disk that hangs holds up the others only so long.
		var one jobs
		one.Go(func() { y.refreshAlone(id, y.survey) })
		one.Wait(context.Background(), linkLimit)
	}
}

// refreshAlone is for a look that no caller can cancel.
func (y *surveyor) refreshAlone(id string, take func(context.Context, string, launch.Plan) survey) {
	ctx, cancel := withPatience(context.Background(), jobLimit)
	defer cancel()
	y.refresh(ctx, id, take)
}

// refresh takes a look at a worktree, and records it.
func (y *surveyor) refresh(ctx context.Context, id string, take func(context.Context, string, launch.Plan) survey) (found survey) {
	plan, err := y.store.Plan(id)
	if err != nil {
		return survey{err: err}
	}
	unlock, err := y.locks.lock(ctx, plan)
	if err != nil {
		return survey{err: err}
	}
	defer unlock()
	if found = take(ctx, id, plan); found.err == nil {
		found.err = y.apply(func(now time.Time) { found.record(y.registry, now) })
	}
	return found
}

// look is the part of a survey that needs no other worktree.
func (y *surveyor) look(ctx context.Context, id string, plan launch.Plan) (found survey) {
	able := func() (ok bool) {
		y.withLock(func() { ok = canBeSurveyed(y.registry.Child(id)) })
		return ok
	}
	if able() {
		// A landing may have begun meanwhile.
		if work, err := y.host.Child(id).LookAtWorktree(ctx, plan); able() {
			found = survey{child: id, work: work, err: err}
		}
	}
	return found
}

func (y *surveyor) survey(ctx context.Context, id string, plan launch.Plan) survey {
	found := y.look(ctx, id, plan)
	if found.compared = found.work.Empty; found.work.Tree == "" || found.work.Empty {
		return found
	}
	ctx, cancel := withPatience(ctx, jobLimit)
	defer cancel()
	var measuring sync.WaitGroup
	measuring.Go(func() {
		if files, err := y.host.Child(id).ChangedFiles(ctx, plan, found.work, nil); err == nil {
			found.size = new(review.Sum(files))
		}
	})
	conflicts, err := y.host.Child(id).FindConflicts(ctx, plan, found.work, y.siblingsOf(ctx, id, plan))
	measuring.Wait()
	found.conflicts, found.compared = conflicts, err == nil
	return found
}

// siblingsOf gives the work of those that share a target. Only one that may be editing is looked at afresh.
func (y *surveyor) siblingsOf(ctx context.Context, id string, plan launch.Plan) (siblings []host.Sibling) {
	var editing []bool
	y.withLock(func() {
		for _, c := range y.registry.Siblings(y.registry.Child(id)) {
			if !c.Retiring && !c.SettingUp && c.Worktree.Target == plan.Worktree.Target {
				siblings = append(siblings, host.Sibling{ID: c.ID, Name: c.Name, Work: c.Worktree.Work})
				editing = append(editing, canBeSurveyed(c) && y.registry.Editing(c) && !c.Unreachable())
			}
		}
	})
	for i, sibling := range siblings {
		if !editing[i] {
			continue
		}
		theirs, err := y.store.Plan(sibling.ID)
		if err == nil {
			limited, cancel := withPatience(ctx, linkLimit)
			sibling.Work, err = y.host.Child(sibling.ID).LookAtWorktree(limited, theirs)
			cancel()
		}
		if err == nil {
			siblings[i] = sibling
		}
	}
	return slices.DeleteFunc(siblings, func(s host.Sibling) bool { return s.Work.Tree == "" || s.Work.Empty })
}

// judgePasses looks again at the worktrees of those of the children that would be shown as checked.
func (y *surveyor) judgePasses(ctx context.Context, shown func() []*tasks.Child) {
	var ids []string
	y.withLock(func() {
		for _, c := range shown() {
			if c != nil && c.Host == "" && y.registry.ShowsPass(c) { // a list waits for no network
				ids = append(ids, c.ID)
			}
		}
	})
	var looking jobs
	for _, id := range ids[max(len(ids)-maxJudged, 0):] {
		looking.Go(func() { y.refreshAlone(id, y.look) })
	}
	looking.Wait(ctx, judgeLimit)
}

var errNoWorktree = errors.New("has no worktree; give a child one with --worktree, or start it with: shepherd new")
