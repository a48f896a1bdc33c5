package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Request says which agent to launch, in what role.
type Request struct {
	Harness Name
	Program string   // the executable as the user wrote it; default: Harness.Program()
	Args    []string // the user's extra arguments
	Setup   Setup    // from ReadSetup

	Exe    string   // this shepherd, by its absolute path
	Dir    string   // a folder of the child's own, for Launch.Files
	Outbox string   // a folder that a sandbox must let it write
	Env    []string // KEY=VALUE, for the programs that call back
	Path   string   // the child's PATH, with Exe's folder in it

	Child  string
	Lead   bool
	Prompt string // the first message, if any

	Model         string
	Thinking      string // off, minimal, low, medium, high, xhigh or max
	SystemPrompt  string
	ReplacePrompt bool // SystemPrompt takes the place of the harness's own
	// Tools, unless nil, are all that it may use besides Shepherd's own.
	Tools, DisallowedTools []string
	Writable, Readable     []string // folders beyond its workspace
	Isolated               bool

	NewConversation string // a fresh UUID, used where the harness lets one choose
	Resume          string // the conversation to continue instead
}

// A Launch is how to start an agent.
type Launch struct {
	Command      []string `json:"command"`
	Env          []string `json:"env,omitempty"` // to add to the child's environment
	Files        []File   `json:"files,omitempty"`
	Conversation string   `json:"conversation,omitempty"` // if it is known before the start
	Trail        *Trail   `json:"trail,omitempty"`        // for a harness without hooks: pass it to Watch
}

// A File is to be written before the launch. Its name is relative to
// Request.Dir and may hold folders.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

const (
	// argumentLimit leaves room under Linux's 128 KiB for one argument.
	argumentLimit = 100 << 10
	// promptTag keeps a prompt from being read as a flag, a subcommand, a slash
	// command, a shell escape or a file name.
	promptTag      = "[shepherd]"
	thinkingLevels = "off minimal low medium high xhigh max"
	// childVerbs are the calls that need no approval, in the shell and over MCP.
	childVerbs = "done send ask reply inbox status"
	serverName = "shepherd"
)

// A plan is a Launch in the making.
type plan struct {
	Request
	Launch
	limits limits
}

// Plan works out a launch. It touches nothing outside its arguments.
func Plan(request Request) (Launch, error) {
	name, err := Parse(string(request.Harness))
	if err != nil {
		return Launch{}, err
	}
	p := &plan{Request: request}
	p.Thinking = strings.ToLower(p.Thinking)
	if p.Thinking != "" && !among(p.Thinking, thinkingLevels) {
		return Launch{}, fmt.Errorf("no thinking level %q; use one of: %s", request.Thinking, thinkingLevels)
	}
	if p.Prompt != "" && !strings.HasPrefix(p.Prompt, promptTag) {
		p.Prompt = promptTag + " " + p.Prompt
	}
	p.limits = parseLimits(p.Tools, p.DisallowedTools)
	p.add(cmp.Or(p.Program, name.Program()))
	switch name {
	case Pi:
		err = p.pi()
	case Claude:
		err = p.claude()
	case Codex:
		err = p.codex()
	}
	if err != nil {
		return Launch{}, err
	}
	return p.Launch, nil
}

func (p *plan) add(args ...string) { p.Command = append(p.Command, args...) }

// option adds a flag and its value, if there is a value.
func (p *plan) option(flag, value string) {
	if value != "" {
		p.add(flag, value)
	}
}

// file adds a file to the launch and returns its path.
func (p *plan) file(name, content string) string {
	p.Files = append(p.Files, File{name, content})
	return filepath.Join(p.Dir, name)
}

// finish adds the user's arguments and then the first prompt.
func (p *plan) finish(prompt string) {
	p.add(p.Args...)
	if prompt == "" {
		return
	}
	if !slices.Contains(p.Args, "--") {
		p.add("--")
	}
	p.add(prompt)
}

func fitsArgument(text string) bool {
	return len(text) <= argumentLimit && !strings.Contains(text, "\x00") && utf8.ValidString(text)
}

// asArgument returns text, or if no argument can hold it, its start and the
// path of a file that has it all.
func (p *plan) asArgument(text, name string, canRead bool) (string, error) {
	if fitsArgument(text) {
		return text, nil
	}
	if !canRead {
		return "", fmt.Errorf("%s takes a text over %d KiB, or one that is not plain UTF-8, only from a file, and this role cannot read files; shorten it, or allow Read",
			p.Harness, argumentLimit>>10)
	}
	start := strings.ReplaceAll(clip(text, 2<<10), "\x00", "")
	return fmt.Sprintf("%s\n\n%s This text is cut short. Before anything else, read all %d bytes of it in %s", start, promptTag, len(text), p.file(name, text)), nil
}

// clip returns at most limit bytes of text, as valid UTF-8.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// instructions is what to add to the harness's system prompt.
func (p *plan) instructions() string {
	if p.ReplacePrompt || p.SystemPrompt == "" {
		return p.briefing()
	}
	return p.briefing() + "\n" + p.SystemPrompt
}

func (p *plan) replacesPrompt() bool { return p.ReplacePrompt && p.SystemPrompt != "" }

func (p *plan) briefing() string {
	text := fmt.Sprintf(`# Shepherd

You are %q, an agent run by Shepherd. Tasks, questions and replies reach you as messages that start with [shepherd].
Answer with the tools of the MCP server "shepherd" (done, ask, reply, send, inbox, status), or with the same commands in the shell:

- shepherd done --task ID 'RESULT' settles a task. Ending your turn does not, and whoever gave you the task sees only RESULT, so make it complete. Add --status failed or --status blocked if you could not do it.
- shepherd ask parent 'QUESTION' asks whoever gave you the task; another agent's name works too. Do not pass --wait and do not poll: end your turn, and the reply will wake you.
- shepherd reply ID 'ANSWER' answers a question put to you. Nothing else does.

Prefer the tools. In the shell, run each as a command of its own, with no $(...), so that it needs no approval.
`, p.Child)
	if p.Lead {
		text += "\nYou lead other agents: start them with the tools run, spawn and delegate, collect their results with wait, and answer their questions with reply.\n"
	}
	return text
}

// An mcpServer is a stdio server, in the form that all three harnesses take.
type mcpServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

func (p *plan) server() mcpServer {
	server := mcpServer{Command: p.Exe, Args: []string{mcpVerb}, Env: map[string]string{}}
	for _, entry := range p.Request.Env {
		key, value, _ := strings.Cut(entry, "=")
		server.Env[key] = value
	}
	return server
}

// encode is for values of this package's own, which always have a JSON form.
func encode[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}
