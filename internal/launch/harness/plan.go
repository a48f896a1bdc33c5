package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

// A Request says which agent to launch, in what role.
type Request struct {
	Harness     Name
	Description *Description // if the harness has no code
	Wrapper     []string     // the words before Program
	Program     string       // the executable as the user wrote it; default: the harness's own
	Args        []string     // the user's extra arguments
	Setup       Setup        // from ReadSetup

	Exe    string   // this shepherd, by its absolute path
	Dir    string   // a folder of the child's own, for Launch.Files
	Outbox string   // a folder that a sandbox must let it write
	Env    []string // KEY=VALUE, for the programs that call back
	Path   string   // the child's PATH, with Exe's folder in it

	Child  string
	Lead   bool
	Prompt string // the first message, if any

	Model         string
	ModelOptional bool   // Model is left out if the user has no access to it
	Thinking      string // off, minimal, low, medium, high, xhigh or max
	SystemPrompt  string
	ReplacePrompt bool // SystemPrompt takes the place of the harness's own
	// Tools, unless nil, are all that it may use besides Shepherd's own.
	Tools, DisallowedTools []string
	Writable, Readable     []string // folders beyond its workspace
	Isolated               bool
	Extras                 Extras

	NewConversation string // a fresh UUID, used where the harness lets one choose
	Resume          string // the conversation to continue instead
	Transcript      string // that of Resume, if it is known
	// Again says that Args have been run before, and Prompted that a prompt in them arrived. Resume implies both.
	Again, Prompted bool
}

// ReadSetup reads the settings that the harness would load in cwd, given environ and the user's arguments.
func ReadSetup(name Name, environ []string, cwd string, args ...string) (setup Setup, err error) {
	now := time.Now()
	h := name.description()
	if h.Syntax != nil {
		args = h.Syntax.Spaced(args)
		cwd = moveTo(cwd, h.Syntax.Value(args, strings.Fields(h.Syntax.Folder)...))
	}
	if h.ReadSetup != nil {
		setup, err = h.ReadSetup(Disown(environ), cwd)
	}
	if h.ReadArguments != nil && err == nil {
		err = h.ReadArguments(&setup, args, cwd)
	}
	setup.At = now
	return setup, err
}

const thinkingLevels = "off minimal low medium high xhigh max"

// Plan works out a launch. It touches nothing outside its arguments.
func Plan(request Request) (Launch, error) {
	h, b := Driver{request.Harness, request.Description}.harness(), request.builder()
	if h.Build == nil {
		return Launch{}, fmt.Errorf("no harness named %q; use %s", request.Harness, Catalog{}.Choices())
	}
	if b.Thinking != "" && !slices.Contains(strings.Fields(thinkingLevels), b.Thinking) {
		return Launch{}, fmt.Errorf("no thinking level %q; use one of: %s", request.Thinking, thinkingLevels)
	}
	if err := cmp.Or(checkLimits(h, b), checkExtras(h, b)); err != nil {
		return Launch{}, err
	}
	if h.Syntax != nil && (request.Resume != "" || request.Prompted) {
		b.Args = h.Syntax.Lasting(b.Args)
	}
	if request.ModelOptional && b.Model != "" && h.Offers != nil && !h.Offers(b.Setup, b.Model) {
		b.Note("%s has no key for a provider of the model %s, so it uses its default; pass --model to choose one", b.Harness, b.Model)
		b.Model, b.ModelLeftOut = "", true
	}
	if err := checkScriptsFlags(request); err != nil {
		return Launch{}, err
	}
	b.Add(request.Wrapper...)
	b.Add(cmp.Or(request.Program, h.Program))
	b.Patterns = h.Patterns
	if err := h.Build(b); err != nil {
		return Launch{}, err
	}
	return b.Launch, nil
}

// checkScriptsFlags holds the flags that a script is given to the role, as it may pass them on to the agent.
func checkScriptsFlags(r Request) error {
	command := append(slices.Clone(r.Wrapper), r.Program)
	if _, known := Detect(command); known || len(r.Wrapper) == 0 {
		return nil
	}
	r.Wrapper, r.Program, r.Args = nil, "", slices.Concat(command[1:], r.Args)
	_, err := Plan(r)
	return err
}

// Opens reports whether arguments hold a first prompt, or choose a conversation.
func (d Driver) Opens(args []string) bool {
	syntax := d.harness().Syntax
	return syntax != nil && len(syntax.Lasting(args)) < len(args)
}

