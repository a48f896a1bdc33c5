package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
)

// gitEnv keeps what finds git's programs and configuration. It drops GIT_DIR
// and its kind, which would point every call at another repository or index.
func gitEnv(environ []string) []string {
	kept := []string{
		"HOME", "PATH", "TMPDIR", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "DEVELOPER_DIR",
		"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_LFS_SKIP_SMUDGE",
	}
	return slices.DeleteFunc(environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(kept, name)
	})
}

// run calls git in dir. git shares the locks that are held, so that a call that
// outlives a killed daemon still keeps the next daemon out.
func (w Worktree) run(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	// Hooks can be files of the repository's, which may not choose a command.
	argv := append([]string{w.Git, "-C", dir, "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="}, args...)
	if w.Umask != nil && len(w.locks) > 0 { // without a lock, git only reads
		// A shell sets the mask, as this process's own is shared by all its goroutines.
		argv = append([]string{"/bin/sh", "-c", fmt.Sprintf(`umask %03o && exec "$@"`, w.mask()), "sh"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = slices.Concat(w.Env, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"})
	cmd.Dir, cmd.WaitDelay, cmd.ExtraFiles = "/", 10*time.Second, w.locks
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := runGroup(ctx, cmd)
	if err == nil {
		return strings.TrimSuffix(stdout.String(), "\n"), nil
	}
	if ctx.Err() == nil { // else stderr may still be written to
		if said := strings.Fields(stderr.String()); len(said) > 0 {
			return "", fmt.Errorf("git: %.500s", strings.TrimPrefix(strings.Join(said, " "), "fatal: "))
		}
	}
	return "", fmt.Errorf("git: %w", err)
}

// mask leaves the owner's bits alone, as git must use what it makes.
func (w Worktree) mask() os.FileMode { return os.FileMode(*w.Umask) & 0o077 }

// runGroup runs cmd in a process group, which ends when ctx does. SIGTERM comes
// first, so that git deletes its lock files.
func runGroup(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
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
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		_ = syscall.Kill(-cmd.Process.Pid, signal)
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return ctx.Err()
}

func (w Worktree) inRepo(ctx context.Context, args ...string) (string, error) {
	return w.run(ctx, w.GitDir, append([]string{"--git-dir", w.GitDir}, args...)...)
}

// inWorktree names the worktree outright, so that a damaged one is not taken
// for a part of some repository above it.
func (w Worktree) inWorktree(ctx context.Context, admin string, args ...string) (string, error) {
	return w.run(ctx, w.Path, append([]string{"--git-dir", admin, "--work-tree", w.Path}, args...)...)
}

// changeRepo gives a short change that has begun a moment to finish: even on
// SIGTERM, git leaves behind a lock file that it has only just opened.
func (w Worktree) changeRepo(ctx context.Context, args ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	_, err := w.inRepo(later, args...)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// adminDir returns the folder in which git keeps this worktree's HEAD and
// index, or "" if it has none.
func (w Worktree) adminDir() string {
	all := filepath.Join(w.GitDir, "worktrees")
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		admin := filepath.Join(all, entry.Name())
		if pointsTo(filepath.Join(admin, "gitdir")) == filepath.Join(w.Path, ".git") {
			return admin
		}
	}
	return ""
}

// pointsTo reads one of the two files that link a worktree and its repository.
func pointsTo(file string) string {
	path := strings.TrimPrefix(readLine(file), "gitdir: ")
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func readLine(file string) string {
	content, _ := os.ReadFile(file)
	return strings.TrimSuffix(string(content), "\n")
}

// missing is false when it cannot tell.
func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

func splitNonEmpty(text, separator string) []string {
	return slices.DeleteFunc(strings.Split(text, separator), func(part string) bool { return part == "" })
}
