package agentdef

import (
	"fmt"
	"strings"
	"testing"
)

const guard = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{type: command, command: ./guard.sh}]"

// foreignKeys gives a part of the error, or else of the notes.
var foreignKeys = map[string]string{
	"disalowed_tools: Bash":         `a.md:2: disalowed_tools: no such key; did you mean "disallowed_tools"?`,
	"toosl: Read":                   `did you mean "tools"?`,
	"hook: x":                       `did you mean "hooks"?`,
	"disable_tools: true":           "looks like a restriction",
	"no_tools: true":                "looks like a restriction",
	"write: false":                  "looks like a restriction",
	"approvalMode: plan":            "looks like a restriction",
	"readonly: true":                "looks like a restriction",
	"permission: {bash: deny}":      "looks like a restriction",
	"sandbox_mode: read-only":       "looks like a restriction",
	"extensions: false":             "looks like a restriction",
	"allowed-tools: {write: false}": "needs a list",
	"permissionMode: careful":       "use one of",
	"enabled: perhaps":              "use true or false",

	"hooks: {Stop: [{command: x}]}":                                 "takes Claude Code's form",
	"hooks: {preToolUse: [{hooks: [{type: command, command: x}]}]}": `did you mean "PreToolUse"?`,
	"mcpServers: [{docs: {args: [x]}}]":                             "needs a command or a url",

	"color: blue\nargument-hint: [a] [b]": "a has keys with no effect here: color, argument-hint",
	"readonly: false\nextensions: true":   "no effect here: readonly, extensions",
	"mcpServers: [github]":                "no effect here: mcpServers",
}

func roleOf(t *testing.T, front string, untrusted bool) (Role, error) {
	d, err := parse("a.md", []byte("---\n"+front+"\n---\n"))
	if err != nil {
		t.Fatalf("%q is no longer listed: %v", front, err)
	}
	d.Untrusted = untrusted
	return Resolve(Request{Definition: d, Flags: Flags{Harness: "claude"}, Home: "/h"})
}

func TestNoKeyIsDroppedUnseen(t *testing.T) {
	for front, want := range foreignKeys {
		if role, err := roleOf(t, front, false); !strings.Contains(fmt.Sprint(err, role.Notes), want) || (err == nil) != strings.Contains(want, "no effect") {
			t.Errorf("%q: %v, %q; want %s", front, err, role.Notes, want)
		}
	}
}

func TestAProjectsHooksServersAndWiderPermissionsNeedTrust(t *testing.T) {
	for front, needs := range map[string]bool{
		guard: true, "mcpServers: [{docs: {command: x}}]": true, "permissionMode: bypassPermissions": true,
		"permissionMode: plan": false, "permissionMode: default": false, "hooks: {}": false,
	} {
		if _, err := roleOf(t, front, true); (err != nil) != needs || needs && !strings.Contains(err.Error(), "shepherd trust") {
			t.Errorf("%q: %v", front, err)
		}
	}
}

func TestMemoryMayNameItsFolder(t *testing.T) {
	if role, err := roleOf(t, "memory: {scope: user, path: shared}", false); role.MemoryDir != "/h/memory/user/shared" {
		t.Errorf("got %q, %v", role.MemoryDir, err)
	}
}

func TestBrokenFrontMatterInACodeFenceIsListedAndRefused(t *testing.T) {
	d, err := parse("a.md", []byte("```\n---\ntools: [Read\n---\n```"))
	if _, refusal := Resolve(Request{Definition: d, Installed: "pi"}); err != nil || !strings.HasPrefix(fmt.Sprint(refusal), "a.md:3: ") {
		t.Errorf("parse: %v; launch: %v", err, refusal)
	}
}

func TestAHarnessFlagTakesNoCommandFromAnUntrustedDefinition(t *testing.T) {
	if role, err := roleOf(t, "harness: claude\ncommand: [touch, made]", true); err != nil || role.Command[0] != "claude" {
		t.Errorf("got %q, %v", role.Command, err)
	}
}

func TestAShellLineMustPassOnTheFlags(t *testing.T) {
	for command, passes := range map[string]bool{
		`[bash, -lc, claude]`: false, `[/bin/zsh, -l, -c, 'claude "$@"']`: false, `[fish, -c, claude]`: false, `[nice, sh, -c, claude, sh]`: false,
		`[bash, -lc, 'claude "$@"', bash]`: true, `[fish, -c, 'claude $argv', --]`: true, `[bash, ./start.sh]`: true,
	} {
		if _, err := roleOf(t, "harness: claude\ncommand: "+command, false); (err == nil) != passes {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestTheDefaultPermissionModeIsPassedOn(t *testing.T) {
	if role, err := roleOf(t, "permissionMode: default", true); role.Extras.PermissionMode != "manual" {
		t.Errorf("got %q, %v", role.Extras.PermissionMode, err)
	}
}
