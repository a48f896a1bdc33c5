// Package worktree gives a child a git worktree and a branch of its own, and
// removes them only when no work would be lost. A call whose context is
// cancelled ends git and whatever git started.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Worktree is a child's worktree, planned or made. It survives JSON.
type Worktree struct {
	Repo   string `json:"repo"`             // the top of the caller's checkout
	GitDir string `json:"gitDir"`           // shared by all checkouts, so it outlives the caller's
	Subdir string `json:"subdir,omitempty"` // where in the checkout the caller was
	Base   string `json:"base"`             // a commit
	Branch string `json:"branch"`
	Stem   string `json:"stem,omitempty"` // of a branch that Create may renumber; "" if the user named it
	Path   string `json:"path,omitempty"` // set by Create
	// Target is the branch that its work is meant for, or "" if there is none.
	Target string `json:"target,omitempty"`
	// Project is the person's checkout, which is not Repo when the caller is in a worktree of ours.
	Project string `json:"project,omitempty"`
	Port    int    `json:"port,omitempty"` // set by the host

	// The daemon's environment need not have the caller's git or its configuration.
	Git string   `json:"git"`
	Env []string `json:"env"`
	// Environ, if not nil, is a whole environment to use in place of Env. It may hold secrets.
	Environ []string `json:"-"`
	// Umask is the caller's, for the checkout; nil means this process's.
	Umask *int `json:"umask,omitempty"`

	locks []*os.File // held by the call in progress
}

// Dir is the folder to start the child in.
func (w Worktree) Dir() string { return filepath.Join(w.Path, w.Subdir) }

// Checkout is the top of the person's checkout.
func (w Worktree) Checkout() string { return cmp.Or(w.Project, w.Repo) }

// Plan checks that a caller in dir can have a worktree, and changes nothing.
// dir is absolute, or "" if that folder is gone. The base defaults to HEAD,
// and the branch to a free one called after name.
func Plan(ctx context.Context, dir, name, branch, base string) (Worktree, error) {
	w, err := planWorktree(ctx, dir, name, branch, base)
	if ctx.Err() != nil { // so that no argument is blamed
		return Worktree{}, fmt.Errorf("cannot make a worktree from %s: %w", dir, ctx.Err())
	}
	return w, err
}

func planWorktree(ctx context.Context, dir, name, branch, base string) (Worktree, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return Worktree{}, errors.New("--worktree needs git, which is not on PATH; install it")
	}
	w := Worktree{Git: git, Env: gitEnv(os.Environ()), Environ: os.Environ()}
	if err := w.locate(ctx, dir); err != nil {
		return Worktree{}, err
	}
	w.Base, err = w.RunIn(ctx, dir, Call{}, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(base, "HEAD")+"^{commit}")
	switch {
	case err != nil && base == "":
		return Worktree{}, fmt.Errorf("%s has no commits to start a worktree from; make one first", w.Repo)
	case err != nil || strings.HasPrefix(w.Base, "^"):
		return Worktree{}, fmt.Errorf("--base %q names no commit in %s; give a branch, a tag or a commit", base, w.Repo)
	}
	target := make(chan string, 1)
	go func(w Worktree) { target <- w.findTarget(ctx, dir, base) }(w)
	taken, err := w.branches(ctx)
	w.Target = <-target
	if err != nil {
		return Worktree{}, err
	}
	if w.Branch = branch; branch == "" {
		w.Stem = branchStem(name, taken)
	} else if _, err := w.inRepo(ctx, "check-ref-format", heads+branch); err != nil || branch[0] == '-' || branch == "HEAD" || branch == "@" {
		return Worktree{}, fmt.Errorf("--branch %q is not a name that git allows; choose another", branch)
	}
	if w.Branch, err = w.freeBranch(taken); err != nil {
		return Worktree{}, err
	}
	return w, nil
}

func (w *Worktree) locate(ctx context.Context, dir string) error {
	if dir == "" {
		return errors.New("--worktree needs a git repository, and the working folder is gone; change to one")
	}
	out, err := w.RunIn(ctx, dir, Call{}, "rev-parse", "--path-format=absolute", "--git-common-dir", "--is-bare-repository", "--show-toplevel", "--show-prefix")
	switch lines := strings.Split(out, "\n"); {
	case len(lines) == 2 && lines[1] == "true":
		w.GitDir, w.Repo = lines[0], lines[0]
		// A bare repository is often kept in a folder whose .git file points to it.
		if top := filepath.Dir(w.GitDir); pointsTo(filepath.Join(top, ".git")) == w.GitDir || filepath.Base(w.GitDir) == ".git" {
			w.Repo = top
		}
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return fmt.Errorf("--worktree needs a git repository, and %s is not in one; change to one, or run `git init`", dir)
	case err != nil:
		return fmt.Errorf("cannot make a worktree from %s: %w", dir, err)
	case len(lines) != 4:
		return fmt.Errorf("cannot make a worktree from %q; it needs git 2.33 or later, and a path with no line break", dir)
	default:
		w.GitDir, w.Repo, w.Subdir = lines[0], lines[2], strings.TrimSuffix(lines[3], "/")
	}
	project, _ := Owner(w.Repo)
	w.Project = cmp.Or(project, w.Repo)
	return nil
}

// findTarget gives the local branch that base names, or else the one that is checked out.
func (w Worktree) findTarget(ctx context.Context, dir, base string) string {
	if base != "" {
		ref, _ := w.RunIn(ctx, dir, Call{}, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", base)
		if branch, ok := strings.CutPrefix(ref, heads); ok {
			return branch
		}
	}
	branch, _ := w.RunIn(ctx, dir, Call{}, "branch", "--show-current")
	return branch
}

const heads = "refs/heads/"

func (w Worktree) branches(ctx context.Context) ([]string, error) {
	out, err := w.inRepo(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads)
	return splitNonEmpty(out, "\n"), err
}

func branchStem(name string, taken []string) string {
	// Only its dots can keep a child's name from being a branch's.
	name = strings.ReplaceAll(cmp.Or(name, "task"), ".", "-")
	if slices.Contains(taken, "shepherd") {
		return "shepherd-" + name
	}
	return "shepherd/" + name
}

func (w Worktree) freeBranch(taken []string) (string, error) {
	if w.Stem == "" {
		if other := clash(w.Branch, taken); other != "" {
			return "", fmt.Errorf("cannot make the branch %q, as %q already exists in %s; choose another --branch, or start from it with --base", w.Branch, other, w.Repo)
		}
		return w.Branch, nil
	}
	branch := w.Stem
	for n := 2; clash(branch, taken) != "" && n < len(taken)+3; n++ {
		branch = fmt.Sprintf("%s-%d", w.Stem, n)
	}
	return branch, nil
}

// clash returns a branch that stands in this one's way. Branches are files, so
// "a" excludes "a/b".
func clash(branch string, taken []string) string {
	for _, other := range taken {
		if strings.HasPrefix(branch+"/", other+"/") || strings.HasPrefix(other, branch+"/") {
			return other
		}
	}
	return ""
}
