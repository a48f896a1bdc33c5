package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

const (
	defaultCols, defaultRows = 120, 40
	maxSide                  = 1000
)

// Order is a launch as the caller words it. Empty fields take their defaults.
type Order struct {
	Name, Label string
	// Command is the program and its arguments, or with Agent, extra arguments.
	Command []string
	Agent   string
	agentdef.Flags
	Lead, Wake bool

	Cwd string
	// Env holds KEY=VALUE.
	Env []string
	// Size is COLSxROWS, Place a mux.Place, and Deliver "pull" or "type".
	Size, Place, Deliver string
	Branch, Base         string
	Patterns             []pane.Pattern

	// Work makes it a run. Its text is an agent's task, and is empty for a command.
	Work *Work
}

// Draft is an order that has been checked and worked out, and not yet sent.
type Draft struct {
	Request wire.LaunchRequest
	// Preview is the launch, with a stand-in for the child's id.
	Preview launch.Launch
	// Notes tell the caller what differs from what it asked for.
	Notes []string
}

// Draft checks an order and changes nothing. Every fault in it is one of usage.
func (s Session) Draft(ctx context.Context, order Order) (Draft, error) {
	draft, err := s.draft(ctx, order)
	if _, known := errors.AsType[*wire.Error](err); err != nil && !known {
		err = wire.Misuse("%v", err)
	}
	return draft, err
}

// Launch starts or queues a draft's child.
func (s Session) Launch(ctx context.Context, draft Draft) (wire.Launched, error) {
	return client.Call(ctx, s.Client, wire.Launch, draft.Request)
}

func (s Session) draft(ctx context.Context, order Order) (d Draft, err error) {
	if order.Name != "" || order.Work == nil {
		if err := tasks.CheckName(order.Name); err != nil {
			return d, err
		}
	}
	q := &d.Request
	q.Limits = s.limits(order.Work != nil && !order.Work.Urgent)
	if q.Env, q.Plan.Overrides, err = environment(order.Env); err != nil {
		return d, err
	}
	if err := s.planTerminal(&q.Plan, order); err != nil {
		return d, err
	}
	if err := s.planProgram(ctx, &d, order); err != nil {
		return d, err
	}
	if q.Child, err = s.childSpec(q.Plan, order); err != nil {
		return d, err
	}
	name := cmp.Or(order.Name, q.Child.NameHint)
	if order.Worktree || q.Plan.Role != nil && q.Plan.Role.Worktree {
		planned, err := worktree.Plan(q.Plan.Dir, name, order.Branch, order.Base)
		if err != nil {
			return d, err
		}
		q.Plan.Worktree = &planned
	} else if order.Branch != "" || order.Base != "" {
		return d, errors.New("--branch and --base need --worktree")
	}
	birth := launch.Birth{Home: s.Home, ID: "ID", Name: name, Herd: s.Herd, Env: q.Env}
	if order.Work != nil {
		q.Task = new(s.taskSpec(*order.Work))
		if order.Agent == "" {
			q.Task.Text, q.Task.ByExit, q.Task.AtLaunch = ShellLine(order.Command), true, true
			q.Plan.Unattended = q.Plan.Harness() == ""
		} else if q.Plan.Harness() != "" {
			q.Task.AtLaunch, birth.Prompt = true, q.Task.Text
		}
		if err := tasks.CheckText("task", q.Task.Text); err != nil {
			return d, wire.Fail(wire.StatusOf(err), "%v", err)
		}
	}
	d.Preview, err = q.Plan.WorkOut(birth)
	return d, err
}

// environment is the caller's, without its identity and with the overrides, whose names it also returns.
func environment(overrides []string) (env launch.Words, names []string, err error) {
	for _, override := range overrides {
		name, _, ok := strings.Cut(override, "=")
		if !ok || name == "" {
			return nil, nil, wire.Misuse("--env takes KEY=VALUE, not %q", override)
		}
		names = append(names, name)
	}
	return launch.Override(home.Anonymous(os.Environ()), overrides), names, nil
}

func (s Session) planTerminal(plan *launch.Plan, order Order) (err error) {
	plan.LogLimit, plan.CloseGrace, plan.Patterns = s.Settings.LogLimit, s.Settings.CloseGrace, order.Patterns
	plan.Umask = launch.OwnUmask()
	if plan.Exe, err = os.Executable(); err != nil {
		return err
	}
	if plan.Dir, err = s.folder(order.Cwd); err != nil {
		return err
	}
	if plan.Cols, plan.Rows, err = parseSize(order.Size); err != nil {
		return err
	}
	plan.Target, err = Target(order.Place)
	return err
}

