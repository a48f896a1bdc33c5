// Package launch has the two descriptions of how a child starts: the Request
// that its caller made, and the Plan that a host worked out from it.
package launch

import (
	"path/filepath"
	"slices"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/git/worktree"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/pane/mux"
)

// Request is what a caller asked for. It is stored, and never rewritten.
// Empty fields take their defaults.
type Request struct {
	Name string `json:"name,omitempty"`
	// Nameless lets a lasting child take a free name.
	Nameless bool   `json:"-"`
	Label    string `json:"label,omitempty"`
	// Command is the program and its arguments. A surface that names an Agent gives only the extra arguments.
	Command Words          `json:"command"`
	Agent   string         `json:"agent,omitempty"`
	Flags   agentdef.Flags `json:"flags,omitzero"`
	Lead    bool           `json:"lead,omitempty"`
	Wake    bool           `json:"wake,omitempty"`
	Dir     string         `json:"dir"`
	// Env holds the KEY=VALUE of --env, of which only the names are stored, as Overrides.
	Env       Words    `json:"-"`
	Overrides []string `json:"overrides,omitempty"`
	// Size is COLSxROWS, Place a mux.Place, and Deliver "pull" or "type".
	Size     string         `json:"size,omitempty"`
	Place    string         `json:"place,omitempty"`
	Deliver  string         `json:"deliver,omitempty"`
	Branch   string         `json:"branch,omitempty"`
	Base     string         `json:"base,omitempty"`
	Patterns []pane.Pattern `json:"patterns,omitempty"`
	// Stdin is the file that a run's command reads, or "-" for the caller's input. NoTTY gives it pipes in place of a terminal.
	Stdin string `json:"stdin,omitempty"`
	NoTTY bool   `json:"noTty,omitempty"`
	// Host is the ssh destination on which it runs, and SSH the command that reaches that. Dir is then the
	// caller's folder, and There the child's: as a whole path, or until the host has said, relative to its home folder.
	Host  string   `json:"host,omitempty"`
	SSH   []string `json:"ssh,omitempty"`
	There string   `json:"there,omitempty"`
	// Slurm, unless it is nil, makes it a job with these options for sbatch.
	Slurm *string `json:"slurm,omitempty"`
	// Service makes it a child that is meant to keep running.
	Service *Service `json:"service,omitempty"`

	// The rest comes from the caller's settings, definitions and process.
	Role     *agentdef.Role `json:"role,omitempty"`
	Target   mux.Target     `json:"target,omitzero"`
	Terminal pane.Terminal  `json:"terminal,omitzero"`
	// Exe is the shepherd that the child and its holder use.
	Exe        string        `json:"exe"`
	Umask      *int          `json:"umask,omitempty"`
	LogLimit   int64         `json:"logLimit"`
	CloseGrace time.Duration `json:"closeGrace"`
	// Follows means that it starts after other work, which may yet make its folder or its program.
	Follows bool `json:"follows,omitempty"`
	// Unattended marks the command of a run, which must not sit unseen in a pager or at a prompt.
	Unattended bool `json:"unattended,omitempty"`
}

// Harness is the agent program that is asked for, or empty.
func (r Request) Harness() harness.Name {
	if r.Role == nil {
		return ""
	}
	return harness.Name(r.Role.Harness)
}

// Driver is how its harness is driven.
func (r Request) Driver() harness.Driver {
	if r.Role == nil {
		return harness.Driver{}
	}
	return r.Role.Driver()
}

// WantsWorktree reports whether a flag or its role asks for one.
func (r Request) WantsWorktree() bool { return r.Flags.Worktree || r.Role != nil && r.Role.Worktree }

// TakesPrompt reports whether it is an agent that gets its first task on its command line.
func (r Request) TakesPrompt() bool { return r.Harness() != "" && r.Driver().TakesPrompt() }

// HarnessEnv has the variables of its harness file, but for those that --env gave.
func (r Request) HarnessEnv() Words {
	if r.Role == nil {
		return nil
	}
	return home.Without(r.Role.Env, r.Overrides...)
}

