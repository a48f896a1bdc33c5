package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// State is a worktree's work at one moment.
type State struct {
	// Branch follows a rename, and a switch to a new branch. It is never a
	// branch that was there before, so it is not always what is checked out.
	Branch string `json:"branch"`
	Head   string `json:"head"`
	// Tree is Head with edits, deletions and new files that git does not ignore.
	// It lacks what was provided, caches, and repositories that are no submodule.
	Tree string `json:"tree"`
	// Base is where its own work starts: the worktree's base, or a later commit of the target's.
	Base string `json:"base"`
}

// Snapshot stores the worktree's work as a tree, and touches neither its index
// nor its files. If the folder is gone it gives the state of the branch, or else of the base.
func Snapshot(ctx context.Context, w Worktree) (State, error) {
	state, err := w.snapshot(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return State{}, fmt.Errorf("cannot read the worktree %s: %w", w.Path, err)
	}
	return state, nil
}

func (w Worktree) snapshot(ctx context.Context) (s State, err error) {
	admin := w.AdminDir()
	present := w.Path != "" && !missing(w.Path) && (admin == "" || !isPartial(admin))
	switch {
	case present && !w.linksTo(admin):
		return s, errors.New("it is no longer a worktree of " + w.Repo)
	case present:
		return w.snapshotFiles(ctx)
	}
	if s.Branch, s.Head = w.Branch, w.Base; w.Path != "" {
		if own := w.findOwnBranch(ctx); own != "" {
			tip, err := w.commitAt(ctx, heads+own)
			if err != nil {
				return s, err
			}
			s.Branch, s.Head = own, cmp.Or(tip, w.Base)
		}
	}
	if s.Base, err = w.ownBase(ctx, s.Head); err == nil {
		s.Tree, err = w.inRepo(ctx, "rev-parse", s.Head+"^{tree}")
	}
	return s, err
}

func (w Worktree) snapshotFiles(ctx context.Context) (s State, err error) {
	p, err := w.readProvided()
	if err != nil {
		return s, err
	}
	dir, err := os.MkdirTemp(p.admin, "shepherd-index-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	// git never rewrites an index in place, and needs its time to know which entries to trust.
	index := filepath.Join(dir, "index")
	if err := linkOrCopy(ctx, filepath.Join(p.admin, "index"), index); err != nil {
		return s, err
	}
	x := privateIndex{Worktree: w, ctx: ctx, env: []string{"GIT_INDEX_FILE=" + index}}
	found, err := w.status(ctx, Call{Env: x.env}, "--untracked-files=all", "--branch", "--no-ahead-behind")
	if err != nil {
		return s, err
	}
	if s.Branch = w.presentName(ctx, found.branch); found.branch != s.Branch && found.branch != "" && w.startedHere(ctx, found.branch) {
		s.Branch = found.branch
	}
	s.Head = cmp.Or(found.head, w.Base)
	if s.Base, err = w.ownBase(ctx, s.Head); err != nil {
		return s, err
	}
	inHead := x.takeIn(p, found.changes)
	if found.head != s.Base || slices.ContainsFunc(found.changes, change.isStaged) {
		x.leaveOutProvided(p, s.Base, inHead)
	}
	s.Tree = x.git(nil, "write-tree")
	return s, x.err
}

// privateIndex is a copy of the worktree's index. It stops at the first error.
type privateIndex struct {
	Worktree
	ctx context.Context
	env []string
	err error
}

func (x *privateIndex) git(names []string, args ...string) (out string) {
	if x.err == nil {
		out, x.err = x.Run(x.ctx, Call{Env: x.env, Stdin: withNames(names)}, append([]string{"-c", "core.splitIndex=false", "-c", "core.safecrlf=false"}, args...)...)
	}
	return out
}

func (x *privateIndex) update(names []string, options ...string) {
	if len(names) > 0 {
		x.git(names, append([]string{"update-index", "-z"}, options...)...)
	}
}

// takeIn stages the changes that are the child's own, and returns what HEAD has at every changed path.
func (x *privateIndex) takeIn(p *provided, changes []change) (inHead map[string]string) {
	var added, removed, restored []string
	inHead = map[string]string{}
	for _, c := range changes {
		inHead[c.name] = c.inHead
		info, err := os.Lstat(p.path(c.name))
		switch {
		case c.kind == untracked && (c.name[len(c.name)-1] == '/' || p.made(c.name) || p.inCache(parent(c.name))):
		case c.inHead != "" && p.unchanged(x.ctx, c.name):
			restored = append(restored, c.inHead+"\t"+c.name)
		case c.kind == untracked:
			added = append(added, c.name)
		case c.states[1] == '.': // the index has it as it is
		case c.states[1] == 'D' && c.kind != 'u', errors.Is(err, fs.ErrNotExist), err == nil && info.Mode()&fs.ModeNamedPipe != 0:
			removed = append(removed, c.name)
		default:
			added = append(added, c.name)
		}
	}
	x.update(removed, "--force-remove", "--stdin")
	x.update(added, "--add", "--remove", "--replace", "--stdin")
	x.update(restored, "--index-info")
	return inHead
}

// leaveOutProvided undoes what the child has staged or committed that is not its own.
func (x *privateIndex) leaveOutProvided(p *provided, base string, uncommitted map[string]string) {
	var removed, restored []string
	fields := splitNonEmpty(x.git(nil, "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", base, "--"), "\x00")
	for pair := range slices.Chunk(fields, 2) {
		about, name := strings.Fields(pair[0]), pair[1]
		_, isListed := uncommitted[name]
		switch replaced := p.Files[name].Replaced; {
		case about[4] == "A" && (p.made(name) || about[1] == gitlink && !x.isSubmodule(name)):
			removed = append(removed, name)
		case !isListed && replaced != "" && replaced != unknownEntry && p.unchanged(x.ctx, name):
			restored = append(restored, replaced+"\t"+name)
		}
	}
	x.update(removed, "--force-remove", "--stdin")
	x.update(restored, "--index-info")
}

func (x *privateIndex) isSubmodule(name string) bool {
	_, err := x.Run(x.ctx, Call{Env: x.env}, "config", "--blob", ":.gitmodules", "--fixed-value", "--get-regexp", `^submodule\..*\.path$`, name)
	return err == nil
}

// StartFrom gives the commit for a worktree that starts from another's state.
func StartFrom(ctx context.Context, w Worktree, from State, message string) (commit string, err error) {
	if tree, err := w.inRepo(ctx, "rev-parse", from.Head+"^{tree}"); err != nil || tree == from.Tree {
		return from.Head, err
	}
	call := Call{Stdin: strings.NewReader(message)}
	// The commit may land with the work that is built on it, so it is the person's if git knows who that is.
	if _, err := w.inRepo(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		call.Env = OwnIdentity()
	}
	return w.RunInRepo(ctx, call, "commit-tree", "--no-gpg-sign", "-p", from.Head, from.Tree)
}

// OwnIdentity gives the variables for a commit that needs no person's name.
func OwnIdentity() []string {
	return []string{"GIT_AUTHOR_NAME=Shepherd", "GIT_AUTHOR_EMAIL=shepherd@localhost", "GIT_COMMITTER_NAME=Shepherd", "GIT_COMMITTER_EMAIL=shepherd@localhost"}
}
