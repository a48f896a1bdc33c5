package host

import (
	"context"

	"shepherd/internal/launch"
	"shepherd/tasks"
)

type outwaitKey struct{}

// Outwaiting makes the work on a worktree wait for a link that is down, in place of failing with pane.ErrUnreachable.
func Outwaiting(ctx context.Context) context.Context {
	return context.WithValue(ctx, outwaitKey{}, true)
}

// Outwaits reports whether ctx comes from Outwaiting.
func Outwaits(ctx context.Context) bool { return ctx.Value(outwaitKey{}) != nil }

// Others is the daemon's hold on the other machines.
type Others interface {
	// ServeLinks makes this process the one that has them, until stop. It connects to none before that is needed.
	ServeLinks(observer Observer) (stop func())
	// Here is the host of this machine.
	Here() Host
	// Place says where a child is to be found from now on. It can be repeated.
	Place(id string, plan launch.Plan) (Child, error)
	// Prepare lets this home's commands use a host, and makes no connection.
	Prepare(way Way) error
	Links() []LinkState
	// Connect tries now, whatever went wrong before.
	Connect(ctx context.Context, dest string) error
	// LogOut ends the login that a person made there, if there is one.
	LogOut(dest string)
	// Forget gives up a host. Its children are then lost.
	Forget(dest string) error
}

// Way is how a person reaches a host.
type Way struct {
	Dest string `json:"dest"`
	// Command is the setting ssh, and Env what that needs of the person's variables.
	Command []string     `json:"command"`
	Env     launch.Words `json:"env"`
}

// LinkState is how the link to a host stands: connected, connecting, unreachable, needs_login, or while nothing needs it, idle.
type LinkState struct{ Name, State, Reason string }

// Observer hears of the links. Its functions may block.
type Observer struct {
	// Reach says that a child is cut off, or that all which it did meanwhile has been taken in.
	Reach func(child string, reachable bool)
	// Job says how a child stands with Slurm: ahead of its first status, and again ahead of its last.
	Job func(child string, job tasks.Job)
	// NeedsLogin says that reconnection has stopped.
	NeedsLogin func(dest, reason string)
}
