package landing

import (
	"context"
	"io"
	"testing"
	"time"

	"shepherd/internal/git/worktree"
)

func TestWorkLands(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "uncommitted", child: "line 1 x; echo b >b; git rm -q .gitignore",
			look: "log; files; status; head -1 a", want: "first task a b x"},
		{name: "commits keep their ids", child: `add b; add c; git rev-parse HEAD >"$top/head"`,
			look: `log; git rev-parse main | cmp - "$top/head"; status`, want: "first b c"},
		{name: "both on a target that has moved", child: "echo b >b; GIT_AUTHOR_NAME=Agent commit b; line 1 x", person: "line 7 y; commit theirs",
			look: "git log --reverse --format=%s:%an:%cn; cat a; status", want: "first:Person:Person theirs:Person:Person b:Agent:Person task:Person:Person x 2 3 4 5 6 y"},
		{name: "the target moves during the check", child: "add b; echo c >c",
			check: `echo $(ls) . >>"$top/checked"; if once; then cd "$repo"; add theirs; fi`,
			look:  `log; cat "$top/checked"`, want: "first theirs b task a b c . a b c theirs ."},
		{name: "an edit during the check", child: "add b", check: `cat b >>"$top/checked"; if once; then echo late >b; fi`,
			look: `log; cat b; tail -1 "$top/checked"`, want: "first b task late late"},
		{name: "a commit during the check", child: "add b", person: "add theirs", check: "if once; then add c; fi",
			look: "log", want: "first theirs b c"},
		{name: "squash", child: "add b; add c; echo d >d", person: "add theirs", request: Request{Squash: true},
			look: "log; files", want: "first theirs task .gitignore a b c d theirs"},
		{name: "the child has merged the target", child: `add b; (cd "$repo"; add theirs); git merge -q main -m merge; add c`, person: "add later",
			look: "log; files", want: "first theirs later b c .gitignore a b c later theirs"},
		{name: "one commit is there already", child: "add b; add c", person: "add theirs; add b", look: "log", want: "first theirs b c"},
		{name: "a renamed branch", child: "git branch -m feature; add b", person: "add theirs",
			look: "log feature; git branch --format='%(refname:short)'", want: "first theirs b feature main"},
		{name: "a detached head", child: "git switch -qd; add b", person: "add theirs", look: "log", want: "first theirs b"},
		{name: "odd names", person: "add theirs",
			child: `for n in '-x y' ':(top)*' 'é"\' "$(printf 'l\nf')"; do echo 1 >"./$n"; done; commit odd; echo 2 >'./:(top)*'; rm './-x y'; ln -s a link`,
			look:  "files; cat :*; status", want: `.gitignore :(top)* a "l\nf" link theirs "\303\251\"\\" 2`},
		{name: "a file becomes a folder", child: "rm a; mkdir a; echo x >a/x", person: "add theirs", look: "cat a/x; status", want: "x"},
		{name: "an ignored file that the child added", child: "echo x >x.env; git add -f x.env", person: "add theirs", look: "cat x.env", want: "x"},
		{name: "the base has landed since, squashed and changed again", before: "git switch -qc sibling; line 1 x; commit one; line 1 y; commit two",
			child: "add b", person: "git switch -q main; line 1 y; commit squashed; line 1 z; commit later",
			look: "log; head -1 a", want: "first squashed later b z"},
		{name: "the base has not landed", before: "git switch -qc sibling; add s", child: "add b", person: "git switch -q main; add theirs",
			look: "log", want: "first theirs s b"},
	})
}

func TestNothingLands(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "no work", person: "add theirs", code: Nothing},
		{name: "merged", child: "add b", person: "add theirs; git merge -q shepherd/cart -m merge", code: Nothing},
		{name: "squashed", child: "line 1 x; commit one; line 1 y; commit two", person: "line 1 y; commit squashed", code: Nothing},
		{name: "squashed, with a change taken back", child: "add b; line 1 x; commit one; line 1 1; commit two", person: "add b", code: Nothing},
		{name: "squashed and changed again", child: "line 1 x; commit one", person: "line 1 x; commit squashed; line 1 y; commit later", code: Nothing},
		{name: "rebase only", child: "add b; line 1 x; echo c >c", person: "add theirs", request: Request{RebaseOnly: true}, code: Rebased,
			look: `cd "$work"; log; status`, want: "first theirs b M a ?? c"},
		{name: "no such branch", child: "add b", request: Request{Into: "gone"}, code: Refused, reason: "--into"},
		{name: "a merge in the worktree", child: `add b; (cd "$repo"; add theirs); git merge -q --no-commit main`, code: Refused, reason: "merge is in progress"},
		{name: "a red check", child: "add b; line 1 x; git add a; line 2 y; echo c >c", person: "add theirs", check: "test ! -e theirs", code: CheckFailed},
		{name: "a red check to mend", child: "add b; echo c >c", person: "add theirs", check: "test -e fix", request: Request{Mendable: true}, code: CheckFailed,
			look: `cd "$work"; log; status`, want: "first theirs b ?? c",
			mend: "echo >fix", lookAgain: "log; files", wantAgain: "first theirs b task .gitignore a b c fix theirs"},
	})
}

