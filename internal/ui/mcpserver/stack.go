package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/ui/session"
)

func (s *server) addStackTool() {
	add(s, mcp.Tool{Name: "stack", Description: "Start the entries of a Procfile as services, with the .env beside it, or end them. " +
		"It starts only what is missing or down, and returns each one's name and PORT. A worktree has its own of both."}, s.stack)
}

type stackArguments struct {
	File string `json:"file,omitempty" jsonschema:"The Procfile, or its folder. Default: your folder."`
	Down bool   `json:"down,omitempty" jsonschema:"End its services instead."`
}

func (s *server) stack(ctx context.Context, a stackArguments) (string, error) {
	now, err := s.current()
	if err != nil {
		return "", err
	}
	var lines []string
	if a.Down {
		ended, note, err := now.Down(ctx, a.File)
		for _, c := range ended {
			lines = append(lines, "Closed "+c.Name+".")
		}
		return strings.Join(lines, "\n") + note, err
	}
	entries, differences, err := now.PlanStack(ctx, session.Stack{File: a.File})
	if err != nil {
		return "", err
	}
	entries, notes, err := now.Up(ctx, entries)
	for _, entry := range entries {
		format := "Started %s with PORT %d."
		if entry.Running {
			format = "%s is already up, with PORT %d."
		}
		lines = append(lines, fmt.Sprintf(format, entry.Name, entry.Port))
	}
	return shorten(strings.Join(slices.Concat(lines, differences, notes), "\n"), pageSize), err
}
