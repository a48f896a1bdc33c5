package pane

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/holder"
)

// Start makes the launch that Prepare wrote, by running "exe _holder dir", and
// returns once the child runs, or with the reason why it cannot. However often it
// is called or interrupted there is at most one child, and the same answer. With
// nothing prepared it returns ErrLost.
func Start(dir, exe string) error { return startWith(dir, exe, startHolder) }

func startWith(dir, exe string, hold func(f folder.Dir, exe string, launchLock *os.File) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	f := folder.Dir(dir)
	spec, err := os.Open(f.Path(folder.SpecFile))
	if errors.Is(err, fs.ErrNotExist) {
		return launchOutcome(f)
	} else if err != nil {
		return err
	}
	defer spec.Close()
	defer keepAwake(f)()
	if err := syscall.Flock(int(spec.Fd()), syscall.LOCK_EX); err != nil {
		return &os.PathError{Op: "lock", Path: spec.Name(), Err: err}
	}
	defer os.Remove(spec.Name())
	if err := launchOutcome(f); !errors.Is(err, ErrLost) {
		return err
	}
	if err := hold(f, exe, spec); err != nil {
		f.RecordFailure(err)
		return err
	}
	return nil
}

// keepAwake wakes the folder's holder every second, until stop is called. One that
// is stopped before the child runs would hold up this Start and every later one.
func keepAwake(f folder.Dir) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Second):
				_ = client.WakeBySearch(f)
			}
		}
	}()
	return func() { close(done) }
}

func launchOutcome(f folder.Dir) error {
	if reason, err := os.ReadFile(f.Path(folder.FailureFile)); err == nil {
		return errors.New(string(reason))
	}
	_, err := os.Stat(f.Path(folder.HolderFile))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	return err
}

func startHolder(f folder.Dir, exe string, launchLock *os.File) error {
	status, holderEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	h, err := fork(exe, string(f), status, holderEnd, launchLock)
	if err != nil {
		return err
	}
	return h.awaitLaunch()
}

// holderProcess is one that this process has started, and must reap.
type holderProcess struct {
	pid    int
	status io.ReadCloser
}

// fork takes over both ends of the holder's status pipe. Without a lock, it makes a spare.
func fork(exe, dir string, status io.ReadCloser, holderEnd, launchLock *os.File) (h holderProcess, err error) {
	defer holderEnd.Close()
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err == nil {
		defer null.Close()
		files := []uintptr{null.Fd(), null.Fd(), null.Fd(), holder.StatusPipeFD: holderEnd.Fd(), holder.LaunchLockFD: null.Fd()}
		if launchLock != nil {
			files[holder.LaunchLockFD] = launchLock.Fd()
		}
		h.pid, err = syscall.ForkExec(exe, []string{exe, HolderVerb, dir}, &syscall.ProcAttr{
			Env: holderEnv(), Dir: "/", Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
		})
	}
	if h.status = status; err != nil {
		_ = status.Close()
		return h, fmt.Errorf("cannot start a holder from %s: %w", exe, err)
	}
	return h, nil
}

func holderEnv() []string {
	// Each processor costs memory, as do profiling and huge pages, and there may be a thousand holders.
	env := []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1", "GODEBUG=memprofilerate=0,disablethp=1"}
	// A holder has no stderr, so the race detector must be told where to report.
	if options, ok := os.LookupEnv("GORACE"); ok {
		env = append(env, "GORACE="+options)
	}
	return env
}

var errHolderDied = errors.New("the holder died before the child started")

func (h holderProcess) awaitLaunch() error {
	var first [1]byte
	if n, _ := h.status.Read(first[:]); n == 1 && first[0] == 0 {
		go h.reap()
		return nil
	}
	if reason := h.reap(); len(reason) > 0 {
		return errors.New(string(first[:]) + string(reason))
	}
	return errHolderDied
}

// reap collects a holder once it has exited, and returns what else it wrote.
// Waiting on the pipe rather than on the process takes no thread.
func (h holderProcess) reap() []byte {
	rest, _ := io.ReadAll(h.status)
	_ = h.status.Close()
	_, _ = syscall.Wait4(h.pid, nil, 0, nil)
	return rest
}

// Abandon removes a launch that Prepare wrote and that will never be made.
func Abandon(dir string) { _ = os.Remove(folder.Dir(dir).Path(folder.SpecFile)) }

// Started reports whether a holder has ever had the folder.
func Started(dir string) bool {
	_, err := os.Stat(folder.Dir(dir).Path(folder.HolderFile))
	return !errors.Is(err, fs.ErrNotExist)
}
