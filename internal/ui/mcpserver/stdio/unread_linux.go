package stdio

import "golang.org/x/sys/unix"

// unread reports whether the pipe or socket of standard output holds anything.
func unread() bool {
	var size int
	switch outputType() {
	case unix.S_IFIFO:
		size, _ = unix.IoctlGetInt(unix.Stdout, unix.TIOCINQ)
	case unix.S_IFSOCK:
		size, _ = unix.IoctlGetInt(unix.Stdout, unix.SIOCOUTQ)
	}
	return size != 0
}

// discarded reports whether the client closed its end with output unread.
// A pipe keeps that output; a socket drops it, and only then has an error.
func discarded() bool {
	return poll(unix.Stdout, unix.POLLOUT, 0)&unix.POLLERR != 0 && (outputType() == unix.S_IFSOCK || unread())
}

func outputType() uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(unix.Stdout, &stat)
	return stat.Mode & unix.S_IFMT
}
