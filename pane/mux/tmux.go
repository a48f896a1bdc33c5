package mux

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type tmux struct{}

const titleOption = "@shepherd_title"

func (tmux) capture(place Place, environ []string) (Target, error) {
	exe, err := findProgram("tmux", environ)
	if err != nil {
		return Target{}, err
	}
	target := Target{Place: place, Server: Server{Exe: exe}, Env: serverEnv(environ)}
	inside := lookup(environ, "TMUX")
	if inside == "" {
		return target, nil
	}
	target.Server.Socket = socketOf(inside)
	query := command{"display-message", "-p"}
	if pane := lookup(environ, "TMUX_PANE"); pane != "" {
		query = append(query, "-t", pane)
	}
	out, err := target.Server.run(target.Env, append(query, instanceFormat+" #{session_id} #{pane_id}"))
	if err != nil {
		return Target{}, fmt.Errorf("cannot use the server at %s: %w; start tmux again, or unset TMUX", target.Server.Socket, err)
	}
	target.Server.Instance, out, _ = strings.Cut(out, " ")
	target.Session, target.Beside, _ = strings.Cut(out, " ")
	return target, nil
}

// socketOf reads $TMUX, which is SOCKET,PID,SESSION. The socket's path may hold commas too.
func socketOf(inside string) string {
	parts := strings.Split(inside, ",")
	return strings.Join(parts[:max(1, len(parts)-2)], ",")
}

func (t tmux) open(target Target, title string, argv []string, focus bool) (Pane, error) {
	if len(argv) == 1 {
		// tmux takes a lone argument for a shell line.
		argv = []string{"/bin/sh", "-c", `exec "$0"`, argv[0]}
	}
	opening := tmuxOpening{target, literal(title), argv}
	out, err := opening.create()
	if err != nil {
		return Pane{}, err
	}
	pane := Pane{Target: target}
	pane.Instance, pane.ID, _ = strings.Cut(out, " ")
	if !strings.HasPrefix(pane.ID, "%") {
		return Pane{}, fmt.Errorf("tmux named no pane in %q", out)
	}
	// The pane is usable without these options of its own, or the focus, and it
	// may have ended already.
	_ = runOnPane(pane,
		command{"set-option", "-p", "-t", pane.ID, "remain-on-exit", "off"},
		command{"set-option", "-p", "-t", pane.ID, "allow-rename", "off"},
		// Its program may have set a title already.
		command{"set-option", "-p", "-t", pane.ID, titleOption, title},
		command{"select-pane", "-t", pane.ID, "-T", "#{?#{==:#{pane_title},#{host}},#{" + titleOption + "},#{pane_title}}"},
		command{"set-option", "-pu", "-t", pane.ID, titleOption},
		command{"if-shell", "-F", "-t", pane.ID, "#{==:#{window_panes},1}", "set-option -w -t " + pane.ID + " " + ownerOption + " '" + pane.ID + "'"},
		command{"if-shell", "-F", "-t", pane.ID, "#{pane_dead}", "kill-pane -t " + pane.ID})
	if focus {
		_ = t.focus(pane)
	}
	return pane, nil
}

func (tmux) focus(pane Pane) error {
	err := runOnPane(pane,
		command{"select-window", "-t", pane.ID},
		command{"select-pane", "-t", pane.ID},
		command{"switch-client", "-t", pane.ID})
	if refusedWith(err, "no current client") {
		return nil
	}
	return err
}

func (tmux) close(pane Pane) error {
	return runOnPane(pane, command{"kill-pane", "-t", pane.ID})
}

func runOnPane(pane Pane, commands ...command) error {
	_, err := pane.server().runGuarded(pane.Target.Env, pane.ID, commands...)
	return err
}

func (p Pane) server() Server {
	server := p.Target.Server
	server.Instance = p.Instance
	return server
}

// tmuxOpening is a pane about to be made. Its methods return the server's
// instance and the pane's id.
type tmuxOpening struct {
	Target
	title string
	argv  []string
}

// create comes as near to the caller as it still can: its pane may be closed or
// too small to split by now, and its session may have ended.
func (o tmuxOpening) create() (string, error) {
	if o.Place != inTmux && o.Beside != "" {
		if out, err := o.split(); !errors.Is(err, ErrGone) && !refusedWith(err, "no space") {
			return out, err
		}
	}
	if o.Session != "" {
		if out, err := o.window(o.Session); !refusedWith(err, "can't find") {
			return out, err
		}
	}
	return o.inOwnSession()
}

func (o tmuxOpening) split() (string, error) {
	zoomed, err := o.Server.runGuarded(o.Env, o.Beside, command{"display-message", "-p", "-t", o.Beside, "#{window_zoomed_flag}"})
	if err != nil {
		return "", err
	}
	flags := "-v"
	if o.Place == inTmuxRight {
		flags = "-h"
	}
	if zoomed == "1" {
		flags += "Z"
	}
	return o.Server.runGuarded(o.Env, o.Beside, o.spawn("split-window", flags, "-t", o.Beside))
}

func (o tmuxOpening) window(session string) (string, error) {
	return o.run(o.spawn("new-window", "-n", o.title, "-t", session+":"))
}

// inOwnSession tries more than once, as others may start or end the session
// between the two calls.
func (o tmuxOpening) inOwnSession() (out string, err error) {
	for range 5 {
		out, err = o.window("=" + ownSession)
		if !errors.Is(err, ErrGone) && !refusedWith(err, "can't find", "no current") {
			break
		}
		out, err = o.run(
			o.spawn("new-session", "-s", ownSession, "-n", o.title, "-x", "120", "-y", "40"),
			command{"set-option", "-t", "=" + ownSession + ":", "destroy-unattached", "off"})
		if !errors.Is(err, ErrGone) && !refusedWith(err, "duplicate session") {
			break
		}
	}
	return out, err
}

func (o tmuxOpening) spawn(verb ...string) command {
	return slices.Concat(verb, []string{"-d", "-P", "-F", instanceFormat + " #{pane_id}", "--"}, o.argv)
}

// run takes any server on the default socket, but only the caller's on another.
func (o tmuxOpening) run(commands ...command) (string, error) {
	if o.Server.Socket == "" {
		return o.Server.run(o.Env, commands...)
	}
	return o.Server.runGuarded(o.Env, "", commands...)
}
