package tasks

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// RerunSpec asks for one of four things: to Retry settled tasks, with the
// dependants that they blocked; to Resume an ended child, with a new Task if
// that has text; to Restart children; or to bring back all that was Lost.
type RerunSpec struct {
	Retry   []string
	Resume  string
	Task    TaskSpec
	Lost    bool
	Restart []string
	// Revive has a Retry bring back a lasting child that has ended, rather than refuse.
	Revive bool
	// Mend, in place of those, brings back the agent of a landing that AwaitsResume.
	Mend string
	// MaxDepth is as in a ChildSpec.
	MaxDepth int
	// Ready, if set, says why an ended child cannot be launched again.
	Ready func(*Child) error
	// Inherit, if set, gives a successor's profile and activity, ahead of any task. Otherwise it has the old profile, and no activity.
	Inherit func(old *Child) (Profile, Activity)
	// DryRun changes nothing, and names only the Old of each Succession.
	DryRun bool
}

// Rerun is what a retry or a resume made.
type Rerun struct {
	// Children are the new children, each of which is some ended child's Successor.
	Children []Succession
	Tasks    []*Task
	// Skipped says why each lost child that stays lost cannot come back, and Notes what else the caller should know.
	Skipped, Notes []string
}

// Succession pairs an ended child with the one that takes its place.
type Succession struct{ Old, New *Child }

// Retry runs settled tasks again as new tasks, with the dependants that they blocked.
func (r *Registry) Retry(now time.Time, caller Caller, refs []string) (Rerun, error) {
	return r.Rerun(now, caller, RerunSpec{Retry: refs})
}

// Resume brings back an ended child, with a new task if there is text.
func (r *Registry) Resume(now time.Time, caller Caller, ref string, spec TaskSpec) (Rerun, error) {
	if ref == "" {
		return Rerun{}, r.unknown("child", caller.Herd, ref)
	}
	return r.Rerun(now, caller, RerunSpec{Resume: ref, Task: spec})
}

// ResumeLost brings back those of a herd's lost children that are able, each
// under its old parent if that lives again, and retries the tasks that were lost with them.
func (r *Registry) ResumeLost(now time.Time, caller Caller, able func(*Child) bool) Rerun {
	rerun, _ := r.Rerun(now, caller, RerunSpec{Lost: true, Ready: func(c *Child) error {
		if !able(c) {
			return fmt.Errorf("%s cannot come back", c.Name)
		}
		return nil
	}})
	return rerun
}

// Rerun is the one path of retry, resume and restart. It checks everything before it changes anything.
func (r *Registry) Rerun(now time.Time, caller Caller, spec RerunSpec) (_ Rerun, err error) {
	defer r.step(now)()
	plan := rerunPlan{Registry: r, RerunSpec: spec, caller: caller, names: map[string]*Child{}, retried: map[*Task]bool{}}
	switch {
	case spec.Lost:
		plan.chooseLost()
	case spec.Mend != "":
		if t := r.Task(spec.Mend); t != nil && t.AwaitsResume() {
			err = plan.bringBack(t.child)
		}
	case spec.Restart != nil:
		err = plan.chooseRestarts()
	case spec.Resume != "":
		err = plan.chooseResume()
	default:
		var named []*Task
		if named, err = r.FindTasks(caller.Herd, spec.Retry); err == nil {
			err = plan.chooseRetries(named)
		}
	}
	if err != nil {
		return Rerun{}, err
	}
	if !spec.DryRun {
		plan.carryOut()
	}
	return plan.result, nil
}

// rerunPlan is what has been checked and chosen so far.
type rerunPlan struct {
	*Registry
	RerunSpec
	caller Caller
	result Rerun
	// names has the children that come back.
	names   map[string]*Child
	retried map[*Task]bool
	// remade are lost tasks that their makers will make again.
	remade []*Task
}

func (p *rerunPlan) carryOut() {
	for i, pair := range p.result.Children {
		c := p.succeed(p.caller, pair.Old, p.Inherit)
		switch p.result.Children[i].New = c; {
		case p.Mend != "":
			p.handOn(pair.Old, c)
			c.Admitted, c.HasChecks = true, true
		case c.Service != nil, !pair.Old.Ended():
			c.OneShot = c.OneShot && len(pair.Old.open) > 0
			p.replace(pair.Old, c)
		case p.Restart != nil && p.lastWork(pair.Old) == nil:
			c.OneShot, c.Admitted = false, true
		}
	}
	if p.RerunSpec.Resume != "" && len(p.retried) == 0 {
		c, spec := p.result.Children[0].New, p.RerunSpec.Task
		if spec.AtLaunch = c.OneShot && c.Harness != "" && !c.Described; spec.Text == "" {
			c.OneShot, c.Admitted = false, c.Service == nil
		} else {
			spec.bindChecks(p.caller, c)
			c.Admitted = c.Admitted && (spec.From == "" || c.Worktree != nil)
			p.result.Tasks = append(p.result.Tasks, p.addTask(p.caller.Party, c, spec))
		}
	}
	// The oldest go first, so that each finds the retries of its dependencies.
	for _, old := range slices.SortedFunc(maps.Keys(p.retried), taskOrder) {
		spec := old.TaskSpec
		c := p.latest(old.child)
		starts := c.ID == old.child.Successor && len(c.open) == 0 && !c.Started && p.missedTask(old.child) == old
		mustBeTyped := p.Lost && c.Described
		spec.After, spec.Delay, spec.Urgent, spec.AtLaunch = nil, 0, false, spec.AtLaunch && (c.OneShot || starts) && !mustBeTyped
		if starts {
			c.Admitted = false
		}
		if from := p.Registry.Task(spec.From); from != nil {
			spec.From = p.latestAttempt(from).ID
		}
		for _, dependency := range p.latestDependencies(old) {
			spec.After = append(spec.After, dependency.ID)
		}
		t := p.addTask(p.caller.Party, c, spec)
		old.Successor = t.ID
		p.touch(old.ID)
		p.collect(old)
		if parent := p.livingAs(old.Maker); p.Lost && parent != nil {
			t.Parent, t.Maker = parent.ID, parent.ID
			p.touch(t.ID)
		}
		p.result.Tasks = append(p.result.Tasks, t)
	}
	for _, pair := range p.result.Children {
		if parent := p.livingAs(pair.Old.Maker); p.Lost && parent != nil {
			pair.New.Parent, pair.New.Maker, pair.New.Depth = parent.ID, parent.ID, pair.Old.Depth
		}
	}
	for _, t := range p.remade {
		p.collect(t)
	}
	p.enqueue(p.result.Tasks...)
}
