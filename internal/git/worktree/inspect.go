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

// Inspect says what the child made and the target lacks. If it cannot tell, or
// is cancelled, the worktree holds work.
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
	current      string // the branch that is checked out
	merged       *mergedEdits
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
	var current string
	if in.admin != "" {
		current = in.git("branch", "--show-current")
	}
	in.firstBranch, in.Branch, in.current = in.Branch, in.presentName(in.ctx, current), current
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
	size := in.measure(from, to)
	// What came from the target, by a merge or a rebase, is not the child's.
	base, err := in.ownBase(in.ctx, to)
	if in.err = cmp.Or(in.err, err); base != in.Base && in.git("rev-list", "--max-count=1", base, "^"+from, "--") != "" {
		from, size = base, in.measure(base, to)
	}
	var dropped, made int
	_, _ = fmt.Sscan(in.git("rev-list", "--count", "--left-right", from+"..."+to, "--"), &dropped, &made)
	switch {
	case in.err != nil:
	case made == 0:
		in.add(dropped, "dropped commit")
	case !in.isMerged(to):
		in.found = append(in.found, fmt.Sprintf("%s (%s)", plural(made, "commit"), size))
	}
}

// measure says how much two commits differ, and notes the paths as committed.
func (in *inspection) measure(from, to string) string {
	var added, removed int
	files := splitNonEmpty(in.git("diff-tree", "-r", "-z", "--numstat", from, to, "--"), "\x00")
	for _, file := range files {
		var plus, minus int
		_, _ = fmt.Sscan(file, &plus, &minus) // a binary file has no numbers
		added, removed = added+plus, removed+minus
		in.committed[strings.SplitN(file, "\t", 3)[2]] = true
	}
	return fmt.Sprintf("%s, +%d -%d", plural(len(files), "file"), added, removed)
}

func (in *inspection) head() {
	switched := "switched to the branch " + in.current
	if in.current == "" {
		switched = "a detached HEAD"
	}
	if in.current == in.Branch {
		in.abandonedCommits(in.now.Tip)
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
