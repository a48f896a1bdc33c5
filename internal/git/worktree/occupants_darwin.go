package worktree

import (
	"context"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func workingFolders() map[int]string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/sbin/lsof", "-w", "-n", "-d", "cwd", "-F", "pn")
	// In the C locale, lsof escapes every letter that is not ASCII.
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=en_US.UTF-8"}
	out, _ := cmd.Output() // it fails if any one process cannot be read
	folders := map[int]string{}
	var pid int
	for _, line := range splitNonEmpty(string(out), "\n") {
		switch line[0] {
		case 'p':
			pid, _ = strconv.Atoi(line[1:])
		case 'n':
			folders[pid] = line[1:]
		}
	}
	return folders
}

// arguments also has the environment, which does no harm here.
func arguments(pid int) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	// A count of four bytes and the program's path come first.
	words := splitNonEmpty(string(data[min(4, len(data)):]), "\x00")
	return words[min(1, len(words)):]
}
