package pane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

// tmux is a private server, whose one pane is the person's terminal.
type tmux struct {
	testing.TB
	socket string
}

func newTmux(t testing.TB) tmux {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") == "" {
		t.Skip("tmux is not installed")
	}
	dir := must(os.MkdirTemp("", "tmux")) //nolint:usetesting // the test's own folder is too long for a socket
	m := tmux{t, filepath.Join(dir, "socket")}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", m.socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	return m
}

func (m tmux) run(args ...string) string {
	m.Helper()
	output, err := exec.Command("tmux", append([]string{"-u", "-S", m.socket, "-f", "/dev/null"}, args...)...).CombinedOutput()
	if err != nil {
		m.Fatalf("tmux %q: %v: %s", args, err, output)
	}
	return strings.TrimSuffix(string(output), "\n")
}

// view runs a view in tmux, and afterwards says whether the terminal's settings are as they were.
func (c child) view(verb string, cols, rows int) tmux {
	m := newTmux(c.TB)
	m.run("new", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "sh", "-c", `
		before=$(stty -g); sh -c 'echo $$ >"$0"; exec "$@"' "$3" "$0" "$1" "$2"; status=$?
		[ "$before" = "$(stty -g)" ] && echo "restored $status"; read never`, self(), verb, c.dir, m.socket+".pid")
	return m
}

func (m tmux) await(pattern string) {
	m.Helper()
	var shown string
	defer func() {
		if m.Failed() {
			m.Logf("tmux shows:\n%s", shown)
		}
	}()
	eventually(m, "tmux shows "+pattern, func() bool {
		shown = m.run("capture-pane", "-p")
		return regexp.MustCompile("(?m)" + pattern).MatchString(shown)
	})
}

func (m tmux) modes() string {
	return m.run("display", "-p", "alt#{alternate_on} mouse#{mouse_any_flag} keys#{keypad_cursor_flag} cursor#{cursor_flag} wrap#{wrap_flag}")
}

func (m tmux) awaitRestored(status int) {
	m.Helper()
	m.await(fmt.Sprintf("^restored %d$", status))
	equal(m, "modes", m.modes(), "alt0 mouse0 keys0 cursor1 wrap1")
}

func (m tmux) signalView(signal syscall.Signal) {
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(m.socket + ".pid"))))))
	equal(m, "signalling the view", syscall.Kill(pid, signal), nil)
}

func TestOpenTypesAndFollowsTheSize(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`printf '\033[31mearlier\033[m\n'; while read line; do echo "$line is $(stty size)"; done`))
	m := c.view("open", 70, 12)
	m.await("^earlier$")
	equal(t, "colour", strings.Contains(m.run("capture-pane", "-pe"), "\x1b[31mearlier"), true)
	m.run("send", "size")
	c.awaitStatus(func(s Status) bool { return s.UnsentLine })
	m.run("send", "Enter")
	m.await("^size is 12 70$")

	small := c.view("open", 30, 5)
	small.await("size is 12 70")
	small.run("send", "small", "Enter")
	m.await("^small is 5 30$")
	m.run("resize-window", "-x", "50", "-y", "9")
	eventually(t, "the screen follows", func() bool { return len(must(Picture(c.dir))) == 9 })
	m.run("send", "C-]")
	m.awaitRestored(0)
	eventually(t, "the view that is left has its size", func() bool { return len(must(Picture(c.dir))) == 5 })
}

