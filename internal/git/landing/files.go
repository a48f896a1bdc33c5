package landing

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// untrackedInTheWay lists the files, ignored ones too, that are where these
// changes add a file or need a folder.
func untrackedInTheWay(dir string, changes []change) (paths []string) {
	// Where a file system folds case, a file that goes is found under its new name too.
	going := map[string][]string{}
	for _, c := range changes {
		if key := strings.ToLower(c.path); c.to.isAbsent() {
			going[key] = append(going[key], c.path)
		}
	}
	found := func(path string, info fs.FileInfo) {
		if !slices.ContainsFunc(going[strings.ToLower(path)], func(old string) bool {
			other, err := os.Lstat(filepath.Join(dir, old))
			return err == nil && os.SameFile(info, other)
		}) {
			paths = append(paths, path)
		}
	}
	for _, c := range changes {
		if !c.from.isAbsent() {
			continue
		}
		path, info := firstNonFolder(dir, c.path)
		if info != nil && !info.IsDir() {
			found(path, info)
		} else if info != nil && !c.to.isSubmodule() {
			_ = filepath.Walk(filepath.Join(dir, path), func(inner string, info fs.FileInfo, err error) error {
				if err == nil && !info.IsDir() {
					found(strings.TrimPrefix(inner, dir+"/"), info)
				}
				return nil
			})
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// firstNonFolder goes down a path, following no link, until it ends or meets
// something other than a folder. The info is nil if nothing is there.
func firstNonFolder(dir, path string) (reached string, info fs.FileInfo) {
	for name := range strings.SplitSeq(path, "/") {
		reached = filepath.Join(reached, name)
		if info, _ = os.Lstat(filepath.Join(dir, reached)); info == nil || !info.IsDir() {
			break
		}
	}
	return reached, info
}

// rewind takes a checkout that stopped between two trees to the second. A file
// that is neither tree's, nor the start of one, is somebody's edit and stays.
func (l *landing) rewind(c call, from, to string) {
	dir, changes := cmp.Or(c.dir, l.w.Path), l.diff(from, to)
	// This comes first, so that no file is touched while another git holds the index.
	l.stage(c, changes)
	for _, change := range changes {
		if l.wasWrittenByGit(c, dir, change) && l.err == nil {
			l.err = os.Remove(filepath.Join(dir, change.path))
		}
		for parent := filepath.Dir(change.path); parent != "." && change.to.isAbsent(); parent = filepath.Dir(parent) {
			_ = syscall.Rmdir(filepath.Join(dir, parent))
		}
	}
	var missing []string
	for _, change := range changes {
		if _, info := firstNonFolder(dir, change.path); info == nil && !change.to.isAbsent() {
			missing = append(missing, change.path)
		}
	}
	c.input = joinZero(missing)
	l.run(c, "checkout-index", "--index", "-z", "--stdin")
}

func (l *landing) wasWrittenByGit(c call, dir string, change change) bool {
	path, info := firstNonFolder(dir, change.path)
	if path != change.path || info == nil || info.IsDir() {
		return false
	}
	content, err := os.Readlink(filepath.Join(dir, path))
	if info.Mode().IsRegular() {
		var data []byte
		data, err = os.ReadFile(filepath.Join(dir, path))
		content = string(data)
	}
	return err == nil && slices.ContainsFunc([]entry{change.from, change.to}, func(e entry) bool {
		if e.isAbsent() || e.isSubmodule() {
			return false
		}
		whole, err := l.try(c, "cat-file", "--filters", "--path="+path, e.id)
		return err == nil && strings.HasPrefix(whole, content)
	})
}
