package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/wire"
)

// Patience bounds every wait. It is reached only by a test that fails.
const Patience = 90 * time.Second

// T is what a rig needs of a test or a script.
type T interface {
	Fatal(...any)
	Skip(...any)
}

// Rig is one user's machine, as far as Shepherd can tell.
type Rig struct {
	t T
	// Root holds everything, and Dir is where commands run.
	Root, Dir string
	Home      home.Home
	// Env is the whole environment of every command.
	Env []string
	// Programs are the paths of those that are not looked up in PATH.
	Programs map[string]string
	// Closing, if set, runs after the shutdown and before the search for processes.
	Closing   func() error
	terminals []*Terminal
}

// New returns a rig that is taken down when the test ends.
func New(t testing.TB) *Rig {
	r := open(t)
	t.Cleanup(func() {
		if err := r.close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func open(t T) *Rig {
	// The test's own folder would be too long a path for tmux's socket.
	root, err := os.MkdirTemp("", "rig")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err = errors.Join(err, os.Mkdir(root+"/user", 0o700), os.Mkdir(root+"/work", 0o700)); err != nil {
		t.Fatal(err)
	}
	programs := map[string]string{"shepherd": Exe(), "fakeagent": filepath.Join(bin, "fakeagent")}
	return &Rig{t: t, Programs: programs, Root: root, Dir: root + "/work", Home: home.Home(root + "/state"), Env: []string{
		"HOME=" + root + "/user", home.HomeVar + "=" + root + "/state", "PATH=" + bin + ":" + os.Getenv("PATH"),
		"TMUX_TMPDIR=" + root, "ZELLIJ_SOCKET_DIR=" + root + "/zellij", "LANG=C.UTF-8", "SHELL=/bin/sh", "TERM=xterm-256color",
		"GORACE=atexit_sleep_ms=0 log_path=" + root + "/race",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}}
}

// Command prepares a program to run in the rig; "shepherd" is the binary under test.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(r.resolve(program), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.Env, time.Second
	return cmd
}

func (r *Rig) resolve(program string) string { return cmp.Or(r.Programs[program], program) }

// Result is how a command went.
type Result struct {
	Out, Err string
	Status   int
}

// Finish runs a command to its end, or kills it once patience runs out.
func Finish(cmd *exec.Cmd) Result {
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Start(); err != nil {
		return Result{Err: err.Error(), Status: -1}
	}
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return Result{out.String(), errs.String(), cmd.ProcessState.ExitCode()}
}

// Try runs shepherd.
func (r *Rig) Try(args ...string) Result { return Finish(r.Command("shepherd", args...)) }

// Run runs shepherd, which must succeed, and returns its output without the last line end.
func (r *Rig) Run(args ...string) string { return r.Exec("shepherd", args...) }

// Exec is Run for any program.
func (r *Rig) Exec(program string, args ...string) string {
	result := Finish(r.Command(program, args...))
	if result.Status != 0 {
		r.t.Fatal(fmt.Sprintf("%s %q: status %d\n%s%s", program, args, result.Status, result.Out, result.Err))
	}
	return strings.TrimSuffix(result.Out, "\n")
}

// JSON runs shepherd with --json and decodes what it prints.
func JSON[V any](r *Rig, args ...string) (value V) {
	if err := json.Unmarshal([]byte(r.Run(append([]string{"--json"}, args...)...)), &value); err != nil {
		r.t.Fatal(err)
	}
	return value
}

// screenInterval is how often Until looks without an event, as what a child prints changes nothing in the registry.
const screenInterval = 250 * time.Millisecond

// Until runs shepherd now and after each change in the registry, until its output matches pattern.
func (r *Rig) Until(pattern string, args ...string) string {
	wanted := regexp.MustCompile("(?m)" + pattern)
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	watcher := client.Client{Home: r.Home, Herd: "default"}
	for version := uint64(0); ; {
		result := r.Try(args...)
		if wanted.MatchString(result.Out) {
			return result.Out
		}
		look, stop := context.WithTimeout(ctx, screenInterval)
		if snapshot, err := client.CallRunning(look, watcher, wire.Watch, wire.WatchRequest{Version: version}); err == nil {
			version = snapshot.Version
		} else {
			<-look.Done()
		}
		if stop(); ctx.Err() != nil {
			r.t.Fatal(fmt.Sprintf("shepherd %q printed no match for %q:\n%s%s", args, pattern, result.Out, result.Err))
		}
	}
}

func (r *Rig) close() (err error) {
	for _, terminal := range r.terminals {
		terminal.close()
	}
	if result := r.Try("shutdown"); result.Status != 0 {
		err = errors.New(result.Err)
	}
	if _, missing := os.Stat(fmt.Sprintf("%s/tmux-%d/default", r.Root, os.Getuid())); missing == nil {
		Finish(r.Command("tmux", "kill-server"))
	}
	if r.Closing != nil {
		err = errors.Join(err, r.Closing())
	}
	// A process that is no child of ours gives no event as it leaves.
	left := r.Processes()
	for giveUp := time.Now().Add(Patience / 6); len(left) > 0 && time.Now().Before(giveUp); left = r.Processes() {
		time.Sleep(10 * time.Millisecond)
	}
	for _, pid := range left {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		err = errors.Join(err, fmt.Errorf("process %d was left behind: %q", pid, command), syscall.Kill(pid, syscall.SIGKILL))
	}
	races, _ := filepath.Glob(r.Root + "/race.*")
	for _, path := range races {
		report, _ := os.ReadFile(path)
		err = errors.Join(err, errors.New(string(report)))
	}
	if log, _ := os.ReadFile(r.Home.Log()); bytes.Contains(log, []byte("\ngoroutine ")) || bytes.Contains(log, []byte("DATA RACE")) {
		err = errors.Join(err, fmt.Errorf("the daemon's log:\n%s", log))
	}
	return errors.Join(err, os.RemoveAll(r.Root))
}

// Processes lists those that were started in the rig, where there is a /proc to tell.
func (r *Rig) Processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if bytes.Contains(append(command, environment...), []byte(r.Root+"/")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
