package harness

import (
	"slices"

	"shepherd/tasks"
)

// earlierLimit bounds the transcripts that a record remembers beside the current one.
const earlierLimit = 32

// switchTranscript makes another the current one. One that was current before goes on from where it was left, so nothing counts twice.
func switchTranscript(a tasks.Activity, path string) tasks.Activity {
	next, earlier := tasks.Transcript{Path: path}, slices.Clone(a.Earlier)
	if i := slices.IndexFunc(earlier, func(t tasks.Transcript) bool { return t.Path == path }); i >= 0 {
		next = earlier[i]
		earlier = slices.Delete(earlier, i, i+1)
	}
	if a.Transcript != "" {
		earlier = append(earlier, tasks.Transcript{Path: a.Transcript, Offset: a.Offset, CostUSD: a.TranscriptCostUSD})
	}
	a.Transcript, a.Offset, a.TranscriptCostUSD = path, next.Offset, next.CostUSD
	a.Earlier = earlier[max(len(earlier)-earlierLimit, 0):]
	a.ContextPercent = nil
	return Apply(a, Event{Recovered: true})
}

// catchUpOnPrevious adds the amounts that the last transcript gained as the agent left it. Claude Code states its cost only then.
func catchUpOnPrevious(name Name, a tasks.Activity) tasks.Activity {
	if len(a.Earlier) == 0 {
		return a
	}
	last := len(a.Earlier) - 1
	previous, then := a.Earlier[last], a
	then.Transcript, then.Offset, then.TranscriptCostUSD = previous.Path, previous.Offset, previous.CostUSD
	then, _ = catchUp(name, then) // one that cannot be read adds nothing
	a.Turns, a.ToolUses, a.Tokens, a.Compactions, a.CostUSD = then.Turns, then.ToolUses, then.Tokens, then.Compactions, then.CostUSD
	a.Earlier = append(a.Earlier[:last:last], tasks.Transcript{Path: previous.Path, Offset: then.Offset, CostUSD: then.TranscriptCostUSD})
	return a
}
