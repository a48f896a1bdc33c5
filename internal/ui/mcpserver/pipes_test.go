package mcpserver_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestRunTakesAFileAndPipes(t *testing.T) {
	r := newRig(t)
	must(t, os.WriteFile(filepath.Join(r.Dir, "input"), []byte("b\na\n"), 0o600))
	must(t, syscall.Mkfifo(filepath.Join(r.Dir, "fifo"), 0o600))
	a := outsider(t, r)
	a.call("run", arguments{"name": "sorter", "command": shell("seq 50; test -t 1 || sort"), "stdin": "input", "no_tty": true}, "Task")
	a.call("wait", arguments{}, `(?s)shepherd logs sorter.*50\na\nb`)
	// The server's own input is the protocol, and nobody may ever write to a FIFO.
	for _, name := range []string{"-", "/dev/stdin", "fifo"} {
		a.refuses("run", arguments{"command": shell("cat"), "stdin": name}, "ordinary file")
	}
}
