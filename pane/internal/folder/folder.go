// Package folder names and reads the files that a holder keeps for its child.
package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/spool"
)

// Dir is a child's folder.
type Dir string

// The files.
const (
	SpecFile      = "spec"    // the launch, until it is made
	FailureFile   = "failure" // why the launch failed
	HolderFile    = "holder"  // locked while the holder lives; holds the summary
	SocketFile    = "socket"
	OutputFile    = "output"    // spool of raw output
	PipedFile     = "piped"     // is there if the output came through pipes, and so has bare line feeds
	HistoryFile   = "history"   // spool of rows that scrolled off
	SizesFile     = "sizes"     // the screen's changes of size
	ScreenFile    = "screen"    // the last screen
	ExitFile      = "exit"      // the last Status
	ProcessesFile = "processes" // the child, and then its leftovers while it has any
)

// Path is that of a file in the folder.
func (f Dir) Path(name string) string { return filepath.Join(string(f), name) }

// Held reports whether a holder lives. Its lock says so; a pid could be anyone's by now.
func (f Dir) Held() bool {
	file, err := os.Open(f.Path(HolderFile))
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Running is Held for a child that has not ended, as its holder stays a moment longer.
func (f Dir) Running() bool {
	_, away := f.Away()
	return (away || f.Held()) && !errors.Is(f.WhyGone(), protocol.ErrEnded)
}

// Piped reports whether the child has pipes in place of a terminal.
func (f Dir) Piped() bool { return f.has(PipedFile) }

// FinalStatus is the status that the holder left, or ErrLost.
func (f Dir) FinalStatus() (protocol.Status, error) {
	data, err := os.ReadFile(f.Path(ExitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return protocol.Status{}, protocol.ErrLost
	} else if err != nil {
		return protocol.Status{}, err
	}
	var status protocol.Status
	if json.Unmarshal(data, &status) != nil || status.Exit == nil {
		return protocol.Status{}, fmt.Errorf("%s is damaged: %w", f.Path(ExitFile), protocol.ErrLost)
	}
	return status, nil
}

// WhyGone says why no holder answers: ErrEnded or ErrLost.
func (f Dir) WhyGone() error {
	if _, err := f.FinalStatus(); err != nil {
		return err
	}
	return protocol.ErrEnded
}

// WithSpool calls use with one of the spools, as it stands now.
func (f Dir) WithSpool(name string, use func(*spool.Reader) error) error {
	reader, err := spool.Open(f.Path(name))
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(reader)
}

// LastLines returns the last n lines, or fewer if they take more than maxRows rows of history.
func (f Dir) LastLines(shot picture.Snapshot, n, maxRows int) ([]string, error) {
	lines := picture.PlainLines(shot.Text)
	if len(lines) > n || shot.HistoryEnd == 0 {
		return lines[max(len(lines)-n, 0):], nil
	}
	err := f.WithSpool(HistoryFile, func(history *spool.Reader) error {
		// With one line over, the first of the n is known to be whole.
		for rows := min(n, math.MaxInt32) + 1; ; rows *= 2 {
			start, err := history.Back(shot.HistoryEnd, min(rows, maxRows))
			if err != nil {
				return err
			}
			earlier, err := io.ReadAll(history.Range(start, shot.HistoryEnd))
			lines = picture.PlainLines(append(earlier, shot.Text...))
			if err != nil || len(lines) > n || start <= history.Start() || rows >= maxRows {
				return err
			}
		}
	})
	return lines[max(len(lines)-n, 0):], err
}

// RecordFailure saves why the launch failed.
func (f Dir) RecordFailure(err error) {
	_ = os.WriteFile(f.Path(FailureFile), []byte(err.Error()), 0o600)
}

// WriteSpec saves the launch.
func (f Dir) WriteSpec(spec protocol.Spec) error { return writeJSON(f.Path(SpecFile), spec) }

// ReadSpec returns what WriteSpec saved.
func (f Dir) ReadSpec() (protocol.Spec, error) { return readJSON[protocol.Spec](f.Path(SpecFile)) }

// WriteProcesses saves what may outlive the holder. It need not survive a power cut, as they do not.
func (f Dir) WriteProcesses(record proc.Record) error {
	return writeJSON(f.Path(ProcessesFile), record)
}

// ReadProcesses returns what WriteProcesses saved.
func (f Dir) ReadProcesses() (proc.Record, error) {
	return readJSON[proc.Record](f.Path(ProcessesFile))
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return disk.Replace(path, data)
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
