package mcpserver_test

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type arguments map[string]any

// agent is an MCP client of the real binary.
type agent struct {
	*mcp.ClientSession
	t      *testing.T
	server *exec.Cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t)
}

func connect(t *testing.T, transport mcp.Transport) *agent {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &agent{ClientSession: session, t: t}
}

func outsider(t *testing.T, r *rig.Rig, flags ...string) *agent {
	t.Helper()
	server := r.Command("shepherd", append([]string{"mcp"}, flags...)...)
	a := connect(t, &mcp.CommandTransport{Command: server})
	a.server = server
	return a
}

// child spawns one whose server, with PATH alone in its environment, talks to the test through two pipes.
func child(t *testing.T, r *rig.Rig, name string, flags ...string) *agent {
	t.Helper()
	var ends []*os.File
	for _, suffix := range []string{".in", ".out"} {
		path := r.Dir + "/" + name + suffix
		must(t, syscall.Mkfifo(path, 0o600))
		end, err := os.OpenFile(path, os.O_RDWR, 0)
		must(t, err)
		ends = append(ends, end)
	}
	r.Run(slices.Concat([]string{"spawn", name}, flags, []string{"--", "sh", "-c", `env -i "PATH=$PATH" "$0" mcp <$1.in >$1.out`, rig.Exe(), name})...)
	return connect(t, &mcp.IOTransport{Writer: ends[0], Reader: ends[1]})
}

func (a *agent) try(tool string, with arguments) (text string, failed bool) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), rig.Patience)
	defer cancel()
	result, err := a.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: with})
	must(a.t, err)
	if text = result.Content[0].(*mcp.TextContent).Text; len(text) > 9500 {
		a.t.Errorf("%s answered with %d bytes", tool, len(text))
	}
	return text, result.IsError
}

// call expects an answer that matches pattern, and returns the answer.
func (a *agent) call(tool string, with arguments, pattern string) string {
	a.t.Helper()
	text, failed := a.try(tool, with)
	if failed || !regexp.MustCompile(pattern).MatchString(text) {
		a.t.Fatalf("%s: want %q, got (error: %t):\n%s", tool, pattern, failed, text)
	}
	return text
}

func (a *agent) refuses(tool string, with arguments, pattern string) {
	a.t.Helper()
	if text, failed := a.try(tool, with); !failed || !regexp.MustCompile(pattern).MatchString(text) {
		a.t.Errorf("%s %v: want the error %q, got (error: %t):\n%s", tool, with, pattern, failed, text)
	}
}

func (a *agent) tools() []*mcp.Tool {
	a.t.Helper()
	listed, err := a.ListTools(a.t.Context(), nil)
	must(a.t, err)
	return listed.Tools
}

func shell(line string) []string { return []string{"sh", "-c", line} }
