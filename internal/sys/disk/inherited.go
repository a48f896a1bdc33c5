package disk

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// CloseInherited drops the descriptors that this process's starter leaked, so
// that it cannot keep someone's pipe or lock for ever. Its own close on exec.
func CloseInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > 2 && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
