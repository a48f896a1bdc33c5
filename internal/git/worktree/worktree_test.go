package worktree

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// TestMain keeps the machine's git configuration out.
func TestMain(m *testing.M) {
	if errors.Join(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")) != nil {
		os.Exit(1)
	}
	if plan := os.Getenv(daemonVariable); plan != "" {
		actAsDaemon(plan)
	}
	os.Exit(m.Run())
}

type fixture struct {
	*testing.T
	repo, home string
}

func newFixture(t *testing.T) fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := fixture{t, filepath.Join(dir, "my repo"), filepath.Join(dir, "a  home")}
	f.must(err)
	f.sh(dir, `mkdir real; ln -s real 'a  home'; git init -qb main 'my repo'; cd 'my repo'
		mkdir src; echo one >src/a; echo '*.log' >.gitignore; git add .
		git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,lib; mkdir lib
		git commit -qm first; git config status.showUntrackedFiles no`)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(gitEnv(os.Environ()), "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f fixture) expect(dir, script, want string) {
	f.Helper()
	if got := f.sh(dir, script); got != want {
		f.Errorf("%s: got %q, want %q", script, got, want)
	}
}

// expectLeft checks the repository's branches, then how many checkouts it has.
func (f fixture) expectLeft(want string) {
	f.Helper()
	f.expect(f.repo, "git branch --format='%(refname:short)'; git worktree list | wc -l", want)
}

func (f fixture) plan(dir, branch string) (stored Worktree) {
	f.Helper()
	w, err := Plan(f.Context(), dir, "scout", branch, "")
	f.must(err)
	data, err := json.Marshal(w)
	f.must(errors.Join(err, json.Unmarshal(data, &stored)))
	return stored
}

func (f fixture) create(plan Worktree, name string) Worktree {
	f.Helper()
	w, err := Create(f.Context(), plan, filepath.Join(f.home, name))
	f.must(err)
	return w
}

func TestUntouchedWorktreeLeavesNothing(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	f.sh(f.repo, `mkdir -p new/deep; echo mine >>src/a`)
	t.Setenv("GIT_DIR", other.repo+"/.git")
	t.Setenv("GIT_WORK_TREE", other.repo)
	t.Setenv("GIT_INDEX_FILE", other.repo+"/.git/index")
	plan := f.plan(f.repo+"/new/deep", "")
	f.expectLeft("main 1")
	w := f.create(plan, "w")
	f.expect(w.Dir(), "git branch --show-current; git rev-parse --show-prefix; cat ../../src/a", "shepherd/scout new/deep/ one")
	if got := Inspect(f.Context(), w); got != (Changes{Summary: "no changes"}) {
		t.Errorf("got %+v", got)
	}
	f.must(Remove(f.Context(), w, false))
	f.must(Remove(f.Context(), w, false))
	f.expectLeft("main 1")
	other.expectLeft("main 1")
	f.expect(f.repo, "cat src/a; ls ../real", "one mine")
}

func TestEveryKindOfWorkIsKept(t *testing.T) {
	const commit = "echo two >>src/a; git commit -qam second"
	for _, c := range []struct{ script, summary, branchesAfterForce string }{
		{commit + "; touch b c", "1 commit (1 file, +1 -0), 2 untracked files", " shepherd/scout"},
		{commit + `; rm -rf "$PWD"`, "1 commit (1 file, +1 -0)", " shepherd/scout"},
		{"echo two >src/a", "1 edited file", ""},
		{"git mv src/a b", "2 edited files", ""},
		{"touch x.log", "1 ignored path", ""},
		{"git init -q inner; chmod -R a-w inner", "1 untracked file", ""},
		{"git checkout -q --detach", "a detached HEAD", ""},
		{"git checkout -qb side", "switched to the branch side", " side"},
		{"git checkout -q --detach; " + commit + "; git checkout -q shepherd/scout", "1 abandoned commit", ""},
		{"echo two >src/a; git stash -q", "1 stashed change", ""},
		{"git update-index --assume-unchanged src/a; echo two >src/a", "1 unchecked file", ""},
		{"git update-index --skip-worktree src/a; echo two >src/a", "1 unchecked file", ""},
		{"touch lib/notes", "1 used submodule", ""},
		{"git bisect start", "a git operation in progress", ""},
		{"git worktree lock .", "locked", ""},
		{`git init -q --bare ../../other; echo "gitdir: ../../other" >.git`, "could not be inspected: it is no longer", ""},
		{"rm .git; git init -q", "could not be inspected: it is no longer a worktree", ""},
		{`echo junk >"$(git rev-parse --git-dir)/index"`, "could not be inspected: git:", ""},
	} {
		t.Run(c.summary, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.create(f.plan(f.repo, ""), "w")
			f.sh(w.Path, c.script)
			if got := Inspect(f.Context(), w); !got.HoldsWork || !strings.HasPrefix(got.Summary, c.summary) {
				t.Errorf("got %+v", got)
			}
			if mark := f.expectSince(w, Mark{}, Inspect(f.Context(), w).Summary); !strings.HasPrefix(c.summary, "could not") {
				f.expectSince(w, mark, "no changes")
			}
			if err := Remove(f.Context(), w, false); !errors.Is(err, ErrHoldsWork) {
				t.Errorf("Remove: %v", err)
			}
			f.expect(f.repo, "git worktree list | wc -l", "2")
			f.must(Remove(f.Context(), w, true))
			f.expectLeft("main" + c.branchesAfterForce + " 1")
			f.expect(f.home, "ls", "")
		})
	}
}

