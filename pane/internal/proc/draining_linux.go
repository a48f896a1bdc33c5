package proc

import (
	"os"
	"path/filepath"
	"slices"
)

// AnyDraining reports whether one of the processes has as its input a pipe that
// none of them writes to. That is a filter whose input has ended, so it soon will.
func AnyDraining(pids []int) bool {
	var written []os.FileInfo
	for _, pid := range pids {
		fds, _ := filepath.Glob(procDir(pid) + "/fd/*")
		for _, fd := range fds {
			// The link's own mode says how the file was opened.
			if link, err := os.Lstat(fd); err == nil && link.Mode()&0o200 != 0 {
				if pipe, ok := pipeAt(fd); ok {
					written = append(written, pipe)
				}
			}
		}
	}
	return slices.ContainsFunc(pids, func(pid int) bool {
		input, ok := pipeAt(procDir(pid) + "/fd/0")
		return ok && !slices.ContainsFunc(written, func(pipe os.FileInfo) bool { return os.SameFile(pipe, input) })
	})
}

func pipeAt(path string) (os.FileInfo, bool) {
	info, err := os.Stat(path)
	return info, err == nil && info.Mode()&os.ModeNamedPipe != 0
}
