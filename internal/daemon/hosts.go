package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// hostDesk answers the requests about other machines, and records what becomes of the links to them.
type hostDesk struct {
	*ledger
	// others is nil where the host is one machine.
	others     host.Others
	supervisor *supervisor
}

func (k hostDesk) routes() []route {
	return []route{
		on(wire.UseHost, k.use),
		on(wire.Hosts, k.list),
		on(wire.ConnectHost, k.connect),
		on(wire.ForgetHost, k.forget),
	}
}

func (k hostDesk) serve() (stop func()) {
	if k.others == nil {
		return func() {}
	}
	return k.others.ServeLinks(host.Observer{Reach: k.supervisor.recordReach, Job: k.supervisor.recordJob, NeedsLogin: func(dest, reason string) {
		k.record(func(now time.Time) { k.registry.HostNeedsLogin(now, dest, reason) })
	}})
}

func (k hostDesk) logOut() {
	if k.others != nil {
		for _, link := range k.others.Links() {
			k.others.LogOut(link.Name)
		}
	}
}

func (l *ledger) permitHosts(c *call) error {
	_, err := read(l, func() (wire.None, error) { return wire.None{}, l.registry.Permit(c.caller, tasks.UseHosts, nil) })
	return err
}

func (k hostDesk) use(c *call, q wire.Way) (wire.Daemon, error) {
	if err := k.permitHosts(c); err != nil {
		return wire.Daemon{}, err
	}
	return wire.Daemon{PID: os.Getpid()}, k.others.Prepare(host.Way(q))
}

func (k hostDesk) list(c *call, _ wire.None) ([]wire.Host, error) {
	hosts := []wire.Host{}
	if err := k.permitHosts(c); err != nil || k.store == nil {
		return hosts, err
	}
	for _, link := range k.others.Links() {
		hosts = append(hosts, wire.Host{Name: link.Name, State: link.State, Reason: link.Reason})
	}
	k.withLock(func() {
		for i := range hosts {
			hosts[i].Children = len(k.childrenOn(hosts[i].Name))
		}
	})
	return hosts, nil
}

func (k hostDesk) childrenOn(dest string) []*tasks.Child {
	return slices.DeleteFunc(slices.Clone(k.registry.Live()), func(c *tasks.Child) bool { return c.Host != dest })
}

// connect returns once what the host's children did meanwhile has been taken in.
func (k hostDesk) connect(c *call, q wire.Way) (wire.None, error) {
	if _, err := k.use(c, q); err != nil {
		return wire.None{}, err
	} else if err := k.others.Connect(c.ctx, q.Dest); err != nil {
		return wire.None{}, err
	}
	k.awaitChildren(c, q.Dest, (*tasks.Child).Unreachable)
	return wire.None{}, nil
}

func (k hostDesk) forget(c *call, q wire.Ref) (wire.None, error) {
	if err := k.permitHosts(c); err != nil {
		return wire.None{}, err
	} else if k.store == nil {
		return wire.None{}, errors.New("no host has been used")
	} else if err := k.others.Forget(q.Ref); err != nil {
		return wire.None{}, wire.Misuse("%v", err)
	}
	k.awaitChildren(c, q.Ref, func(child *tasks.Child) bool { return child.Admitted })
	return wire.None{}, nil
}

// awaitChildren waits a while for there to be no such child on a host.
func (k hostDesk) awaitChildren(c *call, dest string, such func(*tasks.Child) bool) {
	ctx, cancel := withPatience(c.ctx, endLimit)
	defer cancel()
	_ = k.await(ctx, anyChange, func() (bool, error) { return !slices.ContainsFunc(k.childrenOn(dest), such), nil })
}

func (v *supervisor) recordReach(id string, reachable bool) {
	v.record(func(now time.Time) {
		v.registry.SetReach(now, id, reachable)
		// A launch does not wait for a link to come back.
		if s := v.supervised[id]; s != nil && !reachable {
			s.markUnderWay()
		}
	})
}

func (v *supervisor) recordJob(id string, job tasks.Job) {
	v.record(func(now time.Time) {
		v.registry.SetJob(now, id, job)
		if s := v.supervised[id]; s != nil && job.Pending {
			v.afterCommit(s.markUnderWay)
		}
	})
}

// awaitCut returns once a child whose link has just failed counts as cut off, which holds its deadlines.
func (v *supervisor) awaitCut(ctx context.Context, id string) {
	_ = v.await(ctx, recordTopic(id), func() (bool, error) {
		c := v.registry.Child(id)
		return c == nil || c.Ended() || c.Unreachable(), nil
	})
}

// checkReach spares a caller the wait behind work that outwaits a cut.
func (l *ledger) checkReach(id string) (err error) {
	l.withLock(func() {
		if c := l.registry.Child(id); c != nil && c.Unreachable() {
			err = fmt.Errorf("%s's host %s is unreachable; see: shepherd hosts", c.Name, c.Host)
		}
	})
	return err
}

// shownTo leaves out what a caller on another machine may not learn: the commands, folders and output of any other.
func (c *call) shownTo(children ...wire.Child) []wire.Child {
	if c.host == "" {
		return children
	}
	shown := make([]wire.Child, len(children))
	for i, child := range children {
		if child.Repository = ""; child.Host != launch.Elsewhere(c.host) {
			child = wire.Child{
				ID: child.ID, Name: child.Name, Herd: child.Herd, Parent: child.Parent, ParentID: child.ParentID, State: child.State,
				Since: child.Since, CreatedAt: child.CreatedAt, Detail: "on another machine", Task: bareTask(child.Task),
			}
		} else if child.Task != nil && child.Task.Waiting != nil {
			child.Task = new(*child.Task)
			child.Task.Waiting = new(*child.Task.Waiting)
			child.Task.On, _, _ = strings.Cut(child.Task.On, ": ") // the rest is a label
		}
		shown[i] = child
	}
	return shown
}

func bareTask(t *wire.OpenTask) *wire.OpenTask {
	if t == nil {
		return nil
	}
	return &wire.OpenTask{ID: t.ID, State: t.State, Phase: t.Phase, CreatedAt: t.CreatedAt, StartedAt: t.StartedAt}
}
