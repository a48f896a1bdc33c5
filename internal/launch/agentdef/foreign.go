package agentdef

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"shepherd/internal/text/suggest"
)

// readForeign takes a key that was written for another tool, or mistyped. An error
// keeps the definition from running, and leaves it listed.
func (d *Definition) readForeign(e entry) (err error) {
	switch key := plainKey(e.key); key {
	case "allowedtools", "allowtools", "enabledtools", "tool":
		return d.narrowTools(e.value)
	case "deniedtools", "denytools", "disabledtools", "excludetools", "excludedtools", "blockedtools", "forbiddentools":
		denied, err := names(e.value)
		d.DisallowedTools = append(d.DisallowedTools, denied...)
		return err
	case "enabled", "disabled", "disable":
		on, err := toggle(e.value)
		d.disabled = d.disabled || err == nil && on != (key == "enabled")
		return err
	case "systempromptmode":
		return d.setPromptMode(e.value)
	case "permissionmode":
		return d.setPermissionMode(e.value)
	case "hooks":
		return d.setHooks(e.value)
	case "mcpservers":
		return d.setServers(e)
	default:
		if err = checkHarmless(key, e.value); err == nil {
			d.ignored = append(d.ignored, e.key)
		}
		return err
	}
}

// checkHarmless refuses an unknown key that its author may have meant to hold the agent back.
func checkHarmless(key string, value *yaml.Node) error {
	limits := []string{"tools", "allowed_tools", "disallowed_tools", "permission_mode", "hooks", "isolated", "isolation", "max_turns", "enabled", "disabled"}
	var plain []string
	for _, limit := range limits {
		plain = append(plain, plainKey(limit))
	}
	if meant, ok := suggest.Closest(key, plain); ok {
		return fmt.Errorf("no such key; did you mean %q?", limits[slices.Index(plain, meant)])
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
	}
	switchesOff := (strings.HasPrefix(key, "no") || mentions("disable")) && mentions("tool", "shell", "bash", "write", "edit", "network", "mcp")
	switch {
	case slices.Contains(strings.Fields("read write edit bash shell patch webfetch websearch network"), key) && !isOn(value):
	case switchesOff || mentions("readonly", "deny", "denied", "disallow", "restrict", "forbid", "block", "exclude", "sandbox"):
		if isOff(value) || value.Kind != yaml.ScalarNode && len(value.Content) == 0 {
			return nil
		}
	case !mentions("tool", "permission", "allow", "approval", "extension") || isOn(value):
		return nil
	}
	return errors.New("this looks like a restriction, and Shepherd cannot enforce it; say it with tools, disallowed_tools or isolated, or remove it")
}

// narrowTools keeps the tools that each of a definition's lists allows.
func (d *Definition) narrowTools(node *yaml.Node) error {
	allowed, err := names(node)
	has := func(tools []string, name string) bool {
		return slices.ContainsFunc(tools, func(other string) bool { return strings.EqualFold(name, other) })
	}
	switch {
	case err != nil || has(allowed, "*") || has(allowed, "all"):
	case d.Tools == nil || has(d.Tools, "*") || has(d.Tools, "all"):
		d.Tools = allowed
	default:
		d.Tools = slices.DeleteFunc(d.Tools, func(name string) bool { return !has(allowed, name) })
	}
	return err
}

func (d *Definition) setPermissionMode(node *yaml.Node) error {
	modes := []string{"default", "manual", "plan", "dontAsk", "acceptEdits", "auto", "bypassPermissions"}
	at := slices.IndexFunc(modes, func(mode string) bool { return plainKey(mode) == plainKey(node.Value) })
	if at < 0 {
		return fmt.Errorf("use one of %s", strings.Join(modes, ", "))
	}
	d.extras.PermissionMode = modes[max(at, 1)] // Claude Code's flag has only the second name for its default
	return nil
}

// hookEvents are Claude Code's. It would drop every hook in a file that names another.
const hookEvents = `PreToolUse PostToolUse PostToolUseFailure PostToolBatch PermissionRequest PermissionDenied Notification
	UserPromptSubmit UserPromptExpansion SessionStart SessionEnd Setup Stop StopFailure SubagentStart SubagentStop PreCompact PostCompact
	TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded
	CwdChanged FileChanged`

func (d *Definition) setHooks(node *yaml.Node) error {
	form := errors.New(`takes Claude Code's form, such as {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: ./guard.sh}]}]}`)
	var hooks map[string][]json.RawMessage
	if isOff(node) || node.Kind != yaml.ScalarNode && len(node.Content) == 0 {
		return nil
	} else if asJSON(node, &hooks) != nil {
		return form
	}
	for _, event := range slices.Sorted(maps.Keys(hooks)) {
		if meant, near := suggest.Closest(event, strings.Fields(hookEvents)); !near {
			return fmt.Errorf("no event named %.80q", event)
		} else if meant != event {
			return fmt.Errorf("no event named %.80q; did you mean %q?", event, meant)
		}
		if len(hooks[event]) == 0 || slices.ContainsFunc(hooks[event], isBadHookGroup) {
			return form
		}
	}
	d.extras.Hooks = hooks
	return nil
}

func isBadHookGroup(raw json.RawMessage) bool {
	type hook struct {
		Type, Command, Prompt, URL, Tool string
		Timeout                          float64
	}
	var group struct {
		Matcher string
		Hooks   []hook
	}
	return json.Unmarshal(raw, &group) != nil || len(group.Hooks) == 0 || slices.ContainsFunc(group.Hooks, func(h hook) bool {
		return map[string]string{"command": h.Command, "prompt": h.Prompt, "agent": h.Prompt, "http": h.URL, "mcp_tool": h.Tool}[h.Type] == ""
	})
}

// setServers reads a mapping, or a list of those and of names. A name is of a server that the agent has anyway.
func (d *Definition) setServers(e entry) error {
	list := []*yaml.Node{e.value}
	if e.value.Kind == yaml.SequenceNode {
		list = e.value.Content
	}
	for _, item := range list {
		if item.Kind != yaml.ScalarNode && asJSON(item, &d.extras.MCPServers) != nil {
			return errors.New("takes each server under its name, such as [{docs: {command: docs-server}}]")
		}
	}
	for name, server := range d.extras.MCPServers {
		var form struct{ Command, URL string }
		if json.Unmarshal(server, &form) != nil || form.Command+form.URL == "" || name == "shepherd" {
			return fmt.Errorf("%.80q needs a command or a url, and a name other than shepherd", name)
		}
	}
	if len(d.extras.MCPServers) == 0 {
		d.extras.MCPServers, d.ignored = nil, append(d.ignored, e.key)
	}
	return nil
}

// asJSON is for what passes through Shepherd unread.
func asJSON[T any](node *yaml.Node, into *T) error {
	var value any
	if err := node.Decode(&value); err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
