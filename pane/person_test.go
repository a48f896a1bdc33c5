package pane

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/screen"
)

// person plays a terminal with a given profile, and keeps all that it is sent.
type person struct {
	testing.TB
	picture.NopHost
	keyboard *os.File

	mu     sync.Mutex
	screen *screen.Screen
	sent   []byte
}

func themed(theme profile.Theme, kittyKeys bool) profile.Profile {
	p := profile.Guess().WithTheme(theme)
	p.KittyKeys = kittyKeys
	return p
}

// newPerson runs a shell line, in which $0 is this program.
func newPerson(t testing.TB, terminal profile.Profile, line string, args ...string) *person {
	p := &person{TB: t}
	p.screen = screen.New(80, 24, p)
	p.screen.SetTerminal(terminal)
	cmd := exec.Command("sh", append([]string{"-c", line, self()}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm-256color"}
	p.keyboard = must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24}))
	go func() {
		buffer := make([]byte, 4096)
		for n, err := p.keyboard.Read(buffer); err == nil; n, err = p.keyboard.Read(buffer) {
			p.with(func() {
				p.sent = append(p.sent, buffer[:n]...)
				p.screen.Write(buffer[:n])
			})
		}
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = p.keyboard.Close()
	})
	return p
}

func (c child) openOn(terminal profile.Profile) *person {
	return newPerson(c.TB, terminal, `"$0" open "$1"; echo detached; read never`, c.dir)
}

func (p *person) Answer(reply []byte) { _, _ = p.keyboard.Write(reply) }
func (p *person) press(keys string)   { must(p.keyboard.WriteString(keys)) }

func (p *person) with(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *person) output() (sent string) {
	p.with(func() { sent = string(p.sent) })
	return sent
}

func (p *person) awaitOutput(text string) {
	p.Helper()
	eventually(p, "the terminal is sent "+regexp.QuoteMeta(strings.ToValidUTF8(text[:min(len(text), 40)], "")), func() bool { return strings.Contains(p.output(), text) })
}

func (p *person) awaitModes(holds func(screen.Modes) bool) {
	p.Helper()
	eventually(p, "the terminal has the modes", func() (has bool) {
		p.with(func() { has = holds(p.screen.Modes()) })
		return has
	})
}
