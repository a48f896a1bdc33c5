package stdio

import "golang.org/x/sys/unix"

// unread reports whether the pipe or socket of standard output holds anything.
func unread() bool {
	var stat unix.Stat_t
	_ = unix.Fstat(unix.Stdout, &stat)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFIFO:
		return stat.Size > 0
	case unix.S_IFSOCK:
		// A Unix socket's block size is its send buffer's, plus what its peer has yet to read.
		buffer, err := unix.GetsockoptInt(unix.Stdout, unix.SOL_SOCKET, unix.SO_SNDBUF)
		return err == nil && int(stat.Blksize) > buffer
	}
	return false
}

// discarded reports whether the client closed its end. What it had read by then cannot be told.
func discarded() bool {
	return poll(unix.Stdout, unix.POLLOUT, 0)&(unix.POLLHUP|unix.POLLERR) != 0
}
