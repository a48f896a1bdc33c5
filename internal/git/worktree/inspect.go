package worktree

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
)

// NoChanges is the summary of a worktree with no work in it.
const NoChanges = "no changes"

// Changes is what a child left in its worktree.
type Changes struct {
	Summary   string // one line
	HoldsWork bool
}

// Inspect says what differs from the base. If it cannot tell, or is cancelled,
// the worktree holds work.
func Inspect(ctx context.Context, w Worktree) Changes {
	in := inspection{Worktree: w, ctx: ctx}
	return in.inspect()
}

func (in *inspection) inspect() Changes {
	in.admin, in.err = in.AdminDir(), in.ctx.Err()
	in.now = Mark{Tip: in.earlier.Tip, Files: map[string]string{}, Seen: map[string]bool{}}
	in.committed = map[string]bool{}
	present := in.Path != "" && !missing(in.Path)
	if in.admin != "" && lockReason(in.admin) == removing {
		in.admin, present = "", false // its files have been given up
	}
	switch {
	case in.Path == "":
	case present && !in.linksTo(in.admin):
		in.err = errors.New("it is no longer a worktree of " + in.Repo)
	default:
		in.branch()
		if in.admin != "" {
			in.head()
			in.gitState()
		}
		if present {
			in.files()
		}
	}
	return in.result()
}

func (in *inspection) result() Changes {
	if in.err = cmp.Or(in.err, in.ctx.Err()); in.err != nil {
		in.found = append(in.found, "could not be inspected: "+in.err.Error())
	}
	if in.found == nil {
		return Changes{Summary: NoChanges}
	}
	return Changes{strings.Join(in.found, ", "), true}
}

func (w Worktree) linksTo(admin string) bool {
	folder, err := os.Stat(admin)
	return err == nil && isAt(pointsTo(filepath.Join(w.Path, ".git")), folder)
}

// inspection gathers the kinds of work that are new since a mark, and stops at
// the first error.
type inspection struct {
	Worktree
	ctx          context.Context
	admin        string
	firstBranch  string // what Branch was called before any rename
	earlier, now Mark
	marking      bool            // whether now is wanted, which costs reading files
	committed    map[string]bool // the paths that new commits changed
	found        []string
	err          error
}

