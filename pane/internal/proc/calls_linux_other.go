//go:build linux && !amd64

package proc

// No system call has these numbers.
const oldSelect, oldPoll, oldEpollWait = -2, -3, -4
