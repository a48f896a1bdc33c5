package worktree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newWorktree runs a script in a new repository, and then makes a worktree of it.
func newWorktree(t *testing.T, script string) (fixture, Worktree) {
	f := newFixture(t)
	f.sh(f.repo, script)
	return f, f.create(f.plan(f.repo, ""), "w")
}

func (f fixture) expectSummary(w Worktree, want string) {
	f.Helper()
	if got := Inspect(f.Context(), w); got != (Changes{want, want != NoChanges}) {
		f.Errorf("got %+v, want %q", got, want)
	}
}

func (f fixture) writeHook(path, script string) {
	f.must(os.WriteFile(filepath.Join(f.repo, path, "post-checkout"), []byte(script), 0o700))
}

func TestIncludedFilesAreCopied(t *testing.T) {
	const ignore = `printf '%s\n' .env deps ':*' >>.gitignore; git commit -qam ignore; echo secret >.env; `
	for _, c := range []struct{ name, script, look, want string }{
		{"named and ignored", "touch a.log notes; printf '.env\nnotes\n' >.worktreeinclude", "ls -A; cat .env", ".env .git .gitignore lib src secret"},
		{"BOM and CRLF", `echo a >a.log; printf '\357\273\277.env\r\n*.log\r' >.worktreeinclude`, "cat .env a.log", "secret a"},
		{"nothing ignored is named", "touch notes; echo notes >.worktreeinclude", "ls -A", ".git .gitignore lib src"},
		{"links and modes", "mkdir -p deps/bin; touch deps/x; chmod 700 deps deps/x; ln -s ../x deps/bin/x; ln -s no deps/y; mkfifo deps/p; echo deps >.worktreeinclude",
			"readlink deps/bin/x deps/y; ls -ld deps deps/x | cut -c1-10; ls deps", "../x no drwx------ -rwx------ bin x y"},
		{"odd names", `echo 1 >':(x) y'; echo 2 >"$(printf 'a\nb.log')"; printf ':*\n*.log' >.worktreeinclude`, "cat ./:* a*.log", "1 2"},
		{"many", "mkdir deps; (cd deps; touch $(seq 150)); echo deps/ >.worktreeinclude", "ls deps | wc -l", "150"},
		{"ignored only in the checkout", "echo local >>.gitignore; echo 1 >local; echo local >.worktreeinclude", "cat local", "1"},
		{"nested checkouts", "git init -q deps/a; git worktree add -q deps/b; echo deps >.worktreeinclude", "ls deps; git -C deps/a rev-parse --git-dir", "a .git"},
		{"not over a tracked file", "echo old >a.log; git add -f a.log; git commit -qm a; git rm -q --cached a.log; echo new >a.log; echo a.log >.worktreeinclude", "cat a.log", "old"},
		{"not through a link", "ln -s src deps; git add -f deps; git commit -qm a; git rm -q deps; mkdir deps; touch deps/x; echo deps >.worktreeinclude", "ls src", "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, w := newWorktree(t, ignore+c.script)
			f.expect(w.Path, c.look, c.want)
			f.sh(f.repo, "rm -rf .env deps") // so that only the record tells that they were copied
			f.expectSummary(w, NoChanges)
		})
	}
}

// cancelledOnceThere is cancelled when a file appears.
type cancelledOnceThere struct {
	context.Context
	file string
}

func (c cancelledOnceThere) Err() error {
	if !missing(c.file) {
		return context.Canceled
	}
	return nil
}

func TestCopyCanBeCancelled(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "touch a.log b.log; echo '*.log' >.worktreeinclude")
	if err := f.creating(f.plan(f.repo, ""), "w")(cancelledOnceThere{context.WithoutCancel(t.Context()), f.home + "/w/a.log"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.expect(f.home, "ls", "")
}

func TestFilesAreCopiedOnceUnlessACrashCutThatShort(t *testing.T) {
	f, w := newWorktree(t, "echo 1 >a.log; echo '*.log' >.worktreeinclude")
	f.sh(f.repo, "echo 2 >a.log")
	f.expect(f.create(w, "w").Path, "cat a.log", "1")
	f.sh(w.Path, "git worktree lock --reason '"+unfinished+"' .")
	f.expect(f.create(w, "w").Path, "cat a.log", "2")
}

func TestPostCheckoutHookRunsAsUnderGit(t *testing.T) {
	f := newFixture(t)
	f.writeHook(".git/hooks", `echo "$@" "${GIT_DIR-none}" $(cat src/a) >made; echo hook >>src/a; echo hook >a.log`)
	f.sh(f.repo, "git worktree add -q ../plain; echo mine >a.log; echo a.log >.worktreeinclude")
	w := f.create(f.plan(f.repo, ""), "w")
	f.expect(w.Path, "cat made a.log", f.sh(f.repo, "cat ../plain/made ../plain/a.log"))
	f.expectSummary(w, NoChanges)
}

func TestHookIsReadFromThePersonsCheckout(t *testing.T) {
	f := newFixture(t)
	f.writeHook("src", "#!/bin/sh\necho person >a.log")
	f.sh(f.repo, "git add .; git commit -qm hook; git config core.hooksPath src")
	parent := f.create(f.plan(f.repo, ""), "parent")
	f.sh(parent.Path, "echo 'echo child >a.log' >src/post-checkout; git commit -qam mine")
	f.expect(f.create(f.plan(parent.Path, ""), "w").Path, "cat a.log", "person")
}

func TestHookThatFailsOrIsCancelledLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.writeHook(".git/hooks", "echo no network >&2; exit 3")
	if err := f.creating(f.plan(f.repo, ""), "w")(t.Context()); err == nil || !strings.Contains(err.Error(), "post-checkout failed (exit status 3): no network") {
		t.Errorf("got %v", err)
	}
	f.expectOnly("main")
	g := f.newGate()
	f.writeHook(".git/hooks", "sh "+g.script)
	g.cancelAt(f.creating(f.plan(f.repo, ""), "w"))
	f.expectOnly("main")
}

