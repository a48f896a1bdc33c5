package mcpserver

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/ui/present"
)

func (s *server) addHistoryTool() {
	add(s, mcp.Tool{Name: "history", Annotations: readOnly(), Description: "The totals of the herd's settled tasks, cleared or not, and a row for each, newest first."}, s.history)
}

type historyArguments struct {
	Since  string `json:"since,omitempty" jsonschema:"Only those that settled within this long, such as 12h."`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on, if the last answer was cut short."`
}

func (s *server) history(ctx context.Context, a historyArguments) (string, error) {
	within, err := parseSpan("since", a.Since)
	if err != nil {
		return "", err
	}
	settled, err := s.History(ctx, within)
	if err != nil || len(settled) == 0 {
		return "No task has settled.", err
	}
	slices.Reverse(settled)
	lines := []string{present.Totals(settled)}
	for _, row := range present.History(settled, time.Now()) {
		lines = append(lines, strings.Join(row, " | "))
	}
	part, _, err := pageAt(strings.Join(lines, "\n"), a.Offset, pageSize, "history")
	return part, err
}