// Target finds where a pane in the named place would open for this caller.
func Target(place string) (mux.Target, error) {
	parsed, err := mux.ParsePlace(place)
	if err != nil {
		return mux.Target{}, wire.Misuse("%v", err)
	}
	return mux.Capture(parsed, os.Environ())
}

func (s Session) folder(cwd string) (string, error) {
	dir := filepath.Clean(cwd)
	if !filepath.IsAbs(cwd) {
		if s.Dir == "" {
			return "", errors.New("the working folder was deleted; change to another, or pass --cwd with a full path")
		}
		dir = filepath.Join(s.Dir, cwd)
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("no folder %q", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%q is not a folder", dir)
	}
	return dir, nil
}

func parseSize(size string) (cols, rows int, err error) {
	if size == "" {
		return defaultCols, defaultRows, nil
	}
	width, height, _ := strings.Cut(size, "x")
	cols, colsErr := strconv.Atoi(width)
	rows, rowsErr := strconv.Atoi(height)
	if colsErr != nil || rowsErr != nil || min(cols, rows) < 1 || max(cols, rows) > maxSide {
		return 0, 0, fmt.Errorf("--size takes COLSxROWS, each from 1 to %d, not %q", maxSide, size)
	}
	return cols, rows, nil
}

func (s Session) childSpec(plan launch.Plan, order Order) (tasks.ChildSpec, error) {
	spec := tasks.ChildSpec{
		Name: order.Name, NameHint: filepath.Base(plan.Command[0]), MaxDepth: s.Settings.MaxDepth,
		Profile: tasks.Profile{Label: order.Label, Harness: string(plan.Harness()), Wake: order.Wake},
	}
	if role := plan.Role; role != nil {
		spec.Agent, spec.NameHint = role.Name, cmp.Or(role.Name, spec.NameHint)
		spec.Typed, spec.MaxTurns, spec.GraceTurns = true, role.MaxTurns, s.Settings.GraceTurns
	}
	switch order.Deliver {
	case "":
	case "pull", "type":
		spec.Typed = order.Deliver == "type"
	default:
		return spec, fmt.Errorf("--deliver takes pull or type, not %q", order.Deliver)
	}
	return spec, nil
}

// planProgram settles what runs: a plain command, or a role's harness or command.
func (s Session) planProgram(ctx context.Context, d *Draft, order Order) (err error) {
	plan := &d.Request.Plan
	plan.Command, plan.Lead = order.Command, order.Lead
	path, _ := d.Request.Env.Lookup("PATH")
	search := programSearch{path: path, dir: plan.Dir, self: plan.Exe}
	var definition agentdef.Definition
	_, isHarness := harness.Detect(order.Command)
	switch {
	case order.Agent != "":
		var note string
		if definition, note, err = s.Catalog().Find(order.Agent); err != nil {
			return err
		} else if note != "" {
			d.Notes = append(d.Notes, note)
		}
	case len(order.Command) == 0:
		return errors.New("nothing to start; give a command after --, or --agent TYPE")
	case order.Harness != "":
		return errors.New("--harness needs --agent TYPE, such as --agent general-purpose")
	case isHarness:
		definition.Command, order.Command = order.Command, nil
	case order.Model != "" || order.Thinking != "" || order.MaxTurns != 0:
		return errors.New("--model, --thinking and --max-turns are for agents, and this is a plain command")
	default:
		plan.Path, err = search.find(plan.Command[0])
		return err
	}
	parent, err := client.Call(ctx, s.Client, wire.WhoAmI, wire.None{})
	if err != nil {
		return wire.Fail(wire.StatusOf(err), "%v", err)
	}
	request := agentdef.Request{
		Definition: definition, Flags: order.Flags, Harness: s.Settings.Harness, Installed: search.firstHarness(),
		Home: string(s.Home), Project: s.Settings.Project.Root,
	}
	// A command line chooses its own model.
	if order.Agent != "" {
		request.Parent = agentdef.Parent{Harness: parent.Harness, Model: parent.Model, Thinking: parent.Thinking}
	}
	role, err := agentdef.Resolve(request)
	if err != nil {
		return err
	}
	d.Notes, plan.Role = append(d.Notes, role.Notes...), &role
	if plan.Command = append(launch.Words{}, role.Command...); role.Command == nil {
		plan.Command = launch.Words{plan.Harness().Program()}
	}
	plan.Command = append(plan.Command, order.Command...)
	plan.Path, err = search.find(plan.Command[0])
	return err
}
