package view

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/tty"
)

// Terminal is pane.Terminal.
type Terminal struct {
	Memory    profile.Memory
	Theme     profile.Theme
	DetachKey keyboard.Key
	Dedicated bool
}

// Learn is pane.Terminal.Learn.
func (t Terminal) Learn(in, out *os.File) {
	session, _ := unix.Getsid(0)
	if !tty.InForeground(in) || t.Memory.IsFresh(session) || os.Getenv("TERM") == "dumb" {
		return
	}
	// Two commands at once would each restore what the other had set.
	lock, err := disk.TryLock(string(t.Memory) + ".lock")
	if err != nil {
		return
	}
	defer lock.Close()
	// The terminal is restored first, and the signal then has its effect.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	defer func() {
		if signal.Stop(signals); len(signals) > 0 {
			_ = syscall.Kill(os.Getpid(), (<-signals).(syscall.Signal))
		}
	}()
	var typed []byte
	asker := &asker{out: out, keys: func(keys []byte) { typed = append(typed, keys...) }}
	asker.learned = func(p profile.Profile) { t.Memory.Keep(p, session) }
	console, err := tty.TakeQuietConsole(in, out, func(input []byte) bool { return asker.take(input) && len(input) > 0 })
	if err != nil {
		return
	}
	asker.ask(console)
	asker.finish()
	console.Release()
	tty.GiveBack(in, typed)
}
