package mux

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Server is one run of a tmux server: after a restart on the same socket, it is
// gone. Its fields are for serialising.
type Server struct {
	Exe      string `json:"exe"`
	Socket   string `json:"socket,omitempty"`
	Instance string `json:"instance,omitempty"`
}

const (
	instanceFormat = "#{pid}-#{start_time}"
	guardFailed    = "shepherd-gone"
	noticeOption   = "@shepherd_notice"
	noticeMillis   = "3000"
)

// command is one tmux command with its arguments.
type command []string

// CurrentServer returns the server that $TMUX names, as set in a pane or under
// run-shell.
func CurrentServer(environ []string) (Server, error) {
	if lookup(environ, "TMUX") == "" {
		return Server{}, errors.New("not inside tmux ($TMUX is not set); run this in a tmux pane, or from tmux.conf with run-shell")
	}
	target, err := tmux{}.capture(inTmux, environ)
	return target.Server, err
}

// SessionVariable returns a variable of the tmux session whose pane has this environment, or "".
func SessionVariable(environ []string, name string) string {
	server, pane, ok := paneOf(environ)
	if !ok {
		return ""
	}
	out, _ := server.run(serverEnv(environ), command{"show-environment", "-t", pane, name})
	return lookup([]string{out}, name)
}

// paneOf finds the tmux pane that has this environment, without asking its server.
func paneOf(environ []string) (_ Server, pane string, ok bool) {
	socket, pane := socketOf(lookup(environ, "TMUX")), lookup(environ, "TMUX_PANE")
	if socket == "" || pane == "" {
		return Server{}, "", false
	}
	exe, err := findProgram("tmux", environ)
	return Server{Exe: exe, Socket: socket}, pane, err == nil
}

// SetOptions sets global user options, named with their "@", in one call. Each
// value is plain text that #{@name} shows as it is; an empty one unsets its option.
func (s Server) SetOptions(values map[string]string) error {
	var commands []command
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !strings.HasPrefix(name, "@") || strings.Contains(name, "#") {
			return fmt.Errorf("%q is not the name of a tmux user option", name)
		}
		commands = append(commands, setOption(name, values[name]))
	}
	_, err := s.ask(commands...)
	return err
}

// Flash shows text briefly to every client. A key pressed meanwhile dismisses
// it and still reaches its pane.
func (s Server) Flash(text string) error {
	clients, err := s.ask(command{"list-clients", "-F", "#{client_name}"})
	if err != nil || clients == "" {
		return err
	}
	// display-message would run any #(command) in its argument, but it does not
	// expand an option's value again.
	commands := []command{setOption(noticeOption, text)}
	for client := range strings.SplitSeq(clients, "\n") {
		commands = append(commands, command{"display-message", "-d", noticeMillis, "-c", client, "#{" + noticeOption + "}"})
	}
	_, err = s.ask(append(commands, setOption(noticeOption, ""))...)
	return err
}

func setOption(name, text string) command {
	if text == "" {
		return command{"set-option", "-gqu", name}
	}
	return command{"set-option", "-g", name, literal(oneLine(text))}
}

// literal keeps tmux from reading formats and styles in text.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

func (s Server) ask(commands ...command) (string, error) {
	return s.runGuarded(serverEnv(os.Environ()), "", commands...)
}

// runGuarded runs commands only if this is still the same server and it still
// has the pane, if one is given. tmux expands formats in an option's name and
// drops the rest of a sequence after an error, so the check and the commands
// are one step.
func (s Server) runGuarded(env []string, pane string, commands ...command) (string, error) {
	guard, have, want := command{"show-options", "-sv"}, instanceFormat, s.Instance
	if pane != "" {
		guard, have, want = append(guard, "-t", pane), have+"#{pane_id}", want+pane
	}
	guard = append(guard, "#{?#{==:"+have+","+want+"},escape-time,"+guardFailed+"}")
	out, err := s.run(env, append([]command{guard}, commands...)...)
	_, out, _ = strings.Cut(out, "\n")
	return out, err
}

func (s Server) run(env []string, commands ...command) (string, error) {
	args := []string{"-u"} // or tmux rewrites its output when the locale is not UTF-8
	if s.Socket != "" {
		args = append(args, "-N", "-S", s.Socket) // never start a server in place of the caller's
	}
	for i, command := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range command {
			if rest, splits := strings.CutSuffix(arg, ";"); splits {
				arg = rest + `\;`
			}
			args = append(args, arg)
		}
	}
	out, err := call(s.Exe, env, args...)
	if refusedWith(err, guardFailed, "no server running", "No such file or directory)", "server exited", "lost server") {
		return "", fmt.Errorf("the tmux server or pane is %w", ErrGone)
	}
	return out, err
}

func refusedWith(err error, phrases ...string) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(refused.said, phrase) })
}
