package tty

import (
	"golang.org/x/sys/unix"

	"shepherd/internal/sys/system"
)

// The kernel's line editor cuts a long line. Handing it over in pieces with the end-of-file
// character will not do: on macOS that ends the input of a program that reads single bytes,
// as shells do. So the editor is switched off until the child has read the text.

// SendLine is Send for text with no control character, which may be longer than canonical mode allows.
func (p *Pty) SendLine(text []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if editing := p.settings(); len(text) > maxLine() && editing.Lflag&unix.ICANON != 0 && p.set(withoutEditing(editing)) == nil {
		p.editing = &editing
	}
	return p.send(text)
}

// maxLine is a length of line that canonical mode does not cut.
func maxLine() int {
	if system.LikeMacOS {
		return 1000
	}
	return 4000
}

func withoutEditing(settings unix.Termios) unix.Termios {
	settings.Lflag &^= unix.ICANON | unix.PENDIN
	settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
	return settings
}

// resumeEditing undoes SendLine once the text is read, unless the child has chosen other settings meanwhile.
func (p *Pty) resumeEditing() {
	if p.editing == nil || p.unread() {
		return
	}
	if p.settings() == withoutEditing(*p.editing) {
		_ = p.set(*p.editing)
	}
	p.editing = nil
}

// Canonical reports whether the child has the kernel edit lines, and hand them over whole.
func (p *Pty) Canonical() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.settings()
	return now.Lflag&unix.ICANON != 0 || p.editing != nil && now == withoutEditing(*p.editing)
}

// EchoesLines reports whether the terminal is canonical, and shows what is typed.
func (p *Pty) EchoesLines() bool { return p.Canonical() && p.settings().Lflag&unix.ECHO != 0 }
