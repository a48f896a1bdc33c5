package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Inheritance sums up what a process that this one starts would get from it, and that others can change at any time.
func Inheritance() string {
	nice, _ := unix.Getpriority(unix.PRIO_PROCESS, unix.Getpid())
	return fmt.Sprint(nice, placement())
}
