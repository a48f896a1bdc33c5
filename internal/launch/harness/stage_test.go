//go:build agents

package harness

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/testing/agents"
	"shepherd/tasks"
)

const patience = 45 * time.Second

// A stage is a throwaway home and workspace, and a scripted model.
type stage struct {
	*testing.T
	name             Name
	model            *agents.Model
	root, home, work string
	env              []string
}

// eachHarness runs a test for each of names, or by default for every harness.
func eachHarness(t *testing.T, script string, test func(*stage), names ...Name) {
	if names == nil {
		names = Names()
	}
	for _, name := range names {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			s := &stage{T: t, name: name, root: filepath.Join(t.TempDir(), "a b")}
			s.home, s.work = s.folder("home"), s.folder("work")
			var err error
			s.model, err = agents.StartModel(strings.ReplaceAll(script, "ROOT", s.root))
			must(t, err)
			t.Cleanup(s.model.Close)
			s.env, err = s.model.Home(s.home, s.work)
			must(t, err)
			test(s)
		})
	}
}

func (s *stage) folder(name string) string {
	path := filepath.Join(s.root, name)
	must(s.T, os.MkdirAll(path, 0o700))
	return path
}

// prepend puts text at the start of a file in the home.
func (s *stage) prepend(name, text string) {
	old, _ := os.ReadFile(filepath.Join(s.home, name))
	writeFile(s.T, filepath.Join(s.home, name), text+string(old))
}

func (s *stage) heard(text string) agents.Request {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	request, err := s.model.Await(ctx, text)
	must(s.T, err)
	return request
}

