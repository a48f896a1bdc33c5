// Package parity runs a program twice, directly in tmux and in a Shepherd pane,
// does the same to both, and fails a test on any difference that is not in the
// table of known ones.
//
// Each side has its own server of the tmux on PATH, with default settings but
// for "extended-keys on" from 3.5 on. A client is attached to it, on a pty whose
// far end plays the person's terminal.
package parity

import (
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"shepherd/internal/testing/rig"
)

var patience = flag.Duration("parity.patience", rig.Patience, "how long the two sides may take to agree")

// A Pair is the two sides of a comparison. They share a working folder.
type Pair struct {
	*rig.Rig
	Direct, Shepherd *Side
	Theme            Theme
	// Cols and Rows are the size of the panes at the start.
	Cols, Rows int
	// KnownPalette has Start open another pane first, as only a pane asks tmux for the palette.
	KnownPalette bool
	// Options are added to tmux's settings by Start, such as "set-clipboard on".
	Options []string

	t       *testing.T
	known   []*allowance
	ignored []*regexp.Regexp
}

// New returns a pair that is taken down when the test ends.
func New(t *testing.T, theme Theme) *Pair {
	rig.Need(t, "tmux")
	r := rig.New(t)
	p := &Pair{Rig: r, Cols: 100, Rows: 30, t: t, Theme: theme, known: allowancesFor(t.Name())}
	p.Direct, p.Shepherd = newSide(t, r, "directly in tmux", "a"), newSide(t, r, "in a Shepherd pane", "b")
	t.Cleanup(func() {
		for _, a := range p.known {
			if !a.used && !t.Failed() && !t.Skipped() {
				t.Errorf("%q no longer shows here as %s; take it out of known.go and the docs", a.name, a.pattern)
			}
		}
	})
	return p
}

// EachTheme runs a test on a light and on a dark terminal.
func EachTheme(t *testing.T, test func(*testing.T, *Pair)) {
	for _, theme := range []Theme{Light, Dark} {
		t.Run(theme.Name, func(t *testing.T) {
			t.Parallel()
			test(t, New(t, theme))
		})
	}
}

// Start runs a program on both sides, in a window that the person looks at.
func (p *Pair) Start(program ...string) {
	p.Each(func(s *Side) { s.attach(p.Theme, p.Cols, p.Rows, p.Options) })
	if p.KnownPalette && ModernTmux() {
		p.Shepherd.learnPalette()
	}
	// Through env, as tmux would give a lone word to the shell.
	p.Direct.Tmux(slices.Concat([]string{"new-window", "-n", child, "-c", p.Dir, "env"}, program)...)
	p.Shepherd.runAndOpen(fmt.Sprintf(`shepherd spawn %s --in tmux --size %dx%d -- "$@"`, child, p.Cols, p.Rows), program...)
}

// Reopen detaches from the Shepherd pane, and gives the child a new one.
func (p *Pair) Reopen() {
	p.Shepherd.Press("C-]")
	p.Shepherd.awaitWindow("first")
	p.Shepherd.runAndOpen("true")
}

// Each does the same on both sides.
func (p *Pair) Each(do func(*Side)) {
	p.t.Helper()
	do(p.Direct)
	do(p.Shepherd)
}

// Type is Side.Type on both sides.
func (p *Pair) Type(text string) { p.Each(func(s *Side) { s.Type(text) }) }

// Press is Side.Press on both sides.
func (p *Pair) Press(keys ...string) { p.Each(func(s *Side) { s.Press(keys...) }) }

// Paste is Side.Paste on both sides.
func (p *Pair) Paste(text string) { p.Each(func(s *Side) { s.Paste(text) }) }

// Mouse is Side.Mouse on both sides.
func (p *Pair) Mouse(reports ...string) { p.Each(func(s *Side) { s.Mouse(reports...) }) }

// Resize is Side.Resize on both sides.
func (p *Pair) Resize(cols, rows int) { p.Each(func(s *Side) { s.Resize(cols, rows) }) }

// See is Side.See on both sides.
func (p *Pair) See(pattern string) {
	p.t.Helper()
	p.Direct.See(pattern)
	p.Shepherd.See(pattern)
}

// Ignore leaves out of all comparisons what differs between any two runs, such as a time.
func (p *Pair) Ignore(patterns ...string) {
	for _, pattern := range patterns {
		p.ignored = append(p.ignored, regexp.MustCompile("(?m)"+pattern))
	}
}

// SameScreen waits until both screens match pattern, and then until they are the same.
func (p *Pair) SameScreen(pattern string) {
	p.t.Helper()
	p.See(pattern)
	p.Same("the screen with "+pattern, (*Side).Screen)
}

// Same waits until something that may still be changing is the same on both sides.
func (p *Pair) Same(what string, observe func(*Side) string) {
	p.t.Helper()
	var direct, shepherd string
	limit := *patience
	if p.t.Failed() {
		limit = time.Second // the first difference is likely to stay
	}
	eventually(limit, func() bool {
		direct, shepherd = observe(p.Direct), observe(p.Shepherd)
		return p.comparable(direct) == p.comparable(shepherd)
	})
	p.judge(what, direct, shepherd)
}

// Compare does something once on each side, and compares the results.
func (p *Pair) Compare(what string, do func(*Side) string) {
	p.t.Helper()
	p.judge(what, do(p.Direct), do(p.Shepherd))
}

func (p *Pair) judge(what, direct, shepherd string) {
	p.t.Helper()
	for _, a := range p.known {
		a.used = a.used || !slices.Equal(a.pattern.FindAllString(direct, -1), a.pattern.FindAllString(shepherd, -1))
	}
	if changes := diff.Diff(p.Direct.name, []byte(p.comparable(direct)+"\n"), p.Shepherd.name, []byte(p.comparable(shepherd)+"\n")); changes != nil {
		p.t.Errorf("%s differs on tmux %s:\n%s", what, tmuxVersion(), changes)
	}
}

func (p *Pair) comparable(text string) string {
	text = strings.NewReplacer(p.Direct.Home, "HOME", p.Shepherd.Home, "HOME").Replace(text)
	for _, a := range p.known {
		text = a.pattern.ReplaceAllString(text, "")
	}
	for _, pattern := range p.ignored {
		text = pattern.ReplaceAllString(text, "")
	}
	return text
}

// eventually polls, since tmux has no event for most of what is compared.
func eventually(limit time.Duration, holds func() bool) bool {
	giveUp := time.Now().Add(limit)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(giveUp) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

var tmuxVersion = sync.OnceValue(func() string {
	version, _ := exec.Command("tmux", "-V").Output()
	return regexp.MustCompile(`\d+\.\d+\w*`).FindString(string(version))
})

// ModernTmux tells tmux 3.6a, which asks its terminal for colours and extended keys, from 3.3a.
func ModernTmux() bool {
	var major, minor int
	_, _ = fmt.Sscanf(tmuxVersion(), "%d.%d", &major, &minor)
	return major > 3 || minor >= 5
}
