package client

import (
	"errors"
	"syscall"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
)

// Wake is pane.Wake.
func Wake(f folder.Dir) error {
	if !f.Held() {
		return nil
	}
	if conn, err := socket.Dial(f.Path(folder.SocketFile)); err == nil {
		defer conn.Close()
		// The lock, still held, shows that the identity is the holder's and not its pid's next owner's.
		if id, ok := proc.Identify(proc.Peer(conn)); ok && f.Held() {
			return id.Signal(syscall.SIGCONT)
		}
	}
	// It does not listen yet, or has too many callers waiting.
	return WakeBySearch(f)
}

// WakeBySearch is Wake for a holder that may have neither lock nor socket. It looks at every process.
func WakeBySearch(f folder.Dir) (err error) {
	for _, id := range proc.Holders(string(f)) {
		err = errors.Join(err, id.Signal(syscall.SIGCONT))
	}
	return err
}
