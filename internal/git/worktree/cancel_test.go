package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"shepherd/internal/sys/disk"
)

// patience is how long a test waits for an event that should come at once.
const patience = 8 * time.Second

// gate is a script that blocks the first time it runs, and ignores SIGTERM.
type gate struct {
	fixture
	script        string
	alive, resume *os.File
}

func (f fixture) newGate() *gate {
	dir := f.TempDir()
	f.sh(dir, "mkfifo alive resume")
	g := &gate{fixture: f, script: filepath.Join(dir, "gate")}
	f.must(os.WriteFile(g.script, []byte(`cd "${0%/*}"; mkdir used 2>/dev/null || exit 0
		trap '' TERM; exec 8<resume 9>alive; echo >&9; read -r _ <&8; exit 0`), 0o600))
	var err error
	g.resume, err = os.OpenFile(filepath.Join(dir, "resume"), os.O_RDWR, 0)
	f.must(err)
	f.Cleanup(g.open)
	return g
}

// slowFilter puts a gate in the smudge or clean filter of src/a.
func (f fixture) slowFilter(kind string) *gate {
	g := f.newGate()
	f.sh(f.repo, fmt.Sprintf(`echo 'src/a filter=slow' >.git/info/attributes; git config filter.slow.%s 'sh %s; cat'`, kind, g.script))
	return g
}

func (g *gate) open() { _ = g.resume.Close() }

func (g *gate) awaitBlocked() {
	g.Helper()
	g.must(g.start(func() (err error) {
		if g.alive, err = os.Open(filepath.Join(filepath.Dir(g.script), "alive")); err == nil {
			_, err = g.alive.Read(make([]byte, 1))
		}
		return err
	})())
	g.Cleanup(func() { g.open(); g.awaitGone(); _ = g.alive.Close() })
}

func (g *gate) awaitGone() {
	g.Helper()
	g.must(g.start(func() error { _, err := io.ReadAll(g.alive); return err })())
}

// start runs do in the background.
func (f fixture) start(do func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- do() }()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(patience):
			return errors.New("still blocked")
		}
	}
}

// cancelAt cancels a call that has reached the gate, and expects both to end.
func (g *gate) cancelAt(call func(context.Context) error) {
	g.Helper()
	ctx, cancel := context.WithCancel(g.Context())
	defer cancel()
	result := g.start(func() error { return call(ctx) })
	g.awaitBlocked()
	cancel()
	if err := result(); !errors.Is(err, context.Canceled) {
		g.Fatalf("got %v", err)
	}
	g.awaitGone()
}

func (f fixture) creating(plan Worktree, name string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := Create(ctx, plan, filepath.Join(f.home, name))
		return err
	}
}

func (f fixture) expectKeptWaiting(call func(context.Context) error) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 100*time.Millisecond)
	defer cancel()
	if err := f.start(func() error { return call(ctx) })(); !errors.Is(err, context.DeadlineExceeded) {
		f.Fatalf("got %v", err)
	}
}

func (f fixture) expectOnly(branches string) {
	f.Helper()
	f.expectLeft(branches + " 1")
	f.expect(f.repo, "ls -A ../real; find .git -name worktrees -o -name '*.lock' ! -name shepherd.lock", "")
}

func (f fixture) holdRepositoryLock() *os.File {
	lock, err := disk.Lock(filepath.Join(f.repo, ".git/shepherd.lock"))
	f.must(err)
	f.Cleanup(func() { _ = lock.Close() })
	return lock
}

// wrapGit writes a git that runs a script after each call with these words in it.
func (f fixture) wrapGit(words, script string) string {
	git, err := exec.LookPath("git")
	path := filepath.Join(f.TempDir(), "git")
	wrapper := fmt.Sprintf("#!/bin/sh\n'%s' \"$@\" || exit\ncase \"$*\" in *' %s '*) %s;; esac\n", git, words, script)
	f.must(errors.Join(err, os.WriteFile(path, []byte(wrapper), 0o700)))
	return path
}

func TestCancelledCheckoutLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.slowFilter("smudge").cancelAt(f.creating(f.plan(f.repo, ""), "w"))
	f.expectOnly("main")
}

func TestCreateCancelledAfterEachStep(t *testing.T) {
	for step, script := range map[string]string{
		"for-each-ref": "", "update-ref": "", "worktree add": "",
		"reset": `touch "$HOME/.git/refs/heads/fix.lock";`, // as git leaves it if killed at the last moment
	} {
		t.Run(step, func(t *testing.T) {
			f := newFixture(t)
			plan, g := f.plan(f.repo, "fix"), f.newGate()
			plan.Git, plan.Env = f.wrapGit(step, script+"sh "+g.script), append(plan.Env, "HOME="+f.repo)
			g.cancelAt(f.creating(plan, "w"))
			f.expectOnly("main")
		})
	}
}

func TestCancelledCreateKeepsWhatWasThere(t *testing.T) {
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.creating(w, "w")(ctx); !errors.Is(err, context.Canceled) || !Inspect(ctx, w).HoldsWork {
		t.Errorf("got %v and %+v", err, Inspect(ctx, w))
	}
	f.sh(f.repo, "git worktree remove ../real/w")
	f.slowFilter("smudge").cancelAt(f.creating(w, "w"))
	f.expectOnly("main shepherd/scout")
}

func TestCancelledWhileTheRepositoryIsLocked(t *testing.T) {
	f := newFixture(t)
	plan := f.plan(f.repo, "")
	w, g := f.create(plan, "w"), f.slowFilter("smudge")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	slow := f.start(func() error { return f.creating(plan, "slow")(ctx) })
	g.awaitBlocked()
	var lock *os.File
	f.must(f.start(func() error { lock = f.holdRepositoryLock(); return nil })())
	f.expectKeptWaiting(f.creating(plan, "other"))
	f.expectKeptWaiting(func(ctx context.Context) error { return Remove(ctx, w, true) })
	cancel()
	if err := slow(); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	f.expectLeft("main shepherd/scout 2")
	f.expect(f.home, "ls; cat w/src/a", "w one")
	f.must(errors.Join(lock.Close(), Remove(t.Context(), w, false)))
	f.expectOnly("main")
}

func TestCancelledPlanDoesNotBlameTheRepository(t *testing.T) {
	f := newFixture(t)
	g := f.newGate()
	t.Setenv("PATH", filepath.Dir(f.wrapGit("--verify", "sh "+g.script))+":"+os.Getenv("PATH"))
	g.cancelAt(func(ctx context.Context) error {
		_, err := Plan(ctx, f.repo, "scout", "", "")
		return err
	})
}

func TestCancelledInspectionKeepsTheWorktree(t *testing.T) {
	f := newFixture(t)
	w := f.create(f.plan(f.repo, ""), "w")
	f.sh(w.Path, "touch -t 200001010000 src/a")
	f.slowFilter("clean").cancelAt(func(ctx context.Context) error {
		if !Inspect(ctx, w).HoldsWork {
			return nil
		}
		return ctx.Err()
	})
	f.slowFilter("clean").cancelAt(func(ctx context.Context) error { return Remove(ctx, w, false) })
	f.expect(w.Path, "cat src/a", "one")
}

// cancelledOnceGone is cancelled by the deletion of a file.
type cancelledOnceGone struct {
	context.Context
	file string
}

func (c cancelledOnceGone) Err() error {
	if missing(c.file) {
		return context.Canceled
	}
	return nil
}

func TestRemovalThatWasCutShort(t *testing.T) {
	for _, resume := range []bool{false, true} {
		f := newFixture(t)
		w := f.create(f.plan(f.repo, ""), "w")
		if err := Remove(cancelledOnceGone{context.WithoutCancel(t.Context()), w.Path + "/.gitignore"}, w, false); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		f.expect(w.Path, "cat src/a", "one")
		if resume {
			f.expect(f.create(w, "w").Path, "git status --porcelain; cat .gitignore", "*.log")
		}
		f.must(Remove(t.Context(), w, false))
		f.expectOnly("main")
	}
}

