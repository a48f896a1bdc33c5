package landing

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/git/worktree"
)

var everyKill = flag.Bool("every-kill", false, "try every kind of kill at every git call of every kind of landing")

const orderVariable = "LANDING_TEST_ORDER"

// order is a landing for another process.
type order struct {
	Worktree   worktree.Worktree
	Top, Check string
	Mendable   bool
}

func (o order) request() Request {
	check := func(context.Context) (bool, error) { return shell(o.Top, o.Worktree.Path, o.Check).Run() == nil, nil }
	return Request{ID: "t1", Into: "main", Message: "task", Mendable: o.Mendable, Check: check}
}

// actAsLanding tells its scripts its process group, which only they kill.
func actAsLanding(text string) {
	var o order
	if json.Unmarshal([]byte(text), &o) != nil || os.Setenv("LANDING", fmt.Sprint(os.Getpid())) != nil {
		os.Exit(1)
	}
	o.Worktree.Environ = os.Environ()
	Land(context.Background(), o.Worktree, o.request(), io.Discard)
	os.Exit(0)
}

// landUntilKilled runs a script before each git call, where $n counts them. By
// default it passes over a snapshot's calls, which only look, and have no file as input.
func (f *fixture) landUntilKilled(o order, beforeGit string) (killed bool) {
	o.Worktree.Git = filepath.Join(f.top, "git")
	f.sh(f.top, fmt.Sprintf(`echo 0 >git.calls; hook ./git 'if %v || [ -f /dev/stdin ]; then read n <"$0.calls"; n=$((n+1)); echo $n >"$0.calls"; else n=0; fi
		%s
		exec "%s" "$@"'`, *everyKill, beforeGit, f.w.Git))
	text, err := json.Marshal(o)
	f.must(err)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), orderVariable+"="+string(text)), &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.Exited() {
		f.must(err)
	}
	return !cmd.ProcessState.Exited()
}

// story is a landing that is killed, and how it must end all the same.
type story struct {
	name, person, check string
	mendable            bool
	code                Code
	want                string // see finish
}

var stories = []story{
	{"lands", "line 7 y; add theirs", ":", false, Landed, "first theirs b task / M p / x 2 3 4 5 6 y b c mine / first theirs b task ?? made x c"},
	{"red", "line 7 y; add theirs", "false", false, CheckFailed, "first theirs / M p / 1 2 3 4 5 6 y mine / first b M a ?? c x c"},
	{"conflict", "line 1 y; add theirs", ":", true, Conflict, "first theirs / M p / y 2 3 4 5 6 7 mine / first theirs b M a ?? c ?? made <<<<<<< c"},
}

func (s story) begin(t *testing.T) (*fixture, order) {
	f := newFixture(t, "echo >p; git add p; git commit -q --amend -m first")
	f.setUp("echo >made")
	f.sh(f.w.Path, `add b; line 1 x; echo c >c; cd "$repo"; `+s.person+"; echo mine >p")
	return f, order{f.w, f.top, s.check, s.mendable}
}

// finish follows a kill. Before is the worktree at the start, or "" to land again without Abandon.
func (s story) finish(f *fixture, o order, before string) {
	if before != "" {
		switch result := Abandon(f.Context(), f.w, o.request(), io.Discard); {
		case result.Code == Landed && s.code == Landed:
		case !strings.Contains(result.Reason, "cancelled"):
			f.Fatalf("got %+v", result)
		default:
			if now := f.everything(f.w.Path); now != before && !s.mendable {
				f.Errorf("the work has changed:\n was %s\n now %s", before, now)
			}
			f.expect(f.repo, "log; status", "first theirs M p")
			if !*everyKill {
				return
			}
		}
	}
	f.land(o.request(), s.code)
	f.expect(f.repo, `log; echo /; status; echo /; cat [a-p]; find .git -name '*.lock' ! -name 'shepherd*'
		echo /; cd "$work"; log; status; head -1 a | cut -c-7; cat c`, s.want)
}

