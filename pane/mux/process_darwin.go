package mux

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// processStart tells a process from any other with its pid. It is "" if there
// is none.
func processStart(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
}
