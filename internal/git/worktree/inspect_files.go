package worktree

import (
	"path/filepath"
	"slices"
	"strconv"
)

func (in *inspection) files() {
	unchecked, submodules, _ := in.filesThatStatusMisses(in.ctx)
	// Status comes last, so that Remove deletes straight after it.
	var edited, untracked, ignored []string
	status := in.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
	for _, record := range splitNonEmpty(status, "\x00") {
		switch name := record[len("XY "):]; record[0] {
		case '?':
			untracked = append(untracked, name)
		case '!':
			ignored = append(ignored, name)
		default:
			edited = append(edited, name)
		}
	}
	if in.err != nil {
		return
	}
	reverted, deleted := in.filesNoLongerListed(slices.Concat(edited, untracked, ignored, unchecked, submodules))
	in.add(in.countChanged(edited)+reverted, "edited file")
	in.add(in.countChanged(untracked), "untracked file")
	in.add(deleted, "deleted file")
	in.add(in.countChanged(ignored), "ignored path")
	in.add(in.countChanged(unchecked), "unchecked file")
	in.add(in.countChanged(submodules), "used submodule")
}

// filesNoLongerListed counts the earlier mark's paths that were changed back or
// deleted, which leaves git nothing to report.
func (in *inspection) filesNoLongerListed(listed []string) (reverted, deleted int) {
	slices.Sort(listed)
	for key, before := range in.earlier.Files {
		name, _ := strconv.Unquote(key)
		if _, isListed := slices.BinarySearch(listed, name); isListed || in.committed[name] || in.ctx.Err() != nil {
			continue
		}
		switch fingerprint(in.ctx, filepath.Join(in.Path, name)) {
		case before:
		case absent:
			deleted++
		default:
			reverted++
		}
	}
	return reverted, deleted
}