func (s *stage) lastRequest() agents.Request {
	s.Helper()
	requests := s.model.Requests()
	if len(requests) == 0 {
		s.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

// An agent is a real program in a pty.
type agent struct {
	*stage
	outbox   string
	terminal *os.File
	reports  chan string
	watched  chan Event
	stop     func()

	mu     sync.Mutex
	output []byte
	drawn  chan struct{}

	activity tasks.Activity
	applied  int // hook events
}

func (s *stage) launch(request Request) *agent {
	s.Helper()
	if request.Child == "" {
		request.Child = "kid"
	}
	a := &agent{stage: s, outbox: s.folder(request.Child + "/outbox"), reports: make(chan string, 1000), watched: make(chan Event, 1000), drawn: make(chan struct{}, 1)}
	self, err := os.Executable()
	must(s.T, err)
	bin := s.folder(request.Child + "/bin")
	request.Harness, request.Exe, request.Dir, request.Outbox = s.name, bin+"/shepherd", s.folder(request.Child+"/agent"), a.outbox
	must(s.T, os.Symlink(self, request.Exe))
	request.Env, request.Path = []string{"SHEPHERD_OUTBOX=" + a.outbox}, bin+":"+adapter.LookupEnv(s.env, "PATH")
	request.Setup, err = ReadSetup(s.name, s.env, s.work)
	must(s.T, err)
	launch, err := Plan(request)
	must(s.T, err)
	for _, file := range launch.Files {
		writeFile(s.T, filepath.Join(request.Dir, file.Name), file.Content)
	}

	cmd := exec.Command("/usr/bin/env", launch.Command...)
	cmd.Dir, cmd.Env = s.work, slices.Concat(s.env, request.Env, launch.Env, []string{"PATH=" + request.Path, "TERM=xterm-256color"})
	a.terminal, err = pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(s.T, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(a.playTerminal)
	if launch.Trail != nil {
		running.Go(func() { Watch(ctx, *launch.Trail, func(event Event) { a.watched <- event }) })
	}
	a.stop = sync.OnceFunc(func() {
		cancel()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP)
		defer time.AfterFunc(5*time.Second, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
		_ = cmd.Wait()
		running.Wait()
		a.terminal.Close()
	})
	s.Cleanup(func() {
		if a.stop(); s.Failed() {
			screen := a.shown()
			s.Log("its last output:", strings.ToValidUTF8(screen[max(0, len(screen)-1500):], ""))
		}
	})
	return a
}

// playTerminal answers the agent's queries and collects its status reports.
func (a *agent) playTerminal() {
	defer close(a.reports)
	sequence := regexp.MustCompile(`\x1b\]7501;([^\x07\x1b]*)[\x07\x1b]|\x1b\[(0?c|6n)`)
	buffer := make([]byte, 1<<16)
	for seen := 0; ; {
		n, err := a.terminal.Read(buffer)
		if err != nil {
			return
		}
		a.mu.Lock()
		a.output = append(a.output, buffer[:n]...)
		a.mu.Unlock()
		select {
		case a.drawn <- struct{}{}:
		default:
		}
		for span := sequence.FindIndex(a.output[seen:]); span != nil; span = sequence.FindIndex(a.output[seen:]) {
			match := sequence.FindStringSubmatch(string(a.output[seen:][span[0]:span[1]]))
			seen += span[1]
			switch {
			case match[1] == "?":
				a.press("\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\")
			case match[1] != "":
				a.reports <- match[1]
			case match[2] == "6n":
				a.press("\x1b[1;1R")
			default:
				a.press("\x1b[?62;22c")
			}
		}
	}
}

func (a *agent) press(keys string) { _, _ = a.terminal.WriteString(keys) }

func (a *agent) submit(text string) {
	if a.name == OpenCode { // which loses an Enter that comes before it has drawn the text
		a.press(text)
		a.awaitShown(text)
		a.press("\r")
		return
	}
	a.press("\x1b[200~" + text + "\x1b[201~\r")
}

// await reads status reports up to one with the state, and fails at a dialog on the way.
func (a *agent) await(state string) {
	a.Helper()
	for timeout := time.After(patience); ; {
		select {
		case report, running := <-a.reports:
			a.Log(report)
			if strings.Contains(report, "state="+state) {
				return
			} else if !running || strings.Contains(report, "state=blocked") {
				a.Fatalf("it ended or showed a dialog before it was %s", state)
			}
		case <-timeout:
			a.Fatalf("it never reported %s", state)
		}
	}
}

func (a *agent) shown() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(strings.Fields(ansi.Strip(string(a.output))), " ")
}

func (a *agent) awaitShown(text string) {
	a.Helper()
	for timeout := time.After(patience); !strings.Contains(a.shown(), text); {
		select {
		case <-a.drawn:
		case <-timeout:
			a.Fatalf("it never showed %q", text)
		}
	}
}

func (a *agent) noted(name string) []string {
	data, _ := os.ReadFile(filepath.Join(a.outbox, name))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (a *agent) wantCalls(want ...string) {
	a.Helper()
	if got := a.noted("calls"); !slices.Equal(got, want) {
		heard := a.lastRequest().Heard
		a.Errorf("calls = %q, want %q; the model last heard:\n%s", got, want, heard[max(0, len(heard)-800):])
	}
}

// follow does the daemon's part until the activity is as wanted.
func (a *agent) follow(wanted func(tasks.Activity) bool) tasks.Activity {
	a.Helper()
	for deadline := time.Now().Add(patience); ; {
		for _, line := range a.noted("events")[a.applied:] {
			var event Event
			must(a.T, json.Unmarshal([]byte(line), &event))
			a.activity = Apply(a.activity, event)
			a.applied++
		}
		var err error
		a.activity, err = CatchUp(a.name, a.activity)
		must(a.T, err)
		if wanted(a.activity) {
			return a.activity
		} else if time.Now().After(deadline) {
			a.Fatalf("activity stayed at %s", encode(a.activity))
		}
		select {
		case event := <-a.watched:
			a.activity = Apply(a.activity, event)
		case <-time.After(50 * time.Millisecond): // the stand-in's hooks only append to a file
		}
	}
}

func responded(text string, turns int) func(tasks.Activity) bool {
	return func(a tasks.Activity) bool { return a.Response == text && *a.Turns == turns && len(a.ActiveTools) == 0 }
}
