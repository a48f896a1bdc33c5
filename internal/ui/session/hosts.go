package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"shepherd/internal/client"
	"shepherd/internal/host"
	"shepherd/internal/host/remote"
	"shepherd/internal/host/ssh"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane"
)

const maxDaemonsTried = 5

func (s Session) way(dest string) wire.Way {
	return wire.Way(remote.WayTo(dest, s.Settings.SSHCommand(), os.Environ()))
}

// withHost calls plan with the request as its host needs it, and meanwhile keeps the daemon, which has the link.
func (s Session) withHost(ctx context.Context, request launch.Request, plan func(launch.Request) error) error {
	switch {
	case request.Host != "":
		if err := ssh.CheckDest(request.Host); err != nil {
			return wire.Misuse("%v", err)
		}
	case request.Slurm != nil:
		request.Host = launch.ThisMachine
	default:
		return plan(request)
	}
	way := s.way(request.Host)
	request.SSH = way.Command
	for tries := 1; ; tries++ {
		var linked wire.Daemon
		err := client.Use(ctx, s.Client, wire.UseHost, way, func(daemon wire.Daemon) error {
			linked = daemon
			return plan(request)
		})
		if !errors.Is(err, pane.ErrUnreachable) {
			return err
		}
		// A link ends with its daemon, which says nothing of the host. So a new daemon gets a new try.
		if now, _ := client.Call(ctx, s.Client, wire.Ping, wire.None{}); now.PID == linked.PID || tries == maxDaemonsTried {
			return wire.Fail(wire.StatusRefused, "%v", err)
		}
	}
}

// chooseFolderThere takes --cwd for a folder of the host's, unless it says where in the checkout here a worktree starts.
func (s Session) chooseFolderThere(request *launch.Request, given string) {
	switch {
	case request.Host == "":
	case request.Host == launch.ThisMachine:
		request.There = request.Dir
	case request.WantsWorktree():
		request.There = "."
	case given == "":
		request.There = launch.FromHome(s.Dir)
	default:
		request.There, request.Dir = given, s.Dir
	}
}

// suggestFolder helps with a host that lacks the caller's folder. A host's errors come as text alone.
func suggestFolder(err error, request launch.Request, given string) error {
	if launch.Elsewhere(request.Host) != "" && given == "" && strings.Contains(err.Error(), "no folder ") {
		return fmt.Errorf("%w; name one there with --cwd, such as --cwd . for its home folder", err)
	}
	return err
}

// ConnectHost logs in at this terminal, if there is one, and has the daemon take up the link.
func (s Session) ConnectHost(ctx context.Context, dest string, atTerminal bool) error {
	if err := ssh.CheckDest(dest); err != nil {
		return wire.Misuse("%v", err)
	}
	way := s.way(dest)
	return client.Use(ctx, s.Client, wire.UseHost, way, func(wire.Daemon) error {
		if atTerminal {
			login, err := remote.SSH(s.Home, host.Way(way))
			if err == nil {
				err = login.LogIn(ctx, os.Stderr)
			}
			if err != nil {
				return err
			}
		}
		_, err := client.Call(ctx, s.Within(0), wire.ConnectHost, way)
		return err
	})
}
