package mcpserver_test

import (
	"encoding/json"
	"regexp"
	"testing"
)

func TestLeadIsToldHowToCheckReviewAndLand(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	told := map[string]string{"instructions": lead.InitializeResult().Instructions}
	for _, tool := range lead.tools() {
		schema, err := json.Marshal(tool.InputSchema)
		must(t, err)
		told[tool.Name] = tool.Description + string(schema)
	}
	for where, pattern := range map[string]string{
		"instructions": `worktree.*check.*diff.*land`,
		"run":          `diff and land need`,
		"delegate":     `fails.*check's output`,
		"wait":         `failed check.*output`,
		"result":       `failed check.*output`,
		"restart":      `shepherd retry`,
		"diff":         `started with worktree`,
		"land":         `last task must have completed.*closes the child and removes its worktree`,
	} {
		if !regexp.MustCompile(pattern).MatchString(told[where]) {
			t.Errorf("%s does not match %q:\n%s", where, pattern, told[where])
		}
	}
	if got := child(t, r, "kid").InitializeResult().Instructions; regexp.MustCompile(`\b(diff|land)\b`).MatchString(got) {
		t.Errorf("a child is told of tools that it lacks: %s", got)
	}
}

// This follows the descriptions, so that they stay true.
func TestLeadChecksReviewsAndLands(t *testing.T) {
	r := newRig(t)
	r.Exec("git", "init", "-q", "-b", "main")
	r.Exec("git", "commit", "-q", "--allow-empty", "-m", "first")
	lead, cart := outsider(t, r), arguments{"children": []string{"cart"}}
	lead.call("run", arguments{
		"name": "cart", "worktree": true, "command": shell("echo item >> cart"),
		"check": `test $(wc -l < cart) = 2 || { echo too few | tr a-z A-Z; false; }`,
	}, "^Task")
	lead.call("wait", nil, "(?s)^== cart failed: its check .*\nTOO FEW")
	lead.call("result", arguments{"task": "cart"}, "\nTOO FEW")
	lead.refuses("land", cart, "its last task failed.*shepherd retry")

	lead.call("restart", arguments{"child": "cart"}, "^Restarted")
	lead.call("wait", nil, `^== cart completed \(checked\)`)
	lead.call("diff", cart, `(?s)cart \| completed \| checked.*\n\+item\n\+item\n`)

	lead.call("land", arguments{"children": []string{"cart"}, "check": "echo red | tr a-z A-Z; false"}, "^Task")
	lead.call("wait", nil, "(?s)^== cart failed: its check .*\nRED")
	lead.call("land", cart, "^Task")
	lead.call("wait", nil, "1 commit landed on main as .*the worktree was removed")
	r.Exec("git", "cat-file", "-e", "main:cart")
}
