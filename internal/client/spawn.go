package client

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// SpawnVerb runs Spawn: _spawn HOME. It says on standard output why that failed.
const SpawnVerb = "_spawn"

// startOrphan starts the daemon from a process that then exits. Agents end
// their tools with every descendant, which must not include the whole herd.
func startOrphan(h home.Home) error {
	cmd, err := ownCommand(SpawnVerb, h)
	if err != nil {
		return err
	}
	refusal, err := cmd.Output()
	if len(refusal) > 0 {
		return wire.Fail(wire.StatusRefused, "%s", refusal)
	} else if cmd.Process == nil {
		return err
	}
	return nil
}

// Spawn starts the daemon, and returns once that serves or has been killed.
func Spawn(h home.Home) error {
	cmd, err := ownCommand(pane.DaemonVerb, h)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(h.Log(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stderr = log
	verdict, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// It closes its standard output once it serves, or says there why it cannot.
	if refusal, _ := io.ReadAll(verdict); len(refusal) > 0 {
		return fmt.Errorf("%s", refusal)
	}
	if conn, err := socket.Dial(h.Socket()); err == nil {
		return conn.Close()
	}
	status := make(chan int, 1)
	go func() {
		_ = cmd.Wait()
		status <- cmd.ProcessState.ExitCode()
	}()
	select {
	case code := <-status:
		if code > 0 { // it was not killed, so another would crash too
			return fmt.Errorf("the daemon crashed as it started, as a damaged store can make it do; see %s", h.Log())
		}
	case <-time.After(dyingTime):
	}
	return nil
}

func ownCommand(verb string, h home.Home) (*exec.Cmd, error) {
	exe, err := system.Executable()
	cmd := exec.Command(exe, verb, string(h))
	cmd.Dir, cmd.Env = "/", home.Anonymous(os.Environ())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, err
}
