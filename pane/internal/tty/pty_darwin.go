package tty

import "golang.org/x/sys/unix"

// MaxLine is a length of line that canonical mode does not cut.
const MaxLine = 1000

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA
