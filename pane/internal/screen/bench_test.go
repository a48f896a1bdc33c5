package screen

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

type discard struct{}

func (discard) Answer([]byte)            {}
func (discard) Copied([]byte)            {}
func (discard) HistoryErased()           {}
func (discard) ScrolledOff([]byte, bool) {}
func (discard) StatusReport([]byte)      {}

func plainLines() (out []byte) {
	for i := range 2000 {
		out = fmt.Appendf(out, "%06d the quick brown fox jumps over the lazy dog, and compiles package %d\r\n", i, i*7)
	}
	return out
}

func redraws() (out []byte) {
	for frame := range 40 {
		out = append(out, "\x1b[?2026h\x1b[?25l"...)
		for y := range 40 {
			out = fmt.Appendf(out, "\x1b[%d;1H\x1b[38;5;%dm│ %5d \x1b[1;38;2;200;%d;90mworker-%02d\x1b[0m %s\x1b[7m %3d%% \x1b[0m\x1b[K",
				y+1, frame+y, frame*y, y*6, y, strings.Repeat("running a step ", 4), frame)
		}
		out = append(out, "\x1b[?25h\x1b[?2026l"...)
	}
	return out
}

func wideText() []byte {
	return bytes.Repeat([]byte("端末の画面を描き直します。你好，世界！한국어 텍스트 😀🚀 done ✅ 👩\u200d💻 🇯🇵 ❤\ufe0f 漢字とかなの混じった文章\r\n"), 1000)
}

func BenchmarkWrite(b *testing.B) {
	for _, load := range []struct {
		name   string
		output []byte
	}{{"plain", plainLines()}, {"redraws", redraws()}, {"wide", wideText()}} {
		reads := slices.Collect(slices.Chunk(load.output, 4096))
		run := func(name string, write func(*Screen, []byte)) {
			b.Run(name, func(b *testing.B) {
				s := New(120, 40, discard{})
				b.SetBytes(int64(len(load.output)))
				b.ReportAllocs()
				for b.Loop() {
					for _, read := range reads {
						write(s, read)
					}
				}
			})
		}
		var sent []byte
		run(load.name, (*Screen).Write)
		run(load.name+"-viewed", func(s *Screen, p []byte) { sent = s.WriteThrough(sent[:0], p) })
	}
}

func TestSteadyOutputAllocatesNothing(t *testing.T) {
	output := slices.Concat(plainLines(), redraws(), wideText(), []byte(steady.stream(seeded(1), 5000)))
	s := New(120, 40, discard{})
	var sent []byte
	write := func() { sent = s.WriteThrough(sent[:0], output) }
	for range 3 {
		write()
	}
	expect(t, "allocations", testing.AllocsPerRun(3, write), 0)
}

func TestFloodsTakeBoundedMemory(t *testing.T) {
	for _, flood := range []struct{ start, piece string }{
		{"\x1b]0;", "title"}, {"\x1bP", "data"}, {"\x1b[", "1;"}, {"e", "\u0301"},
		{"", "\re\u0301\u0302"}, {"", "\x1b[>1u\x1b]0;title\a\x1b[22t"},
	} {
		s := New(120, 40, discard{})
		s.Write([]byte(flood.start))
		output := bytes.Repeat([]byte(flood.piece), 2*maxOSC/len(flood.piece))
		allocated := func() uint64 {
			for range 3 {
				s.Write(output)
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			return stats.TotalAlloc
		}
		// The count is the whole process's, and the runtime itself allocates a little now and then.
		if before, after := allocated(), allocated(); after-before > 8<<10 {
			t.Errorf("more %q took %d bytes", flood.piece, after-before)
		}
	}
}
