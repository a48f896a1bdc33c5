package landing

import (
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

// withoutProvided takes what is not the child's work out of its commits. Those
// that change are stand-ins, as are the head and the work that it returns.
func (l *landing) withoutProvided(commits []commit, s start) ([]commit, start) {
	if len(commits) == 0 {
		return commits, s
	}
	uncommitted := l.diff(commits[len(commits)-1].tree, s.Tree)
	versions, files := l.providedVersions(uncommitted), l.providedFiles(commits, uncommitted)
	if len(versions)+len(files) == 0 {
		return commits, s
	}
	commits = slices.Clone(commits)
	standIns := map[string]string{}
	for i, c := range commits {
		undo := slices.DeleteFunc(l.diff(c.tree, s.Tree), func(d change) bool {
			return !versions[d] && (!files[d.path] || !d.to.isAbsent())
		})
		c.tree, c.parents = l.edit(c.tree, undo), slices.Clone(c.parents)
		c.altered = len(undo) > 0
		for j, parent := range c.parents {
			if id, ok := standIns[parent]; ok {
				c.parents[j], c.altered = id, true
			}
		}
		if c.altered {
			standIns[c.id] = l.scratch(c.tree, c.parents...)
			c.id = standIns[c.id]
		}
		commits[i] = c
	}
	last := commits[len(commits)-1]
	if s.Head, s.work = last.id, last.id; last.tree != s.Tree {
		s.work = l.scratch(s.Tree, last.id)
	}
	return commits, s
}

// providedVersions picks the differences between HEAD and a snapshot that are
// nobody's edits. The snapshot has left those out as provided.
func (l *landing) providedVersions(uncommitted []change) map[change]bool {
	if len(uncommitted) == 0 {
		return nil
	}
	var edited []string
	for _, line := range splitZero(l.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")) {
		edited = append(edited, line[len("XY "):])
	}
	_, provided := partition(uncommitted, edited)
	versions := map[change]bool{}
	for _, c := range provided {
		versions[c] = true
	}
	return versions
}

// providedFiles lists the files that were committed and are no work now, though
// they are still on disk, or are ignored as all copied files are.
func (l *landing) providedFiles(commits []commit, uncommitted []change) map[string]bool {
	var ids strings.Builder
	for _, c := range commits {
		ids.WriteString(c.id + "\n")
	}
	changes := parseChanges(l.run(call{input: ids.String()}, slices.Concat(diffTree, []string{"--stdin", "--root", "--no-commit-id"})...))
	added, files := setOf(addedBy(changes)), map[string]bool{}
	var deleted []string
	for _, c := range append(changes, uncommitted...) {
		if !added[c.path] || !c.to.isAbsent() {
			continue
		}
		if path, info := firstNonFolder(l.w.Path, c.path); info == nil {
			deleted = append(deleted, "./"+c.path) // or a leading colon would be read as magic
		} else if path == c.path && (!info.IsDir() || c.from.isSubmodule()) {
			files[path] = true
		}
	}
	if len(deleted) > 0 {
		ignored, err := l.try(call{input: joinZero(deleted)}, "check-ignore", "--no-index", "-z", "--stdin")
		if worktree.ExitStatus(err) != 1 {
			l.check(err)
		}
		for _, path := range splitZero(ignored) {
			files[strings.TrimPrefix(path, "./")] = true
		}
	}
	return files
}
