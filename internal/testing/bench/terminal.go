package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/creack/pty"
)

// terminal is a pty that the benchmark itself reads, as a person's terminal would.
type terminal struct {
	*os.File
	lifetime
	buffer []byte
}

func (s *site) terminal(cmd *exec.Cmd) terminal {
	master := must(pty.StartWithSize(cmd, &pty.Winsize{Cols: cols, Rows: rows}))
	t := terminal{File: master, buffer: make([]byte, 64<<10), lifetime: s.lifetime(func() {
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_, _ = master.Close(), cmd.Wait()
	})}
	context.AfterFunc(s.ctx, t.stop)
	return t
}

func (t terminal) next() []byte { return t.buffer[:must(t.Read(t.buffer))] }

// await reads until text has come.
func (t terminal) await(text string) {
	for seen := []byte(nil); !bytes.Contains(seen, []byte(text)); {
		seen = slices.Concat(seen[max(len(seen)-len(text), 0):], t.next())
	}
}
