package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"shepherd/internal/git/review"
	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

// fakeHost runs no process. A test says what each holder reports, and can hold up or fail any call.
type fakeHost struct {
	host.Inputs // only callers use it

	mu           sync.Mutex
	changed      *sync.Cond
	children     map[string]*fakeChild
	environments map[string]launch.Words
	// calls has the name of each call that has begun, and held those that must not go on.
	calls   []string
	held    map[string]bool
	failing map[string]error
	// cutOff ends each goroutine that calls or waits here, as the death of its daemon would.
	cutOff      bool
	serveOutbox func(context.Context, string, mailbox.Call)
	// above is the child that every caller at the socket descends from.
	above string
	// work is what a look at any worktree finds.
	work string
}

func newFakeHost() *fakeHost {
	h := &fakeHost{
		children: map[string]*fakeChild{}, environments: map[string]launch.Words{},
		held: map[string]bool{}, failing: map[string]error{}, work: noChanges,
	}
	h.changed = sync.NewCond(&h.mu)
	return h
}

func (h *fakeHost) change(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
	h.changed.Broadcast()
}

// until waits for a condition of the host's, and reports false if ctx ends first.
func (h *fakeHost) until(ctx context.Context, holds func() bool) bool {
	defer context.AfterFunc(ctx, func() { h.change(func() {}) })()
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.cutOff || !holds() {
		if h.cutOff {
			runtime.Goexit()
		} else if ctx.Err() != nil {
			return false
		}
		h.changed.Wait()
	}
	return true
}

func (h *fakeHost) enter(ctx context.Context, call string) (err error) {
	h.change(func() { h.calls = append(h.calls, call) })
	if !h.until(ctx, func() bool { return !h.held[call] }) {
		return ctx.Err()
	}
	h.change(func() { err = h.failing[call] })
	return err
}

func (h *fakeHost) fail(call string, err error) { h.change(func() { h.failing[call] = err }) }

func (h *fakeHost) hold(call string) (release func()) {
	h.change(func() { h.held[call] = true })
	return func() { h.change(func() { delete(h.held, call) }) }
}

func (h *fakeHost) count(call string) (times int) {
	for _, made := range h.calls {
		if made == call {
			times++
		}
	}
	return times
}

func (h *fakeHost) times(call string) (times int) {
	h.change(func() { times = h.count(call) })
	return times
}

func (*fakeHost) Plan(_ context.Context, request launch.Request, _ host.Identity, _ launch.Words) (launch.Plan, error) {
	return launch.Plan{Request: request}, nil
}

func (h *fakeHost) Replan(plan launch.Plan, _ launch.Words) (launch.Plan, error) {
	if plan.Dir == "/gone" {
		return plan, errors.New("the folder is gone")
	}
	return plan, h.enter(context.Background(), "replan")
}

func (h *fakeHost) KeepEnvironment(env launch.Words) (string, error) {
	key := rand.Text()
	h.change(func() { h.environments[key] = env })
	return key, h.enter(context.Background(), "keep")
}

func (h *fakeHost) SyncEnvironment(string) error { return h.enter(context.Background(), "sync") }

func (h *fakeHost) KeptEnvironment(key string) (env launch.Words, kept bool) {
	h.change(func() { env, kept = h.environments[key] })
	return env, kept
}

func (*fakeHost) FirstProgram(context.Context, []string, launch.Request, launch.Words) (int, error) {
	return 0, nil
}

func (*fakeChild) AwaitReach(context.Context) error { return nil }

func (h *fakeHost) DropEnvironment(key string) {
	_ = h.enter(context.Background(), "drop")
	h.change(func() { delete(h.environments, key) })
}

func (h *fakeHost) Recover(needed func(string) bool) {
	h.change(func() {
		maps.DeleteFunc(h.environments, func(key string, _ launch.Words) bool { return !needed(key) })
	})
}

func (h *fakeHost) Children() (ids []string) {
	h.change(func() { ids = slices.Collect(maps.Keys(h.children)) })
	return ids
}

func (*fakeHost) HasProgram(string, string, launch.Words) bool { return true }

func (h *fakeHost) ChildAbove(int) (id string) {
	h.change(func() { id = h.above })
	return id
}

func (h *fakeHost) ServeOutboxes(serve func(context.Context, string, mailbox.Call)) {
	h.change(func() { h.serveOutbox = serve })
}

func (h *fakeHost) Child(id string) host.Child { return h.child(id) }

func (h *fakeHost) child(id string) (c *fakeChild) {
	h.change(func() {
		if h.children[id] == nil {
			h.children[id] = &fakeChild{fakeHost: h, id: id}
		}
		c = h.children[id]
	})
	return c
}

// unused stands for what the daemon never calls.
type unused struct{ host.Child }

