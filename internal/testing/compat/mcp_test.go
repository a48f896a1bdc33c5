//go:build compat

package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/testing/rig"
)

func TestMCPTools(t *testing.T) {
	t.Parallel()
	released, now := release.tools(t), today.tools(t)
	requireKept(t, released.types, now.types)
	for argument, tool := range now.required {
		if released.types[tool] != "" && released.required[argument] == "" {
			t.Errorf("%s is now required", argument)
		}
	}
}

type toolset struct {
	// types has the JSON type of each tool's input and of each argument.
	types facts
	// required has, for each argument that must be given, what it belongs to.
	required map[string]string
}

// tools lists what a lead is offered and what a child is.
func (v version) tools(t *testing.T) toolset {
	r := rig.New(t)
	set := toolset{facts{}, map[string]string{}}
	list := func(caller string, env ...string) {
		session := connect(t, r, v.exe(), env...)
		defer session.Close()
		for tool, err := range session.Tools(t.Context(), nil) {
			check(t, err)
			data, err := json.Marshal(tool.InputSchema)
			check(t, err)
			var schema jsonschema.Schema
			check(t, json.Unmarshal(data, &schema))
			set.add(caller+"'s tool "+tool.Name, &schema)
		}
	}
	list("a lead")
	r.Exec(v.exe(), "spawn", "child", "--", "sh", "-c", `echo "$SHEPHERD_OUTBOX"; cat`)
	list("a child", "SHEPHERD_OUTBOX="+r.Exec(v.exe(), "wait", "child", "--output", "^/"))
	r.Exec(v.exe(), "shutdown")
	return set
}

func (s toolset) add(path string, schema *jsonschema.Schema) {
	// A fact for each type, because taking one more breaks no caller.
	for _, kind := range append(slices.Clone(schema.Types), schema.Type) {
		if kind != "" {
			s.types[path], s.types[fmt.Sprintf("%s (%s)", path, kind)] = "there", "there"
		}
	}
	for _, name := range schema.Required {
		s.required[path+"."+name] = path
	}
	for name, property := range schema.Properties {
		s.add(path+"."+name, property)
	}
	if schema.Items != nil {
		s.add(path+"[]", schema.Items)
	}
}

// connect starts an MCP server, which ends with the test at the latest.
func connect(t *testing.T, r *rig.Rig, exe string, env ...string) *mcp.ClientSession {
	server := r.Command(exe, "mcp")
	server.Env = slices.Concat(server.Env, env)
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "compat"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// callTool wants a tool to succeed, and returns its text.
func callTool(t *testing.T, session *mcp.ClientSession, name, arguments string) (text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	check(t, err)
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	if result.IsError {
		t.Fatalf("the tool %s %s failed: %s", name, arguments, text)
	}
	return text
}