func (f fixture) expectOthersComeAndGo() {
	f.Helper()
	plan := f.plan(f.repo, "other")
	f.must(f.start(func() error {
		w, err := Create(f.Context(), plan, filepath.Join(f.home, "other"))
		return errors.Join(err, Remove(f.Context(), w, false))
	})())
}

func TestSlowFilterStopsNoOtherWorktree(t *testing.T) {
	f := newFixture(t)
	plan, g := f.plan(f.repo, ""), f.slowFilter("smudge")
	var w Worktree
	finishSlowly := func(call func() error) {
		result := f.start(call)
		g.awaitBlocked()
		f.expectOthersComeAndGo()
		g.open()
		f.must(result())
	}
	finishSlowly(func() (err error) { w, err = Create(t.Context(), plan, f.home+"/w"); return err })
	f.expect(w.Path, "cat src/a; touch -t 200001010000 src/a", "one")
	g = f.slowFilter("clean")
	finishSlowly(func() error { return Remove(t.Context(), w, false) })
	f.expectOnly("main")
}

const daemonVariable = "WORKTREE_TEST_CREATE"

func actAsDaemon(plan string) {
	var w Worktree
	if json.Unmarshal([]byte(plan), &w) == nil {
		_, _ = Create(context.Background(), w, w.Path)
	}
	os.Exit(0)
}

func TestCheckoutThatOutlivesTheDaemonGuardsOnlyItsWorktree(t *testing.T) {
	f := newFixture(t)
	w, g := f.plan(f.repo, ""), f.slowFilter("smudge")
	w.Path = filepath.Join(f.repo, "../real/w")
	plan, err := json.Marshal(w)
	daemon := exec.CommandContext(t.Context(), os.Args[0])
	daemon.Env = append(os.Environ(), daemonVariable+"="+string(plan))
	f.must(errors.Join(err, daemon.Start()))
	g.awaitBlocked()
	f.must(daemon.Process.Kill())
	_ = daemon.Wait()

	f.expectKeptWaiting(f.creating(w, "w"))
	f.expectKeptWaiting(func(ctx context.Context) error { return Remove(ctx, w, true) })
	f.expectOthersComeAndGo()
	f.expect(w.Path, "cat .gitignore", "*.log")
	g.open()
	f.expect(f.create(w, "w").Path, "git branch --show-current; git status --porcelain; cat src/a", "shepherd/scout one")
	f.must(Remove(t.Context(), w, false))
	f.expectOnly("main")
}

func TestFailedCheckoutLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, "echo 'src/a filter=bad' >.git/info/attributes; git config filter.bad.smudge false; git config filter.bad.required true")
	if f.creating(f.plan(f.repo, ""), "w")(t.Context()) == nil {
		t.Error("no error")
	}
	f.expectOnly("main")
}

func TestCheckoutIsWhatGitWouldMake(t *testing.T) {
	const describe = `find . | sort; git ls-files -t --stage; git log -g --format='%H %gs' HEAD; git config --list
		cd "$(git rev-parse --git-dir)"; find . ! -name 'shepherd*' | sort`
	for _, setup := range []string{"true", "git sparse-checkout set docs", "git config submodule.recurse true"} {
		f := newFixture(t)
		f.sh(f.repo, setup+"; git branch plain; git worktree add -q ../plain plain")
		f.expect(f.create(f.plan(f.repo, ""), "w").Path, describe, f.sh(f.repo+"/../plain", describe))
	}
}

func TestDiscardTakesAwayWhatACrashLeftHalfMade(t *testing.T) {
	f := newFixture(t)
	plan := f.plan(f.repo, "")
	w := f.create(plan, "w")
	f.sh(f.repo, "git worktree lock --reason '"+unfinished+"' '"+w.Path+"'")
	f.must(Discard(t.Context(), plan, filepath.Join(f.home, "w")))
	f.expectOnly("main")
}
