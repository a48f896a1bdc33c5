package pane

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The descriptors that Start hands to a holder.
const (
	// lifelineFD is a pipe. The holder writes a zero byte once the child runs, or else the reason,
	// and its end closes when it exits.
	lifelineFD = 3
	// launchLockFD is the locked spec. The lock outlives a caller that crashes,
	// and holds up the next Start until the launch is over.
	launchLockFD = 4
)

// Start makes the launch that Prepare wrote, by running "exe _holder dir", and
// returns once the child runs, or with the reason why it cannot. However often it
// is called or interrupted there is at most one child, and the same answer. With
// nothing prepared it returns ErrLost.
func Start(dir, exe string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	f := folder(dir)
	spec, err := os.Open(f.path(specFile))
	if errors.Is(err, fs.ErrNotExist) {
		return f.launchOutcome()
	} else if err != nil {
		return err
	}
	defer spec.Close()
	if err := syscall.Flock(int(spec.Fd()), syscall.LOCK_EX); err != nil {
		return &os.PathError{Op: "lock", Path: spec.Name(), Err: err}
	}
	defer os.Remove(spec.Name())
	if err := f.launchOutcome(); !errors.Is(err, ErrLost) {
		return err
	}
	if err := f.startHolder(exe, spec); err != nil {
		f.recordFailure(err)
		return err
	}
	return nil
}

func (f folder) launchOutcome() error {
	if reason, err := os.ReadFile(f.path(failureFile)); err == nil {
		return errors.New(string(reason))
	}
	_, err := os.Stat(f.path(holderFile))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	return err
}

func (f folder) recordFailure(err error) {
	_ = os.WriteFile(f.path(failureFile), []byte(err.Error()), 0o600)
}

func (f folder) startHolder(exe string, launchLock *os.File) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	lifeline, holderEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	pid, err := syscall.ForkExec(exe, []string{exe, HolderVerb, string(f)}, &syscall.ProcAttr{
		Dir: "/",
		// Each processor costs memory, as does profiling, and there may be a thousand holders.
		Env:   []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1", "GODEBUG=memprofilerate=0"},
		Files: []uintptr{null.Fd(), null.Fd(), null.Fd(), lifelineFD: holderEnd.Fd(), launchLockFD: launchLock.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	_ = holderEnd.Close()
	if err != nil {
		_ = lifeline.Close()
		return fmt.Errorf("cannot start a holder from %s: %w", exe, err)
	}
	var first [1]byte
	if n, _ := lifeline.Read(first[:]); n == 1 && first[0] == 0 {
		go reap(pid, lifeline)
		return nil
	}
	if reason := reap(pid, lifeline); len(reason) > 0 {
		return errors.New(string(first[:]) + string(reason))
	}
	return errors.New("the holder died before the child started")
}

// reap collects a holder once it has exited, and returns what else it wrote.
// Waiting on the pipe rather than on the process takes no thread.
func reap(pid int, lifeline *os.File) []byte {
	rest, _ := io.ReadAll(lifeline)
	_ = lifeline.Close()
	_, _ = syscall.Wait4(pid, nil, 0, nil)
	return rest
}

// Abandon removes a launch that Prepare wrote and that will never be made.
func Abandon(dir string) { _ = os.Remove(folder(dir).path(specFile)) }

// Started reports whether a holder has ever had the folder.
func Started(dir string) bool {
	_, err := os.Stat(folder(dir).path(holderFile))
	return !errors.Is(err, fs.ErrNotExist)
}
