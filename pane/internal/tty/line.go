package tty

import (
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/system"
)

// The lengths of line that canonical mode does not cut.
const maxLine, maxLineOnMacOS = 4000, 1000

// unedited is a VTIME that no program sets, and that has no effect with a VMIN of 1. By it the
// settings that SendLine made are known, even after the child has changed, saved or restored them.
const unedited = 77

// SendLine is Send for text with no control character, which may be longer than canonical mode allows.
//
// The end-of-file character hands over each piece of it. On macOS that would end the input of
// a program that reads single bytes, as shells do, so there the line editor is off until it is read.
func (p *Pty) SendLine(text []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	settings := p.settings()
	switch {
	case settings.Lflag&unix.ICANON == 0:
	case !system.LikeMacOS:
		text = inPieces(text, settings.Cc[unix.VEOF])
	case len(text) > maxLineOnMacOS:
		p.editing = new(settings)
		settings.Lflag &^= unix.ICANON | unix.PENDIN
		settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, unedited
		_ = p.set(settings)
	}
	return p.send(text)
}

func inPieces(text []byte, endOfFile byte) (keys []byte) {
	for len(text) > maxLine {
		end := maxLine
		for !utf8.RuneStart(text[end]) {
			end--
		}
		keys, text = append(append(keys, text[:end]...), endOfFile), text[end:]
	}
	return append(keys, text...)
}

// suspended reports whether the line editor is off by SendLine's doing.
func (p *Pty) suspended() bool {
	if p.editing == nil {
		return false
	}
	now := p.settings()
	return now.Lflag&unix.ICANON == 0 && now.Cc[unix.VMIN] == 1 && now.Cc[unix.VTIME] == unedited
}

// resumeEditing undoes SendLine once the text is read.
func (p *Pty) resumeEditing() {
	if p.suspended() && !p.unread() {
		now := p.settings()
		now.Lflag |= unix.ICANON
		now.Cc[unix.VMIN], now.Cc[unix.VTIME] = p.editing.Cc[unix.VMIN], p.editing.Cc[unix.VTIME]
		_ = p.set(now)
	}
}

// Canonical reports whether the child has the kernel edit lines, and hand them over whole.
func (p *Pty) Canonical() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.settings().Lflag&unix.ICANON != 0 || p.suspended()
}

// Echoes reports whether the terminal shows what is typed.
func (p *Pty) Echoes() bool { return p.settings().Lflag&unix.ECHO != 0 }
