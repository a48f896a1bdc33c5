package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// change is a path that differs from HEAD. A folder's name ends in a slash.
type change struct {
	kind   byte // untracked, ignored, or else tracked
	name   string
	states string // of a tracked path in the index and in the folder, such as ".M"
	inHead string // a tracked path's mode and object, or "" if HEAD lacks it
}

const (
	untracked = '?'
	ignored   = '!'
	gitlink   = "160000"
)

// status is how a checkout stands. With --branch it has the branch, unless HEAD is detached, and its commit, if there is one.
type status struct {
	branch, head string
	changes      []change
}

// status starts no git in a nested repository, whose settings may be the child's.
func (w Worktree) status(ctx context.Context, call Call, options ...string) (s status, err error) {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty"}
	out, err := w.Run(ctx, call, append(args, options...)...)
	if err != nil {
		return s, err
	}
	for record := range strings.SplitSeq(out, "\x00") {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			if name, value, _ := strings.Cut(rest, " "); name == "branch.head" && value != "(detached)" {
				s.branch = value
			} else if name == "branch.oid" && value != "(initial)" {
				s.head = value
			}
		case "?", "!":
			s.changes = append(s.changes, change{kind: kind[0], name: rest})
		case "1":
			fields := strings.SplitN(rest, " ", 8)
			s.changes = append(s.changes, change{kind[0], fields[7], fields[0], treeEntry(fields[2], fields[5])})
		case "u": // in conflict, where the second stage is HEAD's
			fields := strings.SplitN(rest, " ", 10)
			s.changes = append(s.changes, change{kind[0], fields[9], fields[0], treeEntry(fields[3], fields[7])})
		}
	}
	return s, nil
}

// isStaged reports whether the index differs from HEAD at this path.
func (c change) isStaged() bool {
	return c.kind != untracked && (c.states[0] != '.' || c.states[1] == 'A')
}

func treeEntry(mode, object string) string {
	if mode == "000000" {
		return ""
	}
	return mode + " " + object
}

// filesThatStatusMisses lists files that git was told not to check, and
// submodule folders that have something in them.
func (w Worktree) filesThatStatusMisses(ctx context.Context) (unchecked, submodules []string, err error) {
	out, err := w.Run(ctx, Call{}, "ls-files", "-z", "-v", "--stage")
	for _, record := range splitNonEmpty(out, "\x00") {
		about, name, _ := strings.Cut(record, "\t")
		switch tag := about[0]; {
		case strings.HasPrefix(about[2:], gitlink):
			if entries, _ := os.ReadDir(filepath.Join(w.Path, name)); len(entries) > 0 {
				submodules = append(submodules, name)
			}
		case (tag == 'S' || tag >= 'a') && !missing(filepath.Join(w.Path, name)):
			unchecked = append(unchecked, name)
		}
	}
	return unchecked, submodules, err
}
