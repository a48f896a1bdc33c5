package tasks

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// bringBack holds an ended child to the checks of a first launch.
func (p *rerunPlan) bringBack(old *Child) error {
	if p.names[old.Name] != nil {
		return fmt.Errorf("two of these tasks ran under the name %s; retry them one at a time", old.Name)
	}
	if t := old.OpenTask(); t != nil && p.Mend == "" && (old.Ended() || t.Claimed != nil || slices.ContainsFunc(old.open, (*Task).onlyLands)) {
		return fmt.Errorf("%s's task has not settled; wait for it, or run: shepherd cancel %s", old.Name, t.ID)
	}
	var err error
	if old.Ended() {
		err = p.checkChild(p.caller, ChildSpec{Name: old.Name, MaxDepth: p.MaxDepth})
	}
	if old.Service != nil && !p.Lost {
		if _, failure := p.awaitedByService(old.Herd, old.Service); failure != "" && !slices.ContainsFunc(old.Service.AfterReady, p.comesBack) {
			return fmt.Errorf("%s cannot start, as %s", old.Name, failure)
		}
	}
	if err == nil && p.Ready != nil {
		err = p.Ready(old)
	}
	if err == nil {
		p.names[old.Name], p.result.Children = old, append(p.result.Children, Succession{Old: old})
	}
	return err
}

func (p *rerunPlan) comesBack(name string) bool { return p.names[name] != nil }

