package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
)

// KeeperVerb runs Keep: _keeper HOME.
const KeeperVerb = "_keeper"

// keeper runs one process while any link is wanted. As a holder does for a child here, it brings back a daemon that has died.
type keeper struct {
	mu    sync.Mutex
	links int
	cmd   *exec.Cmd
	// lifeline closes when this process dies.
	lifeline io.Closer
}

func (k *keeper) watch(h home.Home) (stop func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.links++; k.cmd == nil {
		k.start(h)
	}
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.links--; k.links == 0 {
			k.end()
		}
	}
}

func (k *keeper) start(h home.Home) {
	exe, _ := system.Executable()
	cmd := exec.Command(exe, KeeperVerb, string(h))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if k.lifeline, err = cmd.StdinPipe(); err == nil && cmd.Start() == nil {
		k.cmd = cmd
	}
}

func (k *keeper) end() {
	if k.cmd != nil {
		_ = k.cmd.Process.Kill()
		_ = k.cmd.Wait()
		k.cmd = nil
	}
}

// Keep waits for the daemon that started it to die, and starts another.
func Keep(h home.Home) error {
	_, _ = io.Copy(io.Discard, os.Stdin)
	// A daemon that is dying may still take a connection, so only an answer shows that there is one.
	for !h.Unused() {
		if err := client.Revive(h); err != nil {
			return err
		}
		if _, err := client.CallRunning(context.Background(), client.Client{Home: h}, wire.Ping, wire.None{}); !errors.Is(err, client.ErrNoDaemon) {
			return err
		}
		time.Sleep(firstPause)
	}
	return nil
}
