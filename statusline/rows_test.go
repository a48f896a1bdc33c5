package statusline

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/displaywidth"
	"pgregory.net/rapid"

	"shepherd/tasks"
)

func TestARowGivesUpItsLeastUsefulPartsFirst(t *testing.T) {
	scout := Child{
		Name: "scout", Label: "map the auth flow", Process: tasks.Idle, Task: tasks.Waiting, Stale: true,
		WaitingOn: "planner: rollout-planner", Waited: 7 * time.Minute, Elapsed: 12 * time.Minute, Activity: "reading session.go",
		Turns: new(3), Tokens: new(41_500), ContextPercent: new(20),
	}
	for width, want := range map[int]string{
		0:   "scout  map the auth flow  waiting (stale) ⏳7m ←planner: rollout-planner  idle  12m  3 turns 41k tok 20%  reading session.go",
		110: "scout  map the auth flow  waiting (stale) ⏳7m ←planner: rollout-planner  idle  12m  reading session.go",
		80:  "scout  map the auth fl…  waiting (stale) ⏳7m ←planner  idle  12m  reading sess…",
		60:  "scout  map the auth fl…  waiting (stale) ⏳7m ←planner  idle",
		40:  "scout  waiting (stale) ⏳7m  idle",
	} {
		if got := Rows([]Child{scout}, width, Style{})[0]; strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
			t.Errorf("at %d columns:\n got %s\nwant %s", width, got, want)
		}
	}
	if got := Headline(scout, Style{ASCII: true}); got != "scout | idle | task waiting (stale) 7m <-planner" {
		t.Errorf("the headline is %q", got)
	}
}

func TestWhatARowSaysOfWorkGivesWayInTurn(t *testing.T) {
	cart := Child{
		Name: "cart", Label: "Add a cart", Process: tasks.Idle, Task: tasks.Completed, Qualifier: "checked", Elapsed: 4 * time.Minute, Activity: "Added it",
		Harness: "claude", Branch: "shepherd/cart", Changed: &tasks.Size{Added: 48, Removed: 2}, Passed: new(true), Conflicts: true, Cost: "$0.84", Turns: new(3),
	}
	for width, want := range map[int]string{
		0:   "cart Add a cart completed (checked) idle 4m claude shepherd/cart +48 -2 ✓ ≠ $0.84 3 turns ✓ Added it",
		100: "cart Add a cart completed (checked) idle 4m claude +48 -2 ✓ ≠ $0.84 ✓ Added it",
		75:  "cart Add a cart completed (checked) idle 4m +48 -2 ✓ ≠ ✓ Added it",
		50:  "cart Add a cart checked idle 4m +48 -2 ✓ ≠",
		30:  "cart checked idle ✓ ≠",
	} {
		if got := strings.Join(strings.Fields(Rows([]Child{cart}, width, Style{})[0]), " "); got != want {
			t.Errorf("at %d columns:\n got %s\nwant %s", width, got, want)
		}
	}
}

func TestAges(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "0s", 59 * time.Second: "59s", time.Minute: "1m", 65 * time.Minute: "1h05m", 50 * time.Hour: "2d02h",
	} {
		if got := age(d); got != want {
			t.Errorf("%v reads %q, not %q", d, got, want)
		}
	}
}

func TestSteadyKeepsWidthsAndWords(t *testing.T) {
	for line, want := range map[string]string{"👨‍👩‍👧|": "👨|", "👍🏽|": "👍|", "⚠️|": "⚠ |", "🇯🇵é": "🇯🇵é", "क्\u200dष": "क्\u200dष"} {
		if got := Steady(line); got != want {
			t.Errorf("%+q became %+q", line, got)
		}
	}
}

