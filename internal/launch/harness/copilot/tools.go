package copilot

import (
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// toolNames has every name that a tool goes by: each family of models gets its own set.
var toolNames = map[adapter.Tool][]string{
	adapter.ReadTool:   {"view", "str_replace_editor"},
	adapter.ShellTool:  {"bash", "read_bash", "write_bash", "stop_bash", "list_bash"},
	adapter.EditTool:   {"edit", "apply_patch", "str_replace_editor"},
	adapter.WriteTool:  {"create", "apply_patch", "str_replace_editor"},
	adapter.GrepTool:   {"grep", "rg"},
	adapter.GlobTool:   {"glob"},
	adapter.ListTool:   {"glob"},
	adapter.SearchTool: {"web_search"},
	adapter.FetchTool:  {"web_fetch"},
	adapter.AgentTool:  {"task", "read_agent", "write_agent", "list_agents"},
	"Skill":            {"skill"},
	"AskUserQuestion":  {"ask_user"},
}

// extensionTools come with the flag that turns on extensions. The first two would run code that the agent wrote.
var extensionTools = []string{"extensions_manage", "extensions_reload", "list_canvas_capabilities", "open_canvas", "invoke_canvas_action"}

func addToolFlags(b *adapter.Builder) error {
	allowed, err := namesOf(b, b.Limits.Allowed)
	if err != nil {
		return err
	}
	excluded, err := namesOf(b, b.Limits.Denied)
	if err != nil {
		return err
	}
	// A tool that does the work of several needs all of them permitted.
	for _, t := range []adapter.Tool{adapter.ReadTool, adapter.EditTool, adapter.WriteTool} {
		if !b.Limits.Permits(t) {
			allowed = slices.DeleteFunc(allowed, func(name string) bool {
				return slices.Contains(toolNames[t], name) && !slices.Contains(b.Limits.Allowed, adapter.Tool(name))
			})
		}
	}
	if b.Isolated {
		excluded = append(excluded, "skill")
	}
	if !usesExtensions(b.Setup) || !b.Limits.Permits(adapter.ShellTool) {
		excluded = append(excluded, extensionTools...)
	}

	usersList := hasFlag(b.Args, "--available-tools")
	if usersList && b.Limits.OnlyAllowed { // the two lists would add up
		return b.Cannot("keep to a role's tools when it is also given --available-tools", "drop one of the two")
	} else if usersList || b.Limits.OnlyAllowed {
		b.Add("--available-tools=" + strings.Join(append(allowed, adapter.ServerName), ","))
	}
	if len(excluded) > 0 {
		b.Add("--excluded-tools=" + strings.Join(excluded, ","))
	}
	return nil
}

// namesOf gives Copilot's names: an MCP tool is SERVER-TOOL, and SERVER stands for all of its tools.
func namesOf(b *adapter.Builder, tools []adapter.Tool) (names []string, _ error) {
	for _, t := range tools {
		if known := toolNames[t]; known != nil {
			names = append(names, known...)
			continue
		}
		name := string(t)
		if server, member, ok := t.MCP(); ok {
			name = strings.TrimSuffix(server+"-"+member, "-*")
		}
		if strings.Contains(name, "*") {
			return nil, b.Cannot("match tools by a pattern such as "+string(t), "name each tool, or the whole server")
		}
		names = append(names, name)
	}
	return names, nil
}
