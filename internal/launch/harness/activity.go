package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/tasks"
)

// These bound the texts on a child's record.
const (
	responseLimit = 16 << 10
	errorLimit    = 2 << 10
)

// An Event is what one hook says. Its counts add to the record's.
type Event adapter.Event

// ParseHook reads what a harness gave a hook on its standard input.
func ParseHook(name Name, stdin io.Reader) (Event, error) {
	parse := name.description().ParseHook
	if parse == nil {
		return Event{}, fmt.Errorf("cannot read a hook of %s: it has no hooks", name)
	}
	event, err := parse(io.LimitReader(stdin, adapter.LineLimit))
	if err != nil {
		return Event{}, fmt.Errorf("cannot read a hook of %s: %w", name, err)
	}
	event.Response, event.Error = adapter.Clip(event.Response, responseLimit), adapter.Clip(event.Error, errorLimit)
	return Event(event), nil
}

// Apply returns the activity after an event. It changes neither argument.
func Apply(a tasks.Activity, e Event) tasks.Activity {
	if e.Conversation != "" {
		a.Conversation = e.Conversation
	}
	if e.Transcript != "" && e.Transcript != a.Transcript {
		a = switchTranscript(a, e.Transcript)
	}
	a = skipBefore(a, e.Before)
	if c := e.Counts; c != nil {
		a.Turns, a.ToolUses = plus(a.Turns, c.Turns), plus(a.ToolUses, c.ToolUses)
		a.Tokens, a.Compactions = plus(a.Tokens, c.Tokens), plus(a.Compactions, c.Compactions)
		if c.Compactions > 0 {
			a.ContextPercent = nil // until the next response
		}
	}
	if e.ContextPercent != nil {
		a.ContextPercent = e.ContextPercent
	}
	if e.Response != "" {
		a.Response = adapter.Clip(e.Response, responseLimit)
	}
	if e.ToolsEnded {
		a.ActiveTools = nil
	}
	if i := slices.Index(a.ActiveTools, e.ToolEnded); i >= 0 {
		a.ActiveTools = slices.Concat(a.ActiveTools[:i], a.ActiveTools[i+1:])
	}
	if e.ToolStarted != "" {
		a.ActiveTools = append(slices.Clip(a.ActiveTools), e.ToolStarted)
	}
	return applyError(applyCost(a, e), e)
}

func applyCost(a tasks.Activity, e Event) tasks.Activity {
	more := e.CostUSD
	if e.TotalUSD > 0 {
		if more = e.TotalUSD; more >= a.TranscriptCostUSD { // a smaller total has begun again
			more -= a.TranscriptCostUSD
		}
		a.TranscriptCostUSD = e.TotalUSD
	}
	// A model without prices claims to cost nothing. No real amount is near the limit, which keeps the sum finite.
	if more > 0 && more < 1e9 {
		a.CostUSD, a.Unpriced = plus(a.CostUSD, more), false
	} else if e.Counts != nil && e.Counts.Tokens > 0 && a.CostUSD != nil {
		a.Unpriced = true
	}
	return a
}

func applyError(a tasks.Activity, e Event) tasks.Activity {
	text := adapter.Clip(e.Error, errorLimit)
	// A hook may repeat, without the reset, what the transcript has told.
	if e.Recovered || text != "" && text != a.Error {
		a.Error, a.ResetsAt = text, time.Time{}
	}
	if text != "" && !e.ResetsAt.IsZero() && e.ResetsAt.Year() <= 9999 { // JSON has no later time
		a.ResetsAt = e.ResetsAt
	}
	return a
}

func plus[N int | float64](count *N, more N) *N {
	if count != nil {
		more += *count
	}
	return &more
}

// CatchUp adds the whole lines that the transcript has gained since a.Offset.
// A transcript that does not exist yet is not an error.
func CatchUp(name Name, a tasks.Activity) (tasks.Activity, error) {
	return catchUp(name, catchUpOnPrevious(name, a))
}

func catchUp(name Name, a tasks.Activity) (tasks.Activity, error) {
	readTranscript := name.description().ReadTranscript
	if a.Transcript == "" || readTranscript == nil {
		return a, nil
	}
	file, err := os.Open(a.Transcript)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return a, err
	}
	// If it was rewritten shorter, what it holds has been counted.
	a.Offset = min(a.Offset, info.Size())

	read := readTranscript(file, a.Offset)
	a = Apply(a, Event{Counts: &Counts{}})
	for line, err := range adapter.LinesFrom(file, a.Offset, info.Size()) {
		if err != nil && !errors.Is(err, io.EOF) {
			return a, err
		} else if err != nil || line.End == info.Size() { // it has shrunk, or the line is not whole yet
			break
		}
		if event := Event(read(line, a.ActiveTools)); event.At.IsZero() || !event.At.Before(a.Since) {
			a = Apply(a, event)
		}
		a.Offset = line.End + 1
	}
	return a, nil
}

// Watch calls changed when it finds the child's transcript, whenever that
// grows, and when the child starts another, until ctx ends. Treat each event as
// a hook's. It may be called again for the same child, as after a restart.
func Watch(ctx context.Context, trail Trail, changed func(Event)) {
	var watchers sync.WaitGroup
	for _, h := range table { // a trail does not name its harness
		if h.Watch != nil {
			watchers.Go(func() { h.Watch(ctx, trail, func(event adapter.Event) { changed(Event(event)) }) })
		}
	}
	watchers.Wait()
}
