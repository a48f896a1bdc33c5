package screen

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const patience = 30 * time.Second

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reference is a pane of a private tmux server, written to through its tty.
type reference struct {
	folder     string
	tty        *os.File
	cols, rows int
}

func startTmux(t *testing.T, cols, rows int) *reference {
	t.Helper()
	need(t, "tmux")
	ref := &reference{folder: t.TempDir(), cols: cols, rows: rows}
	name := ref.run(t, "new-session", "-d", "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows), "-P", "-F", "#{pane_tty}", "sleep", "600")
	t.Cleanup(func() { ref.run(t, "kill-server") })
	tty, err := os.OpenFile(strings.TrimSpace(name), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { tty.Close() })
	// tmux sets the tty up in the pane's process; only then may it be changed.
	for deadline := time.Now().Add(patience); ref.run(t, "display", "-p", "#{pane_current_command}") != "sleep\n"; {
		if time.Now().After(deadline) {
			t.Fatal("the tmux pane did not start")
		}
	}
	_, err = term.MakeRaw(int(tty.Fd()))
	must(t, err)
	ref.tty = tty
	return ref
}

func (ref *reference) run(t *testing.T, args ...string) string {
	t.Helper()
	// A relative socket path stays short whatever the folder is.
	tmux := exec.Command("tmux", append([]string{"-u", "-S", "./socket", "-f", os.DevNull}, args...)...)
	tmux.Dir = ref.folder
	tmux.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
	out, err := tmux.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

// show returns tmux's screen and cursor after the output.
func (ref *reference) show(t *testing.T, output string) string {
	t.Helper()
	// The answer to the last query proves that tmux has read everything.
	_, err := ref.tty.WriteString("\x1b[?1049l\x1bc\x1b7" + output + "\x1b[5n")
	must(t, err)
	answers := bufio.NewReader(ref.tty)
	for answer := ""; !strings.HasSuffix(answer, "\x1b[0n"); {
		answer, err = answers.ReadString('n')
		must(t, err)
	}
	cursor, capture, _ := strings.Cut(ref.run(t, "display", "-p", "#{cursor_x},#{cursor_y}", ";", "capture-pane", "-p", "-e", "-N"), "\n")
	capture = strings.ReplaceAll(strings.TrimSuffix(capture, "\n"), "\n", "\r\n")
	return inked(record(ref.cols, ref.rows, "\x1b)0"+capture)) + cursor
}

// inked is the picture without the painted blanks at the ends of rows, which
// capture-pane leaves out.
func inked(r *recorder) string {
	var out []byte
	for _, line := range r.lines {
		n := line.used
		for n > 0 && line.cells[n-1].glyph <= ' ' {
			n--
		}
		out = fmt.Appendf(out, "%q\n", look(line.cells[:n], line.clusters))
	}
	return string(out)
}

// compare checks that tmux shows what the model does: given the same output,
// and given a redraw halfway and what passes through after it.
func (ref *reference) compare(t *testing.T, output string) {
	t.Helper()
	half := len(output) / 2
	model := record(ref.cols, ref.rows, output[:half])
	viewed := model.WriteThrough(model.AppendRedraw(nil), []byte(output[half:]))
	ours := inked(model) + fmt.Sprintf("%d,%d", model.x, model.y)
	for _, sent := range []string{output, string(viewed)} {
		if theirs := ref.show(t, sent); theirs != ours {
			t.Fatalf("after %q tmux shows\n%s\nand the model\n%s", sent, theirs, ours)
		}
	}
}

func TestWrittenCasesMatchTmux(t *testing.T) {
	ref := startTmux(t, 20, 6)
	for _, output := range []string{
		"one\r\ntwo\r\nthree\r\nfour␛[2;4r␛[4H\n\nfive␛[2H␛M␛Msix",
		"one\r\ntwo\r\nthree\r\nfour␛[2H␛[2L␛[5H␛[M",
		"␛[2;5r␛[?6hhome␛[9;3Hlast␛[?6lout",
		"abcdefgh␛[3G␛[44m␛[2@␛[8G␛[P␛[1G␛[X",
		"abcdefgh\r␛[4hXY␛[4lZ",
		"a\tb␛[3g␛[5G␛H\r\n\tc\td",
		"-␛[7b+",
		"␛(0lqqk␛(B ok ␛)0\x0ex\x0f",
		"␛[31m␛[2;3H␛7␛[m␛[5;5Ha␛8b",
		"shell␛[?1049h␛[Heditor",
		"␛[32mshell␛[?1049h␛[m␛[Heditor␛[?1049l$",
		"␛[?7l0123456789012345678901234␛[?7h",
		"␛[4:3;58;2;1;2;3mcurly␛[59;21mdouble",
		"日本語のテキストは二十桁で折り返す\r\nx世界世界世界世界世界",
		"e\u0301a\u0308\u0304 😀 한글 ✳",
		"␛]0;✳ Claude Code\aafter",
	} {
		ref.compare(t, visible.Replace(output))
	}
}

func TestRandomOutputMatchesTmux(t *testing.T) {
	ref := startTmux(t, 30, 8)
	common := slices.Concat(words, words, words, styles, motions, erasures)
	for name, pieces := range map[string]vocabulary{
		"regions": append(slices.Clip(common), "\x1b[2;6r", "\x1b[4;8r", "\x1b[1;5r", "\x1b[r", "\x1b7", "\x1b8", "\x1b[5H\x1b[%nL", "\x1b[5H\x1b[%nM"),
		"editing": append(slices.Clip(common), "\x1b[5G\x1b[%n@", "-\x1b[%nb", "\r\x1bH", "\x1b[%nC\x1bH", "\x1b[g", "\x1b(0lqk\x1b(B"),
		"wide":    slices.Concat(styles, vocabulary{"世界", "한글 텍스트", "😀", "e\u0301", "word ", "\r\n", "\r\x1b[K"}),
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range 25 {
				ref.compare(t, pieces.stream(seeded(seed), 150))
			}
		})
	}
}

