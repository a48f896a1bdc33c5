package parity_test

import (
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
)

var queries = [][2]string{
	{"primary attributes", "\x1b[c"}, {"secondary attributes", "\x1b[>c"}, {"version", "\x1b[>q"},
	{"capability", "\x1bP+q524742\x1b\\"}, {"cursor shape", "\x1bP$q q\x1b\\"},
	{"position", "\x1b[5;7H\x1b[6n"}, {"private position", "\x1b[?6n"},
	{"size", "\x1b[18t"}, {"size in pixels", "\x1b[14t"}, {"size of a cell", "\x1b[16t"},
	{"foreground", "\x1b]10;?\a"}, {"background", "\x1b]11;?\a"}, {"background with ST", "\x1b]11;?\x1b\\"},
	{"cursor colour", "\x1b]12;?\a"}, {"palette", "\x1b]4;1;?\a"}, {"theme", "\x1b[?996n"},
	{"kitty keys", "\x1b[?u"}, {"other keys", "\x1b[?4m"},
	{"kitty images", "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"}, {"sixel colours", "\x1b[?1;1;0S"},
	{"clipboard", "\x1b]52;c;?\a"}, {"title", "\x1b[21t"}, {"status reports", "\x1b]7501;?\a"},
	{"mode 1004", "\x1b[?1004$p"}, {"mode 1006", "\x1b[?1006$p"}, {"mode 1016", "\x1b[?1016$p"}, {"mode 2004", "\x1b[?2004$p"},
	{"mode 2026", "\x1b[?2026$p"}, {"mode 2027", "\x1b[?2027$p"}, {"mode 2031", "\x1b[?2031$p"}, {"mode 2048", "\x1b[?2048$p"},
}

func TestAnswers(t *testing.T) {
	parity.EachTheme(t, func(t *testing.T, pair *parity.Pair) {
		pair.KnownPalette = true
		p := startProbe(t, pair)
		p.Compare("what queries get", func(s *parity.Side) (answers string) {
			for _, query := range queries {
				answers += fmt.Sprintf("%s: %q\n", query[0], p.answer(s, query[1]))
			}
			return answers
		})
	})
}

// Programs ask as they start, which is before a pane shows them.
func TestColoursAtTheStart(t *testing.T) {
	parity.EachTheme(t, func(_ *testing.T, p *parity.Pair) {
		p.Start("bash", "-c", `stty -echo; printf '\e]10;?\a\e]11;?\a\e[5n'; read -r -d n answers; printf 'got %q.' "$answers"; cat`)
		p.SameScreen(`got .*\.`)
	})
}

func TestAChangeOfTheme(t *testing.T) {
	if !parity.ModernTmux() {
		t.Skip("this tmux knows no themes")
	}
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	p.print("\x1b[?2031h")
	p.Each(func(s *parity.Side) {
		s.SetTheme(parity.Light)
		p.take(s, "\x1b[?997;2n")
		s.Await("the new background", func() bool { return strings.Contains(p.answer(s, "\x1b]11;?\a"), "fdfd/f6f6/e3e3") })
	})
}

func TestSurroundings(t *testing.T) {
	t.Parallel()
	p := parity.New(t, parity.Dark)
	p.Start("sh", "-c", `{ env | sort; stty -a | tr ';' '\n'; tput colors; } >~/found; echo written; cat`)
	p.See("written")
	p.Compare("the environment and the line's settings", func(s *parity.Side) string { return p.Exec("cat", s.Home+"/found") })
	p.Same("what tmux knows of the pane", func(s *parity.Side) string {
		return s.Format("folder: #{pane_current_path}\ncommand: #{pane_current_command}\ntitle: #{s/#{host}/HOST/:pane_title}")
	})
}
