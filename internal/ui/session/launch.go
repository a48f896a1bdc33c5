package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

// Plan checks a request, adds what follows from the caller's settings, and has
// the host work it out. Work makes it a run, and has a text only for an agent.
// It changes nothing, and every fault that it finds is one of usage.
func (s Session) Plan(ctx context.Context, request launch.Request, work *Work) (wire.LaunchRequest, error) {
	var planned wire.LaunchRequest
	err := s.withHost(ctx, request, func(request launch.Request) (err error) {
		planned, err = s.plan(ctx, request, work)
		if _, known := errors.AsType[*wire.Error](err); err != nil && !known && !errors.Is(err, pane.ErrUnreachable) {
			err = wire.Misuse("%v", err)
		}
		return err
	})
	return planned, err
}

// Launch starts or queues a planned child.
func (s Session) Launch(ctx context.Context, planned wire.LaunchRequest) (wire.Launched, error) {
	return client.Call(ctx, s.Client, wire.Launch, planned)
}

func (s Session) plan(ctx context.Context, request launch.Request, work *Work) (q wire.LaunchRequest, err error) {
	if request.Flags.Harness != "" && request.Agent == "" {
		choice, err := s.Harnesses().Find(request.Flags.Harness)
		repeats := err == nil && len(request.Command) > 0 && request.Command[0] == choice.Command[0]
		if _, isAgent := harness.Detect(request.Command); isAgent || repeats {
			return q, errors.New("--harness and the command both name the program; after --, give only its arguments")
		}
		request.Agent = agentdef.Default
	}
	if request.Name != "" || work == nil && !request.Nameless {
		if err := tasks.CheckName(request.Name); err != nil {
			return q, err
		}
	}
	q.Limits, q.Lasting = s.limits(work != nil && !work.Urgent && !work.Lasting), work != nil && work.Lasting
	if work != nil && (work.Land || work.From != "") {
		if request.Flags.Worktree = true; work.From != "" && request.Base != "" {
			return q, errors.New("--from and --base both say where the worktree starts; give one")
		}
	}
	if q.Env, request.Overrides, err = environment(request.Env); err != nil {
		return q, err
	}
	folder := request.Dir
	if err := s.addSurroundings(&request); err != nil {
		return q, err
	}
	if err := s.addRole(ctx, &request, q.Env); err != nil {
		return q, err
	}
	s.chooseFolderThere(&request, folder)
	if q.Child, err = s.childSpec(request); err != nil {
		return q, err
	}
	if q.Child.Service, err = serviceOf(request); err != nil {
		return q, err
	}
	request.Follows = work != nil && (work.After != nil || work.From != "" || work.Delay > 0) || request.Service != nil && request.Service.After != nil
	if err := s.checkPipes(&request); err != nil {
		return q, err
	}
	q.Child.Account = request.Account(q.Env)
	q.Child.Zone, _ = q.Env.Lookup("TZ")
	who := host.Identity{Name: cmp.Or(request.Name, q.Child.NameHint), Herd: s.Herd}
	if work != nil {
		q.Task = new(s.taskSpec(*work))
		if request.Agent == "" && !work.Lasting {
			q.Task.Text, q.Task.ByExit, q.Task.AtLaunch = request.Command.ShellLine(), true, true
			request.Unattended = request.Harness() == ""
		} else if request.TakesPrompt() {
			q.Task.AtLaunch, who.Prompt = true, q.Task.Text
		}
		if err := tasks.CheckText("task", q.Task.Text); err != nil {
			return q, wire.Fail(wire.StatusOf(err), "%v", err)
		}
	}
	if q.Plan, err = s.Host.Plan(ctx, request, who, q.Env); err != nil {
		return q, suggestFolder(err, request, folder)
	}
	if q.Child.Host = request.Host; request.Host != "" {
		q.Child.Dir = q.Plan.There
	}
	return q, s.addCommands(&q)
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
	return launch.Words(home.Anonymous(os.Environ())).With(overrides...), names, nil
}

