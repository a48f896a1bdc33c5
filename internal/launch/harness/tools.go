package harness

import (
	"fmt"
	"slices"
	"strings"
)

// A tool is named as Claude Code names it, where Claude Code has it.
type tool string

const (
	readTool   tool = "Read"
	shellTool  tool = "Bash"
	editTool   tool = "Edit"
	writeTool  tool = "Write"
	grepTool   tool = "Grep"
	globTool   tool = "Glob"
	listTool   tool = "LS"
	searchTool tool = "WebSearch"
	fetchTool  tool = "WebFetch"
	agentTool  tool = "Agent"

	mcpPrefix = "mcp__"
	ownTools  = mcpPrefix + serverName + "__"
)

func parseTool(text string) tool {
	name, scope, scoped := strings.Cut(strings.TrimSpace(text), "(")
	switch strings.ReplaceAll(strings.ToLower(name), "_", "") {
	case "read":
		name = string(readTool)
	case "bash", "shell":
		name = string(shellTool)
	case "edit", "multiedit":
		name = string(editTool)
	case "write":
		name = string(writeTool)
	case "grep":
		name = string(grepTool)
	case "glob", "find":
		name = string(globTool)
	case "ls":
		name = string(listTool)
	case "websearch":
		name = string(searchTool)
	case "webfetch":
		name = string(fetchTool)
	case "agent", "task":
		name = string(agentTool)
	}
	if scoped && scope != "*)" {
		name += "(" + scope
	}
	return tool(name)
}

// scoped reports whether t is a part of a tool, such as Bash(git push:*).
func (t tool) scoped() bool { return strings.Contains(string(t), "(") }

// mcp splits an MCP tool's name. A member of "*" stands for the whole server.
func (t tool) mcp() (server, member string, ok bool) {
	rest, ok := strings.CutPrefix(string(t), mcpPrefix)
	server, member, found := strings.Cut(rest, "__")
	if !found {
		member = "*"
	}
	return server, member, ok
}

// limits are a role's tool restrictions.
type limits struct {
	closed          bool // only what is allowed may be used
	allowed, denied []tool
}

func parseLimits(allowed, denied []string) limits {
	l := limits{allowed: parseTools(allowed), denied: parseTools(denied)}
	l.closed = allowed != nil && !slices.Contains(l.allowed, "*") && !slices.Contains(l.allowed, "all")
	if !l.closed {
		l.allowed = nil
	}
	l.allowed = slices.DeleteFunc(l.allowed, func(t tool) bool { return t == "none" })
	return l
}

func parseTools(names []string) []tool {
	var tools []tool
	for _, name := range names {
		if t := parseTool(name); t != "" && !slices.Contains(tools, t) {
			tools = append(tools, t)
		}
	}
	return tools
}

func (l limits) denies(t tool) bool { return slices.Contains(l.denied, t) }

func (l limits) permits(t tool) bool {
	return !l.denies(t) && (!l.closed || slices.Contains(l.allowed, t))
}

func (l limits) canWrite() bool { return l.permits(editTool) || l.permits(writeTool) }

// CanWrite reports whether a role with these restrictions has a tool that
// changes files, other than the shell.
func CanWrite(tools, disallowed []string) bool { return parseLimits(tools, disallowed).canWrite() }

// checkLimits refuses what no harness can enforce, and denials of a part of a
// tool unless this one can.
func (p *plan) checkLimits(deniesParts bool) error {
	for _, t := range p.limits.allowed {
		if t.scoped() {
			return p.unenforceable("allow only "+string(t), "allow the whole tool, or leave it out")
		}
	}
	for _, t := range p.limits.denied {
		server, _, isMCP := t.mcp()
		switch {
		case t.scoped() && !deniesParts:
			return p.unenforceable("deny only "+string(t), "deny the whole tool, or use the claude harness")
		case t == "*" || isMCP && (server == serverName || strings.Contains(server, "*")):
			return p.unenforceable("deny "+string(t)+" and still let the agent report to Shepherd", "list what it may use under tools instead")
		}
	}
	return nil
}

func (p *plan) unenforceable(restriction, wayOut string) error {
	return fmt.Errorf("%s cannot %s; %s", p.Harness, restriction, wayOut)
}
