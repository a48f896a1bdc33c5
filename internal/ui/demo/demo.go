// Package demo plays Shepherd's story with real children in a throwaway home.
// It types the commands that a person would, and shows the herd after each step.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/host/local"
	"shepherd/internal/launch"
	"shepherd/internal/sys/system"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

const (
	herd = "default"
	// beat is the time that a person gets to read a step.
	beat = 1200 * time.Millisecond
	// stepLimit keeps a step that went wrong from hanging the tour.
	stepLimit = time.Minute
)

type stage struct {
	ctx   context.Context
	out   io.Writer
	width int
	style statusline.Style
	exe   string
	dir   string
	// git is its path, or "" if it is not installed.
	git  string
	home home.Home
	// err is the first failure, after which every step does nothing.
	err error
}

// Play tells the story on out. With colours, it takes a person to be reading, and goes at their pace.
func Play(ctx context.Context, out io.Writer, width int, format statusline.Format) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	s := &stage{ctx: ctx, out: out, width: width, style: statusline.Style{Format: format}}
	if s.exe, err = system.Executable(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "shepherd-demo-"); err != nil {
		return err
	}
	s.home = home.Home(s.dir + "/home")
	s.git, _ = exec.LookPath("git")
	s.tell()
	if ctx.Err() != nil {
		s.err = errors.New("the demo was interrupted")
	}
	if err := errors.Join(s.err, s.command(context.WithoutCancel(ctx), "shutdown").Run(), os.RemoveAll(s.dir)); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, "\nThe children are closed and the throwaway home is gone. Next: shepherd help")
	return err
}

// command runs with none of the person's settings.
func (s *stage) command(ctx context.Context, args ...string) *exec.Cmd {
	return s.program(ctx, s.exe, args...)
}

func (s *stage) program(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, home.HomeVar + "=" + string(s.home), "SHEPHERD_STALE_AFTER=" + staleAfter}
	if s.git != "" {
		cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(s.git), "GIT_CONFIG_NOSYSTEM=1")
	}
	return cmd
}

// makeRepository commits some of the stage's files on main.
func (s *stage) makeRepository(files ...string) {
	s.write(".gitconfig", "[user]\nname = Demo\nemail = demo@example.com\n")
	for _, args := range [][]string{{"init", "-q", "-b", "main"}, append([]string{"add"}, files...), {"commit", "-qm", "Start"}} {
		if s.err == nil {
			s.err = s.program(s.ctx, s.git, args...).Run()
		}
	}
}

func (s *stage) say(text string) {
	if s.err != nil {
		return
	}
	if s.style.Format == statusline.ANSI {
		text = "\x1b[1m" + text + "\x1b[m"
		select {
		case <-time.After(beat):
		case <-s.ctx.Done():
		}
	}
	_, s.err = fmt.Fprintf(s.out, "\n%s\n", text)
}

func (s *stage) line(text string) {
	if s.err == nil {
		_, s.err = fmt.Fprintln(s.out, "  "+text)
	}
}

func (s *stage) write(name, script string) {
	if s.err == nil {
		s.err = os.WriteFile(s.dir+"/"+name, []byte("#!/bin/sh\n"+script), 0o600)
	}
}

// quietly runs a command and returns what it printed.
func (s *stage) quietly(args ...string) string {
	if s.err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(s.ctx, stepLimit)
	defer cancel()
	printed, err := s.command(ctx, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("shepherd %s: %w: %s", args[0], err, failed.Stderr)
	}
	s.err = err
	return string(printed)
}

// run shows a command and runs it.
func (s *stage) run(args ...string) string {
	s.line("$ shepherd " + launch.Words(args).ShellLine())
	return s.quietly(args...)
}

// quote is run, and shows what the command printed too.
func (s *stage) quote(args ...string) {
	for line := range strings.Lines(s.run(args...)) {
		s.line(strings.TrimSuffix(line, "\n"))
	}
}

// showOnce shows the status line and the rows as soon as each of the conditions holds of some child.
func (s *stage) showOnce(conditions ...func(wire.Child) bool) {
	c := client.Client{Home: s.home, Herd: herd}.Within(stepLimit)
	var snapshot wire.Snapshot
	unmet := func(holds func(wire.Child) bool) bool { return !slices.ContainsFunc(snapshot.Children, holds) }
	for s.err == nil && slices.ContainsFunc(conditions, unmet) {
		snapshot, s.err = client.Call(s.ctx, c, wire.Watch, wire.WatchRequest{Version: snapshot.Version})
	}
	rows := present.Arrange(snapshot.Children)
	present.ReadScreens(local.New(s.home), rows)
	const margin = 4
	s.line("")
	s.line("│ " + snapshot.Counts.Line(s.style))
	for _, row := range statusline.Rows(present.Glances(rows, time.Now(), false), s.width-margin, s.style) {
		s.line("│ " + row)
	}
}
