//go:build agents

package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/launch/harness/adapter"
)

// TestMain plays shepherd when an agent runs this binary by that name. It notes
// each call in the outbox, which a sandbox must therefore let it write.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "shepherd" {
		os.Exit(m.Run())
	}
	outbox := os.Getenv("SHEPHERD_OUTBOX")
	note := func(name, line string) {
		file, err := os.OpenFile(filepath.Join(outbox, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			panic(err)
		}
		fmt.Fprintln(file, line)
		file.Close()
	}
	if _, err := os.Stat(filepath.Join(outbox, "broken")); err == nil {
		panic("broken on purpose")
	}
	switch os.Args[1] {
	case HookVerb:
		event, err := ParseHook(Name(os.Args[2]), os.Stdin)
		if err != nil {
			panic(err)
		}
		note("events", encode(event))
		if path := filepath.Join(outbox, "mail-"+event.Hook); event.CarriesMail() {
			mail, _ := os.ReadFile(path)
			os.Remove(path)
			os.Stdout.Write(HookReply(Name(os.Args[2]), event, string(mail)))
		}
	case FeedVerb:
		go func() {
			if feed, err := os.Open(filepath.Join(outbox, "feed")); err == nil {
				_, _ = io.Copy(os.Stdout, feed)
			}
		}()
		_, _ = io.Copy(io.Discard, os.Stdin)
	case adapter.MCPVerb:
		server := mcp.NewServer(&mcp.Implementation{Name: "stand-in"}, nil)
		for _, name := range []string{"done", "spawn"} {
			mcp.AddTool(server, &mcp.Tool{Name: name, Description: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				note("calls", "mcp "+name)
				note("environment", strings.Join(os.Environ(), "\n"))
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, nil, nil
			})
		}
		_ = server.Run(context.Background(), &mcp.StdioTransport{})
	default:
		note("calls", "shell "+strings.Join(os.Args[1:], " "))
	}
}
