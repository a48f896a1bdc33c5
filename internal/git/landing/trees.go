package landing

import (
	"fmt"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

// entry is a path's mode and object in a tree.
type entry struct{ mode, id string }

func (e entry) isAbsent() bool    { return e.mode == "000000" }
func (e entry) isSubmodule() bool { return e.mode == "160000" }

// change is how one path differs between two trees.
type change struct {
	path     string
	from, to entry
}

func (l *landing) diff(from, to string, options ...string) []change {
	if from == to {
		return nil
	}
	return parseChanges(l.git(slices.Concat(diffTree, options, []string{from, to, "--"})...))
}

var diffTree = []string{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"}

func parseChanges(raw string) (changes []change) {
	for pair := range slices.Chunk(splitZero(raw), 2) {
		if f := strings.Fields(strings.TrimPrefix(pair[0], ":")); len(f) == 5 && len(pair) == 2 {
			changes = append(changes, change{pair[1], entry{f[0], f[2]}, entry{f[1], f[3]}})
		}
	}
	return changes
}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

func addedBy(changes []change) (paths []string) {
	for _, c := range changes {
		if c.from.isAbsent() {
			paths = append(paths, c.path)
		}
	}
	return paths
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// partition splits changes into those to these paths, and the others.
func partition(changes []change, paths []string) (inside, outside []change) {
	set := setOf(paths)
	for _, c := range changes {
		if set[c.path] {
			inside = append(inside, c)
		} else {
			outside = append(outside, c)
		}
	}
	return inside, outside
}

// stage puts the changes' new entries in an index.
func (l *landing) stage(c call, changes []change) {
	var input strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&input, "%s %s\t%s\x00", change.to.mode, change.to.id, change.path)
	}
	c.input = input.String()
	l.run(c, "update-index", "-z", "--index-info")
}

// edit returns the tree with the changes' new entries.
func (l *landing) edit(tree string, changes []change) string {
	if len(changes) == 0 {
		return tree
	}
	c := call{index: l.file(editingIndex)}
	l.run(c, "read-tree", tree)
	l.stage(c, changes)
	return chomp(l.run(c, "write-tree"))
}

// scratch makes a commit that never lands, and so needs nothing of the person's.
func (l *landing) scratch(tree string, parents ...string) string {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return chomp(l.run(call{env: worktree.OwnIdentity()}, args...))
}

// merged is the result of a three-way merge.
type merged struct {
	tree      string   // with conflict markers
	conflicts []string // paths
	notes     []string // on the conflicts that have no markers
}

// Git reads NAME-gID as the commit ID, and labels conflict markers with it. So
// these markers can be told from any others, in whatever file they turn up.
const (
	targetLabel = "shepherd-target-g"
	workLabel   = "shepherd-work-g"
)

func (l *landing) merge(target, work string) merged {
	target, work = targetLabel+target, workLabel+work
	out, err := l.try(call{}, "merge-tree", "--write-tree", "-z", "--name-only", target, work)
	tree, rest, _ := strings.Cut(out, "\x00")
	m := merged{tree: tree}
	switch status := worktree.ExitStatus(err); {
	case l.err == nil && (status == 129 || status == 128 && strings.Contains(err.Error(), "--write-tree")):
		l.fail("landing on a branch that has moved needs git 2.38 or later; install it")
	case status != 1 || tree == "":
		l.check(err)
	default:
		m.readConflicts(strings.Split(rest, "\x00"), strings.NewReplacer(" "+target, " "+l.Into, " "+work, " the work", "\n", " "))
	}
	return m
}

// readConflicts reads paths up to an empty field, and then for each message a
// count, that many paths, a kind and a text.
func (m *merged) readConflicts(fields []string, names *strings.Replacer) {
	end := max(slices.Index(fields, ""), 0)
	m.conflicts = slices.Clone(fields[:end])
	for fields = fields[end+1:]; len(fields) > 0; {
		var n int
		if _, err := fmt.Sscan(fields[0], &n); err != nil || n < 0 || n > len(fields)-3 {
			break
		}
		kind, text := fields[n+1], strings.TrimSpace(names.Replace(fields[n+2]))
		switch {
		case kind == "CONFLICT (binary)":
			m.notes = append(m.notes, fmt.Sprintf("CONFLICT (binary): both changed %s; the target's version is left.", list(fields[1:2])))
		case strings.HasPrefix(kind, "CONFLICT") && kind != "CONFLICT (contents)":
			m.notes = append(m.notes, text)
			if end == 0 { // some conflicts between folders are listed under no file
				m.conflicts = append(m.conflicts, fields[1:n+1]...)
			}
		}
		fields = fields[n+3:]
	}
}

// mergeTrees merges what two trees have changed since a third.
func (l *landing) mergeTrees(base, ours, theirs string) merged {
	switch base {
	case ours:
		return merged{tree: theirs}
	case theirs:
		return merged{tree: ours}
	}
	root := l.scratch(base)
	return l.merge(l.scratch(ours, root), l.scratch(theirs, root))
}
