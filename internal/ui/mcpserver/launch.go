package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/client"
	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

const maxTypeNames = 1000

func (s *server) addLaunchTools() {
	types := " Agent types: " + s.agentTypes() + "."
	add(s, mcp.Tool{Name: "run", Description: "Start a child for one task, in the background: an agent with text, or a command. " +
		"Returns the task's id at once; start all that can work side by side, then call wait. The child is closed when its task is over." + types}, s.run)
	add(s, mcp.Tool{Name: "spawn", Description: "Start a lasting child with no task: an agent to give several tasks with delegate, " +
		"or a command such as a server. It lives until you close it. For a single task, use run." + types}, s.spawn)
	add(s, mcp.Tool{Name: "delegate", Description: "Give a task to a child that was started with spawn, behind any that it has. " +
		"Returns the task's id at once; get the result with wait."}, s.delegate)
	add(s, mcp.Tool{Name: "cancel", Description: "End a task that has not settled. A child started by run is closed; a lasting one is told to stop."}, s.cancel)
	add(s, mcp.Tool{Name: "restart", Description: "End a child if it runs, and start it again under its name, as a server after an edit. Its open tasks begin again. " +
		`If a child started by run has ended, this runs its task again in the same folder: use it where a message says "shepherd retry".`}, s.restart)
	add(s, mcp.Tool{Name: "close", Description: "End a child and cancel its open tasks. Its results, its output and any work in its worktree stay."}, s.close)
	s.addStackTool()
}

// agentTypes gives names alone: a project's descriptions are its author's words, not ours.
func (s *server) agentTypes() string {
	var names []string
	for _, definition := range s.Catalog().Definitions {
		names = append(names, definition.Name)
	}
	return shorten(strings.Join(names, ", "), maxTypeNames)
}

type childArguments struct {
	Agent    string   `json:"agent,omitempty" jsonschema:"The type of agent. Default, with no command: general-purpose. explore and plan cannot write."`
	Command  []string `json:"command,omitempty" jsonschema:"A program and its arguments, instead of an agent. For a shell line: [\"sh\", \"-c\", LINE]."`
	Label    string   `json:"label,omitempty" jsonschema:"A few words for the person who watches."`
	Cwd      string   `json:"cwd,omitempty" jsonschema:"The folder to start in. Default: yours."`
	Worktree bool     `json:"worktree,omitempty" jsonschema:"Give it a git worktree and branch of its own, so that its edits meet nobody else's. diff and land need this."`
	In       string   `json:"in,omitempty" jsonschema:"Show it in a pane: tmux, tmux-right, tmux-down or zellij. Default: none."`
	Harness  string   `json:"harness,omitempty" jsonschema:"The agent's program: {harnesses}."`
	Model    string   `json:"model,omitempty" jsonschema:"The agent's model, by its harness's name for it."`
	Thinking string   `json:"thinking,omitempty" jsonschema:"off, minimal, low, medium, high, xhigh or max."`
	MaxTurns int      `json:"max_turns,omitempty" jsonschema:"Tell the agent to wrap up after this many model responses."`
	Lead     bool     `json:"lead,omitempty" jsonschema:"Let the agent start children of its own."`
}

func (a childArguments) request(name string) launch.Request {
	if a.Agent == "" && len(a.Command) == 0 {
		a.Agent = agentdef.Default
	}
	return launch.Request{
		Name: name, Label: a.Label, Command: a.Command, Agent: a.Agent, Lead: a.Lead, Dir: a.Cwd, Place: a.In,
		Flags: agentdef.Flags{Harness: a.Harness, Model: a.Model, Thinking: a.Thinking, MaxTurns: a.MaxTurns, Worktree: a.Worktree},
	}
}

type taskArguments struct {
	After    []string `json:"after,omitempty" jsonschema:"Tasks, by id or child's name, that must complete first, or services that must be ready. An agent is given their results."`
	Timeout  string   `json:"timeout,omitempty" jsonschema:"End the task as timed_out after this long, such as 30m. Default: never."`
	Check    string   `json:"check,omitempty" jsonschema:"A shell line, such as npm test, that must pass in the child's folder before the task completes, beside the project's check. A child that still runs gets a few tries to mend a failure; then the task fails with the check's output."`
	Land     bool     `json:"land,omitempty" jsonschema:"Land its worktree's work on the target branch when the task completes."`
	Priority int      `json:"priority,omitempty" jsonschema:"Higher leaves the queue first. Default: 0."`
	Delay    string   `json:"delay,omitempty" jsonschema:"Hold it in the queue this long, such as 10m."`
	Retries  int      `json:"retries,omitempty" jsonschema:"Try it up to this many more times if it fails or times out."`
}

func (a taskArguments) work(text, label string) (session.Work, error) {
	timeout, err := parseSpan("timeout", a.Timeout)
	delay, delayErr := parseSpan("delay", a.Delay)
	return session.Work{
		Text: text, Label: label, Timeout: timeout, After: a.After, Check: a.Check, Land: a.Land, Priority: a.Priority, Delay: delay, Retries: a.Retries,
	}, cmp.Or(err, delayErr)
}

