// Package holder is the process that owns one child's terminal. It logs the output, keeps
// the screen, follows the child's state, types into it, and records its exit.
package holder

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
	"shepherd/pane/internal/tty"
)

// The descriptors that Start hands to a holder.
const (
	// StatusPipeFD is a pipe. The holder writes a zero byte once the child runs, or else the reason,
	// and its end closes when it exits.
	StatusPipeFD = 3
	// LaunchLockFD is the locked spec. The lock outlives a caller that crashes,
	// and holds up the next Start until the launch is over.
	LaunchLockFD = 4
)

// holder is the process that owns one child's terminal. It never waits on the
// child or on a client while it holds mu.
type holder struct {
	folder       folder.Dir
	spec         protocol.Spec
	patterns     []compiledPattern
	gateTimer    *time.Timer
	tookPastes   bool // it has had bracketed paste on
	lock         *os.File
	listener     *socket.Listener
	pty          *tty.Pty
	pipes        []outputPipe
	feed         feed
	waiter       *waiter
	pid          int
	signals      chan os.Signal // those that ask the holder to end
	childSignals chan os.Signal
	continues    chan os.Signal
	removals     chan os.Signal
	endAsked     wakeup
	linked       wakeup // the number of supervisors changed
	typist       typist

	mu           sync.Mutex
	screen       *screen.Screen
	output       *spool.Writer
	history      *spool.Writer
	scrolled     []byte // rows not yet in the history
	erasedUntil  int64  // the child has erased the history before this
	scratch      struct{ output, line, summary []byte }
	piped        pipedOutput
	views        []*view
	outputs      uint64    // how many reads of output there have been
	frameBegan   time.Time // zero between frames
	settling     bool
	settle       *time.Timer
	prompts      recheck
	promptSought time.Time // when the terminal was last checked for a reader
	stops        recheck
	sweeper      sweeper
	state        tracker
	draft        keyboard.Draft
	input        agentInput
	presses      uint64    // how many keys people have pressed
	answered     uint64    // the Seq of the last dialog at which one was pressed
	askedAt      time.Time // when the child told of its latest dialog
	inputCut     bool
	childEnded   bool // its exit may still be waiting for filters
	exit         *protocol.Exit
	syncExit     func() // makes the saved exit survive a power cut, once

	screenWatchers, statusWatchers watchers
	supervisors, clients           int
	exitTaken                      bool   // a supervisor has taken the exit
	clientLeft                     wakeup // clients fell
}

// Run is pane.Hold.
func Run(f folder.Dir) (err error) {
	syscall.CloseOnExec(StatusPipeFD)
	syscall.CloseOnExec(LaunchLockFD)
	disk.CloseInherited()
	h := newHolder()
	if isSpare() {
		if f, err = h.awaitFolder(); err != nil {
			return err
		}
	}
	err = h.launch(f)
	if err != nil {
		f.RecordFailure(err)
	}
	_ = os.Remove(f.Path(folder.SpecFile))
	_ = syscall.Close(LaunchLockFD)
	if err != nil {
		_, _ = syscall.Write(StatusPipeFD, []byte(err.Error()))
		return err
	}
	_, _ = syscall.Write(StatusPipeFD, []byte{0})
	h.run()
	return nil
}

