package proc

import "golang.org/x/sys/unix"

// System calls that newer architectures do without.
const oldSelect, oldPoll, oldEpollWait = unix.SYS_SELECT, unix.SYS_POLL, unix.SYS_EPOLL_WAIT
