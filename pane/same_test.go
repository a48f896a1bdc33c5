package pane

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/screen"
)

// probe writes its questions, and then shows all that it receives.
func probe(questions string) Spec {
	return shell(`stty raw -echo; printf '` + questions + `\033[5n'; exec cat -uv`)
}

func (c child) awaitReceived(text string) {
	c.Helper()
	c.await(regexp.QuoteMeta(strings.ReplaceAll(text, "\x1b", "^[")))
}

func TestALaunchIsToldOfTheTerminalThatWasLearned(t *testing.T) {
	t.Parallel()
	memory := filepath.Join(t.TempDir(), "terminal")
	newPerson(t, themed(profile.Light, false), `"$0" learn "$1"; echo learned; read never`, memory).awaitOutput("learned")
	for theme, want := range map[string]string{"auto": "ffff/ffff/ffff\x1b\\\x1b[?997;2n", "dark": "0000/0000/0000\x1b\\\x1b[?997;1n"} {
		spec := probe(`\033[?u\033]11;?\033\\\033[?996n`)
		spec.Terminal = Terminal{Memory: memory, Theme: theme}
		c := start(t, spec)
		c.awaitReceived("\x1b[0n")
		equal(t, "the answers", strings.TrimSpace(c.screen()), strings.ReplaceAll("\x1b]11;rgb:"+want+"\x1b[0n", "\x1b", "^["))
	}
}

func TestLearningLeavesWhatWasTypedAhead(t *testing.T) {
	t.Parallel()
	for _, ahead := range []string{"the next command\n", "half a li"} {
		memory := filepath.Join(t.TempDir(), "terminal")
		p := newPerson(t, themed(profile.Light, false), `read first; "$0" learn "$1"; echo learned; read next; echo "got $next"; read never`, memory)
		p.press("first\n" + ahead)
		p.awaitOutput("learned")
		p.press("\n")
		p.awaitOutput("got " + strings.TrimSpace(ahead))
		equal(t, "it was asked", strings.Contains(p.output(), "\x1b]11;?"), false)
	}
}

func TestAChildFollowsTheColoursOfItsView(t *testing.T) {
	t.Parallel()
	c := start(t, probe(`\033[?2031h`))
	c.awaitReceived("\x1b[0n")
	p := c.openOn(themed(profile.Light, true))
	c.awaitReceived("\x1b[0n\x1b[?997;2n")
	p.with(func() { p.screen.SetTerminal(themed(profile.Dark, true)) })
	c.awaitReceived("\x1b[0n\x1b[?997;2n\x1b[?997;1n")
	p.press("x\x1d")
	p.awaitOutput("detached")
	c.awaitReceived("\x1b[0n\x1b[?997;2n\x1b[?997;1nx")
	p.awaitModes(func(m screen.Modes) bool { return m == screen.Modes{} })
}

func TestKittyKeysOnATerminalWithoutThem(t *testing.T) {
	t.Parallel()
	c := start(t, probe(`\033[?u\033[>1u`))
	c.awaitReceived("\x1b[?0u\x1b[0n")
	p := c.openOn(themed(profile.Dark, false))
	p.awaitModes(func(m screen.Modes) bool { return m.ModifyOtherKeys == 2 })
	p.press("a\x1b[27;2;13~\x03")
	c.awaitReceived("\x1b[0na\x1b[13;2u\x1b[99;5u")
	p.press("\x1b[27;5;93~")
	p.awaitOutput("detached")
}

func TestTranslationEndsOnBothScreens(t *testing.T) {
	t.Parallel()
	spec := shell(`stty -echo; printf '\033[?u'; for modes in '[>4;2m' '[?1049h' '[>4;0m' '[?1049l'; do printf "\033$modes"; echo "$modes"; read go; done`)
	spec.Terminal.Memory = filepath.Join(t.TempDir(), "terminal")
	profile.Memory(spec.Terminal.Memory).Keep(new(themed(profile.Dark, false)), 0)
	c := start(t, spec)
	c.await(">4;2m")
	p := c.openOn(themed(profile.Dark, true))
	for _, want := range []screen.Modes{{KittyFlags: 5, ModifyOtherKeys: 2}, {KittyFlags: 5, ModifyOtherKeys: 2, AltScreen: true}, {AltScreen: true}} {
		p.awaitModes(func(m screen.Modes) bool { m.ThemeReports = false; return m == want })
		c.press("Enter")
	}
	p.awaitModes(func(m screen.Modes) bool { return !m.AltScreen && m.KittyFlags == 0 })
}

