package daemon

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

func TestAHeadlineIsOnePlainLine(t *testing.T) {
	for _, kind := range []mailbox.Kind{mailbox.Question, mailbox.Notice} {
		if got := (alert{message: wire.Message{Kind: kind, Text: "two\nlines\x1b[2J"}}).headline(); strings.ContainsAny(got, "\n\x1b") {
			t.Errorf("a %s is shown as %q", kind, got)
		}
	}
}

func TestALastNotifyCommandRunsEvenIfItsFolderIsGone(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		proof, stopAlerts := filepath.Join(s.t.TempDir(), "proof"), s.publisher.raiseAlerts()
		s.publisher.notifications.offer(alert{command: `: >"$PROOF"`, surroundings: surroundings{[]string{"PROOF=" + proof}, "/gone"}})
		stopAlerts()
		_, err := os.Stat(proof)
		s.check(err)
	})
}

func TestFewNotifyCommandsRunAtOnceAndNoneOutlivesTheDaemon(t *testing.T) {
	s := setStage(t, false)
	pipe := filepath.Join(t.TempDir(), "pipe")
	s.check(syscall.Mkfifo(pipe, 0o600))
	fd, err := syscall.Open(pipe, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	s.check(err)
	output := os.NewFile(uintptr(fd), pipe)
	defer output.Close()
	ours, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	s.check(err)
	s.check(output.SetReadDeadline(time.Now().Add(patience)))

	var stopAlerts func()
	s.ledger.withLock(func() { stopAlerts = s.publisher.raiseAlerts() })
	for range maxNotifiers + 1 {
		s.publisher.notifications.offer(alert{command: `exec >"$PIPE"; sleep 70 & echo; wait`, surroundings: surroundings{env: append(os.Environ(), "PIPE="+pipe)}})
	}
	_, err = io.ReadFull(output, make([]byte, maxNotifiers))
	waiting := len(s.publisher.notifications)
	stopAlerts()
	s.check(errors.Join(err, ours.Close()))
	equal(s, waiting, 1)
	// The pipe ends once the last sleep has.
	_, err = io.ReadAll(output)
	s.check(err)
}

func TestANotifyCommandIsOverEvenIfWhatItLeftHasItsInput(t *testing.T) {
	s := setStage(t, false)
	pidFile := filepath.Join(t.TempDir(), "pid")
	err := alert{
		message: wire.Message{Text: strings.Repeat("x", tasks.MaxText)}, surroundings: surroundings{env: append(os.Environ(), "PID="+pidFile)},
		command: `exec 3<&0; sleep 70 <&3 2>/dev/null & printf $! >"$PID"`,
	}.notify(s.ctx)
	equal(s, errors.Is(err, exec.ErrWaitDelay), true)
	text, _ := os.ReadFile(pidFile)
	pid, err := strconv.Atoi(string(text))
	s.check(err)
	s.check(syscall.Kill(pid, syscall.SIGKILL))
}
