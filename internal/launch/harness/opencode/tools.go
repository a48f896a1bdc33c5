package opencode

import (
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// ownCommand matches a shell command that is one of a child's calls and nothing
// else: no expansion, redirection or second command. OpenCode's own rules cannot
// say that, as "shepherd status *" would also allow "shepherd status >FILE". It
// must mean the same in Go and in JavaScript.
var ownCommand = `^shepherd (?:` + strings.Join(adapter.ChildVerbs, "|") + `)` +
	`(?: (?:[\w @%+=:,./-]|\\['"]|'[^']*'|"(?:[^"$` + "`" + `\\]|\\[\s\S])*")*)?$`

// A toolSet is a role's restrictions in OpenCode's names, which may hold "*".
type toolSet struct {
	OnlyAllowed bool       `json:"onlyAllowed,omitempty"`
	Allowed     []toolName `json:"allowed,omitempty"`
	Denied      []toolName `json:"denied,omitempty"`
}

type toolName struct {
	Server string `json:"server,omitempty"` // if it is an MCP tool
	Name   string `json:"name"`
}

func toolSetOf(limits adapter.Limits) toolSet {
	set := toolSet{OnlyAllowed: limits.OnlyAllowed}
	for _, t := range limits.Allowed {
		if t == adapter.ListTool { // it has no tool of that name
			t = adapter.GlobTool
		}
		set.Allowed = append(set.Allowed, nameOf(t))
	}
	for _, t := range limits.Denied {
		set.Denied = append(set.Denied, nameOf(t))
	}
	// Some models get this one tool in the place of both.
	if patch := (toolName{Name: "apply_patch"}); limits.Permits(adapter.EditTool) && limits.Permits(adapter.WriteTool) {
		set.Allowed = append(set.Allowed, patch)
	} else if limits.Denies(adapter.EditTool) || limits.Denies(adapter.WriteTool) {
		set.Denied = append(set.Denied, patch)
	}
	return set
}

func nameOf(t adapter.Tool) toolName {
	if server, member, ok := t.MCP(); ok {
		return toolName{server, member}
	}
	switch name := strings.ToLower(string(t)); name {
	case "agent":
		return toolName{Name: "task"}
	case "askuserquestion":
		return toolName{Name: "question"}
	default:
		return toolName{Name: name}
	}
}