func TestPlanNamesTheCause(t *testing.T) {
	f, plain, empty := newFixture(t), t.TempDir(), t.TempDir()
	f.sh(empty, "git init -q")
	for _, c := range []struct{ dir, branch, base, want string }{
		{plain, "", "", "is not in one"},
		{"", "", "", "folder is gone"},
		{empty, "", "", "no commits"},
		{f.repo, "", "nope", `--base "nope" names no commit`},
		{f.repo, "", "--all", "names no commit"},
		{f.repo, "", "^main", "names no commit"},
		{f.repo, "main", "", `"main" already exists`},
		{f.repo, "main/x", "", `"main" already exists`},
		{f.repo, "a..b", "", "not a name that git allows"},
		{f.repo, "-f", "", "not a name that git allows"},
	} {
		if _, err := Plan(f.Context(), c.dir, "scout", c.branch, c.base); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestBaseAndAwkwardNames(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "git branch shepherd; git tag -am v1 v1; echo two >src/a; git commit -qam second")
	plan, err := Plan(f.Context(), f.repo, "a..lock", "", "v1")
	f.must(err)
	f.expect(f.create(plan, "w").Path, "git branch --show-current; cat src/a", "shepherd-a--lock one")
}

func TestTwentyAtOnce(t *testing.T) {
	f := newFixture(t)
	plan := f.plan(f.repo, "")
	made := make([]Worktree, 20)
	all := func(do func(i int) error) {
		var group sync.WaitGroup
		for i := range made {
			group.Go(func() {
				if err := do(i); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
	all(func(i int) (err error) {
		made[i], err = Create(f.Context(), plan, filepath.Join(f.home, fmt.Sprint(i), "tree"))
		return err
	})
	f.expect(f.repo, "git branch | grep -c '^+ shepherd/scout'", "20")
	all(func(i int) error { return Remove(f.Context(), made[i], false) })
	f.expectLeft("main 1")
}

func TestCreateFinishesAfterACrash(t *testing.T) {
	const halfMade = "cd .git/worktrees/w; rm shepherd index; echo " + unfinished + " >locked; rm -r ../../../../real/w/src"
	for _, crash := range []string{"true", "git worktree remove ../real/w", halfMade, halfMade + "; rm HEAD ../../../../real/w/.git"} {
		for _, branch := range []string{"", "fix"} {
			f := newFixture(t)
			plan := f.plan(f.repo, branch)
			f.sh(f.repo, "git branch shepherd/scout")
			first := f.create(plan, "w")
			f.sh(f.repo, crash)
			again := f.create(plan, "w")
			f.expect(again.Path, "git branch --show-current; cat src/a", first.Branch+" one")
			f.must(Remove(f.Context(), again, false))
			f.expectLeft("main shepherd/scout 1")
		}
	}
}

func TestResume(t *testing.T) {
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	f.must(Remove(f.Context(), w, false))
	f.sh(f.repo, "git branch shepherd/scout")
	f.must(Remove(f.Context(), w, true))
	w = f.create(w, "w")
	f.sh(w.Path, "echo two >src/a; git commit -qam second; echo three >src/a")
	f.expect(f.create(w, "w").Path, "git branch --show-current; cat src/a", "shepherd/scout-2 three")
	f.must(os.RemoveAll(w.Path))
	f.expect(f.create(w, "w").Path, "git branch --show-current; cat src/a", "shepherd/scout-2 two")
	f.expectLeft("main shepherd/scout shepherd/scout-2 2")
}

func TestNestedWorktreeOutlivesItsParents(t *testing.T) {
	f := newFixture(t)
	parent := f.create(f.plan(f.repo, "parent"), "parent")
	plan := f.plan(parent.Path, "")
	f.must(Remove(f.Context(), parent, false))
	f.must(Remove(f.Context(), f.create(plan, "child"), false))
	f.expectLeft("main 1")
}

func TestRealSubmodule(t *testing.T) {
	f, library := newFixture(t), newFixture(t)
	const git = "git -c protocol.file.allow=always "
	f.sh(f.repo, git+"submodule -q add '"+library.repo+"' dep; git commit -qm dep")
	w := f.create(f.plan(f.repo, ""), "w")
	f.sh(w.Path, git+"submodule -q update --init dep; touch dep/ignored.log")
	if err := Remove(f.Context(), w, false); !errors.Is(err, ErrHoldsWork) {
		t.Errorf("Remove: %v", err)
	}
	f.must(Remove(f.Context(), w, true))

	inside := f.create(f.plan(f.repo+"/dep/src", ""), "inside")
	f.expect(inside.Dir(), "cat a", "one")
	f.must(Remove(f.Context(), inside, false))
	f.expect(f.repo, "git status --porcelain; cat dep/src/a", "one")
}

func TestUsersCheckoutsAreNeverTouched(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "git worktree add -q ../own")
	w := f.plan(f.repo, "")
	for _, w.Path = range []string{f.repo, filepath.Join(f.repo, "src"), filepath.Join(f.repo, "../own")} {
		if _, err := Create(f.Context(), w, w.Path); err == nil || Remove(f.Context(), w, true) == nil {
			t.Errorf("took %s for its own", w.Path)
		}
	}
	f.expectLeft("main own 2")
	f.expect(f.repo, "cat src/a ../own/src/a", "one one")
}

func TestRepositoryThatIsGone(t *testing.T) {
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	f.must(os.RemoveAll(f.repo))
	if err := Remove(f.Context(), w, false); !errors.Is(err, ErrHoldsWork) {
		t.Errorf("Remove: %v", err)
	}
	f.must(Remove(f.Context(), w, true))
	f.expect(f.home, "ls", "")
}
