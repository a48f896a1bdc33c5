package worktree

import (
	"fmt"
	"os"
	"strconv"
)

func workingFolders() map[int]string {
	folders := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			folders[pid], _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		}
	}
	return folders
}

func arguments(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return splitNonEmpty(string(data), "\x00")
}