// chooseRestarts takes the oldest first, as dependencies are.
func (p *rerunPlan) chooseRestarts() error {
	named := map[*Child]bool{}
	for _, ref := range p.Restart {
		c, err := p.FindChild(p.caller.Herd, ref)
		if err != nil {
			return err
		}
		named[p.latest(c)] = true
	}
	for _, old := range slices.SortedFunc(maps.Keys(named), childOrder) {
		err := p.permit(p.caller, restarting, target{child: old})
		switch missed := p.missedTask(old); {
		case err != nil, p.names[old.Name] == old:
		case old.Ended() && old.OneShot && old.OpenTask() == nil && p.lastWork(old) != nil:
			err = p.chooseRetries([]*Task{p.lastWork(old)})
		case missed != nil:
			err = p.chooseRetries([]*Task{missed})
		case !old.Ended() && old.Closing:
			err = checkReachable(old)
		case !old.Ended() && !old.Started && (old.Admitted || old.Service == nil):
			err = fmt.Errorf("%s has not started yet; see why with: shepherd why %s", old.Name, old.Name)
		default:
			err = p.bringBack(old)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *rerunPlan) chooseResume() error {
	old, err := p.FindChild(p.caller.Herd, p.RerunSpec.Resume)
	if err != nil {
		return err
	}
	old = p.latest(old)
	if err := p.permit(p.caller, resuming, target{child: old}); err != nil {
		return err
	}
	switch text := p.RerunSpec.Task.Text; {
	case !old.Ended():
		return fmt.Errorf("%s has not ended; go to it with: shepherd open %s", old.Name, old.Name)
	case text == "" && old.OneShot && old.Harness == "" && p.lastWork(old) != nil:
		return p.chooseRetries([]*Task{p.lastWork(old)})
	case text == "" && p.missedTask(old) != nil:
		return p.chooseRetries([]*Task{p.missedTask(old)})
	case text == "":
	case old.OneShot && !old.isAgent():
		return misuse("%s ran a command, which takes no text such as %q; start it again with: shepherd resume %s", old.Name, excerpt(text, defaultLabel), old.Name)
	default:
		if from := p.Registry.Task(old.From); from != nil && old.Worktree == nil {
			p.RerunSpec.Task.From = p.latestAttempt(from).ID
		}
		if err := p.checkTask(p.caller, &p.RerunSpec.Task); err != nil {
			return err
		}
		if other := p.LookUpChild(old.Herd, text); other != nil {
			p.result.Notes = []string{fmt.Sprintf("%q was taken as the text of a task for %s; resume takes one child, so for that one run: shepherd resume %s", text, old.Name, other.Name)}
		}
	}
	return p.bringBack(old)
}

// missedTask is the one with which a lasting child was to start, if it ended before that.
func (r *Registry) missedTask(c *Child) *Task {
	if c.OneShot || c.Service != nil || !c.Ended() || c.Started {
		return nil
	}
	if t := first(r.ascending(tasksOf(c.ID), 0), r.Task); t != nil && !t.onlyLands() && t.Successor == "" {
		return t
	}
	return nil
}

func (p *rerunPlan) chooseRetries(named []*Task) error {
	roots := map[*Task]bool{}
	for _, t := range named {
		roots[p.latestAttempt(t)] = true
	}
	for _, t := range p.withBlocked(roots) {
		if err := p.chooseRetry(t, roots[t]); err != nil {
			return err
		}
	}
	return nil
}

// withBlocked adds to roots every task of the caller's that one of them blocked, however indirectly. The oldest come first.
func (p *rerunPlan) withBlocked(roots map[*Task]bool) []*Task {
	chosen := maps.Clone(roots)
	for todo := slices.Collect(maps.Keys(roots)); len(todo) > 0; todo = todo[1:] {
		if todo[0].State == Completed {
			continue
		}
		for _, t := range p.allTasks(referrersOf(todo[0].ID)) {
			if !chosen[t] && t.BlockedBy != "" && t.Successor == "" && t.Lacks == "" && p.may(p.caller, retrying, target{task: t}) {
				chosen[t], todo = true, append(todo, t)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), taskOrder)
}

// chooseRetry must meet a task after its dependencies.
func (p *rerunPlan) chooseRetry(t *Task, named bool) (err error) {
	if err := p.permit(p.caller, retrying, target{task: t}); err != nil {
		return err
	}
	c := p.latest(t.child)
	switch {
	case !t.State.Settled():
		return fmt.Errorf("%s's task is still %s; cancel it first", c.Name, t.State)
	case t.onlyLands():
		return fmt.Errorf("that task is a landing; try it again with: shepherd land %s, or retry the work by its task's id", c.Name)
	case t.Lacks != "":
		return fmt.Errorf("%s was to run after %s, which did not complete and was cleared; start both afresh", c.Name, t.Lacks)
	case c.OneShot && !c.Ended():
		return fmt.Errorf("%s is still running; wait for it to end, or run: shepherd close %s", c.Name, c.Name)
	}
	for _, dependency := range p.latestDependencies(t) {
		if named && dependency.State.Settled() && dependency.State != Completed && !p.retried[dependency] {
			return fmt.Errorf("%s would be blocked again, as %s %s; run: shepherd retry %s", c.Name, dependency.child.Name, dependency.verdict(), dependency.ID)
		}
	}
	if c.OneShot || (p.missedTask(c) == t || p.Revive && named && c.Ended()) && p.names[c.Name] != c {
		err = p.bringBack(c)
	} else if p.names[c.Name] != c {
		err = checkReachable(c)
	}
	if err == nil {
		p.retried[t] = true
	}
	return err
}

// chooseLost lets no child that cannot come back keep the others from it.
func (p *rerunPlan) chooseLost() {
	skip := func(err error) bool {
		if err != nil {
			p.result.Skipped = append(p.result.Skipped, err.Error())
		}
		return err != nil
	}
	roots := map[*Task]bool{}
	for _, c := range recordsOf(p.ascending(lostIn(p.caller.Herd), 0), p.Child, math.MaxInt) {
		if p.LookUpChild(c.Herd, c.Name) != c || !p.may(p.caller, resuming, target{child: c}) || !c.OneShot && skip(p.bringBack(c)) {
			continue
		}
		// Those that were lost are the newest, but for any that were cancelled behind them.
		for entry := range p.descending(tasksOf(c.ID)) {
			if t := p.Registry.Task(entry.ID); t != nil && t.onlyLands() {
				continue
			} else if t != nil && t.Lost && t.Successor == "" {
				roots[t] = true
			} else if t != nil && !t.StartedAt.IsZero() && !t.Overtook {
				break
			}
		}
	}
	// An earlier resume may have brought back a dependency and had to skip its dependant.
	for _, t := range p.allTasks(outcomesIn(p.caller.Herd, Blocked)) {
		cause := p.Registry.Task(t.BlockedBy)
		if cause != nil && cause.Lost && cause.Successor != "" && t.Successor == "" && t.Lacks == "" && p.may(p.caller, retrying, target{task: t}) {
			roots[t] = true
		}
	}
	for _, t := range p.withBlocked(roots) {
		if maker := p.remaker(t); maker != nil {
			if p.remade = append(p.remade, t); p.names[maker.Name] != nil {
				p.result.Notes = append(p.result.Notes, fmt.Sprintf("%s's task is left to %s, which made it and starts again", t.child.Name, maker.Name))
			}
		} else if err := p.chooseRetry(t, false); t.Lost || t.child.OneShot {
			skip(err)
		}
	}
}

// remaker is the child that made a task and, as it starts from the top, will
// make it again: a run's command, or any that was inside "run --wait" for it.
func (p *rerunPlan) remaker(t *Task) *Child {
	maker := p.Child(t.Maker)
	if maker == nil {
		return nil
	}
	its := p.Registry.Task(maker.LatestTask)
	again := p.names[maker.Name] != nil || maker.Successor != "" || slices.Contains(p.remade, its)
	if again && (t.Urgent || maker.OneShot && its != nil && its.ByExit) {
		return maker
	}
	return nil
}
