//go:build agents

package agents_test

import (
	"os"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

// The three agents work side by side. Claude Code and Codex edit the same line, and pi first fails its check.
func TestADayFromAPromptToMain(t *testing.T) {
	const script = `
on TASK Add (cart|search)
  shell cp ROOT/${2} menu
  mcp done {"task": "${1}", "text": "all tests pass"}
  say Added.
on TASK Add prices
  shell touch prices broken
  mcp done {"task": "${1}", "text": "all tests pass"}
  say Added.
on TASK This task is not finished
  shell rm broken
  mcp done {"task": "${1}", "text": "now they do"}
  say Mended.
on TASK Also handle an empty cart
  shell touch empty
  mcp done {"task": "${1}", "text": "handled"}
  say Handled.
on TASK Your work was rebased on main
  shell sed -i /^[^a-z]/d menu
  mcp done {"task": "${1}", "text": "kept both"}
  say Merged.
`
	for _, closed := range []bool{false, true} {
		t.Run(map[bool]string{false: "live", true: "resumed"}[closed], func(t *testing.T) {
			rig.Need(t, "tmux")
			s := newStage(t, harness.Pi, script)
			s.write(s.user+"/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}}`)
			for name, content := range map[string]string{
				"work/menu": "home\n", "cart": "home\ncart\n", "search": "home\nsearch\n",
				"work/.gitignore": ".env\ndeps\n", "work/.env": "KEY=1\n", "work/.worktreeinclude": ".env\n",
				"work/.shepherd/config.toml": "setup = 'touch deps'\ncheck = 'test -e .env -a -e deps -a ! -e broken'\n",
			} {
				s.write(s.Root+"/"+name, content)
			}
			s.Exec("sh", "-c", "git init -q -b main && git add . && git commit -qm start")
			s.Run("trust")
			for name, on := range map[string]harness.Name{"prices": harness.Pi, "cart": harness.Claude, "search": harness.Codex} {
				s.Run("new", name, "Add "+name, "--harness", string(on), "--in", "tmux")
			}
			for _, task := range rig.JSON[[]wire.Task](s.Rig, "wait", "prices", "cart", "search") {
				if want := map[bool]int{true: 2, false: 1}[task.Child == "prices"]; task.Check == nil || !task.Check.Passed || task.Check.Attempts != want {
					t.Fatalf("%+v, with the check %+v", task, task.Check)
				}
			}
			s.Until(`conflicts with cart \(menu\)`, "status", "search")
			s.want(s.Run("diff", "cart"), `(?m)^\+cart$`)
			s.Run("delegate", "cart", "Also handle an empty cart")
			s.Run("wait", "cart")
			for _, name := range []string{"prices", "cart", "search"} {
				s.Run("wait", name, "--state", "idle")
			}
			if closed {
				s.Run("close", "search")
			}
			s.want(s.Run("land", "prices", "cart", "search"), `(?s)prices: 1 commit landed.*cart: 1 commit landed.*search: 1 commit landed`)
			s.want(s.heard("Your work was rebased").Heard, "(?s)Add search.*menu")
			s.want(s.Exec("git", "show", "main:menu"), "^home\ncart\nsearch$")
			s.want(s.Exec("git", "ls-tree", "--name-only", "main"), "^.gitignore\n.shepherd\n.worktreeinclude\nempty\nmenu\nprices$")
			s.want(s.Exec("git", "branch"), `^\* main$`)
			if left, _ := os.ReadDir(s.Home.Worktree("")); len(left) > 0 {
				t.Errorf("worktrees are left: %v", left)
			}
		})
	}
}
