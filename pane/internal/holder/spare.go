package holder

import (
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

// A spare is a holder that was started before its child was asked for. Its
// status pipe is a socket, on which it is sent its folder and the locked spec.

// SpareGreeting is the first byte that a spare writes. A holder of a release that has no spares writes an error.
const SpareGreeting = 1

func isSpare() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(StatusPipeFD, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFSOCK
}

// awaitFolder fails once whoever started this spare has gone, or it was told to end.
func (h *holder) awaitFolder() (folder.Dir, error) {
	_, _ = syscall.Write(StatusPipeFD, []byte{SpareGreeting})
	// What a type's first use in JSON costs is better spent now.
	_, _ = json.Marshal(struct {
		Spec    protocol.Spec
		Request protocol.Request
		Status  protocol.Status
		Record  proc.Record
	}{})
	argument := os.Args[len(os.Args)-1]
	name, control := make([]byte, len(argument)), make([]byte, unix.CmsgSpace(4))
	var n, controlSize int
	err := error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		n, controlSize, _, _, err = unix.Recvmsg(StatusPipeFD, name, control, unix.MSG_WAITALL)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil || n != len(name) || len(messages) != 1 || len(h.signals) > 0 {
		return "", errors.Join(errors.New("the spare holder was given no child"), err)
	}
	locks, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return "", err
	}
	// A holder is known by its arguments, and os.Args is the very memory that the system shows.
	copy(unsafe.Slice(unsafe.StringData(argument), len(argument)), name)
	defer syscall.CloseOnExec(LaunchLockFD)
	select {
	case <-h.continues: // that was before there was a child whose end it could hide
	default:
	}
	return folder.Dir(name), errors.Join(unix.Dup2(locks[0], LaunchLockFD), unix.Close(locks[0]))
}
