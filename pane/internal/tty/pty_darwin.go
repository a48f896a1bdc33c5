package tty

import "golang.org/x/sys/unix"

const countUnread = 0x4004667f // FIONREAD

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// WakeReaders wakes those that are blocked reading the terminal, and gives them nothing.
// The kernel has them check that they are still in the foreground whenever that is set.
func (p *Pty) WakeReaders() { _ = p.SetForeground(p.Foreground()) }
