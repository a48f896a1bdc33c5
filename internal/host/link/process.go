package link

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// process is the standard input and output of a command.
type process struct {
	io.ReadCloser
	input io.WriteCloser
	cmd   *exec.Cmd
}

// Run starts a command that is a relay or leads to one, and gives the pipe to it.
func Run(cmd *exec.Cmd) (io.ReadWriteCloser, error) {
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	return process{output, input, cmd}, cmd.Start()
}

func (p process) Write(data []byte) (int, error) { return p.input.Write(data) }

// Close lets it leave by itself first, which srun needs to end its step.
func (p process) Close() error {
	go func() {
		defer time.AfterFunc(3*time.Second, func() { _ = p.cmd.Process.Signal(os.Kill) }).Stop()
		_ = p.cmd.Wait()
	}()
	return errors.Join(p.input.Close(), p.ReadCloser.Close())
}
