package relay

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shepherd/internal/host/link"
	"shepherd/internal/host/slurm"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/disk"
)

// startedFile has what an agent's start worked out, for a repeat of that start and for a later relay.
const startedFile = "started"

type started struct {
	Begun string         `json:"begun,omitempty"`
	Trail *harness.Trail `json:"trail,omitempty"`
}

func (r *relay) launchRoutes() []link.Route {
	return []link.Route{
		link.On(link.Plan, r.plan),
		link.On(link.Replan, func(_ context.Context, _ string, q link.Launch) (link.Worked, error) {
			plan, env, err := r.localize(q)
			if err == nil {
				plan, err = r.host.Replan(plan, env)
			}
			return workedOf(plan), err
		}),
		link.On(link.HasProgram, func(_ context.Context, _ string, names []string) (found []bool, _ error) {
			for _, name := range names {
				found = append(found, r.host.HasProgram(name, "/", r.environment()))
			}
			return found, nil
		}),
		link.On(link.Start, func(ctx context.Context, id string, q link.Launch) (link.Worked, error) {
			if q.Plan.Slurm != nil {
				return link.Worked{}, r.submit(ctx, id, q)
			}
			if err := r.startChild(id, q); err != nil {
				return link.Worked{}, err
			}
			return link.Worked{Begun: r.started(id).Begun, Running: r.running(ctx, id)}, nil
		}),
		link.OnStream(link.KeepInput, r.keepInput),
		link.OnStream(link.AddWaiter, r.addWaiter),
	}
}

func (r *relay) plan(ctx context.Context, _ string, q link.Launch) (link.Worked, error) {
	plan, env, err := r.localize(q)
	if err == nil && plan.Slurm != nil {
		err = slurm.Check()
	}
	if err != nil {
		return link.Worked{}, err
	}
	// A relative path is found in the worktree, which is yet to be made.
	program := plan.Command[0]
	isRelative := q.Checkout != nil && strings.Contains(program, "/") && !filepath.IsAbs(program)
	if plan.Follows = plan.Follows || isRelative; q.Checkout != nil {
		plan.Dir = r.fromHome(".")
	}
	if plan, err = r.host.Plan(ctx, plan.Request, q.Who, env); isRelative {
		plan.Path, plan.Differences = program, nil
	}
	if r.loginFailure != nil {
		plan.Differences = append(plan.Differences, r.loginFailure.Error()+", so its PATH may lack some folders")
	}
	return workedOf(plan), err
}

// localize makes a launch one of this machine's.
func (r *relay) localize(q link.Launch) (plan launch.Plan, env launch.Words, err error) {
	plan, env = q.Plan, launch.Words(r.environment()).With(q.Env...)
	plan.Dir, plan.Exe, plan.Umask = r.fromHome(plan.Dir), r.exe, new(disk.CallersUmask())
	if q.Checkout != nil {
		err = r.addWorktree(&plan, *q.Checkout)
	}
	return plan, env, err
}

func (r *relay) fromHome(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	user, _ := launch.Words(r.environment()).Lookup("HOME")
	return filepath.Join(user, strings.TrimPrefix(dir, "~"))
}

func workedOf(plan launch.Plan) link.Worked {
	return link.Worked{
		Dir: plan.Dir, Path: plan.Path, Cols: plan.Cols, Rows: plan.Rows, Notes: plan.Differences,
		Command: plan.Process.Command, Added: plan.Added, Conversation: plan.Conversation, Resumed: plan.Resumed,
	}
}

func (r *relay) startChild(id string, q link.Launch) error {
	plan, env, err := r.localize(q)
	if err == nil {
		plan.Environment, err = r.host.KeepEnvironment(env)
	}
	if err != nil {
		return err
	}
	defer r.host.DropEnvironment(plan.Environment)
	if q.Terminal != nil {
		_ = disk.Replace(r.home.Terminal(), q.Terminal) // without it the child has the usual colours
	}
	return r.host.Child(id).Start(plan, q.Who, func(worked launch.Plan) {
		if os.MkdirAll(r.home.Child(id), 0o700) == nil {
			_ = writeJSON(filepath.Join(r.home.Child(id), startedFile), started{worked.Begun, worked.Trail})
		}
	})
}

// running is nil for a child that has ended, or whose holder is slow to say.
func (r *relay) running(ctx context.Context, id string) *link.Status {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if status, err := r.host.Child(id).Probe(ctx); err == nil && status.Exit == nil && !status.Exiting {
		return new(statusOf(status))
	}
	return nil
}

func (r *relay) started(id string) (s started) {
	_ = readJSON(filepath.Join(r.home.Child(id), startedFile), &s)
	return s
}

func (r *relay) watchTranscript(s *link.Stream, id string, _ link.None) error {
	ctx, begun := s.UntilHangUp(), r.started(id)
	if r.inJob && begun.Begun != "" {
		_ = link.Send(s, harness.Event{Conversation: begun.Begun}) // its start could not say
	}
	r.host.Child(id).WatchTranscript(ctx, launch.Plan{Trail: begun.Trail}, func(event harness.Event) { _ = link.Send(s, event) })
	<-ctx.Done()
	return nil
}
