package proc

import (
	"slices"
	"syscall"
	"unsafe"
)

const aboutProcess, aboutDescriptor = 2, 3

// procInfo is the call behind libproc, which Go cannot reach without cgo. It fails for another user's process.
func procInfo[T any](call, pid, flavor int) (info T, ok bool) {
	size := unsafe.Sizeof(info)
	n, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, uintptr(call), uintptr(pid), uintptr(flavor), 0, uintptr(unsafe.Pointer(&info)), size)
	return info, errno == 0 && n == size
}

func activityOf(pid int) activity {
	const taskInfo = 4
	info, _ := procInfo[struct { // proc_taskinfo
		_                              [72]byte
		machCalls, unixCalls, switches int32
		_, runningThreads, _           int32
	}](aboutProcess, pid, taskInfo)
	return activity{switches: int64(info.switches), calls: int64(info.machCalls) + int64(info.unixCalls), running: info.runningThreads > 0}
}

// coalitionOf is inherited over a fork, and new for each program that launchd starts.
func coalitionOf(pid int) uint64 {
	const coalitionInfo = 20
	ids, _ := procInfo[[5]uint64](aboutProcess, pid, coalitionInfo)
	return ids[0]
}

// AnyDraining reports whether one of the processes has as its input a pipe whose
// other end is closed. That is a filter whose input has ended, so it soon will.
func AnyDraining(pids []int) bool {
	const pipeInfo = 6
	return slices.ContainsFunc(pids, func(pid int) bool {
		input, isPipe := procInfo[struct { // pipe_fdinfo
			_           [168]byte
			otherEnd, _ uint64
		}](aboutDescriptor, pid, pipeInfo)
		return isPipe && input.otherEnd == 0
	})
}
