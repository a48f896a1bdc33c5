package tty

import "golang.org/x/sys/unix"

// MaxLine is a length of line that canonical mode does not cut.
const MaxLine = 4000

const getTermios, setTermios = unix.TCGETS, unix.TCSETS