func TestOpenLeavesTheLastScreenOfAChildThatWasGoneAlready(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo no such flag; echo see the help; exit 3`))
	c.await("see the help")
	eventually(t, "the holder has left", func() bool { return !folder.Dir(c.dir).Held() })
	m := c.view("open", 70, 12)
	m.awaitRestored(1)
	m.await(`\Ano such flag\nsee the help\nerror`)
}

func TestViewsRestoreTheTerminalHoweverTheyEnd(t *testing.T) {
	t.Parallel()
	keys := func(text string) func(child, tmux) { return func(_ child, m tmux) { m.run("send", "-l", text) } }
	terminate := func(_ child, m tmux) { m.signalView(syscall.SIGTERM) }
	for name, test := range map[string]struct {
		end    func(child, tmux)
		status int
	}{
		"open kitty key":       {end: keys("\x1b[93;5u")},
		"open modifyOtherKeys": {end: keys("\x1b[27;5;93~")},
		"open signal":          {end: terminate},
		"open child ends":      {func(c child, _ tmux) { c.press("Enter") }, 1},
		"open holder dies":     {func(c child, _ tmux) { c.check(syscall.Kill(c.awaitPID("holder"), syscall.SIGKILL)) }, 1},
		"attach q":             {end: keys("q")},
		"attach signal":        {end: terminate},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, shell(`printf '\033[?1049h\033[?1h\033[?1002h\033[?25l'; echo holder $PPID; read line`))
			verb := strings.Fields(name)[0]
			m := c.view(verb, 100, 12)
			m.await("^holder")
			if verb == "open" {
				eventually(t, "the modes are set", func() bool { return m.modes() == "alt1 mouse1 keys1 cursor0 wrap1" })
			}
			test.end(c, m)
			m.awaitRestored(test.status)
		})
	}
}

func TestAttachScrollsAndNeverTypes(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`seq 1 300; read line; seq 301 400; printf '\033[32mgot [%s]\033[m' "$line"`))
	m, other := c.view("attach", 100, 11), c.view("attach", 60, 50)
	m.await(`\A scout · idle .*read-only.*open.*q leaves\n292\n(.*\n){7}300$`)
	m.run("send", "x", "PageUp", "Up")
	m.await(`\A.*history.*\n281\n`)
	m.run("send", "-l", "\x1b[<64;1;1M")
	m.await(`\A.*\n278\n`)
	equal(t, "the child's rows", len(must(Picture(c.dir))), protocol.DefaultRows)

	c.press("Enter")
	other.await(`^got \[\]$`)
	equal(t, "colour", strings.Contains(other.run("capture-pane", "-pe"), "\x1b[32mgot"), true)
	m.run("send", "Down")
	m.await(`\A.*\n279\n`)
	m.run("send", "Home")
	m.await(`\A.*history 0%.*\n1\n2\n`)
	m.run("send", "End")
	m.await(`^400\ngot \[\]\z`)

	c.awaitHolderGone()
	late := c.view("attach", 40, 5)
	late.await(`^400\ngot \[\]\z`)
	late.run("send", "PageUp", "PageDown", "Up")
	late.await(`^400\z`)
}

func TestAttachKeepsTheCursorInANarrowTerminal(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`printf 'left%90s' 'right: '; read never`))
	m := c.view("attach", 40, 6)
	m.await("right:")
	m.run("send", "-N", "20", "Left")
	m.await("^left")
}

func TestAttachLeavesNoReader(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`read never`))
	person, terminal, err := pty.Open()
	c.check(err)
	defer person.Close()
	defer terminal.Close()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = person.Read(make([]byte, 1))
		cancel()
	}()
	failsAs(t, Attach(ctx, c.dir, terminal, terminal, nil), context.Canceled)
	must(person.WriteString("mine\n"))
	line := make([]byte, 10)
	equal(t, "the next line", string(line[:must(terminal.Read(line))]), "mine\n")
}

func TestStalledViewHoldsNothingUpAndCatchesUp(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`read go; seq 1 300000; echo flooded; read never`))
	stalled := must(client.Dial(context.Background(), folder.Dir(c.dir), protocol.Request{Op: protocol.OpView, Size: protocol.Size{Cols: protocol.DefaultCols, Rows: protocol.DefaultRows}}))
	defer stalled.Close()
	terminal := screen.New(protocol.DefaultCols, protocol.DefaultRows, picture.NopHost{})
	terminal.Write(must(stalled.Receive(protocol.KindData)))
	c.press("Enter")
	eventually(t, "the flood is over", func() bool { return must(LastLine(c.dir)) == "flooded" })
	received := 0
	for want := string(must(client.Snapshot(t.Context(), folder.Dir(c.dir))).Text); string(picture.AppendRows(nil, terminal)) != want; {
		output := must(stalled.Receive(protocol.KindData))
		terminal.Write(output)
		received += len(output)
	}
	if received > 1<<20 {
		t.Errorf("%d bytes were kept for the view", received)
	}
}
