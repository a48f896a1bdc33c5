package landing

import (
	"context"
	"testing"

	"shepherd/internal/git/worktree"
)

func TestVerify(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, check     string
		fails, unsteady bool
		want            string // the number of runs, and the files that are work
	}{
		{name: "passes", check: ":", want: "1 a b"},
		{name: "ignored output", check: "echo $$ >x.env", want: "1 a b"},
		{name: "the same output", check: "mkdir -p out; echo >out/x", want: "2 a b"},
		{name: "changing output", check: "echo $$ >x.out", want: "3 a b"},
		{name: "a failure's output", check: "echo >x.out; false", fails: true, want: "2 a b"},
		{name: "an edit that breaks it", check: "test ! -s b; if once; then echo bug >b; fi", fails: true, want: "2 a b"},
		{name: "a new file beside output", check: "echo >x.out; if once; then echo >new.go; fi", want: "2 a b new.go"},
		{name: "a new file that is edited again", check: "if once || once 2; then echo $$ >new.go; fi", want: "3 a b new.go"},
		{name: "a new file and a formatter", check: "touch *; if once; then echo >new; fi", want: "2 a b new"},
		{name: "a new file and a formatter of uncommitted files", check: "touch [bn]*; if once; then echo >new; fi", want: "2 a b new"},
		{name: "an agent that keeps working", check: "echo $$ >new.go; echo $$ >b", unsteady: true, want: "3 a b new.go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, "")
			f.sh(f.w.Path, ": >b")
			tree, passed, err := Verify(f.Context(), f.w, f.checker(`echo >>"$top/runs"; `+c.check))
			f.must(err)
			state, err := worktree.Snapshot(f.Context(), f.w)
			f.must(err)
			if passed == c.fails || (tree == "") != c.unsteady || !c.unsteady && tree != state.Tree {
				t.Errorf("got %q and %v, with the work at %s", tree, passed, state.Tree)
			}
			f.expect(f.w.Path, `wc -l <"$top/runs"; files `+state.Tree+" | grep -v gitignore", c.want)
		})
	}
}

func TestOutputOfAnInterruptedCheckIsNoWork(t *testing.T) {
	f := newFixture(t, "")
	check := f.checker("echo $$ >x.out")
	if _, _, err := Verify(f.Context(), f.w, func(ctx context.Context) (bool, error) {
		_, _ = check(ctx)
		return false, context.Canceled
	}); err == nil {
		t.Fatal("no error")
	}
	f.sh(f.w.Path, "echo >new.go")
	tree, _, err := Verify(f.Context(), f.w, check)
	f.must(err)
	f.expect(f.w.Path, "files "+tree, ".gitignore a new.go")
}
