package parity

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/testing/rig"
)

// child is the program's name, as a child and as a window.
const child = "kid"

// A Side is one person's terminal, with a tmux server of its own.
type Side struct {
	// Home is the home folder, and Env the environment in which tmux will start.
	Home string
	Env  []string

	t        *testing.T
	rig      *rig.Rig
	name     string
	terminal *terminal
}

func newSide(t *testing.T, r *rig.Rig, name, home string) *Side {
	s := &Side{t: t, rig: r, name: name, Home: r.Root + "/" + home}
	s.Env = launch.Words(r.Env).With("HOME="+s.Home, "COLORTERM=truecolor")
	s.must(os.Mkdir(s.Home, 0o700))
	return s
}

func (s *Side) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// attach starts tmux in the terminal, and waits until it has taken in the terminal's answers.
func (s *Side) attach(theme Theme, cols, rows int, options []string) {
	// Keys come faster here than from any person, and tmux would take them for a paste.
	options = append([]string{"assume-paste-time 0"}, options...)
	if ModernTmux() {
		options = append(options, "extended-keys on")
	}
	settings := ""
	for _, option := range options {
		settings += "set -g " + option + "\n"
	}
	s.must(os.WriteFile(s.Home+"/.tmux.conf", []byte(settings), 0o600))

	// Whatever runs tmux in there must get the version under test, and no neighbour of it.
	tmux, err := exec.LookPath("tmux")
	s.must(err)
	s.must(os.Mkdir(s.Home+"/bin", 0o700))
	s.must(os.Symlink(tmux, s.Home+"/bin/tmux"))
	path, _ := launch.Words(s.Env).Lookup("PATH")
	s.Env = launch.Words(s.Env).With("PATH=" + s.Home + "/bin:" + path)

	s.terminal, err = startTerminal(s.command("-f", s.Home+"/.tmux.conf", "new-session", "-n", "first", "cat"), theme, windowSize(cols, rows+1))
	s.must(err)
	s.t.Cleanup(func() {
		rig.Finish(s.command("kill-server"))
		s.terminal.close()
	})
	s.Await("tmux to know its terminal", func() bool {
		return strings.Contains(rig.Finish(s.command("list-clients", "-F", "#{client_termtype}")).Out, "iTerm2") &&
			s.terminal.state().otherKeys == ModernTmux()
	})
	s.Type("attached")
	s.See("attached")
}

func (s *Side) command(args ...string) *exec.Cmd {
	cmd := s.rig.Command("tmux", append([]string{"-S", s.Home + ".tmux"}, args...)...)
	cmd.Env = s.Env
	return cmd
}

// Tmux runs a command of tmux, whose default target is the pane that the person looks at.
func (s *Side) Tmux(args ...string) string {
	s.t.Helper()
	result := rig.Finish(s.command(args...))
	if result.Status != 0 {
		s.t.Fatalf("%s: tmux %q: %s", s.name, args, result.Err)
	}
	return strings.TrimSuffix(result.Out, "\n")
}

// Format expands one of tmux's formats for the pane.
func (s *Side) Format(format string) string { return s.Tmux("display-message", "-p", format) }

func (s *Side) awaitWindow(name string) {
	s.t.Helper()
	s.Await("the window "+name, func() bool { return s.Format("#{window_name}") == name })
}

// runAndOpen runs shell commands at a terminal, as the person would, and then goes to the child's pane.
func (s *Side) runAndOpen(commands string, args ...string) {
	// A failure stays on the screen, where the next wait shows it.
	script := commands + " && shepherd open " + child + " --in tmux || cat"
	s.Tmux(slices.Concat([]string{"new-window", "-n", "shell", "-c", s.rig.Dir, "sh", "-c", script, "sh"}, args)...)
	s.awaitWindow(child)
}

// learnPalette runs a child in a pane until it is told of the terminal's palette.
func (s *Side) learnPalette() {
	const asker = `stty -echo; until printf '\e]4;1;?\a'; read -r -t 1 -d $'\a' answer; [[ $answer = */8080/4040 ]]; do sleep 0.05; done`
	s.Tmux("new-window", "-n", "shell", "sh", "-c", `shepherd spawn earlier --in tmux -- bash -c "$0" && shepherd wait earlier --state exited`, asker)
	s.Await("the earlier child to end", func() bool { return s.Format("#{session_windows}") == "1" })
}

