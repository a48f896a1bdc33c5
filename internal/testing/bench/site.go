package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/testing/rig"
)

// patience bounds each kind of work, so that a hang becomes a failure.
const patience = 8 * time.Minute

// site is a throwaway folder with everything that one kind of work has started.
type site struct {
	options
	ctx     context.Context
	root    string
	names   int
	closers []func()
}

// failure is the panic with which a measurement gives up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, otherwise string, args ...any) {
	if !holds {
		check(fmt.Errorf(otherwise, args...))
	}
}

func attempt(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}

func onSite(ctx context.Context, o options, measure func(*site)) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := &site{options: o, ctx: ctx}
	if s.root, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.clearAway()) }()
	return attempt(func() { measure(s) })
}

func (s *site) clearAway() (err error) {
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, attempt(closer))
	}
	if attempt(func() { s.until("every process has left", func() bool { return len(s.processes()) == 0 }) }) != nil {
		for _, pid := range s.processes() {
			err = errors.Join(err, fmt.Errorf("process %d was left behind: %q", pid, commandOf(pid)), syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	err = errors.Join(err, os.RemoveAll(s.root))
	// The next work must not pay for writing out this one's files.
	syscall.Sync()
	return err
}

func (s *site) processes() []int { return (&rig.Rig{Root: s.root}).Processes() }

// size picks between a real size and that of a smoke run.
func (s *site) size(full, smoke int) int {
	if s.smoke {
		return smoke
	}
	return full
}

// name makes one that is new on this site.
func (s *site) name(stem string) string {
	s.names++
	return stem + strconv.Itoa(s.names)
}

func (s *site) path(stem string) string { return filepath.Join(s.root, s.name(stem)) }

func (s *site) file(content []byte) string {
	path := s.path("file")
	check(os.WriteFile(path, content, 0o600))
	return path
}

func (*site) read(path string) string { return string(must(os.ReadFile(path))) }

// script returns a command that runs shell text, in words that need no quoting.
func (s *site) script(format string, args ...any) []string {
	return []string{"sh", s.file(fmt.Appendf(nil, format, args...))}
}

func (s *site) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.ctx.Done():
		check(s.ctx.Err())
	}
}

// until polls, and so is only for what is not being timed.
func (s *site) until(what string, holds func() bool) {
	for giveUp := time.Now().Add(30 * time.Second); !holds(); s.pause(10 * time.Millisecond) {
		expect(time.Now().Before(giveUp), "gave up waiting until %s", what)
	}
}

// program runs one executable as a user with a home of their own.
type program struct {
	site           *site
	exe, home, dir string
	env            []string
}

func (s *site) program(exe string) program {
	home := s.path("user")
	check(os.Mkdir(home, 0o700))
	return program{site: s, exe: must(exec.LookPath(exe)), home: home, dir: home, env: []string{
		"HOME=" + home, "SHEPHERD_HOME=" + home + "/state", "TMUX_TMPDIR=" + home, "XDG_RUNTIME_DIR=" + home,
		"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "SHELL=/bin/sh", "TERM=xterm-256color",
	}}
}

func (p program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.site.ctx, p.exe, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run returns all that the program printed. It must succeed.
func (p program) run(args ...string) string {
	said, err := p.command(args...).CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s %q: %w: %s", filepath.Base(p.exe), args, err, said))
	}
	return string(said)
}

// shell is run for a shell line, in which "$0" is the program.
func (p program) shell(format string, args ...any) string {
	sh := p
	sh.exe = "/bin/sh"
	return sh.run("-c", fmt.Sprintf(format, args...), p.exe)
}

// timing is a trial of one command from its start to its exit, whose output must hold want.
func (p program) timing(want string, args ...string) trial {
	return func() time.Duration {
		began := time.Now()
		said := p.run(args...)
		took := time.Since(began)
		expect(strings.Contains(said, want), "%s %q printed no %q: %.200q", filepath.Base(p.exe), args, want, said)
		return took
	}
}

// fifo is a named pipe, by which the benchmark and a child signal each other
// without going through the program under test.
type fifo struct {
	path string
	pipe *os.File
}

func (s *site) fifo() fifo {
	w := fifo{path: s.path("fifo")}
	check(syscall.Mkfifo(w.path, 0o600))
	w.pipe = must(os.OpenFile(w.path, os.O_RDWR, 0))
	context.AfterFunc(s.ctx, func() { _ = w.pipe.Close() })
	return w
}

func (w fifo) String() string   { return w.path }
func (w fifo) send(line string) { must(w.pipe.WriteString(line + "\n")) }

// receive takes the empty line that a child's echo has sent.
func (w fifo) receive() { must(w.pipe.Read(make([]byte, 1))) }
