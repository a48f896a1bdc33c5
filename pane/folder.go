package pane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/adler32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// folder is a child's folder.
type folder string

const (
	specFile    = "spec"    // the launch, until it is made
	failureFile = "failure" // why the launch failed
	holderFile  = "holder"  // locked while the holder lives; holds the glance
	socketFile  = "socket"
	outputFile  = "output"  // spool of raw output
	historyFile = "history" // spool of rows that scrolled off
	screenFile  = "screen"  // the last screen
	exitFile    = "exit"    // the last Status
)

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// held reports whether a holder lives. Its lock says so; a pid could be anyone's by now.
func (f folder) held() bool {
	file, err := os.Open(f.path(holderFile))
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// finalStatus is the status that the holder left, or ErrLost.
func (f folder) finalStatus() (Status, error) {
	data, err := os.ReadFile(f.path(exitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}, ErrLost
	} else if err != nil {
		return Status{}, err
	}
	var status Status
	if json.Unmarshal(data, &status) != nil || status.Exit == nil {
		return Status{}, fmt.Errorf("%s is damaged: %w", f.path(exitFile), ErrLost)
	}
	return status, nil
}

// fate says why no holder answers: ErrEnded or ErrLost.
func (f folder) fate() error {
	if _, err := f.finalStatus(); err != nil {
		return err
	}
	return ErrEnded
}

// glance is what can be known of a screen without waking its holder. It is
// rewritten in place, so a checksum tells a reader whether it saw a whole one.
type glance struct {
	cols, rows int
	current    bool // no output has come since lastLine was taken
	lastLine   []byte
}

const (
	glanceSize  = 1024
	maxLastLine = 960
)

// encode writes "COLS ROWS CURRENT LINE", and then a line with its checksum, over buffer.
func (g glance) encode(buffer []byte) []byte {
	body := append(strconv.AppendInt(buffer[:0], int64(g.cols), 10), ' ')
	body = append(strconv.AppendInt(body, int64(g.rows), 10), ' ')
	body = append(append(strconv.AppendBool(body, g.current), ' '), g.lastLine...)
	return append(appendChecksum(append(body, '\n'), body), '\n')
}

func appendChecksum(dst, body []byte) []byte {
	return strconv.AppendUint(dst, uint64(adler32.Checksum(body)), 16)
}

// glance returns the zero glance if there is no whole one.
func (f folder) glance() glance {
	fd, err := syscall.Open(f.path(holderFile), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return glance{}
	}
	defer syscall.Close(fd)
	var data [glanceSize]byte
	n, _ := syscall.Read(fd, data[:])
	body, rest, _ := bytes.Cut(data[:max(n, 0)], []byte("\n"))
	fields := strings.SplitN(string(body), " ", 4)
	if len(fields) < 4 || !bytes.HasPrefix(rest, append(appendChecksum(nil, body), '\n')) {
		return glance{}
	}
	cols, _ := strconv.Atoi(fields[0])
	rows, _ := strconv.Atoi(fields[1])
	return glance{cols, rows, fields[2] == "true", []byte(fields[3])}
}
