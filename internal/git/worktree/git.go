package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// gitLimit is long enough to check out a very large repository.
	gitLimit = 30 * time.Minute
	// grace is how long each step of a cancellation waits for the gentler way.
	grace = 300 * time.Millisecond
	// noMonitor is among the arguments of every git call of ours.
	noMonitor = "core.fsmonitor="
)

// Call says how to run git. Its zero value runs no hook and asks no question.
type Call struct {
	Env    []string // added
	Stdin  io.Reader
	Stdout io.Writer // if nil, the output is returned without its last newline
	// Acting runs git for the person: with the hooks of their checkout, their
	// locale, and this process's group, terminal and standard error.
	Acting bool
}

// Run calls git in the worktree. It names the worktree outright, so that a damaged
// one is not taken for a part of some other repository. The output is returned on failure too.
func (w Worktree) Run(ctx context.Context, call Call, args ...string) (string, error) {
	admin, err := w.requireAdmin()
	if err != nil {
		return "", err
	}
	return w.RunIn(ctx, w.Path, call, append([]string{"--git-dir", admin, "--work-tree", w.Path}, args...)...)
}

// RunInRepo calls git on the folder that all checkouts share.
func (w Worktree) RunInRepo(ctx context.Context, call Call, args ...string) (string, error) {
	return w.RunIn(ctx, w.GitDir, call, append([]string{"--git-dir", w.GitDir}, args...)...)
}

// RunIn calls git in another checkout, such as the person's.
func (w Worktree) RunIn(ctx context.Context, dir string, call Call, args ...string) (string, error) {
	// Hooks can be files of the repository's, which may not choose a command.
	hooks := os.DevNull
	if call.Acting {
		var err error
		if hooks, err = w.hooksDir(ctx); err != nil {
			return "", err
		}
	}
	return w.runGit(ctx, dir, call, append([]string{"-c", "core.hooksPath=" + hooks}, args...))
}

// ExitStatus gives the status that git failed with, or -1.
func ExitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// hooksDir is where the person's checkout has its hooks.
func (w Worktree) hooksDir(ctx context.Context) (string, error) {
	dir := w.Checkout()
	if missing(dir) {
		dir = w.GitDir
	}
	return w.runGit(ctx, dir, Call{}, []string{"--git-dir", w.gitDirOf(dir), "rev-parse", "--path-format=absolute", "--git-path", "hooks"})
}

// gitError is what git said as it failed.
type gitError struct {
	said  string
	cause error
}

func (e gitError) Error() string { return fmt.Sprintf("git: %.500s", e.said) }
func (e gitError) Unwrap() error { return e.cause }

// runGit waits out another git that is adding or removing a worktree. A git that
// lists them then finds that one's commondir empty, and gives up before it has done anything.
func (w Worktree) runGit(ctx context.Context, dir string, call Call, args []string) (string, error) {
	const tries, pause = 50, 100 * time.Millisecond
	for try := 1; ; try++ {
		out, err := w.runGitOnce(ctx, dir, call, args)
		if failure, _ := errors.AsType[gitError](err); try == tries || !strings.Contains(failure.said, "/commondir: ") {
			return out, err
		}
		time.Sleep(pause)
	}
}

func (w Worktree) runGitOnce(ctx context.Context, dir string, call Call, args []string) (string, error) {
	cmd := w.command(append([]string{w.Git, "-C", dir, "-c", noMonitor}, args...))
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Stdin, call.Stdout, &stderr
	if call.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if call.Acting {
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, nil
	} else {
		cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, gitLimit)
		defer cancel()
	}
	cmd.Env = append(cmd.Env, call.Env...)
	err := runUntilCancelled(ctx, cmd)
	if err != nil && ctx.Err() != nil { // the buffers may still be written to
		return "", fmt.Errorf("git: %w", ctx.Err())
	}
	out := strings.TrimSuffix(stdout.String(), "\n")
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a hook or a filter left a helper running
		return out, nil
	}
	if said := strings.Fields(stderr.String()); len(said) > 0 {
		return out, gitError{strings.TrimPrefix(strings.Join(said, " "), "fatal: "), err}
	}
	return out, fmt.Errorf("git: %w", err)
}

// command shares the locks that are held, so that a call that outlives a killed
// daemon still keeps the next daemon out.
func (w Worktree) command(argv []string) *exec.Cmd {
	if w.Umask != nil && len(w.locks) > 0 { // without a lock, git only reads
		// A shell sets the mask, as this process's own is shared by all its goroutines.
		argv = append([]string{"/bin/sh", "-c", fmt.Sprintf(`umask %03o && exec "$@"`, w.mask()), "sh"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay, cmd.ExtraFiles = w.environment(), "/", 10*time.Second, w.locks
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// mask leaves the owner's bits alone, as git must use what it makes.
func (w Worktree) mask() os.FileMode { return os.FileMode(*w.Umask) & 0o077 }

// runUntilCancelled ends cmd and what it started when ctx ends. SIGTERM comes
// first, so that git deletes its lock files.
func runUntilCancelled(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var err error
	done := make(chan struct{})
	go func() { err = cmd.Wait(); close(done) }()
	select {
	case <-done:
		return err
	case <-ctx.Done():
	}
	targets := []int{-cmd.Process.Pid}
	if cmd.SysProcAttr == nil { // it has no group of its own
		targets = []int{cmd.Process.Pid}
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, target := range targets {
			_ = syscall.Kill(target, signal)
		}
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return ctx.Err()
}

func (w Worktree) inRepo(ctx context.Context, args ...string) (string, error) {
	return w.RunInRepo(ctx, Call{}, args...)
}

// inCheckout looks at the person's checkout, or at the caller's.
func (w Worktree) inCheckout(ctx context.Context, dir string, call Call, args ...string) (string, error) {
	return w.RunIn(ctx, dir, call, slices.Concat([]string{"--git-dir", w.gitDirOf(dir), "--work-tree", dir}, args)...)
}

// withNames passes names to a command that has -z and --stdin.
func withNames(names []string) io.Reader {
	return strings.NewReader(strings.Join(names, "\x00") + "\x00")
}

// changeRepo gives a short change that has begun a moment to finish: even on
// SIGTERM, git leaves behind a lock file that it has only just opened.
func (w Worktree) changeRepo(ctx context.Context, gitDir string, args ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	_, err := w.RunIn(later, gitDir, Call{}, append([]string{"--git-dir", gitDir}, args...)...)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