type spawnArguments struct {
	Name string `json:"name" jsonschema:"What to call the child: letters, digits, '.', '_' and '-'."`
	childArguments
	Service   bool     `json:"service,omitempty" jsonschema:"Keep the command running, as a server. A task that has its name in after starts once it is ready."`
	Restart   string   `json:"restart,omitempty" jsonschema:"When to start a service again: no, on-failure (default) or always."`
	Ready     string   `json:"ready,omitempty" jsonschema:"A service is ready once it prints a line that matches this regular expression."`
	ReadyPort int      `json:"ready_port,omitempty" jsonschema:"A service is ready once this port takes connections."`
	After     []string `json:"after,omitempty" jsonschema:"Services that must be ready before this one starts, or tasks that must complete."`
}

func (s *server) spawn(ctx context.Context, a spawnArguments) (string, error) {
	request := a.request(a.Name)
	if a.Service {
		request.Service = &launch.Service{Restart: a.Restart, Ready: a.Ready, ReadyPort: a.ReadyPort, After: a.After}
	} else if a.Restart != "" || a.Ready != "" || a.ReadyPort != 0 || a.After != nil {
		return "", errors.New("restart, ready, ready_port and after need service")
	}
	return s.launch(ctx, request, nil)
}

type runArguments struct {
	Text  string `json:"text,omitempty" jsonschema:"An agent's task. It has none of your context, so say all that it needs and what to report."`
	Name  string `json:"name,omitempty" jsonschema:"What to call the child: letters, digits, '.', '_' and '-'. Default: after its agent or command."`
	From  string `json:"from,omitempty" jsonschema:"A task to run after, in a worktree that starts from that task's work."`
	Stdin string `json:"stdin,omitempty" jsonschema:"A file for the command to read as its standard input. It is copied now."`
	NoTTY bool   `json:"no_tty,omitempty" jsonschema:"Give the command pipes in place of a terminal."`
	childArguments
	taskArguments
}

func (s *server) run(ctx context.Context, a runArguments) (string, error) {
	request := a.request(a.Name)
	request.Stdin, request.NoTTY = a.Stdin, a.NoTTY
	work, err := a.work(a.Text, a.Label)
	switch work.From = a.From; {
	case err != nil:
		return "", err
	case request.Agent != "" && a.Text == "":
		return "", errors.New("nothing to do; give an agent's task as text, or a command")
	case request.Agent == "" && a.Text != "":
		return "", errors.New("text is an agent's task, and a command takes none; leave one of the two out")
	}
	return s.launch(ctx, request, &work)
}

func (s *server) launch(ctx context.Context, request launch.Request, work *session.Work) (string, error) {
	now, err := s.current()
	if err != nil {
		return "", err
	}
	planned, err := now.Plan(ctx, request, work)
	if err != nil {
		return "", err
	}
	launched, err := now.LaunchWithFile(ctx, planned)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("Started %s (%s).", launched.Child.Name, launched.Child.ID)
	if launched.Task != nil {
		text = newTask(*launched.Task)
	}
	notes := strings.Join(append(planned.Plan.Notes(), launched.Warning), "\n")
	return shorten(strings.TrimSpace(text+"\n"+notes), pageSize), nil
}

func newTask(t wire.Task) string {
	return fmt.Sprintf("Task %s: %s. Get its result with wait.", t.ID, present.Verdict(t))
}

type delegateArguments struct {
	Child string `json:"child" jsonschema:"The child's name or id."`
	Text  string `json:"text" jsonschema:"The task. The child has none of your context, so say all that it needs and what to report."`
	Label string `json:"label,omitempty" jsonschema:"A few words for the person who watches."`
	taskArguments
}

func (s *server) delegate(ctx context.Context, a delegateArguments) (string, error) {
	work, err := a.work(a.Text, a.Label)
	if err != nil {
		return "", err
	}
	now, err := s.current()
	if err != nil {
		return "", err
	}
	t, err := now.Delegate(ctx, a.Child, work)
	return strings.TrimSpace(newTask(t) + "\n" + t.Advice), err
}

type cancelArguments struct {
	Task  string   `json:"task,omitempty" jsonschema:"The task's id, or a child's name for its latest task."`
	State []string `json:"state,omitempty" jsonschema:"In place of task: all of yours, and those below, that are queued, created, running or waiting."`
}

func (s *server) cancel(ctx context.Context, a cancelArguments) (string, error) {
	if (a.Task == "") == (len(a.State) == 0) {
		return "", errors.New("give task or state, and not both")
	} else if a.Task == "" {
		return s.cancelIn(ctx, a.State)
	}
	cancelled, err := client.Call(ctx, s.Client, wire.Cancel, wire.Refs{Refs: []string{a.Task}})
	if err != nil || len(cancelled) == 0 {
		return "The task is gone.", err
	}
	return heading(cancelled[0]), nil
}

type closeArguments struct {
	Child string `json:"child" jsonschema:"The child's name or id."`
}

func (s *server) close(ctx context.Context, a closeArguments) (string, error) {
	_, err := client.Call(ctx, s.Client, wire.Close, wire.Selection{Refs: []string{a.Child}})
	return "Closed " + a.Child + ".", err
}

func (s *server) restart(ctx context.Context, a closeArguments) (string, error) {
	now, err := s.current()
	if err != nil {
		return "", err
	}
	reran, err := now.Rerun(ctx, wire.Restart, wire.Selection{Refs: []string{a.Child}}, session.Work{}, nil, "")
	return shorten(strings.Join(append([]string{"Restarted " + a.Child + "."}, reran.Notes...), "\n"), pageSize), err
}
