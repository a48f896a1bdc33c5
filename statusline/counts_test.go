package statusline

import (
	"errors"
	"maps"
	"testing"

	"shepherd/tasks"
)

func TestAChildIsCountedOnce(t *testing.T) {
	for _, c := range []struct {
		child Child
		want  Counts
	}{
		{Child{Process: tasks.Idle}, Counts{}},
		{Child{Process: tasks.Working}, Counts{Working: 1}},
		{Child{Process: tasks.Starting}, Counts{Working: 1}},
		{Child{Process: tasks.Starting, Task: tasks.Queued}, Counts{}},
		{Child{Process: tasks.Idle, Task: tasks.Created}, Counts{Working: 1}},
		{Child{Process: tasks.Idle, Task: tasks.Running}, Counts{Working: 1}},
		{Child{Process: tasks.Working, Task: tasks.Waiting}, Counts{Waiting: 1}},
		{Child{Process: tasks.Idle, Task: tasks.Waiting, Stale: true}, Counts{Waiting: 1, Stale: 1}},
		{Child{Process: tasks.NeedsInput, Task: tasks.Waiting, Stale: true, NeedsPerson: true}, Counts{NeedsInput: 1}},
	} {
		var got Counts
		if got.Add(c.child); got != c.want {
			t.Errorf("%+v is counted as %+v", c.child, got)
		}
	}
}

func TestLine(t *testing.T) {
	for _, c := range []struct {
		counts Counts
		style  Style
		want   string
	}{
		{Counts{}, Style{Format: ANSI}, ""},
		{Counts{Failed: 1}, Style{}, "0 working · 0 waiting · 1 failed"},
		{Counts{Waiting: 1}, Style{ASCII: true}, "0 working | 1 waiting"},
		{Counts{Working: 2}, Style{Format: Tmux}, "#[fg=cyan]2 working#[default] · #[dim]0 waiting#[default]"},
		{
			Counts{1, 2, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0}, Style{},
			"1 working · 2 waiting (1 stale) · 3 needs input · 12 down · 11 unseen · 10 limited · 4 queued · 5 completed · 6 failed · 7 blocked · 8 timed out · 9 cancelled",
		},
	} {
		if got := c.counts.Line(c.style); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestWriterSetsOnlyWhatChangedOrFailed(t *testing.T) {
	const one, two = "1 working · 0 waiting", "2 working · 0 waiting"
	var set map[string]string
	var refusal error
	writer := NewWriter(func(options map[string]string) error {
		set = options
		return refusal
	})
	for i, step := range []struct {
		main, other int
		refusal     error
		want        map[string]string
	}{
		// An empty line goes out once, to wipe what an earlier daemon left.
		{0, 1, nil, map[string]string{mainOption: "", mainOption + "_other": one}},
		{0, 1, nil, nil},
		{2, 1, errors.New("busy"), map[string]string{mainOption: two}},
		{2, 1, nil, map[string]string{mainOption: two}},
		{2, 0, nil, map[string]string{mainOption + "_other": ""}},
	} {
		set, refusal = nil, step.refusal
		err := writer.Publish(Counts{Working: step.main}, map[string]Counts{"other": {Working: step.other}}, Style{})
		if !errors.Is(err, step.refusal) || !maps.Equal(set, step.want) {
			t.Errorf("step %d set %q, with error %v", i, set, err)
		}
	}
}