func newHolder() *holder {
	h := &holder{
		endAsked: newWakeup(), linked: newWakeup(), clientLeft: newWakeup(),
		signals: make(chan os.Signal, 1), childSignals: make(chan os.Signal, 1), removals: make(chan os.Signal, 1),
		continues: make(chan os.Signal, 1),
	}
	// Catching a signal also undoes its being ignored, which the child would inherit.
	signal.Notify(h.signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	signal.Notify(h.childSignals, syscall.SIGCHLD)
	signal.Notify(h.continues, syscall.SIGCONT)
	signal.Notify(h.removals, syscall.SIGIO, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	return h
}

func (h *holder) launch(f folder.Dir) (err error) {
	h.folder = f
	if h.spec, err = f.ReadSpec(); err != nil {
		return err
	}
	if h.patterns, err = compilePatterns(h.spec.Patterns); err != nil {
		return err
	}
	if h.lock, err = disk.Lock(f.Path(folder.HolderFile)); err != nil {
		return err
	}
	// If the holder crashes, the trace goes after the summary.
	_, _ = h.lock.Seek(folder.SummarySize, io.SeekStart)
	_ = debug.SetCrashOutput(h.lock, debug.CrashOptions{})
	if h.listener, err = socket.Listen(f.Path(folder.SocketFile)); err != nil {
		return err
	}
	if h.pty, err = tty.Open(h.spec.Cols, h.spec.Rows); err != nil {
		return fmt.Errorf("cannot open a terminal: %w", err)
	}
	if err := h.pty.Control(); err != nil {
		return fmt.Errorf("cannot take control of the terminal: %w", err)
	}
	h.screen = screen.New(h.spec.Cols, h.spec.Rows, h)
	if h.spec.Terminal == nil {
		h.spec.Terminal = new(profile.Guess())
	}
	h.screen.SetTerminal(*h.spec.Terminal)
	h.output = spool.NewWriter(f.Path(folder.OutputFile), h.spec.LogLimit)
	h.history = spool.NewWriter(f.Path(folder.HistoryFile), h.spec.LogLimit/2)
	h.scrolled = make([]byte, 0, maxScrolled+4<<10)
	h.settle, h.prompts.timer = h.stoppedTimer(h.settleScreen), h.stoppedTimer(h.checkForPrompt)
	h.stops.timer, h.input.quiet = h.stoppedTimer(h.checkForStop), h.stoppedTimer(h.watchInput)
	h.sweeper = sweeper{timer: h.stoppedTimer(h.sweep), swept: touched()}
	if len(h.spec.Waiter) > 0 {
		h.waiter = newWaiter()
	}
	if h.spec.NoTTY {
		_ = os.WriteFile(f.Path(folder.PipedFile), nil, 0o600) // like the log, it must not stop the child
	}
	h.writeSummary(true)
	h.matchPatterns()

	// A kernel without these still runs the child.
	_, _ = proc.AdoptOrphans(), proc.SignalRemovals(string(f))
	return h.startChild()
}

func (h *holder) startChild() (err error) {
	if h.spec.Umask != nil {
		defer syscall.Umask(syscall.Umask(*h.spec.Umask))
	}
	streams, err := h.openStreams()
	if err != nil {
		return err
	}
	var files []uintptr
	for _, stream := range streams {
		if files = append(files, stream.Fd()); stream != h.pty.Child {
			defer stream.Close()
		}
	}
	path, dir := string(h.spec.Path), string(h.spec.Dir)
	job := &syscall.SysProcAttr{Foreground: true, Ctty: int(h.pty.Child.Fd())}
	proc.HangUpWithParent(job) // the kernel hangs up only the foreground, which a shell is not in
	h.pid, err = syscall.ForkExec(path, protocol.Convert[string](h.spec.Command), &syscall.ProcAttr{
		Dir: dir, Env: proc.Marked(childEnv(h.spec.Env, h.spec.Terminal.TrueColor)), Files: files,
		Sys: job,
	})
	h.spec.Env = nil
	signal.Ignore(syscall.SIGTTOU) // the holder works its terminal from the background
	if err == nil {
		h.recordProcesses(h.pid) // in case the holder is killed
		return nil
	}
	// The error is the same whether the folder or the command is at fault.
	if cause := unix.Access(dir+"/.", unix.X_OK); cause != nil {
		return fmt.Errorf("cannot start in %s: %w", dir, cause)
	}
	program := path
	if !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	if _, cause := os.Stat(program); cause == nil && errors.Is(err, syscall.ENOENT) {
		return fmt.Errorf("cannot run %s: the interpreter that it names is missing", path)
	}
	return fmt.Errorf("cannot run %s: %w", path, err)
}

// locked runs do with the holder's state to itself.
func (h *holder) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

// stoppedTimer runs do, locked, once for each time that it is reset and runs out.
func (h *holder) stoppedTimer(do func()) *time.Timer {
	timer := time.AfterFunc(time.Hour, func() { h.locked(do) })
	timer.Stop()
	return timer
}

func (h *holder) status() protocol.Status {
	return protocol.Status{PID: h.pid, Report: h.state.report, UnsentLine: h.draft.Unsent(), Exit: h.exit}
}

// wakeup tells a goroutine to look again. Many of them make one.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

func (w wakeup) clear() {
	select {
	case <-w:
	default:
	}
}

type watchers []wakeup

func (ws watchers) wake() {
	for _, w := range ws {
		w.wake()
	}
}

// subscribe adds w to a list until the returned function is called.
func (h *holder) subscribe(list *watchers, w wakeup) (cancel func()) {
	h.locked(func() { *list = append(*list, w) })
	return func() {
		h.locked(func() { *list = slices.DeleteFunc(*list, func(other wakeup) bool { return other == w }) })
	}
}

// awaitUnlocked lets go of the lock until w is woken, and reports whether that was in time.
func (h *holder) awaitUnlocked(w wakeup, limit time.Duration) bool {
	h.mu.Unlock()
	defer h.mu.Lock()
	select {
	case <-w:
		return true
	case <-time.After(limit):
		return false
	}
}
