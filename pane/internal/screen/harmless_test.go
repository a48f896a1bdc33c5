package screen

import (
	"bytes"
	"regexp"
	"testing"
)

type silentHost struct{ answered bool }

func (h *silentHost) Answer([]byte)          { h.answered = true }
func (*silentHost) ScrolledOff([]byte, bool) {}
func (*silentHost) StatusReport([]byte)      {}
func (*silentHost) Copied([]byte)            {}
func (*silentHost) HistoryErased()           {}

func FuzzHarmless(f *testing.F) {
	for _, seed := range []string{
		"plain 世界 👩‍🎨\r\n\b\t\a\x1b[1;4:3;38;2;1;2;3;58;5;9mstyled\x1b[m\x1b[2J\x1b[K\x1b[3;4H\x1b[2A\x1b[3P\x1b[2@\x1b[L\x1b[S\x1b[2;5r\x1bM\x1b[4h\x1b[5b",
		"\x1b[?1049h\x1b[?1;7;25;1000;1002;1006;1004;2004;2026h\x1b[>5u\x1b[>4;2m\x1b[3 q\x1b=\x1b[!p\x1bc",
		"\x1b]0;title\a\x1b]8;id=1;https://example.org\x1b\\link\x1b]8;;\x1b\\\x1b]9;4;1;50\a\x1b]9;note\a\x1b]133;A\a\x1b]777;notify;a;b\a\x1b]12;red\a\x1b]112\a",
		"\x1b[6n\x1b[c\x1b[?u\x1b]11;?\a\x1b]12;?\a\x1b]4;1;?\a\x1bP+q544e\x1b\\\x1b[18t\x1b[?25$p\x1b\x1b[6n\x1b[\x1b[m6n\x1b]52;c;?\a",
	} {
		f.Add([]byte(seed))
	}
	folders := regexp.MustCompile("\x1b]7;")
	f.Fuzz(func(t *testing.T, output []byte) {
		// It takes nothing from an honest holder, but for the folder.
		s := New(20, 6, &silentHost{})
		honest := s.AppendRedraw(s.WriteThrough(nil, output))
		if kept := HarmlessView(honest); !bytes.Equal(kept, honest) && !folders.Match(honest) {
			t.Errorf("of %q it kept %q", honest, kept)
		}
		for y := range 6 {
			if row, _ := s.AppendRow(nil, y); !bytes.Equal(Plain(nil, HarmlessRows(row)), Plain(nil, row)) {
				t.Errorf("of the row %q it kept %q", row, HarmlessRows(row))
			}
		}
		// What it lets through asks a terminal nothing.
		terminal := &silentHost{}
		if New(20, 6, terminal).Write(HarmlessView(output)); terminal.answered {
			t.Errorf("%q has a query", HarmlessView(output))
		}
	})
}