// By default each git call of a landing gets one kind of kill.
func TestKillAtEveryGitCall(t *testing.T) {
	t.Parallel()
	for _, s := range stories {
		if s.code != Landed && !*everyKill {
			continue
		}
		var calls int
		t.Run(s.name+" unharmed", func(t *testing.T) {
			t.Run("count", func(t *testing.T) {
				f, o := s.begin(t)
				f.landUntilKilled(o, "")
				_, err := fmt.Sscan(readFile(f.top+"/git.calls"), &calls)
				f.must(err)
			})
		})
		for n := 1; n <= calls; n++ {
			for kind := range 4 {
				if kind != n%4 && !*everyKill {
					continue
				}
				abandon, gitRuns := kind%2 == 1, kind/2 == 1
				t.Run(fmt.Sprintf("%s %d abandon=%v gitRuns=%v", s.name, n, abandon, gitRuns), func(t *testing.T) {
					f, o := s.begin(t)
					var before string
					if abandon {
						before = f.everything(f.w.Path)
					}
					if !f.landUntilKilled(o, fmt.Sprintf(`if [ $n = %d ]; then kill -9 -$LANDING; %v || exit 1; fi`, n, gitRuns)) {
						t.Fatal("not killed")
					}
					s.finish(f, o, before)
				})
			}
		}
	}
}

// A git that is killed too leaves its locks, and files half changed.
func TestKillInsideGit(t *testing.T) {
	t.Parallel()
	const kill = `test -z "$LANDING" || kill -9 -$LANDING 0`
	filter := func(file string) string {
		return `git config filter.kill.smudge '` + kill + `; cat'; mkdir .git/info; echo '` + file + ` filter=kill' >.git/info/attributes`
	}
	for name, script := range map[string]string{
		"moving the worktree": filter("theirs"),
		"moving the checkout": filter("c"),
		"a hook":              `hook .git/hooks/pre-commit '` + kill + `'`,
		"moving the branch":   `hook .git/hooks/reference-transaction '` + kill + `'`,
	} {
		t.Run(name, func(t *testing.T) {
			f, o := stories[0].begin(t)
			f.sh(f.repo, script)
			before := f.everything(f.w.Path)
			if !f.landUntilKilled(o, "") {
				t.Fatal("not killed")
			}
			stories[0].finish(f, o, before)
			stories[0].finish(f, o, "")
		})
	}
}

func TestKillDuringTheCheck(t *testing.T) {
	f, o := stories[0].begin(t)
	o.Check = `echo $$ >x.out; if once; then echo >new.go; kill -9 -$LANDING; fi`
	if !f.landUntilKilled(o, "") {
		t.Fatal("not killed")
	}
	f.land(o.request(), Landed)
	f.expect(f.repo, "history", ".gitignore a b c new.go p theirs")
}

// No marker shows this conflict, so a repeat must not take it for mended.
func TestKillBeforeAConflictIsReported(t *testing.T) {
	f := newFixture(t, "")
	f.sh(f.w.Path, `rm a; cd "$repo"; line 1 y; commit theirs`)
	o := order{f.w, f.top, ":", true}
	if !f.landUntilKilled(o, `case "$*" in *--mixed*) : >"$0.left";; *--porcelain=v2*) test ! -e "$0.left" || { kill -9 -$LANDING; exit 1; };; esac`) {
		t.Fatal("not killed")
	}
	f.land(o.request(), Conflict)
	f.sh(f.w.Path, "rm a")
	f.land(o.request(), Landed)
}

func TestGitCallsOfAPlainLanding(t *testing.T) {
	f := newFixture(t, "")
	f.sh(f.w.Path, "add b")
	f.landUntilKilled(order{f.w, f.top, ":", false}, `echo >>"$0.all"`)
	f.expect(f.repo, `log; n=$(wc -l <../git.all); test $n -le 28 || echo $n calls`, "first b")
}

func TestThePersonActsAtTheLastMoment(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, act, want string }{
		{"commits", "git commit -q --allow-empty -m theirs", "first theirs b / a b"},
		{"switches", "git switch -qc other", "first b / a"},
		{"writes", "echo mine >b", "first / a b ?? b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, "")
			f.sh(f.w.Path, "add b")
			f.landUntilKilled(order{f.w, f.top, ":", false}, `case "$*" in *update-ref*heads/main*) if mkdir "$0.once"; then (cd "$2"; `+c.act+`); fi;; esac`)
			f.expect(f.repo, "log main; echo /; ls; status", c.want)
		})
	}
}
