package mcpserver

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/text/match"
)

// maxMatchLine keeps one long line from filling a page.
const maxMatchLine = 500

func (s *server) addGrepTool() {
	add(s, mcp.Tool{Name: "grep", Annotations: readOnly(), Description: "Search all that children have printed, live or ended, " +
		"earlier runs of a restarted service included. Gives NAME: line for each match, oldest first."}, s.grep)
}

type grepArguments struct {
	Pattern  string   `json:"pattern" jsonschema:"A regular expression in Go's syntax, matched against each line. Begin it with (?i) to ignore case."`
	Children []string `json:"children,omitempty" jsonschema:"Children's names or ids. Default: the whole herd."`
	Skip     int      `json:"skip,omitempty" jsonschema:"How many matches to leave out, if the last answer was cut short."`
}

func (s *server) grep(ctx context.Context, a grepArguments) (string, error) {
	pattern, err := match.Compile(a.Pattern, false)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(callOf(ctx).Open, cancel)()
	matches, err := s.Grep(ctx, pattern, a.Children)
	if err != nil {
		return "", err
	}
	var answer page
	passed := 0
	for m, err := range matches {
		if err != nil {
			return "", err
		}
		if passed >= a.Skip && !answer.add(m.Child+": "+pattern.Excerpt(m.Line, maxMatchLine)) {
			answer.note("[There are more: call grep with skip %d]", passed)
			break
		}
		passed++
	}
	return cmp.Or(answer.String(), "No line matches."), nil
}
