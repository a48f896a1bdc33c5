package landing

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/git/worktree"
)

// TestMain keeps the machine's git configuration and identity out.
func TestMain(m *testing.M) {
	if order := os.Getenv(orderVariable); order != "" {
		actAsLanding(order)
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			_ = os.Unsetenv(name)
		}
	}
	if errors.Join(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")) != nil {
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// helpers are for every script. $top is a folder outside the repository.
const helpers = `
commit() { git add -A; git commit -qnm "$1"; }
add() { echo "$1" >"$1"; commit "$1"; }
line() { sed "$1s/.*/$2/" a >"$top/a$$"; cat "$top/a$$" >a; }
hook() { mkdir -p "${1%/*}"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }
once() { mkdir "$top/once$1" 2>/dev/null; }
log() { git log --reverse --format=%s "$@"; }
files() { git ls-tree -r --name-only "${1:-main}"; }
history() { git log --format= --name-only main | sort -u; }
status() { git --no-optional-locks status --porcelain; }
`

// fixture is a person's checkout of main, and a child's worktree. The file "a" has the lines 1 to 7.
type fixture struct {
	*testing.T
	top, repo string
	w         worktree.Worktree
}

// newFixture runs a script in the checkout before it makes the worktree.
func newFixture(t *testing.T, before string) *fixture {
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, top: top, repo: filepath.Join(top, "my repo")}
	f.must(err)
	f.sh(top, `git init -qb main --template= 'my repo'; cd 'my repo'
		printf '[user]\nname=Person\nemail=person@example.com\n[maintenance]\nauto=false\n' >>.git/config
		seq 7 >a; echo '*.env' >.gitignore; commit first
		`+before)
	f.w, err = worktree.Plan(f.Context(), f.repo, "cart", "", "")
	f.must(err)
	f.w, err = worktree.Create(f.Context(), f.w, filepath.Join(top, "work"))
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func shell(top, dir, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", helpers+script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C", "top="+top, "repo="+top+"/my repo", "work="+top+"/work")
	return cmd
}

// sh returns a script's output, with single spaces for all white space.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	if script == "" {
		return ""
	}
	out, err := shell(f.top, dir, script).CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f *fixture) expect(dir, script, want string) {
	f.Helper()
	if got := f.sh(dir, script); got != want {
		f.Errorf("%s:\n got %q\nwant %q", script, got, want)
	}
}

func (f *fixture) setUp(script string) {
	if script != "" {
		began, err := worktree.Now(f.w)
		f.must(err)
		f.sh(f.w.Path, script)
		f.must(worktree.Provide(f.Context(), f.w, began))
	}
}

func (f *fixture) checker(script string) Checker {
	if script == "" {
		return nil
	}
	return func(context.Context) (bool, error) { return shell(f.top, f.w.Path, script).Run() == nil, nil }
}

// everything describes a checkout's HEAD, index and files.
func (f *fixture) everything(dir string) string {
	return f.sh(dir, `git rev-parse HEAD --symbolic-full-name HEAD; git ls-files --stage
		find . -name .git -prune -o -type f -exec cksum {} + | sort`)
}

func (f *fixture) land(r Request, want Code) Result {
	f.Helper()
	r.ID, r.Into, r.Message = cmp.Or(r.ID, "t1"), cmp.Or(r.Into, "main"), cmp.Or(r.Message, "task")
	result := Land(f.Context(), f.w, r, io.Discard)
	if result.Code != want {
		f.Fatalf("got %+v, want %s", result, want)
	}
	if operation := operationIn(f.w.AdminDir()); operation != "" && want != Refused {
		f.Errorf("a %s is in progress", operation)
	}
	return result
}

// scenario is a landing. Its scripts run in the order of their fields.
type scenario struct {
	name                         string
	before, setup, child, person string
	check                        string
	request                      Request
	code                         Code   // Landed if empty
	files, reason                string // the result's files, and a part of its reason
	look, want                   string // a script for the checkout, and its output
	mend                         string // the agent's edits, which then land
	lookAgain, wantAgain         string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.run(newFixture(t, s.before)) })
	}
}

func (s scenario) run(f *fixture) {
	f.setUp(s.setup)
	f.sh(f.w.Path, s.child)
	f.sh(f.repo, s.person)
	s.code, s.request.Check = cmp.Or(s.code, Landed), f.checker(s.check)
	var untouched []string
	if s.code != Landed {
		untouched = append(untouched, f.repo)
		if s.code != Rebased && !s.request.Mendable {
			untouched = append(untouched, f.w.Path)
		}
	}
	before := map[string]string{}
	for _, dir := range untouched {
		before[dir] = f.everything(dir)
	}
	result := f.land(s.request, s.code)
	for dir, was := range before {
		if now := f.everything(dir); now != was {
			f.Errorf("%s has changed:\n was %s\n now %s", dir, was, now)
		}
	}
	if strings.Join(result.Files, " ") != s.files || !strings.Contains(result.Reason, s.reason) {
		f.Errorf("got %+v, want the files %q and the reason %q", result, s.files, s.reason)
	}
	if s.code == Landed {
		f.expect(f.w.Path, "git rev-parse main HEAD main^{tree}", result.Commit+" "+result.Commit+" "+result.State.Tree)
	}
	f.expect(f.repo, s.look, s.want)
	if s.mend != "" {
		f.sh(f.w.Path, s.mend)
		f.land(s.request, Landed)
		f.expect(f.repo, s.lookAgain, s.wantAgain)
	}
}
