package review

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"shepherd/internal/git/worktree"
)

type fixture struct {
	*testing.T
	repo string
}

func newFixture(t *testing.T) fixture {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		t.Setenv(name, value)
	}
	f := fixture{t, t.TempDir()}
	f.sh(f.repo, `git init -qb main; git config user.name a; git config user.email a@example.com
		seq 20 >f; seq 30 50 >g; echo 'log merge=union' >.gitattributes; echo start >log; git add .; git commit -qm first
		echo 'line() { sed "s/^$1\$/$2/" f >f.new; mv f.new f; }' >.git/tools`)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) sh(dir, script string) {
	f.Helper()
	cmd := exec.Command("sh", "-ec", `if [ -f "$0/.git/tools" ]; then . "$0/.git/tools"; fi; `+script, f.repo)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// work runs a script in a new worktree, which starts from a commit if one is given.
func (f fixture) work(from, script string) (worktree.Worktree, worktree.State) {
	f.Helper()
	w, err := worktree.Plan(f.Context(), f.repo, "child", "", from)
	f.must(err)
	w, err = worktree.Create(f.Context(), w, filepath.Join(f.TempDir(), "w"))
	f.must(err)
	f.sh(w.Path, script)
	state, err := worktree.Snapshot(f.Context(), w)
	f.must(err)
	return w, state
}

func (f fixture) expectConflicts(w worktree.Worktree, work worktree.State, want string, siblings ...Side) {
	f.Helper()
	withSiblings, withTarget, err := Conflicts(f.Context(), w, work, siblings)
	f.must(err)
	if got := fmt.Sprint(withSiblings, withTarget); got != want {
		f.Errorf("got %q, want %q", got, want)
	}
}

func TestConflicts(t *testing.T) {
	for name, c := range map[string]struct{ ours, theirs, target, want string }{
		"other files":        {"line 1 a", "echo b >>g", "echo c >h", "[] []"},
		"other lines":        {"line 1 a", "line 10 b", "line 20 c", "[] []"},
		"the same change":    {"line 1 a; echo >x", "line 1 a", "line 1 a", "[] []"},
		"the same line":      {"line 1 a", "line 1 b", "line 20 c", "[{b [f]}] []"},
		"committed":          {"line 1 a; git commit -qam a", "line 1 b; git commit -qam b", "line 1 c", "[{b [f]}] [f]"},
		"only the target":    {"line 1 a", "line 10 b", "line 1 c", "[] [f]"},
		"both add":           {"echo a >'new\nfile'", "echo b >'new\nfile'", "echo >h", "[{b [new\nfile]}] []"},
		"a deletion":         {"line 1 a", "rm f", "echo >h", "[{b [f]}] []"},
		"a rename that fits": {"line 1 a", "mv f moved", "echo >h", "[] []"},
		"two renames":        {"mv f one", "mv f two", "echo >h", "[{b [f one two]}] []"},
		"a renamed edit":     {"line 1 a", "line 1 b; mv f moved", "echo >h", "[{b [moved]}] []"},
		"a file or a folder": {"echo a >d", "mkdir d; echo b >d/e", "echo >h", "[{b [d]}] []"},
		"a merge driver":     {"echo a >>log", "echo b >>log", "echo c >>log", "[] []"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w, ours := f.work("", c.ours)
			f.sh(f.repo, c.target+"; git add .; git commit -qm moved")
			_, theirs := f.work("HEAD~", c.theirs)
			f.expectConflicts(w, ours, c.want, Side{"pruned", worktree.State{Base: ours.Base, Head: ours.Base, Tree: fmt.Sprintf("%040d", 1)}}, Side{"b", theirs})
		})
	}
}

func TestASiblingIsNotBlamedForTheTarget(t *testing.T) {
	f := newFixture(t)
	w, ours := f.work("", "line 1 a")
	f.sh(f.repo, "line 1 c; git commit -qam moved")
	_, theirs := f.work("", "line 20 b")
	f.expectConflicts(w, ours, "[] [f]", Side{"b", theirs})
}

func TestWorkBuiltOnAnothersEditsDoesNotConflictWithThem(t *testing.T) {
	f := newFixture(t)
	first, firstWork := f.work("", "line 1 a")
	from, err := worktree.StartFrom(f.Context(), first, firstWork, "a")
	f.must(err)
	second, secondWork := f.work(from, "line a b")
	f.expectConflicts(second, secondWork, "[] []", Side{"first", firstWork})
	f.expectConflicts(first, firstWork, "[] []", Side{"second", secondWork})
	f.sh(f.repo, "line 1 a; line 20 c; git commit -qam landed")
	f.expectConflicts(second, secondWork, "[] []")
}

func TestFiles(t *testing.T) {
	f := newFixture(t)
	w, work := f.work("", `line 1 a; git commit -qam a; rm g; printf '\0' >bin; echo new >'a	tab'`)
	for want, paths := range map[string][]string{"[{a\ttab 1 0} {bin 0 0} {f 1 1} {g 0 21}]": nil, "[{f 1 1}]": {"f"}} {
		files, err := Files(t.Context(), w, work, paths)
		if got := fmt.Sprint(files); got != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
