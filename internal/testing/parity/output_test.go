package parity_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
)

const link = "\x1b]8;;https://example.com/a?b=c\x1b\\a link\x1b]8;;\x1b\\"

// Each drawing starts on an empty screen.
var drawings = map[string]string{
	"attributes": "\x1b[1mbold\x1b[22;2mdim\x1b[22;3mitalic\x1b[23;4munder \x1b[4:3;58;2;9;8;7mcurly\x1b[4:2;58;5;99mdouble\x1b[0;5mblink" +
		"\x1b[25;7mreverse \x1b[27;8mhidden\x1b[28;9mstruck\x1b[29;53mover\x1b[m\x1b[21mtwice\x1b[m",
	"colours": "\x1b[31;42ma\x1b[91;102mb\x1b[38;5;200;48;5;17mc\x1b[38;2;1;2;3;48;2;250;240;230md\x1b[38:2::4:5:6me\x1b[K\r\n" +
		"\x1b[44m\x1b[2K\r\n\x1b[45m\x1b[5X\x1b[m",
	"links":      link + " plain \x1b]8;id=x;file:///etc/hosts\a\x1b[1mtwo\r\nrows\x1b[m\x1b]8;;\a " + link,
	"characters": "日本語 e\u0301 😀 ✓ ⏺ │ a\tb\r\n" + strings.Repeat("x", 99) + "日本",
	"emoji":      "👍🏽|\r\n❤️|\r\n🇳🇴|\r\n👩‍💻|",
	"lines":      "\x1b(0lqqk\x1b(B text",
	"region":     "top\x1b[2;5r\x1b[5Ha\r\nb\r\nc\r\nd\r\ne\x1b[2H\x1bMf\x1b[L\x1b[2@g\x1b[3b",
	"alternate":  "beneath\x1b[?1049h\x1b[3;3Habove\x1b[?25l",
	"cursor":     "\x1b[7;9H\x1b[5 q",
	"last_cell":  "\x1b[30;91H0123456789",
}

func TestDrawing(t *testing.T) {
	for name, drawing := range drawings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProbe(t, parity.New(t, parity.Dark))
			p.print(drawing)
			p.Same("the screen", (*parity.Side).Screen)
			p.reopen()
			p.Same("the screen in a new pane", (*parity.Side).Screen)
			p.print("more\x1b[?1049l")
			p.Same("the screen after more output", (*parity.Side).Screen)
		})
	}
}

func TestHistory(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	lines := ""
	for i := range 200 {
		lines += fmt.Sprintf("\x1b[3%dmline %d\x1b[m %s\r\n", i%8, i, strings.Repeat("long ", 30*(i%50/49)))
	}
	p.print(lines)
	p.Same("the history", (*parity.Side).History)
	p.reopen()
	p.Same("the history in a new pane", (*parity.Side).History)
	p.Same("the lines in a new pane", (*parity.Side).Lines)
	p.Resize(70, 20)
	p.print("narrow\r\n")
	p.Same("the lines after a resize", (*parity.Side).Lines)
}

func TestGrowing(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	p.print(numbered("line %d\r\n"))
	p.Resize(110, 40)
	p.Each(func(s *parity.Side) {
		s.Await("the program's new size", func() bool { return strings.Contains(p.answer(s, "\x1b[18t"), "110") })
	})
	p.print("more")
	p.Same("the lines", (*parity.Side).Lines)
	p.Same("the cursor", func(s *parity.Side) string { return s.Format("cursor row: #{cursor_y}") })
}

func TestALinkInTheHistory(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	p.print(link + numbered("\r\nline %d"))
	p.reopen()
	p.Same("the history in a new pane", (*parity.Side).History)
}

func TestClearing(t *testing.T) {
	for name, clear := range map[string]string{"screen": "\x1b[H\x1b[2J", "history": "\x1b[H\x1b[2J\x1b[3J"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProbe(t, parity.New(t, parity.Dark))
			p.print(strings.Repeat("old\r\n", 40) + clear + "new")
			p.Same("the history", (*parity.Side).History)
			p.reopen()
			p.Same("the history in a new pane", (*parity.Side).History)
		})
	}
}

func TestCopying(t *testing.T) {
	for _, setting := range []string{"on", "external", "off"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			pair := parity.New(t, parity.Dark)
			pair.Options = []string{"set-clipboard " + setting}
			p := startProbe(t, pair)
			for _, text := range []string{"copied é\n", strings.Repeat("sixty kilobytes\n", 3840)} {
				p.print("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a")
				place := "clipboard: "
				if setting == "off" {
					place = "buffer: "
				}
				p.Shepherd.Await("the copy", func() bool { return strings.Contains(p.Shepherd.Copied(), place+parity.Brief(text)) })
				p.Same("what is copied", (*parity.Side).Copied)
			}
		})
	}
}

func TestTitle(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	p.Reopen()
	p.Same("the title in a new pane", func(s *parity.Side) string { return s.Format("#{pane_title}") })
}

func TestBell(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	p.print("\a")
	p.Each(func(s *parity.Side) { s.Await("one bell", func() bool { return s.Bells() == 1 }) })
}
