package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

// ViewVerb is what a multiplexer's pane runs: _view DIR.
const ViewVerb = "_view"

// supervisor follows one child from its admission to its end.
type supervisor struct {
	id      string
	harness harness.Name
	// linked closes once the child's first status is recorded, or its end.
	linked chan struct{}
	// link is to the holder of a child that has exited.
	link *pane.Link
	// warning may be read once linked is closed.
	warning string
	// closing ends when the child must.
	closing context.Context
	close   context.CancelFunc
	// reading keeps two readers of the transcript from counting the same lines.
	reading sync.Mutex

	// The rest is under the daemon's lock. Mail that was held is tried again
	// only after another status.
	statuses, heldAt int
	typing           bool
}

// attend brings a child's process in line with its record.
func (d *daemon) attend(c *tasks.Child) {
	if c.Ended() {
		if c.PID == 0 {
			launch.Abandon(d.home, c.ID)
		}
		if c.Worktree != nil && !c.Tidied {
			d.tidyLater(c.ID)
		}
		return
	}
	if !c.Admitted {
		return
	}
	s := d.supervisors[c.ID]
	if s == nil {
		s = &supervisor{id: c.ID, harness: harness.Name(c.Harness), linked: make(chan struct{})}
		s.closing, s.close = context.WithCancel(context.Background())
		d.supervisors[c.ID] = s
		started := c.PID != 0
		go d.supervise(s, started)
		// A crash may have come between a task's outcome and the look at its worktree.
		if slices.ContainsFunc(c.Tasks(), (*tasks.Task).Uninspected) {
			d.tidyLater(c.ID)
		}
	}
	if c.Closing {
		s.close()
	}
	d.offerMail(c.ID)
	d.wake(inboxTopic(tasks.Caller{Herd: c.Herd, Party: c.ID}))
}

func (d *daemon) supervise(s *supervisor, started bool) {
	markLinked := sync.OnceFunc(func() { close(s.linked) })
	ending := d.follow(s, started, markLinked)
	d.outboxes.Drain(d.home.Outbox(s.id))
	d.absorb(s, harness.Event{ToolsEnded: true})
	d.record(func(now time.Time) {
		ending(now)
		if plan, err := d.store.Plan(s.id); err == nil && plan.Pane != nil {
			d.jobs.Go(func() { _ = mux.Close(*plan.Pane) })
		}
	})
	d.locked(func() {
		delete(d.supervisors, s.id)
		d.dismiss(s.link)
	})
	s.close()
	markLinked()
}

// dismiss lets an ended child's holder go, once those whom its end let out of
// the queue have holders. So there is always one to bring a killed daemon back.
func (d *daemon) dismiss(link *pane.Link) {
	if link == nil {
		return
	}
	var starting []*supervisor
	for _, c := range d.registry.Live() {
		if s := d.supervisors[c.ID]; s != nil && c.PID != 0 {
			starting = nil
			break
		} else if s != nil {
			starting = append(starting, s)
		}
	}
	d.jobs.Go(func() {
		awaitLinks(starting)
		link.Confirm()
		_ = link.Close()
	})
}

// follow starts the child if it must, and records its states. It returns the
// change that records its end.
func (d *daemon) follow(s *supervisor, started bool, markLinked func()) (ending func(time.Time)) {
	d.outboxes.Add(d.home.Outbox(s.id))
	plan, err := d.store.Plan(s.id)
	if exe, err := launch.Relink(d.home, s.id); err == nil {
		plan.Exe = exe
	}
	if err == nil && !started {
		plan, err = d.start(s, plan)
	}
	if err != nil && !started && !errors.Is(err, pane.ErrLost) {
		return func(now time.Time) { d.registry.FailedToStart(now, s.id, err.Error()) }
	}
	watching, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	if plan.Trail != nil {
		go d.followTranscript(watching, s, *plan.Trail)
	}
	for {
		exit, err := d.link(s, markLinked)
		switch {
		case exit != nil && !exit.Evicted:
			return func(now time.Time) {
				d.registry.Exited(now, s.id, tasks.Exit{Code: exit.Code, Signal: exit.Signal, Tail: exit.Tail})
			}
		case exit != nil, errors.Is(err, pane.ErrLost):
			return func(now time.Time) { d.registry.Vanished(now, s.id) }
		}
		// The holder lives, so its child must not be given up.
		log.Printf("%s: %v", s.id, err)
		markLinked()
		time.Sleep(linkLimit)
	}
}

