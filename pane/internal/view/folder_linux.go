package view

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// foreground returns the leader of the foreground process group of a process's terminal, or else that process.
func foreground(pid int) int {
	// "PID (NAME) STATE PARENT GROUP SESSION TERMINAL FOREGROUND ...", where the name may hold anything.
	const field = 5
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > field {
		pid, _ = strconv.Atoi(string(fields[field]))
	}
	return pid
}

func enterFolderOf(pid int) error { return os.Chdir(fmt.Sprintf("/proc/%d/cwd", pid)) }
