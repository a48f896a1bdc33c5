package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Changes is what a child left in its worktree.
type Changes struct {
	Summary   string // one line
	HoldsWork bool
}

// Inspect says what differs from the base. If it cannot tell, or is cancelled,
// the worktree holds work.
func Inspect(ctx context.Context, w Worktree) Changes {
	in := inspection{Worktree: w, ctx: ctx, admin: w.adminDir(), err: ctx.Err()}
	present := w.Path != "" && !missing(w.Path)
	if in.admin != "" && lockReason(in.admin) == removing {
		in.admin, present = "", false // its files have been given up
	}
	switch {
	case w.Path == "":
	case present && !w.linksTo(in.admin):
		in.err = errors.New("it is no longer a worktree of " + w.Repo)
	default:
		in.commits()
		if in.admin != "" {
			in.head()
			in.gitState()
		}
		if present {
			// Status comes last, so that Remove deletes straight after it.
			index := in.git("ls-files", "-z", "-v", "--stage")
			in.files()
			in.filesThatStatusMisses(index)
		}
	}
	if in.err != nil {
		in.found = append(in.found, "could not be inspected: "+in.err.Error())
	}
	if in.found == nil {
		return Changes{Summary: "no changes"}
	}
	return Changes{strings.Join(in.found, ", "), true}
}

func (w Worktree) linksTo(admin string) bool {
	folder, err := os.Stat(admin)
	return err == nil && isAt(pointsTo(filepath.Join(w.Path, ".git")), folder)
}

// inspection gathers the kinds of work found, and stops at the first error.
type inspection struct {
	Worktree
	ctx   context.Context
	admin string
	found []string
	err   error
}

func (in *inspection) git(args ...string) (out string) {
	switch {
	case in.err != nil:
	case in.admin == "":
		out, in.err = in.inRepo(in.ctx, args...)
	case missing(in.Path):
		out, in.err = in.run(in.ctx, in.admin, append([]string{"--git-dir", in.admin}, args...)...)
	default:
		out, in.err = in.inWorktree(in.ctx, in.admin, args...)
	}
	return out
}

func (in *inspection) add(n int, noun string) {
	if n > 0 {
		in.found = append(in.found, plural(n, noun))
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (in *inspection) commits() {
	tip := in.git("for-each-ref", "--format=%(objectname)", heads+in.Branch)
	if tip == "" || tip == in.Base {
		return
	}
	n, _ := strconv.Atoi(in.git("rev-list", "--count", in.Base+".."+tip, "--"))
	files, added, removed := splitNonEmpty(in.git("diff-tree", "-r", "--numstat", in.Base, tip, "--"), "\n"), 0, 0
	for _, file := range files {
		var plus, minus int
		_, _ = fmt.Sscan(file, &plus, &minus) // a binary file has no numbers
		added, removed = added+plus, removed+minus
	}
	if in.err == nil {
		in.found = append(in.found, fmt.Sprintf("%s (%s, +%d -%d)", plural(n, "commit"), plural(len(files), "file"), added, removed))
	}
}

func (in *inspection) head() {
	switch branch := in.git("branch", "--show-current"); {
	case in.err != nil:
	case branch == "":
		in.found = append(in.found, "a detached HEAD")
	case branch != in.Branch:
		in.found = append(in.found, "switched to the branch "+branch)
	case in.found == nil:
		// Commits that were made and then left are known only to this worktree's reflog.
		visited := splitNonEmpty(in.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H", "HEAD", "--"), "\n")
		if visited = slices.DeleteFunc(visited, func(commit string) bool { return commit == in.Base }); len(visited) > 0 {
			n, _ := strconv.Atoi(in.git(slices.Concat([]string{"rev-list", "--count"}, visited, []string{"--not", "--branches", "--tags", "--remotes", "--"})...))
			in.add(n, "abandoned commit")
		}
	}
}

func (in *inspection) gitState() {
	if in.git("for-each-ref", "refs/stash") != "" {
		stashes := in.git("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "refs/stash", "--")
		in.add(strings.Count(stashes, "n "+in.Branch+": "), "stashed change") // "WIP on" or "On"
	}
	has := func(name string) bool { return !missing(filepath.Join(in.admin, name)) }
	if slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"}, has) {
		in.found = append(in.found, "a git operation in progress")
	}
	if has("modules") {
		in.found = append(in.found, "submodule history")
	}
	if has("locked") {
		in.found = append(in.found, "locked")
	}
}

func (in *inspection) files() {
	var edited, untracked, ignored int
	status := in.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
	for _, record := range splitNonEmpty(status, "\x00") {
		switch record[0] {
		case '?':
			untracked++
		case '!':
			ignored++
		default:
			edited++
		}
	}
	in.add(edited, "edited file")
	in.add(untracked, "untracked file")
	in.add(ignored, "ignored path")
}

// filesThatStatusMisses counts files that git was told not to check, and
// submodule folders, where it sees neither ignored files nor, before the
// submodule is checked out, any file.
func (in *inspection) filesThatStatusMisses(index string) {
	var unchecked, submodules int
	for _, record := range splitNonEmpty(index, "\x00") {
		about, name, _ := strings.Cut(record, "\t")
		path := filepath.Join(in.Path, name)
		switch tag := about[0]; {
		case strings.Contains(about, " 160000 "):
			if entries, _ := os.ReadDir(path); len(entries) > 0 {
				submodules++
			}
		case (tag == 'S' || tag >= 'a') && !missing(path):
			unchecked++
		}
	}
	in.add(unchecked, "unchecked file")
	in.add(submodules, "used submodule")
}
