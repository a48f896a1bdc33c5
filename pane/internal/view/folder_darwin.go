package view

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// foreground returns the leader of the foreground process group of a process's terminal, or else that process.
func foreground(pid int) int {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		return int(info.Eproc.Tpgid)
	}
	return pid
}

// enterFolderOf makes the call behind proc_pidinfo(pid, PROC_PIDVNODEPATHINFO), which has no wrapper without cgo.
func enterFolderOf(pid int) error {
	const callPIDInfo, vnodePathInfo = 2, 9
	// The working folder, and then the root.
	var folders [2]struct {
		_    [152]byte
		path [1024]byte
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), vnodePathInfo, 0, uintptr(unsafe.Pointer(&folders)), unsafe.Sizeof(folders))
	if errno != 0 {
		return errno
	}
	return os.Chdir(unix.ByteSliceToString(folders[0].path[:]))
}