func (d *daemon) link(s *supervisor, markLinked func()) (*pane.Exit, error) {
	dir := d.home.Child(s.id)
	link, err := pane.Adopt(dir)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(s.closing, func() {
		for pane.End(dir) != nil {
			time.Sleep(retryPause)
		}
	})()
	for {
		status, err := link.Next()
		if err != nil {
			_ = link.Close()
			return nil, err
		}
		if status.Report.State == pane.Idle {
			d.absorb(s, harness.Event{ToolsEnded: true})
			d.readResponse(s, status.Report)
		}
		d.record(func(now time.Time) {
			s.statuses++
			d.registry.Observe(now, s.id, status.PID, reportOf(status.Report))
		})
		if status.Exit != nil {
			s.link = link
			return status.Exit, nil
		}
		d.locked(func() { d.offerMail(s.id) })
		markLinked()
	}
}

func reportOf(r pane.Report) tasks.Report {
	return tasks.Report{
		Seq: r.Seq, State: tasks.ProcessState(r.State), Source: string(r.Source),
		Kind: r.Kind, Text: r.Text, Turns: r.Turns, TurnEnd: r.TurnEnd,
	}
}

// start can be repeated after a crash at any point, and gives one child at most.
func (d *daemon) start(s *supervisor, plan launch.Plan) (launch.Plan, error) {
	env, reserved, err := launch.Reserved(d.home, s.id)
	if err != nil {
		return plan, err
	}
	if reserved {
		if plan, err = d.prepare(s, plan, env); err != nil {
			return plan, err
		}
		launch.Release(d.home, s.id)
	}
	if err := pane.Start(d.home.Child(s.id), plan.Exe); err != nil {
		return plan, err
	}
	if plan.Target.Place != "" && plan.Target.Place != mux.PTY && plan.Pane == nil {
		if err := d.showInPane(s.id, plan.Target, plan.Exe, false); err != nil {
			s.warning = fmt.Sprintf("it runs without a pane: %v", err)
			log.Printf("%s: %v", s.id, err)
		}
	}
	return plan, nil
}

func (d *daemon) prepare(s *supervisor, plan launch.Plan, env launch.Words) (launch.Plan, error) {
	birth := launch.Birth{Home: d.home, ID: s.id, Env: env}
	d.locked(func() {
		c := d.registry.Child(s.id)
		birth.Name, birth.Herd = c.Name, c.Herd
		if t := c.OpenTask(); t != nil && t.AtLaunch && !t.ByExit {
			birth.Prompt = taskEnvelope(t.ID, d.registry.NameOf(t.Parent), d.registry.Brief(t))
		}
	})
	if plan.Worktree != nil {
		if err := d.makeWorktree(birth, &plan); err != nil {
			return plan, err
		}
	}
	if s.closing.Err() != nil {
		return plan, errors.New("it was closed first")
	}
	worked, err := plan.WorkOut(birth)
	if err != nil {
		return plan, err
	}
	if plan.Trail = worked.Trail; plan.Harness() != "" {
		d.record(func(now time.Time) {
			d.plans[s.id] = plan
			if activity := d.registry.Child(s.id).Activity; worked.Conversation != "" {
				activity.Conversation = worked.Conversation
				d.registry.SetActivity(now, s.id, activity)
			}
		})
	}
	return plan, worked.Write(d.home, s.id)
}

func (d *daemon) showInPane(id string, target mux.Target, exe string, focus bool) error {
	name, _ := look(d, func() (string, error) { return d.registry.NameOf(id), nil })
	opened, err := mux.Open(target, name, []string{exe, ViewVerb, d.home.Child(id)}, focus)
	if err != nil {
		return err
	}
	return d.apply(func(time.Time) error {
		plan, err := d.store.Plan(id)
		if err == nil {
			plan.Pane = &opened
			d.plans[id] = plan
		}
		return err
	})
}

// openPane goes to the pane that a child has in the caller's multiplexer, or gives it one.
func (d *daemon) openPane(c *call, q wire.PaneRequest) (wire.None, error) {
	child, err := d.status(c, wire.Ref{Ref: q.Child})
	if err != nil {
		return wire.None{}, err
	}
	plan, err := d.store.Plan(child.ID)
	if err != nil {
		return wire.None{}, err
	}
	if old := plan.Pane; old != nil && old.Within(q.Target) {
		if err := mux.Focus(*old); !errors.Is(err, mux.ErrGone) {
			return wire.None{}, err
		}
	}
	return wire.None{}, d.showInPane(child.ID, q.Target, q.Exe, true)
}

func (d *daemon) interrupt(id string) {
	if err := pane.Press(d.home.Child(id), pane.Keys{Names: []string{"Escape"}}); err != nil {
		log.Printf("%s: %v", id, err)
	}
}
