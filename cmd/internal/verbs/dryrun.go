package verbs

import (
	"cmp"
	"fmt"
	"strings"

	"shepherd/internal/launch"
)

// dryRun is a launch as --dry-run prints it. The environment is only what Shepherd adds.
type dryRun struct {
	Command  []string     `json:"command"`
	Dir      string       `json:"dir"`
	Host     string       `json:"host,omitempty"`
	Slurm    *string      `json:"slurm,omitempty"`
	Env      []string     `json:"env"`
	Branch   string       `json:"branch,omitempty"`
	Target   string       `json:"target,omitempty"`
	Setup    string       `json:"setup,omitempty"`
	Teardown string       `json:"teardown,omitempty"`
	Agent    string       `json:"agent,omitempty"`
	Harness  string       `json:"harness,omitempty"`
	Model    string       `json:"model,omitempty"`
	Thinking string       `json:"thinking,omitempty"`
	MaxTurns int          `json:"maxTurns,omitempty"`
	Files    []dryRunFile `json:"files,omitempty"`
}

type dryRunFile struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

func (in *invocation) showPlan(plan launch.Plan) error {
	view := dryRun{Command: plan.Process.Command, Dir: plan.Process.Dir, Host: launch.Elsewhere(plan.Host), Slurm: plan.Slurm, Env: plan.Added, Setup: plan.Setup, Teardown: plan.Teardown}
	if role := plan.Role; role != nil {
		view.Agent, view.Harness, view.Model, view.Thinking, view.MaxTurns = role.Name, cmp.Or(role.Alias, role.Harness), role.Model, role.Thinking, role.MaxTurns
	}
	if plan.Worktree != nil {
		view.Branch, view.Target = plan.Worktree.Branch, plan.Worktree.Target
	}
	var text strings.Builder
	field := func(name, value string) {
		if value != "" && value != "0" {
			fmt.Fprintf(&text, "%-10s %s\n", name, value)
		}
	}
	field("agent", view.Agent)
	field("harness", view.Harness)
	field("model", view.Model)
	field("thinking", view.Thinking)
	field("max turns", fmt.Sprint(view.MaxTurns))
	if field("host", view.Host); view.Slurm != nil {
		field("slurm", cmp.Or(*view.Slurm, "no options"))
	}
	field("folder", view.Dir)
	field("branch", view.Branch)
	field("target", view.Target)
	field("setup", view.Setup)
	field("teardown", view.Teardown)
	field("command", launch.Words(view.Command).ShellLine())
	for _, entry := range view.Env {
		field("sets", entry)
	}
	for _, file := range plan.Files {
		view.Files = append(view.Files, dryRunFile(file))
		field("writes", file.Name+"\n    "+strings.ReplaceAll(strings.TrimSpace(file.Content), "\n", "\n    "))
	}
	return show(in, view, text.String())
}
