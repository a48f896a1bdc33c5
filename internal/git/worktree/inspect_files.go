package worktree

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
)

func (in *inspection) files() {
	own := in.ownFiles()
	if in.err != nil {
		return
	}
	if len(own.edited)+len(own.untracked) > 0 {
		merged := in.mergedEdits().names
		isMerged := func(name string) bool { return inSorted(merged, name) && !slices.Contains(own.stagedOnly, name) }
		own.edited, own.untracked = slices.DeleteFunc(own.edited, isMerged), slices.DeleteFunc(own.untracked, isMerged)
	}
	reverted, deleted := in.filesNoLongerListed(own.listed)
	in.add(in.countChanged(own.edited)+reverted, "edited file")
	in.add(in.countChanged(own.untracked), "untracked file")
	in.add(deleted, "deleted file")
	in.add(in.countChanged(own.ignored), "ignored path")
	in.add(in.countChanged(own.unchecked), "unchecked file")
	in.add(in.countChanged(own.submodules), "used submodule")
}

// ownFiles is empty after an error, or if the folder is gone.
func (in *inspection) ownFiles() (own *ownFiles) {
	if in.err == nil && !missing(in.Path) {
		own, in.err = in.findOwnFiles(in.ctx)
	}
	return cmp.Or(own, &ownFiles{})
}

// hasOwnSubmoduleHistory is true when it cannot tell.
func (in *inspection) hasOwnSubmoduleHistory() bool {
	if missing(filepath.Join(in.admin, "modules")) {
		return false
	}
	p, err := in.readProvided()
	own := ownFiles{provided: p}
	return err != nil || own.anyIn(in.ctx, submoduleHistory, false) || own.err != nil
}

// filesNoLongerListed counts the earlier mark's paths that were changed back or
// deleted, which leaves git nothing to report.
func (in *inspection) filesNoLongerListed(listed []string) (reverted, deleted int) {
	slices.Sort(listed)
	for key, before := range in.earlier.Files {
		name, _ := strconv.Unquote(key)
		if inSorted(listed, name) || in.committed[name] || in.ctx.Err() != nil {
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