func (in *inspection) git(args ...string) (out string) {
	switch {
	case in.err != nil:
	case in.admin == "":
		out, in.err = in.inRepo(in.ctx, args...)
	case missing(in.Path):
		out, in.err = in.RunIn(in.ctx, in.admin, Call{}, append([]string{"--git-dir", in.admin}, args...)...)
	default:
		out, in.err = in.Run(in.ctx, Call{}, args...)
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

// isNew puts a commit or a state in the mark, and reports whether the earlier one lacks it.
func (in *inspection) isNew(item string) bool {
	in.now.Seen[item] = true
	return !in.earlier.Seen[item]
}

// countChanged puts paths in the mark, and counts those that differ from the earlier one.
func (in *inspection) countChanged(names []string) (n int) {
	if !in.marking {
		return len(names)
	}
	for _, name := range names {
		if in.ctx.Err() != nil {
			break
		}
		key := strconv.Quote(name)
		if in.now.Files[key] = fingerprint(in.ctx, filepath.Join(in.Path, name)); in.now.Files[key] != in.earlier.Files[key] {
			n++
		}
	}
	return n
}

func (in *inspection) branch() {
	if tip := in.git("for-each-ref", "--format=%(objectname)", heads+in.Branch); tip != "" {
		in.now.Tip = tip
		in.commits(cmp.Or(in.earlier.Tip, in.Base), tip)
	}
}

// resolve returns "" for a commit that was pruned, or a branch that has none yet.
func (in *inspection) resolve(commit string) string {
	return in.git("rev-list", "--ignore-missing", "--max-count=1", commit, "--")
}

func (in *inspection) commits(from, to string) {
	if from != to && from != in.Base {
		from = cmp.Or(in.resolve(from), in.Base)
	}
	if from == to {
		return
	}
	var dropped, made, added, removed int
	_, _ = fmt.Sscan(in.git("rev-list", "--count", "--left-right", from+"..."+to, "--"), &dropped, &made)
	files := splitNonEmpty(in.git("diff-tree", "-r", "-z", "--numstat", from, to, "--"), "\x00")
	for _, file := range files {
		var plus, minus int
		_, _ = fmt.Sscan(file, &plus, &minus) // a binary file has no numbers
		added, removed = added+plus, removed+minus
		in.committed[strings.SplitN(file, "\t", 3)[2]] = true
	}
	switch {
	case in.err != nil:
	case made == 0:
		in.found = append(in.found, plural(dropped, "dropped commit"))
	default:
		in.found = append(in.found, fmt.Sprintf("%s (%s, +%d -%d)", plural(made, "commit"), plural(len(files), "file"), added, removed))
	}
}

func (in *inspection) head() {
	branch := in.git("branch", "--show-current")
	switched := "switched to the branch " + branch
	if branch == "" {
		switched = "a detached HEAD"
	}
	if branch == in.Branch {
		in.abandonedCommits()
	} else if in.now.Away = switched; in.marking {
		in.now.Head = in.resolve("HEAD")
		// Abandoned commits are not looked for here, and must not seem new later.
		for item := range in.earlier.Seen {
			if strings.HasPrefix(item, abandoned) {
				in.now.Seen[item] = true
			}
		}
	}
	switch {
	case in.err != nil:
	case in.now.Away != in.earlier.Away:
		in.found = append(in.found, switched)
	case in.now.Head != "":
		in.commits(cmp.Or(in.earlier.Head, in.Base), in.now.Head)
	}
}

const abandoned = "abandoned "

// abandonedCommits finds those that only this worktree's reflog knows. Beside
// new commits they are the drafts of an amend or a rebase, and not worth naming.
func (in *inspection) abandonedCommits() {
	if in.found != nil && !in.marking {
		return
	}
	var n int
	for _, commit := range in.unreachable(in.visited()) {
		if in.isNew(abandoned + commit) {
			n++
		}
	}
	if in.found == nil {
		in.add(n, "abandoned commit")
	}
}

// visited lists the commits that HEAD has been at, other than the base.
func (in *inspection) visited() []string {
	commits := strings.Fields(in.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H", "HEAD", "--"))
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == in.Base })
}

// unreachable lists those of these commits and their ancestors that no lasting ref holds.
func (in *inspection) unreachable(commits []string, options ...string) []string {
	if len(commits) == 0 {
		return nil
	}
	held := []string{"--not", "--branches", "--tags", "--remotes", "--glob=refs/shepherd/backup", "--"}
	return strings.Fields(in.git(slices.Concat([]string{"rev-list"}, options, commits, held)...))
}

func (in *inspection) gitState() {
	if in.git("for-each-ref", "refs/stash") != "" {
		var n int
		for stash := range strings.Lines(in.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--")) {
			commit, subject, _ := strings.Cut(stash, " ")
			isOn := func(branch string) bool { return strings.Contains(subject, "n "+branch+": ") } // "WIP on" or "On"
			if (isOn(in.Branch) || isOn(in.firstBranch)) && in.isNew(commit) {
				n++
			}
		}
		in.add(n, "stashed change")
	}
	in.state("a git operation in progress", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")
	if in.hasOwnSubmoduleHistory() {
		in.state("submodule history", "modules")
	}
	in.state("locked", "locked")
}

// state is one that any of these files in the admin folder shows.
func (in *inspection) state(words string, files ...string) {
	has := func(name string) bool { return !missing(filepath.Join(in.admin, name)) }
	if slices.ContainsFunc(files, has) && in.isNew(words) {
		in.found = append(in.found, words)
	}
}
