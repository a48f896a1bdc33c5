package profile

import (
	"path/filepath"
	"strings"
	"testing"
)

const answers = "\x1b]4;0;rgb:01/02/03\a\x1b]10;rgb:0000/0000/0000\x1b\\\x1b]11;rgba:ffff/ffff/eeee/ffff\x1b\\\x1b[4;480;800t\x1b[?0u\x1b[?62;4c"

func outsideTmux(t *testing.T) {
	t.Setenv("TMUX", "")
	t.Setenv("ZELLIJ", "")
	t.Setenv("TERM", "xterm-256color")
	for _, name := range []string{"COLORTERM", "XTERM_VERSION", "TERM_PROGRAM", "WT_SESSION"} {
		t.Setenv(name, "")
	}
}

func TestAnswersLeaveTheKeysWhereverTheyAreCut(t *testing.T) {
	outsideTmux(t)
	want := Profile{
		Colors:    Colors{Foreground: "rgb:0000/0000/0000", Background: "rgb:ffff/ffff/eeee", Palette: [16]string{"rgb:01/02/03"}, Theme: Light},
		CellWidth: 10, CellHeight: 20, KittyKeys: true,
	}
	input := "a\x1b[A" + answers + "\x1b[13;2u\x1b"
	for cut := range len(input) {
		var s Survey
		s.Begin(80, 24)
		keys := string(s.Take([]byte(input[:cut]))) + string(s.Take([]byte(input[cut:])))
		if keys != "a\x1b[A\x1b[13;2u\x1b" || s.Open() || s.Profile("") != want {
			t.Fatalf("cut at %d: keys %q, profile %+v", cut, keys, s.Profile(""))
		}
	}
}

func TestEscapeIsNotKeptBackForLongAndHalfAnAnswerIs(t *testing.T) {
	outsideTmux(t)
	var s Survey
	s.Begin(80, 24)
	if keys := s.Take([]byte("\x1b")); len(keys) > 0 || string(s.TakeDoubtful()) != "\x1b" {
		t.Error("Escape is not in doubt")
	}
	s.Take([]byte("\x1b]11;rgb:ff"))
	s.GiveUp()
	if keys := string(s.TakeDoubtful()) + string(s.Take([]byte("/ff/ff\ax"))); keys != "x" {
		t.Errorf("the keys are %q", keys)
	}
}

func TestOnlyAPaneAsksTmuxForItsPalette(t *testing.T) {
	outsideTmux(t)
	t.Setenv("TMUX", filepath.Join(t.TempDir(), "socket")+",1,0")
	memory := Memory(filepath.Join(t.TempDir(), "terminal"))
	pane, launch := Survey{Lasting: true}, Survey{}
	if before, after, _ := strings.Cut(pane.Begin(80, 24), fence); strings.Contains(before, "]4;") || !strings.Contains(after, "]4;") {
		t.Error("a pane does not ask last for the palette")
	}
	pane.Take([]byte(answers))
	memory.Keep(new(pane.Profile(memory)), 0)
	if strings.Contains(launch.Begin(80, 24), "]4;") {
		t.Error("a launch asks for the palette")
	}
	_, withoutPalette, _ := strings.Cut(answers, "\a")
	launch.Take([]byte(withoutPalette))
	if got := launch.Profile(memory).Colors.Palette[0]; got != "rgb:01/02/03" {
		t.Errorf("the launch has %q", got)
	}
}

func TestASilentTerminalChangesNothingAndIsAskedOnce(t *testing.T) {
	memory := Memory(filepath.Join(t.TempDir(), "terminal"))
	known := Guess().WithTheme(Light)
	memory.Keep(&known, 1)
	memory.Keep(nil, 2)
	if memory.Recall() != known || !memory.IsFresh(2) || memory.IsFresh(1) {
		t.Errorf("got %+v", memory.Recall())
	}
}