// builder works out what is the same for every harness.
func (r Request) builder() *adapter.Builder {
	b := &adapter.Builder{
		Harness: string(r.Harness), Args: r.Args, Setup: r.Setup,
		Exe: r.Exe, Dir: r.Dir, Outbox: r.Outbox, Path: r.Path, Server: r.server(),
		Prompt: r.Prompt, Instructions: r.briefing(), Briefing: r.briefing(),
		Model: r.Model, Thinking: strings.ToLower(r.Thinking), Limits: adapter.ParseLimits(r.Tools, r.DisallowedTools),
		Writable: r.Writable, Readable: r.Readable, Lead: r.Lead, Isolated: r.Isolated, Extras: r.Extras,
		NewConversation: r.NewConversation, Resume: r.Resume, Transcript: r.Transcript, Again: r.Again,
	}
	if r.Prompt != "" && !strings.HasPrefix(r.Prompt, adapter.PromptTag) {
		b.Prompt = adapter.PromptTag + " " + r.Prompt
	}
	if r.ReplacePrompt {
		b.SystemPrompt = r.SystemPrompt
	} else if r.SystemPrompt != "" {
		b.Instructions += "\n" + r.SystemPrompt
	}
	return b
}

func (r Request) briefing() string {
	ways, advice := `the tools of the MCP server "shepherd" (done, ask, reply, send, inbox, status), or with the same commands in the shell`, "Prefer the tools. In the shell, run"
	lead := "the tools run, spawn and delegate"
	if r.Description != nil {
		ways, advice, lead = "these commands, in your shell", "Run", "shepherd run, spawn and delegate (see shepherd help)"
	}
	text := fmt.Sprintf(`# Shepherd

You are %q, an agent run by Shepherd. Tasks, questions and replies reach you as messages that start with [shepherd].
Answer with %s:

- shepherd done --task ID 'RESULT' settles a task. Ending your turn does not, and whoever gave you the task sees only RESULT, so make it complete. Add --status failed or --status blocked if you could not do it.
- shepherd ask parent 'QUESTION' asks whoever gave you the task; another agent's name works too. Do not pass --wait and do not poll: end your turn, and the reply will wake you.
- shepherd reply ID 'ANSWER' answers a question put to you. Nothing else does.

%s each as a command of its own, with no $(...), so that it needs no approval.
`, r.Child, ways, advice)
	if r.Lead {
		text += "\nYou lead other agents: start them with " + lead + ", collect their results with wait, answer their questions with reply, and bring the work of their worktrees home with diff and land.\n"
	}
	return text
}

func (r Request) server() adapter.MCPServer {
	server := adapter.MCPServer{Command: r.Exe, Args: []string{adapter.MCPVerb}, Env: map[string]string{}}
	for _, entry := range r.Env {
		key, value, _ := strings.Cut(entry, "=")
		server.Env[key] = value
	}
	return server
}

// CanWrite reports whether a role with these restrictions has a tool that
// changes files, other than the shell.
func CanWrite(tools, disallowed []string) bool {
	return adapter.ParseLimits(tools, disallowed).CanWrite()
}

// checkLimits refuses what no harness can enforce, and denials of a part of a
// tool unless this one can.
func checkLimits(h *adapter.Harness, b *adapter.Builder) error {
	for _, t := range b.Limits.Allowed {
		if t.Scoped() && (t.AgentTypes() == nil || !h.TakesExtras) {
			return b.Cannot("allow only "+string(t), "allow the whole tool, or leave it out")
		}
	}
	for _, t := range b.Limits.Denied {
		server, _, isMCP := t.MCP()
		switch {
		case t.Scoped() && !h.DeniesToolParts:
			able := slices.DeleteFunc(Names(), func(n Name) bool { return !n.description().DeniesToolParts })
			return b.Cannot("deny only "+string(t), "deny the whole tool, or use the "+joinWithOr(able)+" harness")
		case t == "*" || isMCP && (server == adapter.ServerName || strings.Contains(server, "*")):
			return b.Cannot("deny "+string(t)+" and still let the agent report to Shepherd", "list what it may use under tools instead")
		}
	}
	return nil
}

// checkExtras refuses what may be a guard, and is lost on a harness that lacks it.
func checkExtras(h *adapter.Harness, b *adapter.Builder) error {
	const wayOut = "remove that from the definition, or pass --harness claude"
	switch extras := b.Extras; {
	case h.TakesExtras:
	case extras.Hooks != nil:
		return b.Cannot("run a definition's hooks", wayOut)
	case extras.MCPServers != nil:
		return b.Cannot("start a definition's mcpServers", wayOut)
	case extras.Restricts():
		return b.Cannot("enforce permissionMode: "+extras.PermissionMode, wayOut)
	case extras.PermissionMode != "":
		b.Note("%s keeps its own permissions, so permissionMode has no effect", b.Harness)
	}
	return nil
}
