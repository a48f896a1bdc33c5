package daemon

import (
	"errors"
	"fmt"
	"log"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

func (v *supervisor) routes() []route {
	return []route{
		on(wire.OpenPane, v.openPane),
	}
}

// show gives a child that has just started the pane that it asked for. A slow multiplexer holds up only its caller.
func (v *supervisor) show(s *supervision, plan launch.Plan, justStarted bool) {
	defer close(s.shown)
	if justStarted && plan.Pane != nil {
		// It has the pane of the run before it, whose view has followed.
		v.withLock(func() { v.windows.follow(s.id, *plan.Pane); v.windows.react(tasks.Changes{}) })
	}
	if !justStarted || plan.Target.Place == "" || plan.Target.Place == mux.PTY || plan.Pane != nil {
		return
	}
	view := host.View{Exe: plan.Exe, On: plan.Terminal}
	v.withLock(func() {
		c := v.registry.Child(s.id)
		view.ByPerson = c != nil && c.Parent == tasks.Person
	})
	if err := v.openNewPane(s.id, plan.Target, view, false); err != nil {
		s.warning = fmt.Sprintf("it runs without a pane: %v", err)
		log.Printf("%s: %v", s.id, err)
	}
}

func (v *supervisor) openNewPane(id string, target mux.Target, view host.View, focus bool) error {
	var name string
	v.withLock(func() {
		c := v.registry.Child(id)
		name, view.MayRunAgain = v.registry.NameOf(id), c != nil && c.MayRunAgain()
	})
	opened, err := mux.Open(target, name, v.here.Child(id).ViewCommand(view), focus)
	if err != nil {
		return err
	}
	var server *paneServer
	err = v.apply(func(time.Time) {
		if plan, err := v.store.Plan(id); err == nil {
			plan.Pane = &opened
			v.plans[id] = plan
		}
		server = v.windows.follow(id, opened)
	})
	v.windows.tell(server)
	return err
}

func (v *supervisor) closePane(s *supervision) {
	<-s.shown
	if plan, err := v.store.Plan(s.id); err == nil && plan.Pane != nil {
		_ = mux.Close(*plan.Pane)
	}
}

// openPane goes to the pane that a child has in the caller's multiplexer, or gives it one.
func (v *supervisor) openPane(c *call, q wire.PaneRequest) (wire.None, error) {
	id, err := read(v.ledger, func() (string, error) {
		child, err := v.registry.FindChild(c.caller.Herd, q.Child)
		if err != nil {
			return "", err
		}
		return child.ID, nil
	})
	if err != nil {
		return wire.None{}, err
	}
	plan, err := v.store.Plan(id)
	if err != nil {
		return wire.None{}, err
	}
	if old := plan.Pane; old != nil && old.Within(q.Target) {
		if err := mux.Focus(*old); !errors.Is(err, mux.ErrGone) {
			return wire.None{}, err
		}
	}
	return wire.None{}, v.openNewPane(id, q.Target, host.View{Exe: q.Exe, On: q.Terminal, ByPerson: !c.child}, true)
}
