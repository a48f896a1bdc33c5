package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func (f fixture) expectSince(w Worktree, earlier Mark, want string) (stored Mark) {
	f.Helper()
	got, now := InspectSince(f.Context(), w, earlier)
	if got != want {
		f.Errorf("got %q, want %q", got, want)
	}
	data, err := json.Marshal(now)
	f.must(errors.Join(err, json.Unmarshal(data, &stored)))
	return stored
}

func TestEachTaskReportsItsOwnChanges(t *testing.T) {
	const commit = "echo more >>src/a; git commit -qam more"
	const oneCommit = "1 commit (1 file, +1 -0)"
	for _, c := range []struct{ name, first, second, want string }{
		{"another file", "touch b", "touch c", "1 untracked file"},
		{"another commit", commit, commit, oneCommit},
		{"same size and time", "echo 1 >src/a; touch -t 200001010000 src/a", "echo 2 >src/a; touch -t 200001010000 src/a", "1 edited file"},
		{"same content", "echo 1 >b", "echo 1 >b; git add b", "no changes"},
		{"mode and link", "touch b; ln -s x c", "chmod +x b; ln -sf y c", "2 untracked files"},
		{"large file", "dd if=/dev/zero of=b bs=1024 seek=9999 count=1", "echo >>b", "1 untracked file"},
		{"pipe", "rm src/a; mkfifo src/a", "true", "no changes"},
		{"odd names", `touch 'a "b' "$(printf 'c\nd')"; touch "$(printf '\377')" || true`, "touch e", "1 untracked file"},
		{"amend", commit, "echo 1 >b; git add b; git commit -q --amend -m b", oneCommit},
		{"after an amend", commit + "; git commit -q --amend -m other", "true", "no changes"},
		{"hard reset", commit, "git reset -q --hard HEAD^", "1 dropped commit"},
		{"mixed reset", commit, "git reset -q HEAD^", "1 dropped commit, 1 edited file"},
		{"pruned commit", commit, "git commit -q --amend -m other; git reflog expire --expire=now --all; git prune", oneCommit},
		{"deletion", "touch b c", "rm b", "1 deleted file"},
		{"undone edit", "echo two >src/a", "git checkout -q src/a", "1 edited file"},
		{"commit of earlier files", "echo 1 >b; rm src/a", "echo 2 >>b; git add b src; git commit -qm b", "1 commit (2 files, +2 -1)"},
		{"newly ignored", "mkdir out; touch out/b", "echo out >>.gitignore", "1 edited file, 1 ignored path"},
		{"inside a folder", "mkdir x.log y.log; touch x.log/a y.log/a", "touch x.log/b", "1 ignored path"},
		{"unchecked", "git update-index --assume-unchanged src/a; touch lib/a", "echo two >src/a", "1 unchecked file"},
		{"stash", "echo 1 >src/a; git stash -q", "git stash drop -q; echo 2 >src/a; git stash -q", "1 stashed change"},
		{"another branch", "git checkout -qb side; " + commit, commit, oneCommit},
		{"back again", "git checkout -qb side", "git checkout -q shepherd/scout", "switched to the branch shepherd/scout"},
		{"detached", "git checkout -q --detach", commit, oneCommit},
		{"orphan", "git checkout -q --orphan side", "touch b", "1 untracked file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.create(f.plan(f.repo, ""), "w")
			f.sh(w.Path, c.first)
			mark := f.expectSince(w, Mark{}, Inspect(t.Context(), w).Summary)
			f.sh(w.Path, c.second)
			f.expectSince(w, f.expectSince(w, mark, c.want), "no changes")
		})
	}
}

func TestFailedInspectionKeepsTheMark(t *testing.T) {
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	f.sh(w.Path, "touch b")
	mark := f.expectSince(w, Mark{}, "1 untracked file")
	f.sh(w.Path, "touch c")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	summary, mark := InspectSince(ctx, w, mark)
	if !strings.HasPrefix(summary, "could not be inspected") {
		t.Errorf("got %q", summary)
	}
	f.expectSince(w, mark, "1 untracked file")
}

func TestLookingWritesNothing(t *testing.T) {
	const describe = "find . -type f -exec cksum {} + | sort; find . -newer stamp"
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	f.sh(w.Path, "echo two >src/a; echo new >b; touch -t 200001010000 .gitignore; touch ../../stamp")
	before := f.sh(f.repo+"/..", describe)
	f.expectSince(w, f.expectSince(w, Mark{}, "1 edited file, 1 untracked file"), "no changes")
	f.expect(f.repo+"/..", describe, before)
}
