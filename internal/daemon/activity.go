package daemon

import (
	"encoding/json"
	"log"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/tasks"
)

// recordActivity puts an event, and what the transcript has gained, on an agent's record.
func (v *supervisor) recordActivity(s *supervision, event harness.Event) {
	if s.harness == "" {
		return
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	var before, activity tasks.Activity
	var isRemote bool
	v.withLock(func() {
		if c := v.registry.Child(s.id); c != nil {
			before, activity, isRemote = c.Activity, harness.Apply(c.Activity, event), c.Host != ""
		}
	})
	if caughtUp, err := s.ReadTranscript(s.harness, activity); err == nil {
		activity = caughtUp
	}
	if isRemote && !canStore(activity) {
		return
	}
	// Between a tool's end and the next response, an interrupt cuts no work short.
	mayInterrupt := s.harness.Channel() == harness.NoChannel && !event.ToolsEnded && activity.ToolEndedSince(before)
	cutShort := false
	v.count(func(now time.Time) bool {
		v.registry.SetActivity(now, s.id, activity)
		cutShort = mayInterrupt && v.registry.CutShort(now, s.id)
		return v.supervised[s.id] != nil && conversationOf(before) == conversationOf(activity)
	})
	// Going idle waits for s.reading, so no mail is typed ahead of the key.
	if cutShort {
		interrupt(s, s.harness)
	}
}

// canStore is for an activity that is a host's word. JSON reads some times that it cannot write.
func canStore(activity tasks.Activity) bool {
	const most = 1 << 20
	data, err := json.Marshal(activity)
	return err == nil && len(data) <= most
}

// conversationOf is the one that a resume would continue. A harness saves none before its first turn.
func conversationOf(activity tasks.Activity) string {
	if activity.Turns == nil || *activity.Turns == 0 {
		return ""
	}
	return activity.Conversation
}

// readResponse takes the end of the screen for the last response of an agent that has no other way to tell it.
func (v *supervisor) readResponse(s *supervision, report pane.Report) {
	if s.harness.HasCode() || report.TurnEnd != "done" || report.Text != "" {
		return
	}
	const responseLines = 8
	response, _ := s.Read(responseLines)
	v.count(func(now time.Time) bool {
		if c := v.registry.Child(s.id); c != nil {
			v.registry.SetActivity(now, s.id, tasks.Activity{Response: preview(response), Conversation: c.Activity.Conversation})
		}
		return true
	})
}

func interrupt(c host.Child, name harness.Name) {
	if err := c.Press(pane.Keys{Names: name.InterruptKeys()}); err != nil {
		log.Printf("cannot interrupt an agent: %v", err)
	}
}
