package view

import (
	"os"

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
	var typed []byte
	var found *profile.Profile
	asker := &asker{
		out: out, memory: t.Memory,
		keys: func(keys []byte) { typed = append(typed, keys...) }, learned: func(p profile.Profile) { found = &p },
	}
	console, err := tty.TakeQuietConsole(in, out, func(input []byte) bool { return asker.take(input) && len(input) > 0 })
	if err != nil {
		return
	}
	asker.ask(console)
	asker.finish()
	console.ReleaseWith(&typed)
	t.Memory.Keep(found, session)
}
