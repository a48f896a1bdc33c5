package parity

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/creack/pty"
)

// A Theme is the colours of the person's terminal.
type Theme struct {
	Name                   string
	foreground, background string
	// report is the value in CSI ? 997 n.
	report int
}

// The themes. Neither is pure black and white, which a guess could get right.
var (
	Light = Theme{"light", "rgb:2424/2929/2f2f", "rgb:fdfd/f6f6/e3e3", 2}
	Dark  = Theme{"dark", "rgb:d0d0/d4d4/d8d8", "rgb:1e1e/1e1e/2e2e", 1}
)

// The size of a cell, in pixels.
const cellWidth, cellHeight = 9, 18

// A terminal plays the person's own, at the far end of the pty of a tmux client.
// It draws nothing: it answers queries, and notes the modes that tmux asks for.
type terminal struct {
	pty    *os.File
	client *exec.Cmd

	mu sync.Mutex
	terminalState
}

type terminalState struct {
	theme                           Theme
	size                            pty.Winsize
	otherKeys, mouse, reportsThemes bool
	clipboard                       string
	bells                           int
}

func windowSize(cols, rows int) pty.Winsize {
	return pty.Winsize{Cols: uint16(cols), Rows: uint16(rows), X: uint16(cols * cellWidth), Y: uint16(rows * cellHeight)}
}

func startTerminal(client *exec.Cmd, theme Theme, size pty.Winsize) (t *terminal, err error) {
	t = &terminal{client: client, terminalState: terminalState{theme: theme, size: size}}
	if t.pty, err = pty.StartWithSize(client, &size); err == nil {
		go t.serve()
	}
	return t, err
}

func (t *terminal) close() {
	_ = t.client.Process.Kill()
	_, _ = t.pty.Close(), t.client.Wait()
}

func (t *terminal) state() terminalState {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.terminalState
}

// send fails only once tmux has gone, which the next wait reports.
func (t *terminal) send(input string) { _, _ = t.pty.WriteString(input) }

func (t *terminal) resize(size pty.Winsize) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size = size
	return pty.Setsize(t.pty, &size)
}

func (t *terminal) setTheme(theme Theme) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.theme = theme; t.reportsThemes {
		t.send(t.obey("\x1b[?996n"))
	}
}

var (
	sequence   = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\a`)
	unfinished = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*|\][^\a\x1b]*\x1b?)?$`)
)

func (t *terminal) serve() {
	buffer, rest := make([]byte, 64<<10), ""
	for {
		n, err := t.pty.Read(buffer)
		if err != nil {
			return
		}
		output := rest + string(buffer[:n])
		rest = unfinished.FindString(output)
		answers := ""
		t.mu.Lock()
		for _, found := range sequence.FindAllString(strings.TrimSuffix(output, rest), -1) {
			answers += t.obey(found)
		}
		t.mu.Unlock()
		t.send(answers)
	}
}

func (t *terminal) obey(sequence string) (answer string) {
	if command, found := strings.CutPrefix(sequence, "\x1b]"); found {
		if answer = t.obeyOSC(strings.TrimRight(command, "\a\x1b\\")); answer != "" {
			return "\x1b]" + answer + "\x1b\\"
		}
		return ""
	}
	switch strings.TrimPrefix(sequence, "\x1b[") {
	case "\a":
		t.bells++
	case "c":
		return "\x1b[?62;22c"
	case ">c":
		return "\x1b[>64;2500;0c"
	case ">q": // tmux knows this name to have true colour, links, a clipboard and extended keys
		return "\x1bP>|iTerm2 3.5.0\x1b\\"
	case "14t":
		return fmt.Sprintf("\x1b[4;%d;%dt", t.size.Y, t.size.X)
	case "18t":
		return fmt.Sprintf("\x1b[8;%d;%dt", t.size.Rows, t.size.Cols)
	case "?996n":
		return fmt.Sprintf("\x1b[?997;%dn", t.theme.report)
	case "?2031h", "?2031l":
		t.reportsThemes = strings.HasSuffix(sequence, "h")
	case "?1006h", "?1006l":
		t.mouse = strings.HasSuffix(sequence, "h")
	case ">4;1m", ">4;2m", ">4m":
		t.otherKeys = strings.Contains(sequence, ";")
	}
	return ""
}

func (t *terminal) obeyOSC(command string) (answer string) {
	switch fields := strings.Split(command, ";"); {
	case command == "10;?" || command == "12;?":
		return fields[0] + ";" + t.theme.foreground
	case command == "11;?":
		return "11;" + t.theme.background
	case len(fields) == 3 && fields[0] == "4" && fields[2] == "?":
		var index byte
		_, _ = fmt.Sscan(fields[1], &index)
		return fmt.Sprintf("4;%d;rgb:%02[1]x%02[1]x/8080/4040", index)
	case len(fields) == 3 && fields[0] == "52":
		text, _ := base64.StdEncoding.DecodeString(fields[2])
		t.clipboard = string(text)
	}
	return ""
}
