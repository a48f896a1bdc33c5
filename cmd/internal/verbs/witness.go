package verbs

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// A witness tells an input that has ended from one whose writer died of a signal to the whole pipeline, such as Ctrl-C.
// This process may see that end before it has handled the signal. A process with no handler is dead once
// the signal is sent, so the witness is an idle shell in the same process group.
type witness struct {
	shell  *exec.Cmd
	script io.Closer
	ended  sync.Once
}

func startWitness() (w *witness, err error) {
	w = &witness{shell: exec.Command("/bin/sh")}
	w.shell.Dir, w.shell.Env = "/", []string{}
	if w.script, err = w.shell.StdinPipe(); err != nil {
		return nil, err
	}
	return w, w.shell.Start()
}

// close ends the shell. A nil witness stands for an input that has no writer.
func (w *witness) close() {
	if w == nil {
		return
	}
	w.ended.Do(func() {
		_ = w.script.Close()
		_ = w.shell.Process.Signal(syscall.SIGCONT) // in case it was stopped with the group, and left so
		_ = w.shell.Wait()
	})
}

// interruption closes the witness, and returns the status of a signal that had ended the pipeline.
func (w *witness) interruption() error {
	if w.close(); w == nil || w.shell.ProcessState == nil {
		return nil
	}
	switch s := w.shell.ProcessState.Sys().(syscall.WaitStatus).Signal(); s {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT:
		return signalled(s)
	default:
		return nil
	}
}