func (s Session) addSurroundings(request *launch.Request) (err error) {
	request.Terminal = s.Settings.Terminal
	request.LogLimit, request.CloseGrace, request.Umask = s.Settings.LogLimit, s.Settings.CloseGrace, new(disk.CallersUmask())
	if request.Exe, err = system.Executable(); err != nil {
		return err
	}
	if request.Dir = filepath.Clean(request.Dir); !filepath.IsAbs(request.Dir) {
		if s.Dir == "" {
			return errors.New("the working folder was deleted; change to another, or pass --cwd with a full path")
		}
		request.Dir = filepath.Join(s.Dir, request.Dir)
	}
	request.Target, err = Target(request.Place)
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

func (s Session) childSpec(request launch.Request) (tasks.ChildSpec, error) {
	spec := tasks.ChildSpec{
		Name: request.Name, NameHint: filepath.Base(request.Command[0]), MaxDepth: s.Settings.MaxDepth,
		Profile: tasks.Profile{Label: request.Label, Harness: string(request.Harness()), Wake: request.Wake, Dir: request.Dir, Command: strings.Join(request.Command, "\x00")},
	}
	if role := request.Role; role != nil {
		spec.Agent, spec.NameHint, spec.RoleCheck = role.Name, cmp.Or(role.Name, spec.NameHint), role.Check
		spec.Alias, spec.Described = role.Alias, role.Description != nil
		if role.Name == "" || request.Nameless && role.Name == agentdef.Default && request.Flags.Harness != "" {
			spec.NameHint = cmp.Or(role.Alias, role.Harness)
		}
		spec.Typed, spec.MaxTurns, spec.GraceTurns = true, role.MaxTurns, s.Settings.GraceTurns
	}
	switch request.Deliver {
	case "":
	case "pull", "type":
		spec.Typed = request.Deliver == "type"
	default:
		return spec, fmt.Errorf("--deliver takes pull or type, not %q", request.Deliver)
	}
	return spec, nil
}

// addRole settles what runs: a plain command, or a role's harness or command.
func (s Session) addRole(ctx context.Context, request *launch.Request, env launch.Words) (err error) {
	choices := agentdef.Request{Flags: request.Flags, Harness: s.Settings.Harness, Home: string(s.Home), Project: s.Settings.Project.Root}
	var note string
	seen, _ := harness.Detect(request.Command)
	switch flags := request.Flags; {
	case request.Agent != "":
		if choices.Definition, note, err = s.Catalog().Find(request.Agent); err != nil {
			return err
		}
		parent, err := client.Call(ctx, s.Client, wire.WhoAmI, wire.None{})
		if err != nil {
			return wire.Fail(wire.StatusOf(err), "%v", err)
		}
		choices.Harnesses = s.Harnesses()
		choices.Parent = agentdef.Parent{Harness: parent.Harness, Model: parent.Model, Thinking: parent.Thinking}
	case len(request.Command) == 0:
		return errors.New("nothing to start; give a command after --, or --agent TYPE")
	case seen.Interactive:
		choices.Definition.Command, request.Command = request.Command, nil
	case flags.Model != "" || flags.Thinking != "" || flags.MaxTurns != 0:
		return errors.New("--model, --thinking and --max-turns are for agents, and this is a plain command")
	default:
		return nil
	}
	builtIns := harness.BuiltIns()
	var programs []string
	for _, c := range builtIns {
		programs = append(programs, c.Command[0])
	}
	if at, err := s.Host.FirstProgram(ctx, programs, *request, env); err != nil {
		return err
	} else if at >= 0 {
		choices.Installed = builtIns[at].Name
	}
	role, err := agentdef.Resolve(choices)
	if err != nil {
		return err
	}
	if request.Role = &role; note != "" {
		role.Notes = append([]string{note}, role.Notes...)
	}
	request.Command = slices.Concat(role.Command, request.Command)
	return nil
}
