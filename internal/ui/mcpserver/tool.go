package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// add offers a tool whose arguments are the fields of A, and whose answer is text.
func add[A any](s *server, tool mcp.Tool, handle func(context.Context, A) (string, error)) {
	tool.InputSchema = flatSchema[A](s.harnesses)
	mcp.AddTool(s.mcp, &tool, func(_ context.Context, request *mcp.CallToolRequest, arguments A) (*mcp.CallToolResult, any, error) {
		// The daemon would carry out a request that was given up, and could do so after the owner has left.
		// So cancelling a call ends only its waiting.
		ctx := context.WithValue(s.working, callKey{}, s.transport.Begin(request))
		s.used.Store(true)
		text, err := handle(ctx, arguments)
		if err != nil {
			return nil, nil, errors.New(shorten(err.Error(), pageSize))
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
}

// flatSchema gives each argument one type, as some providers refuse a union.
func flatSchema[A any](harnesses string) *jsonschema.Schema {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(err) // a fault in a declaration, which any test of the server meets
	}
	for _, argument := range schema.Properties {
		argument.Description = strings.ReplaceAll(argument.Description, "{harnesses}", harnesses)
		switch {
		case argument.Items != nil:
			argument.Type, argument.Types = "array", nil
		case argument.Type == "integer":
			argument.Minimum = new(0.0)
		}
	}
	return schema
}

func readOnly() *mcp.ToolAnnotations { return &mcp.ToolAnnotations{ReadOnlyHint: true} }

// parseSpan reads an argument that is a duration, or is empty for none.
func parseSpan(argument, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	span, err := time.ParseDuration(text)
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%s takes a duration with its unit, such as 30s or 1h30m, not %q", argument, text)
	}
	return span, nil
}
