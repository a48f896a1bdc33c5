//go:build agents

package agents_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A stage is a rig in which the real agents are installed, and talk to a scripted model.
type stage struct {
	*rig.Rig
	t       *testing.T
	harness harness.Name
	model   *agents.Model
	// user is the home folder.
	user string
}

// newStage takes a script in which TASK stands for the start of a task's envelope, with its id as a group.
func newStage(t *testing.T, name harness.Name, script string) *stage {
	s := &stage{Rig: rig.New(t), t: t, harness: name}
	s.user = s.Root + "/user"
	var err error
	s.model, err = agents.StartModel(strings.NewReplacer("TASK ", `Task (\S+) from \S+\s+`, "ROOT", s.Root).Replace(script))
	s.must(err)
	env, err := s.model.Home(s.user, s.Dir)
	s.must(err)
	path, _ := launch.Words(env).Lookup("PATH")
	s.Env = launch.Words(s.Env).With(append(env, "PATH="+filepath.Dir(rig.Exe())+":"+path, "SHEPHERD_HARNESS="+string(name))...)
	t.Cleanup(func() {
		if t.Failed() {
			s.explain()
		}
		s.model.Close()
	})
	return s
}

// eachHarness runs a test for each of names, or by default for every harness.
func eachHarness(t *testing.T, script string, test func(*stage), names ...harness.Name) {
	if names == nil {
		names = harness.Names()
	}
	for _, name := range names {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			test(newStage(t, name, script))
		})
	}
}

func (s *stage) explain() {
	for _, c := range rig.JSON[[]wire.Child](s.Rig, "ls") {
		s.t.Logf("%s: %s\n%s", c.Name, s.Try("status", c.Name).Out, s.Try("read", c.Name).Out)
	}
	if requests := s.model.Requests(); len(requests) > 0 {
		heard := requests[len(requests)-1].Heard
		s.t.Log("the model last heard:", strings.ToValidUTF8(heard[max(0, len(heard)-1500):], ""))
	}
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) want(text, pattern string) {
	s.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		s.t.Fatalf("no match for %q in:\n%s", pattern, text)
	}
}

func (s *stage) write(path, content string) {
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(content), 0o600))
}

// define gives the user a definition.
func (s *stage) define(name, frontMatter, prompt string) {
	s.write(s.user+"/.config/shepherd/agents/"+name+".md", "---\n"+frontMatter+"\n---\n"+prompt+"\n")
}

func (s *stage) spawn(name string, flags ...string) {
	s.Run(slices.Concat([]string{"spawn", name, "--agent", "general-purpose"}, flags)...)
}

func (s *stage) status(name string) wire.Child { return rig.JSON[wire.Child](s.Rig, "status", name) }

// report is what the child's holder knows of its state.
func (s *stage) report(name string) pane.Report {
	link, err := pane.Supervise(s.Home.Child(s.status(name).ID))
	s.must(err)
	defer link.Close()
	status, err := link.Next()
	s.must(err)
	return status.Report
}

func (s *stage) heard(text string) agents.Request {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), rig.Patience)
	defer cancel()
	request, err := s.model.Await(ctx, text)
	s.must(err)
	return request
}

// timesHeard counts text in the latest request, which holds the whole conversation.
func (s *stage) timesHeard(text string) int {
	requests := s.model.Requests()
	if len(requests) == 0 {
		return 0
	}
	return strings.Count(requests[len(requests)-1].Heard, text)
}

// gate makes a command that blocks, and the function that lets it end.
func (s *stage) gate() (open func()) {
	s.Exec("mkfifo", s.Dir+"/gate")
	return func() { s.Exec("sh", "-c", "echo opened >gate") }
}

// asArgument gives a first prompt as the agent's command line takes it.
func (s *stage) asArgument(prompt string) string {
	return map[harness.Name]string{harness.OpenCode: "--prompt=", harness.Copilot: "--interactive=", harness.Gemini: "--prompt-interactive="}[s.harness] + prompt
}

// commandInPrompt matches a slash command once all of it is in the prompt. The list of commands names it
// sooner, while Codex still holds the last letters back as a paste, which an Enter would leave behind.
func commandInPrompt(command string) string {
	const noWords, argumentHint = `[^\w\n]*`, `( \[.*)?`
	return `(?m)^` + noWords + command + argumentHint + noWords + `$`
}

func enterCommand(terminal *rig.Terminal, command string) {
	terminal.Type(command)
	terminal.See(commandInPrompt(command))
	terminal.Press("Enter")
}
