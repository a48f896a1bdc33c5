package session

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
	"shepherd/internal/git/worktree"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// settingsOf reads a worktree's settings from the person's checkout, where no child can have changed them.
func (s Session) settingsOf(w *worktree.Worktree) (*settings.Settings, error) {
	getenv := os.Getenv
	if s.InChild() || s.Owner != "" {
		getenv = func(name string) string {
			if name == "SHEPHERD_CHECK" {
				return ""
			}
			return os.Getenv(name)
		}
	}
	theirs, err := settings.Load(filepath.Join(w.Checkout(), w.Subdir), getenv)
	if err == nil {
		err = theirs.ApplyTrust(trust.In(string(s.Home)))
	}
	return &theirs, err
}

// addCommands gives a planned launch the project's set-up, tear-down and check.
func (s Session) addCommands(q *wire.LaunchRequest) error {
	child, w := &q.Child, q.Plan.Worktree
	if w == nil {
		// It has none of its own, but hands the check down to its children.
		child.Checkout, child.Project, child.ProjectCheck = settings.Checkout(q.Plan.Dir, os.Getenv), s.Settings.Project.Root, s.Settings.AtTop("check", s.Settings.Check)
		return nil
	}
	theirs, err := s.settingsOf(w)
	if err != nil {
		return err
	}
	needed := []string{"setup", "teardown"}
	if t := q.Task; t == nil || q.Lasting || !t.NoCheck {
		if q.Plan.Role != nil || t != nil && t.Land != nil {
			needed = append(needed, "check")
		}
	}
	child.Checkout, child.Project, child.ProjectCheck = w.Checkout(), theirs.Project.Root, theirs.AtTop("check", theirs.Check)
	child.Dir = filepath.Join(w.Checkout(), w.Subdir)
	q.Plan.Setup, q.Plan.Teardown = theirs.AtTop("setup", theirs.Setup), theirs.AtTop("teardown", theirs.Teardown)
	q.Plan.Differences = slices.DeleteFunc(q.Plan.Differences, func(note string) bool { return worktree.SetupMends(theirs.Setup, note) })
	if q.Task != nil {
		q.Task.CheckAttempts, q.Task.MaxChecks = theirs.CheckAttempts, theirs.MaxChecks
	}
	return theirs.RequireTrust(needed...)
}

// Landing is what a caller asks of land. Its Check is the caller's own.
type Landing struct {
	tasks.LandSpec
	NoCheck bool
}

// Land asks for the children's work to be landed, in order, and returns the tasks that do it.
func (s Session) Land(ctx context.Context, refs []string, how Landing) ([]wire.Task, error) {
	request := wire.LandRequest{Env: home.Anonymous(os.Environ()), Limits: s.limits(false)}
	if len(refs) == 0 {
		return nil, wire.Misuse("name at least one child to land")
	}
	for _, ref := range refs {
		spec := s.taskSpec(Work{Check: how.Check, NoCheck: how.NoCheck})
		spec.Land = new(how.LandSpec)
		if err := s.addProjectCheck(ctx, ref, &spec); err != nil {
			return nil, err
		}
		request.Orders = append(request.Orders, tasks.LandOrder{Child: ref, Task: spec})
	}
	return client.Call(ctx, s.Client, wire.Land, request)
}

// addProjectCheck gives a task for a child that exists the project's check as that stands now.
func (s Session) addProjectCheck(ctx context.Context, child string, spec *tasks.TaskSpec) error {
	reviewed, err := client.Call(ctx, s.Client, wire.Review, wire.ReviewRequest{Ref: child})
	if err != nil || reviewed.Plan.Worktree == nil || spec.Land == nil && reviewed.Plan.Role == nil {
		return err
	}
	theirs, err := s.settingsOf(reviewed.Plan.Worktree)
	replaced := (spec.Text == "" || spec.Land == nil) && spec.CheckCommand != "" && s.Owner == "" && !s.InChild()
	if err == nil && !spec.NoCheck && !replaced && (spec.Land == nil || !spec.Land.RebaseOnly) {
		err = theirs.RequireTrust("check")
	}
	if err != nil {
		return wire.Misuse("%v", err)
	}
	spec.CheckIfEdited, spec.CheckAttempts, spec.MaxChecks = theirs.AtTop("check", theirs.Check), theirs.CheckAttempts, theirs.MaxChecks
	if spec.Land != nil {
		spec.Land.Check = spec.CheckIfEdited
	}
	return nil
}

// Review looks at a child's worktree now, and fails if it has none to look at.
func (s Session) Review(ctx context.Context, ref string) (wire.Reviewed, error) {
	return client.Call(ctx, s.Client, wire.Review, wire.ReviewRequest{Ref: ref, Fresh: true})
}

// Folder is where a child works; on another machine, as HOST:PATH.
func (s Session) Folder(ctx context.Context, ref string) (string, error) {
	reviewed, err := client.Call(ctx, s.Client, wire.Review, wire.ReviewRequest{Ref: ref})
	switch name := reviewed.Child.Name; {
	case err != nil:
		return "", err
	case reviewed.Removed:
		return "", wire.Fail(wire.StatusRefused, "%s's worktree was removed", name)
	case reviewed.Plan.Worktree != nil && reviewed.Child.Worktree == "":
		return "", wire.Fail(wire.StatusRefused, "%s has no worktree yet, as it has not started", name)
	case reviewed.Child.Host != "":
		return reviewed.Child.Host + ":" + reviewed.Child.Dir, nil
	case reviewed.Plan.Worktree != nil && !s.Host.Child(reviewed.Child.ID).HasWorktree(reviewed.Plan):
		return "", wire.Fail(wire.StatusRefused, "%s's worktree %s is gone; once %s has ended, make it again with: shepherd resume %s", name, reviewed.Child.Worktree, name, name)
	default:
		return reviewed.Plan.OnItsHost(reviewed.Plan.WorkDir()), nil
	}
}
