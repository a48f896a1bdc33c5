package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"shepherd/internal/testing/rig"
)

func projectFile(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func write(t *testing.T, path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func match(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Fatalf("no match for %q in:\n%s", pattern, text)
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile(projectFile(t, "docs/cli.md"))
	if err != nil || string(page) != rig.New(t).Run("manual", "--markdown")+"\n" {
		t.Fatal("run: go run ./cmd/shepherd manual --markdown > docs/cli.md", err)
	}
}

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	r := rig.New(t)
	// The demo gives its commands a bare environment, in which a race-detecting binary lingers at each exit.
	bin := t.TempDir()
	if err := rig.Build(bin, "shepherd/cmd/shepherd"); err != nil {
		t.Fatal(err)
	}
	demo := r.Command(filepath.Join(bin, "shepherd"), "demo")
	demo.Env = []string{"TMPDIR=" + r.Dir}
	result := rig.Finish(demo)
	match(t, result.Out+result.Err, `(?s)2 working · 0 waiting.*1 working · 1 waiting\n.*⏳0m ←planner.*agent idle; task \S+ waiting\.`+
		`.*waiting \(stale\).*3 entry points.*1 working · 0 waiting · 1 completed.*home is gone`)
	if left, _ := os.ReadDir(r.Dir); result.Status != 0 || len(left) > 0 || strings.Contains(result.Out, "│ stranger") {
		t.Fatalf("left %v after %+v", left, result)
	}
}

func TestWorkerExample(t *testing.T) {
	r := rig.New(t)
	write(t, r.Dir+"/three lines", "a\nb\nc\n")
	r.Run("spawn", "counter", "--", projectFile(t, "examples/worker.sh"))
	r.Run("delegate", "counter", "three lines")
	match(t, r.Run("wait", "counter"), `^3 lines$`)

	r.Run("delegate", "counter", "tree lines")
	match(t, r.Try("wait", "counter").Err, "no file tree lines")
	r.Run("reply", "counter", "three lines")
	match(t, r.Run("wait", "counter"), `^3 lines$`)
}

func TestFanOutExample(t *testing.T) {
	rig.Need(t, "git")
	r := rig.New(t)
	// Scripts stand in for the two agents.
	for name, script := range map[string]string{
		"explore": `shepherd done "on $(git branch --show-current): $(shepherd recv)"`,
		"plan":    `shepherd done "$(shepherd recv)"`,
	} {
		write(t, r.Root+"/"+name+".sh", script)
		write(t, r.Root+"/user/.config/shepherd/agents/"+name+".md", "---\ncommand: sh "+r.Root+"/"+name+".sh\n---\n")
	}
	r.Exec("git", "init", "-q")
	r.Exec("git", "commit", "-q", "--allow-empty", "-m", "start")
	r.Env = append(r.Env, "SHEPHERD_MAX_RUNNING=2")
	merged := r.Exec(projectFile(t, "examples/fan-out.sh"), "auth", "billing", "search")
	match(t, merged, `(?s)^Merge the findings.*on shepherd/\S+: Review ./auth.*on shepherd/\S+: Review ./billing.*on shepherd/\S+: Review ./search`)
}

func TestDemoShowsACheckAndALandingWhereThereIsGit(t *testing.T) {
	rig.Need(t, "git")
	r, bin := rig.New(t), t.TempDir()
	if err := rig.Build(bin, "shepherd/cmd/shepherd"); err != nil {
		t.Fatal(err)
	}
	match(t, r.Exec(filepath.Join(bin, "shepherd"), "demo"),
		`(?s)its check failed.*FAIL: an empty cart has total = 1.*completed \(checked\).*cart.txt \| 1 \+.*cart: 1 commit landed on main as \w+; the worktree was removed`)
}
