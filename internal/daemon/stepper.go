package daemon

import (
	"context"
	"slices"
	"strconv"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

// stepper runs set-ups, checks, landings and tear-downs, each under a holder, so that they outlive the daemon.
type stepper struct {
	*ledger
	host  host.Host
	jobs  *jobs
	locks *worktreeLocks
	// mend brings back the ended agent of a landing.
	mend func(task string)

	// runs are those of checks and landings, by task.
	runs map[string]*stepRun
	// showing is the step that each child has a holder for.
	showing map[string]launch.StepKind
	mending map[string]bool
}

type stepRun struct {
	number uint64
	stop   context.CancelFunc
}

func newStepper(l *ledger, on host.Host, j *jobs, locks *worktreeLocks) *stepper {
	return &stepper{ledger: l, host: on, jobs: j, locks: locks, runs: map[string]*stepRun{}, showing: map[string]launch.StepKind{}, mending: map[string]bool{}}
}

func (p *stepper) react(changes tasks.Changes) {
	for _, t := range changes.Tasks {
		p.reconcileTask(t)
	}
	for _, c := range changes.Children {
		if t := c.OpenTask(); t != nil {
			p.reconcileTask(t)
		}
	}
}

func (p *stepper) reconcileTask(t *tasks.Task) {
	if id := t.ID; t.AwaitsResume() && !p.mending[id] {
		p.mending[id] = true
		p.jobs.Go(func() {
			p.mend(id)
			p.withLock(func() { delete(p.mending, id) })
		})
	}
	if t.Step == nil || t.Step.Run == 0 {
		return
	}
	run, ctx := p.runs[t.ID], context.Context(nil)
	if run == nil || run.number != t.Step.Run {
		run = &stepRun{number: t.Step.Run}
		ctx, run.stop = context.WithCancel(context.Background())
		p.runs[t.ID] = run
	}
	if t.Step.Stop != nil && !t.Step.Undo {
		run.stop()
	}
	if ctx != nil {
		go p.finishStep(ctx, t.Child, run, p.stepOf(t))
	}
}

func (p *stepper) stepOf(t *tasks.Task) launch.Step {
	step := launch.Step{Kind: launch.CheckStep, Run: strconv.FormatUint(t.Step.Run, 10), Command: t.Step.Command, Task: t.ID}
	if t.Phase() == tasks.Landing {
		step.Kind, step.Land, step.Mendable, step.Undo = launch.LandingStep, *t.Land, t.Mendable(), t.Step.Undo
		step.BaseLanded = p.registry.Child(t.Child).Worktree.BaseLandedOn == t.Land.Into
		step.Land.Message = p.registry.CommitMessage(t)
	}
	return step
}

func (p *stepper) finishStep(ctx context.Context, child string, run *stepRun, step launch.Step) {
	defer run.stop()
	var link host.Link
	var verdict tasks.Verdict
	plan, err := p.store.Plan(child)
	switch {
	case err != nil:
		verdict = tasks.Verdict{Code: "start_failed", Reason: err.Error()}
	case step.Kind == launch.LandingStep && p.wasRemoved(child, plan):
		verdict = tasks.Verdict{Passed: true, Summary: noChanges}
	default:
		verdict, link = p.run(ctx, child, plan, step, func() {})
	}
	// No look that began before the verdict may be recorded after it.
	unlock, _ := p.locks.lock(context.Background(), plan)
	if step.Kind == launch.LandingStep && verdict.Passed && verdict.Work.Tree != "" {
		var stack []string
		var isNeeded bool
		p.withLock(func() { stack, isNeeded = idsOf(p.stackIn(plan)), p.mayGoOn(child, step) })
		if err := p.host.Child(child).FindVisitor(plan, stack...); err != nil {
			verdict.Visitor = err.Error()
		}
		if isNeeded || verdict.Visitor != "" {
			// The next task's summary starts from the rebased work.
			p.host.Child(child).InspectWorktree(context.Background(), plan, step.Task+step.Run)
		}
	}
	p.record(func(now time.Time) { p.registry.StepEnded(now, step.Task, run.number, verdict) })
	unlock()
	p.withLock(func() {
		if p.runs[step.Task] == run {
			delete(p.runs, step.Task)
		}
	})
	p.releaseHolder(child, link)
}

// mayGoOn reports whether the registry has a reason to keep a child once its landing has passed.
func (p *stepper) mayGoOn(child string, landing launch.Step) bool {
	c := p.registry.Child(child)
	return landing.Land.Keep || landing.Land.RebaseOnly ||
		slices.ContainsFunc(p.registry.Open(), func(t *tasks.Task) bool { return t.Child == child && t.ID != landing.Task }) ||
		slices.ContainsFunc(p.registry.Siblings(c), func(other *tasks.Child) bool { return other.Worktree.Target == c.Worktree.Branch })
}

// wasRemoved waits for a removal that began before the landing was asked for.
func (p *stepper) wasRemoved(child string, plan launch.Plan) (removed bool) {
	unlock, _ := p.locks.lock(context.Background(), plan)
	defer unlock()
	p.withLock(func() { removed = p.registry.Child(child).Worktree.Removed })
	return removed
}

// run returns once the step has ended. Pass the link to releaseHolder when the verdict is recorded.
func (p *stepper) run(ctx context.Context, child string, plan launch.Plan, step launch.Step, started func()) (tasks.Verdict, host.Link) {
	var who host.Identity
	p.withLock(func() {
		if c := p.registry.Child(child); c != nil {
			who = host.Identity{Name: c.Name, Herd: c.Herd}
		}
	})
	defer p.show(child, "")
	return p.host.Child(child).RunStep(ctx, plan, who, step, func() {
		p.show(child, step.Kind)
		started()
	})
}

func (p *stepper) show(child string, kind launch.StepKind) {
	p.withLock(func() {
		if p.showing[child] = kind; kind == "" {
			delete(p.showing, child)
		}
		if c := p.registry.Child(child); c != nil {
			p.version++
			p.wakeFor(tasks.Changes{Records: tasks.Records{Children: []*tasks.Child{c}}})
		}
	})
}

// releaseHolder lets the holder of an ended child or step go, once what follows from its
// end has a holder too. So there is always one to bring a killed daemon back.
func (p *stepper) releaseHolder(id string, link host.Link) {
	if link == nil {
		return
	}
	ctx, cancel := withPatience(context.Background(), linkLimit)
	defer cancel()
	_ = p.await(ctx, anyChange, func() (bool, error) {
		c := p.registry.Child(id)
		needed := c != nil && (c.OpenTask() != nil || c.Retiring) || len(p.runs) > 0
		for _, other := range p.registry.Live() {
			if other.Started {
				return true, nil
			}
			needed = needed || other.Admitted
		}
		return !needed || len(p.showing) > 0, nil
	})
	link.Confirm()
	_ = link.Close()
}
