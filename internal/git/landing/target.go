package landing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

// target is the branch to land on, at one moment.
type target struct {
	commit
	checkout string // where it is checked out, or ""
	atHome   bool   // it is another machine's
}

// findTarget also deletes old backups, which the same call lists.
func (l *landing) findTarget() target {
	t, refs := l.lookUp(l.Into)
	l.deleteOldBackups(refs)
	// A copy of the branch may be stale, or have been committed on. Only a child's own is newer than that at home.
	if l.At != "" && (t.checkout == "" || !worktree.IsOwnBranch(l.ctx, l.w, t.checkout, l.Into)) {
		return target{commit: commit{id: l.At, tree: l.git("rev-parse", "--verify", l.At+"^{tree}")}, atHome: true}
	}
	if t.id == "" {
		l.fail("there is no branch %q to land on; name another with --into", l.Into)
	}
	return t
}

func (l *landing) lookUp(branch string) (t target, backupRefs []string) {
	out := l.git("for-each-ref", "--format=%(refname)%00%(objectname)%00%(tree)%00%(worktreepath)%00", heads+branch, backups)
	for line := range strings.SplitSeq(out+"\n", "\x00\n") {
		if f := strings.Split(line, "\x00"); f[0] == heads+branch {
			t = target{commit: commit{id: f[1], tree: f[2]}, checkout: f[3]}
		} else if strings.HasPrefix(f[0], backups) {
			backupRefs = append(backupRefs, f[0])
		}
	}
	// Git names the repository for a first checkout that is kept apart from it, as a submodule's is.
	if t.checkout != "" && !exists(filepath.Join(t.checkout, ".git")) && adminOf(l.w.Checkout()) == t.checkout {
		t.checkout = l.w.Checkout()
	}
	return t, backupRefs
}

// adminOf returns the folder that has a checkout's HEAD and index.
func adminOf(checkout string) string {
	link := filepath.Join(checkout, ".git")
	admin, linked := strings.CutPrefix(readFile(link), "gitdir: ")
	switch {
	case !linked:
		return link
	case filepath.IsAbs(admin):
		return admin
	}
	return filepath.Join(checkout, admin)
}

// requireIdle fails if someone is in the middle of an operation on the target.
// During a rebase or a bisect, git does not count the branch as checked out.
func (l *landing) requireIdle(t target) {
	admins := []string{l.w.GitDir}
	linked, _ := os.ReadDir(filepath.Join(l.w.GitDir, "worktrees"))
	for _, entry := range linked {
		admins = append(admins, filepath.Join(l.w.GitDir, "worktrees", entry.Name()))
	}
	for _, admin := range admins {
		operation := operationIn(admin)
		if operation == "" {
			continue
		}
		var branches []string
		for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"} {
			branches = append(branches, strings.Fields(readFile(filepath.Join(admin, file)))...)
		}
		if slices.Contains(branches, heads+l.Into) || slices.Contains(branches, l.Into) {
			l.fail("a %s is in progress on %s; finish or abort it, and land again", operation, l.Into)
		}
	}
	if t.checkout != "" && !exists(filepath.Join(t.checkout, ".git")) {
		l.fail("%s is checked out in %s, which is gone; run `git worktree prune`, and land again", l.Into, t.checkout)
	}
}

// inTheWay lists the person's edits and files that the changes would replace.
func (l *landing) inTheWay(checkout string, changes []change) []string {
	paths := untrackedInTheWay(checkout, changes)
	changed, folders := setOf(pathsOf(changes)), map[string]bool{}
	for path := range changed {
		for path = filepath.Dir(path); path != "."; path = filepath.Dir(path) {
			folders[path] = true
		}
	}
	for _, line := range splitZero(l.run(call{dir: checkout}, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")) {
		if path := line[len("XY "):]; changed[path] || folders[path] || strings.Contains(line[:2], "U") {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
