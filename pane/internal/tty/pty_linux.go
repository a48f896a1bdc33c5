package tty

import "golang.org/x/sys/unix"

const countUnread = unix.TIOCINQ

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// WakeReaders wakes those that wait for input, and gives them nothing. Only the build tag likemacos needs it.
func (p *Pty) WakeReaders() { _ = p.set(p.settings()) }