func TestConflicts(t *testing.T) {
	const mine, theirs = "add b; line 1 x; commit mine; echo c >c", "line 1 y; commit theirs"
	mendable := Request{Mendable: true}
	runScenarios(t, []scenario{
		{name: "left as it was", child: mine, person: theirs, code: Conflict, files: "a"},
		{name: "mended", child: mine, person: theirs, request: mendable, code: Conflict, files: "a",
			look: `cd "$work"; log; status; head -5 a | cut -c-7`, want: "first theirs b M a ?? c <<<<<<< y ======= x >>>>>>>",
			mend: `seq 7 >a; line 1 xy; cd "$repo"; add later`, lookAgain: "log; head -1 a; cat c", wantAgain: "first theirs later b mine xy c"},
		{name: "rebase only", child: mine, person: theirs, request: Request{RebaseOnly: true}, code: Conflict, files: "a"},
		{name: "changed and deleted", child: "line 1 x", person: "rm a; commit theirs", request: mendable, code: Conflict, files: "a", reason: "modify/delete",
			mend: "mv a b", lookAgain: "files", wantAgain: ".gitignore b"},
		{name: "binary", before: `printf '\0' >bin; commit bin`, child: `printf '\0x' >bin`, person: `printf '\0y' >bin; commit theirs`,
			request: mendable, code: Conflict, files: "bin", reason: "CONFLICT (binary)",
			look: `git show $(git for-each-ref --format='%(refname)' refs/shepherd):bin | cat - "$work/bin" | tr -d '\0'`, want: "xy"},
		{name: "renamed twice", child: "mv a b; commit mine", person: "mv a c; commit theirs", request: mendable, code: Conflict, files: "a b c", reason: "rename/rename",
			mend: "rm b; echo 8 >>c", lookAgain: "files", wantAgain: ".gitignore c"},
		{name: "renamed and changed is none", child: "line 1 x", person: "mv a c; commit theirs", look: "files; head -1 c", want: ".gitignore c x"},
		{name: "a file and a folder", child: "add b", person: "mkdir b; add b/c", code: Conflict, files: "b", reason: "file/directory"},
		{name: "the child's own markers", child: `printf '<<<<<<< HEAD\n=======\n>>>>>>> x\n' >>a`, code: Conflict, files: "a", reason: "markers"},
		{name: "markers as a test's data", child: `printf '<<<<<<< HEAD\n=======\n>>>>>>> x\n' >data`},
	})
}

func TestMarkersNeverLand(t *testing.T) {
	f, r := newFixture(t, ""), Request{Mendable: true}
	f.sh(f.w.Path, `line 1 x; cd "$repo"; line 1 y; commit theirs`)
	f.land(r, Conflict)
	for _, edit := range []string{"true", "commit markers", "mv a b", "grep -v '^[<>]' b >a; rm b"} {
		f.sh(f.w.Path, edit)
		f.land(r, Conflict)
	}
	f.sh(f.w.Path, "seq 7 >a; line 1 xy")
	f.land(r, Landed)
	f.expect(f.repo, "git log -p | grep -c '^+[<=>]' || head -1 a", "0 xy")
}

func TestFileThatGitSetAsideNeverLands(t *testing.T) {
	f, r := newFixture(t, ""), Request{Mendable: true}
	f.sh(f.w.Path, `add b; cd "$repo"; mkdir b; add b/c`)
	f.land(r, Conflict)
	f.land(r, Conflict)
	f.sh(f.w.Path, "mv b~* d")
	f.land(r, Landed)
	f.expect(f.repo, "history", ".gitignore a b/c d")
}