func TestDetachingOnACyrillicLayout(t *testing.T) {
	t.Parallel()
	c := start(t, probe(`\033[>1u`))
	p := c.openOn(themed(profile.Dark, true))
	p.awaitModes(func(m screen.Modes) bool { return m.KittyFlags == 5 })
	p.press("\x1b[1089::99;5u\x1b[1098::93;5u")
	p.awaitOutput("detached")
	c.awaitReceived("\x1b[1089;5u")
}

func TestDetachingLeavesTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`printf '\033]9;4;1;30\a\033]12;red\a\033[38;2;255;0;0mred\n'; read go; printf '\033[3Jerased'; read never`))
	c.await("red")
	p := c.openOn(themed(profile.Dark, false))
	p.awaitOutput("\x1b[0;38;5;196mred")
	p.awaitOutput("\x1b]9;4;1;30")
	p.press("\r")
	p.awaitOutput("erased")
	p.press("\x1d")
	p.awaitOutput("\x1b]9;4;0\x1b\\\x1b]112\x1b\\")
	equal(t, "the scrollback was erased", strings.Contains(p.output(), "\x1b[3J"), false)
}

func TestCopiesReachTheClipboard(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("sixteen letters\n", 1<<16)
	copying := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a"
	c := start(t, shell(`echo ready; read go; printf '\033]52;c;YQ==\a\033]52;p;Yg==\a'; while read go; do cat copying; done`))
	c.check(os.WriteFile(filepath.Join(c.work, "copying"), []byte(copying), 0o600))
	p := c.openOn(themed(profile.Dark, false))
	p.awaitOutput("ready")
	p.press("\r")
	p.awaitOutput("\x1b]52;c;YQ==\a\x1b]52;p;Yg==\a")
	p.press("\r")
	p.awaitOutput(copying)

	m := c.view("open", 80, 24)
	m.await("ready")
	m.run("send", "Enter")
	eventually(t, "tmux has a buffer", func() bool { return m.run("list-buffers") != "" })
	equal(t, "the buffer is the text", m.run("show-buffer")+"\n" == text, true)
	equal(t, "copies to the other terminal", strings.Count(p.output(), "\x1b]52;"), 3)
}

func lineNumbers(from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprint(n))
	}
	return strings.Join(lines, "\n")
}

func (m tmux) awaitAllText(want string) {
	m.Helper()
	var all string
	defer func() {
		if m.Failed() {
			m.Logf("tmux has %d bytes: %.300q", len(all), all)
		}
	}()
	eventually(m, "the scrollback and the screen hold the text", func() bool {
		all = strings.TrimRight(m.run("capture-pane", "-pJ", "-S", "-"), " \n")
		return regexp.MustCompile(` +\n`).ReplaceAllString(all, "\n") == want
	})
}

func TestAViewHasTheChildsHistory(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 300)
	for _, verb := range []string{"pane", "open"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			c := start(t, shell(`stty -echo; echo `+long+`; seq 200; read go; seq 201 250; echo `+long+`
				while read word && [ "$word" ]; do echo $word; done; printf '\033[H\033[2J\033[3J'; seq 30; read never`))
			c.await("^200$")
			m, all := c.view(verb, 70, 12), long+"\n"+lineNumbers(1, 200)
			m.awaitAllText(all)
			m.run("send", "Enter")
			all += "\n" + lineNumbers(201, 250) + "\n" + long
			m.awaitAllText(all)
			for _, size := range [][2]int{{70, 30}, {150, 31}, {150, 8}, {60, 20}} {
				m.run("resize-window", "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
				eventually(t, "the screen follows", func() bool { return len(must(Picture(c.dir))) == size[1] })
				m.run("send", "resized", "Enter")
				all += "\nresized"
				m.awaitAllText(all)
			}
			if m.run("send", "Enter"); verb == "pane" {
				m.awaitAllText(lineNumbers(1, 30))
			} else {
				m.awaitAllText(all + "\n" + lineNumbers(1, 30))
			}
			c.view("open", 60, 20).awaitAllText(lineNumbers(1, 30))
		})
	}
}

func TestAViewThatFellBehindMissesNoHistory(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`stty -echo; echo 0; read go; for n in $(seq 500); do printf "%$((n/400*2000))s\r\033[K$n\n" "" | tr ' ' '\r'; done; read never`))
	m := c.view("open", 70, 12)
	m.await("^0$")
	m.run("send", "Enter")
	m.awaitAllText(lineNumbers(0, 500))
}

func TestColorTermIsTheCallers(t *testing.T) {
	t.Parallel()
	for env, want := range map[string]string{"TERM=xterm": "[]", "TERM=xterm COLORTERM=24bit": "[24bit]", "": "[truecolor]"} {
		spec := shell(`echo "[$COLORTERM]"`)
		spec.Env = strings.Fields(env)
		equal(t, env, start(t, spec).await(`\[`), want)
	}
}
