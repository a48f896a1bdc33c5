package socket

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func shortAlias(dir string) (alias string, release func(), err error) {
	opened, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", opened.Fd()), func() { _ = opened.Close() }, nil
}

func credentials(fd int) (peer, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	return peer{pid: int(cred.Pid), uid: int(cred.Uid)}, nil
}
