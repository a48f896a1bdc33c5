package present

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

func TestThoseWhoNeedAPersonComeFirst(t *testing.T) {
	var got []string
	for _, row := range Arrange([]wire.Child{
		{ID: "ended", State: tasks.Exited},
		{ID: "busy", State: tasks.Working},
		{ID: "stale", Task: &wire.OpenTask{Waiting: &wire.Waiting{Stale: true}}},
		{ID: "asker", Question: &wire.Message{To: tasks.Person}},
		{ID: "lead", State: tasks.Idle},
		{ID: "hand", ParentID: "lead"},
		{ID: "dialog", ParentID: "lead", State: tasks.NeedsInput},
		{ID: "closing", State: tasks.NeedsInput, Closing: true},
		{ID: "orphan", ParentID: "cleared"},
	}) {
		if row.WantsPerson() {
			row.ID += "!"
		}
		got = append(got, strings.Repeat(">", row.Depth)+row.ID)
	}
	if want := "lead >dialog! >hand asker! stale busy closing orphan ended"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestEveryChildHasOneRowBelowItsParent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		children := make([]wire.Child, rapid.IntRange(0, 30).Draw(t, "children"))
		for i := range children {
			children[i] = wire.Child{
				ID: strconv.Itoa(i), ParentID: strconv.Itoa(rapid.IntRange(-3, len(children)).Draw(t, "parent")),
				State: rapid.SampledFrom([]tasks.ProcessState{tasks.Working, tasks.NeedsInput, tasks.Exited}).Draw(t, "state"),
			}
		}
		var ancestors, seen []string
		for _, row := range Arrange(children) {
			if slices.Contains(seen, row.ID) || row.Depth > len(ancestors) || row.Depth > 0 && ancestors[row.Depth-1] != row.ParentID {
				t.Fatalf("%s is at depth %d below %v", row.ID, row.Depth, ancestors)
			}
			ancestors, seen = append(ancestors[:row.Depth], row.ID), append(seen, row.ID)
		}
		if len(seen) != len(children) {
			t.Fatalf("%d rows for %d children", len(seen), len(children))
		}
	})
}

func TestGlanceTellsTheMostTellingActivity(t *testing.T) {
	agent := &wire.Activity{ActiveTools: []string{"Read", "Grep"}, Response: "\nFound it.\nMore."}
	for want, child := range map[string]wire.Child{
		"approve Bash":            {Dialog: &wire.Dialog{Text: "approve Bash"}, Question: &wire.Message{Text: "Which?"}},
		"asks: Which?":            {Question: &wire.Message{Text: "Which?"}, Activity: agent},
		"it runs after build":     {Task: &wire.OpenTask{State: tasks.Queued, Reason: "it runs after build; more"}},
		"all green":               {LastTask: &wire.Task{Result: "all green"}, Activity: agent},
		"timed out":               {LastTask: &wire.Task{Reason: "timed out"}},
		"Read, Grep":              {Activity: agent},
		"Found it.":               {Activity: &wire.Activity{Response: agent.Response}},
		"started it":              {Detail: "started shepherd-task-4wqdptbg it"},
		"fix shepherd-task-queue": {Detail: "fix shepherd-task-queue shepherd-agent-4wq…"},
		"the last line":           {},
	} {
		if got := (Row{Child: child, LastLine: "the last line"}).Glance(time.Time{}).Activity; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestElapsedIsTheTasksAndStopsWithIt(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	for want, child := range map[time.Duration]wire.Child{
		60 * time.Minute: {},
		20 * time.Minute: {State: tasks.Exited, Since: at(20)},
		50 * time.Minute: {Task: &wire.OpenTask{CreatedAt: at(10)}},
		45 * time.Minute: {Task: &wire.OpenTask{CreatedAt: at(10), StartedAt: at(15)}},
		5 * time.Minute:  {LastTask: &wire.Task{StartedAt: at(15), EndedAt: at(20)}},
		0:                {LastTask: &wire.Task{EndedAt: at(20)}},
	} {
		child.CreatedAt = at(0)
		if got := (Row{Child: child}).Glance(at(60)).Elapsed; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
