//go:build agents

package agents_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/testing/parity"
	"shepherd/internal/testing/rig"
)

const lastWords = "The end"

const formattedAnswer = `
on first line
  say Some **bold** text, ` + "`code`" + `, 日本語 and [a link](https://example.com/page). ` + lastWords + "."

// A manner is what the comparison must know of an agent.
type manner struct {
	args []string
	// ready shows once it takes keys.
	ready string
	// copyMenu shows if /copy first asks what to copy.
	copyMenu string
	// plainKeys means that Shift-Enter is Enter to it, even directly in tmux.
	plainKeys bool
	// unreliable means that on a busy machine it may drop an Enter that follows other keys, or lose a copy.
	unreliable bool
	// varies is what differs between any two runs.
	varies []string
	// narrowed shows once the conversation is laid out for 90 columns, if a resize can leave it at the old width.
	narrowed string
}

var manners = map[harness.Name]manner{
	harness.Pi:     {ready: `scripted`},
	harness.Claude: {ready: `for shortcuts`, args: []string{"--settings", `{"theme": "auto"}`}, varies: []string{`✻ .*`}},
	// Its own daemon would outlive the test.
	harness.Codex:    {ready: `scripted.*·`, args: []string{"--no-daemon"}, copyMenu: `enter copy`, varies: []string{`Worked for .*`, `· ‹[^›]*›first line\s+(‹[^›]*›)?second é`}},
	harness.OpenCode: {ready: `Ask anything`, varies: []string{`Ask anything.*`, ` · [\d.]+m?s *`}},
	harness.Copilot:  {ready: `commands`, varies: []string{`^.*Tip: .*\n.*\n(?: {4,}.*\n)*`, `\d\d:\d\d`}, narrowed: "Token estimates\n   will use"},
	harness.Gemini:   {ready: `Type your message`, plainKeys: true, unreliable: true, varies: []string{`^.*Initializing.*`}},
}

// insist takes a step each second until it has had its effect.
func insist(s *parity.Side, what string, done func() bool, step func()) {
	var last time.Time
	s.Await(what, func() bool {
		if done() {
			return true
		}
		if time.Since(last) > time.Second {
			step()
			last = time.Now()
		}
		return false
	})
}

// send submits the prompt, and waits for the answer.
func (m manner) send(s *parity.Side) {
	if m.unreliable {
		insist(s, "the answer", func() bool { return strings.Contains(s.Lines(), lastWords) }, func() { s.Press("Enter") })
	} else {
		s.Press("Enter")
	}
}

// narrow resizes to 90 columns, and by way of 95 again until the conversation follows.
// Copilot can keep the old width if it draws just as the size changes, directly in tmux too.
func (m manner) narrow(s *parity.Side) {
	steps := 0
	insist(s, "the narrower conversation", func() bool {
		return steps%2 == 1 && strings.Contains(s.Tmux("capture-pane", "-p"), m.narrowed)
	}, func() {
		s.Resize(90+steps%2*5, 50)
		steps++
	})
}

// copyAnswer runs /copy. Only an unreliable agent is held to done.
func (m manner) copyAnswer(s *parity.Side, done func() bool) {
	if m.unreliable {
		insist(s, "the copy", done, func() {
			if strings.Contains(s.Tmux("capture-pane", "-p"), m.ready) {
				s.Type("/copy")
			} else {
				s.Press("Enter")
			}
		})
		return
	}
	s.Type("/copy")
	s.See(commandInPrompt("/copy"))
	s.See(`(?i)copy.* (last|session)`)
	s.Press("Enter")
	if m.copyMenu != "" {
		s.See(m.copyMenu)
		s.Press("Enter")
	}
}

func TestSameAsInTmux(t *testing.T) {
	for _, name := range everyAgent() {
		t.Run(string(name), func(t *testing.T) {
			parity.EachTheme(t, func(t *testing.T, p *parity.Pair) { compareAgent(t, p, name) })
		})
	}
}

func compareAgent(t *testing.T, p *parity.Pair, name harness.Name) {
	model, err := agents.StartModel(formattedAnswer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	p.Each(func(s *parity.Side) {
		env, err := model.Home(s.Home, p.Dir)
		if err != nil {
			t.Fatal(err)
		}
		// No two runs of Codex show the same frame of its logo.
		p.Exec("sed", "-i", "1i tui.animations = false", s.Home+"/.codex/config.toml")
		path, _ := launch.Words(env).Lookup("PATH")
		s.Env = launch.Words(s.Env).With(append(env, "PATH="+filepath.Dir(rig.Exe())+":"+path,
			// With no display, the person has come over ssh, and the clipboard is their terminal's.
			"SSH_CONNECTION=127.0.0.1 50000 127.0.0.1 22",
			// Else Claude Code keeps to 256 colours in tmux, and leaves what it copies in /tmp.
			"CLAUDE_CODE_TMUX_TRUECOLOR=1", "CLAUDE_CODE_TMPDIR="+s.Home)...)
	})
	manner := manners[name]
	// Lines that only one side has move the empty ones.
	p.Ignore(append(manner.varies, `^\n`)...)
	// Codex asks tmux for this option, and does without the mouse if it is off and the answer comes in time.
	p.Options = []string{"mouse on"}
	p.Rows, p.KnownPalette = 50, true
	p.Start(append([]string{string(name)}, manner.args...)...)
	p.SameScreen(manner.ready)

	p.Type("first line")
	p.See("first line")
	p.Each(func(s *parity.Side) {
		// An agent that finds tmux slow to answer asks it for no extended keys. The pane has no such excuse.
		if parity.ModernTmux() && !manner.plainKeys && (s == p.Shepherd || s.Format("#{pane_key_mode}") != "VT10x") {
			s.Press("S-Enter")
		} else {
			s.Press("C-j")
		}
	})
	p.Paste("second é")
	p.SameScreen(`first line.*\n.*second é`)
	p.Each(manner.send)
	p.SameScreen(lastWords)
	p.Reopen()
	p.SameScreen(lastWords)
	p.Each(manner.narrow)
	p.SameScreen(lastWords)

	copied := func() bool { return strings.Contains(p.Shepherd.Clipboard(), lastWords) }
	manner.copyAnswer(p.Direct, func() bool { return strings.Contains(p.Direct.Lines(), "copied") })
	manner.copyAnswer(p.Shepherd, copied)
	p.Shepherd.Await("the copy", copied)
	p.Same("what is copied", (*parity.Side).Copied)
}
