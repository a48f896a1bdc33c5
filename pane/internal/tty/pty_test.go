package tty

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
)

func TestHangUpEndsTheChildWithoutASignalFromUs(t *testing.T) {
	// The child would inherit a signal that is ignored, as under nohup. Catching it undoes that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT)
	defer signal.Reset(syscall.SIGINT)
	p, err := Open(80, 24)
	if err != nil {
		t.Fatal(err)
	}
	child := exec.Command("sleep", "30")
	child.Stdin, child.SysProcAttr = p.Child, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if err := p.HangUp(); err != nil {
		t.Error(err)
	}
	_ = child.Wait()
	if got := child.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGINT {
		t.Errorf("the child ended by %v", got)
	}
	p.StopPump()
	p.Pump(func(output []byte) { t.Errorf("read %q", output) })
}