type fakeChild struct {
	unused
	*fakeHost
	id string

	starts int
	env    launch.Words
	plan   launch.Plan
	who    host.Identity
	status pane.Status
	screen string
	// unheard keeps news from the link, as if the daemon were yet to read it. A probe ends that.
	unheard bool
	// deaf holders fail to end their child.
	// Immortal children do not end when they are told to, and lost ones have no holder any more.
	deaf, immortal, lost bool
	// left are the processes that outlive it.
	left   []int
	outbox []mailbox.Call
	typed  []pane.Typing
	// mishaps are what the next typings come to, in place of a delivery.
	mishaps []mishap
	// kept is the environment for its steps, steps are those that were run, and verdicts what the next come to.
	kept     launch.Words
	steps    []launch.Step
	verdicts []tasks.Verdict
}

type mishap struct {
	outcome pane.Outcome
	err     error
}

func (c *fakeChild) exit(exit pane.Exit) { c.change(func() { c.status.Exit = &exit }) }

func (c *fakeChild) report(state pane.State) {
	c.change(func() { c.status.Report = pane.Report{Seq: c.status.Report.Seq + 1, State: state} })
}

func (c *fakeChild) Start(plan launch.Plan, who host.Identity, save func(launch.Plan)) error {
	if plan.Trail == nil && plan.Harness() != "" {
		plan.Trail = &harness.Trail{}
		save(plan)
	}
	if err := c.enter(context.Background(), "start"); err != nil {
		return err
	}
	c.change(func() {
		c.starts++
		c.env, c.plan, c.who = c.environments[plan.Environment], plan, who
	})
	return nil
}

func (c *fakeChild) Adopt(launch.Plan) (started bool) {
	_ = c.enter(context.Background(), "adopt")
	c.change(func() { started = c.starts > 0 })
	return started
}

func (c *fakeChild) Abandon()      { _ = c.enter(context.Background(), "abandon") }
func (c *fakeChild) Remove() error { return c.enter(context.Background(), "remove") }

func (c *fakeChild) Link() (host.Link, error) {
	err := c.enter(context.Background(), "link")
	if c.change(func() {
		if c.starts == 0 || c.lost {
			err = pane.ErrLost
		}
	}); err != nil {
		return nil, err
	}
	link := &fakeLink{fakeChild: c}
	link.open, link.close = context.WithCancel(context.Background())
	return link, nil
}

func (c *fakeChild) Probe(ctx context.Context) (status pane.Status, err error) {
	if err = c.enter(ctx, "probe"); err == nil {
		c.change(func() {
			if status, c.unheard = c.status, false; c.lost {
				err = pane.ErrLost
			}
		})
	}
	return status, err
}

func (c *fakeChild) Wake() error { return c.enter(context.Background(), "wake") }

func (c *fakeChild) End() (err error) {
	_ = c.enter(context.Background(), "end")
	c.change(func() {
		if c.deaf {
			err = errors.New("its holder does not answer")
		} else if c.status.Exit == nil && !c.immortal {
			c.status.Exit = &pane.Exit{Code: 129, Signal: "SIGHUP", Tail: "last words", At: time.Now()}
		}
	})
	return err
}

func (c *fakeChild) Leftovers() (pids []int) {
	c.change(func() { pids = c.left })
	return pids
}

func (c *fakeChild) EndLeftovers(ctx context.Context, _ time.Duration) error {
	defer c.change(func() { c.left = nil })
	return c.enter(ctx, "end leftovers")
}

func (c *fakeChild) Hear()  { c.emptyOutbox("hear") }
func (c *fakeChild) Drain() { c.emptyOutbox("drain") }

// emptyOutbox serves calls whose callers have gone.
func (c *fakeChild) emptyOutbox(call string) {
	_ = c.enter(context.Background(), call)
	gone, leave := context.WithCancel(context.Background())
	leave()
	var posted []mailbox.Call
	c.change(func() { posted, c.outbox = c.outbox, nil })
	for _, call := range posted {
		c.serveOutbox(gone, c.id, call)
	}
}

func (c *fakeChild) Read(int) (screen string, _ error) {
	c.change(func() { screen = c.screen })
	return screen, nil
}

func (c *fakeChild) Press(pane.Keys) error { return c.enter(context.Background(), "press") }

func (c *fakeChild) ViewCommand(view host.View) []string {
	_ = c.enter(context.Background(), "view")
	return []string{view.Exe}
}

func (*fakeChild) Tell(state pane.State, text string) (pane.Report, error) {
	return pane.Report{Seq: 1 << 20, State: state, Text: text}, nil
}

func (c *fakeChild) Type(ctx context.Context, typing pane.Typing) (pane.Typed, error) {
	next := mishap{pane.Delivered, c.enter(ctx, "type")}
	c.change(func() {
		if c.typed = append(c.typed, typing); len(c.mishaps) > 0 {
			next, c.mishaps = c.mishaps[0], c.mishaps[1:]
		}
	})
	if next.outcome == pane.Held {
		return pane.Typed{Outcome: pane.Held, Reason: "a menu is open"}, next.err
	}
	return pane.Typed{Outcome: next.outcome}, next.err
}

