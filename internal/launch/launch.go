package launch

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/home"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
)

// ReviveVerb is what a holder runs to bring the daemon back: _revive HOME [KEY=VALUE...].
const ReviveVerb = "_revive"

// promptVar names the file with the prompt of a role that is a plain command.
const promptVar = "SHEPHERD_PROMPT_FILE"

// Birth is what is known of a child only when it starts.
type Birth struct {
	Home           home.Home
	ID, Name, Herd string
	Env            Words
	// Prompt is an agent's first message.
	Prompt string
}

// Launch is a plan worked out in full.
type Launch struct {
	Spec pane.Spec
	// Added is what the child's environment has beyond its caller's.
	Added     []string
	Files     []harness.File
	MemoryDir string
	// Conversation is the agent's, if it is known beforehand.
	Conversation string
	Trail        *harness.Trail
}

// WorkOut reads the user's agent settings, and changes nothing.
func (p Plan) WorkOut(b Birth) (Launch, error) {
	dir := b.Home.Child(b.ID)
	bin := filepath.Join(dir, binFolder)
	path := bin
	if inherited, _ := b.Env.Lookup("PATH"); inherited != "" {
		path += string(os.PathListSeparator) + inherited
	}
	identity := []string{
		home.HomeVar + "=" + string(b.Home), home.HerdVar + "=" + b.Herd,
		home.ChildVar + "=" + b.Name, home.OutboxVar + "=" + b.Home.Outbox(b.ID),
	}
	l := Launch{
		Spec: pane.Spec{
			Command: p.Command, Path: p.Path, Dir: p.WorkDir(), Cols: p.Cols, Rows: p.Rows, Umask: p.Umask,
			LogLimit: p.LogLimit, CloseGrace: p.CloseGrace, Patterns: p.Patterns, DetectPrompts: p.Unattended,
			Revive: append([]string{p.Exe, ReviveVerb, string(b.Home)}, sessionVariables(b.Env)...),
		},
		Added: append([]string{"PATH=" + path, "PWD=" + p.WorkDir()}, identity...),
	}
	env := home.Without(b.Env, promptVar)
	switch {
	case p.Unattended:
		for _, name := range []string{"PAGER", "GIT_PAGER", "MANPAGER"} {
			if !slices.Contains(p.Overrides, name) {
				l.Added = append(l.Added, name+"=cat")
			}
		}
	case p.Harness() != "":
		env = harness.Disown(env)
		if err := p.asAgent(&l, b, harness.Request{Exe: filepath.Join(bin, "shepherd"), Env: identity, Path: path}); err != nil {
			return Launch{}, err
		}
	case p.Role != nil:
		l.Files, l.MemoryDir = []harness.File{{Name: "prompt.md", Content: p.Role.Prompt}}, p.Role.MemoryDir
		l.Added = append(l.Added, promptVar+"="+filepath.Join(dir, agentFolder, "prompt.md"))
	}
	l.Spec.Env = Override(env, l.Added)
	return l, nil
}

func (p Plan) asAgent(l *Launch, b Birth, request harness.Request) (err error) {
	role := p.Role
	if request.Setup, err = harness.ReadSetup(p.Harness(), b.Env, p.WorkDir()); err != nil {
		return err
	}
	request.Harness, request.Program, request.Args = p.Harness(), p.Command[0], p.Command[1:]
	request.Dir, request.Outbox = filepath.Join(b.Home.Child(b.ID), agentFolder), b.Home.Outbox(b.ID)
	request.Child, request.Lead, request.Prompt = b.Name, p.Lead, b.Prompt
	request.Model, request.Thinking = role.Model, role.Thinking
	request.SystemPrompt, request.ReplacePrompt = role.Prompt, role.ReplacePrompt
	request.Tools, request.DisallowedTools, request.Isolated = role.Tools, role.DisallowedTools, role.Isolated
	if request.Resume = p.Conversation; request.Resume == "" {
		request.NewConversation = newUUID()
	}
	if l.MemoryDir = role.MemoryDir; role.MemoryDir != "" && role.MemoryReadOnly {
		request.Readable = []string{role.MemoryDir}
	} else if role.MemoryDir != "" {
		request.Writable = []string{role.MemoryDir}
	}
	agent, err := harness.Plan(request)
	l.Spec.Command, l.Added = agent.Command, append(l.Added, agent.Env...)
	l.Files, l.Conversation, l.Trail = agent.Files, agent.Conversation, agent.Trail
	return err
}

// Override returns environ with each KEY=VALUE of changes in place of the old one.
func Override(environ, changes []string) Words {
	for _, change := range changes {
		name, _, _ := strings.Cut(change, "=")
		environ = append(home.Without(environ, name), change)
	}
	return environ
}

// sessionVariables are what a revived daemon needs for git and the notify
// command to work. None of them is a secret.
func sessionVariables(env Words) (kept []string) {
	for _, name := range []string{
		"HOME", "USER", "LANG", "TMPDIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS",
	} {
		if value, ok := env.Lookup(name); ok {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
