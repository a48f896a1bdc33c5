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
func Start(dir, exe string) error {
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
	if err := startHolder(f, exe, spec); err != nil {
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
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	statusPipe, holderEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	pid, err := syscall.ForkExec(exe, []string{exe, HolderVerb, string(f)}, &syscall.ProcAttr{
		Dir: "/",
		// Each processor costs memory, as does profiling, and there may be a thousand holders.
		Env:   []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1", "GODEBUG=memprofilerate=0"},
		Files: []uintptr{null.Fd(), null.Fd(), null.Fd(), holder.StatusPipeFD: holderEnd.Fd(), holder.LaunchLockFD: launchLock.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	_ = holderEnd.Close()
	if err != nil {
		_ = statusPipe.Close()
		return fmt.Errorf("cannot start a holder from %s: %w", exe, err)
	}
	var first [1]byte
	if n, _ := statusPipe.Read(first[:]); n == 1 && first[0] == 0 {
		go reap(pid, statusPipe)
		return nil
	}
	if reason := reap(pid, statusPipe); len(reason) > 0 {
		return errors.New(string(first[:]) + string(reason))
	}
	return errors.New("the holder died before the child started")
}

// reap collects a holder once it has exited, and returns what else it wrote.
// Waiting on the pipe rather than on the process takes no thread.
func reap(pid int, statusPipe *os.File) []byte {
	rest, _ := io.ReadAll(statusPipe)
	_ = statusPipe.Close()
	_, _ = syscall.Wait4(pid, nil, 0, nil)
	return rest
}

// Abandon removes a launch that Prepare wrote and that will never be made.
func Abandon(dir string) { _ = os.Remove(folder.Dir(dir).Path(folder.SpecFile)) }

// Started reports whether a holder has ever had the folder.
func Started(dir string) bool {
	_, err := os.Stat(folder.Dir(dir).Path(folder.HolderFile))
	return !errors.Is(err, fs.ErrNotExist)
}