func TestUnlockedGitCrypt(t *testing.T) {
	if _, err := exec.LookPath("git-crypt"); err != nil {
		t.Skip(err)
	}
	f, w := newWorktree(t, "git-crypt init; echo 'key filter=git-crypt' >.gitattributes; echo secret >key; git add .; git commit -qm key")
	f.expect(w.Path, "cat key", "secret")
	f.expectSummary(w, NoChanges)
	f.must(Remove(t.Context(), w, false))
	f.expect(f.repo, "ls .git/git-crypt/keys", "default")
}

func TestFiltersGetTheLaunchsEnvironment(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, `echo 'src/a filter=x' >.git/info/attributes; git config filter.x.smudge 'cat; echo $HTTPS_PROXY'`)
	plan := f.plan(f.repo, "")
	plan.Environ = append(os.Environ(), "HTTPS_PROXY=proxy", "GIT_INDEX_FILE=/nowhere")
	f.expect(f.create(plan, "w").Path, "cat src/a", "one proxy")
}

func TestSafeDirectoryFromVariables(t *testing.T) {
	f := newFixture(t)
	for name, value := range map[string]string{"COUNT": "2", "KEY_0": "http.extraHeader", "VALUE_0": "secret", "KEY_1": "safe.directory", "VALUE_1": "*"} {
		t.Setenv("GIT_CONFIG_"+name, value)
	}
	w := f.create(f.plan(f.repo, ""), "w")
	got, err := w.Run(t.Context(), Call{}, "config", "--get-regexp", "safe|http")
	if got != "safe.directory *" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSparsePatternsAreTheCallers(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "mkdir docs; touch docs/a; git add .; git commit -qm docs; git worktree add -q ../linked; git -C ../linked sparse-checkout set docs")
	w := f.create(f.plan(f.repo+"/../linked", ""), "w")
	f.expect(w.Path, "git sparse-checkout list; ls -d */a", "docs docs/a")
	f.expectSummary(w, NoChanges)
	f.expectSnapshot(w, "")
}

func TestBareLayout(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "git clone -q --bare . ../top/.bare; echo 'gitdir: ./.bare' >../top/.git")
	top := filepath.Join(f.repo, "../top")
	plan, err := Plan(t.Context(), top, "scout", "", "main")
	f.must(err)
	if notes := Differences(t.Context(), plan); plan.Target != "main" || plan.Checkout() != top || notes != nil {
		t.Errorf("got %+v and %q", plan, notes)
	}
	w := f.create(plan, "w")
	f.expect(w.Path, "cat src/a; git status --porcelain", "one")
	f.must(Remove(t.Context(), w, false))
}

func TestOwner(t *testing.T) {
	f, parent := newWorktree(t, "git worktree add -q ../own")
	child := f.create(f.plan(parent.Path, ""), "child")
	f.sh(f.home, "cp -R w copy")
	for dir, want := range map[string]string{
		parent.Path: f.repo, child.Path: f.repo, f.home + "/w": f.repo,
		f.repo: "", f.repo + "/../own": "", parent.Path + "/src": "", f.home + "/copy": "",
	} {
		if got, ours := Owner(dir); got != want || ours != (want != "") {
			t.Errorf("%s: got %q, %v", dir, got, ours)
		}
	}
}

func TestCallersCheckoutThatNowBelongsElsewhere(t *testing.T) {
	f, parent := newWorktree(t, "git clone -q . ../other")
	plan := f.plan(parent.Path, "")
	f.sh(parent.Path, "echo 'gitdir: ../../other/.git' >.git")
	f.expect(f.create(plan, "child").Path, "cat src/a; git -C ../../other worktree list | wc -l", "one 1")
}
