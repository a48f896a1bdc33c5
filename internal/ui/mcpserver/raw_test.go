package mcpserver_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/testing/rig"
)

// link is what a client gives its server as standard input and output.
type link string

const (
	pipes      link = "pipes"
	twoSockets link = "two sockets"
	oneSocket  link = "one socket"
)

func (l link) open(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	if l == pipes {
		reader, writer, err := os.Pipe()
		must(t, err)
		return reader, writer
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
}

// rawClient writes a server's input byte for byte, and reads only when told to.
type rawClient struct {
	t                 *testing.T
	server            *exec.Cmd
	requests, answers *os.File
	lines             *bufio.Reader
}

func rawOutsider(t *testing.T, r *rig.Rig, over link, flags ...string) *rawClient {
	t.Helper()
	answers, stdout := over.open(t)
	stdin, requests := stdout, answers
	if over != oneSocket {
		stdin, requests = over.open(t)
	}
	c := &rawClient{t, r.Command("shepherd", append([]string{"mcp"}, flags...)...), requests, answers, bufio.NewReader(answers)}
	c.server.Stdin, c.server.Stdout, c.server.Stderr = stdin, stdout, os.Stderr
	must(t, c.server.Start())
	_, _ = stdin.Close(), stdout.Close()
	watchdog := time.AfterFunc(rig.Patience, func() { _ = c.server.Process.Kill() })
	t.Cleanup(func() {
		_, _ = requests.Close(), answers.Close()
		_ = c.server.Wait()
		watchdog.Stop()
	})
	c.write(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n")
	c.expect("serverInfo")
	c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n")
	return c
}

func ping(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

func toolCall(id int, tool string, with arguments) string {
	if with == nil {
		with = arguments{}
	}
	encoded, _ := json.Marshal(with)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, encoded)
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}

func (c *rawClient) write(text string) {
	c.t.Helper()
	_, err := c.requests.WriteString(text)
	must(c.t, err)
}

// expect reads one line, which must match pattern.
func (c *rawClient) expect(pattern string) {
	c.t.Helper()
	if line, err := c.lines.ReadString('\n'); err != nil || !regexp.MustCompile(pattern).MatchString(line) {
		c.t.Fatalf("want %q, got %.300q (%v)", pattern, line, err)
	}
}

// awaitAnswer returns once there is something to read, and reads none of it.
func (c *rawClient) awaitAnswer() {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(c.answers.Fd()), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func (c *rawClient) endInput() {
	if c.requests == c.answers {
		_ = syscall.Shutdown(int(c.requests.Fd()), syscall.SHUT_WR)
	} else {
		_ = c.requests.Close()
	}
}

func (c *rawClient) terminate() { _ = c.server.Process.Signal(syscall.SIGTERM) }

func (c *rawClient) awaitExit() {
	c.t.Helper()
	must(c.t, c.server.Wait())
}
