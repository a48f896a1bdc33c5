package socket

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/unix"
)

func shortAlias(dir string) (alias string, release func(), err error) {
	// Not $TMPDIR, which on macOS takes half of an address by itself.
	alias = "/tmp/shepherd-" + rand.Text()
	return alias, func() { _ = os.Remove(alias) }, os.Symlink(dir, alias)
}

func credentials(fd int) (peer, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	// A caller that has hung up has no pid, but what it sent still counts.
	pid, _ := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return peer{pid: pid, uid: int(cred.Uid)}, nil
}
