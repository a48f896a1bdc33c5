package dashboard

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestFindDialog(t *testing.T) {
	for name, c := range map[string]struct {
		screen, starts string
		choices        int
	}{
		"below a rule":    {"● Plan\n  1. read\n  2. write\n────\n Bash command\n╌╌╌\n │ make\n╌╌╌\n Proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel\n", " Bash command", 2},
		"indented":        {"• Running\n\n  Run this?\n  $ make\n› 1. Yes (y)\n  2. Always (p)\n  3. No (esc)\n", "  Run this?", 3},
		"in a box":        {"> go\n╭────╮\n│ Shell make │\n│      │\n│ ● 1. Once │\n│   2. No │\n╰────╯\n", " Shell make", 2},
		"in columns":      {"Pick\n1) a\t3) c\n2) b\t4) d\n#? ", "Pick", 4},
		"version numbers": {"from 1.1. to 1.2. now\nGo on? [y/N] ", "from 1.1. to 1.2. now", 0},
		"an old list":     {"1. a\n2. b\n" + strings.Repeat("output\n", 9) + "Go on? ", "output", 0},
	} {
		if d := findDialog(c.screen); d.choices != c.choices || d.lines[0] != c.starts {
			t.Errorf("%s: %d choices in %q", name, d.choices, d.lines)
		}
	}
}

// asker is a child at a dialog, which like a holder takes keys only for that one.
type asker struct {
	host.Child
	seq     uint64
	screen  string
	pressed []string
}

func (a *asker) IsCaller() bool                     { return false }
func (a *asker) Step(launch.StepKind) host.Terminal { return a }
func (a *asker) Read(int) (string, error)           { return a.screen, nil }

func (a *asker) Picture() ([]string, error) { return strings.Split(a.screen, "\n"), nil }

func (*asker) Changes(context.Context) (<-chan struct{}, error) { return nil, nil }

func (a *asker) Press(keys pane.Keys) error {
	if keys.Dialog != 0 && keys.Dialog != a.seq {
		return errors.New("that dialog is no longer showing")
	}
	a.pressed = append(a.pressed, keys.Names...)
	return nil
}

type askers struct {
	host.Host
	byID map[string]*asker
}

func (h askers) Child(id string) host.Child { return h.byID[id] }
func (askers) ChildAbove(int) string        { return "" }

// desk is a dashboard whose messages come only when the test sends them.
type desk struct {
	*model
	children map[string]*asker
}

func menu(command string) string { return "  " + command + "\n  1. Yes\n  2. No\n" }

func newDesk(t *testing.T) desk {
	t.Setenv(home.ChildVar, "")
	on := askers{byID: map[string]*asker{"a": {seq: 1, screen: menu("rm a1")}, "b": {seq: 1, screen: menu("rm a1")}}}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	d := desk{&model{ctx: t.Context(), session: session.Session{Host: on}, width: 80, height: 24}, on.byID}
	d.screens = newScreens(ended, d.session.Host, func(tea.Msg) {})
	d.show("a", "b")
	return d
}

// show tells the dashboard how the children stand now.
func (d desk) show(ids ...string) {
	var snapshot wire.Snapshot
	for _, id := range ids {
		snapshot.Children = append(snapshot.Children, wire.Child{
			ID: id, Name: id, State: tasks.NeedsInput, Dialog: &wire.Dialog{ID: strconv.FormatUint(d.children[id].seq, 10)},
		})
	}
	d.Update(snapshot)
	row, _ := d.list.selected()
	d.Update(picture{interest: wholeScreen(row), dialog: findDialog(d.children[row.ID].screen)})
}

func (d desk) read() { d.sighting.ready = true }

// hit presses all the keys before any of their work is done.
func (d desk) hit(keys string) {
	var work []tea.Cmd
	for _, key := range keys {
		if cmd := d.press(tea.KeyPressMsg{Code: key, Text: string(key)}); cmd != nil {
			work = append(work, cmd)
		}
	}
	for _, cmd := range work {
		d.Update(cmd())
	}
}

func TestADigitAnswersOnlyWhatWasShown(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(d desk, a *asker)
		answered  bool
	}{
		"nothing changes":                    {func(desk, *asker) {}, true},
		"a spinner turns":                    {func(d desk, a *asker) { a.screen = menu("⠏ rm a1"); d.show("a", "b") }, true},
		"the order changes":                  {func(d desk, _ *asker) { d.show("b", "a") }, true},
		"the same words are asked again":     {func(_ desk, a *asker) { a.seq++ }, false},
		"and have just been drawn":           {func(d desk, a *asker) { a.seq++; d.show("a", "b") }, false},
		"other words come under the same id": {func(_ desk, a *asker) { a.screen = menu("rm a2") }, false},
		"and have just been drawn, too":      {func(d desk, a *asker) { a.screen = menu("rm a2"); d.show("a", "b") }, false},
		"the selection falls to another":     {func(d desk, _ *asker) { d.show("b") }, false},
		"it no longer fits":                  {func(d desk, _ *asker) { d.Update(tea.WindowSizeMsg{Width: 80, Height: 4}) }, false},
	} {
		d := newDesk(t)
		d.read()
		c.meanwhile(d, d.children["a"])
		d.hit("21")
		d.hit("1")
		var want []string
		if c.answered {
			want = []string{"2"}
		}
		if got := d.children["a"].pressed; !slices.Equal(got, want) || d.children["b"].pressed != nil {
			t.Errorf("%s: a got %q and b %q; it says %q", name, got, d.children["b"].pressed, d.remark.text)
		}
	}
}

func TestADialogThatThePersonWentToTakesADigitAtOnce(t *testing.T) {
	d := newDesk(t)
	d.hit("1")
	d.Update(tea.KeyPressMsg{Code: 'j', Text: "j"})
	d.show("a", "b")
	if d.hit("2"); !slices.Equal(d.children["a"].pressed, []string{"1"}) || !slices.Equal(d.children["b"].pressed, []string{"2"}) {
		t.Errorf("a got %q and b %q; it says %q", d.children["a"].pressed, d.children["b"].pressed, d.remark.text)
	}
}

func TestNewWordsTakeADigitOnceTheyHaveBeenRead(t *testing.T) {
	d := newDesk(t)
	d.read()
	a := d.children["a"]
	a.screen = menu("rm a2")
	d.show("a", "b")
	d.read()
	if d.hit("1"); !slices.Equal(a.pressed, []string{"1"}) {
		t.Errorf("a got %q; it says %q", a.pressed, d.remark.text)
	}
}
