package system

import (
	"syscall"
	"unsafe"
)

// LacksKeychain reports whether this process is in a remote login, where the Keychain
// is locked. That is its audit session, which it inherits and only root can change.
func LacksKeychain() bool {
	const isRemote = 0x1000
	var session struct { // auditinfo_addr
		_     [40]byte
		flags uint64
	}
	_, _, errno := syscall.Syscall(syscall.SYS_GETAUDIT_ADDR, uintptr(unsafe.Pointer(&session)), unsafe.Sizeof(session), 0)
	return errno == 0 && session.flags&isRemote != 0
}