func TestThePersonsCheckout(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "other edits stay", before: "add c", child: "add b", person: "line 1 x; echo 1 >c; git add c; echo 2 >c; echo >new",
			look: "status; git show :c; cat b c", want: "M a MM c ?? new 1 b 2"},
		{name: "an edit", child: "line 1 x; add b", person: "line 7 y", code: InTheWay, files: "a"},
		{name: "a staged edit", child: "line 1 x", person: "line 7 y; git add a", code: InTheWay, files: "a"},
		{name: "an untracked file", child: "add b", person: "add theirs; echo mine >b", code: InTheWay, files: "b",
			mend: `rm "$repo/b"`, lookAgain: "log", wantAgain: "first theirs b"},
		{name: "an ignored file", child: "echo >x.env; git add -f x.env", person: "echo mine >x.env", code: InTheWay, files: "x.env"},
		{name: "a file where a folder goes", child: "mkdir d; add d/b", person: "echo mine >d", code: InTheWay, files: "d"},
		{name: "an edit that git is told to overlook", child: "line 1 x", person: "git update-index --assume-unchanged a; line 7 long", code: InTheWay, files: "a"},
		{name: "not checked out", child: "add b", person: "git switch -qc other; echo mine >b", look: "log main; log; cat b", want: "first b first mine"},
		{name: "checked out elsewhere", child: "add b", person: "git switch -qd; git worktree add -q ../second main", look: "ls; cd ../second; ls; status", want: "a a b"},
		{name: "a rebase", child: "add b", person: "add theirs; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD~", code: Refused, reason: "rebase is in progress"},
		{name: "a locked index", child: "add b", person: ": >.git/index.lock", code: Refused, reason: "another git", look: "ls .git/*x.lock", want: ".git/index.lock"},
	})
}

func TestCommitsAreThePersons(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "a hook refuses", child: "add b; echo c >c", person: "add theirs; hook .git/hooks/pre-commit false", code: Refused, reason: "hook"},
		{name: "a message is refused", child: "echo c >c", person: "hook .git/hooks/commit-msg false", code: Refused, reason: "hook"},
		{name: "a message is rewritten", child: "echo c >c", person: `hook .git/hooks/commit-msg 'echo signed >>"$1"'`, look: "log", want: "first task signed"},
		{name: "a hook stages a rewrite", child: "echo c >c", person: "hook .git/hooks/pre-commit 'echo tidy >c; git add c'", check: "grep tidy c", look: "cat c", want: "tidy"},
		{name: "a hook rewrites", child: "echo c >c", person: "hook .git/hooks/pre-commit 'echo tidy >c'", look: "log; cat c", want: "first task tidy"},
		{name: "a hook rewrites and refuses once", child: "echo c >c", person: "hook .git/hooks/pre-commit 'grep -q tidy c || { echo tidy >c; false; }'", look: "cat c", want: "tidy"},
		{name: "a hook stages everything", setup: "echo >made", child: "echo c >c", person: "hook .git/hooks/pre-commit 'git add -A'", look: "history", want: ".gitignore a c"},
		{name: "hooks come from the checkout", before: `hook hooks/commit-msg 'echo person >"$1"'; commit hooks; git config core.hooksPath hooks`,
			child: `hook hooks/commit-msg 'echo child >"$1"'; hook hooks/post-merge 'echo >ran'; hook hooks/reference-transaction 'echo >ran'`,
			look:  `log; ls . "$work" | grep -c ran || :`, want: "first hooks person 0"},
		{name: "no identity", child: "echo c >c", person: "git config --unset user.email; git config user.useConfigOnly true", code: Refused, reason: "user.email"},
		{name: "no identity for a rebase", child: "add c", person: "add theirs; git config --unset user.email; git config user.useConfigOnly true", code: Refused, reason: "user.email"},
		{name: "signing fails", child: "add b", person: "git config commit.gpgSign true; git config gpg.program false", code: Refused, reason: "signing"},
	})
}

func TestSigning(t *testing.T) {
	f := newFixture(t, "")
	if f.sh(f.top, "command -v ssh-keygen || :") == "" {
		t.Skip("needs ssh-keygen")
	}
	f.w.Environ = append(f.w.Environ, "SSH_AUTH_SOCK=")
	scenario{child: "add b; echo c >c", person: `ssh-keygen -qt ed25519 -N '' -f "$top/key"; echo "* $(cat "$top/key.pub")" >"$top/signers"
		printf '[commit]\ngpgSign\n[user]\nsigningKey=%s\n[gpg]\nformat=ssh\n[gpg "ssh"]\nallowedSignersFile=%s\n' "$top/key" "$top/signers" >>.git/config`,
		look: "git log --format=%s:%G?", want: "task:G b:G first:N"}.run(f)
}

