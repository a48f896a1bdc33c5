package parity_test

import (
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
)

var keys = strings.Fields(`a S-a é ж 日 Space Enter S-Enter C-Enter M-Enter Tab S-Tab C-Tab BSpace M-BSpace C-BSpace
	C-a C-c C-d C-j C-z C-\ C-_ C-Space S-Space C-S-a M-a M-S-a C-M-a M-. C-1 C-/ C-ж
	Up S-Up C-Left M-Right C-S-Down Home End S-Home Delete C-Delete PageUp PageDown F5 S-F5 F12`)

func TestKeys(t *testing.T) {
	for name, modes := range map[string]string{
		"plain": "", "application": "\x1b[?1h\x1b=", "other_keys_1": "\x1b[>4;1m", "other_keys_2": "\x1b[>4;2m",
		"kitty": "\x1b[>1u", "kitty_and_other_keys": "\x1b[>7u\x1b[>4;2m", "given_up": "\x1b[>4;2m\x1b[>1u\x1b[<u\x1b[>4;0m",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProbe(t, parity.New(t, parity.Dark))
			p.print(modes)
			pressAll := func(s *parity.Side) (got string) {
				for _, key := range keys {
					s.Press(key)
					got += fmt.Sprintf("%s: %s\n", key, p.typed(s))
				}
				// A key that follows Escape too soon would make it Alt.
				s.Press("Escape")
				s.Await("Escape", func() bool { return p.unread(s) != "" })
				return got + "Escape: " + p.typed(s)
			}
			p.Compare("what keys send", pressAll)
			p.reopen()
			p.Compare("what keys send in a new pane", pressAll)
		})
	}
}

func TestPastes(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	for _, mode := range []string{"\x1b[?2004h", "\x1b[?2004l"} {
		p.print(mode)
		texts := []string{"one\n\ttwo é 日本\n", strings.Repeat("a line of twenty: é\n", 10000)}
		if strings.HasSuffix(mode, "h") {
			texts = append(texts, "Ctrl-] is no key in here: \x1d")
		}
		for _, text := range texts {
			p.Compare(fmt.Sprintf("a paste after %q", mode), func(s *parity.Side) string {
				s.Paste(text)
				return p.typed(s)
			})
		}
	}
}

func TestMouse(t *testing.T) {
	t.Parallel()
	p := startProbe(t, parity.New(t, parity.Dark))
	use := func(s *parity.Side) string {
		// A drag, the wheel, a move, and the wheel with Ctrl in the last cell. What tmux makes of a second button depends on timing.
		s.Mouse("0;3;2M", "32;6;6M", "0;6;6m", "64;4;4M", "65;4;4M", "35;9;9M", "80;100;30M")
		return p.typed(s)
	}
	for _, modes := range []string{"1000", "1002", "1002;1005", "1000;1006", "1002;1006", "1003;1006"} {
		p.print("\x1b[?1000;1002;1003;1005;1006l\x1b[?" + modes + "h")
		p.Compare("what the mouse sends in modes "+modes, use)
	}
	p.reopen()
	p.Compare("what the mouse sends in a new pane", use)
}

func TestFocus(t *testing.T) {
	t.Parallel()
	pair := parity.New(t, parity.Dark)
	pair.Options = []string{"focus-events on"}
	p := startProbe(t, pair)
	for _, mode := range []string{"\x1b[?1004l", "\x1b[?1004h"} {
		p.print(mode)
		p.Each(func(s *parity.Side) { p.typed(s) })
		p.Compare(fmt.Sprintf("what a look at another window sends after %q", mode), func(s *parity.Side) string {
			s.Tmux("select-window", "-t", "first")
			s.Tmux("last-window")
			return p.typed(s)
		})
	}
}
