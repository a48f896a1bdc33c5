package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	// linkLimit is how long the daemon waits for holders to answer, before it goes on without them.
	linkLimit = 5 * time.Second
	// lateExit is the age from which an exit may have overtaken what its child said before it.
	lateExit = time.Second
)

// supervisor brings each child's process in line with its record, and records what the process does.
type supervisor struct {
	*ledger
	// here is the part of host that finds a child with no file work.
	host, here host.Host
	// others is nil where the host is one machine.
	others       host.Others
	jobs         *jobs
	environments *environments
	courier      *courier
	stepper      *stepper
	locks        *worktreeLocks
	windows      windowStates
	// hearCallers returns once the calls that wait at the socket have been heard.
	hearCallers func()
	// room has an element for each child that takes descriptors.
	room chan struct{}

	supervised map[string]*supervision
}

// supervision follows one child from its admission to its end.
type supervision struct {
	host.Child
	id      string
	harness harness.Name
	// far means that it is on another machine, or in a job. Its Child is only its folder here until it has been placed.
	far bool
	// launched closes once the child has a holder, and linked once its first status or its end is recorded.
	launched, linked, ended chan struct{}
	// underWay ends once its set-up runs, which a launch does not wait for.
	underWay     context.Context
	markUnderWay context.CancelFunc
	// shown closes once the child has its pane, or else a warning.
	shown   chan struct{}
	warning string
	// closing ends when the child must.
	closing context.Context
	close   context.CancelFunc
	// reading keeps two readers of the transcript from counting the same lines.
	reading sync.Mutex
	// hearing keeps the outbox from being opened again once it is drained.
	hearing sync.Mutex
	drained bool

	// stuck says why a closing child does not end. It is under the ledger's lock.
	stuck error
}

func newSupervisor(l *ledger, on host.Host, j *jobs, e *environments, c *courier, p *stepper) *supervisor {
	return &supervisor{
		ledger: l, host: on, here: on, jobs: j, environments: e, courier: c, stepper: p, locks: p.locks,
		room: make(chan struct{}, capacity()), supervised: map[string]*supervision{}, windows: windowStates{l, map[string]*paneServer{}},
	}
}

func (v *supervisor) react(changes tasks.Changes) {
	for _, c := range changes.Children {
		v.reconcileChild(c)
	}
	for _, event := range changes.Events {
		if id := event.ChildID; event.Type == "child.exited" && !v.registry.Child(id).Started {
			v.jobs.Go(v.here.Child(id).Abandon)
		}
	}
	for _, c := range changes.Interrupts {
		id, name := c.ID, harness.Name(c.Harness)
		go func() { interrupt(v.host.Child(id), name) }()
	}
}

func (v *supervisor) reconcileChild(c *tasks.Child) {
	if c.Ended() || !c.Admitted {
		return
	}
	s := v.supervised[c.ID]
	if s == nil {
		s = &supervision{
			Child: v.here.Child(c.ID), id: c.ID, far: c.Host != "", harness: harness.Name(c.Harness),
			launched: make(chan struct{}), linked: make(chan struct{}), ended: make(chan struct{}), shown: make(chan struct{}),
		}
		s.closing, s.close = context.WithCancel(context.Background())
		s.underWay, s.markUnderWay = context.WithCancel(context.Background())
		v.supervised[c.ID] = s
		go v.supervise(s, c.Started)
	}
	if c.Closing {
		s.close()
	}
}

func (v *supervisor) find(id string) (s *supervision) {
	v.withLock(func() { s = v.supervised[id] })
	return s
}

// recover takes over the last daemon's children, and gives their holders a moment to say how they stand.
func (v *supervisor) recover() {
	var live []string
	v.record(func(now time.Time) {
		live = idsOf(v.registry.Live())
		for _, c := range v.registry.Live() {
			if c.Host != "" && c.Admitted {
				v.registry.SetReach(now, c.ID, false) // no link outlives a daemon
			}
		}
	})
	var held []string
	for _, id := range live {
		if plan, err := v.store.Plan(id); err == nil && v.host.Child(id).Adopt(plan) {
			if held = append(held, id); plan.Pane != nil {
				v.withLock(func() { v.windows.follow(id, *plan.Pane) })
			}
		}
	}
	var linking []*supervision
	v.withLock(func() {
		for _, c := range v.registry.Live() {
			v.reconcileChild(c)
		}
		v.windows.react(tasks.Changes{})
		for _, id := range held {
			if s := v.supervised[id]; s != nil && v.registry.Child(id).Host == "" {
				linking = append(linking, s)
			}
		}
	})
	awaitLinks(linking, time.Second)
}