func TestProvidedFilesNeverLand(t *testing.T) {
	const setup = "echo secret >x.env; echo >made; mkdir deps; echo >deps/d"
	runScenarios(t, []scenario{
		{name: "uncommitted", setup: setup + "; line 1 local", child: "echo b >b", person: "line 7 y; commit theirs",
			look: `history; cat a "$work/a" "$work/x.env"`, want: ".gitignore a b 1 2 3 4 5 6 y local 2 3 4 5 6 y secret"},
		{name: "committed", setup: setup, child: "git add -f x.env; commit only; add b; echo more >>made; add c",
			look: `log; history; cat "$work/x.env" "$work/made"`, want: "first b c .gitignore a b c secret more"},
		{name: "committed, on a target that has moved", setup: setup, child: "git add -f x.env; add b; echo c >c", person: "add theirs",
			look: "log; history", want: "first theirs b task .gitignore a b c theirs"},
		{name: "committed and taken out", setup: setup, child: "git add -f x.env; add b; git rm -q x.env; git rm -qr --cached made deps; git commit -qm oops",
			look: "log; history", want: "first b .gitignore a b"},
		{name: "a tracked file that set-up changed", setup: "line 1 local", child: "add b; add c",
			look: `git log -p | grep -c local || head -1 "$work/a"`, want: "0 local"},
		{name: "nothing else", setup: setup, child: "commit all", code: Nothing},
		{name: "the child's own deletions stay", setup: setup, child: "add b; mv b c; commit moved; rm c; echo d >d",
			look: "log; history", want: "first b moved task .gitignore a b c d"},
		{name: "they stay after a red check", setup: setup + "; line 1 local", child: "add b", person: "line 7 y; add made", check: "false", code: CheckFailed},
		{name: "the check's output", child: "echo b >b", person: "add theirs", check: "echo $$ >coverage.out", look: "history", want: ".gitignore a b theirs"},
	})
}

func TestBackups(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "keep the original commits", child: `add b; git rev-parse HEAD >"$top/head"; echo c >c`, person: "add theirs",
			look: `ref=$(git for-each-ref --format='%(refname)' --contains $(cat "$top/head")); files $ref`, want: ".gitignore a b c"},
		{name: "go after 30 days", child: "add b",
			person: "git update-ref " + backups + daysAgo(32) + "/old HEAD; git update-ref " + backups + daysAgo(29) + "/recent HEAD",
			look:   "git for-each-ref --format='%(refname:lstrip=4)' refs/shepherd | cut -d- -f1", want: "recent work"},
	})
}

func TestRepeatGivesTheSameResult(t *testing.T) {
	f := newFixture(t, "")
	f.sh(f.w.Path, "add b; echo c >c")
	first := f.land(Request{}, Landed)
	f.sh(f.w.Path, "echo d >d")
	if second := f.land(Request{}, Landed); second.Commit != first.Commit || second.Commits != 2 || second.State != first.State {
		t.Errorf("got %+v, and then %+v", first, second)
	}
	f.land(Request{ID: "t2", Message: "more"}, Landed)
	f.expect(f.repo, "log", "first b task more")
}

func TestCancelPutsTheWorkBack(t *testing.T) {
	f := newFixture(t, "")
	f.sh(f.w.Path, `add b; echo c >c; cd "$repo"; add theirs`)
	before := f.everything(f.w.Path)
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	check := func(context.Context) (bool, error) { cancel(); return false, ctx.Err() }
	if result := Land(ctx, f.w, Request{ID: "t1", Into: "main", Check: check}, io.Discard); result.Code != Refused || f.everything(f.w.Path) != before {
		t.Errorf("got %+v, and %s", result, f.sh(f.w.Path, "log; status"))
	}
}

func daysAgo(n int) string { return time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly) }

func TestCommitOfAFailedCheckIsNotAbandonedWork(t *testing.T) {
	for name, steps := range map[string]struct{ person, mend string }{
		"main stood still": {"", "rm bad"},
		"rebased":          {"echo p >p; commit person", "rm bad"},
		"mended by edits":  {"", "rm bad; echo more >>b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			f.sh(f.w.Path, "echo b >b; commit b; echo junk >bad")
			f.sh(f.repo, steps.person)
			request := Request{Check: f.checker("test ! -e bad"), Mendable: true}
			f.land(request, CheckFailed)
			f.sh(f.w.Path, steps.mend)
			f.must(worktree.CanRetire(f.Context(), f.w, f.land(request, Landed).State, 1<<20))
		})
	}
}

func TestLandingWaitsOutAWorktreeThatIsBeingAdded(t *testing.T) {
	f := newFixture(t, "")
	f.sh(f.w.Path, "echo b >b")
	// The other git finishes its write only once ours has met the empty file.
	f.sh(f.repo, `git worktree add -q --detach ../other; : >.git/worktrees/other/commondir
		printf '%s\n' '#!/bin/sh' 'git "$@" && exit; status=$?' \
			"case \$* in *for-each-ref*) echo ../.. >'$repo/.git/worktrees/other/commondir';; esac" 'exit $status' >../git
		chmod +x ../git`)
	f.w.Git = f.top + "/git"
	f.land(Request{}, Landed)
}
