package tty

import (
	"os/exec"
	"syscall"
	"testing"
)

func TestHangUpEndsTheChildWithoutASignalFromUs(t *testing.T) {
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
	if got := child.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGHUP {
		t.Errorf("the child ended by %v", got)
	}
	p.StopPump()
	p.Pump(func(output []byte) { t.Errorf("read %q", output) })
}
