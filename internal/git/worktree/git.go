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

	"shepherd/internal/sys/disk"
)

// gitLimit is long enough to check out a very large repository.
const gitLimit = 30 * time.Minute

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

// run calls git in dir. git shares the lock, if one is given, so that a call
// that outlives a killed daemon still keeps the next daemon out.
func (w Worktree) run(dir string, lock *os.File, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
	defer cancel()
	// Hooks can be files of the repository's, which may not choose a command.
	cmd := exec.CommandContext(ctx, w.Git, append([]string{"-C", dir, "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="}, args...)...)
	cmd.Env = slices.Concat(w.Env, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"})
	cmd.Dir, cmd.WaitDelay = "/", 10*time.Second
	if lock != nil {
		cmd.ExtraFiles = []*os.File{lock}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	if said := strings.Fields(stderr.String()); len(said) > 0 {
		return "", fmt.Errorf("git: %.500s", strings.TrimPrefix(strings.Join(said, " "), "fatal: "))
	}
	return "", fmt.Errorf("git: %w", err)
}

func (w Worktree) inRepo(args ...string) (string, error) { return w.change(nil, args...) }

func (w Worktree) change(lock *os.File, args ...string) (string, error) {
	return w.run(w.GitDir, lock, append([]string{"--git-dir", w.GitDir}, args...)...)
}

// locked runs one change to a repository's worktrees at a time: git fails when
// it meets another that is half made.
func (w Worktree) locked(change func(lock *os.File) error) error {
	lock, err := disk.Lock(filepath.Join(w.GitDir, "shepherd.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	// Closing is not enough if git has left a helper running.
	return errors.Join(change(lock), syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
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
