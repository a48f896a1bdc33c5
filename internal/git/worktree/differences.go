package worktree

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// differencesLimit is how long the notes may hold up a launch.
const differencesLimit = 3 * time.Second

// Differences says, a line each, how a planned worktree will behave unlike the
// checkout. What git cannot tell in a short time is left out.
func Differences(ctx context.Context, w Worktree) (notes []string) {
	ctx, cancel := context.WithTimeout(ctx, differencesLimit)
	defer cancel()
	looks := []struct {
		note string
		find func(context.Context) []string
	}{
		{"git settings under includeIf %s do not apply in the worktree", w.lostIncludes},
		{"submodules (%s) are not checked out in the worktree, unless setup runs `git submodule update --init`", w.usedSubmodules},
		{"uncommitted edits (%s) are not in the worktree; commit them first if it needs them", w.editsLeftBehind},
		{"ignored files (%s) are not copied to the worktree; name them in " + includeFile + " if it needs them", w.envFilesLeftBehind},
	}
	if missing(filepath.Join(w.gitDirOf(w.Repo), "index")) { // a bare repository has no files
		looks = looks[:1]
	}
	found := make([][]string, len(looks))
	var looking sync.WaitGroup
	for i, look := range looks {
		looking.Go(func() { found[i] = look.find(ctx) })
	}
	looking.Wait()
	for i, names := range found {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(looks[i].note, someOf(names)))
		}
	}
	return notes
}

// SetupMends reports whether a project's set-up line speaks of what a note says is lacking.
func SetupMends(setup, note string) bool {
	return strings.HasPrefix(note, "submodules") && strings.Contains(setup, "submodule") || strings.HasPrefix(note, "ignored") && strings.Contains(setup, ".env")
}

// someOf names the first few, on one line.
func someOf(names []string) string {
	const most = 3
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

// listIn gives the records that a git call with -z prints in a checkout, or none.
func (w Worktree) listIn(ctx context.Context, dir string, args ...string) []string {
	out, _ := w.inCheckout(ctx, dir, Call{}, args...)
	return splitNonEmpty(out, "\x00")
}

func (w Worktree) usedSubmodules(ctx context.Context) (names []string) {
	if missing(filepath.Join(w.Repo, ".gitmodules")) {
		return nil
	}
	for _, setting := range w.listIn(ctx, w.Repo, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) {
		if _, name, _ := strings.Cut(setting, "\n"); !missing(filepath.Join(w.Repo, name, ".git")) {
			names = append(names, name)
		}
	}
	return names
}

// editsLeftBehind is empty for another base, where nobody expects the checkout's files.
func (w Worktree) editsLeftBehind(ctx context.Context) (names []string) {
	if head, _ := w.inCheckout(ctx, w.Repo, Call{}, "rev-parse", "HEAD"); head != w.Base {
		return nil
	}
	for _, record := range w.listIn(ctx, w.Repo, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all") {
		names = append(names, record[len("XY "):])
	}
	return names
}

func (w Worktree) envFilesLeftBehind(ctx context.Context) []string {
	names := w.listIn(ctx, w.Checkout(), "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names = slices.DeleteFunc(names, func(name string) bool {
		_, file := path.Split(name)
		return !strings.HasSuffix(file, ".env") && !strings.HasPrefix(file, ".env.") && file != ".envrc" && file != ".dev.vars"
	})
	if len(names) == 0 {
		return nil
	}
	included, err := w.includedFiles(ctx, names...)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(included, name) })
}

// lostIncludes lists the conditions that hold in the checkout, and will not in the worktree.
func (w Worktree) lostIncludes(ctx context.Context) (conditions []string) {
	// Each setting comes after its origin, and an included file's come straight after the include.
	records := w.listIn(ctx, w.Repo, "config", "-z", "--list", "--show-origin")
	for i := 1; i+1 < len(records); i += 2 {
		key, file, _ := strings.Cut(records[i], "\n")
		condition, isInclude := strings.CutPrefix(strings.TrimSuffix(key, ".path"), "includeif.")
		next := records[i+1]
		if isInclude && next != records[i-1] && strings.HasSuffix(next, strings.TrimPrefix(file, "~")) && !w.stillHolds(condition) {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

func (w Worktree) stillHolds(condition string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	takesAllBelow := strings.HasSuffix(pattern, "/") || strings.HasSuffix(pattern, "**")
	switch kind {
	case "gitdir", "gitdir/i": // the worktree's git folder is below the repository's
		return takesAllBelow
	case "onbranch":
		matches, _ := path.Match(pattern, w.Branch)
		return matches || takesAllBelow && strings.HasPrefix(w.Branch, strings.TrimRight(pattern, "*"))
	default:
		return true
	}
}
