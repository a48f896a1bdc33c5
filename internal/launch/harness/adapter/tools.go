package adapter

import (
	"slices"
	"strings"
)

// A Tool is named as Claude Code names it, where Claude Code has it.
type Tool string

// The tools that a role can name in any harness.
const (
	ReadTool   Tool = "Read"
	ShellTool  Tool = "Bash"
	EditTool   Tool = "Edit"
	WriteTool  Tool = "Write"
	GrepTool   Tool = "Grep"
	GlobTool   Tool = "Glob"
	ListTool   Tool = "LS"
	SearchTool Tool = "WebSearch"
	FetchTool  Tool = "WebFetch"
	AgentTool  Tool = "Agent"
)

// What the name of any MCP tool starts with, and that of one of Shepherd's.
const (
	MCPPrefix     = "mcp__"
	OwnToolPrefix = MCPPrefix + ServerName + "__"
)

func parseTool(text string) Tool {
	name, scope, scoped := strings.Cut(strings.TrimSpace(text), "(")
	switch strings.ReplaceAll(strings.ToLower(name), "_", "") {
	case "read":
		name = string(ReadTool)
	case "bash", "shell":
		name = string(ShellTool)
	case "edit", "multiedit":
		name = string(EditTool)
	case "write":
		name = string(WriteTool)
	case "grep":
		name = string(GrepTool)
	case "glob", "find":
		name = string(GlobTool)
	case "ls":
		name = string(ListTool)
	case "websearch":
		name = string(SearchTool)
	case "webfetch":
		name = string(FetchTool)
	case "agent", "task":
		name = string(AgentTool)
	}
	if scoped && scope != "*)" {
		name += "(" + scope
	}
	return Tool(name)
}

// Scoped reports whether t is a part of a tool, such as Bash(git push:*).
func (t Tool) Scoped() bool { return strings.Contains(string(t), "(") }

// AgentTypes gives the subagents that Agent(a, b) names, or nil for any other tool.
func (t Tool) AgentTypes() []string {
	list, ok := strings.CutPrefix(string(t), string(AgentTool)+"(")
	if types := strings.Fields(strings.ReplaceAll(strings.TrimSuffix(list, ")"), ",", " ")); ok && len(types) > 0 {
		return types
	}
	return nil
}

// MCP splits an MCP tool's name. A member of "*" stands for the whole server.
func (t Tool) MCP() (server, member string, ok bool) {
	rest, ok := strings.CutPrefix(string(t), MCPPrefix)
	server, member, found := strings.Cut(rest, "__")
	if !found {
		member = "*"
	}
	return server, member, ok
}

// Limits are a role's tool restrictions.
type Limits struct {
	OnlyAllowed     bool // nothing but Allowed may be used
	Allowed, Denied []Tool
}

// ParseLimits reads a role's lists. If allowed is nil, all tools are.
func ParseLimits(allowed, denied []string) Limits {
	l := Limits{Allowed: parseTools(allowed), Denied: parseTools(denied)}
	l.OnlyAllowed = allowed != nil && !slices.Contains(l.Allowed, "*") && !slices.Contains(l.Allowed, "all")
	if !l.OnlyAllowed {
		l.Allowed = nil
	}
	l.Allowed = slices.DeleteFunc(l.Allowed, func(t Tool) bool { return t == "none" })
	return l
}

func parseTools(names []string) []Tool {
	var tools []Tool
	for _, name := range names {
		if t := parseTool(name); t != "" && !slices.Contains(tools, t) {
			tools = append(tools, t)
		}
	}
	return tools
}

// Denies reports whether the role denies t by name.
func (l Limits) Denies(t Tool) bool { return slices.Contains(l.Denied, t) }

// Permits reports whether the role may use t.
func (l Limits) Permits(t Tool) bool {
	return !l.Denies(t) && (!l.OnlyAllowed || slices.Contains(l.Allowed, t))
}

// CanWrite reports whether a tool other than the shell can change files.
func (l Limits) CanWrite() bool { return l.Permits(EditTool) || l.Permits(WriteTool) }
