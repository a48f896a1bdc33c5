package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"shepherd/internal/git/review"
	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

const noChanges = worktree.NoChanges

// finisher looks at the worktrees of the tasks that are finishing, and clears up after children that have ended.
type finisher struct {
	*ledger
	host         host.Host
	jobs         *jobs
	locks        *worktreeLocks
	stepper      *stepper
	surveyor     *surveyor
	environments *environments
	// looks can end the look that each finishing task waits for. It is under the ledger's lock.
	looks map[string]context.CancelFunc
}

func (f *finisher) react(changes tasks.Changes) {
	due := map[string]bool{}
	for _, c := range changes.Children {
		due[c.ID] = c.Untidy() && c.OpenTask() == nil
	}
	for _, t := range changes.Tasks {
		c := f.registry.Child(t.Child)
		due[c.ID] = due[c.ID] || t.Uninspected() || c.Untidy() && c.OpenTask() == nil
		if cancel := f.looks[t.ID]; cancel != nil && t.State == tasks.Cancelled {
			cancel()
		}
	}
	for id, isDue := range due {
		if isDue {
			f.jobs.Go(func() { f.finish(id) })
		}
	}
}

// standing is what the registry says of a child's worktree at one moment.
type standing struct {
	// latest is the id of its latest task, if it has one.
	name, latest string
	// over are copies of the tasks to be summed up, and open of those that have not settled.
	over, open []tasks.Task
	// untidy means that the child has ended, and passedOn that a successor has the worktree.
	oneShot, untidy, passedOn bool
	// gone means that it has no worktree now, and kept that a landing was told to keep it.
	gone, kept bool
	// landed is its work, if that has landed and the worktree is to go.
	landed *tasks.Work
	live   []string
}

func (f *finisher) standingOf(id string) (s standing) {
	f.withLock(func() {
		c := f.registry.Child(id)
		if c == nil {
			return
		}
		s = standing{
			name: c.Name, latest: c.LatestTask, oneShot: c.OneShot, untidy: c.Untidy(), passedOn: c.Replaced(), live: idsOf(f.registry.Live()),
			gone: c.Worktree == nil || c.Worktree.Removed,
		}
		over, latest := f.registry.Uninspected(id), f.registry.Task(c.LatestTask)
		if latest != nil && latest.State.Settled() && s.untidy && !s.gone && (c.OneShot || c.Retiring) && !slices.Contains(over, latest) {
			over = append(over, latest)
		}
		if s.kept = latest != nil && latest.Land != nil && latest.Land.Keep; c.Retiring {
			s.landed = new(c.Worktree.Work)
		}
		for _, t := range over {
			s.over = append(s.over, *t)
		}
		for _, t := range f.registry.Open() {
			if t.Child == id {
				s.open = append(s.open, *t)
			}
		}
	})
	return s
}

// isLast reports whether nothing will need the worktree once the tasks that are finishing have been looked at.
func (s standing) isLast(work tasks.Work) bool {
	return s.untidy && !slices.ContainsFunc(s.open, func(t tasks.Task) bool {
		return t.Claimed == nil || t.Land != nil || t.CheckCommand != "" || t.CheckIfEdited != "" && !work.Empty
	})
}

// finish sums up a child's worktree for each task that is over, and then lets it
// go on. Once the child has ended, it removes a worktree that holds no work.
func (f *finisher) finish(id string) {
	ctx, cancel := context.WithCancel(host.Outwaiting(context.Background()))
	defer cancel()
	place := f.host.Child(id)
	plan, unreadable := f.store.Plan(id)
	unlock, _ := f.locks.lock(ctx, plan)
	defer unlock()
	s := f.standingOf(id)
	var found survey
	var surveying sync.WaitGroup
	if unreadable == nil && len(s.over) > 0 && s.landed == nil {
		surveying.Go(func() { found = f.surveyor.survey(ctx, id, plan) })
	}
	summaries := make([]string, len(s.over))
	for i, t := range s.over {
		switch {
		case unreadable != nil:
			summaries[i] = "could not be inspected: " + unreadable.Error()
		case t.Land != nil && t.ReachedLanding && t.State.Settled() && t.Changes != "", t.Land != nil && t.Land.Only:
			summaries[i] = t.Changes
		case t.StartedAt.IsZero() && !s.oneShot:
			summaries[i] = noChanges
		default:
			if !t.State.Settled() {
				f.withLock(func() { f.looks[t.ID] = cancel })
				defer f.withLock(func() { delete(f.looks, t.ID) })
			}
			summaries[i] = place.InspectWorktree(ctx, plan, t.ID)
		}
	}
	surveying.Wait()
	sizes := measure(ctx, place, plan, s.over, found.work)
	last, removed, note := s.isLast(found.work), false, ""
	if last && unreadable == nil {
		removed, note = f.tidy(id, plan, s, summaries)
	}
	f.record(func(now time.Time) {
		if found.record(f.registry, now); removed {
			f.registry.RemovedWorktree(id)
		}
		for i, t := range s.over {
			f.registry.Inspected(id, []string{t.ID}, summaries[i]+note, false)
		}
		for task, size := range sizes {
			f.registry.Measured(task, size)
		}
		f.registry.Inspected(id, nil, "", last)
		for _, t := range s.over {
			f.registry.Finish(now, t.ID)
		}
	})
}

// measure says, by task, how much each that has yet to be summed up has changed.
func measure(ctx context.Context, place host.Child, plan launch.Plan, over []tasks.Task, work tasks.Work) map[string]tasks.Size {
	sizes := map[string]tasks.Size{}
	for _, t := range over {
		if work.Tree == "" || t.StartedAt.IsZero() || t.Land != nil && t.Land.Only || t.Changes != "" {
			continue
		}
		var files []review.File
		var err error
		if from := t.ChangesFrom(work); from != work.Tree && (from != work.Base || !work.Empty) {
			files, err = place.ChangedFiles(ctx, plan, tasks.Work{Base: from, Tree: work.Tree}, nil)
		}
		if err == nil {
			sizes[t.ID] = review.Sum(files)
		}
	}
	return sizes
}

// tidy deals with what was kept for an ended child. The note ends the summary of its task.
func (f *finisher) tidy(id string, plan launch.Plan, s standing, summaries []string) (removed bool, note string) {
	holdsWork := s.oneShot && slices.ContainsFunc(summaries, func(summary string) bool { return summary != noChanges })
	if !s.gone && !s.passedOn && !s.kept && (s.landed != nil || !holdsWork) {
		kept, err := f.remove(host.Outwaiting(context.Background()), id, plan, removal{landed: s.landed, run: "after" + s.latest})
		if removed = err == nil; removed {
			note = "; the worktree was removed"
		} else if s.landed != nil || isTeardownFailure(err) {
			note = "; the worktree stays, as " + err.Error()
		}
		if kept != "" {
			note += "; " + kept
		}
	}
	if removed || s.gone || s.passedOn || plan.Teardown == "" {
		f.environments.dropForSteps(id)
	}
	return removed, note
}
