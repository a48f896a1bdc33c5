package agentdef

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
)

// account is a home folder with a project in "repo".
type account struct {
	*testing.T
	home string
}

func newAccount(t *testing.T) account {
	home, err := filepath.EvalSymlinks(t.TempDir())
	a := account{t, home}
	a.must(err)
	return a
}

func (a account) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a account) write(name, front, body string) {
	path := filepath.Join(a.home, name)
	a.must(os.MkdirAll(filepath.Dir(path), 0o700))
	a.must(os.WriteFile(path, []byte("\ufeff---\n"+front+"\n---\n"+body), 0o600))
}

func (a account) load() *Catalog {
	repo, env := filepath.Join(a.home, "repo"), map[string]string{"HOME": a.home}
	return Load(settings.Project{Root: repo, Dirs: []string{repo}}, func(name string) string { return env[name] }, trust.In(a.home))
}

// expect looks for want in "PATH|PROMPT|NOTE|ERROR".
func (a account) expect(name, want string) {
	a.Helper()
	d, note, err := a.load().Find(name)
	if got := strings.ReplaceAll(fmt.Sprintf("%s|%s|%s|%v", d.Path, d.Prompt, note, err), a.home+"/", ""); !strings.Contains(got, want) {
		a.Errorf("Find(%q) = %.300q, want %q in it", name, got, want)
	}
}

func TestSearchOrder(t *testing.T) {
	a := newAccount(t)
	a.expect("Explore", "|You explore")
	for _, folder := range slices.Backward([]string{
		"repo/.shepherd", "repo/.agents", "repo/.claude", "repo/.pi", ".config/shepherd", ".agents", ".claude", ".pi/agent",
	}) {
		a.write(folder+"/agents/EXPLORE.md", "", "mine")
		a.expect("Explore", folder+"/agents/EXPLORE.md|mine||<nil>")
	}
	if c := a.load(); len(c.Definitions) != 3 || c.Definitions[0].Source != fromProject || len(c.ProjectFiles()) != 4 {
		t.Errorf("got %+v", c.Definitions)
	}
}

func TestUnknownAndBrokenNames(t *testing.T) {
	a := newAccount(t)
	a.write("repo/.claude/agents/team/code.md", "name: reviewer", "")
	a.write("repo/.claude/agents/README.md", "[", "")
	a.write("repo/.claude/agents/x.md", "tools: [Read\nname: auditor", "")
	a.write("repo/.claude/agents/plan.md", "max_turns: x", "")
	a.must(os.Symlink(".", filepath.Join(a.home, "repo/.claude/agents/team/loop")))
	a.expect("REVIEWER", "team/code.md|||<nil>")
	a.expect("reviwer", `did you mean "reviewer"?`)
	a.expect("code", `did you mean "reviewer"?`)
	a.expect("auditr", `did you mean "auditor"?`)
	a.expect("auditor", "|||repo/.claude/agents/x.md:2: not valid YAML")
	a.expect("plan", "|using the built-in definition of plan, as another is broken: repo/.claude/agents/plan.md:2: ")
	a.expect("translator", `||no agent type named "translator", so running general-purpose`)
	if problems := a.load().Problems; len(problems) != 2 {
		t.Errorf("got %v", problems)
	}
}

func TestSkillsArePreloaded(t *testing.T) {
	a := newAccount(t)
	a.write("repo/.agents/skills/go/SKILL.md", "description: [broken", "Use gofmt.")
	a.write(".claude/skills/big.md", "", strings.Repeat("x", 200<<10))
	for name, front := range map[string]string{"a": "skills: go", "b": "skills: rust", "c": "skills: big, big, big", "d": "skills: rust\nisolated: true"} {
		a.write(".claude/agents/"+name+".md", front, "Body.")
	}
	a.expect("a", "|Body.\n\n# Skill: go\n\nPaths in this skill are relative to repo/.agents/skills/go.\n\nUse gofmt.|")
	a.expect("b", `b.md: no skill named "rust"`)
	a.expect("c", "over 512 KiB")
	a.expect("d", "|Body.||<nil>")
}

func TestProjectChoosesNoCommandUntilTrusted(t *testing.T) {
	a := newAccount(t)
	runs := func(name string) bool {
		d, _, err := a.load().Find(name)
		a.must(err)
		_, err = Resolve(Request{Definition: d, Installed: "pi"})
		if err != nil && !strings.Contains(err.Error(), "shepherd trust") {
			t.Fatal(err)
		}
		return err == nil
	}
	a.write(".agents/agents/mine.md", "command: make", "")
	a.write("repo/.pi/agents/prose.md", "model: x", "")
	if !runs("mine") || !runs("prose") {
		t.Error("needed trust with no command from the project")
	}
	for _, front := range []string{"command: make", "command: make install", "harness: codex"} {
		a.write("repo/.pi/agents/general-purpose.md", front, "")
		if runs("anything") {
			t.Errorf("%s ran untrusted", front)
		}
		a.must(trust.In(a.home).Allow(a.load().ProjectFiles()...))
		if !runs("anything") {
			t.Errorf("%s did not run once trusted", front)
		}
	}
}