func (c *fakeChild) ReadTranscript(_ harness.Name, activity tasks.Activity) (tasks.Activity, error) {
	if err := c.enter(context.Background(), "transcript"); err != nil {
		return tasks.Activity{}, err
	}
	return activity, nil
}

func (*fakeChild) WatchTranscript(context.Context, launch.Plan, func(harness.Event)) {}

func (c *fakeChild) MakeWorktree(ctx context.Context, plan launch.Plan, name string) (launch.Plan, error) {
	plan.Worktree = &worktree.Worktree{Path: "/trees/" + name, Branch: name, GitDir: "/repo", Target: "main"}
	return plan, c.enter(ctx, "make worktree")
}

func (c *fakeChild) InspectWorktree(ctx context.Context, _ launch.Plan, _ string) (summary string) {
	if err := c.enter(ctx, "inspect"); err != nil {
		return "could not be inspected: " + err.Error()
	}
	c.change(func() { summary = c.work })
	return summary
}

func (c *fakeChild) RemoveWorktree(ctx context.Context, _ launch.Plan, force bool) (err error) {
	_ = c.enter(ctx, "offer worktree")
	if c.change(func() {
		if c.work != noChanges && !force {
			err = worktree.ErrHoldsWork
		}
	}); err != nil {
		return err
	}
	return c.enter(ctx, "remove worktree")
}

type fakeLink struct {
	*fakeChild
	open  context.Context
	close context.CancelFunc
	last  *pane.Status
}

func (l *fakeLink) Next() (status pane.Status, err error) {
	if !l.until(l.open, func() bool {
		if status = l.status; l.lost {
			err = pane.ErrLost
		}
		return l.last == nil || (l.lost || status != *l.last) && !l.unheard
	}) {
		return status, l.open.Err()
	}
	l.last = &status
	return status, err
}

func (l *fakeLink) Confirm() { _ = l.enter(context.Background(), "confirm") }

func (l *fakeLink) Close() error {
	l.close()
	return nil
}

func (c *fakeChild) Environment(plan launch.Plan) (env launch.Words, kept bool) {
	c.change(func() {
		if env = c.kept; env == nil && c.starts == 0 {
			env = c.environments[plan.Environment]
		}
	})
	return env, env != nil
}

func (c *fakeChild) SetEnvironment(env launch.Words) error {
	c.change(func() { c.kept = env })
	return nil
}

func (*fakeChild) HasWorktree(launch.Plan) bool { return true }
func (*fakeChild) IsSetUp(launch.Plan) bool     { return false }
func (*fakeChild) HasRun(launch.StepKind) bool  { return false }

func (*fakeChild) CheckRemoval(context.Context, launch.Plan, *tasks.Work, string) error { return nil }
func (*fakeChild) FindVisitor(launch.Plan, ...string) error                             { return nil }

func (c *fakeChild) RetireWorktree(ctx context.Context, _ launch.Plan, _ tasks.Work) (string, error) {
	return "", c.enter(ctx, "retire worktree")
}

func (c *fakeChild) LookAtWorktree(ctx context.Context, _ launch.Plan) (work tasks.Work, _ error) {
	c.change(func() { work = tasks.Work{Tree: c.work, Empty: c.work == noChanges} })
	return work, c.enter(ctx, "look")
}

func (c *fakeChild) FindConflicts(ctx context.Context, _ launch.Plan, _ tasks.Work, _ []host.Sibling) ([]tasks.Conflict, error) {
	return nil, c.enter(ctx, "find conflicts")
}

// RunStep passes, unless the test has a verdict waiting. A call that is held is a step that runs.
func (c *fakeChild) RunStep(ctx context.Context, _ launch.Plan, _ host.Identity, step launch.Step, started func()) (tasks.Verdict, host.Link) {
	c.change(func() {
		if !slices.Contains(c.steps, step) {
			c.steps = append(c.steps, step)
		}
	})
	started()
	verdict := tasks.Verdict{Passed: true, Commit: "landed", Checked: step.Command != ""}
	if c.enter(ctx, string(step.Kind)) != nil {
		verdict = tasks.Verdict{Interrupted: true}
	}
	c.change(func() {
		if len(c.verdicts) > 0 {
			verdict, c.verdicts = c.verdicts[0], c.verdicts[1:]
		}
	})
	return verdict, nil
}

func (*fakeChild) ChangedFiles(context.Context, launch.Plan, tasks.Work, []string) ([]review.File, error) {
	return nil, nil
}

func (*fakeChild) InSight() (seen, viewed bool, _ error) { return false, false, nil }