func TestHistoryMatchesTmux(t *testing.T) {
	ref := startTmux(t, 20, 4)
	output := visible.Replace("1\r\n␛[31m2␛[m\r\n3\r\n4\r\n5\r\n6␛[H␛[2J␛[1;2ra\r\nb\r\nc␛[r␛[S␛[?1049hx\n\n\n\n␛[2J␛[?1049l")
	ref.show(t, output)
	ours := strings.Join(record(20, 4, output).history, "\n") + "\n"
	expect(t, "history", string(Plain(nil, []byte(ours))), ref.run(t, "capture-pane", "-p", "-S", "-", "-E", "-1"))
}

func TestRedrawSetsAndReleaseUndoesModesInTmux(t *testing.T) {
	ref := startTmux(t, 20, 6)
	modes := func(output string) string {
		return ref.show(t, output) + ref.run(t, "display", "-p",
			" #{alternate_on} #{cursor_flag} #{insert_flag} #{keypad_cursor_flag} #{keypad_flag} #{wrap_flag}"+
				" #{mouse_button_flag} #{mouse_sgr_flag} #{scroll_region_upper} #{scroll_region_lower}")
	}
	const shell = "one\r\n$ "
	for _, screen := range []string{"\x1b[?1049h", ""} {
		output := shell + screen + visible.Replace("␛[?1;1002;1006h␛[?7;25l␛[4h␛=␛[2;4r␛[2;3H␛[41m")
		model := record(20, 6, output)
		redraw := model.AppendRedraw(nil)
		expect(t, "redrawn", modes(string(redraw)), modes(output))
		expect(t, "released", modes(string(AppendRelease(redraw))+"x"), modes(shell+"x"))
	}
}

// session is a real program on a pty, whose queries the model answers.
type session struct {
	*recorder
	pty    *os.File
	output []byte
}

func (s *session) typeAndAwait(t *testing.T, keys, text string) {
	t.Helper()
	_, err := s.pty.WriteString(keys)
	must(t, err)
	read := make([]byte, 4096)
	for !strings.Contains(string(Plain(nil, []byte(s.text()))), text) {
		n, err := s.pty.Read(read)
		if err != nil {
			t.Fatalf("waiting for %q: %v\n%s", text, err, s.picture())
		}
		s.output = append(s.output, read[:n]...)
		s.Write(read[:n])
		_, err = s.pty.WriteString(strings.Join(s.answers, ""))
		must(t, err)
		s.answers = nil
	}
}

// settled is the output so far, without a sequence that a read cut short.
func (s *session) settled() string {
	output := string(s.output)
	for record(1, 1, output).parser.state != inText {
		output = output[:len(output)-1]
	}
	return output
}

func TestRealProgramsMatchTmux(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sample.go")
	var source []byte
	for i := range 200 {
		source = fmt.Appendf(source, "func f%03d() string {\treturn \"世界 é\" } // %s\n", i, strings.Repeat("long ", i%20))
	}
	must(t, os.WriteFile(file, source, 0o600))

	type step struct{ keys, text string }
	for _, c := range []struct {
		command []string
		steps   []step
	}{
		{[]string{"vim", "--clean", "-n", "-c", "set number cursorline", file}, []step{
			{"", "f005"}, {"100G", "f099"}, {"\x05\x05\x19ddOinserted\x1b", "inserted"}, {":vsplit\rG", "f199"},
		}},
		{[]string{"less", "-N", file}, []step{{"", "f005"}, {"/f120\r", "f125"}, {"kkk", "f119"}, {"G", "(END)"}}},
	} {
		t.Run(c.command[0], func(t *testing.T) {
			need(t, c.command[0])
			ref := startTmux(t, 80, 24)
			program := exec.Command(c.command[0], c.command[1:]...)
			program.Env = []string{"TERM=xterm-256color", "LC_ALL=C.UTF-8", "HOME=" + t.TempDir()}
			master, err := pty.StartWithSize(program, &pty.Winsize{Cols: 80, Rows: 24})
			must(t, err)
			giveUp := time.AfterFunc(patience, func() { _ = program.Process.Kill() })
			t.Cleanup(func() {
				giveUp.Reset(0)
				master.Close()
				_ = program.Wait()
			})
			s := &session{recorder: record(80, 24, ""), pty: master}
			for _, step := range c.steps {
				s.typeAndAwait(t, step.keys, step.text)
				ref.compare(t, s.settled())
			}
		})
	}
}
