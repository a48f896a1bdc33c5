package worktree

import "testing"

// expectSnapshot checks how a snapshot differs from its base.
func (f fixture) expectSnapshot(w Worktree, want string) State {
	f.Helper()
	state, err := Snapshot(f.Context(), w)
	f.must(err)
	f.expect(w.GitDir, "git diff-tree -r --name-status "+state.Base+" "+state.Tree, want)
	return state
}

// setUp runs a script as the project's set-up.
func (f fixture) setUp(w Worktree, script string, paths ...string) {
	f.Helper()
	began, err := Now(w)
	f.must(err)
	f.sh(w.Path, script)
	f.must(Provide(f.Context(), w, began, paths...))
}

func TestSnapshotTouchesNeitherIndexNorFiles(t *testing.T) {
	const describe = `find . "$(git rev-parse --git-dir)" -type f -exec cksum {} + | sort; find . "$(git rev-parse --git-dir)" -type f -newer ../stamp`
	f, w := newWorktree(t, longFile)
	f.sh(w.Path, "echo 1 >b; git add b; echo 2 >b; rm src/a; touch c x.log; touch -t 200001010000 long; git init -q inner; touch ../stamp")
	before := f.sh(w.Path, describe)
	state := f.expectSnapshot(w, "A b A c D src/a")
	f.expect(f.repo, "git show "+state.Tree+":b", "2")
	f.expect(w.Path, describe, before)
}

func TestOnlyTheChildsFilesAreWork(t *testing.T) {
	const many = "mkdir deps.log gen; (cd deps.log; touch $(seq 150)); (cd gen; touch $(seq 150))"
	const some = "echo 1 >made; echo 1 >x.log; echo set-up >>src/a; rm long"
	for _, c := range []struct{ name, setUp, child, summary, snapshot string }{
		{"untouched", some + "; " + many + "; git init -q inner", "", NoChanges, ""},
		{"staged", some + "; " + many, "git add -A", NoChanges, ""},
		{"committed", "echo 1 >made; echo 1 >x.log", "touch b; git add -Af; git commit -qm all", "1 commit (3 files, +2 -0)", "A b"},
		{"changed", some, "echo 2 | tee made x.log >>src/a", "1 edited file, 1 untracked file, 1 ignored path", "M src/a"},
		{"deleted", some, "rm made x.log", NoChanges, ""},
		{"added to a large folder", many, "touch deps.log/mine gen/mine", "1 untracked file, 1 ignored path", "A gen/mine"},
		{"changed in a large folder", many, "echo 1 >deps.log/7", "1 ignored path", ""},
		{"unchecked", "git update-index --skip-worktree src/a; echo 2 >src/a", "", NoChanges, ""},
		{"caches", "", "mkdir -p a.log/b c; touch a.log/CACHEDIR.TAG a.log/b/x c/CACHEDIR.TAG c/x", NoChanges, ""},
		{"beside a cache", "", "mkdir -p a.log/b; touch a.log/b/CACHEDIR.TAG a.log/x", "1 ignored path", ""},
		{"as in the checkout", "", "seq 30000 >same.log", NoChanges, ""},
		{"nearly as in the checkout", "", "(seq 29999; echo 30001) >same.log", "1 ignored path", ""},
		{"linked from the checkout", "", `mkdir a.log; touch a.log/x; ln -s "$PWD/a.log" '../../my repo'`, "1 ignored path", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, w := newWorktree(t, longFile+"; seq 30000 >same.log")
			f.setUp(w, c.setUp)
			f.sh(w.Path, c.child)
			f.expectSummary(w, c.summary)
			f.expectSince(w, Mark{}, c.summary)
			f.expectSnapshot(w, c.snapshot)
		})
	}
}

func TestProvideLeavesEarlierWorkAndOtherPathsToTheChild(t *testing.T) {
	f, w := newWorktree(t, "")
	f.sh(w.Path, "touch before; rm src/a")
	f.setUp(w, "touch made")
	f.setUp(w, "touch named other", "named")
	f.expectSnapshot(w, "A before A other D src/a")
	f.expectSummary(w, "1 edited file, 2 untracked files")
}

func TestSubmoduleFromSetUpIsNoWork(t *testing.T) {
	const git = "git -c protocol.file.allow=always "
	f, w := newWorktree(t, git+"submodule -q add '"+newFixture(t).repo+"' dep; git commit -qm dep")
	f.setUp(w, git+"submodule -q update --init dep")
	f.sh(w.Path, "git -C dep status")
	f.expectSummary(w, NoChanges)
	f.sh(w.Path, "echo two >dep/src/a")
	f.expectSummary(w, "1 used submodule")
	f.sh(w.Path, "git -C dep stash -q")
	f.expectSummary(w, "submodule history, 1 used submodule")
}

func TestStartFromCarriesUncommittedWork(t *testing.T) {
	f, w := newWorktree(t, "")
	if commit, err := StartFrom(t.Context(), w, f.expectSnapshot(w, ""), "work"); commit != w.Base {
		t.Errorf("got %q, %v", commit, err)
	}
	f.sh(w.Path, "echo new >b")
	plan := f.plan(f.repo, "")
	var err error
	plan.Base, err = StartFrom(t.Context(), w, f.expectSnapshot(w, "A b"), "work")
	f.must(err)
	next := f.create(plan, "next")
	f.expect(next.Path, "cat b; git log --format=%s", "new work first")
	f.expectSummary(next, NoChanges)
	f.expectSummary(w, "1 untracked file")
}
