package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"shepherd/internal/client"
	"shepherd/internal/launch"
	"shepherd/internal/text/expression"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const highestPort = 65535

// serviceOf is what the registry needs of a request's service, or nil.
func serviceOf(request launch.Request) (*tasks.Service, error) {
	s := request.Service
	switch {
	case s == nil:
		return nil, nil
	case request.Harness() != "":
		return nil, errors.New("--service is for commands, and this is an agent")
	case s.Ready != "" && s.ReadyPort != 0:
		return nil, errors.New("give --ready or --ready-port, not both")
	case s.ReadyPort < 0 || s.ReadyPort > highestPort:
		return nil, fmt.Errorf("--ready-port takes a port from 1 to %d, not %d", highestPort, s.ReadyPort)
	}
	if err := expression.Check(s.Ready); err != nil {
		return nil, fmt.Errorf("--ready: %w", err)
	}
	return &tasks.Service{Restart: s.Restart, Probed: s.Ready != "" || s.ReadyPort != 0, Port: cmp.Or(s.ReadyPort, s.Port), After: s.After, Procfile: s.Procfile}, nil
}

// NextRun waits, for a view of a child that has ended, until the run that takes its place has started. It returns
// that one's id, or nothing once none will come, and says meanwhile what it waits for.
// Unless the child may run again, it neither starts a daemon to ask nor waits for one.
func NextRun(ctx context.Context, c client.Client, id string, mayRunAgain bool, say func(string)) string {
	c.Passive = true
	request, ask, said := wire.WatchRequest{Child: id}, client.CallRunning[wire.WatchRequest, wire.Snapshot], ""
	if mayRunAgain {
		ask = client.Call[wire.WatchRequest, wire.Snapshot]
	}
	for {
		snapshot, err := ask(ctx, c, wire.Watch, request)
		if err != nil || len(snapshot.Children) == 0 {
			return ""
		}
		child := snapshot.Children[0]
		c.Herd, request.Version, ask = child.Herd, snapshot.Version, client.Call[wire.WatchRequest, wire.Snapshot]
		switch {
		case child.ID != id && child.Started():
			return child.ID
		case child.ReplacedBy != "":
			request = wire.WatchRequest{Child: child.ReplacedBy}
		case child.Ended() && (child.State == tasks.Lost || child.Service == nil || !child.Service.Down):
			return ""
		case awaited(child) != "" && awaited(child) != said:
			said = awaited(child)
			say(said)
		}
	}
}

func awaited(child wire.Child) string {
	switch s := child.Service; {
	case child.Task != nil && child.Task.Reason != "":
		return child.Name + ": " + child.Task.Reason
	case s == nil || s.Reason == "":
		return ""
	case child.Ended():
		return child.Name + " is down: it " + s.Reason + "; start it again with: shepherd restart " + child.Name
	default:
		return child.Name + " is restarting: " + s.Reason
	}
}