// Await waits until a condition holds.
func (s *Side) Await(what string, holds func() bool) {
	s.t.Helper()
	if !eventually(max(*patience, rig.Patience/3), holds) {
		s.t.Fatalf("%s: waited in vain for %s, with this on the screen:\n%s\n%s", s.name, what, s.Tmux("capture-pane", "-p"), s.Copied())
	}
}

// See waits until the pane's text matches pattern.
func (s *Side) See(pattern string) {
	s.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	s.Await(fmt.Sprintf("%q", pattern), func() bool { return wanted.MatchString(s.Tmux("capture-pane", "-p")) })
}

// Type sends bytes from the terminal as they are.
func (s *Side) Type(text string) { s.terminal.send(text) }

// Press presses keys, by tmux's names, in the encoding that tmux has asked of the terminal.
func (s *Side) Press(keys ...string) {
	for _, key := range keys {
		s.Type(encodeKey(key, s.terminal.state().otherKeys))
	}
}

// Paste pastes text at the terminal.
func (s *Side) Paste(text string) {
	s.Type("\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~")
}

// Mouse sends SGR reports such as "0;10;5M", once tmux has asked for the mouse.
func (s *Side) Mouse(reports ...string) {
	s.t.Helper()
	s.Await("the mouse to be on", func() bool { return s.terminal.state().mouse })
	s.Type("\x1b[<" + strings.Join(reports, "\x1b[<"))
}

// Resize gives the terminal the size at which a pane has this one.
func (s *Side) Resize(cols, rows int) {
	s.must(s.terminal.resize(windowSize(cols, rows+1)))
	s.Await("the new size", func() bool { return s.Format("#{pane_width} #{pane_height}") == fmt.Sprint(cols, rows) })
}

// SetTheme changes the terminal's colours.
func (s *Side) SetTheme(theme Theme) { s.terminal.setTheme(theme) }

// Bells counts the times that the terminal has rung.
func (s *Side) Bells() int { return s.terminal.state().bells }

// paneState is what a program can change about its pane, beside the cells.
const paneState = `cursor: #{?cursor_flag,#{cursor_x} #{cursor_y} #{cursor_shape},hidden}
alternate screen: #{alternate_on}
mouse: #{mouse_standard_flag} #{mouse_button_flag} #{mouse_all_flag}`

// Screen describes the pane's cells with their attributes, and then its cursor and modes.
func (s *Side) Screen() string {
	cells, state, _ := strings.Cut(s.Tmux("capture-pane", "-p", "-e", "-N", ";", "display-message", "-p", "\n"+paneState), "\n\ncursor: ")
	return describeCells(cells) + "\ncursor: " + state
}

// History describes what copy mode shows: the pane's history, and its screen below that.
func (s *Side) History() string {
	return describeCells(s.Tmux("capture-pane", "-p", "-e", "-N", "-S", "-"))
}

// Lines is History as it would be copied: plain text, with wrapped lines joined.
func (s *Side) Lines() string {
	lines := strings.TrimRight(s.Tmux("capture-pane", "-p", "-J", "-S", "-"), " \n")
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(lines, "")
}

// Clipboard is the last text that tmux gave the terminal to copy.
func (s *Side) Clipboard() string { return s.terminal.state().clipboard }

// Copied describes tmux's buffers and the terminal's clipboard.
func (s *Side) Copied() (description string) {
	for name := range strings.FieldsSeq(s.Tmux("list-buffers", "-F", "#{buffer_name}")) {
		description += "buffer: " + Brief(rig.Finish(s.command("show-buffer", "-b", name)).Out) + "\n"
	}
	return description + "clipboard: " + Brief(s.Clipboard())
}

// Brief quotes text, or if that is long, its start, size and hash.
func Brief(text string) string {
	if len(text) <= 200 {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%.20q… (%d bytes, %.4x)", text, len(text), sha256.Sum256([]byte(text)))
}
