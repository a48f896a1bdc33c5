package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"
)

// load is what a child prints, and how it is known on the screen afterwards.
type load struct {
	path, ending string
	// logged is the output as a pty hands it over.
	logged []byte
}

// cursorQuery is answered only once all that came before it is on the screen.
const cursorQuery = "\x1b[6n"

// load repeats piece, which is given its number, up to a size.
func (s *site) load(size int, piece func(out []byte, n int) []byte) load {
	out := make([]byte, 0, size+64<<10)
	n := 0
	for ; len(out) < size; n++ {
		out = piece(out, n)
	}
	out = append(out, cursorQuery...)
	return load{path: s.file(out), ending: serial(n - 1), logged: bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))}
}

func serial(n int) string { return fmt.Sprintf("#%07d", n) }

func plainLine(out []byte, n int) []byte {
	return fmt.Appendf(out, "%s ok   example.com/module/package/sub%03d   0.123s   coverage: 81.5%% of lines\n", serial(n), n%997)
}

func redraw(out []byte, frame int) []byte {
	out = append(out, "\x1b[?25l"...)
	for y := range rows {
		out = fmt.Appendf(out, "\x1b[%d;1H\x1b[38;5;%dm│ %s \x1b[1;38;2;200;%d;90mworker-%02d\x1b[0m %s\x1b[7m %3d%% \x1b[0m\x1b[K",
			y+1, (frame+y)%256, serial(frame), y*6, y, strings.Repeat("running a step ", 4), frame%101)
	}
	return append(out, "\x1b[?25h"...)
}

func wideLine(out []byte, n int) []byte {
	return fmt.Appendf(out, "%s 端末の画面を描き直します。你好，世界！한국어 텍스트 😀🚀 done ✅ 👩\u200d💻 🇯🇵 ❤\ufe0f 漢字とかなの混じった文章\n", serial(n))
}

// printer is a child that prints a load on a signal, and signals when its terminal has taken it in.
type printer struct {
	command     []string
	start, done fifo
}

func (s *site) printer(l load, times int) printer {
	p := printer{start: s.fifo(), done: s.fifo()}
	p.command = s.script(`stty -echo -icanon; echo >%[2]s; read go <%[1]s
for i in $(seq %[4]d); do cat %[3]s; head -c 1 >/dev/null; done; echo >%[2]s; exec sleep 3600`, p.start, p.done, l.path, times)
	return p
}

func (p printer) print() time.Duration {
	p.done.receive()
	return timed(func() {
		p.start.send("")
		p.done.receive()
	})
}

// printIn leaves a child of that name with the load on its screen.
func (s *site) printIn(in screens, name string, l load, times int) time.Duration {
	p := s.printer(l, times)
	in.spawn(name, p.command...)
	took := p.print()
	expect(strings.Contains(in.screen(name), l.ending), "the screen of %s lacks %s", name, l.ending)
	return took
}

func measureOutput(s *site) {
	for _, kind := range []struct {
		title             string
		megabytes         int
		piece             func([]byte, int) []byte
		ofTmux, ofTheLoop float64
	}{
		{"100 MB of plain lines", 100, plainLine, 0.6, 1.25},
		{"50 MB of TUI redraws", 50, redraw, 0.33, noTarget},
		{"50 MB of CJK and emoji", 50, wideLine, 0.6, noTarget},
	} {
		l := s.load(kind.megabytes*s.size(1e6, 1e3), kind.piece)
		times := race(s.size(5, 1), s.outputToShepherd(l), s.outputToTmux(l), s.outputToFile(l))
		compare(kind.title, times[0], "tmux", times[1], kind.ofTmux)
		compare("", times[0], "pty to file", times[2], kind.ofTheLoop)
		check(os.Remove(l.path))
	}
}

func (s *site) outputToShepherd(l load) trial {
	// The default log_limit is 64 MiB, and an eighth of it is dropped at a time.
	const surelyKept = 56 << 20
	h := s.shepherd()
	return func() time.Duration {
		took := s.printIn(h, "printer", l, 1)
		log := h.run("logs", "printer")
		expect(len(log) >= min(len(l.logged), surelyKept) && bytes.HasSuffix(l.logged, []byte(log)), "the log is not the end of the output")
		h.run("close", "printer")
		h.run("clear", "--all")
		return took
	}
}

func (s *site) outputToTmux(l load) trial {
	t := s.tmux()
	return func() time.Duration {
		defer t.run("kill-window", "-t", ":printer")
		return s.printIn(t, "printer", l, 1)
	}
}

// outputToFile is the floor: cat reads the pty and appends to a file, until the child has gone.
func (s *site) outputToFile(l load) trial {
	shell, cat := s.program("sh"), s.program("cat")
	return func() time.Duration {
		start, ready := s.fifo(), s.fifo()
		child := s.terminal(shell.command("-c", fmt.Sprintf("echo >%s; read go <%s; exec cat %s", ready, start, l.path)))
		defer child.stop()
		log := must(os.Create(s.path("log")))
		defer func() { _, _ = log.Close(), os.Remove(log.Name()) }()
		reader := cat.command()
		reader.Stdin, reader.Stdout = child.File, log
		check(reader.Start())
		ready.receive()
		took := timed(func() {
			start.send("")
			_ = reader.Wait() // the end of a pty is an error
		})
		expect(must(log.Stat()).Size() == int64(len(l.logged)), "cat has not logged all the output")
		return took
	}
}
