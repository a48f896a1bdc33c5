package harness

import (
	"slices"

	"shepherd/internal/launch/harness/adapter"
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
		earlier = append(earlier, currentTranscript(a))
	}
	a = withTranscript(a, next)
	a.Earlier = earlier[max(len(earlier)-earlierLimit, 0):]
	a.ContextPercent = nil
	return Apply(a, Event{Recovered: true})
}

func currentTranscript(a tasks.Activity) tasks.Transcript {
	return tasks.Transcript{Path: a.Transcript, Offset: a.Offset, CostUSD: a.TranscriptCostUSD, Since: a.Since}
}

func withTranscript(a tasks.Activity, t tasks.Transcript) tasks.Activity {
	a.Transcript, a.Offset, a.TranscriptCostUSD, a.Since = t.Path, t.Offset, t.CostUSD, t.Since
	return a
}

// skipBefore never goes back, as an event may be repeated.
func skipBefore(a tasks.Activity, before adapter.Before) tasks.Activity {
	if before.Offset > a.Offset {
		a.Offset, a.TranscriptCostUSD = before.Offset, before.TotalUSD
	}
	if before.Time.After(a.Since) {
		a.Since = before.Time
	}
	return a
}

// catchUpOnPrevious adds the amounts that the last transcript gained as the agent left it. Claude Code states its cost only then.
func catchUpOnPrevious(name Name, a tasks.Activity) tasks.Activity {
	if len(a.Earlier) == 0 {
		return a
	}
	last := len(a.Earlier) - 1
	then, _ := catchUp(name, withTranscript(a, a.Earlier[last])) // one that cannot be read adds nothing
	a.Turns, a.ToolUses, a.Tokens, a.Compactions, a.CostUSD = then.Turns, then.ToolUses, then.Tokens, then.Compactions, then.CostUSD
	a.Earlier = append(a.Earlier[:last:last], currentTranscript(then))
	return a
}
