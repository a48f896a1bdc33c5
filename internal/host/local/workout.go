package local

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
)

// promptVar names the file with the prompt of a role that is a plain command.
const promptVar = "SHEPHERD_PROMPT_FILE"

// workOut adds to a plan all that its holder runs. It reads the user's agent settings, and changes nothing.
func (c child) workOut(p launch.Plan, who host.Identity, env launch.Words) (launch.Plan, error) {
	env = env.With(p.HarnessEnv()...)
	path := c.pathBefore(env)
	identity := c.identity(who)
	p.Process = pane.Spec{
		Command: p.Command, Path: p.Path, Dir: p.WorkDir(), Cols: p.Cols, Rows: p.Rows, Umask: p.Umask,
		LogLimit: p.LogLimit, CloseGrace: p.CloseGrace, Patterns: p.Patterns, DetectPrompts: p.Unattended,
		Revive: c.revival(c.exe(), env), Terminal: c.remembering(p.Terminal),
	}
	p.Added = slices.Concat([]string{"PATH=" + path, "PWD=" + p.WorkDir()}, identity, c.worktreeVariables(p))
	env = home.Without(env, promptVar)
	switch {
	case p.Unattended:
		for _, name := range []string{"PAGER", "GIT_PAGER", "MANPAGER"} {
			if !slices.Contains(p.Overrides, name) {
				p.Added = append(p.Added, name+"=cat")
			}
		}
	case p.Harness() != "":
		env = harness.Disown(env)
		behind := p.AgentEnv(env)
		if _, has := behind.Lookup("PATH"); has {
			path = c.pathBefore(behind)
		}
		agent, err := c.planAgent(p, behind, harness.Request{Env: identity, Path: path, Child: who.Name, Prompt: who.Prompt})
		if err != nil {
			return p, err
		}
		p.Added = append(p.Added, agent.Env...)
		p.Process.Command = harness.Restore(agent.Command, launch.Words(p.Added).With("PATH="+path))
		p.Added, p.Differences = append(p.Added, home.Without(p.HarnessEnv(), variableNames(p.Added)...)...), slices.Concat(p.Differences, agent.Notes)
		if agent.ModelLeftOut {
			p.Role = new(*p.Role)
			p.Role.Model = ""
		}
		p.Files, p.Begun, p.Trail = agent.Files, agent.Conversation, agent.Trail
		if p.Patterns == nil {
			p.Process.Patterns = agent.Patterns
		}
	case p.Role != nil:
		p.Files = []harness.File{{Name: "prompt.md", Content: p.Role.Prompt}}
		p.Added = append(p.Added, promptVar+"="+filepath.Join(c.dir, agentFolder, "prompt.md"))
	}
	p.Process.Env = env.With(p.Added...)
	return p, nil
}

// pathBefore puts the child's own shepherd ahead of an environment's PATH.
func (c child) pathBefore(env launch.Words) string {
	path := filepath.Dir(c.exe())
	if inherited, _ := env.Lookup("PATH"); inherited != "" {
		path += string(os.PathListSeparator) + inherited
	}
	return path
}

func variableNames(env []string) (names []string) {
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

func (c child) identity(who host.Identity) []string {
	return []string{
		home.HomeVar + "=" + string(c.home), home.HerdVar + "=" + who.Herd,
		home.ChildVar + "=" + who.Name, home.OutboxVar + "=" + c.home.Outbox(c.id),
	}
}

// revival is the command with which a holder brings the daemon back.
func (c child) revival(exe string, env launch.Words) []string {
	if c.home.IsGuest() {
		return nil
	}
	return append([]string{exe, ReviveVerb, string(c.home)}, sessionVariables(env)...)
}

func (c child) planAgent(p launch.Plan, env launch.Words, request harness.Request) (_ harness.Launch, err error) {
	role := p.Role
	request.Harness, request.Description = p.Harness(), role.Description
	request.Wrapper, request.Program, request.Args = p.Command[:role.Wrapper], p.Command[role.Wrapper], p.Command[role.Wrapper+1:]
	if request.Setup, err = harness.ReadSetup(p.Harness(), env, harness.FolderBehind(p.Command, p.WorkDir()), request.Args...); err != nil {
		return harness.Launch{}, err
	}
	request.Exe, request.Dir, request.Outbox = c.exe(), filepath.Join(c.dir, agentFolder), c.home.Outbox(c.id)
	request.Lead, request.Model, request.Thinking = p.Lead, role.Model, role.Thinking
	request.ModelOptional, request.Extras = role.ModelOptional, role.Extras
	request.SystemPrompt, request.ReplacePrompt = role.Prompt, role.ReplacePrompt
	request.Tools, request.DisallowedTools, request.Isolated = role.Tools, role.DisallowedTools, role.Isolated
	if request.Resume = p.Conversation; request.Resume == "" {
		request.NewConversation = newUUID()
	}
	if r := p.Resumed; r != nil {
		request.Again, request.Prompted, request.Transcript = true, r.Prompted, r.Transcript
	}
	if role.MemoryDir != "" && role.MemoryReadOnly {
		request.Readable = []string{role.MemoryDir}
	} else if role.MemoryDir != "" {
		request.Writable = []string{role.MemoryDir}
	}
	return harness.Plan(request)
}

// sessionVariables are what a revived daemon needs for git and the notify
// command to work. None of them is a secret.
func sessionVariables(env launch.Words) (kept []string) {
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