// AgentEnv is what the agent itself will have of the caller's environment, behind its wrappers.
func (r Request) AgentEnv(env Words) Words {
	return harness.Behind(r.Command, env.With(r.HarnessEnv()...))
}

// Plan is what a host has worked out from a request, so far.
type Plan struct {
	Request
	// Path is where the program was found.
	Path     string             `json:"path"`
	Cols     int                `json:"cols"`
	Rows     int                `json:"rows"`
	Worktree *worktree.Worktree `json:"worktree,omitempty"`
	// Setup and Teardown are the worktree's shell lines.
	Setup    string `json:"setup,omitempty"`
	Teardown string `json:"teardown,omitempty"`
	// Environment is the key under which the host keeps that. Format 1 had none.
	Environment string `json:"environment,omitempty"`
	// Input is the key under which the host keeps the command's input, and Waiter that of the caller for whom its output waits.
	Input  string `json:"input,omitempty"`
	Waiter string `json:"waiter,omitempty"`
	// Fingerprint has the names in that environment, and salted hashes of their values. Older plans have none.
	Fingerprint string `json:"fingerprint,omitempty"`
	// AgentHome has those of the harness's HomeVariables that were set.
	AgentHome Words `json:"agentHome,omitempty"`
	// Resumed is nil for a first launch or a retry.
	Resumed *Resumed `json:"resumed,omitempty"`
	// Conversation is the one to continue.
	Conversation string         `json:"conversation,omitempty"`
	Trail        *harness.Trail `json:"trail,omitempty"`
	Pane         *mux.Pane      `json:"pane,omitempty"`

	// The rest is worked out anew at each start. Added is what the environment has beyond the caller's.
	Process pane.Spec      `json:"-"`
	Added   []string       `json:"-"`
	Files   []harness.File `json:"-"`
	// Differences say how its worktree will behave unlike the checkout, or a child unlike the one that it replaces.
	Differences []string `json:"-"`
	// Begun is the conversation that the agent will have, if that is known beforehand.
	Begun string `json:"-"`
}

// Account names whose limits the agent would use up in env. It is empty for a command.
func (r Request) Account(env Words) string {
	if r.Harness() == "" {
		return ""
	}
	if Elsewhere(r.Host) != "" {
		return r.Host + ":" + r.Driver().Account(r.AgentEnv(env.Only(r.Overrides)), r.Role.Model)
	}
	return r.Driver().Account(r.AgentEnv(env), r.Role.Model)
}

// Resumed is what a child takes over from the one that it continues.
type Resumed struct {
	// Transcript is that of the plan's Conversation.
	Transcript string `json:"transcript,omitempty"`
	// Prompted says that the command's own prompt has been given.
	Prompted bool `json:"prompted,omitempty"`
}

// WithAgentHome returns env with the harness's folders as they were for this plan, which keeps its account and conversations.
func (p Plan) WithAgentHome(env Words) Words {
	if p.Fingerprint == "" {
		return env // they were not recorded
	}
	return Words(home.Without(env, p.Driver().HomeVariables()...)).With(p.AgentHome...)
}

// Notes tell the caller what differs from what it asked for.
func (p Plan) Notes() []string {
	if p.Role == nil {
		return p.Differences
	}
	return slices.Concat(p.Role.Notes, p.Differences)
}

// WorkDir is the folder that the child starts in.
func (p Plan) WorkDir() string {
	if p.Worktree != nil && p.Worktree.Path != "" {
		return p.Worktree.Dir()
	}
	return p.Dir
}

// WorksWithin reports whether the child starts somewhere in the other's worktree.
func (p Plan) WorksWithin(other Plan) bool {
	dir := p.OnItsHost(p.WorkDir())
	if p.Host != "" && p.Worktree == nil {
		dir = p.There
	}
	within, err := filepath.Rel(other.OnItsHost(other.Worktree.Path), dir)
	return p.Host == other.Host && err == nil && filepath.IsLocal(within)
}