// awaitLinks gives up on the rest once one has taken longer than limit.
func awaitLinks(supervisions []*supervision, limit time.Duration) {
	for _, s := range supervisions {
		ctx, cancel := withPatience(context.Background(), limit)
		linked := closedBefore(ctx, s.linked)
		if cancel(); !linked {
			return
		}
	}
}

func (v *supervisor) supervise(s *supervision, started bool) {
	markLinked := sync.OnceFunc(func() { close(s.linked) })
	defer markLinked()
	defer s.close()
	defer close(s.ended)
	defer context.AfterFunc(s.closing, func() { v.watchLaunch(s) })()

	var link host.Link
	var exit tasks.Exit
	plan, failure := v.store.Plan(s.id)
	if failure == nil && s.far {
		var placed host.Child
		placed, failure = v.others.Place(s.id, plan)
		v.withLock(func() { s.Child = placed })
	}
	// The last daemon may have started a holder, and not lived to record it.
	held := started || failure == nil && s.Adopt(plan)
	defer v.takeRoom(s, held)()
	if failure == nil && !started {
		plan, failure = v.start(s, plan, held)
	}
	if started || errors.Is(failure, pane.ErrLost) {
		failure = nil
	}
	go v.show(s, plan, failure == nil && !started)
	if failure == nil {
		close(s.launched)
		link, exit = v.follow(s, plan, !held, markLinked)
	}

	if plan.Service != nil {
		<-s.shown // its next run takes the pane from its plan, which has none while that is being opened
	}
	s.drain()
	v.recordActivity(s, harness.Event{ToolsEnded: true})
	for more := true; more; {
		v.record(func(time.Time) { more = v.registry.PassOn(addressOf(v.registry.Child(s.id))) })
	}
	v.record(func(now time.Time) {
		if setup, ok := errors.AsType[setupFailure](failure); ok {
			v.registry.FailedSetup(now, s.id, setup.verdict)
		} else if failure != nil {
			v.registry.FailedToStart(now, s.id, failure.Error())
		} else {
			v.registry.Exited(now, s.id, exit)
		}
		c := v.registry.Child(s.id)
		keepsPane := c.Replaced() || c.Down() && c.State == tasks.Exited
		v.afterCommit(func() {
			if delete(v.supervised, s.id); !keepsPane {
				v.jobs.Go(func() { v.closePane(s) })
			}
			v.jobs.Go(func() { v.stepper.releaseHolder(s.id, link) })
		})
	})
}

// takeRoom has a child that is yet to start wait until the daemon has descriptors for it.
func (v *supervisor) takeRoom(s *supervision, started bool) (release func()) {
	giveUp := s.closing.Done()
	if started {
		now := make(chan struct{})
		close(now)
		giveUp = now
	}
	select {
	case v.room <- struct{}{}:
	default:
		select {
		case v.room <- struct{}{}:
		case <-giveUp:
			return func() {}
		}
	}
	return func() { <-v.room }
}

// start can be repeated after a crash at any point, and gives one child at most.
func (v *supervisor) start(s *supervision, plan launch.Plan, held bool) (_ launch.Plan, err error) {
	var who host.Identity
	v.withLock(func() {
		c := v.registry.Child(s.id)
		who.Name, who.Herd = c.Name, c.Herd
		if t := c.OpenTask(); t != nil && t.AtLaunch && !t.ByExit && t.Handover == "" {
			who.Prompt = taskEnvelope(t.ID, v.registry.NameOf(t.Parent), v.registry.Brief(t))
		}
	})
	if !held {
		if err = s.AwaitReach(s.closing); err == nil {
			v.endEarlierRun(s, plan)
			err = v.keepEnvironment(s, plan)
		}
		if err == nil && plan.Worktree != nil {
			plan, err = v.prepareWorktree(s, who.Name, plan)
		}
	}
	// One that was only just starting must be ended like any other.
	if s.closing.Err() != nil && !s.Adopt(plan) {
		return plan, errors.New("it was closed first")
	} else if err != nil && s.closing.Err() == nil {
		return plan, err
	}
	err = s.Start(plan, who, func(worked launch.Plan) {
		plan = worked
		v.record(func(now time.Time) {
			v.plans[s.id] = plan
			if activity := v.registry.Child(s.id).Activity; plan.Begun != "" {
				activity.Conversation = plan.Begun
				v.registry.SetActivity(now, s.id, activity)
			}
		})
	})
	return plan, err
}

