package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
	"shepherd/internal/text/plain"
)

// StrayVerb runs Stray: _stray FILE.
const StrayVerb = "_stray"

// trialScript leaves a process behind, and then asks a question. $0 is shepherd.
const trialScript = `"$0" ` + StrayVerb + ` stray && echo started; printf 'Go on? [y/N] '; read answer; echo "answered $answer"; read never`

// trial runs a real child in a throwaway home, with none of the person's settings.
type trial struct{ exe, dir string }

// checkChild tries on this system what differs most between systems.
func checkChild(ctx context.Context) []Finding {
	exe, lost := system.Executable()
	dir, err := os.MkdirTemp("", "shepherd-doctor-")
	if err == nil {
		defer os.RemoveAll(dir)
	}
	if err := errors.Join(lost, err); err != nil {
		return []Finding{{"start", Fault, "cannot try one: " + err.Error(), "set TMPDIR to a folder that you can write"}}
	}
	t := trial{exe, dir}
	defer t.tidy(context.WithoutCancel(ctx))
	start := judge("start", t.start(ctx), "a daemon and a child started in a throwaway home",
		"if this is a sandbox, run doctor outside it")
	if start.Verdict != OK {
		return []Finding{start}
	}
	return []Finding{
		start,
		judge("prompt", t.answer(ctx), "its [y/N] was noticed and answered",
			"a command that asks something may show as working; look with: shepherd read NAME"),
		judge("close", t.close(ctx), "it left nothing, not even a process that had detached",
			"after closing a child, look for what it started with: ps x"),
	}
}

func judge(subject string, err error, success, remedy string) Finding {
	if err != nil {
		return Finding{subject, Fault, plain.Line(err.Error()), remedy}
	}
	return Finding{Subject: subject, Verdict: OK, Detail: success}
}

func (t trial) start(ctx context.Context) error {
	if err := t.run(ctx, "run", "--name", "trial", "--", "/bin/sh", "-c", trialScript, t.exe); err != nil {
		return err
	}
	return t.run(ctx, "wait", "trial", "--output", "^started")
}

func (t trial) answer(ctx context.Context) error {
	if err := t.run(ctx, "wait", "trial", "--state", "needs_input"); err != nil {
		return fmt.Errorf("a [y/N] was not noticed: %w", err)
	}
	if err := t.run(ctx, "keys", "trial", "y", "Enter"); err != nil {
		return err
	}
	return t.run(ctx, "wait", "trial", "--output", "^answered y")
}

func (t trial) close(ctx context.Context) error {
	if err := t.run(ctx, "close", "trial"); err != nil {
		return err
	}
	if t.strayPID() != 0 {
		return errors.New("a process that had detached from the child was left running")
	}
	return nil
}

func (t trial) tidy(ctx context.Context) {
	_ = t.run(ctx, "shutdown")
	if pid := t.strayPID(); pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// strayPID is 0 once the stray process has ended, which its lock tells.
func (t trial) strayPID() int {
	path := filepath.Join(t.dir, "stray")
	if lock, err := disk.TryLock(path); err == nil {
		_ = lock.Close()
		return 0
	}
	text, _ := os.ReadFile(path)
	pid, _ := strconv.Atoi(string(text))
	return pid
}

func (t trial) run(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, t.exe, args...)
	cmd.Dir, cmd.WaitDelay = t.dir, time.Second
	cmd.Env = []string{"HOME=" + t.dir, home.HomeVar + "=" + filepath.Join(t.dir, "home")}
	switch said, err := cmd.CombinedOutput(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not return in %v", args[0], patience)
	case len(said) > 0:
		return errors.New(plain.FirstLine(string(said)))
	default:
		return err
	}
}

// Stray leaves an orphan in a session of its own, as an agent's background command does. That
// keeps a file locked, with its pid in it. It is this program, as macOS hides the environment of its own.
func Stray(path string) error {
	if session, _ := unix.Getsid(0); session == os.Getpid() {
		time.Sleep(time.Minute)
		return nil
	}
	exe, err := system.Executable()
	if err != nil {
		return err
	}
	lock, err := disk.Lock(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	cmd := exec.Command(exe, StrayVerb, path)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = fmt.Fprint(lock, cmd.Process.Pid)
	return err
}
