package disk

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// CloseInherited drops the descriptors that this process's starter leaked, so
// that it cannot keep someone's pipe or lock for ever. Its own close on exec.
func CloseInherited() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	// Only the names: on macOS, ReadDir looks at each entry, and stops at a kqueue's.
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > 2 && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