// follow records a child's states until it has ended. The link is nil if it was lost.
func (v *supervisor) follow(s *supervision, plan launch.Plan, isNew bool, markLinked func()) (host.Link, tasks.Exit) {
	watching, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	defer context.AfterFunc(s.closing, func() { v.end(watching, s, plan.CloseGrace) })()
	go v.awaitReady(watching, s, plan.Service)
	go s.WatchTranscript(watching, plan, func(event harness.Event) { v.recordActivity(s, event) })
	for heard := false; ; heard = true {
		link, exit, err := v.recordStatuses(s, !heard, isNew, markLinked)
		switch {
		case exit != nil:
			if time.Since(exit.At) > lateExit {
				v.hearCallers()
			}
			return link, tasks.Exit{Code: exit.Code, Signal: exit.Signal, Tail: exit.Tail, TailCut: exit.TailCut, At: exit.At, Lost: exit.Evicted, InputCut: exit.InputCut}
		case errors.Is(err, pane.ErrLost):
			// As much as a holder gives with an exit.
			const tailLines, tailBytes = 40, 8 << 10
			tail, _ := s.Read(tailLines)
			more, _ := s.Read(tailLines + 1)
			tail = lastPart(tail, tailBytes)
			return nil, tasks.Exit{Tail: tail, TailCut: len(strings.TrimSpace(more)) > len(tail), Lost: true}
		}
		// The holder lives, so its child must not be given up.
		log.Printf("%s: %v", s.id, err)
		markLinked()
		time.Sleep(linkLimit)
	}
}

func (v *supervisor) recordStatuses(s *supervision, first, isNew bool, markLinked func()) (host.Link, *pane.Exit, error) {
	link, err := s.Link()
	if err != nil {
		if first {
			s.hear()
		}
		return nil, nil, err
	}
	for ; ; first = false {
		status, err := link.Next()
		if err == nil {
			v.recordStatus(s, status)
		}
		if err == nil && isNew && status.Exit == nil {
			markLinked() // it has left no calls for an earlier daemon, which its launch would have to wait for
		}
		// What the child has said counts only once it is known to have started.
		if first {
			s.hear()
		}
		if err != nil {
			_ = link.Close()
			return nil, nil, err
		} else if status.Exit != nil {
			return link, status.Exit, nil
		}
		markLinked()
	}
}

func (v *supervisor) recordStatus(s *supervision, status pane.Status) {
	if status.Report.State == pane.Idle {
		v.recordActivity(s, harness.Event{ToolsEnded: true})
		v.readResponse(s, status.Report)
	}
	report := reportOf(status.Report)
	observe := func(now time.Time) { v.registry.Observe(now, s.id, status.PID, report) }
	// An agent may name each tool call. That is worth no sync, as the holder would tell the next daemon.
	v.count(func(now time.Time) bool {
		reworded := status.Report.Source == pane.FromOSC && isSameWork(v.registry.Child(s.id), report)
		if reworded {
			observe(now)
		}
		return reworded
	})
	v.record(observe)
	if status.Exit == nil {
		v.withLock(func() { v.courier.noteStatus(s.id) })
	}
}

// isSameWork reports whether a child is working, and a report differs from its last only in its text.
func isSameWork(c *tasks.Child, report tasks.Report) bool {
	if c == nil || c.Report.State != tasks.Working {
		return false
	}
	report.Seq, report.Text = c.Report.Seq, c.Report.Text
	return report == c.Report
}

func reportOf(r pane.Report) tasks.Report {
	return tasks.Report{
		Seq: r.Seq, State: tasks.ProcessState(r.State), Source: string(r.Source),
		Kind: r.Kind, Text: r.Text, Turns: r.Turns, TurnEnd: r.TurnEnd, OwnTurn: r.OwnTurn,
	}
}

func (s *supervision) hear() {
	s.hearing.Lock()
	defer s.hearing.Unlock()
	if !s.drained {
		s.Hear()
	}
}

func (s *supervision) drain() {
	s.hearing.Lock()
	defer s.hearing.Unlock()
	s.drained = true
	s.Drain()
}

// checkRoom refuses a launch that would leave the daemon without descriptors for its callers.
func (v *supervisor) checkRoom() error {
	if len(v.supervised) < cap(v.room) {
		return nil
	}
	return fmt.Errorf("%d children are running, which is all that the daemon's limit on open files allows; "+
		"close one, or raise `ulimit -Hn` and run: shepherd daemon stop", cap(v.room))
}
