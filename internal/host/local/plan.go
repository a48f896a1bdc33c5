package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/launch"
)

const (
	defaultCols, defaultRows = 120, 40
	maxSide                  = 1000
)

func (m *machine) Plan(ctx context.Context, request launch.Request, who host.Identity, env launch.Words) (plan launch.Plan, err error) {
	plan = withVariables(launch.Plan{Request: request}, env)
	inWorktree := request.WantsWorktree()
	missing := checkFolder(request.Dir)
	if missing != nil && (inWorktree || !mayAppear(request, missing)) {
		return plan, missing
	}
	if plan.Cols, plan.Rows, err = parseSize(request.Size); err != nil {
		return plan, err
	}
	if plan.Path, err = searchFor(request.Dir, request.Exe, env.With(request.HarnessEnv()...)).find(request.Command[0]); err != nil && !mayAppear(request, err) {
		return plan, err
	}
	missing = cmp.Or(missing, err)
	if inWorktree {
		planned, err := worktree.Plan(ctx, request.Dir, who.Name, request.Branch, request.Base)
		if err != nil {
			return plan, err
		}
		planned.Umask, plan.Worktree, plan.Differences = request.Umask, &planned, worktree.Differences(ctx, planned)
	} else if request.Branch != "" || request.Base != "" {
		return plan, errors.New("--branch and --base need --worktree")
	}
	if missing != nil {
		plan.Differences = append(plan.Differences, missing.Error()+"; it is looked for again at the start")
	}
	if s := request.Service; s != nil && s.ReadyPort != 0 && takesConnections(ctx, s.ReadyPort) {
		plan.Differences = append(plan.Differences, fmt.Sprintf("something listens on port %d already, so it will seem ready at once", s.ReadyPort))
	}
	preview, err := child{m, "ID", m.home.Child("ID")}.workOut(plan, who, env)
	preview.Trail = nil
	return preview, err
}

func (*machine) Replan(plan launch.Plan, env launch.Words) (_ launch.Plan, err error) {
	if plan.Worktree == nil && !plan.Follows && checkFolder(plan.Dir) != nil {
		return plan, fmt.Errorf("the folder %s is gone", plan.Dir)
	}
	// A path of the caller's own is checked at the start, as a task before it may make the file.
	if _, gone := os.Stat(plan.Path); gone != nil && filepath.IsAbs(plan.Path) && !strings.Contains(plan.Command[0], "/") {
		plan.Path, err = searchFor(plan.Dir, plan.Exe, env.With(plan.HarnessEnv()...)).find(plan.Command[0])
	}
	if changed := changedVariables(plan.Fingerprint, env, plan.Overrides); changed != "" {
		plan.Differences = append(plan.Differences, "the variables differ from its last launch: "+changed)
	}
	return checkConversation(withVariables(plan, env)), err
}

// absence is the lack of something that another task could make.
type absence struct{ error }

func absent(format string, name string) error { return absence{fmt.Errorf(format, name)} }

func mayAppear(request launch.Request, err error) bool {
	_, isAbsence := errors.AsType[absence](err)
	return isAbsence && request.Follows && request.Harness() == ""
}

// findLate looks for what was missing when the launch was planned.
func findLate(plan launch.Plan, env launch.Words) (path string, err error) {
	if !plan.Follows || plan.Harness() != "" {
		return plan.Path, nil
	}
	if err := checkFolder(plan.WorkDir()); err != nil || plan.Path != "" {
		return plan.Path, err
	}
	return searchFor(plan.WorkDir(), plan.Exe, env).find(plan.Command[0])
}

func withVariables(plan launch.Plan, env launch.Words) launch.Plan {
	plan.Fingerprint, plan.AgentHome = fingerprint(env), env.Only(plan.Driver().HomeVariables())
	return plan
}

func (*machine) HasProgram(name, dir string, env launch.Words) bool {
	_, err := searchFor(dir, "", env).find(name)
	return err == nil
}

func (m *machine) FirstProgram(_ context.Context, names []string, request launch.Request, env launch.Words) (int, error) {
	return slices.IndexFunc(names, func(name string) bool { return m.HasProgram(name, request.Dir, env) }), nil
}

func checkFolder(dir string) error {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, os.ErrNotExist):
		return absent("no folder %q", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%q is not a folder", dir)
	}
	return nil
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