func herds(pieces ...string) *rapid.Generator[[]Child] {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60), func(parts []string) string { return strings.Join(parts, "") })
	name := rapid.StringMatching(`[A-Z][A-Z0-9._-]{0,63}`)
	span := rapid.Map(rapid.Int64Range(0, int64(400*24*time.Hour)), func(n int64) time.Duration { return time.Duration(n) })
	count := rapid.Ptr(rapid.IntRange(0, 1e8), true)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Child {
		c := Child{
			Name: name.Draw(t, "name"), Label: text.Draw(t, "label"), Depth: rapid.IntRange(0, 9).Draw(t, "depth"),
			Process: rapid.SampledFrom([]tasks.ProcessState{tasks.Starting, tasks.Working, tasks.Idle, tasks.NeedsInput, tasks.Exited, tasks.Lost}).Draw(t, "process"),
			Task: rapid.SampledFrom([]tasks.State{
				"", tasks.Queued, tasks.Created, tasks.Running, tasks.Waiting, tasks.Completed, tasks.Failed, tasks.Blocked, tasks.Cancelled, tasks.TimedOut,
			}).Draw(t, "task"),
			WaitingOn: name.Draw(t, "recipient") + ": " + text.Draw(t, "its label"), Waited: span.Draw(t, "waited"), Elapsed: span.Draw(t, "elapsed"),
			Activity: text.Draw(t, "activity"), Turns: count.Draw(t, "turns"), Tokens: count.Draw(t, "tokens"),
		}
		if rapid.Bool().Draw(t, "has work") {
			c.Harness, c.Branch, c.Cost, c.Conflicts = text.Draw(t, "harness"), text.Draw(t, "branch"), "$0.10", true
			c.Changed, c.Passed = &tasks.Size{Added: rapid.IntRange(0, 1e6).Draw(t, "added")}, new(rapid.Bool().Draw(t, "passed"))
		}
		c.NeedsPerson, c.Stale = c.Process == tasks.NeedsInput, c.Task == tasks.Waiting && rapid.Bool().Draw(t, "stale")
		return c
	}), 1, 6)
}

func TestRowsFitAlignAndKeepBothStates(t *testing.T) {
	hostile := herds("X", "WORD ", "認証", "🚀", "👨‍👩‍👧", "⚠️", "🇯🇵", "É", "\u0301", "\n", "\r", "\t", "\x1b[31m", "\x1b]2;T\a", "\x1b", "\u009b", "\u202e", "\xff", "#(X)")
	rapid.Check(t, func(t *rapid.T) {
		// The dashboard takes three of its forty columns for the selection.
		children, width := hostile.Draw(t, "herd"), rapid.IntRange(37, 250).Draw(t, "width")
		coloured, columns := Rows(children, width, Style{Format: ANSI}), map[int]bool{}
		for i, line := range Rows(children, width, Style{Format: Plain}) {
			c := children[i]
			before, _, shown := strings.Cut(line, "  "+words(string(c.Process)))
			switch {
			case displaywidth.String(line) > width:
				t.Fatalf("too wide: %q", line)
			case !shown || !strings.Contains(line, words(string(c.Task))) || c.Stale != strings.Contains(line, "(stale)"):
				t.Fatalf("a state is cut: %q", line)
			case !strings.Contains(before, c.Name[:1]):
				t.Fatalf("nothing is left of the name: %q", line)
			case strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
				t.Fatalf("a control character: %q", line)
			case ansi.Strip(coloured[i]) != line:
				t.Fatalf("colour changes the words: %q, %q", line, coloured[i])
			}
			columns[displaywidth.String(before)] = true
		}
		if len(columns) > 1 {
			t.Fatalf("not aligned:\n%s", strings.Join(coloured, "\n"))
		}
	})
}

func TestASCIIRowsAddNoOtherCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(37, 200).Draw(t, "width")
		for _, line := range Rows(herds("x", "word ").Draw(t, "herd"), width, Style{ASCII: true}) {
			if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) || len(line) > width {
				t.Fatalf("%q", line)
			}
		}
	})
}
